"""Which words describe a topic, and labels built from them."""

from collections import Counter
from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from topicexplorer.quality import top_words
from topicexplorer.text import TextSettings
from topicexplorer.text.scan import scan
from topicexplorer.text.scan_kernels import SENTENCE

TOP_WORDS = 10
RELEVANCE = 0.6
"""λ of Sievert and Shirley: 1 ranks words by frequency in the topic, 0 by their lift over the corpus."""
BASKET_RELEVANCE = 0.4
"""Staples are in every kind of basket, so it takes more to move them down."""
CANDIDATES = 100
SAME_START = 6
SPELLING_BYTES = 8_000_000


def ranked(weights: np.ndarray, count: int) -> np.ndarray:
    """The ids of the heaviest words. Those with next to no weight are left off, so a list can be short."""
    (best,) = top_words(weights[None], count)
    return best[weights[best] > max(weights[best[0]], 0) * 2e-3]


def distinctive(weights: np.ndarray, overall: np.ndarray, count: int, baskets: bool = False) -> np.ndarray:
    """The topic's common words, with those that are common everywhere moved down."""
    common = ranked(weights, max(CANDIDATES, count))
    relevance = np.log(weights[common]) - (1 - (BASKET_RELEVANCE if baskets else RELEVANCE)) * np.log(overall[common])
    return common[np.argsort(-relevance, kind="stable")[:count]]


def capitalised(texts: pa.Array) -> list[str]:
    """The words that, inside a sentence, are mostly written with capitals, each in its usual form."""
    found = scan(texts.take(np.arange(0, len(texts), texts.nbytes // SPELLING_BYTES + 1)), TextSettings())
    uses = np.bincount(found.ids[found.gaps != SENTENCE], minlength=len(found.forms))
    totals, usual = Counter[str](), dict[str, int]()
    for form in np.argsort(-uses, kind="stable")[: np.count_nonzero(uses)]:
        totals[folded := found.forms[form].lower()] += uses[form]
        usual.setdefault(folded, form)
    return [
        found.forms[f]
        for folded, f in usual.items()
        if found.forms[f] != folded and uses[f] > max(0.55 * totals[folded], 1)
    ]


def _alike(first: str, second: str) -> bool:
    """Words that start alike, such as pay and payment, say the same thing twice."""
    shared = min(len(first), len(second), SAME_START)
    return first == second or (shared >= 3 and first[:shared] == second[:shared])


def _name(terms: Iterable[str], length: int, capitals: dict[str, str]) -> str:
    """Up to `length` terms that share no word, as "Late fee, interest & statement"."""
    chosen: list[list[str]] = []
    for words in map(str.split, terms):
        if len(chosen) < length and not any(_alike(word, other) for word in words for term in chosen for other in term):
            chosen.append(words)
    written = [" ".join(capitals.get(word, word) for word in term) for term in chosen]
    name = " & ".join([", ".join(written[:-1]), written[-1]]) if len(written) > 1 else "".join(written)
    return name[:1].upper() + name[1:]


def suggestions(frequent: list[str], special: list[str], capitals: dict[str, str]) -> list[str]:
    """Labels for a topic, best first, from its frequent and its distinctive words."""
    phrases = [term for term in special[:TOP_WORDS] if " " in term]
    # A phrase says more than the word inside it, so it stands in for that word.
    leading = [next((phrase for phrase in phrases[:2] if term in phrase.split()), term) for term in special]
    short = 2 if sum(map(len, leading[:3])) > 32 else 3
    recipes = (leading, short), (leading, 2), (frequent, 3), (phrases, 2), (leading, 1), (special, 4)
    return [name for name in dict.fromkeys(_name(*recipe, capitals) for recipe in recipes) if name]
