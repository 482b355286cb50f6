"""The first map of a corpus, in a fresh process, beside umap-learn with its defaults."""

from pathlib import Path

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.feature_extraction.text import CountVectorizer

from benchmarks.fresh import in_fresh_process
from benchmarks.harness import arguments, load, show
from topicexplorer.models.lda import LDA

OURS = "from topicexplorer.explore.layout import layout\nresult = layout(given)"
PEER = "import umap\nresult = umap.UMAP().fit_transform(given)"


def trustworthiness(points: np.ndarray, positions: np.ndarray, k: int = 15) -> float:
    """Venna and Kaski's measure, by Euclidean distance, over 2,000 random points and their ranks among all points."""
    excess = []
    for row in np.random.default_rng(0).permutation(len(points))[:2000]:
        true, drawn = (cdist(space[row : row + 1], space)[0] for space in (points, positions))
        true[row], drawn[row] = -1, np.inf
        ranks = (true < true[np.argpartition(drawn, k)[:k], None]).sum(axis=1)
        excess.append(np.maximum(ranks - k, 0).mean())
    return float(1 - 2 * np.mean(excess) / (2 * len(points) - 3 * k - 1))


def compare(corpora: Path, name: str) -> None:
    counts = CountVectorizer(stop_words="english", min_df=5, max_df=0.5).fit_transform(load(corpora, name)["text"])
    shares = LDA(50, random_state=0).fit_transform(counts[counts.getnnz(axis=1) > 0])
    in_fresh_process(OURS, shares[:100])  # Compiles the kernels, as the first map after installing does.
    rows = []
    for who, script in (("ours", OURS), ("umap-learn", PEER)):
        seconds, positions = in_fresh_process(script, shares)
        spaces = {"Euclidean": shares, "Hellinger": np.sqrt(shares)}
        scores = {f"trustworthiness, {key}": f"{trustworthiness(each, positions):.4f}" for key, each in spaces.items()}
        rows.append({"layout": who, "seconds": seconds, **scores})
    show(f"The map of {name}: {len(shares):,} documents, 50 topics", rows)


if __name__ == "__main__":
    chosen = arguments(__doc__, ["20ng"])
    for case in chosen.cases:
        compare(chosen.corpora, case)
