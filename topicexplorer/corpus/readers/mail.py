"""E-mail: one message in an .eml file, or many in an mbox."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import Any

from topicexplorer.corpus import limits
from topicexplorer.corpus.cells import text_table
from topicexplorer.corpus.readers.documents import html_text
from topicexplorer.corpus.sources import File, opened_as
from topicexplorer.corpus.table import Piece, ReadOptions
from topicexplorer.errors import UserError

_MESSAGES_A_PIECE = 500
_FIRST_LINE = re.compile(rb"From \S+ .*\d\d:\d\d|From [-\w@.]*\s*$")


def read_message(file: File, options: ReadOptions) -> Iterator[Piece]:
    yield _piece(file, [file.read()])


def read_mailbox(file: File, options: ReadOptions) -> Iterator[Piece]:
    messages = _messages(file)
    while batch := list(islice(messages, _MESSAGES_A_PIECE)):
        yield _piece(file, batch)


def _messages(file: File) -> Iterator[bytes]:
    """The standard library's mailbox needs a path, which a file in an upload or an archive lacks."""
    lines: list[bytes] = []
    with file.open() as stream:
        for line in iter(partial(stream.readline, limits.MEGABYTE), b""):
            if _FIRST_LINE.match(line):
                if any(map(bytes.strip, lines)):
                    yield b"".join(lines)
                lines = []
            else:
                lines.append(line[1:] if line.startswith(b">From ") else line)
    if any(map(bytes.strip, lines)):
        yield b"".join(lines)


def _piece(file: File, messages: list[bytes]) -> Piece:
    from email import message_from_bytes, policy

    with opened_as(file, "e-mail"):
        parsed = [message_from_bytes(data.removeprefix(b"\xef\xbb\xbf"), policy=policy.default) for data in messages]
        if not any(message.keys() for message in parsed):
            raise UserError(f"“{file.label}” is not e-mail: it has no headers. If it is plain text, name it .txt.")
        headers = {name: [_header(message, name) for message in parsed] for name in ("date", "from", "to", "subject")}
        texts = [_body(message) for message in parsed]
    return Piece(text_table({"file": [file.name] * len(parsed), **headers, "text": texts}))


def _header(message: Any, name: str) -> str:
    try:
        return str(message.get(name, ""))
    except (ValueError, IndexError, AttributeError, TypeError):  # One garbled address must not cost a whole mailbox.
        return next(value for key, value in message.raw_items() if key.lower() == name)


def _body(message: Any) -> str:
    part = message.get_body(("plain", "html"))
    if part is None:
        return ""
    data = part.get_payload(decode=True) or b""
    try:
        text = data.decode(part.get_content_charset("utf-8"), errors="replace")
    except (LookupError, ValueError):  # Such as "unknown-8bit".
        text = data.decode(errors="replace")
    return html_text(text) if part.get_content_subtype() == "html" else text.replace("\r\n", "\n").strip()
