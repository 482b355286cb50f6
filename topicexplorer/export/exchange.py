"""The kept topics in the forms that gensim and pyLDAvis read."""

import pickle
from typing import IO

import numpy as np

from topicexplorer.curation.topics import Topics
from topicexplorer.errors import UserError
from topicexplorer.models import MODELS
from topicexplorer.store import pack


def _distributions(topics: Topics, reader: str) -> np.ndarray:
    if topics.fit.info.signed:
        raise UserError(f"{reader} needs probabilities, and {MODELS[topics.fit.info.model].title} has none. Fit LDA.")
    if len(topics.kept) < 2:
        raise UserError(f"{reader} needs at least two topics, and {len(topics.kept)} are kept.")
    weights = topics.distributions(topics.kept).astype(float) + 1e-12
    return weights / weights.sum(axis=1, keepdims=True)


def write_gensim(topics: Topics, file: IO[bytes]) -> None:
    """gensim's own format is a pickle. We only ever write one. Its topic i is the i-th kept topic."""
    from gensim.models import LdaModel

    weights, shares = _distributions(topics, "gensim"), topics.mean_shares.to_numpy() + 1e-6
    prior = topics.fit.state.get("doc_topic_prior_")
    alpha = shares * (1 if prior is None else np.sum(prior))
    model = LdaModel(num_topics=len(weights), id2word=dict(enumerate(topics.words)), alpha=alpha, eta=1e-9)
    # gensim infers with exp(ψ(count)), which is φ only when the counts are large.
    model.state.sstats = (weights * 1e9).astype(model.dtype)
    model.sync_state()
    pickle.dump(model, file)


def write_pyldavis(topics: Topics, file: IO[bytes]) -> None:
    weights, sample = _distributions(topics, "pyLDAvis"), topics.sample
    shares = topics.sample_shares().astype(float) + 1e-12
    arguments = {
        "topic_term_dists": weights,
        "doc_topic_dists": shares / shares.sum(axis=1, keepdims=True),
        "doc_lengths": np.diff(sample.tokens.starts),
        "vocab": topics.words,
        "term_frequency": topics.counting.vocabulary.frequencies,
    }
    file.write(pack(arguments).tobytes())
