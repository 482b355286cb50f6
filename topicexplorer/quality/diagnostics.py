"""Warnings about topics, each with its reason and a remedy.

Thresholds are mostly relative to the fit's other topics, since good topics of short texts or baskets score far
below poor ones of long articles.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import scipy.sparse as sp

from topicexplorer.quality.evidence import gather
from topicexplorer.quality.held_out import lengths_of
from topicexplorer.quality.weights import LIKENESS_DEPTH, TOP, likeness, top_words

Kind = Literal["unused", "tiny", "boilerplate", "near-copy", "background", "incoherent", "mixed", "unstable"]
Remedy = Literal["prune", "merge", "split", "stop_words"]
DEPTH = 16
FEWEST_DOCUMENTS = 30
"""With fewer, whether words go together is mostly luck, and only sizes and likeness are judged."""


@dataclass(frozen=True)
class Flag:
    """`topic` and `other` are positions. In `reason`, replace "{other}" with the label of the topic to merge with.

    `words` are those to stop. `severity` runs from 0 to 1.
    """

    topic: int
    kind: Kind
    reason: str
    remedy: Remedy
    other: int | None = None
    words: tuple[str, ...] = ()
    severity: float = 0.5


class _Review:
    """The measurements that the checks share."""

    def __init__(self, topics: np.ndarray, shares: np.ndarray, counts: sp.csr_matrix, words: Sequence[str]) -> None:
        self.topics, self.shares, self.counts, self.words = topics, shares, counts, words
        self.lengths = lengths_of(counts)
        self.frequencies = lengths_of(counts.T)
        self.sizes = np.ones(len(shares), np.float32) @ shares
        self.leads = np.bincount(shares.argmax(axis=1), minlength=len(topics))
        self.in_use = self.leads > 0
        top = top_words(topics, LIKENESS_DEPTH)
        # Likeness looks only at top words, so it is spared the rest of the vocabulary.
        self.headed = np.union1d(top, top_words(self.frequencies[None], LIKENESS_DEPTH))
        self.heads = topics[:, self.headed]
        self.weights = np.take_along_axis(topics, top, 1)
        top, weights = top[:, :DEPTH], self.weights[:, :DEPTH]
        # A topic of a few words fills the rest of its list with arbitrary ones.
        self.top = np.where(weights > 0.02 * weights[:, min(2, top.shape[1] - 1), None], top, -1)
        self.evidence = gather(self.top, counts, shares, self.lengths)
        listed = (self.top[:, :TOP] >= 0).sum(axis=1)
        pairs = listed * (listed - 1)
        self.cohesion = self.evidence.correlation[:, :TOP, :TOP].sum(axis=(1, 2)) / np.maximum(pairs, 1)
        self.judged = (listed >= 4) & (len(shares) >= FEWEST_DOCUMENTS)

    def typical(self, values: np.ndarray) -> float:
        return float(np.median(values[self.in_use]))

    def quote(self, ids: np.ndarray) -> str:
        return ", ".join(f"“{self.words[word]}”" for word in ids[ids >= 0][:3])


def _small(review: _Review, signed: bool) -> Iterator[Flag]:
    even = len(review.shares) / len(review.topics)
    for topic, (leads, size) in enumerate(zip(review.leads, review.sizes, strict=True)):
        if not leads and size < (0.02 if signed else 0.5) * even:
            yield Flag(topic, "unused", "It is the main topic of no document.", "prune", severity=1)
        elif signed or size > 0.5 * even:
            continue
        elif leads < min(even / 2, max(3, even / 20)) or (size < 0.1 * even and leads < 20):
            reason = f"It is the main topic of only {leads:,} of {len(review.shares):,} documents checked."
            yield Flag(topic, "tiny", reason, "prune", severity=0.6 + 0.2 / (1 + leads))
        elif even >= 20 and (tokens := review.lengths * review.shares[:, topic]).max() > 0.5 * tokens.sum():
            reason = f"One long document supplies {tokens.max() / tokens.sum():.0%} of its words."
            yield Flag(topic, "tiny", reason, "prune", severity=0.55)


def _boilerplate(review: _Review) -> Iterator[Flag]:
    """Top words that come as a set, each the same number of times, are one passage copied."""
    together = review.evidence.own_together
    alone = together.diagonal(axis1=1, axis2=2)
    shared = together / np.maximum(np.maximum(alone[:, :, None], alone[:, None, :]), 1e-9)
    sets = (shared >= 0.7) & (together >= 0.9 * alone[:, :, None]) & (review.evidence.steadiness >= 0.7)[:, None, :]
    sets &= (alone >= 0.2 * review.sizes[:, None])[:, :, None]
    leading = sets[:, :4, :4].sum(axis=(1, 2)) == 16
    for topic in np.flatnonzero((sets.sum(axis=2).max(axis=1) >= 5) | leading):
        ids = review.top[topic, sets[topic, sets[topic].sum(axis=1).argmax()]]
        copies = review.counts[review.counts[:, ids].getnnz(axis=1) >= 0.9 * len(ids)]
        if copies.shape[0] < 4:
            continue
        # Stop only what the passage owns: its other words may matter elsewhere.
        inside = copies.getnnz(axis=0)
        owned = np.flatnonzero((inside >= 0.85 * copies.shape[0]) & (lengths_of(copies.T) >= 0.6 * review.frequencies))
        stop = tuple(review.words[word] for word in owned[np.argsort(-review.topics[topic, owned], kind="stable")])
        reason = (
            f"The same wording ({review.quote(ids)}…) is repeated in {copies.shape[0]:,} of the documents checked, "
            "like a footer, a signature or a form letter."
        )
        yield Flag(int(topic), "boilerplate", reason, "stop_words" if stop else "prune", words=stop, severity=0.9)


def _near_copies(review: _Review) -> Iterator[Flag]:
    """The smaller of two alike topics is flagged. Words that most topics share, such as staples, count for less."""
    alike = likeness(review.heads, review.heads)
    usual = np.quantile(alike, 0.5, axis=1, method="lower") if len(alike) > 4 else np.zeros(len(alike))
    usual = np.minimum(usual, 0.5)[:, None]
    place = np.argsort(np.argsort(-review.sizes, kind="stable"))
    beyond = (alike - usual) / (1 - usual) * (place[None, :] < place[:, None])
    for topic in np.flatnonzero(beyond.max(axis=1) >= 0.65):
        other = int(beyond[topic].argmax())
        common = review.top[topic, np.isin(review.top[topic], review.top[other])]
        reason = f"It has much the same words as {{other}}, such as {review.quote(common)}."
        yield Flag(int(topic), "near-copy", reason, "merge", other, severity=0.4 + 0.5 * float(beyond[topic, other]))


def _background(review: _Review) -> Iterator[Flag]:
    """General language is a small part of very many documents, and its words are only loosely tied."""
    reach = (review.shares > 0.1).mean(axis=0)
    depth = np.einsum("dk,dk->k", review.shares, review.shares) / np.maximum(review.sizes, 1e-9)
    thin = (reach >= max(0.2, 2 * review.typical(reach))) & (depth < 0.45)
    thin &= (depth < review.typical(depth)) | (reach > 0.6)
    commonest = likeness(review.heads, review.frequencies[None, review.headed])[:, 0] >= 0.85
    commonest &= review.sizes < 0.3 * len(review.shares)
    loose = review.judged & (review.cohesion < min(0.13, review.typical(review.cohesion)))
    for topic in np.flatnonzero((thin | commonest) & loose):
        reason = (
            f"It looks like general language, not a subject: a small part of {reach[topic]:.0%} of all documents."
            if thin[topic]
            else "Its top words are just the commonest words of the whole collection."
        )
        yield Flag(int(topic), "background", reason, "prune", severity=0.7)


def _incoherent(review: _Review, npmi: np.ndarray) -> Iterator[Flag]:
    limit = float(np.clip(0.3 * review.typical(review.cohesion), 0.005, 0.05))
    known = np.nan_to_num(npmi, nan=-1)
    weak = review.judged & (review.cohesion < limit) & (known <= np.quantile(known, 0.75))
    for topic in np.flatnonzero(weak):
        reason = (
            f"Its top words ({review.quote(review.top[topic])}…) turn up in the same documents little more than "
            "chance would have them."
        )
        severity = 0.85 - 0.2 * max(float(review.cohesion[topic]) / limit, 0)
        yield Flag(int(topic), "incoherent", reason, "prune", severity=severity)


def _flat(review: _Review) -> Iterator[Flag]:
    """A subject has a few leading words. Tables, codes and random text have none, though theirs keep together."""
    if review.weights.shape[1] < 30:
        return
    slope = review.weights[:, :5].mean(axis=1) / (review.weights[:, 20:].mean(axis=1) + 1e-12)
    reason = (
        "No word stands out: its top thirty are about equally common, as in a table, a list of codes or random text."
    )
    usual = review.typical(slope)
    for topic in np.flatnonzero(slope < min(np.clip(usual / 4, 1.6, 2.5), 0.6 * usual)):
        yield Flag(int(topic), "incoherent", reason, "prune", severity=0.65)


def _mixed(review: _Review) -> Iterator[Flag]:
    """Two groups of words, each holding together, that avoid each other even in the topic's own documents."""
    correlation, together = review.evidence.correlation, review.evidence.own_together
    listed = review.top >= 0
    if listed.shape[1] < 8:
        return
    # Spectral bisection: the second eigenvector of the normalised graph changes sign at its weakest cut.
    ties = (np.maximum(correlation, 0) + 1e-3) * (listed[:, :, None] & listed[:, None, :])
    scale = 1 / np.sqrt(np.maximum(ties.sum(axis=2), 1e-9))
    side = np.linalg.eigh(ties * scale[:, :, None] * scale[:, None, :])[1][:, :, -2] > 0
    groups = np.stack([side & listed, ~side & listed], axis=1).astype(float)
    sizes = groups.sum(axis=2)
    pairs = sizes[:, :, None] * (sizes[:, None, :] - np.eye(2))
    tie = groups @ correlation @ groups.swapaxes(1, 2) / np.maximum(pairs, 1)
    weaker = np.minimum(tie[:, 0, 0], tie[:, 1, 1])
    alone = together.diagonal(axis1=1, axis2=2)
    apart = 1 - np.eye(listed.shape[1])
    met, chance = (
        groups @ (each * apart) @ groups.swapaxes(1, 2) for each in (together, alone[:, :, None] * alone[:, None, :])
    )
    lift = met / np.maximum(chance, 1e-9)
    meeting = lift[:, 0, 1] / np.maximum(np.minimum(lift[:, 0, 0], lift[:, 1, 1]), 1e-12)
    split = (sizes.min(axis=1) >= 4) & (weaker >= 0.6 * min(review.typical(review.cohesion), 0.2))
    split &= (tie[:, 0, 1] < 0.15 * weaker) & (meeting < 0.25)
    for topic in np.flatnonzero(split & review.judged & (review.leads >= 20)):
        first, second = (review.quote(review.top[topic, group > 0]) for group in sorted(groups[topic], key=np.argmax))
        reason = f"It seems to hold two subjects: documents with {first} seldom have {second}."
        yield Flag(int(topic), "mixed", reason, "split", severity=0.65 - float(meeting[topic]))


def _unstable(stability: np.ndarray) -> Iterator[Flag]:
    for topic in np.flatnonzero(stability < 0.3):
        share = f"only {stability[topic]:.0%}" if stability[topic] else "none"
        reason = f"It came back in {share} of the refits, so it may be an accident of this fit. Read its documents."
        yield Flag(int(topic), "unstable", reason, "prune", severity=0.35 - float(stability[topic]) / 2)


def diagnose(
    topics: np.ndarray,
    shares: np.ndarray,
    counts: sp.csr_matrix,
    words: Sequence[str],
    npmi: np.ndarray,
    stability: np.ndarray | None = None,
    signed: bool = False,
) -> list[Flag]:
    """At most one flag a topic, for its root cause; the worst first.

    `shares` and `counts` are for the same documents, and those with no words or no shares are ignored. A signed
    model's topics are contrasts with two poles, so only their use, boilerplate and stability are judged.
    """
    counts, shares = sp.csr_matrix(counts, dtype=np.float32), np.ascontiguousarray(shares, np.float32)
    modelled = (np.diff(counts.indptr) > 0) & (shares @ np.ones(len(topics), np.float32) > 0)
    if len(topics) < 2 or not modelled.any():
        return []
    if not modelled.all():
        counts, shares = counts[modelled], shares[modelled]
    # Words added since the fit are in no topic.
    review = _Review(
        topics, shares, counts[:, : topics.shape[1]] if counts.shape[1] > topics.shape[1] else counts, words
    )
    small = list(_small(review, signed))
    found = [*_boilerplate(review), *(flag for flag in small if flag.kind == "unused")]
    if not signed:
        found += [
            *_near_copies(review),
            *_background(review),
            *_mixed(review),
            *_incoherent(review, np.asarray(npmi)),
            *_flat(review),
        ]
    found += [*small, *(() if stability is None else _unstable(np.asarray(stability)))]
    first = {flag.topic: flag for flag in reversed(found)}
    return sorted(first.values(), key=lambda flag: (-flag.severity, flag.topic))
