"""A million documents on one machine against gensim, and imdb on Spark against MLlib."""

import json
import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.sparse as sp

from benchmarks.harness import arguments, load, process, scratch, show, timed
from benchmarks.scoring import HeldOut, perplexity
from topicexplorer import Project
from topicexplorer.curation.topics import Topics
from topicexplorer.models.inputs import Batch

K = 100
MASTER = "local-cluster[2,1,4096]"
GENSIM_DOCUMENTS = 100_000


def drawn(topics: Topics, count: int, seed: int) -> Iterator[pd.DataFrame]:
    """Documents with real ones' lengths and shares, and words drawn from the topics."""
    rng, words = np.random.default_rng(seed), np.array([word.replace(" ", "") for word in topics.words], object)
    tables = [
        rng.choice(len(words), 500_000, p=row / row.sum()) for row in topics.distributions(topics.kept).astype(float)
    ]
    shares, lengths = topics.sample_shares().astype(float), np.diff(topics.sample.tokens.starts)
    for first in range(0, count, 20_000):
        like = rng.integers(len(lengths), size=min(20_000, count - first))
        tokens = rng.multinomial(lengths[like], shares[like] / shares[like].sum(axis=1, keepdims=True))
        which = np.repeat(np.tile(np.arange(len(tables)), len(like)), tokens.ravel())
        ids = np.array(tables)[which, rng.integers(500_000, size=len(which))]
        texts = [" the ".join(words[rng.permutation(own)]) for own in np.split(ids, np.cumsum(lengths[like])[:-1])]
        yield pd.DataFrame({"text": texts})


def held_out(topics: Topics, frame: pd.DataFrame) -> HeldOut:
    """Test documents, counted with a project's vocabulary and halved."""
    counts = Batch.loose(frame).counts(topics.counting).matrix.astype(np.int64)
    shown = sp.csr_matrix(
        (np.random.default_rng(0).binomial(counts.data, 0.5), counts.indices.copy(), counts.indptr.copy()), counts.shape
    )
    shown.eliminate_zeros()
    return HeldOut(counts, shown, counts - shown, np.array(topics.words), None)


def our_perplexity(topics: Topics, test: pd.DataFrame) -> float:
    return perplexity(held_out(topics, test), topics.fit.weights, topics.mean_shares.to_numpy()[None])


def million(corpora: Path) -> None:
    from gensim.matutils import Sparse2Corpus
    from gensim.models import LdaMulticore

    source, folder, rows = Project.create(scratch(), corpora / "imdb.jsonl.gz").fit(k=K).current, scratch(), []
    test = next(drawn(source, 2000, seed=1))
    for count in (100_000, 1_000_000):
        with (file := folder / f"{count}.jsonl").open("w") as lines:
            lines.writelines(
                json.dumps({"text": text}) + "\n" for frame in drawn(source, count, 0) for text in frame["text"]
            )
        seconds, memory = process(
            "-m", "topicexplorer", "fit", file, "--project", folder / f"p{count}", "--model", "online-lda", "-k", K
        )
        file.unlink()
        topics = Project.open(folder / f"p{count}").current
        tokens = int(topics.counting.vocabulary.frequencies.sum())
        rows.append(
            {
                "": "ours, whole command",
                "documents": count,
                "M tokens": tokens / 1e6,
                "s": seconds,
                "documents/s": count / seconds,
                "peak MB": memory,
                "perplexity": our_perplexity(topics, test),
            }
        )
    counts = topics.counts(np.arange(GENSIM_DOCUMENTS))
    corpus, names = list(Sparse2Corpus(counts, documents_columns=False)), dict(enumerate(topics.words))
    seconds, model = timed(lambda: LdaMulticore(corpus, K, names, workers=os.cpu_count(), random_state=0))
    theirs = perplexity(held_out(topics, test), model.get_topics(), np.ones((1, K)))
    rows.append(
        {
            "": "gensim LdaMulticore, one pass over ready counts",
            "documents": GENSIM_DOCUMENTS,
            "s": seconds,
            "documents/s": GENSIM_DOCUMENTS / seconds,
            "perplexity": theirs,
        }
    )
    show(f"Documents drawn from a model of imdb, K={K}", rows)
    from benchmarks.pages import opening_times

    show("Opening that project's Topics page", opening_times(folder / "p1000000"))


def spark(corpora: Path) -> None:
    from pyspark.ml.clustering import LDA as SparkLDA
    from pyspark.ml.linalg import SparseVector, VectorUDT
    from pyspark.sql.functions import udf

    from topicexplorer.distributed import learning, session
    from topicexplorer.distributed.rows import spread

    reviews, k = load(corpora, "imdb")[["text"]].sample(frac=1, random_state=0), 50
    test, train, cluster = reviews[:2000], reviews[2000:], session.start(MASTER)
    train.to_parquet(file := scratch() / "train.parquet", row_group_size=10_000, index=False)
    Project.from_spark(scratch(), cluster.read.parquet(str(file)).limit(500), "text", k=3)
    whole, project = timed(lambda: Project.from_spark(scratch(), cluster.read.parquet(str(file)), "text", k=k))
    topics = project.current
    ours, data = our_perplexity(topics, test), held_out(topics, test)
    alone, local = timed(lambda: Project.create(scratch(), file).fit("online-lda", k).current)
    rows = [
        {"": "ours on Spark, from text to labelled Parquet", "s": whole, "perplexity": ours},
        {"": "ours on Spark, counting and training", "s": topics.fit.info.seconds, "perplexity": ours},
        {"": "ours on one machine, from text", "s": alone, "perplexity": our_perplexity(local, test)},
    ]
    size = len(topics.words)
    vector = udf(lambda words, counts: SparseVector(size, words, counts), VectorUDT())
    features = (
        learning.counted(spread(cluster.read.parquet(str(file))), topics.counting, 0)
        .select(vector("words", "counts").alias("features"))
        .persist()
    )
    features.count()
    for steps in (20, 60, 180):
        seconds, model = timed(
            lambda steps=steps: SparkLDA(k=k, maxIter=steps, learningOffset=10, seed=0).fit(features)
        )
        theirs = perplexity(data, model.topicsMatrix().toArray().T, np.asarray(model.estimatedDocConcentration())[None])
        rows.append({"": f"MLlib online LDA, {steps} steps over ready counts", "s": seconds, "perplexity": theirs})
        if theirs <= ours or seconds > 2 * whole:
            break
    show(f"imdb at K={k} on {MASTER}", rows)


CASES = {"million": million, "spark": spark}

if __name__ == "__main__":
    options = arguments(__doc__, list(CASES))
    for case in options.cases:
        CASES[case](options.corpora)
