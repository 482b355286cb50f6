"""The analyst's choices about words, and the reasons that a word or passage does not count. Cheap to import."""

from dataclasses import dataclass
from enum import IntEnum

from topicexplorer.errors import UserError

LANGUAGES = {
    "af": "Afrikaans", "ar": "Arabic", "hy": "Armenian", "eu": "Basque", "bn": "Bengali", "bg": "Bulgarian",
    "ca": "Catalan", "zh": "Chinese", "hr": "Croatian", "cs": "Czech", "da": "Danish", "nl": "Dutch",
    "en": "English", "et": "Estonian", "fi": "Finnish", "fr": "French", "gl": "Galician", "de": "German",
    "el": "Greek", "gu": "Gujarati", "he": "Hebrew", "hi": "Hindi", "hu": "Hungarian", "id": "Indonesian",
    "ga": "Irish", "it": "Italian", "ja": "Japanese", "ko": "Korean", "lv": "Latvian", "lt": "Lithuanian",
    "ms": "Malay", "mr": "Marathi", "no": "Norwegian", "fa": "Persian", "pl": "Polish", "pt": "Portuguese",
    "ro": "Romanian", "ru": "Russian", "sk": "Slovak", "sl": "Slovenian", "es": "Spanish", "sw": "Swahili",
    "sv": "Swedish", "tl": "Tagalog", "th": "Thai", "tr": "Turkish", "uk": "Ukrainian", "ur": "Urdu",
    "vi": "Vietnamese",
}  # fmt: skip

NON_ANSWERS = (
    "N/A", "NaN", "null", "nil", "none", "no", "nope", "nothing", "nothing else", "nothing really",
    "nothing to add", "nothing in particular", "nothing comes to mind", "no comment", "no comments", "no answer",
    "no opinion", "no idea", "no thanks", "not applicable", "not really", "not sure", "unsure", "don't know",
    "I don't know", "idk", "see above", "same as above", "[deleted]", "[removed]",
    "nein", "nichts", "keine", "keine Angabe", "k. A.", "weiß nicht", "non", "rien", "aucun", "R.A.S.",
    "je ne sais pas", "nada", "ninguno", "ninguna", "no sé", "sin comentarios", "não", "nenhum", "niente",
    "nessuno", "geen", "niets", "n.v.t.", "нет", "ничего", "لا", "لا شيء", "无", "没有", "なし", "特になし",
)  # fmt: skip


@dataclass(frozen=True)
class TextSettings:
    """How texts become words. `None` means "choose to suit the collection"."""

    language: str | None = None
    items: bool = False
    stop_words: tuple[str, ...] = ()
    keep_words: tuple[str, ...] = ()
    synonyms: tuple[tuple[str, ...], ...] = ()
    word_forms: bool = True
    phrases: bool = True
    drop_boilerplate: bool = True
    min_documents: int | None = None
    max_share: float | None = None
    non_answers: tuple[str, ...] = NON_ANSWERS

    def __post_init__(self) -> None:
        # JSON gives lists back, and settings must compare equal after the round trip.
        for name in ("stop_words", "keep_words", "non_answers"):
            object.__setattr__(self, name, _words(getattr(self, name)))
        object.__setattr__(self, "synonyms", tuple(filter(None, map(_words, self.synonyms))))
        if self.language is not None:
            object.__setattr__(self, "language", _language_code(self.language))
        if self.min_documents is not None and self.min_documents < 1:
            raise UserError(f"The fewest documents for a word is set to {self.min_documents}. Use 1 or more.")
        if self.max_share is not None and not 0 < self.max_share <= 1:
            raise UserError(
                f"The largest share of documents for a word is set to {self.max_share}. "
                "Use a number above 0 and up to 1, such as 0.5 for half."
            )


def _words(typed: str | tuple[str, ...]) -> tuple[str, ...]:
    return tuple(word.strip() for word in ([typed] if isinstance(typed, str) else typed) if word.strip())


def _language_code(typed: str) -> str:
    wanted = typed.strip().lower().replace("_", "-").partition("-")[0]
    for code, name in LANGUAGES.items():
        if wanted in (code, name.lower()):
            return code
    raise UserError(f'There is no language "{typed}". Use one of: {", ".join(sorted(LANGUAGES))}.')


class Reason(IntEnum):
    """Why a passage has no tokens."""

    NONE = 0
    BLANK = 1
    NON_ANSWER = 2
    NO_WORDS = 3


class Why(IntEnum):
    """Why a piece of text is not counted. Those before FUNCTION depend on where it stands, not on how it is spelt."""

    KEPT = 0
    MARKUP = 1
    LINK = 2
    QUOTED = 3
    JUNK = 4
    NON_ANSWER = 5
    BOILERPLATE = 6
    JOINED = 7
    FUNCTION = 8
    NUMBER = 9
    SHORT = 10
    REDACTION = 11
    STOPPED = 12
    RARE = 13
    COMMON = 14
    CROWDED = 15
    UNKNOWN = 16


EXPLANATIONS = {
    Why.KEPT: "",
    Why.MARKUP: "markup",
    Why.LINK: "web or e-mail address",
    Why.QUOTED: "quoted reply",
    Why.JUNK: "code or encoded data",
    Why.NON_ANSWER: "non-answer",
    Why.BOILERPLATE: "boilerplate",
    Why.JOINED: "part of a phrase",
    Why.FUNCTION: "function word",
    Why.NUMBER: "number",
    Why.SHORT: "single character",
    Why.REDACTION: "redaction mark",
    Why.STOPPED: "your stop word",
    Why.RARE: "in too few documents",
    Why.COMMON: "in too many documents",
    Why.CROWDED: "vocabulary is full",
    Why.UNKNOWN: "not in the vocabulary",
}
