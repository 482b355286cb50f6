"""What is decided from a sample, before any counting."""

import json
from dataclasses import asdict, dataclass
from typing import NamedTuple

from topicexplorer.text.settings import TextSettings


class Phrase(NamedTuple):
    terms: tuple[str, ...]
    shown: str
    strength: int  # Of two phrases that overlap, the stronger is counted.


@dataclass(frozen=True)
class Plan:
    """With a plan, a passage's terms depend on that passage alone, so chunks can be counted anywhere."""

    settings: TextSettings
    languages: tuple[str, ...]
    boilerplate: tuple[int, ...] = ()  # hashes of sentences
    names: tuple[int, ...] = ()  # hashes of words that only look like forms of others: "Windows", "AIDS"
    acronyms: tuple[str, ...] = ()  # capitals that only look like function words: "IT"
    phrases: tuple[Phrase, ...] = ()

    def to_bytes(self) -> bytes:
        return json.dumps({**vars(self), "settings": asdict(self.settings)}).encode()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Plan":
        saved = json.loads(data)
        settings = TextSettings(**saved.pop("settings"))
        phrases = tuple(Phrase(tuple(terms), shown, strength) for terms, shown, strength in saved.pop("phrases"))
        return cls(settings, phrases=phrases, **{name: tuple(values) for name, values in saved.items()})
