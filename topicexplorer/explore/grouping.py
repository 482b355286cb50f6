"""Folders and groups of ideas for a project's rows, with the analyst's changes applied."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from topicexplorer.corpus import parse_numbers
from topicexplorer.curation.topics import Topics
from topicexplorer.explore import working_set
from topicexplorer.explore.folders import make_folders
from topicexplorer.explore.ideas import Ideas, group_ideas
from topicexplorer.progress import Progress, silent
from topicexplorer.store import Arrays, digest, pack, unpack


def folders(topics: Topics) -> np.ndarray:
    """Each row's folder name, or None."""
    labels = [topics.label(topic_id) for topic_id in topics.kept]

    def sort() -> np.ndarray:
        rows, named = working_set.rows_of(topics), np.full(len(topics.collection), None, object)
        folder, names = make_folders(working_set.shares_of(topics), labels, topics.state.folders)
        named[rows] = np.array([*names, None], object)[folder]
        return named

    return topics.store.memo(("folders", topics.shares_key, topics.state.folders, *labels), sort)


@dataclass(eq=False)
class IdeaGroups:
    """`members` is indexed by row: idea_group, representative, confirmed. A group is named by its lowest row + 1."""

    members: pd.DataFrame
    related: dict[int, list[int]]

    def ranked(self, topics: Topics, column: str | None) -> pd.DataFrame:
        """By group: entries, row (the representative's), confirmed, and the total of a numeric column."""
        members = self.members.assign(row=self.members.index)
        grouped = members.sort_values("representative", ascending=False, kind="stable").groupby("idea_group")
        table = grouped.agg(entries=("row", "size"), row=("row", "first"), confirmed=("confirmed", "all"))
        if column:
            numbers = parse_numbers(topics.collection.column(column))[members.index]
            table["total"] = numbers.groupby(members["idea_group"]).sum()
        return table.sort_values("total" if column else "entries", ascending=False, kind="stable")


def ideas_key(topics: Topics) -> str:
    return digest("ideas", topics.collection.key, replace(topics.labeller, made=[]).key(pruning=False))


def overlapping(topics: Topics, progress: Progress = silent) -> Ideas:
    """Found under the fit alone, so that the groups do not shift as topics are edited."""
    rows, collection, labeller = working_set.rows_of(topics), topics.collection, replace(topics.labeller, made=[])

    def compute() -> Arrays:
        pieces = [(collection.batches[position], inside) for position, _, inside in collection.scatter(rows)]
        shares = np.vstack([labeller.by_row(batch, pruning=False)["shares"][inside] for batch, inside in pieces])
        vectors = [found[inside] for batch, inside in pieces if (found := labeller.row_embeddings(batch)) is not None]
        ideas = group_ideas(topics.counts(rows), shares, np.vstack(vectors) if vectors else None, progress)
        return {"group": ideas.group, "links": pack([ideas.representative, ideas.related])}

    stored = topics.store.cached(ideas_key(topics), compute)
    return Ideas(stored["group"], *unpack(stored["links"], tuple[dict[int, int], dict[int, list[int]]]))


def ideas(topics: Topics) -> IdeaGroups:
    found, rows = overlapping(topics), working_set.rows_of(topics)
    group = pd.Series(-1, np.arange(len(topics.collection)))
    group[rows] = found.group
    decided = pd.Series(topics.state.ideas, dtype=int)
    group[decided.index.astype(int)] = np.where(decided > 0, decided + len(group), -1)
    group = group[(group >= 0) & group.duplicated(keep=False)]
    names = group.index.to_series().groupby(group).min() + 1
    leads = pd.Series(group.index.isin(rows[list(found.representative.values())]), group.index)
    chosen = leads.groupby(group).idxmax()
    members = pd.DataFrame(
        {
            "idea_group": group.map(names),
            "representative": group.index.isin(chosen),
            "confirmed": group.index.isin(decided.index),
        }
    )
    group_of = members["idea_group"].to_dict()
    now = {old: group_of.get(rows[lead]) for old, lead in found.representative.items()}
    related = {
        int(new): [
            int(other) for old_other in found.related.get(old, []) if (other := now.get(old_other)) not in (None, new)
        ]
        for old, new in now.items()
        if new is not None
    }
    return IdeaGroups(members.sort_values("idea_group", kind="stable"), related)
