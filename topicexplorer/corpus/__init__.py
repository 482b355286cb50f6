"""Files to a table of documents: reading, guessing which column is which, and cutting passages."""

from topicexplorer.corpus.cells import as_text, parse_numbers
from topicexplorer.corpus.columns import Columns, NoFreeText, guess_columns, text_columns
from topicexplorer.corpus.dates import AmbiguousDates, parse_dates
from topicexplorer.corpus.passages import Passages, row_texts, split_passages
from topicexplorer.corpus.readers import SUFFIXES
from topicexplorer.corpus.reading import read, read_chunks
from topicexplorer.corpus.table import ReadOptions, Source, Table, Upload

__all__ = [
    "SUFFIXES",
    "AmbiguousDates",
    "Columns",
    "NoFreeText",
    "Passages",
    "ReadOptions",
    "Source",
    "Table",
    "Upload",
    "as_text",
    "guess_columns",
    "parse_dates",
    "parse_numbers",
    "read",
    "read_chunks",
    "row_texts",
    "split_passages",
    "text_columns",
]
