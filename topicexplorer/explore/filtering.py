"""The one filter that holds across pages."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from topicexplorer.curation.state import NO_TOPIC
from topicexplorer.curation.topics import Topics
from topicexplorer.explore.breakdowns import groups_of
from topicexplorer.explore.grouping import folders


@dataclass(frozen=True)
class Filter:
    """A row passes if it meets every part that is set. `dates` includes its start and not its end.

    `values` holds, for each column, cells or names of groups (such as a range of numbers). `rows` is a selection.
    """

    topics: tuple[int, ...] = ()
    dates: tuple[pd.Timestamp, pd.Timestamp] | None = None
    values: dict[str, tuple[str, ...]] = field(default_factory=dict)
    folders: tuple[str, ...] = ()
    rows: tuple[int, ...] | None = None

    def mask(self, topics: Topics) -> np.ndarray:
        collection, labels = topics.collection, topics.labels
        passing = np.ones(len(collection), bool)
        if self.topics:
            wanted = [topics.state.resolve(topic_id) for topic_id in self.topics]
            passing = labels.topic == NO_TOPIC if NO_TOPIC in wanted else ~passing
            passing[labels.link_row[labels.link_counted & np.isin(labels.link_topic, wanted)]] = True
        if self.dates and (dates := collection.clear_dates()) is not None:
            passing &= dates.between(*self.dates, inclusive="left").to_numpy()
        for column, values in self.values.items():
            if values and column in collection.names:
                passing &= (
                    collection.column(column).isin(values) | groups_of(collection, column).isin(values)
                ).to_numpy()
        if self.folders and topics.state.folders:
            passing &= pd.Series(folders(topics)).isin(self.folders).to_numpy()
        if self.rows is not None:
            passing &= np.isin(np.arange(len(passing)), self.rows)
        return passing
