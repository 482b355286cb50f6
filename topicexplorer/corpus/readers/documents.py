"""Formats that hold one document a file: Markdown, HTML, PDF and Word."""

import re
import threading
from collections.abc import Iterator
from contextlib import closing

from topicexplorer.corpus import limits
from topicexplorer.corpus.decoding import encoding_of, whole_text
from topicexplorer.corpus.readers.plain import documents
from topicexplorer.corpus.sources import File, opened_as
from topicexplorer.corpus.table import Piece, ReadOptions
from topicexplorer.errors import UserError

_NOT_CONTENT = ["head", "script", "style", "noscript", "template", "svg", "nav", "select"]
_BLOCKS = "p,div,h1,h2,h3,h4,h5,h6,ul,ol,dl,table,blockquote,pre,section,article,header,footer,aside,figure,hr"
_PDFIUM = threading.Lock()  # PDFium crashes when two threads use it at once.


def html_text(html: str) -> str:
    """What a reader of the page sees, with a blank line between paragraphs."""
    from selectolax.lexbor import LexborHTMLParser

    page = LexborHTMLParser(html)
    page.strip_tags(_NOT_CONTENT, recursive=True)
    # Line breaks in the source mean nothing, so the real ones are marked with Unicode's own separators.
    for selector, mark in ((_BLOCKS, "\u2029"), ("br,li,tr,dt,dd", "\u2028"), ("td,th", " ")):
        for node in page.css(selector):
            node.insert_before(mark)
            if mark == "\u2029":
                node.insert_after(mark)
    text = re.sub(r"[ \t\r\n]+", " ", page.body.text() if page.body else "")
    return re.sub(r" ?[\u2028\u2029][\u2028\u2029 ]*", lambda gap: "\n\n" if "\u2029" in gap[0] else "\n", text).strip()


def read_html(file: File, options: ReadOptions) -> Iterator[Piece]:
    encoding = encoding_of(file, options.encoding)
    text = html_text(whole_text(file, encoding, limits.MAX_LINE_BYTES))
    return documents(file, [text], options.one_document_a or "file", encoding)


def read_markdown(file: File, options: ReadOptions) -> Iterator[Piece]:
    from markdown_it import MarkdownIt

    encoding = encoding_of(file, options.encoding)
    source = whole_text(file, encoding, limits.MAX_LINE_BYTES)
    limits.check_document(f"“{file.label}”", len(source))
    source = re.sub(r"(?s)\A---\r?\n\w+:.*?\n---\r?\n", "", source)  # Front matter.
    html = MarkdownIt("commonmark", {"breaks": True}).enable(["table", "strikethrough"]).render(source)
    return documents(file, [html_text(html)], options.one_document_a or "file", encoding)


def read_pdf(file: File, options: ReadOptions) -> Iterator[Piece]:
    import pypdfium2

    pages, length = [], 0
    with _PDFIUM, opened_as(file, "a PDF"), closing(pypdfium2.PdfDocument(file.read())) as pdf:
        for page in pdf:
            with closing(page), closing(page.get_textpage()) as layer:
                pages.append(layer.get_text_bounded())
            length += len(pages[-1])
            limits.check_document(f"“{file.label}”", length)
    # PDFium marks where a word was hyphenated at the end of a line.
    text = re.sub("[\x02\ufffe](\r\n)?", "", "\n\n".join(pages))
    if not text.strip():
        raise UserError(
            f"“{file.label}” has no text in it, and is probably a scan. Run text recognition (OCR) on it first."
        )
    return documents(file, [text], options.one_document_a or "file")


def read_word(file: File, options: ReadOptions) -> Iterator[Piece]:
    import docx

    with opened_as(file, "a Word document"), file.seekable() as stream:
        body = docx.Document(stream).element.body
        # Every paragraph and run wherever it is: in a table, a link, a form field or a tracked insertion.
        runs = "./w:r | ./*/w:r | ./w:sdt/w:sdtContent/w:r | ./*/w:hyperlink/w:r"
        paragraphs = body.xpath(".//w:p[not(ancestor::*[local-name() = 'Fallback'])]")
        texts = ["".join(run.text for run in paragraph.xpath(runs)) for paragraph in paragraphs]
    return documents(file, ["\n\n".join(filter(str.strip, texts))], options.one_document_a or "file")
