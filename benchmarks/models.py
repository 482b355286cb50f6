"""Each model beside its best peer: time, held-out perplexity and coherence. LDA, IBP and semantic have their own."""

import os
import warnings
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from benchmarks.harness import arguments, load, show, timed
from benchmarks.scoring import HeldOut, hold_out, score
from topicexplorer.models import model_class

CORPORA = ("ap", "20ng")
K = 20
CORES = os.cpu_count() or 1


class Run(NamedTuple):
    seconds: float
    topics: np.ndarray
    shares: np.ndarray


def ours(name: str, data: HeldOut, seed: int) -> Run:
    """Default settings. The time includes every training document's shares."""
    kind = model_class(name)
    model = kind(random_state=seed) if kind.chooses_k else kind(K, random_state=seed)
    seconds, shares = timed(lambda: model.fit_transform(data.train))
    return Run(seconds, model.components_, shares)


def sklearn_kl_nmf(data: HeldOut) -> Run:
    from sklearn.decomposition import NMF

    model = NMF(K, beta_loss="kullback-leibler", solver="mu", random_state=0)
    seconds, weights = timed(lambda: model.fit_transform(data.train))
    return Run(seconds, model.components_, weights * model.components_.sum(axis=1))


def sklearn_online_lda(data: HeldOut) -> Run:
    from sklearn.decomposition import LatentDirichletAllocation

    options = {"learning_method": "online", "batch_size": 256, "max_iter": 10, "random_state": 0}
    model = LatentDirichletAllocation(K, **options)
    seconds, _ = timed(lambda: model.fit(data.train))
    return Run(seconds, model.components_, model.transform(data.train))


def gensim_lda(data: HeldOut) -> Run:
    from gensim.matutils import Sparse2Corpus
    from gensim.models import LdaModel

    corpus = list(Sparse2Corpus(data.train, documents_columns=False))
    options = {"chunksize": 256, "passes": 10, "eval_every": None, "random_state": 0}
    seconds, model = timed(lambda: LdaModel(corpus, K, dict(enumerate(data.words)), **options))
    return Run(seconds, model.get_topics(), model.inference(corpus)[0])


def tomotopy_hdp(data: HeldOut) -> Run:
    import tomotopy

    model = tomotopy.HDPModel(seed=1)
    for words in data.texts():
        model.add_doc(words)
    seconds, _ = timed(lambda: model.train(500, workers=CORES))
    live = [topic for topic in range(model.k) if model.is_live_topic(topic)]
    topics = data.align(np.array([model.get_topic_word_dist(topic) for topic in live]), model.used_vocabs)
    return Run(seconds, topics, np.array([document.get_topic_dist() for document in model.docs])[:, live])


def topica_model(name: str, data: HeldOut) -> Run:
    import topica

    model, texts = getattr(topica, name)(K), data.texts()
    seconds, _ = timed(lambda: model.fit(texts, progress=False))
    return Run(seconds, data.align(model.topic_word, model.vocabulary), model.doc_topic)


class Race(NamedTuple):
    """Ours must be `speed` times as fast as the fastest peer, with at most `perplexity` times the best one's."""

    speed: float
    perplexity: float
    peers: dict[str, Callable[[HeldOut], Run]]


RACES = {
    "plsa": Race(10, 1, {"scikit-learn NMF, KL loss": sklearn_kl_nmf}),
    "online-lda": Race(5, 1, {"scikit-learn, 10 passes": sklearn_online_lda, "gensim, 10 passes": gensim_lda}),
    "hdp": Race(5, 1, {"tomotopy HDP, 500 sweeps": tomotopy_hdp}),
    "ctm": Race(3, 1.01, {"topica CTM": partial(topica_model, "CTM")}),
    "mixture": Race(3, 1.01, {"topica GSDMM": partial(topica_model, "GSDMM")}),
}
prepared = cache(hold_out)


def scored(label: str, data: HeldOut, run: Run) -> dict[str, Any]:
    return {"model": label, "seconds": run.seconds, "topics": len(run.topics), **score(data, run.topics, run.shares)}


def race(name: str, corpus: str, data: HeldOut) -> None:
    """Ours is the median of three seeds, after a fit that loads the kernels."""
    target = RACES[name]
    model_class(name)(2, random_state=0).fit_transform(data.train[:100])
    seeds = sorted((scored(name, data, ours(name, data, seed)) for seed in range(3)), key=lambda row: row["perplexity"])
    mine = seeds[1] | {"seconds": float(np.median([row["seconds"] for row in seeds]))}
    peers = [scored(label, data, peer(data)) for label, peer in target.peers.items()]
    speed = min(peer["seconds"] for peer in peers) / mine["seconds"]
    met = speed >= target.speed and mine["perplexity"] <= target.perplexity * min(peer["perplexity"] for peer in peers)
    if name == "hdp":
        met = met and mine["NPMI"] >= peers[0]["NPMI"] and mine["topics"] <= peers[0]["topics"]
    verdict = {"times as fast": speed, "needed": target.speed, "target": "met" if met else "missed"}
    show(f"{name} on {corpus}", [mine | verdict, *peers])


def ordering(data: HeldOut) -> None:
    """Each model predicts one half of a document from the other by its own rule: for the mixture, one topic."""
    hidden, rows = data.hidden.tocoo(), []
    for name in ("lda", "mixture", "unigram"):
        model = model_class(name)(K, random_state=0).fit(data.train)
        chances = np.einsum("ik,ki->i", model.transform(data.shown)[hidden.row], model.components_[:, hidden.col])
        rows.append({"model": name, "perplexity": float(np.exp(-np.average(np.log(chances), weights=hidden.data)))})
    rows[0]["target"] = "met" if rows[0]["perplexity"] < min(row["perplexity"] for row in rows[1:]) else "missed"
    show("Held-out perplexity on ap, by each model's own likelihood", rows)


def nips(corpora: Path) -> None:
    """Online LDA in batches of 30: its topics, and their shares of one paper on reinforcement learning."""
    from sklearn.feature_extraction.text import CountVectorizer

    texts = load(corpora, "nips")["text"]
    vectorizer = CountVectorizer(token_pattern=r"[^\W\d_]{3,}", stop_words="english", min_df=5, max_df=0.5)
    counts = vectorizer.fit_transform(texts)
    model = model_class("online-lda")(K, batch_size=30, random_state=0).fit(counts)
    # The scanned title misspells its last word.
    shares = model.transform(counts[texts.str.contains("LEARNING BY STATE RECURRENCE").to_numpy()])[0]
    top = vectorizer.get_feature_names_out()[np.argsort(-model.components_, axis=1)[:, :10]]
    met = shares.max() < 0.9 and any("reinforcement" in words for words in top[shares > 0.1])
    rows = [{"share of the paper": f"{shares[k]:.0%}", "top words": " ".join(top[k])} for k in np.argsort(-shares)]
    show(f"Learning by State Recurrence Detection (target {'met' if met else 'missed'})", rows)


def main() -> None:
    options = arguments(__doc__, [*RACES, "ordering", "nips"])
    warnings.simplefilter("ignore")
    for case in options.cases:
        if case == "nips":
            nips(options.corpora)
        elif case == "ordering":
            ordering(prepared(options.corpora, "ap"))
        else:
            for corpus in CORPORA:
                race(case, corpus, prepared(options.corpora, corpus))


if __name__ == "__main__":
    main()
