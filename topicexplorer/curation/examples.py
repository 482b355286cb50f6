"""Documents that show what a topic is: examples, rows it may have missed, rows to check, and marked-up text."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from topicexplorer.curation import naming
from topicexplorer.curation.topics import Topics
from topicexplorer.models.inputs import Batch
from topicexplorer.quality import wilson

CANDIDATES = 60
COPY = 0.6
"""Two texts are copies if they have more than this share of their words in common."""
MISSED_SHARE = 0.2
LONGEST_MARKED = 30_000


@dataclass(frozen=True)
class Example:
    row: int
    text: str
    share: float


def examples(topics: Topics, topic_id: int, count: int = 3) -> dict[str, list[Example]]:
    """Strongest, typical and borderline documents (passages, where documents are split), no two of them alike."""
    rows, shares, lengths, places = _ranking(topics, topic_id)
    middle = np.argsort(np.abs(shares - np.median(shares)), kind="stable") if len(rows) else rows
    # One word is enough for a share of 100%, so the strongest need some length too.
    usual = np.median(lengths) if len(rows) else 1
    strongest = np.argsort(-shares * lengths / (lengths + usual / 4 + 1), kind="stable")
    orders = {"strongest": strongest, "typical": middle, "borderline": np.argsort(shares, kind="stable")}
    seen: list[set[str]] = []
    found: dict[str, list[Example]] = {kind: [] for kind in orders}
    for kind, order in orders.items():
        order = order[:CANDIDATES]
        texts = topics.texts(rows[order]) if places is None else _passage_texts(topics, places[order])
        for position, text in zip(order, texts, strict=True):
            words = set(re.findall(r"\w+", text[:2000].lower()))
            copy = any(len(words & other) > COPY * len(words | other) for other in seen)
            if len(found[kind]) < count and words and not copy:
                seen.append(words)
                found[kind].append(Example(int(rows[position]), text, float(shares[position])))
    return found


def _ranking(topics: Topics, topic_id: int) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray | None]:
    """The topic's rows with their shares and lengths; or its passages, with their places in the sample."""
    recipe, sample, state = topics.counting.recipe, topics.sample, topics.state
    pruned = topic_id not in topics.kept
    if recipe.columns.split == "none" and not recipe.columns.stack and not pruned:
        own = topics.labels.rows_of(topic_id)
        sampled = own[own.index.isin(sample.row)]
        own = sampled if topics.collection.huge and len(sampled) > CANDIDATES else own
        rows = np.sort(own.index.to_numpy())
        return rows, own[rows].to_numpy(), np.ravel(topics.counts(rows).sum(axis=1)), None
    shares = topics.strand_shares(pruning=not pruned) @ topics.labeller.gathering(topics.ids)
    column = topics.ids.index(topic_id)
    moved = [row for row, target in state.corrections.items() if state.resolve(target) != topic_id]
    places = np.flatnonzero((shares.argmax(axis=1) == column) & (shares[:, column] > 0) & ~np.isin(sample.row, moved))
    return sample.row[places], shares[places, column], np.diff(sample.tokens.starts)[places], places


def _passage_texts(topics: Topics, places: np.ndarray) -> list[str]:
    sample, texts = topics.sample, np.empty(len(places), object)
    for position in np.unique(sample.batch[places]):
        here = sample.batch[places] == position
        passages = topics.collection.batches[position].passages(topics.counting.recipe)
        texts[here] = passages.texts.take(sample.place[places[here]]).to_pylist()
    return texts.tolist()


def missed(topics: Topics, topic_id: int) -> pd.Series:
    """Rows outside the topic that have a good share of it or use its own words, as share by row, likeliest first."""
    weights = topics.distributions([topic_id])[0]
    special = naming.distinctive(weights, topics.overall, 5)
    sizes = topics.mean_shares.to_numpy()
    own = (
        sizes[topics.kept.index(topic_id)] * weights[special] / (sizes @ topics.distributions(topics.kept)[:, special])
    )
    sample = topics.sample
    uses = np.ravel(sample.matrix[:, special[own > 0.6]].sum(axis=1)) / np.diff(sample.tokens.starts)
    notable = topics.labels.rows_of(topic_id, counted=False)
    rows = np.union1d(notable.index[notable >= MISSED_SHARE], sample.row[uses >= 0.1]).astype(int)
    rows = np.setdiff1d(rows, [*topics.labels.rows_of(topic_id).index, *topics.state.corrections]).astype(int)
    return pd.Series(topics.shares(rows)[:, topics.kept.index(topic_id)], rows).sort_values(ascending=False)


def next_to_judge(topics: Topics, topic_id: int) -> int | None:
    """A random one of the topic's documents that has no verdict yet."""
    rows = np.random.default_rng(topic_id).permutation(np.sort(topics.labels.rows_of(topic_id).index))
    return next((int(row) for row in rows if row not in topics.state.topic(topic_id).verdicts), None)


def precision(topics: Topics, topic_id: int) -> tuple[int, int, float, float]:
    """Of the judged rows that are still in the topic: how many are right, of how many, and a 95% interval."""
    verdicts = pd.Series(topics.state.topic(topic_id).verdicts, dtype=bool)
    verdicts = verdicts[verdicts.index.isin(topics.labels.rows_of(topic_id).index)]
    low, high = wilson(int(verdicts.sum()), len(verdicts))
    return int(verdicts.sum()), len(verdicts), float(low), float(high)


def marked(topics: Topics, row: int) -> list[tuple[str, int | None]]:
    """A row's text in pieces, each with the topic that most likely produced it, or None."""
    ((position, _, inside),) = topics.collection.scatter(np.array([row]))
    labeller, (text,) = topics.labeller_at(position), topics.texts(np.array([row]))
    alone = Batch.loose(topics.collection.batches[position].frame().iloc[inside].reset_index(drop=True))
    counting, passages = labeller.counting, alone.passages(labeller.counting.recipe)
    if len(passages.row) == 1:
        shares = labeller.by_row(topics.collection.batches[position])["shares"][inside]
    else:
        shares = labeller.infer(alone.counts(counting).matrix, True, **labeller.fit.inputs(alone, counting)).shares
    gathering, pieces, done = labeller.gathering(topics.kept), [], 0
    for start, passage, mix in zip(passages.start, passages.texts.to_pylist(), shares, strict=True):
        if start > LONGEST_MARKED or not topics.kept:
            break
        spans = [span for span in counting.vocabulary.spans(passage[:LONGEST_MARKED]) if span.word >= 0]
        votes = (labeller.distributions[:, [span.word for span in spans]].T * mix) @ gathering
        for span, vote in zip(spans, votes, strict=True):
            if vote.any() and start + span.start >= done:
                pieces.append((text[done : start + span.start], None))
                done = start + span.end
                pieces.append((text[start + span.start : done], topics.kept[vote.argmax()]))
    return [*pieces, (text[done:], None)]
