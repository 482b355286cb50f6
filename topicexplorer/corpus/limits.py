"""How much is read before it is refused. docs/formats.md states the same figures."""

from topicexplorer.errors import UserError

MEGABYTE = 1 << 20

MAX_UPLOAD_BYTES = 2048 * MEGABYTE
MAX_EXPANDED_BYTES = 4096 * MEGABYTE
# Real text packs to between a third and a twentieth. The ratio is not applied to what expands to little.
MAX_EXPANSION_RATIO = 100
FREE_EXPANSION_BYTES = 128 * MEGABYTE
MAX_ARCHIVE_DEPTH = 3
MAX_ARCHIVE_FILES = 200_000
MAX_DOCUMENT_CHARACTERS = 10_000_000
MAX_LINE_BYTES = 64 * MEGABYTE
MAX_COLUMNS = 16_384
MAX_SHEET_CELLS = 30_000_000
MAX_QUANTITY = 1_000


def size_in_words(size: float) -> str:
    megabytes = size / MEGABYTE
    return f"{megabytes / 1024:,.1f} GB" if megabytes >= 1024 else f"{megabytes:,.0f} MB"


def allowed_expansion(packed: int) -> int:
    """How many bytes may come out of `packed` bytes."""
    return max(FREE_EXPANSION_BYTES, MAX_EXPANSION_RATIO * packed)


def check_expansion(name: str, expanded: float, allowed: float) -> None:
    if expanded > allowed:
        raise UserError(
            f"“{name}” expands to more than {size_in_words(allowed)}, the limit for a packed file of its size. "
            "If you trust it, unpack it or save it as CSV, and add that instead."
        )


def check_document(what: str, characters: int) -> None:
    if characters > MAX_DOCUMENT_CHARACTERS:
        raise UserError(
            f"{what} is longer than {MAX_DOCUMENT_CHARACTERS:,} characters, the limit for one document. "
            "Split it into several documents."
        )


def check_columns(name: str, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise UserError(
            f"“{name}” has {columns:,} columns, and the limit is {MAX_COLUMNS:,}. Save it with one document a row."
        )
