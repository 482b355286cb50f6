"""A curated model together with a project's rows. Every page, export, command and method reads this."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import pandas as pd
import scipy.sparse as sp

from topicexplorer.compute import in_parallel
from topicexplorer.curation import naming, steps
from topicexplorer.curation.collection import Collection
from topicexplorer.curation.curated import CuratedModel
from topicexplorer.curation.labeller import Labeller, Mixes
from topicexplorer.curation.labels import Labels
from topicexplorer.curation.sample import Sample
from topicexplorer.curation.state import State
from topicexplorer.errors import UserError
from topicexplorer.quality import coherence
from topicexplorer.store import digest, pack, unpack

UNUSED = 0.2
"""A topic that leads no document is unused if it has less than this part of an even share."""


class Topics(CuratedModel):
    """Never changes: an edit makes a new one. What the edit did not touch comes back from the store."""

    def __init__(self, state: State, collection: Collection) -> None:
        super().__init__(state, collection.store.load, collection.store)
        self.collection = collection

    def labeller_at(self, position: int) -> Labeller:
        """Rows keep the model that they arrived under."""
        return self.labeller_of(self.state.segment_at(position), position)

    @cached_property
    def capitals(self) -> dict[str, str]:
        batch, columns = self.collection.batches[0], self.counting.recipe.columns
        key = digest("capitals", batch.key, columns.text)
        stored = self.store.cached(key, lambda: {"words": pack(naming.capitalised(batch.texts(columns)))})
        return {word.lower(): word for word in unpack(stored["words"], list[str])}

    def mixes(self, position: int) -> Mixes:
        batch, labeller = self.collection.batches[position], self.labeller_at(position)
        return batch.store.memo(self._mixes_keys[position], lambda: labeller.mixes(batch, self.kept))

    @cached_property
    def _mixes_keys(self) -> list[str]:
        merges = [(t, self.state.resolve(t)) for t, topic in sorted(self.state.topics.items()) if topic.merged_into]
        keys = []
        for position, part in enumerate(self.collection.parts):
            made = [step for step in self.state.steps if step.first_batch <= position]
            keys.append(digest("mixes", part.key, self.state.segment_at(position), made, merges, self.kept))
        return keys

    @cached_property
    def shares_key(self) -> str:
        return digest(self._mixes_keys)

    @cached_property
    def labels(self) -> Labels:
        rules, state = self.state.rules(), self.state

        def of_batch(position: int) -> Labels:
            batch, (first, last) = self.collection.batches[position], self.collection.starts[position : position + 2]
            fixed = {int(row - first): state.resolve(t) for row, t in state.corrections.items() if first <= row < last}
            key = digest(
                "labels", self._mixes_keys[position], list(rules.items()), sorted(fixed.items()), state.threshold
            )
            return Labels(**batch.store.cached(key, lambda: vars(self.labels_for(batch, self.mixes(position), fixed))))

        def of_all() -> Labels:
            batches = len(self.collection.parts)
            # A huge collection has room in memory for only one batch at a time.
            return Labels.joined(
                [*map(of_batch, range(batches))] if self.collection.huge else in_parallel(of_batch, batches)
            )

        return self.store.memo(self.labels_key, of_all)

    @cached_property
    def labels_key(self) -> str:
        state = self.state
        return digest(self.shares_key, list(state.rules().items()), sorted(state.corrections.items()), state.threshold)

    @property
    def answers(self) -> int:
        """The N of "n of N documents that have an answer"."""
        return int(self.labels.answered.sum())

    def size(self, topic_id: int) -> int:
        return self.labels.sizes.get(topic_id, 0)

    @cached_property
    def mean_shares(self) -> pd.Series:
        """By kept topic, over the rows that have shares."""
        return pd.Series(self.labels.totals / max(self.labels.modelled.sum(), 1), self.kept, dtype=float)

    @cached_property
    def members(self) -> sp.csr_matrix:
        """Rows x kept topics: which rows each topic counts."""
        labels, counted = self.labels, self.labels.link_counted
        places = labels.link_row[counted], np.searchsorted(self.kept, labels.link_topic[counted])
        return sp.csr_matrix((counted[counted], places), shape=(len(self.collection), len(self.kept)))

    def shares(self, rows: np.ndarray) -> np.ndarray:
        """Rows x kept topics. A row that was not modelled is all zeros."""
        found = np.empty((len(rows), len(self.kept)), np.float32)
        for position, places, inside in self.collection.scatter(rows):
            found[places] = self.mixes(position).shares[inside]
        return found

    def scores(self, rows: np.ndarray) -> pd.DataFrame:
        """A signed model's scores, for each topic that has two poles."""
        signed = [topic_id for topic_id in self.kept if self.is_signed(topic_id)]
        found = np.zeros((len(rows), len(signed)))
        for position, places, inside in self.collection.scatter(rows) if signed else []:
            labeller = self.labeller_at(position)
            scores = labeller.by_row(self.collection.batches[position], pruning=False)["scores"]
            found[places] = scores[inside][:, [labeller.owners.index(topic_id) for topic_id in signed]]
        found[~self.labels.modelled[rows]] = np.nan
        return pd.DataFrame(found, rows, signed)

    def counts(self, rows: np.ndarray) -> sp.csr_matrix:
        """Rows x words, for rows in increasing order."""
        batches, scattered = self.collection.batches, self.collection.scatter(rows)
        pieces = [batches[position].counts(self.counting).by_row[inside] for position, _, inside in scattered]
        return sp.vstack([sp.csr_matrix((0, len(self.words)), dtype=np.float32), *pieces], format="csr")

    def texts(self, rows: np.ndarray) -> list[str]:
        return self.collection.texts(rows, self.counting.recipe.columns)

    def require_rows(self, rows: object) -> np.ndarray:
        given = np.atleast_1d(np.asarray(rows))
        if given.size and (given.dtype.kind not in "iu" or given.min() < 0 or given.max() >= len(self.collection)):
            raise UserError(f"Rows are numbered 0 to {len(self.collection) - 1:,}, so {rows!r} cannot be right.")
        return given.astype(np.int64)

    @property
    def sample(self) -> Sample:
        return Sample.of(self.collection, self.counting)

    def strand_shares(self, pruning: bool = True) -> np.ndarray:
        """The sample's passages x strands."""

        def infer() -> np.ndarray:
            collection, columns = self.collection, self.counting.recipe.columns
            if columns.split == "none" and not columns.stack and len(self.state.segments) == 1 and not collection.huge:
                # Each passage is a row, and the rows' shares are needed anyway.
                rows = collection.scatter(self.sample.row)
                return np.vstack(
                    [self.labeller.by_row(collection.batches[n], pruning)["shares"][at] for n, _, at in rows]
                )
            inputs = self.sample.inputs(self.collection, lambda batch: self.fit.inputs(batch, self.counting))
            return self.labeller.infer(self.sample.matrix, pruning, **inputs).shares

        key = Sample.key_for(self.collection, self.counting), self.labeller.key(pruning)
        return self.store.memo(key, infer)

    def sample_shares(self) -> np.ndarray:
        """The sample's passages x kept topics."""
        return self.strand_shares() @ sp.csr_matrix(self.labeller.gathering(self.kept))

    def uses(self, topic_id: int, words: list[int]) -> np.ndarray:
        """For each word, about how many of its uses in the corpus are this topic's."""
        counts, own = self.sample.matrix[:, words], self.labeller.strands_of([topic_id])
        rows = np.flatnonzero(np.diff(counts.indptr))
        part = steps.portion(
            counts[rows], self.strand_shares(pruning=False)[rows], self.labeller.distributions[:, words], own
        )
        return np.ravel(part.sum(axis=0) / (counts.sum(axis=0) + 1e-9)) * self.counting.vocabulary.frequencies[words]

    def coherence(self, measure: str = "npmi") -> pd.Series:
        """By topic id, from co-occurrence in the sample."""
        top = list(self.top.values())
        key = digest("coherence", Sample.key_for(self.collection, self.counting), top, measure)
        scores = self.store.cached(key, lambda: {"scores": coherence(top, self.sample.tokens, measure)})["scores"]
        return pd.Series(scores, self.ids)

    def of_used(self, scores: pd.Series) -> pd.Series:
        """Blank the score of a topic that next to no document uses: its words can look good, and mean nothing."""
        slight = self.mean_shares.index[self.mean_shares < UNUSED / max(len(self.kept), 1)]
        return scores.mask(scores.index.isin([topic_id for topic_id in slight if not self.size(topic_id)]))

    def table(self, scores: pd.Series | None = None) -> pd.DataFrame:
        """One row a topic, kept or pruned. The coherence is NPMI, unless other `scores` are given."""
        said = [self.state.topic(topic_id) for topic_id in self.ids]
        sizes = np.array([self.size(topic_id) for topic_id in self.ids])
        merged = {t: self.state.resolve(t) for t, topic in self.state.topics.items() if topic.merged_into}
        scores = self.of_used(self.coherence() if scores is None else scores)
        return pd.DataFrame(
            {
                "topic_id": self.ids,
                "label": [self.label(topic_id) for topic_id in self.ids],
                "top_words": [self.top_words(topic_id) for topic_id in self.ids],
                "documents": sizes,
                "share": self.mean_shares.reindex(self.ids, fill_value=0).to_numpy(),
                "coherence": scores.to_numpy(),
                "status": ["pruned" if topic.pruned else "kept" for topic in said],
                "out_of": self.answers,
                "coherence_rank": scores.rank(ascending=False, method="first", na_option="bottom").to_numpy(int),
                "group": [topic.group for topic in said],
                "note": [topic.note for topic in said],
                "keyword_rules": ["; ".join(topic.rules) for topic in said],
                "includes": ["; ".join(str(part) for part in merged if merged[part] == t) for t in self.ids],
            }
        )

    def proportions(self, rows: np.ndarray) -> pd.DataFrame:
        shares = self.shares(rows).astype(float)
        shares[~self.labels.modelled[rows]] = np.nan
        return pd.DataFrame(shares, rows, self.kept)

    def pages(self, rows: np.ndarray | None = None, size: int = 25_000) -> Iterator[np.ndarray]:
        """Row numbers in pieces, so that an export never holds every row. There is always at least one piece."""
        rows = np.arange(len(self.collection)) if rows is None else rows
        yield from (rows[first : first + size] for first in range(0, max(len(rows), 1), size))
