"""Surface forms to terms, by the rules of a plan. Python runs once for each distinct form, never for each token.

A *form* is a word as written ("Cards"), its *spelling* is that folded ("cards"), and its *term* is what it is counted
under ("card"), after word forms and synonyms.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby

import numpy as np
import pyarrow as pa

from topicexplorer.compute import over_rows
from topicexplorer.progress import Progress, silent
from topicexplorer.text.boilerplate import mark_boilerplate
from topicexplorer.text.languages import are_function_words, content_words, function_words
from topicexplorer.text.lemmas import base_forms, look_up
from topicexplorer.text.plan import Phrase, Plan
from topicexplorer.text.scan import Scan, as_arrow, hashed, numbered, scan
from topicexplorer.text.scan_kernels import FIRST_FORM
from topicexplorer.text.settings import Why
from topicexplorer.text.spelling import flaw, fold, joined
from topicexplorer.text.token_kernels import join_phrases

ACRONYMS = {"US": "u.s.", "IT": "IT", "WHO": "WHO"}
STRONGEST = 2**31 - 1
PARTS = 8


@dataclass
class Reading:
    """A scan with its forms understood. An entry is a spelling in one language, or a phrase."""

    scan: Scan
    entries: np.ndarray  # each form's entry
    capitals: np.ndarray  # whether each form starts with a capital
    spellings: list[str]  # this and the rest have one value for each entry
    terms: list[str]
    whys: np.ndarray

    def located(self) -> tuple[np.ndarray, np.ndarray]:
        """The entry and the bytes (tokens x 2) of each token, a phrase being one. The scan must have kept places."""
        assert self.scan.places is not None
        heads = np.flatnonzero(self.scan.ids != Why.JOINED)
        lasts = np.append(heads, len(self.scan.ids))[1:] - 1
        places = np.column_stack([self.scan.places[heads, 0], self.scan.places[lasts, 1]])
        return self.entries[self.scan.ids[heads]], places


class Reader:
    """A plan, ready to apply."""

    def __init__(self, plan: Plan) -> None:
        self.plan, self.settings = plan, plan.settings
        self._names = np.array(plan.names, np.uint64)
        self._boilerplate = np.array(plan.boilerplate, np.uint64)
        self._acronyms = frozenset(plan.acronyms)
        self._same: dict[str, str] = {}
        self._typed_phrases: list[Phrase] = []
        self.titles: dict[str, str] = {}  # how the analyst wrote each group of synonyms
        # Single words first, since they change what the phrases are made of.
        for longest in (1, STRONGEST):
            for group in self.settings.synonyms:
                self._join_synonyms(group, longest)
        self._stopped = set(self._register(self.settings.stop_words))
        self.kept = {*self._register(self.settings.keep_words), *self.titles}

    def read(self, texts: pa.LargeStringArray, *, places: bool = False, progress: Progress = silent) -> Reading:
        scanned = scan(texts, self.settings, places=places, progress=progress)
        if len(self._boilerplate):
            mark_boilerplate(scanned, self._boilerplate)
        reading = self.understand(scanned)
        if self._phrases:
            self._join_phrases(reading)
        return reading

    def understand(self, scanned: Scan) -> Reading:
        """Find the spelling and term of each form, in the language of the passage that it stands in."""
        scanned, blocks = self._by_language(scanned)
        entries, whys = [np.arange(FIRST_FORM, dtype=np.int32)], [np.arange(FIRST_FORM, dtype=np.uint8)]
        spellings, terms = [""] * FIRST_FORM, [""] * FIRST_FORM
        for language, forms in zip(self.plan.languages, blocks, strict=True):
            words, word_ids = numbered(self._spellings(forms, language))
            entries.append(word_ids + len(spellings))
            spellings += words
            terms += (found := self._terms(words, language))
            whys.append(self._whys(words, found, language))
        capitals = np.array([form[:1].isupper() for form in scanned.forms])
        return Reading(scanned, np.concatenate(entries), capitals, spellings, terms, np.concatenate(whys))

    def typed_terms(self, typed: Sequence[str]) -> list[list[str]]:
        """The terms that each typed word or phrase may mean: one for each of the collection's languages."""
        return [[self._term(parts) for parts in options] for options in self._typed_parts(typed)]

    def _term(self, parts: tuple[str, ...]) -> str:
        term = joined(parts)
        return self._same.get(term, term)

    def _typed_parts(self, typed: Sequence[str]) -> list[list[tuple[str, ...]]]:
        if not typed:
            return []
        scanned = scan(as_arrow(typed), replace(self.settings, non_answers=()))
        terms = [self._terms(self._spellings(scanned.forms, code), code) for code in self.plan.languages]
        tokens = np.split(scanned.ids, scanned.starts[1:-1])
        return [[tuple(of[i] for i in ids if i >= FIRST_FORM) for of in terms] for ids in tokens]

    def _register(self, typed: Sequence[str], longest: int = STRONGEST) -> list[str]:
        """The terms for words that the analyst listed. Listed phrases are looked for from now on."""
        terms = []
        for text, options in zip(typed, self._typed_parts(typed), strict=True):
            for parts in options:
                if 1 < len(parts) <= longest:
                    self._typed_phrases.append(Phrase(parts, " ".join(text.lower().split()), STRONGEST))
                if 0 < len(parts) <= longest:
                    terms.append(self._term(parts))
        return terms

    def _join_synonyms(self, group: tuple[str, ...], longest: int) -> None:
        if terms := self._register(group, longest):
            self._same = {old: terms[0] if new in terms else new for old, new in self._same.items()}
            self._same |= dict.fromkeys(terms, terms[0])
            if longest > 1:
                self.titles.setdefault(terms[0], group[0])

    def _spellings(self, forms: list[str], language: str) -> list[str]:
        if self.settings.items:
            return forms
        acronyms = self._acronyms
        return [form if form in acronyms else fold(form, language) for form in forms]

    def _terms(self, words: list[str], language: str) -> list[str]:
        terms = [word.casefold() for word in words] if self.settings.items else words
        if self.settings.word_forms and not self.settings.items:
            listed, content = function_words(language), content_words(language)
            # A content word is never counted under a function word: "cans" is not "can".
            terms = [
                ACRONYMS.get(word, term)
                if term not in listed or word in listed or (language != "en" and word not in content)
                else word
                for word, term in zip(words, base_forms(words, language), strict=True)
            ]
            if len(self._names):
                for name in np.flatnonzero(np.isin(hashed(words), self._names)):
                    terms[name] = words[name]
        return [self._same.get(term, term) for term in terms] if self._same else terms

    def _whys(self, words: list[str], terms: list[str], language: str) -> np.ndarray:
        whys = np.zeros(len(words), np.uint8)
        if not self.settings.items:
            whys[:] = [flaw(word) for word in words]
            whys[are_function_words(words, terms, language) & (whys != Why.NUMBER)] = Why.FUNCTION
            # Another language's function word is dropped too, unless it is a word in this one, like English "war".
            for other in {"en", *self.plan.languages} - {language}:
                foreign = np.flatnonzero(are_function_words(words, words, other) & (whys == Why.KEPT))
                native = look_up([words[i] for i in foreign], language)
                borrowed = [lemma is None or lemma in ("the", "of") for lemma in native]  # known from English titles
                whys[foreign[borrowed]] = Why.FUNCTION
        return self._overruled(whys, terms)

    def _overruled(self, whys: np.ndarray, terms: list[str]) -> np.ndarray:
        for listed, why in ((self.kept, Why.KEPT), (self._stopped, Why.STOPPED)):
            if listed:
                whys[[term in listed for term in terms]] = why
        return whys

    def _by_language(self, scanned: Scan) -> tuple[Scan, list[list[str]]]:
        """Give each passage the language that knows most of its words, and each language its own forms."""
        languages, n = self.plan.languages, len(scanned.forms)
        if len(languages) == 1:
            return scanned, [scanned.forms[FIRST_FORM:]]
        passages, votes = scanned.passage_of_tokens(), []
        for language in languages:
            words = self._spellings(scanned.forms, language)
            function = are_function_words(words, words, language)
            known = function | np.array([lemma is not None for lemma in look_up(words, language)])
            # Function words weigh a little more, but alone never outvote the main language: "war" stays English.
            weights = np.where(known, 1 + function * 0.4, 0)
            votes.append(np.bincount(passages, weights[scanned.ids], len(scanned.starts) - 1))
        leads = np.array(votes, np.float64)
        leads[0] += 0.5
        keys = np.where(scanned.ids < FIRST_FORM, 0, leads.argmax(axis=0)[passages] * n) + scanned.ids
        used = np.bincount(keys, minlength=n * len(languages)) > 0
        used[:FIRST_FORM] = True
        rows = used.reshape(-1, n)[:, FIRST_FORM:]
        blocks = [[scanned.forms[FIRST_FORM + i] for i in np.flatnonzero(row)] for row in rows]
        forms = [""] * FIRST_FORM + [form for block in blocks for form in block]
        return replace(scanned, forms=forms, ids=(used.cumsum(dtype=np.int32) - 1)[keys]), blocks

    @cached_property
    def _phrases(self) -> list[Phrase]:
        return list({phrase.terms: phrase for phrase in (*self.plan.phrases, *self._typed_phrases)}.values())

    @cached_property
    def _tree(self) -> tuple[dict[str, int], np.ndarray, np.ndarray]:
        """For `join_phrases`: each term's part, each part's first node, and the nodes, with phrases counted from 1."""
        parts = {term: i for i, term in enumerate(sorted({t for phrase in self._phrases for t in phrase.terms}))}
        paths = {phrase.terms[:size] for phrase in self._phrases for size in range(len(phrase.terms) + 1)}
        nodes = {path: i for i, path in enumerate(sorted(paths, key=lambda path: (len(path), path)))}
        tree = np.zeros((len(nodes), 5), np.int32)
        tree[1:, 2] = [parts[path[-1]] for path in nodes if path]
        for parent, family in groupby(list(nodes)[1:], key=lambda path: path[:-1]):
            children = list(family)
            tree[nodes[parent], :2] = nodes[children[0]], nodes[children[-1]] + 1
        for number, phrase in enumerate(self._phrases, 1):
            tree[nodes[phrase.terms], 3:] = number, phrase.strength
        return parts, np.array([*(nodes.get((term,), 0) for term in parts), 0], np.int32), tree

    def _join_phrases(self, reading: Reading) -> None:
        """Make each phrase that occurs one token, with a form and an entry of its own."""
        part_of, first_nodes, tree = self._tree
        scanned = reading.scan
        parts = np.array([part_of.get(term, -1) for term in reading.terms], np.int32)[reading.entries]
        first_steps = first_nodes[parts]

        def join(first: int, last: int) -> np.ndarray:
            tokens = slice(scanned.starts[first], scanned.starts[last])
            found = join_phrases(scanned.ids[tokens], scanned.gaps[tokens], first_steps, parts, tree)
            found[:, 0] += tokens.start
            return found

        heads, numbers = np.concatenate(over_rows(join, scanned.starts, PARTS)).T
        # A phrase has two forms, by the case of its first word, which tells whether it is a name.
        keys = 2 * (numbers - 1) + reading.capitals[scanned.ids[heads]]
        used = np.bincount(keys, minlength=1) > 0
        scanned.ids[heads] = len(reading.entries) + (used.cumsum() - 1)[keys]
        numbers, capitals = np.divmod(np.flatnonzero(used), 2)
        numbers, new_entries = np.unique(numbers, return_inverse=True)
        phrases = [self._phrases[number] for number in numbers]
        reading.entries = np.concatenate([reading.entries, len(reading.terms) + new_entries.astype(np.int32)])
        reading.capitals = np.concatenate([reading.capitals, capitals == 1])
        terms = [self._term(phrase.terms) for phrase in phrases]
        reading.spellings += [phrase.shown for phrase in phrases]
        reading.terms += terms
        reading.whys = np.concatenate([reading.whys, self._overruled(np.zeros(len(terms), np.uint8), terms)])
