"""Which reader reads which file. A reader takes a File and ReadOptions, and yields Pieces."""

from collections.abc import Callable, Iterator

from topicexplorer.corpus.readers import counts, delimited, documents, mail, parquet, plain, records, sheets
from topicexplorer.corpus.sources import File
from topicexplorer.corpus.table import Piece, ReadOptions
from topicexplorer.errors import UserError

Reader = Callable[[File, ReadOptions], Iterator[Piece]]

READERS: dict[Reader, str] = {
    delimited.read: ".csv .tsv .tab .psv",
    sheets.read: ".xlsx .xlsm .xlsb .xls .ods",
    records.read: ".json .jsonl .ndjson",
    parquet.read: ".parquet .pq",
    plain.read: ".txt .text",
    documents.read_markdown: ".md .markdown",
    documents.read_html: ".html .htm .xhtml",
    documents.read_pdf: ".pdf",
    documents.read_word: ".docx",
    mail.read_message: ".eml",
    mail.read_mailbox: ".mbox",
    counts.read: ".ldac .lda-c .uci .mm .mtx",
}
_BY_SUFFIX = {suffix: reader for reader, suffixes in READERS.items() for suffix in suffixes.split()}
SUFFIXES = (*_BY_SUFFIX, ".dat", ".vocab", ".zip", ".gz")

# Formats that would pass for text, or that have a near relative which can be read.
_SAVE_AS = {
    suffix: advice
    for suffixes, advice in {
        ".doc .rtf .odt .pages .epub": "Save it as .docx or PDF",
        ".ppt .pptx .odp .key": "Save it as PDF",
        ".msg .pst": "Save it as .eml or .mbox",
        ".xml .numbers .sav .dta .rds .pkl .pickle .npy .npz .db .sqlite": "Export it as CSV",
        ".7z .rar .tar .tgz .bz2 .xz .zst": "Unpack it, or pack it as a ZIP",
        ".png .jpg .jpeg .gif .svg .tif .tiff .css .js": "Add documents or tables instead",
    }.items()
    for suffix in suffixes.split()
}


def pieces_of(file: File, options: ReadOptions) -> Iterator[Piece]:
    return _reader_for(file)(file, options) if file.head else iter(())


def _reader_for(file: File) -> Reader:
    """What a file starts with outranks its name, which exports often get wrong."""
    head = file.head
    if file.suffix in _SAVE_AS:
        raise UserError(f"“{file.label}” is a {file.suffix} file, which cannot be read. {_SAVE_AS[file.suffix]}.")
    if head.startswith(b"%PDF-"):
        return documents.read_pdf
    if head.startswith(b"PAR1\x15"):
        return parquet.read
    if head.startswith(b"\xd0\xcf\x11\xe0") and file.suffix != ".docx":
        return sheets.read
    if counts.holds_counts(file):
        return counts.read
    if file.suffix == ".xls" and not head.startswith(b"PK"):
        if head.lstrip(b"\xef\xbb\xbf \r\n").startswith(b"<"):
            raise UserError(f"“{file.label}” is a web page named as a workbook. Open it in Excel and save it as .xlsx.")
        return delimited.read
    if file.suffix not in _BY_SUFFIX and head.lstrip().startswith((b'{"', b'[{"')):
        return records.read
    return _BY_SUFFIX.get(file.suffix, plain.read)
