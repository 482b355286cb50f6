"""Where fits begin: a check that the topics asked for can be found, and a quick first guess at them."""

import numpy as np
import scipy.sparse as sp

from topicexplorer.errors import UserError
from topicexplorer.models.lda import LDA
from topicexplorer.progress import Progress


def check_size(counts: sp.csr_matrix, n_topics: int) -> None:
    """Refuse more topics than there are documents or words to make them from."""
    documents, words = np.count_nonzero(np.diff(counts.indptr)), np.count_nonzero(counts.getnnz(axis=0))
    if n_topics > (most := min(documents, words)):
        raise UserError(
            f"You asked for {n_topics:,} topics, but there are only {documents:,} documents with words and "
            f"{words:,} different words. Ask for {most:,} or fewer."
        )


def first_guess(counts: sp.csr_matrix, n_topics: int, sweeps: int, rng: np.random.Generator, progress: Progress) -> LDA:
    """A short run of LDA. Sampling escapes the poor optima that EM settles in from a random start."""
    return LDA(n_topics, max_iter=sweeps, random_state=int(rng.integers(2**31))).fit(counts, progress=progress)
