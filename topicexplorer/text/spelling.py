"""One spelling for each word, and the spellings that are no word in any language."""

import html
import re
import unicodedata

from topicexplorer.text.scan import UNSPACED
from topicexplorer.text.settings import Why

_ARABIC_VOWEL_MARKS = "".join(map(chr, range(0x064B, 0x0653))) + "\u0640\u0670"
_VARIANTS = str.maketrans("’ʼ´\u2010\u2011ё", "'''--е", "\u00ad\u200d" + _ARABIC_VOWEL_MARKS)
_ELISION = re.compile(r"^(?:[cdjlmnst]|\w*qu|(?:d[ae]|ne|su|a|co|que)ll|un|quest|dov|com|anch|senz|tutt)'(?=\w)")
_ELIDING = frozenset({"fr", "it", "ca"})
_MARKUP = frozenset({"br", "nbsp", "href", "http", "https", "www", "mailto", "quot"})
_REDACTION = re.compile(r"[\d_-]*xx[x\d_-]*(?:th|s)?|.*xxxx.*|redacted")
_NUMBER = re.compile(r"[\d_'-]+(?:st|nd|rd|th|s|am|pm|er|e|ème|h|x)?")
_JUNK = re.compile(r".{46,}|(?:.*?\d[a-z]){3}.*|.*\d{6}.*|([a-z])\1{3,}")


def fold(form: str, language: str = "") -> str:
    """Lower case and one Unicode form, without an English possessive or a French or Italian elided article."""
    if form.isascii() and form.isalnum() and language != "tr":
        return form.lower()
    if "&" in form:
        form = html.unescape(form)
    if language == "tr":
        form = form.replace("I", "ı")
    if not form.isascii():
        # Compatibility forms would take Thai and Lao's vowel AM apart.
        form = unicodedata.normalize("NFC" if "\u0e00" <= form < "\u0f00" else "NFKC", form.replace("´", "'"))
        form = form.replace("İ", "i").lower().translate(_VARIANTS).replace("\u0e4d\u0e32", "\u0e33")
    form = form.lower().replace("-\n", "")
    if "'" not in form:
        return form
    if language in _ELIDING:
        return _ELISION.sub("", form)
    return form.partition("'")[0] if language == "tr" else form.removesuffix("'s")


def flaw(word: str) -> int:
    """The Why that keeps a folded form from being a word, or 0."""
    if len(word) < 2:
        if word.isdigit():
            return Why.NUMBER
        return 0 if word >= "\u3400" and (UNSPACED.match(word) or "가" <= word <= "힣") else Why.SHORT
    if word in _MARKUP:
        return Why.MARKUP
    if ("xx" in word or word == "redacted") and _REDACTION.fullmatch(word):
        return Why.REDACTION
    if word.isalpha() and len(word) <= 45 and word[0] != word[1]:
        return 0
    if _NUMBER.fullmatch(word):
        return Why.NUMBER
    return Why.JUNK if _JUNK.fullmatch(word) else 0


def joined(words: list[str] | tuple[str, ...]) -> str:
    """A phrase as it is written: with spaces, unless its script has none."""
    return ("" if all(map(UNSPACED.match, words)) else " ").join(words)
