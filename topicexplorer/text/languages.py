"""Each language's function words, and telling from them which languages a collection is in."""

import re
import tomllib
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np

from topicexplorer.text.lemmas import look_up
from topicexplorer.text.scan import Scan, numbered
from topicexplorer.text.settings import LANGUAGES
from topicexplorer.text.spelling import fold

MOST_LANGUAGES = 8
# Passages looked at, and tokens in each.
PASSAGES, OPENING = 1500, 120
_HIRAGANA_ENDING = re.compile("[ぁ-ゟ]{1,3}")
_ALEFS = str.maketrans("أإآ", "ااا")


@cache
def _corrections() -> dict[str, dict[str, str]]:
    return tomllib.loads(files(__package__).joinpath("function_words.toml").read_text("utf-8"))


@cache
def content_words(language: str) -> frozenset[str]:
    """Words that look like function words, or like forms of them, and are not."""
    return frozenset(map(fold, _corrections().get(language, {}).get("content", "").split()))


@cache
def function_words(language: str) -> frozenset[str]:
    """Folded words that say nothing about a text's subject."""
    from stopwordsiso import stopwords

    listed = set() if language == "en" else stopwords(language)
    words = {*map(fold, listed), *map(fold, _corrections().get(language, {}).get("add", "").split())}
    words -= content_words(language)
    if language == "ar":  # "And" and "so" are written as part of the next word, and the hamza is often left off.
        words |= {word.translate(_ALEFS) for word in words}
        words |= {prefix + word for word in words for prefix in "وف" if len(word) > 2 or prefix == "و"}
    return frozenset(words)


def are_function_words(words: list[str], terms: list[str], language: str) -> np.ndarray:
    """Which folded words are function words, given their base forms."""
    listed, content = function_words(language), content_words(language)
    found = [word in listed or ("-" in word and listed.issuperset(word.split("-"))) for word in words]
    if language == "ja":  # Word boundaries leave inflections behind as short runs of hiragana.
        found = [was or bool(_HIRAGANA_ENDING.fullmatch(word)) for was, word in zip(found, words, strict=True)]
    elif language != "en":  # The English list has every form, and "cans" or "wills" must stay.
        found = [was or (t in listed and w not in content) for was, w, t in zip(found, words, terms, strict=True)]
    return np.array(found, np.bool_)


def detect(sample: Scan, main: str | None) -> tuple[str, ...]:
    """The languages that passages are written in, the main one first. `main` is the analyst's choice, if any."""
    codes = list(LANGUAGES)
    words, passages, word_ids = _openings(sample)
    vocabulary = set(words)
    shared = [vocabulary & function_words(code) for code in codes]
    place = {word: i for i, word in enumerate(words)}
    listed = np.zeros((len(codes), len(words)), np.bool_)
    for row, found in zip(listed, shared, strict=True):
        # Lists differ in whether they hold the alphabet, so those say nothing.
        row[[place[word] for word in found if (len(word) > 1 or not word.isascii()) and not word.isdigit()]] = True
    lengths = np.bincount(passages, minlength=1)
    hits = np.array([np.bincount(passages[row[word_ids]], minlength=len(lengths)) for row in listed])

    chosen = [codes.index(main or _main_language(hits, listed, [words[i] for i in word_ids[:1500]], len(word_ids)))]
    while len(chosen) < MOST_LANGUAGES:
        explained = hits[chosen].max(axis=0)
        foreign = (hits >= 2 * explained + 2) & (hits >= 0.15 * lengths)
        best = int((hits * foreign).sum(axis=1).argmax())
        evidence = np.unique(word_ids[foreign[best][passages] & listed[best][word_ids]])
        if foreign[best].sum() < max(1, 0.004 * np.count_nonzero(lengths)) or len(evidence) < 5:
            break
        chosen.append(best)
    if main is None:
        sizes = np.bincount(hits[chosen].argmax(axis=0), minlength=len(chosen))
        chosen = [chosen[i] for i in np.argsort(-sizes, kind="stable")]
    return tuple(codes[i] for i in chosen)


def _openings(sample: Scan) -> tuple[list[str], np.ndarray, np.ndarray]:
    """Folded words, and the (passage, word) pairs in the openings of evenly spread passages, each pair once."""
    step = -(-len(sample.starts) // PASSAGES)
    opening = OPENING * max(1, 100 // len(sample.starts))
    firsts, lengths = sample.starts[:-1:step], np.diff(sample.starts)[::step].clip(max=opening)
    passages = np.repeat(np.arange(len(firsts)), lengths)
    tokens = np.repeat(firsts - (lengths.cumsum() - lengths), lengths) + np.arange(len(passages))
    forms, form_ids = np.unique(sample.ids[tokens], return_inverse=True)
    words, word_ids = numbered(fold(sample.forms[form]) for form in forms)
    pairs = np.unique(passages * len(words) + word_ids[form_ids])
    return words, *np.divmod(pairs, max(len(words), 1))


def _main_language(hits: np.ndarray, listed: np.ndarray, words: list[str], total: int) -> str:
    """The language whose function words fit best. Only a close call is worth loading the statistical model for."""
    codes = list(LANGUAGES)
    best = int(hits.sum(axis=1).argmax())
    own = hits[:, hits[best] * 2 > hits.max(axis=0)].sum(axis=1)
    if listed[best].sum() >= 4 and hits[best].sum() >= 0.03 * total and own[best] >= 1.3 * np.sort(own)[-2]:
        return codes[best]
    text = " ".join(words)
    if text.isascii() and (not text.strip() or 0 < hits[codes.index("en")].sum() == hits[best].sum()):
        return "en"
    if text.isascii() and look_up(words, "en").count(None) <= 0.2 * len(words):
        return "en"
    language, confidence = _identifier().classify(text)
    # A few words in the Latin alphabet fit many languages.
    return str(language) if confidence >= (0.9 if text.isascii() else 0.3) else codes[best] if own[best] > 2 else "en"


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    identifier.set_languages([code for code in LANGUAGES if code in identifier.labels])
    return identifier
