"""What a model is fed: a batch of rows, cut into passages and counted by a recipe."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp

from topicexplorer.corpus import Columns, Passages, as_text, row_texts, split_passages
from topicexplorer.progress import Progress, silent
from topicexplorer.store import Arrays, Scratch, Store, digest, pack, unpack
from topicexplorer.text import TextSettings, Tokens, Vocabulary


class Why(IntEnum):
    """Why a row has no topic. The first four are the text package's `Reason`s."""

    LABELLED = 0
    BLANK = 1
    NON_ANSWER = 2
    NO_WORDS = 3
    LEFT_OUT = 4
    RARE_WORDS = 5
    MISFIT = 6
    PRUNED = 7
    ANALYST = 8


@dataclass(frozen=True)
class Recipe:
    """Every choice between a table and its counts. `where` keeps only rows with these values in these columns."""

    columns: Columns
    text: TextSettings
    where: dict[str, tuple[str, ...]] | None = None

    def left_out(self, frame: pd.DataFrame) -> np.ndarray:
        out = np.zeros(len(frame), bool)
        for column, values in (self.where or {}).items():
            if column in frame:
                out |= (
                    ~as_text(frame[column]).str.strip().str.lower().isin([v.strip().lower() for v in values]).to_numpy()
                )
        return out

    @property
    def key(self) -> str:
        """Leaves out the id and date columns, which change no count."""
        return digest(replace(self, columns=replace(self.columns, id=None, date=None, day_first=None)))


@dataclass(frozen=True, eq=False)
class Counting:
    """A recipe and the vocabulary learned with it: all that is needed to count new rows the same way."""

    key: str
    recipe: Recipe
    vocabulary: Vocabulary

    @property
    def language(self) -> str:
        """What an encoder must understand: "mul" stands for several languages."""
        languages = self.vocabulary.languages or ("en",)
        return languages[0] if len(languages) == 1 else "mul"

    def arrays(self, portable: bool = False) -> Arrays:
        return {"recipe": pack(self.recipe), "vocabulary": pack(self.vocabulary.to_bytes(portable))}

    @classmethod
    def from_arrays(cls, key: str, arrays: Arrays) -> Self:
        return cls(key, unpack(arrays["recipe"], Recipe), Vocabulary.from_bytes(arrays["vocabulary"].tobytes()))


@dataclass(eq=False)
class Counts:
    """One batch, counted. `rows` gives each passage's row."""

    tokens: Tokens
    rows: np.ndarray
    left_out: np.ndarray
    matrix: sp.csr_matrix

    def weights(self, rare_too: bool = False) -> np.ndarray:
        """Each passage's number of tokens."""
        return (np.diff(self.tokens.starts) + rare_too * self.tokens.dropped).astype(np.float32)

    def roll_up(self, weights: np.ndarray) -> sp.csr_matrix:
        """Rows x passages: multiply by it to add up each row's passages with these weights."""
        passages = np.arange(len(self.rows))
        return sp.csr_matrix((weights, (self.rows, passages)), shape=(len(self.left_out), len(passages)))

    @cached_property
    def by_row(self) -> sp.csr_matrix:
        whole = len(self.rows) == len(self.left_out)
        return self.matrix if whole else self.roll_up(np.ones(len(self.rows), np.float32)) @ self.matrix

    def why(self, weights: np.ndarray) -> np.ndarray:
        """For each row, why none of its passages has weight."""
        why = np.zeros(len(self.left_out), np.uint8)
        np.maximum.at(why, self.rows, np.where(self.tokens.dropped > 0, Why.RARE_WORDS, self.tokens.reasons))
        why[why == Why.LABELLED] = Why.RARE_WORDS
        why[self.rows[weights > 0]] = Why.LABELLED
        why[self.left_out] = Why.LEFT_OUT
        return why


@dataclass(frozen=True, eq=False)
class Batch:
    """Some rows that never change, and everything that is computed from them alone."""

    key: str
    size: int
    load: Callable[[], pd.DataFrame]
    store: Store

    @classmethod
    def loose(cls, frame: pd.DataFrame) -> Self:
        """Rows that belong to no project, so what is computed from them goes when they do."""
        return cls("loose", len(frame), lambda: frame, Scratch())

    def frame(self) -> pd.DataFrame:
        return self.store.memo(("frame", self.key), self.load)

    def _with_text_columns(self, columns: Columns) -> pd.DataFrame:
        frame = self.frame()
        return frame.assign(**{name: "" for name in columns.text if name not in frame})

    def texts(self, columns: Columns) -> pa.Array:
        """Each row's whole text."""
        key = "texts", self.key, columns.text, columns.items
        return self.store.memo(key, lambda: row_texts(self._with_text_columns(columns), columns))

    def passages(self, recipe: Recipe) -> Passages:
        """Rows that the recipe leaves out keep their place, but have no text."""

        def split() -> Passages:
            frame = self._with_text_columns(recipe.columns)
            passages = split_passages(frame, recipe.columns)
            if recipe.where:
                blank = pa.scalar("", pa.large_string())
                passages.texts = pc.if_else(recipe.left_out(frame)[passages.row], blank, passages.texts)
            return passages

        return self.store.memo(("passages", self.key, replace(recipe, text=TextSettings()).key), split)

    def counts(self, counting: Counting, tokens: Tokens | None = None) -> Counts:
        """Pass `tokens` if they are known already."""
        key = digest("counts", self.key, counting.key)

        def encode() -> Arrays:
            passages = self.passages(counting.recipe)
            found = tokens or counting.vocabulary.encode(passages.texts)
            return {**vars(found), "rows": passages.row, "left_out": counting.recipe.left_out(self.frame())}

        def build() -> Counts:
            arrays = dict(self.store.find(key) or self.store.save(key, encode()))
            rows, left_out = arrays.pop("rows"), arrays.pop("left_out")
            found = Tokens(**arrays)
            return Counts(found, rows, left_out, found.matrix(len(counting.vocabulary.words)))

        return self.store.memo(key, build)

    def embeddings(self, counting: Counting, masked: Sequence[int], progress: Progress = silent) -> np.ndarray:
        """A sentence vector a passage, with the `masked` words and the analyst's stop words taken out first."""
        from topicexplorer.text.encoder import encoder_status, load_encoder

        language = counting.language

        def vectors() -> np.ndarray:
            # Keyed by the masked texts, so that a change of word settings that alters none costs no embedding.
            texts = counting.vocabulary.masked(self.passages(counting.recipe).texts, list(masked))
            key = digest("embeddings", texts, encoder_status(language).name)
            found = self.store.find(key) or self.store.save(
                key, {"vectors": load_encoder(language).embed(texts, progress)}
            )
            return found["vectors"]

        return self.store.memo(("embeddings", self.key, counting.key, tuple(masked)), vectors)


def take_passages(tokens: Tokens, passages: np.ndarray) -> Tokens:
    """The tokens of some passages."""
    lengths = np.diff(tokens.starts)[passages]
    starts = np.concatenate([[0], np.cumsum(lengths)])
    places = np.repeat(tokens.starts[passages] - starts[:-1], lengths) + np.arange(starts[-1])
    return Tokens(tokens.ids[places], starts, tokens.reasons[passages], tokens.dropped[passages])


def join_tokens(parts: Sequence[Tokens]) -> Tokens:
    starts = np.cumsum(np.concatenate([[0], *(np.diff(part.starts) for part in parts)]))
    ids, reasons, dropped = (np.concatenate([vars(p)[name] for p in parts]) for name in ("ids", "reasons", "dropped"))
    return Tokens(ids, starts, reasons, dropped)


def slice_tokens(tokens: Tokens, first: int, last: int) -> Tokens:
    starts = tokens.starts[first : last + 1]
    ids = tokens.ids[starts[0] : starts[-1]]
    return Tokens(ids, starts - starts[0], tokens.reasons[first:last], tokens.dropped[first:last])
