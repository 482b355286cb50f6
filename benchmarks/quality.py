"""Coherence, warnings, matching and choosing K, each against a peer or a known answer."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp
from scipy.stats import spearmanr

from benchmarks.harness import arguments, load, show, timed
from topicexplorer import quality
from topicexplorer.models import model_class
from topicexplorer.models.fold_in import as_distributions, fold_in
from topicexplorer.text import TextSettings, Tokens, Vocabulary, count

Row = dict[str, Any]
FOOTERS = {
    0.2: "This message and any attachments are confidential and intended solely for the named recipient. If you "
    "received it in error, notify the sender immediately and delete every copy.",
    0.08: "Posted through Quillfeed mobile. Download our app, subscribe to the newsletter, manage cookie preferences "
    "or unsubscribe anytime.",
}
# The thresholds of the warnings were set while reading fits of the first group only.
TUNED_ON = {"20ng": 40, "ap": 30, "cfpb": 20, "banking77": 40}
UNSEEN = {"wikipedia": 40, "imdb": 30, "de_10kgnad_test": 20, "jupyter_survey2015": 20, "zh_thucnews_titles": 30}


@dataclass
class Counted:
    vocabulary: Vocabulary
    tokens: Tokens
    counts: sp.csr_matrix

    def texts(self) -> list[list[str]]:
        words = np.array(self.vocabulary.words, object)
        return [words[self.tokens.ids[a:b]].tolist() for a, b in pairwise(self.tokens.starts) if b > a]


def counted(texts: Any, **settings: Any) -> Counted:
    vocabulary, tokens = count(list(texts), TextSettings(**settings))
    return Counted(vocabulary, tokens, tokens.matrix(len(vocabulary.words)))


def fit(counts: sp.csr_matrix, k: int, seed: int, model: str = "lda") -> Any:
    return model_class(model)(k, random_state=seed).fit(counts)


def speed(corpora: Path) -> Iterator[Row]:
    """Seconds on 20ng at K=50"""
    from gensim.corpora import Dictionary
    from gensim.models import CoherenceModel

    data = counted(load(corpora, "20ng")["text"])
    model, texts, words = fit(data.counts, 50, 0), data.texts(), data.vocabulary.words
    top, dictionary = quality.top_words(model.components_), Dictionary(texts)
    given = {"topics": [[words[i] for i in ids] for ids in top], "texts": texts, "dictionary": dictionary, "topn": 10}
    npmi = quality.coherence(top, data.tokens)
    for ours, theirs in {"npmi": "c_npmi", "umass": "u_mass", "c_v": "c_v"}.items():
        seconds, scores = timed(partial(quality.coherence, top, data.tokens, ours))
        peer_seconds, peer = timed(CoherenceModel(**given, coherence=theirs).get_coherence_per_topic)
        yield {
            "task": ours,
            "ours": seconds,
            "gensim": peer_seconds,
            "times faster": peer_seconds / seconds,
            "rank correlation": spearmanr(scores, peer)[0],
        }
    review = partial(quality.diagnose, model.components_, model.transform(data.counts), data.counts, words, npmi)
    review()
    yield {"task": "warnings", "ours": timed(review)[0]}


def ratings(corpora: Path) -> Iterator[Row]:
    """Rank correlation with people's ratings of 300 topics (Hoyle et al., 2021)"""
    rated = load(corpora, "ratings/hoyle2021")
    data = counted(load(corpora, "wikipedia")["text"])
    found = [
        np.array(data.vocabulary.lookup([word.replace("_", " ") for word in each[:10]])) for each in rated["words"]
    ]
    top = [np.array(list(dict.fromkeys(ids[ids >= 0])), int) for ids in found]
    listed = [[data.vocabulary.words[i] for i in ids] for ids in top]
    learned = quality.corpus_vectors(data.tokens, data.vocabulary.words)
    scores = {("encoder", "pretrained"): quality.word_vector_coherence(rated["words"].tolist())}
    scores["word2vec", "wikipedia"] = quality.word_vector_coherence(listed, learned)
    for measure, published in {"npmi": "c_npmi_10_full", "c_v": "c_v_full", "umass": "u_mass_full"}.items():
        scores[measure, "wikipedia"] = quality.coherence(top, data.tokens, measure)
        scores[measure, "the topics' own corpus (published)"] = np.array(
            [each[published] for each in rated["published"]]
        )
    groups = {"all": rated.index, **rated.groupby("domain").groups}
    for (measure, source), values in scores.items():
        yield {"measure": quality.MEASURES[measure].title, "from": source, "scored": np.isfinite(values).sum()} | {
            name: float(spearmanr(values[rows], rated["score"][rows], nan_policy="omit")[0])
            for name, rows in groups.items()
        }


def _planted_in_documents(texts: list[str], k: int, rng: np.random.Generator) -> tuple[Counted, Any, dict[int, str]]:
    """Add footers and two kinds of junk document, fit, and see which topics they became."""
    real, dirty = len(texts), list(texts)
    for share, footer in FOOTERS.items():
        for row in np.flatnonzero(rng.random(real) < share):
            dirty[row] += f"\n{footer}"
    clean = counted(texts)
    codes = ["".join(rng.choice(list("bcdfghklmnprstvz"), 6)) for _ in range(200)]
    length = max(clean.counts.sum() / real, 5)
    for pool in codes, np.array(clean.vocabulary.words):
        dirty += [" ".join(rng.choice(pool, rng.poisson(length))) for _ in range(real // 25)]
    # The text settings would otherwise remove the footers before any model saw them.
    data = counted(dirty, drop_boilerplate=False, language=clean.vocabulary.languages[0])
    model = fit(data.counts, k, 0)
    top = quality.top_words(model.components_)
    # A topic is junk when the junk documents supply most of its top words' occurrences.
    supplied = model.transform(data.counts) * np.column_stack([data.counts[:, ids].sum(axis=1).A1 for ids in top])
    junk = supplied[real:].sum(axis=0) > 0.5 * supplied.sum(axis=0)
    planted = dict.fromkeys(np.flatnonzero(junk).tolist(), "junk documents")
    for footer in FOOTERS.values():
        ids = np.unique(data.vocabulary.encode([footer]).ids)
        theirs = (np.isin(top, ids).sum(axis=1) >= 7) | (model.components_[:, ids].sum(axis=1) > 0.5)
        planted |= dict.fromkeys(np.flatnonzero(theirs).tolist(), "boilerplate")
    return data, model, planted


def _planted_in_model(
    data: Counted, model: Any, real: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, list[str], list[int]]:
    """Extra topics, their kinds, and the topics that were copied."""
    topics, frequencies = model.components_, np.ravel(data.counts.sum(axis=0))
    extra = []
    for pool in frequencies**0.75, np.isin(np.arange(len(frequencies)), quality.top_words(topics[real], 5)) + 1e-9:
        jumble = np.zeros(len(pool))
        jumble[rng.choice(len(pool), 60, replace=False, p=pool / pool.sum())] = 1 / np.arange(5, 65)
        extra.append(jumble)
    # A realistic duplicate is the same topic as another seed found it, judged by its documents and not its words.
    refit = fit(data.counts, len(topics), 1)
    alike = np.corrcoef(model.transform(data.counts).T[real], refit.transform(data.counts).T)[: len(real), len(real) :]
    copied = rng.choice(np.argsort(-np.nan_to_num(alike).max(axis=1))[:6], 3, replace=False)
    extra += list(refit.components_[np.nanargmax(alike[copied], axis=1)])
    return as_distributions(np.array(extra)), ["junk words"] * 2 + ["duplicate"] * 3, real[copied].tolist()


def review_corpus(corpora: Path, name: str, k: int, seed: int = 0) -> tuple[Counter[str], Counter[str]]:
    """How many topics of each kind were flagged, and how many there were."""
    rng = np.random.default_rng(seed)
    table = load(corpora, name)
    table = table.sample(min(len(table), 5000), random_state=seed)
    data, model, kinds = _planted_in_documents(table["text"].str[:4000].tolist(), k, rng)
    real = np.array([topic for topic in range(k) if topic not in kinds])
    extra, extra_kinds, copied = _planted_in_model(data, model, real, rng)
    kinds |= dict(enumerate(extra_kinds, k))
    topics = np.vstack([model.components_, extra])
    shares = fold_in(data.counts, topics, np.full(len(topics), 0.1, np.float32))
    npmi = quality.coherence(quality.top_words(topics), data.tokens)
    flags = quality.diagnose(topics, shares, data.counts, data.vocabulary.words, npmi)
    # Of a pair of duplicates either may be the one that is flagged.
    flagged = {flag.topic for flag in flags} | {flag.other for flag in flags if flag.topic in copied}
    kinds |= {topic: "others" for topic in real if topic not in copied}
    hits, totals = Counter(kinds[topic] for topic in flagged if topic in kinds), Counter(kinds.values())
    if "label" in table:
        labels = table["label"].groupby(shares[: len(table)].argmax(axis=1))
        pure = labels.agg(lambda each: len(each) >= 10 and each.value_counts(normalize=True).max() >= 0.5)
        good = {topic for topic, is_pure in pure.items() if is_pure and kinds.get(topic) == "others"}
        hits["others of one label"], totals["others of one label"] = len(good & flagged), len(good)
    return hits, totals


def warnings(corpora: Path) -> Iterator[Row]:
    """Planted topics flagged. "Others" are the fit's remaining topics, some of which are really poor"""
    for group, cases in {"tuned on": TUNED_ON, "unseen": UNSEEN}.items():
        results = {name: review_corpus(corpora, name, k) for name, k in cases.items()}
        hits, totals = (sum(each, Counter[str]()) for each in zip(*results.values(), strict=True))
        for name, (flagged, present) in (results | {f"all {group}": (hits, totals)}).items():
            yield {"corpus": name} | {kind: f"{flagged[kind]} of {present[kind]}" for kind in sorted(totals)}


def drawn(kind: str, k: int, seed: int) -> sp.csr_matrix:
    """Documents drawn from k overlapping topics."""
    rng = np.random.default_rng(seed)
    documents, length = (3000, 8) if kind == "short" else (1200, 80)
    topics = rng.dirichlet(np.full(2000, 0.02 if kind == "short" else 0.05), k)
    if kind == "common words":
        zipf = 1 / np.arange(5, 2005)
        topics = 0.6 * topics + 0.4 * zipf / zipf.sum()
    sizes = np.geomspace(1, 8 if kind == "uneven" else 1, k)
    prior = sizes / sizes.mean() * {"short": 0.5 / k, "well mixed": 0.3}.get(kind, 0.1)
    return sp.csr_matrix(rng.multinomial(rng.poisson(length, documents) + 1, rng.dirichlet(prior, documents) @ topics))


def choosing(corpora: Path) -> Iterator[Row]:
    """The number of topics chosen"""
    for kind in "even", "uneven", "short", "common words", "well mixed":
        yield {"documents": kind} | {f"{k} planted": quality.choose_k(drawn(kind, k, 7), fit).k for k in (5, 15, 40)}
    for name in "20ng", "wikipedia", "polis_bowling_green":
        yield {"documents": name, "real": quality.choose_k(counted(load(corpora, name)["text"]).counts, fit).k}


def sweep(corpora: Path) -> Iterator[Row]:
    """Seconds for a sweep of 20ng over eight values of K, and for one tomotopy fit (K=50, 1,000 sweeps)"""
    import tomotopy

    data = counted(load(corpora, "20ng")["text"])
    next(quality.sweep(data.counts[:500], fit, [5]))
    seconds, _ = timed(lambda: list(quality.sweep(data.counts, fit)))
    peer = tomotopy.LDAModel(k=50, seed=0)
    for text in data.texts():
        peer.add_doc(text)
    peer_seconds, _ = timed(lambda: peer.train(1000))
    yield {"ours": seconds, "tomotopy": peer_seconds, "share of its time": seconds / peer_seconds}


CASES = {case.__name__: case for case in (speed, ratings, warnings, choosing, sweep)}

if __name__ == "__main__":
    options = arguments(__doc__, list(CASES))
    for case in options.cases:
        show(str(CASES[case].__doc__), list(CASES[case](options.corpora)))
