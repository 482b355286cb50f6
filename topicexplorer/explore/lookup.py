"""Search, neighbours and recommendations, over the topics as the analyst has left them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import scipy.sparse as sp

from topicexplorer.curation.counting import counting_for
from topicexplorer.curation.topics import Topics
from topicexplorer.errors import UserError
from topicexplorer.explore import working_set
from topicexplorer.explore.keywords import KeywordIndex, word_families
from topicexplorer.explore.neighbours import distances, nearest_words, word_topics
from topicexplorer.explore.query import parse_query, snippet
from topicexplorer.explore.recommend import BasketIndex, Recommender
from topicexplorer.explore.search import PARTS, SearchIndex, matching, search_settings
from topicexplorer.models.inputs import Batch, Counting
from topicexplorer.store import Arrays, digest
from topicexplorer.text.finding import containing

REORDERED = 500
NUMBER_BONUS = 0.25


@dataclass(eq=False)
class Hits:
    """`scores` has every searched row, by row number. `rows` are those that match, best first."""

    scores: pd.Series
    rows: np.ndarray
    counting: Counting
    words: set[int]
    related: set[int]

    def snippet(self, text: str) -> list[tuple[str, str]]:
        text = text[:20_000]
        return snippet(text, self.counting.vocabulary.spans(text), self.words, self.related)


def search_index(topics: Topics) -> tuple[Counting, SearchIndex]:
    """Search has a vocabulary of its own, so that it finds words too rare or common for the model."""
    collection, recipe, store = topics.collection, topics.counting.recipe, topics.store
    whole = replace(recipe.columns, split="none", stack=False)
    counting = counting_for(collection, replace(recipe, columns=whole, text=search_settings(recipe.text), where=None))

    def keywords() -> Arrays:
        scattered = collection.scatter(working_set.rows_of(topics))
        pieces = [collection.batches[n].counts(counting).by_row[inside] for n, _, inside in scattered]
        return KeywordIndex.of(sp.vstack(pieces, format="csr"), word_families(counting.vocabulary)).arrays()

    def index() -> SearchIndex:
        stored = store.cached(digest("keywords", counting.key), keywords)
        return SearchIndex(KeywordIndex.from_arrays(stored), working_set.shares_of(topics))

    return counting, store.memo(("search", counting.key, topics.shares_key), index)


def _rows_with(topics: Topics, phrases: Sequence[str], among: np.ndarray) -> np.ndarray:
    """Which of some rows, in increasing order, hold every phrase."""
    collection, columns = topics.collection, topics.counting.recipe.columns
    texts = (collection.batches[n].texts(columns).take(pa.array(inside)) for n, _, inside in collection.scatter(among))
    return np.concatenate([np.zeros(0, bool), *(containing(each, phrases) for each in texts)])


def search(topics: Topics, text: str, parts: Sequence[str] = PARTS) -> Hits:
    query, rows = parse_query(text), working_set.rows_of(topics)
    counting, index = search_index(topics)
    typed = query.text.replace(",", "\n") if counting.recipe.columns.items else query.text
    words = counting.vocabulary.encode([typed]).ids
    # An order number or a stop word is in no vocabulary, but can still be found as it was typed.
    phrases = query.phrases or (() if len(words) or not query.text.strip() else (query.text.strip(),))
    scores, quoted = index.scores(words, parts), None
    if phrases:
        needed = np.unique(counting.vocabulary.encode(list(phrases)).ids)
        quoted = index.keywords.coverage(needed) > 0.999 if len(needed) else np.ones(len(rows), bool)
        quoted[quoted] = _rows_with(topics, phrases, rows[quoted])
    if not len(words) and (quoted is None or not quoted.any()):
        raise UserError(f"None of the words in “{text}” is in these documents. Check the spelling, or try others.")
    total = scores.total.copy() if len(words) else np.ones(len(rows), np.float32)
    if len(words) and (numbers := re.findall(r"\b\d+\b", query.text)):
        # Numbers are not indexed, so they only reorder the best hits.
        best = np.sort(np.argsort(-total, kind="stable")[:REORDERED])
        total[best] += NUMBER_BONUS * scores.keyword[best] * _rows_with(topics, numbers, rows[best])
        total /= total.max() + 1e-30
    total = total if quoted is None else np.where(quoted, np.maximum(total, 1e-6), 0)
    found = rows[matching(replace(scores, total=total), quoted)]
    return Hits(pd.Series(total, rows), found, counting, set(words.tolist()), set(index.related_words(words).tolist()))


def mix_of(topics: Topics, text: str) -> np.ndarray:
    """A pasted text's shares of the kept topics."""
    batch = Batch.loose(pd.DataFrame({topics.counting.recipe.columns.text[0]: [text]}))
    shares = topics.labeller.mixes(batch, topics.kept).shares[0]
    if not shares.any():
        raise UserError("The model knows none of the words in that text. Paste a longer one.")
    return shares


def similar(topics: Topics, target: int | str, measure: str = "hellinger") -> pd.Series:
    """By row, the distance from a row or from a pasted text. Rows with no topics, and the row itself, are left out."""
    mix = mix_of(topics, target) if isinstance(target, str) else topics.shares(topics.require_rows(target))[0]
    found = pd.Series(distances(working_set.shares_of(topics), mix, measure), working_set.rows_of(topics))
    return found[np.isfinite(found) & (found.index != (-1 if isinstance(target, str) else target))]


def about_word(topics: Topics, word: str) -> tuple[pd.Series, list[str]]:
    """The share of a word's uses by topic id, and the words nearest to it."""
    (found,) = topics.counting.vocabulary.lookup([word])
    if found < 0:
        raise UserError(f"“{word}” is not one of the words that the model counts. The Data page says why.")
    weights, sizes = topics.distributions(topics.kept), topics.mean_shares.to_numpy()
    nearest = [topics.words[other] for other in nearest_words(weights, sizes, found)]
    return pd.Series(word_topics(weights, sizes, found), topics.kept), nearest


def recommender(topics: Topics) -> Recommender:
    rows, key = working_set.rows_of(topics), (topics.collection.key, topics.counting.key)

    def build() -> Recommender:
        index = topics.store.memo(("baskets", key), lambda: BasketIndex(topics.counts(rows)))
        return Recommender(index, topics.distributions(topics.kept), working_set.shares_of(topics))

    return topics.store.memo(("recommender", topics.shares_key, topics.structure), build)


def recommend(topics: Topics, items: Sequence[str] | str, n: int = 10) -> pd.DataFrame:
    """item, score, topic_id, topic_label. An unknown item is passed over, unless all of them are."""
    if not topics.baskets:
        raise UserError("Recommendations need baskets, and this project holds texts. Create it with baskets=True.")
    given = [items] if isinstance(items, str) else [str(item) for item in items]
    ids = topics.counting.vocabulary.lookup(given)
    if given and max(ids) < 0:
        raise UserError(f"No basket has {', '.join(f'“{item}”' for item in given)}. Check the spelling.")
    found = recommender(topics).recommend(ids, n)
    topic_ids = [topics.kept[position] if position >= 0 else None for position in found["topic"]]
    return pd.DataFrame(
        {
            "item": [topics.words[item] for item in found["item"]],
            "score": found["score"].to_numpy(),
            "topic_id": pd.array(topic_ids, "Int64"),
            "topic_label": [topic_id and topics.label(topic_id) for topic_id in topic_ids],
        }
    )


def describe(topics: Topics, values: pd.Series, name: str) -> pd.DataFrame:
    """A table of results: row, the value, the row's id if it has one, its topic and its text."""
    rows, columns = values.index.to_numpy(), topics.collection.columns
    table = pd.DataFrame({"row": rows, name: values.to_numpy(float)})
    if columns.id:
        table["id"] = topics.collection.take(rows)[columns.id].to_numpy()
    labels = topics.label_columns(topics.labels, rows, details=False)
    return table.assign(topic_id=labels["topic_id"], topic_label=labels["topic_label"], text=topics.texts(rows))
