"""Draw documents from a model and set them beside the real ones: a posterior predictive check."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy.sparse as sp

from topicexplorer.errors import UserError
from topicexplorer.models.fold_in import as_distributions, predicted
from topicexplorer.quality.held_out import lengths_of
from topicexplorer.quality.weights import top_words

MOST_TOKENS = 1_000_000
POINTS = 80


@dataclass(frozen=True)
class FitCheck:
    """`zipf`: rank, real, drawn (how often the word of that rank occurs).

    `growth`: tokens, real, drawn (different words among that many).

    `misfit`: topic (a position), misfit, words; worst first. A topic is meant to use its words alike in all its
    documents. `misfit` is how many more bits a top word tells about its document in the real text than in the drawn
    one, so 0 is a perfect fit, and `words` are those that bunch in a few documents most.
    """

    zipf: pd.DataFrame
    growth: pd.DataFrame
    misfit: pd.DataFrame


def check_fit(
    topics: np.ndarray, shares: np.ndarray, counts: sp.csr_matrix, words: Sequence[str], seed: int = 0
) -> FitCheck:
    """Each drawn document has the length and the shares of a real one. A large collection is sampled."""
    rng = np.random.default_rng(seed)
    real = sp.csr_matrix(counts).ceil().astype(np.int64)
    lengths = lengths_of(real).astype(np.int64)
    rows = rng.permutation(np.flatnonzero((lengths > 0) & (shares.sum(axis=1) > 0)))
    if not len(rows):
        raise UserError("No document has a topic, so there is nothing to check. Restore a topic or fit again.")
    rows = rows[: np.searchsorted(lengths[rows].cumsum(), MOST_TOKENS) + 1]
    real, shares, topics = real[rows], as_distributions(shares[rows]), as_distributions(topics)
    drawn = _draw(topics, shares, lengths[rows], rng)

    ranks = _log_spaced(max(len(np.unique(each.indices)) for each in (real, drawn)))
    tokens = _log_spaced(lengths[rows].sum())
    both = {"real": real, "drawn": drawn}
    zipf = {name: np.sort(lengths_of(each.T))[::-1][ranks - 1].astype(int) for name, each in both.items()}
    growth = {name: _growth(each, tokens, rng) for name, each in both.items()}
    top = top_words(topics, 20)
    excess = _bunching(real, topics, shares, top) - _bunching(drawn, topics, shares, top)
    offenders = [
        ", ".join(words[ids[rank]] for rank in np.argsort(-bits)[:5] if bits[rank] > 0.01)
        for ids, bits in zip(top, excess, strict=True)
    ]
    misfit = pd.DataFrame({"topic": np.arange(len(topics)), "misfit": excess.sum(axis=1), "words": offenders})
    return FitCheck(
        pd.DataFrame({"rank": ranks, **zipf}),
        pd.DataFrame({"tokens": tokens, **growth}),
        misfit.sort_values("misfit", ascending=False, ignore_index=True),
    )


def _log_spaced(last: int) -> np.ndarray:
    return np.unique(np.geomspace(1, last, POINTS).round().astype(int))


def _draw(topics: np.ndarray, shares: np.ndarray, lengths: np.ndarray, rng: np.random.Generator) -> sp.csr_matrix:
    exact = shares.astype(float)
    tokens = rng.multinomial(lengths, exact / exact.sum(axis=1, keepdims=True))
    documents, words = [], []
    for weights, each in zip(topics, tokens.T, strict=True):
        documents.append(np.repeat(np.arange(len(lengths)), each))
        bounds = weights.cumsum(dtype=float)
        words.append(np.searchsorted(bounds, rng.random(each.sum()) * bounds[-1]))
    cells = np.concatenate(documents), np.concatenate(words)
    return sp.csr_matrix((np.ones(lengths.sum(), np.int64), cells), (len(lengths), topics.shape[1]))


def _growth(counts: sp.csr_matrix, tokens: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Different words among the first so many, reading document by document with each one's words shuffled."""
    cells = counts.tocoo()
    order = np.argsort(np.repeat(cells.row, cells.data) + rng.random(cells.data.sum()))
    first_seen = np.unique(np.repeat(cells.col, cells.data)[order], return_index=True)[1]
    return np.searchsorted(np.sort(first_seen), tokens)


def _bunching(counts: sp.csr_matrix, topics: np.ndarray, shares: np.ndarray, top: np.ndarray) -> np.ndarray:
    """Topics x ranks: each top word's part of the mutual information between words and documents within a topic.

    This is the discrepancy of Mimno and Blei (2011), with tokens shared among topics by their expected assignment.
    """
    cells = counts.tocoo()
    ratios = sp.csc_matrix((cells.data / (predicted(counts, shares, topics) + 1e-30), cells.coords), cells.shape)
    bits = np.zeros(top.shape)
    for topic, ids in enumerate(top):
        block = ratios[:, ids].tocoo()
        tokens = block.data * shares[block.row, topic] * topics[topic, ids[block.col]] + 1e-30
        chance = np.bincount(block.row, tokens)[block.row] * np.bincount(block.col, tokens)[block.col]
        total = tokens.sum()
        bits[topic] = np.bincount(block.col, tokens * np.log2(tokens * total / chance), len(ids)) / max(total, 1)
    return bits
