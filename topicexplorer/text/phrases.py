"""Finding the runs of two or three words that act as one."""

import numpy as np

from topicexplorer.text.plan import Phrase
from topicexplorer.text.reader import Reading
from topicexplorer.text.scan import numbered
from topicexplorer.text.scan_kernels import ADJACENT
from topicexplorer.text.settings import Why
from topicexplorer.text.spelling import joined

# Copies of one sentence do not make a phrase: it must be seen between this many different pairs of neighbours.
FEWEST_CONTEXTS = 5
LEAST_NPMI = 0.5
# Lone Chinese characters side by side are mostly a word that the dictionary of word boundaries lacks.
LEAST_NPMI_OF_CHARACTERS = 0.3
# A run that goes on with the same word this often is only part of something longer.
FRAGMENT = 0.7
# Phrases may take this share of the counted words, and be this many.
LARGEST_SHARE, MOST_PHRASES = 0.2, 5000


def find_phrases(sample: Reading, min_documents: int) -> tuple[Phrase, ...]:
    """Phrases by normalised pointwise mutual information (NPMI), the most tightly bound first."""
    terms, term_ids = numbered(sample.terms)
    entries = sample.entries[sample.scan.ids]
    # One token of padding at each end gives every run its neighbours.
    tokens = np.pad(term_ids[entries].astype(np.int64), 1)
    content = np.pad(sample.whys[entries] == Why.KEPT, 1)
    touching = np.pad(sample.scan.gaps == ADJACENT, 1)
    passages = np.pad(sample.scan.passage_of_tokens(), 1)
    frequencies = np.bincount(tokens)
    characters = np.array([len(term) == 1 for term in terms])
    fewest = max(FEWEST_CONTEXTS, min_documents)

    scored = []
    at = np.flatnonzero(content & (frequencies[tokens] >= fewest))
    runs = tokens[at]
    for size in (2, 3):
        goes_on = content[at + size - 1] & touching[at + size - 1]
        at, runs, heads = at[goes_on], runs[goes_on], np.bincount(runs)[runs[goes_on]]
        _, runs, counts = np.unique(runs * len(terms) + tokens[at + size - 1], return_inverse=True, return_counts=True)
        frequent = counts[runs] >= fewest
        at, heads = at[frequent], heads[frequent]
        _, examples, runs, counts = np.unique(runs[frequent], True, True, True)
        if not len(at):
            break
        together = counts / len(tokens)
        apart = heads[examples] * frequencies[tokens[at[examples] + size - 1]] / len(tokens) ** 2
        npmi = np.log(together / apart) / -np.log(together)
        lone = characters[tokens[at[examples]]] & characters[tokens[at[examples] + size - 1]]
        least = np.where(lone, LEAST_NPMI_OF_CHARACTERS, LEAST_NPMI)
        before, after = tokens[at - 1] * touching[at], tokens[at + size] * touching[at + size]
        good = (npmi >= least) & (_variety(runs, before * len(terms) + after) >= FEWEST_CONTEXTS)
        good &= _variety(runs, passages[at]) >= max(min_documents, min(FEWEST_CONTEXTS, len(sample.scan.starts) // 10))
        for neighbours in (before * content[at - 1], after * content[at + size]):
            good &= _commonest(runs, neighbours)[1] < FRAGMENT * counts
        if size > 2:  # Three words are a phrase only where two of them seldom come without the third.
            good &= counts >= FRAGMENT * heads[examples]
        spelt = np.zeros(len(at), np.int64)
        for step in range(size):
            spelt = np.unique(spelt * len(sample.terms) + entries[at + step - 1], return_inverse=True)[1]
        usual = at[_commonest(runs, spelt + 1)[0]]
        for run in np.flatnonzero(good):
            words = entries[usual[run] - 1 :][:size]
            parts = tuple(sample.terms[word] for word in words)
            if len(set(parts)) == size:
                scored.append((-npmi[run], parts, joined([sample.spellings[w] for w in words]), int(counts[run])))
    scored.sort()
    taken = np.cumsum([len(parts) * count for _, parts, _, count in scored])
    room = min(MOST_PHRASES, 1 + int(taken.searchsorted(LARGEST_SHARE * content.sum())))
    return tuple(Phrase(*phrase[1:]) for phrase in scored[:room])


def _variety(runs: np.ndarray, values: np.ndarray) -> np.ndarray:
    """How many different values each run is seen with."""
    width = values.max() + 1
    return np.bincount(np.unique(runs * width + values, return_counts=True)[0] // width)


def _commonest(runs: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each run, a place that has its commonest value other than 0, and how often that value comes."""
    _, places, counts = np.unique(runs * (values.max() + 1) + values, return_index=True, return_counts=True)
    counts[values[places] == 0] = 0
    order = np.lexsort((-counts, runs[places]))
    best = order[np.diff(runs[places][order], prepend=-1) > 0]
    return places[best], counts[best]
