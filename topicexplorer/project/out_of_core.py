"""Training an online model from disk, in memory that does not grow with the collection, and resuming after a kill."""

import shutil
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp
from filelock import FileLock

from topicexplorer.curation.collection import Collection
from topicexplorer.curation.sample import Sample
from topicexplorer.models.inputs import Counting
from topicexplorer.progress import Progress, part
from topicexplorer.store import Store


def _deal(collection: Collection, counting: Counting, folder: Path, seed: int, progress: Progress) -> int:
    """Deal every batch's passages at random into as many piles, so that a sorted file does as well as any other.

    Returns the number of passages.
    """
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    rng, piles, total = np.random.default_rng(seed), len(collection.batches), 0
    for done, batch in enumerate(collection.batches):
        progress(done / piles)
        matrix = batch.counts(counting).matrix
        order = rng.permutation(np.flatnonzero(np.diff(matrix.indptr)))
        total += len(order)
        for pile, rows in enumerate(np.array_split(order, piles)):
            piece = matrix[rows]
            with (folder / f"{(pile + done) % piles}.npy").open("ab") as file:
                for array in (piece.data, piece.indices, piece.indptr):
                    np.save(file, array)
    return total


def _pile(path: Path, pieces: int, words: int) -> sp.csr_matrix:
    with path.open("rb") as file:
        arrays = [tuple(np.load(file) for _ in range(3)) for _ in range(pieces)]
    return sp.vstack([sp.csr_matrix(each, (len(each[2]) - 1, words)) for each in arrays], format="csr")


def train_from_disk(model: Any, collection: Collection, counting: Counting, key: str, progress: Progress) -> None:
    """`model` is an `OnlineLDA`. Its state is saved after every pile, so a second call carries on where one stopped."""
    assert collection.store.folder is not None
    folder, piles = collection.store.folder / "cache" / f"training-{key}", len(collection.batches)
    checkpoints = Store(folder, memory=False)
    with FileLock(folder.with_suffix(".lock")):
        if saved := checkpoints.find("checkpoint"):
            first = int(saved.pop("done"))
            model.restore(saved)
        else:
            total = _deal(collection, counting, folder / "piles", model.random_state, part(progress, 0, 0.25))
            model.start(Sample.of(collection, counting).matrix, total, progress=part(progress, 0.25, 0.35))
            first = 0
        rounds = piles * model.passes_over(model.n_documents_)
        for done in range(first, rounds):
            checkpoints.save("checkpoint", {**model.state(), "done": np.array(done)})
            counts = _pile(folder / "piles" / f"{done % piles}.npy", piles, len(counting.vocabulary.words))
            if counts.shape[0]:
                model.read(counts, part(part(progress, 0.35, 1), done / rounds, (done + 1) / rounds), new=False)
        shutil.rmtree(folder)
