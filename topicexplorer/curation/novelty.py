"""What is new in a batch of rows: documents that the topics do not explain, and the subjects among them."""

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from topicexplorer.curation import naming
from topicexplorer.curation.topics import Topics
from topicexplorer.models import model_class
from topicexplorer.models.fold_in import normalised, predicted
from topicexplorer.models.inputs import Batch, Counting, Why
from topicexplorer.store import digest

POOREST = 0.02
"""A new document fits poorly if it is explained less well than all but this share of the old ones."""
MARGIN = 0.15
"""The topics were fitted to the old documents, so any new one is explained a little less well."""
EXTRA_TOPICS = 5
FEWEST_DOCUMENTS = 5, 12
MOST_NEW_PASSAGES = 10_000
TOGETHER = 3
RARER_BEFORE = 6
"""Passages with `TOGETHER` of a new subject's ten words are this many times as common among the new rows."""
MOST_COVERED = 0.11
"""No present topic gives a new subject's words more than this part of the weight that it does."""


@dataclass(frozen=True, eq=False)
class Proposal:
    """A subject that the new rows have and the project lacks. `rows` are its documents there, strongest first."""

    label: str
    words: list[str]
    rows: np.ndarray
    weights: np.ndarray


def _explanation(topics: Topics, counts: sp.csr_matrix, shares: np.ndarray, unknown: np.ndarray) -> np.ndarray:
    """For each passage, how much better its topics predict a word than the corpus does, as a mean log ratio."""
    ratio = predicted(counts, shares, topics.labeller.distributions) / topics.overall[counts.indices]
    gains = sp.csr_matrix((counts.data * np.log(0.1 + 0.9 * ratio), counts.indices, counts.indptr), counts.shape)
    return (np.ravel(gains.sum(axis=1)) - unknown) / (np.ravel(counts.sum(axis=1)) + unknown + 1)


def poor_fits(topics: Topics, batch: Batch, why: np.ndarray) -> np.ndarray:
    """Which of the batch's rows have an answer that the topics do not cover, given why each has no label."""
    unlabelled = (why == Why.MISFIT) | (why == Why.RARE_WORDS)
    if topics.fit.info.masked is not None:
        return unlabelled  # The model has said which rows fit none.
    old, counts = topics.sample, batch.counts(topics.counting)
    usual = _explanation(topics, old.matrix, topics.strand_shares(pruning=False), old.tokens.dropped)
    shares = topics.labeller.infer(counts.matrix, pruning=False).shares
    weights = counts.weights(rare_too=True)
    poor = _explanation(topics, counts.matrix, shares, counts.tokens.dropped) < np.quantile(usual, POOREST) - MARGIN
    mostly = np.bincount(counts.rows, weights * poor) > np.bincount(counts.rows, weights) / 2
    return unlabelled | (mostly & (why == Why.LABELLED))


def extended_counting(topics: Topics, batch: Batch) -> Counting:
    """The present vocabulary, followed by the batch's new words."""
    old = topics.counting
    vocabulary = old.vocabulary.extended(batch.passages(old.recipe).texts)
    return Counting(digest("extended", old.key, batch.key), old.recipe, vocabulary)


def propose(topics: Topics, batch: Batch, counting: Counting) -> list[Proposal]:
    """Fit the new passages along with some old ones, and keep the topics that the old ones know nothing of."""
    rng, counts, words = np.random.default_rng(0), batch.counts(counting), counting.vocabulary.words
    usable = np.flatnonzero(counts.weights())
    if len(usable) < FEWEST_DOCUMENTS[0]:
        return []
    new = counts.matrix[rng.permutation(usable)[:MOST_NEW_PASSAGES]]
    old = topics.sample.matrix
    old = sp.csr_matrix((old.data, old.indices, old.indptr), (old.shape[0], len(words)))
    both = sp.vstack([new, old[rng.permutation(old.shape[0])[: 2 * new.shape[0]]]], format="csr")
    k = min(min(len(topics.ids), 50) + EXTRA_TOPICS, max(both.shape[0] // 80, 8), new.shape[0])
    model = model_class("lda")(n_components=min(k, len(np.unique(both.indices))), random_state=0).fit(both)
    known = np.pad(topics.distributions(topics.ids), [(0, 0), (0, len(words) - len(topics.words))])
    overall = normalised(np.ravel(both.sum(axis=0)) + 1)
    by_row = counts.roll_up(counts.weights()) @ model.transform(counts.matrix)
    leading = np.where(by_row.any(axis=1), by_row.argmax(axis=1), -1)
    proposals = []
    for position, weights in enumerate(model.components_):
        rows, special = np.flatnonzero(leading == position), naming.distinctive(weights, overall, naming.TOP_WORDS)
        now, before = (np.count_nonzero(part[:, special].getnnz(axis=1) >= TOGETHER) for part in (new, old))
        covered = np.minimum(known[:, special], weights[special]).sum(axis=1).max() / weights[special].sum()
        enough = min(len(rows), now) >= np.clip(0.06 * new.shape[0], *FEWEST_DOCUMENTS)
        if enough and now / new.shape[0] >= RARER_BEFORE * before / old.shape[0] and covered < MOST_COVERED:
            frequent = [words[word] for word in naming.ranked(weights, naming.TOP_WORDS)]
            label = naming.suggestions(frequent, [words[word] for word in special], topics.capitals)[0]
            strength = by_row[rows, position] / (by_row[rows].sum(axis=1) + 5)
            proposals.append(Proposal(label, frequent, rows[np.argsort(-strength)], weights))
    return sorted(proposals, key=lambda proposal: -len(proposal.rows))
