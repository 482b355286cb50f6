"""Edits that make new topics. Each stores the topics' word weights, so replaying the log never trains."""

from collections.abc import Sequence

import numpy as np
import scipy.sparse as sp

from topicexplorer.curation import edits, steps
from topicexplorer.curation.labeller import TRACE
from topicexplorer.curation.state import State, Step
from topicexplorer.curation.topics import Topics
from topicexplorer.errors import UserError
from topicexplorer.models import model_class
from topicexplorer.models.fold_in import normalised
from topicexplorer.store import digest

SPLIT_ROWS = 3000
"""A split is learned from this many passages: those with the most of the topic."""
SEED_WEIGHT = 0.3
GENERAL_TALK = 0.5
"""The part of any documents' words that is taken to be the collection's general vocabulary."""


def add_step(topics: Topics, state: State, weights: np.ndarray, words: list[str], **step: object) -> list[int]:
    """Store new topics' weights and append the step that applies them. Returns their ids."""
    stored = steps.to_stored(weights, words)
    key = digest("step", stored["words"].tobytes(), stored["weights"].tobytes())
    topics.store.cached(key, lambda: stored)
    state.steps.append(Step(key, **{"made": state.new_ids(len(weights))} | step))  # type: ignore[arg-type]
    return state.steps[-1].made


def split(topics: Topics, state: State, topic_id: int, parts: int = 2) -> str:
    """Replace a topic by the subjects within it. No other topic's share changes."""
    labeller = topics.labeller
    topics.require(topic_id, kept=True)
    if not 2 <= parts <= 10:
        raise UserError(f"A topic can be split into 2 to 10 parts, not {parts}.")
    sources = [strand for strand in labeller.leaves if state.resolve(strand) == topic_id]

    def subjects() -> np.ndarray:
        shares, strands = topics.strand_shares(), labeller.strands_of([topic_id])
        share = shares @ strands
        richest = np.argsort(-share * np.diff(topics.sample.tokens.starts), kind="stable")[:SPLIT_ROWS]
        rows = np.sort(richest[share[richest] > TRACE])
        own = steps.rounded(steps.portion(topics.sample.matrix[rows], shares[rows], labeller.distributions, strands))
        own = own[np.diff(own.indptr) > 0]
        if min(own.shape[0], np.count_nonzero(own.getnnz(axis=0))) < 2 * parts:
            raise UserError(f"{edits.named(topics, [topic_id])} has too few documents or words to split in {parts}.")
        return model_class("mixture")(n_components=parts, random_state=0).fit(own).components_

    # A preview and the edit that confirms it share one fit.
    weights = topics.store.memo(("split", topics.sample.key, labeller.key(), parts, *sources), subjects)
    _hand_down(topics, state, topic_id, add_step(topics, state, weights, topics.words, sources=sources), weights)
    return f"Split {edits.named(topics, [topic_id])} in {parts}"


def _hand_down(topics: Topics, state: State, topic_id: int, made: list[int], weights: np.ndarray) -> None:
    """Each correction, quote and keyword of a split topic goes to the part that suits it best."""

    def heirs(counts: sp.csr_matrix) -> list[int]:
        return [made[part] for part in steps.divide(counts, weights).argmax(axis=1)] if counts.shape[0] else []

    old = state.change(topic_id)
    rows = sorted(row for row, target in state.corrections.items() if state.resolve(target) == topic_id)
    state.corrections.update(zip(rows, heirs(topics.counts(np.array(rows, int))), strict=True))
    for row, heir in zip(sorted(old.quotes), heirs(topics.counts(np.array(sorted(old.quotes), int))), strict=True):
        state.change(heir).quotes.append(row)
    if keywords := state.rules().get(topic_id):
        counts = topics.counting.vocabulary.encode(keywords).matrix(len(topics.words))
        for keyword, heir in zip(keywords, heirs(counts), strict=True):
            state.change(heir).rules.append(keyword)
    for part in [part for part in state.topics if state.resolve(part) == topic_id]:
        state.change(part).rules = []
    for heir in made:
        state.change(heir).group, state.change(heir).note = old.group or old.label, old.note


def _subject(counts: np.ndarray, overall: np.ndarray) -> np.ndarray:
    """The words that set these counts apart from general talk (a parsimonious language model, by EM)."""
    subject = counts / counts.sum()
    for _ in range(20):
        own = (1 - GENERAL_TALK) * subject
        subject = normalised(counts * own / (own + GENERAL_TALK * overall))
    return subject


def from_words(topics: Topics, state: State, words: Sequence[str], label: str = "") -> str:
    """A topic of these words and those that keep them company."""
    words = [words] if isinstance(words, str) else list(words)
    seeds = np.array(topics.counting.vocabulary.lookup(words), int)
    if not words or (seeds < 0).any():
        unknown = ", ".join(f"“{word}”" for word, seed in zip(words, seeds, strict=True) if seed < 0) or "any word"
        raise UserError(f"The model does not know {unknown}. Use words from the Data page's list, or a keyword rule.")
    matrix = topics.sample.matrix
    density = np.ravel(matrix[:, seeds].sum(axis=1)) / np.ravel(matrix.sum(axis=1))
    company = matrix.T @ density
    company[seeds] += 1e-3
    weights = (1 - SEED_WEIGHT) * _subject(company, topics.overall)
    weights[seeds] += SEED_WEIGHT * normalised(np.sqrt(topics.overall[seeds]))
    (made,) = add_step(topics, state, weights[None], topics.words)
    state.change(made).label = label.strip()
    return f"Made a topic from the words {', '.join(words)}"


def from_rows(topics: Topics, state: State, rows: Sequence[int], label: str = "") -> str:
    """A topic of what these documents have in common. They are labelled with it, as the analyst's choice."""
    chosen = np.unique(topics.require_rows(rows))
    counts = np.ravel((topics.counts(chosen) > 0).sum(axis=0)).astype(np.float32)
    if not counts.any():
        raise UserError(f"The {len(chosen)} chosen documents have no words that the model knows. Choose others.")
    (made,) = add_step(topics, state, _subject(counts, topics.overall)[None], topics.words)
    state.change(made).label = label.strip()
    state.corrections.update(dict.fromkeys(chosen.tolist(), made))
    return f"Made a topic from {len(chosen):,} documents"
