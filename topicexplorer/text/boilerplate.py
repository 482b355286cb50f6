"""Sentences and lines that are repeated word for word in many documents that otherwise differ."""

import numpy as np

from topicexplorer.text.scan import Scan, hashed
from topicexplorer.text.scan_kernels import FIRST_FORM
from topicexplorer.text.settings import Why
from topicexplorer.text.token_kernels import sentences

FEWEST_COPIES = 5
# People do write the same short sentence by chance, so one counts only at the very start or end, in many documents.
SHORTEST, LONG = 3, 8
SHORT_SHARE, LONG_SHARE = 0.03, 0.002


def _sentences(scan: Scan) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Each sentence's hash, number of words, passage and first token."""
    hashes, words, firsts = sentences(scan.ids, scan.gaps, hashed(scan.forms))
    return hashes, words, scan.starts.searchsorted(firsts, side="right") - 1, firsts


def find_boilerplate(sample: Scan) -> list[int]:
    """The hashes of the boilerplate sentences in a sample."""
    hashes, words, passages, _ = _sentences(sample)
    hashes, words, passages = hashes[words > 0], words[words > 0], passages[words > 0]
    n = len(sample.starts) - 1
    distinct, examples, ids = np.unique(hashes, return_index=True, return_inverse=True)

    def hosts(chosen: np.ndarray, telling: np.ndarray) -> np.ndarray:
        """For each sentence, in how many passages it is `chosen`, counting once those alike in what is `telling`."""
        prints = np.zeros(n, np.uint64)
        np.add.at(prints, passages[telling], hashes[telling])
        alike = np.unique(prints, return_inverse=True)[1]
        return np.bincount(np.unique(ids[chosen] * n + alike[passages[chosen]]) // n, minlength=len(distinct))

    everything = np.ones(len(ids), np.bool_)
    copies = hosts(np.bincount(ids)[ids] >= FEWEST_COPIES, everything)
    own = copies[ids] < FEWEST_COPIES
    # A form letter or a template has nothing left once its repeated sentences go, so it is no evidence.
    has_own = (np.bincount(passages, words * own, n) >= 3)[passages]
    long = words[examples] >= LONG
    own_before = own.cumsum()
    first, last = passages.searchsorted(passages), passages.searchsorted(passages, side="right") - 1
    at_edge = (own_before == own_before[last]) | (own_before == own_before[first] - own[first])
    evidence = hosts(~own & has_own & (long[ids] | at_edge), own)
    needed = np.maximum(FEWEST_COPIES, n * np.where(long, LONG_SHARE, SHORT_SHARE))
    found = (evidence >= needed) & (evidence >= np.where(long, 0.5, 0.85) * copies) & (words[examples] >= SHORTEST)
    if words[found[ids]].sum() > words.sum() / 2:  # Then the repeats are the content, but for a footer on most.
        found &= copies > n / 2
    return list(distinct[found].tolist())


def mark_boilerplate(scan: Scan, boilerplate: np.ndarray) -> None:
    """Turn the tokens of these sentences into clutter, except in a passage that says nothing else."""
    hashes, words, passages, firsts = _sentences(scan)
    found = np.isin(hashes, boilerplate)
    found &= (np.bincount(passages, words * ~found) > 0)[passages]
    if found.any():
        marked = np.repeat(found, np.diff(firsts, append=len(scan.ids)))
        scan.ids[marked & (scan.ids >= FIRST_FORM)] = Why.BOILERPLATE
