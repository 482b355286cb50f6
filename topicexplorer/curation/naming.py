"""Which words describe a topic, and labels built from them."""

from collections.abc import Iterable

import numpy as np

TOP_WORDS = 10
RELEVANCE = 0.6
"""λ of Sievert and Shirley: 1 ranks words by frequency in the topic, 0 by their lift over the corpus."""
CANDIDATES = 100


def ranked(weights: np.ndarray, count: int) -> np.ndarray:
    """The ids of the heaviest words. Those with next to no weight are left off, so a list can be short."""
    count = min(count, len(weights))
    best = np.argpartition(-weights, count - 1)[:count]
    best = best[np.lexsort((best, -weights[best]))]
    return best[weights[best] > max(weights[best[0]], 0) * 2e-3]


def distinctive(weights: np.ndarray, overall: np.ndarray, count: int) -> np.ndarray:
    """The topic's common words, with those that are common everywhere moved down."""
    common = ranked(weights, max(CANDIDATES, count))
    relevance = np.log(weights[common]) - (1 - RELEVANCE) * np.log(overall[common])
    return common[np.argsort(-relevance, kind="stable")[:count]]


def _name(terms: Iterable[str], length: int) -> str:
    """Up to `length` terms that share no word, as "Late fee, interest & statement"."""
    chosen: list[str] = []
    for term in terms:
        if len(chosen) < length and not any(set(term.split()) & set(other.split()) for other in chosen):
            chosen.append(term)
    name = " & ".join([", ".join(chosen[:-1]), chosen[-1]]) if len(chosen) > 1 else "".join(chosen)
    return name[:1].upper() + name[1:]


def suggestions(frequent: list[str], special: list[str]) -> list[str]:
    """Labels for a topic, best first, from its frequent and its distinctive words."""
    phrases = [term for term in special[:TOP_WORDS] if " " in term]
    # A phrase says more than the word inside it, so it stands in for that word.
    leading = [next((phrase for phrase in phrases[:2] if term in phrase.split()), term) for term in special]
    short = 2 if sum(map(len, leading[:3])) > 32 else 3
    names = [_name(leading, short), _name(leading, 2), _name(frequent, 3), _name(phrases, 2), _name(leading, 1)]
    return [name for name in dict.fromkeys([*names, _name(special, 4)]) if name]
