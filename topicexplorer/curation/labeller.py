"""A fit with the analyst's edits applied: it gives any rows their shares of the kept topics."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from topicexplorer.curation import steps
from topicexplorer.curation.state import State, Step
from topicexplorer.models.fit import Fit, Inference
from topicexplorer.models.fold_in import as_distributions
from topicexplorer.models.inputs import Batch, Counting, Why
from topicexplorer.models.nearest import unit_rows
from topicexplorer.store import Arrays, digest

TRACE = 0.01
"""A row with no more than this share of the topics that are pruned or split is not inferred again."""


class Mixes(NamedTuple):
    """For each row: its shares of the kept topics (zeros if it has none), why it has no topic, its pruned share."""

    shares: np.ndarray
    why: np.ndarray
    pruned: np.ndarray


@dataclass(frozen=True, eq=False)
class Labeller:
    """Works on *strands*: the fit's components, then the topics that `made` adds, before any are merged."""

    fit: Fit
    counting: Counting
    owners: list[int]
    made: list[tuple[Step, np.ndarray]]
    state: State

    @cached_property
    def strands(self) -> list[int]:
        return self.owners + [topic for step, _ in self.made for topic in step.made]

    @cached_property
    def leaves(self) -> list[int]:
        """The strands that have not been split."""
        split = {source for step, _ in self.made for source in step.sources}
        return [strand for strand in self.strands if strand not in split]

    @cached_property
    def distributions(self) -> np.ndarray:
        """Strands x words."""
        base = self.fit.distributions
        if newer_words := len(self.counting.vocabulary.words) - base.shape[1]:
            base = np.pad(base, [(0, 0), (0, newer_words)])
        return np.vstack([base, *(weights for _, weights in self.made)]) if self.made else base

    @cached_property
    def in_play(self) -> np.ndarray:
        """Which strands take part in inference. A split one does while any of its successors is kept."""
        playing = {strand for strand in self.leaves if not self.state.is_pruned(strand)}
        for step, _ in reversed(self.made):
            if playing.intersection(step.made):
                playing.update(step.sources)
        return np.isin(self.strands, list(playing))

    def gathering(self, topics: list[int]) -> np.ndarray:
        """Strands x topics: multiply by it to add up each topic's strands."""
        homes = [self.state.resolve(strand) if strand in self.leaves else 0 for strand in self.strands]
        return np.equal.outer(homes, np.array(topics, int)).astype(np.float32)

    def strands_of(self, topics: list[int]) -> np.ndarray:
        """Which strands belong to any of these topics."""
        return self.gathering(topics).sum(axis=1) > 0

    def infer(self, counts: sp.csr_matrix, pruning: bool = True, **inputs: np.ndarray) -> Inference:
        """Passages x strands."""
        playing = self.in_play if pruning else np.ones(len(self.strands), bool)
        return self._with_steps(counts, self.fit.infer(counts, playing[: len(self.owners)], **inputs), playing)

    def _with_steps(self, counts: sp.csr_matrix, fitted: Inference, playing: np.ndarray) -> Inference:
        shares, scores, misfit = fitted
        for step, weights in self.made:
            known = shares.shape[1]
            earlier, active = self.distributions[:known], playing[known : known + len(weights)]
            added = np.zeros((len(shares), len(weights)), np.float32)
            if active.any() and step.sources:
                sources = np.isin(self.strands[:known], step.sources)
                share, parts = shares[:, sources].sum(axis=1), np.full_like(added, 1 / len(weights))
                if (own := share > TRACE).any():
                    parts[own] = steps.divide(steps.portion(counts[own], shares[own], earlier, sources), weights)
                added = parts * active * share[:, None]
                shares = shares * ~sources
            elif active.any():
                parts = steps.carve(counts, shares * ~misfit[:, None], earlier, weights[active])
                shares, added[:, active] = shares * parts[:, :1], parts[:, 1:]
                misfit = misfit & (parts[:, 0] > 0.5)
            shares = np.hstack([shares, added])
        if self.made:
            shares /= shares.sum(axis=1, keepdims=True) + 1e-30
        return Inference(shares, scores, misfit)

    def key(self, pruning: bool = True) -> str:
        """Names what `infer` computes. It does not change with labels or merges."""
        made = [(step.weights, np.isin(self.strands, step.sources)) for step, _ in self.made]
        return digest(self.fit.key, self.counting.key, made, np.flatnonzero(~self.in_play) if pruning else [])

    def by_row(self, batch: Batch, pruning: bool = True) -> Arrays:
        """Rows x strands: each row's passages, weighted by their tokens. Without `pruning`, also `why` and `scores`."""
        name = digest(self.key(pruning), batch.key)
        if not pruning or self.in_play.all():
            return batch.store.cached(f"{self.fit.key}-{name}", lambda: self._infer_rows(batch))

        def after_pruning() -> Arrays:
            before = self.by_row(batch, pruning=False)["shares"]
            shares, again = as_distributions(before * self.in_play), before @ ~self.in_play > TRACE
            shares[again] = self._infer_rows(batch, again)["shares"][again]
            return {"shares": shares}

        return batch.store.cached(f"pruned-{name}", after_pruning)

    def _infer_rows(self, batch: Batch, pruning: np.ndarray | None = None) -> Arrays:
        """Every row over all strands, or only the rows marked in `pruning`, over the strands in play."""
        counts, inputs = batch.counts(self.counting), self.fit.inputs(batch, self.counting)
        weights, misfit = counts.weights(rare_too=bool(inputs)), np.zeros(len(counts.rows), bool)
        chosen = slice(None) if pruning is None else np.flatnonzero(pruning[counts.rows])
        plain, pruned = replace(self, made=[]), pruning is not None
        playing = self.in_play | (not pruned)
        same_fit = np.array_equal(playing[: len(self.owners)], plain.in_play | (not pruned))
        if self.made and same_fit and len(counts.rows) == batch.size:
            # Each passage is a row, so the fit's own part is known already.
            whole = plain.by_row(batch, pruning=False)
            shares, misfits = plain.by_row(batch, pruned)["shares"][chosen], whole["why"][chosen] == Why.MISFIT
            fitted = Inference(shares, None if pruned else whole.get("scores"), misfits)
            found = self._with_steps(counts.matrix[chosen], fitted, playing)
        else:
            found = self.infer(counts.matrix[chosen], pruned, **{n: v[chosen] for n, v in inputs.items()})
        why, misfit[chosen] = counts.why(weights), found.misfit
        fitting = np.bincount(counts.rows, weights * ~misfit, batch.size)
        why[(why == Why.LABELLED) & (fitting == 0)] = Why.MISFIT
        weights *= ~misfit | (fitting == 0)[counts.rows]
        parts = weights / np.bincount(counts.rows, weights).clip(1)[counts.rows].astype(np.float32)
        averaging = counts.roll_up(parts)[:, chosen]
        scores = {} if found.scores is None else {"scores": averaging @ found.scores}
        return {"shares": averaging @ found.shares, "why": why, **scores}

    def row_embeddings(self, batch: Batch) -> np.ndarray | None:
        """A unit vector a row, if the model reads embeddings."""
        if not (inputs := self.fit.inputs(batch, self.counting)):
            return None
        counts = batch.counts(self.counting)
        return unit_rows(counts.roll_up(counts.weights(rare_too=True)) @ inputs["embeddings"])

    def mixes(self, batch: Batch, kept: list[int]) -> Mixes:
        """Rows x `kept`."""
        whole = self.by_row(batch, pruning=False)
        pruned = whole["shares"][:, ~self.in_play].sum(axis=1)
        shares = self.by_row(batch)["shares"] @ sp.csr_matrix(self.gathering(kept))
        why = whole["why"].copy()
        why[(why == Why.LABELLED) & ((pruned > 0.5) | ~shares.any(axis=1))] = Why.PRUNED
        return Mixes(np.ascontiguousarray(shares), why, pruned)
