"""How a topic's words changed as a stream updated the model."""

import numpy as np
import pandas as pd

from topicexplorer.curation import naming
from topicexplorer.curation.topics import Topics

MOST_STAGES = 12


def has_drifted(topics: Topics) -> bool:
    return len({segment.fit for segment in topics.state.segments.values()}) > 1


def word_drift(topics: Topics, topic_id: int) -> pd.DataFrame:
    """At evenly spread updates: the file that brought it, the topic's top words, and those that were new."""
    firsts, stages, before = sorted(topics.state.segments), [], None
    for place in np.unique(np.linspace(0, len(firsts) - 1, MOST_STAGES).round().astype(int)):
        labeller = topics.labeller_at(firsts[place])
        if (own := labeller.strands_of([topic_id])).any():
            top = naming.ranked(labeller.distributions[own].mean(axis=0), naming.TOP_WORDS)
            words = [labeller.counting.vocabulary.words[word] for word in top]
            new = [word for word in words if before is not None and word not in before]
            stages.append((topics.collection.parts[firsts[place]].name, ", ".join(words), ", ".join(new)))
            before = words
    return pd.DataFrame(stages, columns=["After", "Top words", "New"])
