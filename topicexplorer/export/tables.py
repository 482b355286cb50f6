"""The tables that are handed over. Screen, CSV, workbook and DataFrame all take them from here."""

from collections.abc import Iterator
from typing import IO

import numpy as np
import pandas as pd

from topicexplorer.curation import naming
from topicexplorer.curation.curated import beside
from topicexplorer.curation.topics import Topics
from topicexplorer.explore.grouping import folders, ideas
from topicexplorer.export.spreadsheet import write_csv

EXPORTED_WORDS = 100


def documents(
    topics: Topics,
    rows: np.ndarray | None = None,
    details: bool = False,
    proportions: bool = False,
    flags: bool = False,
) -> Iterator[pd.DataFrame]:
    """The user's rows and their labels, in pieces, indexed by row number. `flags` adds a 0/1 column a topic."""
    for piece in topics.pages(rows):
        added = [topics.label_columns(topics.labels, piece, details).set_axis(piece)]
        if topics.state.folders:
            added.append(pd.DataFrame({"folder": folders(topics)[piece]}, piece))
        extras = {"share": topics.proportions(piece), "score": topics.scores(piece)} if proportions else {}
        if flags:
            extras["topic"] = pd.DataFrame(topics.members[piece].toarray().astype(np.int8), piece, topics.kept)
        for kind, table in extras.items():
            added.append(table.set_axis([f"{kind} {t}: {topics.label(t)}" for t in table.columns], axis=1))
        yield beside(topics.collection.take(piece), pd.concat(added, axis=1))


def words(topics: Topics) -> pd.DataFrame:
    """Each kept topic's heaviest words. A topic with two poles has the words of both."""
    rows = []
    for topic_id in topics.kept:
        weights = topics.weights[topics.ids.index(topic_id)]
        poles = (weights, -weights) if topics.is_signed(topic_id) else (weights,)
        for pole in poles:
            for rank, word in enumerate(naming.ranked(pole, EXPORTED_WORDS), start=1):
                rows.append((topic_id, topics.label(topic_id), rank, topics.words[word], weights[word]))
    return pd.DataFrame(rows, columns=["topic_id", "label", "rank", "word", "weight"])


def write_topics(topics: Topics, file: IO[bytes]) -> None:
    write_csv([topics.table()], file)


def write_words(topics: Topics, file: IO[bytes]) -> None:
    write_csv([words(topics)], file)


def write_documents(topics: Topics, file: IO[bytes], proportions: bool = False, rows: np.ndarray | None = None) -> None:
    write_csv(documents(topics, rows, details=True, proportions=proportions, flags=bool(topics.state.threshold)), file)


def write_ideas(topics: Topics, file: IO[bytes]) -> None:
    members = ideas(topics).members
    write_csv([beside(topics.collection.take(members.index.to_numpy()), members)], file)
