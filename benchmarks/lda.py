"""LDA against tomotopy and topica, each timed until it predicts held-out words within 1% as well as ours."""

import os
import warnings
from collections.abc import Iterator

import numpy as np

from benchmarks.harness import arguments, process, scratch, show, timed
from benchmarks.scoring import HeldOut, hold_out, score
from topicexplorer.models import LDA

CORES = os.cpu_count() or 1
CASES = ["20ng:50", "20ng:200", "nips:100", "banking77:77", "ap:20", "20ng:20", "20ng:500", "command"]
Run = Iterator[tuple[float, dict[str, float]]]
"""Seconds so far and the score then, at each checkpoint."""
USUAL_SCRIPT = """
import gzip, json, sys, tomotopy
from gensim.corpora import Dictionary
from gensim.models import CoherenceModel
from sklearn.feature_extraction.text import CountVectorizer
texts = [json.loads(line)["text"] for line in gzip.open(sys.argv[1])]
counter = CountVectorizer(stop_words="english", token_pattern=r"[^\\W\\d_]{3,}", min_df=5, max_df=0.5).fit(texts)
analyse = counter.build_analyzer()
documents = [kept for text in texts if (kept := [word for word in analyse(text) if word in counter.vocabulary_])]
model = tomotopy.LDAModel(k=50, eta=0.02, seed=1)
for document in documents:
    model.add_doc(document)
model.train(1000)
topics = [[word for word, _ in model.get_topic_words(k)] for k in range(50)]
CoherenceModel(topics=topics, texts=documents, dictionary=Dictionary(documents), coherence="c_npmi").get_coherence()
"""


def run_tomotopy(data: HeldOut, k: int) -> Run:
    """Each checkpoint averages five samples from the last fifth of its sweeps."""
    import tomotopy

    model, seconds = tomotopy.LDAModel(k=k, eta=0.02, seed=1), 0.0
    for text in data.texts():
        model.add_doc(text)
    for sweeps in (50, 100, 150, 200, 300, 450, 700, 1000):
        topics, shares = 0, 0
        for twentieths in range(16, 21):
            more = sweeps * twentieths // 20 - model.global_step
            seconds += timed(lambda more=more: model.train(more, workers=CORES))[0]
            topics += np.array([model.get_topic_word_dist(topic) for topic in range(k)])
            shares += np.array([document.get_topic_dist() for document in model.docs])
        yield seconds, score(data, data.align(topics, model.used_vocabs), shares)


def run_topica(data: HeldOut, k: int, sampler: str) -> Run:
    import topica

    texts = data.texts()
    for sweeps in (25, 50, 100, 200, 400, 1000):
        model = topica.LDA(
            k, sampler=sampler, num_threads=CORES, burn_in=sweeps // 5, optimize_interval=max(2, sweeps // 20)
        )
        options = {
            "iters": sweeps,
            "sample_interval": max(1, sweeps // 40),
            "keep_theta_draws": False,
            "progress": False,
        }
        seconds, _ = timed(lambda model=model, options=options: model.fit(texts, **options))
        yield seconds, score(data, data.align(model.topic_word, model.vocabulary), model.doc_topic)


def seconds_to(goal: float, run: Run, patience: float) -> tuple[float, bool]:
    """Interpolated in log time. Also says whether the goal was reached; if not, the time is that of the whole run."""
    points = []
    for seconds, scores in run:
        points.append((scores["perplexity"], np.log(seconds)))
        if scores["perplexity"] <= goal:
            return float(np.exp(np.interp(goal, *zip(*points[:-3:-1], strict=True)))), True
        if seconds > patience:
            break
    return seconds, False


def race(data: HeldOut, k: int) -> dict[str, object]:
    LDA(k, max_iter=20).fit_transform(data.train[: 2 * k + 200])
    fits = []
    for seed in range(3):
        model = LDA(k, random_state=seed)
        seconds, shares = timed(lambda model=model: model.fit_transform(data.train))
        fits.append((seconds, model.n_iter_, score(data, model.components_, shares)))
    seconds, sweeps, _ = sorted(fits, key=lambda fit: fit[0])[1]
    ours, converged = (
        sorted((fit[2] for fit in fits), key=lambda scores: scores["perplexity"])[1],
        list(run_tomotopy(data, k)),
    )
    best, winner, reached = np.inf, "", False
    for name, run in (
        ("tomotopy", iter(converged)),
        *((f"topica {s}", run_topica(data, k, s)) for s in ("sparse", "cvb0")),
    ):
        taken, arrived = seconds_to(1.01 * ours["perplexity"], run, best)
        best, winner, reached = min((best, winner, reached), (taken, name, arrived))
    theirs = converged[-1][1]
    return {
        "ours, s": seconds,
        "M tokens/s": float(data.train.sum() * sweeps / seconds / 1e6),
        "fastest peer, s": f"{best:.1f} ({winner})",
        "speed-up": f"{'' if reached else 'over '}{best / seconds:.1f}x",
        "perplexity": f"{ours['perplexity']:.0f} / {theirs['perplexity']:.0f}",
        **{name: f"{ours[name]:.3f} / {theirs[name]:.3f}" for name in ("NPMI", "diversity")},
    }


def main() -> None:
    warnings.simplefilter("ignore", RuntimeWarning)
    options = arguments(__doc__, CASES)
    for corpus, k in (case.split(":") for case in options.cases if case != "command"):
        row = {"corpus": corpus, "K": k, **race(hold_out(options.corpora, corpus), int(k))}
        show("LDA (quality is ours / tomotopy's after 1,000 sweeps)", [row])
    if "command" in options.cases:
        source = options.corpora / "20ng.jsonl.gz"
        runs = {
            "topicexplorer fit": [
                process("-m", "topicexplorer", "fit", source, "--project", scratch(), "-k", 50) for _ in range(2)
            ][-1],
            "CountVectorizer, tomotopy and gensim": process("-c", USUAL_SCRIPT, source),
        }
        show("20ng at K=50, as a whole process", [{"": name, "s": s, "peak MB": mb} for name, (s, mb) in runs.items()])


if __name__ == "__main__":
    main()
