"""Search against BM25: mean average precision of each part and of the whole, and the time a query takes."""

import ast
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import bm25s
import numpy as np
import pandas as pd
import Stemmer

from benchmarks.harness import arguments, load, scratch, show, timed
from topicexplorer import Project, UserError
from topicexplorer.explore import lookup
from topicexplorer.explore.neighbours import DISTANCES

Ranker = Callable[[str], np.ndarray]
"""A query to one score a document."""
Queries = list[tuple[str, Sequence[int]]]
"""Each query's text, and the rows that are relevant to it."""
QUERIES = 250


def judged(corpora: Path, name: str) -> tuple[list[str], dict[str, Queries]]:
    documents, queries = (load(corpora, f"retrieval/{name}_{part}") for part in ("docs", "queries"))
    rows = {key: row for row, key in enumerate(documents.id)}
    answers = [(query.text, [rows[key] for key in query.relevant]) for query in queries.itertuples()]
    return documents.text.tolist(), {name: answers}


def encyclopedia(corpora: Path, name: str) -> tuple[list[str], dict[str, Queries]]:
    """A title should find its article, and a category's name its articles."""
    articles, categories = load(corpora, name), defaultdict(list)
    for row, listed in enumerate(articles.categories):
        for category in ast.literal_eval(str(listed)):
            categories[category.split(".")[-1].replace("_", " ")].append(row)
    return articles.text.tolist(), {
        f"{name} titles": [(title, [row]) for row, title in articles.title.sample(QUERIES, random_state=1).items()],
        f"{name} categories": [(category, rows) for category, rows in categories.items() if len(rows) >= 5],
    }


def labelled(corpora: Path, name: str) -> tuple[list[str], dict[str, Queries]]:
    """The opening of a document that was set aside should find those with the same label."""
    shuffled = load(corpora, name).sample(frac=1, random_state=1)
    aside, documents = shuffled[:QUERIES], shuffled[QUERIES:]
    rows = documents.groupby("label").indices
    queries = [(" ".join(each.text.split()[:25]), rows[each.label]) for each in aside.itertuples() if each.text.strip()]
    return documents.text.tolist(), {name: queries}


CASES = {"med": judged, "cranfield": judged, "wikipedia": encyclopedia, "20ng": labelled, "banking77": labelled}


def fitted(texts: list[str]) -> Project:
    return Project.create(scratch(), pd.DataFrame({"text": texts}), "text").fit("lda")


def peer(texts: list[str]) -> Ranker:
    split = partial(bm25s.tokenize, stemmer=Stemmer.Stemmer("english"), show_progress=False, return_ids=False)
    index = bm25s.BM25()
    index.index(split(texts), show_progress=False)
    return lambda query: index.get_scores(words) if (words := split(query)[0]) else np.zeros(len(texts))


def rankers(texts: list[str]) -> dict[str, Ranker]:
    project = fitted(texts)

    def ours(*parts: str) -> Ranker:
        def rank(query: str) -> np.ndarray:
            try:
                if not parts:
                    return (
                        project.search(query, len(texts))
                        .set_index("row")["score"]
                        .reindex(range(len(texts)), fill_value=0)
                        .to_numpy()
                    )
                return lookup.search(project.current, query, parts).scores.to_numpy()
            except UserError:
                return np.zeros(len(texts))

        return lambda query: rank(query.replace('"', ""))

    return {
        "bm25s, stemmed": peer(texts),
        "topic space alone": ours("topics"),
        "blend without topics": ours("keywords", "feedback"),
        "Project.search": ours(),
    }


def average_precision(scores: np.ndarray, relevant: Sequence[int]) -> float:
    shuffled = np.random.default_rng(0).permutation(len(scores))  # Some files are sorted by subject: ties must not be.
    ranks = np.flatnonzero(np.isin(shuffled[np.argsort(-scores[shuffled], kind="stable")], relevant)) + 1
    return float(np.mean(np.arange(1, len(ranks) + 1) / ranks))


def precision_rows(texts: list[str], query_sets: dict[str, Queries]) -> Iterator[dict[str, object]]:
    methods = rankers(texts)
    for name, queries in query_sets.items():
        means = {
            method: float(np.mean([average_precision(rank(query), relevant) for query, relevant in queries]))
            for method, rank in methods.items()
        }
        yield {"queries": f"{name} ({len(queries)})", **means}


def speed_rows(texts: list[str]) -> Iterator[dict[str, object]]:
    project = fitted(texts)
    yield {"step": "first search, which builds the index", "ms": 1000 * timed(lambda: project.search("film"))[0]}
    steps: dict[str, Callable[[int], object]] = {"search": lambda row: project.search(" ".join(texts[row].split()[:8]))}
    steps |= {f"neighbours, {name}": partial(project.similar, measure=name) for name in DISTANCES}
    for name, step in steps.items():
        yield {"step": name, "ms": 1000 * float(np.median([timed(partial(step, row))[0] for row in range(30)]))}


def main() -> None:
    options = arguments(__doc__, [*CASES, "imdb"])
    collections = (CASES[name](options.corpora, name) for name in options.cases if name != "imdb")
    if rows := [row for texts, query_sets in collections for row in precision_rows(texts, query_sets)]:
        show("Search: mean average precision", rows)
    if "imdb" in options.cases:
        show("Search on imdb, once warm", list(speed_rows(load(options.corpora, "imdb").text.tolist())))


if __name__ == "__main__":
    main()
