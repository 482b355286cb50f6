"""Short verbatim excerpts that can be shown to people outside the team."""

import re
from dataclasses import dataclass

import numpy as np

from topicexplorer.curation.examples import examples
from topicexplorer.curation.topics import Topics

MOST_WORDS = 39
MOST_CHARACTERS = 320
_EMAIL = re.compile(r"[\w.+%'-]{1,64}\s?@\s?[\w-]+(?:\.[\w-]+)+")
_PHONE = re.compile(r"(?<![\w$€£])\+?\(?\d(?:[ .\-/()\u00a0]{0,3}\d){6,16}(?!\d)")
_NOT_A_PHONE = re.compile(
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}|(?:1[6-9]|20)\d\d ?[-/] ?(?:1[6-9]|20)\d\d"
)
_STARTS = re.compile(r"(?:^|[.!?]\s+|[。！？]|\n\s*\n|<br ?/?>)\s*(?=[^\s<.,;:)\]])")


@dataclass(frozen=True)
class Quote:
    row: int
    row_name: str
    text: str
    pinned: bool


def masked(text: str) -> str:
    """Without e-mail addresses and phone numbers."""
    text = _EMAIL.sub("[e-mail]", text)
    return _PHONE.sub(lambda found: found[0] if _NOT_A_PHONE.fullmatch(found[0]) else "[phone]", text)


def _lift(topics: Topics, topic_id: int) -> np.ndarray:
    """How much each word speaks for the topic."""
    return np.log(0.5 + topics.distributions([topic_id])[0] / topics.overall)


def excerpt(topics: Topics, topic_id: int, text: str) -> str:
    """The stretch of under 40 words, from the start of a sentence, that is most about the topic.

    Of a basket it is the items, those most typical of the topic first.
    """
    text, vocabulary = masked(text[:20_000]).strip(), topics.counting.vocabulary
    if topics.baskets:
        items, lift = text.split("\n"), _lift(topics, topic_id)
        order = np.argsort([-lift[word] if word >= 0 else np.inf for word in vocabulary.lookup(items)], kind="stable")
        text = ", ".join(items[place] for place in order)
    stretches = []
    for start in [0] if topics.baskets else [found.end() for found in _STARTS.finditer(text)]:
        rest = text[start : start + MOST_CHARACTERS + 1].split("<br")[0]
        words = list(re.finditer(r"\S+", rest))
        if len(words) <= MOST_WORDS and len(rest) <= MOST_CHARACTERS:
            stretches.append(rest.strip())
            continue
        cut = rest[: min(words[min(len(words) - 1, MOST_WORDS) - 1].end(), MOST_CHARACTERS)]
        ends = [found.end() for found in re.finditer(r"[.!?](?=\s|$)|[。！？]", cut)]
        stretches.append(cut[: ends[-1]] if ends and ends[-1] > len(cut) / 3 else f"{cut}…")
    if len(stretches) < 2 or stretches[0] == text:
        return stretches[0] if stretches else text[:MOST_CHARACTERS]
    counts = vocabulary.encode(stretches).matrix(len(topics.words))
    return stretches[int(np.argmax((counts > 0) @ _lift(topics, topic_id)))]


def quotes(topics: Topics, topic_id: int, count: int = 3) -> list[Quote]:
    """Every pinned quote, then strong and typical documents up to `count`. No two are the same."""
    said = topics.state.topics
    pinned = [row for part in sorted(said) if topics.state.resolve(part) == topic_id for row in said[part].quotes]
    shown = examples(topics, topic_id, count)
    candidates = [*zip(pinned, topics.texts(np.array(pinned, int)), strict=True)]
    candidates += [(example.row, example.text) for example in shown["strongest"] + shown["typical"]]
    others = topics.labels.rows_of(topic_id).index[: 3 * count].to_numpy()
    candidates += zip(others.tolist(), topics.texts(others), strict=True)
    chosen: dict[str, int] = {}
    for row, text in candidates:
        if row in pinned or len(chosen) < count:
            chosen.setdefault(excerpt(topics, topic_id, text), row)
    names = topics.collection.row_names(np.array(list(chosen.values()), int), prefix="")
    return [
        Quote(row, masked_name(name), text, row in pinned)
        for (text, row), name in zip(chosen.items(), names, strict=True)
    ]


def masked_name(name: str) -> str:
    """Some files use the writer's address as the id."""
    return _EMAIL.sub("[e-mail]", name)
