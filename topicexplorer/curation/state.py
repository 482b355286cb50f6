"""Everything the analyst has decided, as plain data. The edit log records changes to one `State`."""

from dataclasses import dataclass, field
from typing import Annotated

from msgspec import Meta

Key = Annotated[str, Meta(pattern=r"^[a-z0-9-]+$")]
"""The name of a stored result. It becomes a file name, so an imported project may not choose it freely."""
NO_TOPIC = 0


@dataclass
class Topic:
    """What the analyst has said about a topic.

    `suggested` holds a suggested label still while new rows shift the words. `weight` is its size when merged,
    which weighs its words. `verdicts` says of each checked row whether it belongs.
    """

    label: str = ""
    suggested: str = ""
    note: str = ""
    group: str = ""
    pruned: bool = False
    approved: bool = False
    merged_into: int | None = None
    weight: float = 1.0
    removed_words: list[str] = field(default_factory=list)
    rules: list[str] = field(default_factory=list)
    quotes: list[int] = field(default_factory=list)
    verdicts: dict[int, bool] = field(default_factory=dict)
    quiz: list[bool] = field(default_factory=list)


@dataclass
class Part:
    """A stored batch of rows. The parts of one import share its `arrival` number."""

    key: Key
    rows: int
    name: str
    arrival: int


@dataclass
class Segment:
    """The model that labels batches from some point on. `owners` gives the topic id of each component."""

    fit: Key
    counting: Key
    owners: list[int]


@dataclass
class Step:
    """Topics made after the fit, from stored word weights.

    With `sources`, they divide those topics' share. Without, they take their share from all topics.
    """

    weights: Key
    made: list[int]
    sources: list[int] = field(default_factory=list)
    first_batch: int = 0


@dataclass
class Doubt:
    """A topic of the new fit that may be an earlier one. Nothing carries over until the analyst says so."""

    old: int
    new: int
    score: float


@dataclass
class Refit:
    """What became of the topics when the fit last changed. `words` has the earlier topics' top words."""

    matched: list[int] = field(default_factory=list)
    new: list[int] = field(default_factory=list)
    vanished: list[int] = field(default_factory=list)
    splits: dict[int, list[int]] = field(default_factory=dict)
    words: dict[int, str] = field(default_factory=dict)
    doubts: list[Doubt] = field(default_factory=list)


@dataclass
class Earlier:
    """How a fit was last arranged, so that going back to it brings back the same topics."""

    owners: list[int]
    steps: list[Step]


@dataclass
class State:
    """`batches` and `segments` are keyed by batch position; `corrections` and `ideas` by row number."""

    batches: dict[int, Part] = field(default_factory=dict)
    segments: dict[int, Segment] = field(default_factory=dict)
    steps: list[Step] = field(default_factory=list)
    topics: dict[int, Topic] = field(default_factory=dict)
    last_id: int = 0
    corrections: dict[int, int] = field(default_factory=dict)
    threshold: float | None = None
    refit: Refit | None = None
    earlier: dict[Key, Earlier] = field(default_factory=dict)
    ideas: dict[int, int] = field(default_factory=dict)
    folders: int = 0
    received: dict[str, bool] = field(default_factory=dict)

    def topic(self, topic_id: int) -> Topic:
        """To read."""
        return self.topics.get(topic_id) or Topic()

    def change(self, topic_id: int) -> Topic:
        """To write."""
        return self.topics.setdefault(topic_id, Topic())

    def segment_at(self, position: int) -> Segment:
        return self.segments[max(first for first in self.segments if first <= position)]

    def new_ids(self, count: int) -> list[int]:
        self.last_id += count
        return list(range(self.last_id - count + 1, self.last_id + 1))

    def resolve(self, topic_id: int) -> int:
        """The topic that this one is now part of."""
        for _ in self.topics:
            topic_id = self.topic(topic_id).merged_into or topic_id
            if not self.topic(topic_id).merged_into:
                break
        return topic_id

    def is_pruned(self, topic_id: int) -> bool:
        return self.topic(self.resolve(topic_id)).pruned

    def rules(self) -> dict[int, list[str]]:
        """Each kept topic's keywords, with those of the topics merged into it."""
        found: dict[int, list[str]] = {}
        for topic_id, topic in sorted(self.topics.items()):
            if topic.rules and not self.is_pruned(topic_id):
                found.setdefault(self.resolve(topic_id), []).extend(topic.rules)
        return found
