"""The words that count, and everything that turns a text into them."""

import json
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from io import BytesIO
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pyarrow as pa

from topicexplorer.compute import over_rows
from topicexplorer.text.filters import judge, no_words_error
from topicexplorer.text.lemmas import look_up
from topicexplorer.text.masking import masked_texts
from topicexplorer.text.plan import Plan
from topicexplorer.text.reader import Reader, Reading
from topicexplorer.text.scan import Texts, as_arrow, buffers, hashed
from topicexplorer.text.settings import EXPLANATIONS, Reason, TextSettings, Why
from topicexplorer.text.surveys import Survey, merge, reader_for, survey_of
from topicexplorer.text.token_kernels import DROPPED, IGNORED, keep_words

if TYPE_CHECKING:
    import pandas as pd
    from scipy.sparse import csr_matrix

# A name is "everywhere" in this share of the documents, and capitalised this often in mid-sentence.
EVERYWHERE, CAPITALISED = 0.05, 0.6
MASKED_AT_ONCE = 5000


@dataclass
class Tokens:
    """The kept words of each passage, in order. Passage p has `ids[starts[p] : starts[p + 1]]`."""

    ids: np.ndarray
    starts: np.ndarray
    reasons: np.ndarray  # a Reason for each passage
    dropped: np.ndarray  # for each passage, the content words left out as rare or unknown

    def matrix(self, n_words: int) -> "csr_matrix":
        """Counts, passages x words."""
        from scipy.sparse import csr_matrix

        def count_rows(first: int, last: int) -> tuple[np.ndarray, ...]:
            starts = self.starts[first : last + 1]
            rows = np.arange(last - first + 1, dtype=np.int32 if (last - first + 1) * n_words < 2**31 else np.int64)
            keys = np.repeat(rows[:-1] * n_words, np.diff(starts)) + self.ids[starts[0] : starts[-1]]
            keys, counts = np.unique(keys, return_counts=True)
            return counts.astype(np.float32), keys % n_words, np.diff(keys.searchsorted(rows * n_words))

        counts, words, lengths = map(np.concatenate, zip(*over_rows(count_rows, self.starts), strict=True))
        indptr = np.concatenate([[0], lengths]).cumsum()
        return csr_matrix((counts, words.astype(np.int32, copy=False), indptr), (len(lengths), n_words))


class Span(NamedTuple):
    """Characters `start` to `end` of a text are word number `word`, or -1 and dropped because of `why`."""

    start: int
    end: int
    word: int
    why: str


@dataclass(frozen=True, eq=False, repr=False)
class Vocabulary:
    """Frozen once learned: a text has the same tokens whenever it is encoded."""

    plan: Plan
    words: list[str] = field(default_factory=list)
    frequencies: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int64))
    document_counts: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int64))
    passages: int = 0  # how many had any word
    _ids: dict[str, int] = field(default_factory=dict)  # by term
    _common: list[int] = field(default_factory=list)  # hashes of the terms in too many documents
    _names: list[int] = field(default_factory=list)
    _survey: Survey | None = None

    @property
    def settings(self) -> TextSettings:
        return self.plan.settings

    @property
    def languages(self) -> tuple[str, ...]:
        return self.plan.languages

    @cached_property
    def reader(self) -> Reader:
        return reader_for(self.plan)

    @classmethod
    def from_survey(cls, survey: Survey, plan: Plan) -> "Vocabulary":
        """The vocabulary of the surveyed collection, the most frequent word first."""
        return cls(plan)._grown(survey)

    def extended(self, texts: Texts) -> "Vocabulary":
        """With these texts' counts added, and words that now pass the filters appended. Ids never change."""
        new = survey_of(self.reader.read(as_arrow(texts)))
        return self._grown(merge([self._survey or self._survey_of_kept_words(), new]))

    def encode(self, texts: Texts) -> Tokens:
        texts = as_arrow(texts)
        return self.tokens_of(self.reader.read(texts), texts)

    def tokens_of(self, reading: Reading, texts: pa.LargeStringArray) -> Tokens:
        """The second half of `encode`, for texts that were already read."""
        scanned, words = reading.scan, self._entry_words(reading)[reading.entries]
        parts = over_rows(lambda a, b: keep_words(scanned.ids, scanned.starts[a : b + 1], words), scanned.starts)
        ids, lengths, dropped = map(np.concatenate, zip(*parts, strict=True))
        reasons = np.where(lengths > 0, Reason.NONE, Reason.NO_WORDS).astype(np.uint8)
        sizes = np.diff(scanned.starts)
        single, bare = np.flatnonzero(sizes == 1), np.flatnonzero(sizes == 0)
        reasons[single[scanned.ids[scanned.starts[single]] == Why.NON_ANSWER]] = Reason.NON_ANSWER
        if len(bare):
            reasons[bare[[not text.strip() for text in texts.take(bare).to_pylist()]]] = Reason.BLANK
        return Tokens(ids, np.concatenate([[0], lengths]).cumsum(), reasons, dropped)

    def spans(self, text: str) -> list[Span]:
        """Every word and piece of clutter in a text, in order. The kept ones are exactly the tokens of `encode`."""
        texts = as_arrow([text])
        reading = self.reader.read(texts, places=True)
        entries, places = reading.located()
        characters = np.concatenate([[0], buffers(texts)[0] & 0xC0 != 0x80]).cumsum()
        words, whys = self._entry_words(reading), reading.whys.copy()
        for entry in np.flatnonzero((whys == Why.KEPT) & (words < 0)):
            whys[entry] = (
                Why.COMMON if words[entry] == IGNORED else self._left_out.get(reading.terms[entry], Why.UNKNOWN)
            )
        found = zip(characters[places].tolist(), words[entries].tolist(), whys[entries].tolist(), strict=True)
        return [Span(start, end, max(word, -1), EXPLANATIONS[why]) for (start, end), word, why in found]

    def lookup(self, words: Sequence[str]) -> list[int]:
        """The id of each word or phrase, typed in any case or form, or -1."""
        return [
            self._shown.get(word, next((self._ids[term] for term in terms if term in self._ids), -1))
            for word, terms in zip(words, self.reader.typed_terms(words), strict=True)
        ]

    def masked(self, texts: Texts, word_ids: Sequence[int] = ()) -> list[str]:
        """The texts without clutter, the analyst's stop words or these words. Function words stay."""
        texts, result = as_arrow(texts), []
        for first in range(0, len(texts), MASKED_AT_ONCE):
            chunk = texts[first : first + MASKED_AT_ONCE]
            reading = self.reader.read(chunk, places=True)
            result += masked_texts(chunk, reading, np.isin(self._entry_words(reading), [i for i in word_ids if i >= 0]))
        return result

    def everywhere_names(self) -> list[int]:
        """Proper names in a large share of the documents, such as the town that a survey is about."""
        return list(self._names)

    def table(self) -> "pd.DataFrame":
        """One row a word, kept or dropped, the most frequent first: word, forms, count, documents, kept, why."""
        from topicexplorer.text.word_table import word_table

        survey = self._survey or self._survey_of_kept_words()
        return word_table(survey, {term: self.words[i] for term, i in self._ids.items()}, self._left_out)

    def to_bytes(self, portable: bool = False) -> bytes:
        """A ZIP of JSON and Arrow. A portable one leaves out the dropped words."""
        lists = {name: getattr(self, name) for name in ("words", "passages", "_ids", "_common", "_names")}
        counts = [self.frequencies.tolist(), self.document_counts.tolist()]
        files = {"plan.json": self.plan.to_bytes(), "words.json": json.dumps([counts, lists]).encode()}
        if self._survey and not portable:
            files["survey.arrow"] = self._survey.to_bytes()
        buffer = BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            for name, data in files.items():
                archive.writestr(zipfile.ZipInfo(name), data)
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Vocabulary":
        with zipfile.ZipFile(BytesIO(data)) as archive:
            files = {name: archive.read(name) for name in archive.namelist()}
        counts, lists = json.loads(files["words.json"])
        frequencies, documents = np.array(counts, np.int64)
        survey = Survey.from_bytes(files["survey.arrow"]) if "survey.arrow" in files else None
        plan = Plan.from_bytes(files["plan.json"])
        return cls(plan, frequencies=frequencies, document_counts=documents, _survey=survey, **lists)

    def _entry_words(self, reading: Reading) -> np.ndarray:
        words = np.array([self._ids.get(term, DROPPED) for term in reading.terms], np.int32)
        if self._common:
            words[np.isin(hashed(reading.terms), np.array(self._common, np.uint64))] = IGNORED
        words[reading.whys != Why.KEPT] = IGNORED
        return words

    @cached_property
    def _shown(self) -> dict[str, int]:
        return {word: i for i, word in enumerate(self.words)}

    @cached_property
    def _left_out(self) -> dict[str, int]:
        """Why each term that a frequency filter dropped was dropped."""
        if self._survey is None:
            return {}
        verdicts = judge(self._survey, self.reader)
        out = verdicts.whys != Why.KEPT
        return dict(zip(verdicts.terms.filter(out).to_pylist(), verdicts.whys[out].tolist(), strict=True))

    def _survey_of_kept_words(self) -> Survey:
        """What a portable vocabulary still knows of its collection."""
        terms = list({i: term for term, i in self._ids.items()}.items())
        ids, zeros = [i for i, _ in terms], np.zeros(len(terms), np.int64)
        columns = {"spelling": as_arrow(self.words).take(ids), "term": as_arrow([term for _, term in terms])}
        sums = {"count": self.frequencies[ids], "documents": self.document_counts[ids], "inside": zeros}
        return Survey(pa.table({**columns, "why": zeros.astype(np.uint8), **sums, "capitals": zeros}), self.passages)

    def _grown(self, survey: Survey) -> "Vocabulary":
        verdicts = judge(survey, self.reader)
        terms, counts = verdicts.terms.to_pylist(), verdicts.sums["count"]
        known = np.array([self._ids.get(term, -1) for term in terms] if self._ids else np.full(len(terms), -1))
        new = np.flatnonzero((verdicts.whys == Why.KEPT) & (known < 0))
        if not len(new) and not self.words:
            raise no_words_error(survey, verdicts, self.settings)
        ids, shown = dict(self._ids), dict(self._shown)
        for _, word, term in sorted(zip((-counts[new]).tolist(), verdicts.shown(new), new.tolist(), strict=True)):
            # Terms of two languages may be spelt alike. They are then one word.
            word = self.reader.titles.get(terms[term], word)
            known[term] = ids[terms[term]] = shown.setdefault(word, len(shown))
        kept = np.flatnonzero(known >= 0)
        sums = {
            name: np.bincount(known[kept], values[kept], len(shown)).astype(np.int64)
            for name, values in verdicts.sums.items()
        }
        common = hashed([terms[i] for i in np.flatnonzero((verdicts.whys == Why.COMMON) & (known < 0))]).tolist()
        names = _everywhere_names(list(shown), sums, survey.passages, self.plan)
        return Vocabulary(
            self.plan, list(shown), sums["count"], sums["documents"], survey.passages, ids, common, names, survey
        )


def _everywhere_names(words: list[str], sums: dict[str, np.ndarray], passages: int, plan: Plan) -> list[int]:
    capitals, inside = sums["capitals"], sums["inside"]
    found = np.flatnonzero((capitals > CAPITALISED * inside) & (sums["documents"] >= max(10, EVERYWHERE * passages)))
    if plan.languages[0] != "de" and capitals.sum() < 0.5 * inside.sum():
        return list(found.tolist())
    # In German and in headlines a capital says little, so a name must also be missing from the dictionary.
    lemmas = look_up([words[i].split()[0] for i in found], plan.languages[0])
    return [i for i, lemma in zip(found.tolist(), lemmas, strict=True) if lemma is None]
