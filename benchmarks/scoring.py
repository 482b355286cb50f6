"""Scores any model, ours or a peer's, from its topics and shares alone. It imports nothing from the product."""

from dataclasses import dataclass
from pathlib import Path

import numba
import numpy as np
import scipy.sparse as sp
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import adjusted_mutual_info_score

from benchmarks.harness import load


@dataclass(frozen=True)
class HeldOut:
    """Nine tenths of a corpus to train on; the rest with each document's tokens halved at random."""

    train: sp.csr_matrix
    shown: sp.csr_matrix
    hidden: sp.csr_matrix
    words: np.ndarray
    labels: np.ndarray | None

    def texts(self) -> list[list[str]]:
        """The training documents as lists of words, for peers that want them so."""
        rng = np.random.default_rng(0)
        return [self.words[rng.permutation(np.repeat(row.indices, row.data))].tolist() for row in self.train]

    def align(self, topics: np.ndarray, vocabulary: list[str]) -> np.ndarray:
        """A peer's topics, with its vocabulary put in our (alphabetical) order."""
        aligned = np.zeros((len(topics), len(self.words)))
        aligned[:, np.searchsorted(self.words, list(vocabulary))] = topics
        return aligned


def hold_out(corpora: Path, name: str) -> HeldOut:
    table = load(corpora, name)
    vectorizer = CountVectorizer(token_pattern=r"[^\W\d_]{3,}", stop_words="english", min_df=5, max_df=0.5)
    matrix = vectorizer.fit_transform(table["text"])
    rng = np.random.default_rng(0)
    order = rng.permutation(np.flatnonzero(np.ravel(matrix.sum(axis=1)) > 1))
    testing, training = order[: len(order) // 10], order[len(order) // 10 :]
    columns = np.flatnonzero(matrix[training].getnnz(axis=0))
    test = matrix[testing][:, columns]
    shown = sp.csr_matrix((rng.binomial(test.data, 0.5), test.indices.copy(), test.indptr.copy()), test.shape)
    shown.eliminate_zeros()
    labels = table["label"].astype(str).to_numpy()[training] if "label" in table else None
    words = vectorizer.get_feature_names_out()[columns]
    return HeldOut(matrix[training][:, columns], shown, test - shown, words, labels)


@numba.njit(fastmath=True)
def _cvb0(likelihoods, repeats, prior):
    """One document's shares, from its distinct words' likelihood under each topic."""
    beliefs = np.zeros_like(likelihoods)
    mix = prior.copy()
    for _ in range(30):
        for word in range(len(repeats)):
            belief = likelihoods[word] * np.maximum(mix - beliefs[word], 1e-12)
            belief /= belief.sum()
            mix += repeats[word] * (belief - beliefs[word])
            beliefs[word] = belief
    return np.maximum(mix, 1e-12) / mix.sum()


def _rows_to_one(matrix: np.ndarray) -> np.ndarray:
    lifted = np.asarray(matrix, np.float64) + 1e-30
    return lifted / lifted.sum(axis=1)[:, None]


def perplexity(data: HeldOut, topics: np.ndarray, shares: np.ndarray) -> float:
    """Document completion, with a thousandth of uniform mass in each topic, at the best of three prior strengths."""
    by_word = np.ascontiguousarray(0.999 * _rows_to_one(topics).T + 0.001 / len(data.words))
    usage = _rows_to_one(shares).mean(axis=0) + 1e-6
    strengths = 0.5, 2.0, 8.0
    log_likelihood = np.zeros(len(strengths))
    for shown, hidden in zip(data.shown, data.hidden, strict=True):
        mixes = np.array([_cvb0(by_word[shown.indices], shown.data, strength * usage) for strength in strengths])
        log_likelihood += np.log(mixes @ by_word[hidden.indices].T) @ hidden.data
    return float(np.exp(-log_likelihood.max() / data.hidden.sum()))


def score(data: HeldOut, topics: np.ndarray, shares: np.ndarray) -> dict[str, float]:
    """Perplexity; NPMI of the top ten words in training documents; their diversity; AMI with the labels."""
    top = np.argsort(-np.asarray(topics), axis=1)[:, :10]
    occurs = sp.csc_matrix(data.train > 0, dtype=np.float64)
    pairs = np.triu_indices(10, 1)
    npmi = []
    for words in top:
        joint = (occurs[:, words].T @ occurs[:, words]).toarray() / occurs.shape[0]
        chance = np.outer(joint.diagonal(), joint.diagonal())[pairs]
        npmi.append(np.mean(np.log(chance) / np.log(joint[pairs] + 1e-12) - 1))
    result = {
        "perplexity": perplexity(data, topics, shares),
        "NPMI": float(np.mean(npmi)),
        "diversity": len(set(top.flat)) / top.size,
    }
    if data.labels is not None:
        result["AMI"] = float(adjusted_mutual_info_score(data.labels, np.argmax(shares, axis=1)))
    return result
