"""The IBP model beside our LDA with as many topics. Every measure is computed from shares and topics alone."""

from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.harness import arguments, show, timed
from benchmarks.scoring import HeldOut, hold_out, score
from topicexplorer.models.registry import model_class


def focus(data: HeldOut, topics: np.ndarray, shares: np.ndarray) -> dict[str, float]:
    """How concentrated documents and topics are.

    Topics a document: those that explain at least half a token, so a whole one when rounded. Effective topics: the
    exponential of the shares' entropy. Exclusivity: a top-ten word's weight in its topic over its weight in all.
    Zipf error: the mean absolute log ratio, rank by rank, of the model's expected word frequencies to the corpus's.
    """
    tokens = shares * np.asarray(data.train.sum(axis=1))
    top = np.argsort(-topics, axis=1)[:, :10]
    expected, observed = np.sort(tokens.sum(axis=0) @ topics), np.sort(np.ravel(data.train.sum(axis=0)))
    return {
        "topics a document": float((tokens >= 0.5).sum(axis=1).mean()),
        "effective topics": float(np.exp(-(shares * np.log(shares + 1e-30)).sum(axis=1)).mean()),
        "exclusivity": float(np.take_along_axis(topics / topics.sum(axis=0), top, axis=1).mean()),
        "Zipf error": float(np.abs(np.log(expected / observed)).mean()),
    }


def run(data: HeldOut, name: str, k: int) -> dict[str, Any]:
    model = model_class(name)(k, random_state=0)
    model_class(name)(2).fit_transform(data.train[:50])  # Loads the kernels.
    seconds, shares = timed(lambda: model.fit_transform(data.train))
    measures = score(data, model.components_, shares) | focus(data, model.components_, shares)
    return {"model": name, "topics": shares.shape[1], "seconds": seconds, **measures}


def compare(corpora: Path, name: str) -> None:
    data = hold_out(corpora, name)
    ibp = run(data, "ibp", 20)
    lda = run(data, "lda", ibp["topics"])
    ratios = {measure: f"{ibp[measure] / lda[measure]:.3f}" for measure in list(ibp)[1:]}
    show(f"IBP topics on {name}", [ibp, lda, {"model": "ibp / lda", **ratios}])


if __name__ == "__main__":
    chosen = arguments(__doc__, ["ap", "20ng"])
    for case in chosen.cases:
        compare(chosen.corpora, case)
