"""Topics made after a fit: by splitting one, or by carving a new one out of them all.

Both work from shares and word distributions alone, so they are the same for every model, and neither disturbs
the balance between the other topics.
"""

import numpy as np
import scipy.sparse as sp

from topicexplorer.models.fold_in import fold_in, normalised, predicted
from topicexplorer.store import Arrays, pack, unpack
from topicexplorer.text import Vocabulary

STORED_WORDS = 3000
SMOOTHING = 0.02
CARVING_ROWS = 5000
SLIGHT = 0.05
"""Most words of a document owe less than this much of a token to any one topic, and have no say in its split."""


def portion(counts: sp.csr_matrix, shares: np.ndarray, topics: np.ndarray, chosen: np.ndarray) -> sp.csr_matrix:
    """The part of each count that the chosen topics explain."""
    part = predicted(counts, shares[:, chosen], topics[chosen]) / (predicted(counts, shares, topics) + 1e-30)
    return sp.csr_matrix((counts.data * np.minimum(part, 1), counts.indices, counts.indptr), counts.shape)


def rounded(counts: sp.csr_matrix, seed: int = 0) -> sp.csr_matrix:
    """Whole counts with the same expected values."""
    whole = counts.copy()
    whole.data = np.floor(whole.data + np.random.default_rng(seed).random(whole.nnz, np.float32))
    whole.eliminate_zeros()
    return whole


def divide(part: sp.csr_matrix, made: np.ndarray) -> np.ndarray:
    """Documents x made topics: how a split topic's tokens divide between its successors."""
    part = part.multiply(part >= SLIGHT).tocsr()
    return fold_in(part, made, np.full(len(made), 0.1))


def carve(counts: sp.csr_matrix, shares: np.ndarray, topics: np.ndarray, made: np.ndarray) -> np.ndarray:
    """Documents x (1 + made topics): what is left to a document's old mix, then what each new topic takes."""
    prior = np.array([1] + [0.02] * len(made))
    pieces = [np.empty((0, len(prior)), np.float32)]
    for first in range(0, counts.shape[0], CARVING_ROWS):
        rows = counts[first : first + CARVING_ROWS]
        old = (1 - SMOOTHING) * predicted(rows, shares[first : first + CARVING_ROWS], topics)
        # The old mix differs by document, so each stored count is folded in as a word of its own.
        likelihoods = np.vstack([old + SMOOTHING / counts.shape[1], made[:, rows.indices]])
        own = sp.csr_matrix((rows.data, np.arange(rows.nnz, dtype=np.int32), rows.indptr), (rows.shape[0], rows.nnz))
        pieces.append(fold_in(own, likelihoods, prior))
    return np.vstack(pieces)


def to_stored(topics: np.ndarray, words: list[str]) -> Arrays:
    """Weights by word, not by id, so that they outlast a change of vocabulary."""
    used = np.unique(np.argsort(-topics, axis=1)[:, :STORED_WORDS])
    return {"words": pack([words[word] for word in used]), "weights": topics[:, used].astype(np.float32)}


def translated(weights: np.ndarray, words: list[str], vocabulary: Vocabulary) -> np.ndarray:
    """Weights on `words`, moved to another vocabulary's ids. Words that it lacks are dropped."""
    ids = {word: position for position, word in enumerate(vocabulary.words)}
    missing = [word for word in words if word not in ids]
    ids.update(zip(missing, vocabulary.lookup(missing), strict=True))
    result = np.zeros((len(vocabulary.words) + 1, len(weights)), np.float32)
    np.add.at(result, [ids[word] for word in words], weights.T)
    return result[:-1].T


def from_stored(stored: Arrays, vocabulary: Vocabulary) -> np.ndarray:
    weights = normalised(translated(stored["weights"], unpack(stored["words"], list[str]), vocabulary))
    return (1 - SMOOTHING) * weights + np.float32(SMOOTHING / weights.shape[1])
