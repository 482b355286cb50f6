"""Which forms belong to one word, from simplemma's dictionaries.

Unpacking a dictionary takes up to several seconds and hundreds of megabytes, so that is done once for each
machine, into a file of sorted hashes that later processes map into memory.
"""

import re
from contextlib import suppress
from functools import cache
from importlib.metadata import version

import numpy as np
import pyarrow as pa
from platformdirs import user_cache_path

from topicexplorer.errors import UserError
from topicexplorer.store import replacing
from topicexplorer.text.scan import hashed
from topicexplorer.text.spelling import fold

_FORMAT = 1  # Raise it when `_unpack` or `fold` changes what is stored.
_SIMPLEMMA_CODES = {"no": "nb", "hr": "hbs"}
_WITHOUT_DICTIONARY = frozenset({"af", "eu", "bn", "zh", "gu", "ja", "ko", "mr", "th", "ur", "vi"})
_ARABIC_ARTICLE = re.compile(r"^[وف]?(?:[بك]?ال|لل)(?=...)")
_ARABIC_PARTICLE = re.compile(r"^[وفبل](?=...)")
# The dictionary's base form for each of these is another word to most readers.
_OWN_WORDS = {
    "en": "data media news meeting meetings building buildings parking housing training marketing accounting "
    "banking setting settings rating ratings booking bookings ending endings opening feeling feelings painting "
    "paintings writing acting clothing clothes shipping interesting interested boring bored amazing united goods "
    "arms glasses means left ground found bit lay rose saw wound bore drunk better best worse worst number "
    "customs savings earnings physics graphics politics economics evening morning wedding lighting heating "
    "hearing nursing engineering funding programming processing learning willing missing moving based",
}


def _unpack(language: str) -> pa.RecordBatch:
    from simplemma.strategies.dictionaries import DefaultDictionaryFactory

    entries = DefaultDictionaryFactory().get_dictionary(_SIMPLEMMA_CODES.get(language, language))
    lemmas: dict[str, str] = {}
    for form, lemma in entries.items():
        # Where spellings differ only in case, German's capitalised noun wins, and elsewhere the common word.
        if "'" not in form and ((word := fold(form)) not in lemmas or form[:1].isupper() == (language == "de")):
            lemmas[word] = lemma
    if language == "en":  # The dictionary lists some peoples as words of their own.
        lemmas |= {word: word[:-1] for word in lemmas if word.endswith("ians") and word[:-1] in lemmas}
    own = _OWN_WORDS.get(language, "").split()
    lemmas |= {word: word[:-1] if word.endswith("ings") and word[:-1] in own else word for word in own}
    hashes = hashed(list(lemmas))
    order = hashes.argsort()
    column = pa.array(lemmas.values(), pa.string()).take(order).dictionary_encode()
    folded = pa.array([fold(lemma).replace("-", "") for lemma in column.dictionary.to_pylist()])
    return pa.record_batch({"hash": hashes[order], "lemma": pa.DictionaryArray.from_arrays(column.indices, folded)})


@cache
def _dictionary(language: str) -> tuple[np.ndarray, np.ndarray, pa.Array]:
    """Sorted hashes of forms, each one's place among the lemmas, and the lemmas."""
    path = user_cache_path("topicexplorer") / "word-forms" / f"{language}-{version('simplemma')}-{_FORMAT}.arrow"
    try:
        batch = pa.ipc.open_file(pa.memory_map(str(path))).get_batch(0)
    except (OSError, pa.ArrowInvalid):
        batch = _unpack(language)
        # A read-only home only costs the time again.
        with suppress(UserError), replacing(path) as file, pa.ipc.new_file(file, batch.schema) as writer:
            writer.write_batch(batch)
    return batch["hash"].to_numpy(), batch["lemma"].indices.to_numpy(), batch["lemma"].dictionary


def look_up(words: list[str], language: str) -> list[str | None]:
    """The base form of each folded word, or None where the dictionary does not have it."""
    if language in _WITHOUT_DICTIONARY or not words:
        return [None] * len(words)
    known, lemma_ids, lemmas = _dictionary(language)
    hashes = hashed(words)
    places = known.searchsorted(hashes).clip(max=len(known) - 1)
    return list(lemmas.take(pa.array(lemma_ids[places], mask=known[places] != hashes)).to_pylist())


def base_forms(words: list[str], language: str) -> list[str]:
    """What each folded word is counted under. Hyphens are ignored, so "e-mails" goes with "email"."""
    plain = [word.replace("-", "") for word in words]
    if language == "ar":  # Articles and short prepositions are written as part of the next word.
        plain = [_ARABIC_ARTICLE.sub("", word) for word in plain]
        stripped = look_up([_ARABIC_PARTICLE.sub("", word) for word in plain], language)
        return [a or b or word for a, b, word in zip(look_up(plain, language), stripped, plain, strict=True)]
    return [lemma or word for lemma, word in zip(look_up(plain, language), plain, strict=True)]
