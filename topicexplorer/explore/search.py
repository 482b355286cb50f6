"""Rank documents for a query by its words and its subject together.

A first pass finds the best few documents, and with the query they define the subject: its telling words, its place in
the latent space and its mix of topics. The subject stands in only for query words that a document lacks, so documents
that have them all keep BM25's order, and looking up a name or a title is never made worse.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from topicexplorer.errors import UserError
from topicexplorer.explore.keywords import KeywordIndex, unit_length
from topicexplorer.text.settings import TextSettings

PARTS = ("keywords", "feedback", "topics")
EXAMPLES = 10
EXTRA_WORDS = 30
KEYWORD_SHARE = 0.25
FIRST_LATENT, EXTRA, TOPICAL = 0.7, 0.4, 0.7
"""Weights: of the latent space against BM25 in the first pass; of extra words and topics against it in the subject."""
QUERY_MIX = 0.3
"""How much of the subject's mix of topics comes from the query's own words, and not from the examples."""
COMPLETENESS = 6
"""The power of a document's coverage of the query. A high one rewards only nearly complete matches."""
CUT_OFF = 0.6


@dataclass(frozen=True)
class Scores:
    """One value a document, from 0 to 1."""

    total: np.ndarray
    keyword: np.ndarray
    """BM25 over the best document's; 0 where a document has no query word."""
    topical: np.ndarray


def search_settings(settings: TextSettings) -> TextSettings:
    """The model's settings, changed so that any word can be found: however rare or common, and inside a phrase."""
    return replace(settings, phrases=False, drop_boilerplate=False, min_documents=1, max_share=1.0)


def _scaled(scores: np.ndarray) -> np.ndarray:
    return np.maximum(scores, 0) / scores.max(initial=1e-30)


def _largest(values: np.ndarray, n: int) -> np.ndarray:
    """The positions of up to `n` values above 0, largest first, the earlier of equals first."""
    near = np.flatnonzero((values > 0) & (values >= np.partition(values, -min(n, len(values)))[-min(n, len(values))]))
    return near[np.argsort(-values[near], kind="stable")[:n]]


class SearchIndex:
    """`shares` is documents x topics. A word's topics are those of the documents that use it."""

    def __init__(self, keywords: KeywordIndex, shares: np.ndarray) -> None:
        self.keywords, self.roots = keywords, np.sqrt(shares, dtype=np.float32)

    def _known(self, word_ids: Sequence[int] | np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The distinct query words that some document has, and how often each was typed."""
        typed = np.asarray(word_ids, np.int64)
        words, repeats = np.unique(self.keywords.families[typed[typed >= 0]], return_counts=True)
        known = self.keywords.idf[words] > 0
        return words[known], repeats[known].astype(np.float32)

    def _query_mix(self, words: np.ndarray, repeats: np.ndarray) -> np.ndarray:
        samples = (row.indices[:: row.nnz // 2000 + 1] for row in self.keywords.by_word[words])
        uses = np.array([(self.roots[rows] ** 2).sum(axis=0) for rows in samples])
        weights = repeats * self.keywords.idf[words]
        return weights / weights.sum() @ (uses / np.maximum(uses.sum(axis=1, keepdims=True), 1e-30))

    def _examples(self, words: np.ndarray, repeats: np.ndarray, keyword: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The first pass's best rows, and weights for them that sum to 1."""
        index = self.keywords
        first = keyword + FIRST_LATENT * _scaled(
            index.vectors @ (repeats * index.idf[words] @ index.word_vectors[words])
        )
        rows = _largest(first, EXAMPLES)
        return rows, first[rows] ** 3 / (first[rows] ** 3).sum()

    def _extra_words(self, rows: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The most telling words that some of the examples share, and their weights."""
        examples = unit_length(self.keywords.by_document[rows])
        telling = (examples.T @ weights) * (examples.getnnz(axis=0) > 1)
        words = _largest(telling, EXTRA_WORDS)
        return words, telling[words]

    def scores(self, word_ids: Sequence[int] | np.ndarray, parts: Collection[str] = PARTS) -> Scores:
        """Score every document. Ids of -1 are ignored, and a query with no known word scores 0 everywhere.

        `parts` is the evidence to use: "keywords" (BM25), "feedback" (extra words and the latent space), "topics".
        """
        if not parts or not set(parts) <= set(PARTS):
            raise UserError(f"The parts are {parts!r}. Choose some of: {', '.join(PARTS)}.")
        index, (words, repeats) = self.keywords, self._known(word_ids)
        subject, topical = np.zeros((2, len(self.roots)), np.float32)
        if not len(words):
            return Scores(subject, subject, subject)
        keyword, mix = _scaled(index.bm25(words, repeats)), self._query_mix(words, repeats)
        if "feedback" in parts:
            rows, weights = self._examples(words, repeats, keyword)
            subject += _scaled(index.vectors @ (weights @ index.vectors[rows]))
            subject += EXTRA * _scaled(index.bm25(*self._extra_words(rows, weights)))
            mix = QUERY_MIX * mix + (1 - QUERY_MIX) * weights @ self.roots[rows] ** 2
        if "topics" in parts:
            topical = _scaled(self.roots @ np.sqrt(mix, dtype=np.float32))
        total = _scaled(subject + TOPICAL * topical)
        if "keywords" in parts:
            if len(parts) > 1:
                total += (1 - total) * index.coverage(words) ** COMPLETENESS
            total = _scaled(total + KEYWORD_SHARE * (keyword - total))
        return Scores(total, keyword, topical)

    def related_words(self, word_ids: Sequence[int] | np.ndarray) -> np.ndarray:
        """Other words that mark the query's subject: those with a query word's stem, then the most telling."""
        words, repeats = self._known(word_ids)
        if not len(words):
            return words
        keyword = _scaled(self.keywords.bm25(words, repeats))
        extra, _ = self._extra_words(*self._examples(words, repeats, keyword))
        families = self.keywords.families
        related = np.concatenate([np.flatnonzero(families == word) for word in dict.fromkeys([*words, *extra])])
        return related[~np.isin(related, word_ids)]


def matching(scores: Scores, quoted: np.ndarray | None = None) -> np.ndarray:
    """The rows that match, best first: any with every query word, and others that are close to the subject.

    If the query has quoted phrases, `quoted` says which rows hold them. Those rows match, and no others.
    """
    rows = np.flatnonzero(scores.total >= CUT_OFF if quoted is None else quoted)
    return rows[np.argsort(-scores.total[rows], kind="stable")]
