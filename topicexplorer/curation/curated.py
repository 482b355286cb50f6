"""Topics as words and names, with no documents: all that labelling new rows needs."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
import pandas as pd

from topicexplorer.curation import naming, steps
from topicexplorer.curation.labeller import Labeller, Mixes
from topicexplorer.curation.labels import REASONS, SOURCES, WEAK, Labels
from topicexplorer.curation.state import NO_TOPIC, Segment, State
from topicexplorer.errors import UserError
from topicexplorer.models.fit import Fit
from topicexplorer.models.fold_in import normalised
from topicexplorer.models.inputs import Batch, Counting
from topicexplorer.store import Arrays, Store, digest
from topicexplorer.text.finding import keyword_hits


class CuratedModel:
    """`load` fetches the fits, vocabularies and weights that `state` names."""

    def __init__(self, state: State, load: Callable[[str], Arrays], store: Store) -> None:
        if not state.segments:
            raise UserError("This project has no topics yet. Fit a model first.")
        self.state, self.load, self.store = state, load, store

    def counting_of(self, key: str) -> Counting:
        return self.store.memo(("counting", key), lambda: Counting.from_arrays(key, self.load(key)))

    def fit_of(self, key: str) -> Fit:
        return self.store.memo(("fit", key), lambda: Fit.from_arrays(key, self.load(key)))

    def labeller_of(self, segment: Segment, position: int | None = None) -> Labeller:
        """The labeller for the batch at `position`, or for rows that are yet to come."""
        counting, known, made = self.counting_of(segment.counting), set(segment.owners), []
        for step in self.state.steps:
            if (position is None or step.first_batch <= position) and (known & set(step.sources) or not step.sources):
                key = "step", step.weights, counting.key
                weights = self.store.memo(key, lambda: steps.from_stored(self.load(step.weights), counting.vocabulary))  # noqa: B023
                made.append((step, weights))
                known.update(step.made)
        return Labeller(self.fit_of(segment.fit), counting, segment.owners, made, self.state)

    @cached_property
    def labeller(self) -> Labeller:
        return self.labeller_of(self.state.segments[max(self.state.segments)])

    @property
    def fit(self) -> Fit:
        return self.labeller.fit

    @property
    def counting(self) -> Counting:
        return self.labeller.counting

    @property
    def words(self) -> list[str]:
        return self.counting.vocabulary.words

    @cached_property
    def ids(self) -> list[int]:
        """Kept and pruned topics. One that a refit lost lives on while corrections or rules give it documents."""
        ruled = [topic_id for topic_id, topic in self.state.topics.items() if topic.rules]
        split = {source for step in self.state.steps for source in step.sources}
        earlier = {owner for segment in self.state.segments.values() for owner in segment.owners} - split
        used = {*self.labeller.leaves, *earlier, *self.state.corrections.values(), *ruled} - {NO_TOPIC}
        return sorted({self.state.resolve(topic_id) for topic_id in used})

    @cached_property
    def kept(self) -> list[int]:
        return [topic_id for topic_id in self.ids if not self.state.topic(topic_id).pruned]

    @cached_property
    def structure(self) -> str:
        """A key that changes when shares or words do, and not when a topic is renamed."""
        removed = [self.state.topic(topic_id).removed_words for topic_id in self.ids]
        weights = [self.state.topic(strand).weight for strand in self.labeller.strands]
        homes = self.labeller.gathering(self.ids).nonzero()
        return digest(self.labeller.key(), homes, self.ids, self.kept, removed, weights)

    @cached_property
    def weights(self) -> np.ndarray:
        """`ids` x words. Rows sum to 1, except that an unmerged topic of a signed model keeps its signed weights."""

        def gather() -> np.ndarray:
            parts = self.labeller.gathering(self.ids).T
            whole = parts.sum(axis=1) == 1
            weights = np.zeros((len(parts), len(self.words)), np.float32)
            weights[whole] = self.labeller.distributions[parts[whole].argmax(axis=1)]
            if not whole.all():
                mixed = parts[~whole] * [self.state.topic(strand).weight for strand in self.labeller.strands]
                weights[~whole] = mixed / (mixed.sum(axis=1, keepdims=True) + 1e-30) @ self.labeller.distributions
            for row, topic_id in zip(weights, self.ids, strict=True):
                if self.is_signed(topic_id):
                    row[:] = 0
                    row[: self.fit.weights.shape[1]] = self.fit.weights[self.labeller.owners.index(topic_id)]
                removed = self.counting.vocabulary.lookup(self.state.topic(topic_id).removed_words)
                row[[word for word in removed if word >= 0]] = 0
            return weights

        return self.store.memo(("weights", self.structure), gather)

    def is_signed(self, topic_id: int) -> bool:
        """Whether the topic is one whole component of a signed model, and so has two poles."""
        if not self.fit.info.signed or topic_id not in self.labeller.owners:
            return False
        return [strand for strand in self.labeller.leaves if self.state.resolve(strand) == topic_id] == [topic_id]

    def distributions(self, topic_ids: list[int]) -> np.ndarray:
        """Topics x words, each row summing to 1."""
        weights = self.weights[[self.ids.index(topic_id) for topic_id in topic_ids]]
        signed = np.array([self.is_signed(topic_id) for topic_id in topic_ids], bool)
        weights[signed] **= 2
        return normalised(weights)

    @cached_property
    def overall(self) -> np.ndarray:
        """Each word's share of the corpus."""
        return normalised(self.counting.vocabulary.frequencies + 1)

    @property
    def baskets(self) -> bool:
        return self.counting.recipe.columns.items

    def distinctive(self, topic_id: int, count: int = naming.TOP_WORDS) -> np.ndarray:
        return naming.distinctive(self.weights[self.ids.index(topic_id)], self.overall, count, self.baskets)

    @cached_property
    def top(self) -> dict[int, np.ndarray]:
        """Each topic's top words, as ids. Baskets get their distinctive items, or staples would lead every topic."""

        def words_of(topic_id: int, row: np.ndarray) -> np.ndarray:
            return self.distinctive(topic_id) if self.baskets else naming.ranked(row, naming.TOP_WORDS)

        return self.store.memo(
            ("top", self.structure),
            lambda: {t: words_of(t, row) for t, row in zip(self.ids, self.weights, strict=True)},
        )

    def top_words(self, topic_id: int) -> str:
        words = ", ".join(self.words[word] for word in self.top[topic_id])
        if not self.is_signed(topic_id):
            return words
        opposite = ", ".join(self.words[word] for word in naming.ranked(-self.weights[self.ids.index(topic_id)], 5))
        return f"{words} ↔ {opposite}" if opposite else words

    @property
    def capitals(self) -> dict[str, str]:
        """How names are written, such as NASA. It takes documents to know."""
        return {}

    @cached_property
    def suggestions(self) -> dict[int, list[str]]:
        """Labels to choose from. No two topics have the same first one."""

        def suggest() -> dict[int, list[str]]:
            found, taken = {}, set()
            for topic_id in self.ids:
                special = self.distinctive(topic_id)
                frequent, telling = ([self.words[word] for word in ids] for ids in (self.top[topic_id], special))
                names = naming.suggestions(frequent, telling, self.capitals)
                found[topic_id] = [name for name in names if name not in taken] or [f"Topic {topic_id}"]
                taken.add(found[topic_id][0])
            return found

        return self.store.memo(("suggestions", self.structure), suggest)

    def label(self, topic_id: int) -> str:
        said = self.state.topic(topic_id)
        return said.label or said.suggested or self.suggestions.get(topic_id, [f"Topic {topic_id}"])[0]

    def with_labels(self, table: pd.DataFrame) -> pd.DataFrame:
        """Turn a `topic` column of positions among the kept topics into `topic_id` and `label`."""
        ids = np.array(self.kept, int)[table["topic"]]
        labels = pd.Series(ids).map({topic_id: self.label(topic_id) for topic_id in self.kept})
        return pd.concat(
            [pd.DataFrame({"topic_id": ids, "label": labels}), table.drop(columns="topic").reset_index(drop=True)],
            axis=1,
        )

    def successor(self, topic_id: int) -> int | None:
        """The first present topic that a split one became."""
        for step in self.state.steps:
            if topic_id in map(self.state.resolve, step.sources):
                heir = self.state.resolve(step.made[0])
                return heir if heir in self.ids else self.successor(heir)
        return None

    def require(self, topic_id: int, kept: bool = False) -> int:
        """The id, if it names a present topic."""
        if topic_id in (self.kept if kept else self.ids):
            return int(topic_id)
        if topic_id in self.ids:
            raise UserError(f"Topic {topic_id} is pruned. Restore it first.")
        if isinstance(topic_id, int | np.integer) and self.state.resolve(topic_id) in self.ids:
            raise UserError(f"Topic {topic_id} was merged into topic {self.state.resolve(topic_id)}. Use that one.")
        raise UserError(f"There is no topic {topic_id!r}. The topics are: {', '.join(map(str, self.ids))}.")

    def labels_for(self, batch: Batch, mixes: Mixes, corrections: dict[int, int]) -> Labels:
        columns, rules = self.counting.recipe.columns, self.state.rules()
        hits = {topic_id: keyword_hits(batch.texts(columns), words) for topic_id, words in rules.items()}
        return Labels.of(mixes, self.kept, hits, corrections, self.state.threshold)

    def label_batch(self, batch: Batch) -> Labels:
        """Label rows that the project does not have."""
        return self.labels_for(batch, self.labeller.mixes(batch, self.kept), {})

    def apply(self, frame: pd.DataFrame, names: dict[str, str], details: bool = False) -> pd.DataFrame:
        """New rows, followed by their labels. `names` translates their column names into the model's."""
        labels = self.label_batch(Batch.loose(renamed(frame, names)))
        return beside(frame, self.label_columns(labels, np.arange(len(frame)), details))

    def label_columns(self, labels: Labels, rows: np.ndarray, details: bool) -> pd.DataFrame:
        """The columns that follow the user's own. Those that would say nothing are left out."""
        topic = pd.Series(labels.topic[rows], dtype="Int64").replace(NO_TOPIC, pd.NA)
        names = {topic_id: self.label(topic_id) for topic_id in self.kept}
        columns = {
            "topic_id": topic,
            "topic_label": _looked_up(labels.topic[rows], names),
            "topic_share": labels.share[rows].astype(float),
            "no_topic_reason": _looked_up(labels.why[rows], {int(why): text for why, text in REASONS.items()}),
        }
        groups = {topic_id: group for topic_id in self.kept if (group := self.state.topic(topic_id).group)}
        if groups:
            columns["topic_group"] = _looked_up(labels.topic[rows], groups)
        if self.state.threshold:
            links = labels.link_counted & np.isin(labels.link_row, rows)
            each = pd.Series(labels.link_topic[links].astype(str), labels.link_row[links]) + ";"
            columns["all_topic_ids"] = each.groupby(level=0).sum().str.rstrip(";").reindex(rows).to_numpy()
        if self.state.corrections or self.state.rules():
            columns["labelled_by"] = _looked_up(labels.source[rows], dict(enumerate(SOURCES)))
        if details:
            columns["weak_label"] = (labels.share[rows] < WEAK) & (labels.source[rows] == 0)
            if len(self.kept) < len(self.ids):
                columns["pruned_share"] = np.where(labels.answered[rows], labels.pruned[rows], np.nan)
        return pd.DataFrame(columns)


def _looked_up(codes: np.ndarray, names: dict[int, str]) -> pd.Series:
    table = pd.array([names.get(code) for code in range(int(codes.max(initial=0)) + 1)], dtype="str")
    return pd.Series(table.take(codes.astype(np.intp)))


def renamed(frame: pd.DataFrame, names: dict[str, str]) -> pd.DataFrame:
    """Rename columns. One that is in the way of a new name gets "(input)" after it."""
    moving = [name for name in names if names[name] != name]
    return beside(frame.drop(columns=moving), frame[moving].rename(columns=names))


def beside(own: pd.DataFrame, added: pd.DataFrame) -> pd.DataFrame:
    """The user's columns, then ours. One of theirs with a name of ours gets "(input)" after it."""
    for name in own.columns.intersection(added.columns):
        other = f"{name} (input)"
        while other in own:
            other += " (input)"
        own = own.rename(columns={name: other})
    return pd.concat([own, added.set_axis(own.index)], axis=1)
