"""Word counts in LDA-C, UCI and Matrix Market form, with their vocabulary file.

gensim's readers for these need paths, and unpickle any .index file that lies beside one, so they are not used.
"""

import io
import os
import re
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from topicexplorer.corpus import limits
from topicexplorer.corpus.cells import cell_text, text_table
from topicexplorer.corpus.decoding import encoding_of, whole_text
from topicexplorer.corpus.sources import File, file_at, opened_as
from topicexplorer.corpus.table import Piece, ReadOptions
from topicexplorer.errors import UserError

_LDAC = re.compile(rb"(0\s+)*\d+ \d+:[\d.]+( \d+:[\d.]+)* ?(\r?\n|\Z| \d*:?\Z)")
_UCI = re.compile(rb"(\d+ *\r?\n){3}\d+ \d+ [\d.]+ *(\r?\n|\Z)")
_MATRIX_MARKET = re.compile(rb"%%MatrixMarket")
_VOCABULARY = re.compile(r"(?i)vocab|\.(tokens|terms)$|^(words|terms|dictionary)\.txt$")
Entries = tuple[int, np.ndarray, np.ndarray, np.ndarray]  # How many documents; each entry's document, word and count.


def holds_counts(file: File) -> bool:
    return any(form.match(file.head) for form in (_LDAC, _UCI, _MATRIX_MARKET))


def with_vocabularies(files: list[File]) -> list[File]:
    """Give each file of counts its vocabulary, which is then no longer a file to read."""
    counted = [file for file in files if holds_counts(file)]
    given = [file for file in files if _VOCABULARY.search(file.name) and not holds_counts(file)] if counted else []
    for file in counted:
        found = given
        if not found and len(files) == 2 and len(counted) == 1:
            found = [other for other in files if other is not file]
        if not found and file.path:
            beside = sorted(path for path in file.path.parent.iterdir() if path != file.path)
            found = [file_at(path) for path in beside if _VOCABULARY.search(path.name) and os.path.isfile(path)]
        parts = set(re.split(r"[._]", file.name))
        file.vocabulary = max(
            found,
            key=lambda one: (one.folder == file.folder, len(parts & set(re.split(r"[._]", one.name)))),
            default=None,
        )
    used = {id(file.vocabulary) for file in counted}
    return [file for file in files if id(file) not in used]


def read(file: File, options: ReadOptions) -> Iterator[Piece]:
    if file.vocabulary is None:
        raise UserError(
            f"“{file.label}” holds word counts, but not the words. Add its vocabulary with it: a file such as "
            "vocab.txt, with one word a line."
        )
    words = _words(file.vocabulary, options)
    with opened_as(file, "word counts"):
        data = file.read()
        matrix = _UCI.match(data) or _MATRIX_MARKET.match(data)
        documents, rows, ids, counts = _matrix_entries(data, len(words)) if matrix else _ldac_entries(data)
        if not (np.isfinite(counts).all() and (counts >= 0).all() and ((rows >= 0) & (rows < documents)).all()):
            raise ValueError("an entry is out of range")
    if len(ids) and not 0 <= ids.min() <= ids.max() < len(words):
        raise UserError(
            f"“{file.label}” uses word number {ids.max() + 1:,}, but “{file.vocabulary.label}” has only "
            f"{len(words):,} words. Add the vocabulary that was made with it."
        )
    file.budget.check(100 * documents + float(counts @ np.array([len(word) + 1 for word in words])[ids]))
    order = np.argsort(rows, kind="stable")
    names = np.array(words, object)[ids[order]].tolist()
    repeats = np.ceil(counts[order]).astype(np.int64).tolist()
    bounds = np.searchsorted(rows[order], np.arange(documents + 1)).tolist()
    cells = [cell_text(_totals(names[start:end], repeats[start:end])) for start, end in pairwise(bounds)]
    yield Piece(text_table({"items": cells}), kind="counts")


def _totals(words: list[str], counts: list[int]) -> dict[str, int]:
    totals = dict.fromkeys(words, 0)
    for word, count in zip(words, counts, strict=True):
        totals[word] += count
    return totals


def _words(file: File, options: ReadOptions) -> list[str]:
    text = whole_text(file, encoding_of(file, options.encoding), limits.MAX_LINE_BYTES)
    # gensim's Dictionary.save_as_text writes id, word and frequency, in the order of the words.
    if numbered := re.findall(r"(?m)^(\d{1,9})\t(.*)\t\d+\r?$", text):
        return [word for _, word in sorted(numbered, key=lambda pair: int(pair[0]))]
    return [line.split("\t")[0].strip() for line in re.split(r"\r\n?|\n", text.rstrip())]


def _ldac_entries(data: bytes) -> Entries:
    lines = [line.split(None, 1) for line in data.splitlines() if line.strip()]
    lengths = [int(line[0]) for line in lines]
    if lengths != [line[-1].count(b":") for line in lines]:
        raise ValueError("a line does not have as many entries as it says")
    pairs = np.array(b" ".join(line[1] for line in lines if line[1:]).replace(b":", b" ").split(), float).reshape(-1, 2)
    if len(pairs) != sum(lengths):
        raise ValueError("an entry is not word:count")
    return len(lines), np.repeat(np.arange(len(lines)), lengths), pairs[:, 0].astype(np.int64), pairs[:, 1]


def _matrix_entries(data: bytes, words: int) -> Entries:
    """Both forms give three sizes and then a row, a column and a count a line, numbered from 1."""
    *sizes, body = re.sub(rb"\A(%.*\n)+", b"", data).split(None, 3)
    documents, columns, stated = map(int, sizes)
    entries = np.loadtxt(io.BytesIO(body), ndmin=2)
    if len(entries) != stated:
        raise ValueError("there are not as many entries as it says")
    rows, ids = entries[:, :2].astype(np.int64).T - 1
    counts = entries[:, 2] if entries.shape[1] > 2 else np.ones(stated)
    if documents == words != columns:  # One row a word, as R's tm writes it.
        return columns, ids, rows, counts
    return documents, rows, ids, counts
