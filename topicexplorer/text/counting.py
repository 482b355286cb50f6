"""From texts to a vocabulary and tokens: plan on a sample, survey everything, filter, encode."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from topicexplorer.progress import Progress, part, silent
from topicexplorer.text.boilerplate import find_boilerplate, mark_boilerplate
from topicexplorer.text.filters import fewest_documents
from topicexplorer.text.languages import detect
from topicexplorer.text.phrases import find_phrases
from topicexplorer.text.plan import Plan
from topicexplorer.text.reader import ACRONYMS, Reader, Reading
from topicexplorer.text.scan import Scan, Texts, as_arrow, buffers, hashed, numbered, scan
from topicexplorer.text.settings import TextSettings
from topicexplorer.text.surveys import entry_sums, reader_for, survey_of
from topicexplorer.text.vocabulary import Tokens, Vocabulary

# A larger sample finds rarer phrases and boilerplate, and takes longer.
SAMPLE_BYTES = 5_000_000
DEFAULTS = TextSettings()


def count(texts: Texts, settings: TextSettings = DEFAULTS, progress: Progress = silent) -> tuple[Vocabulary, Tokens]:
    """Learn the vocabulary of a collection that fits in memory, and encode it."""
    texts = as_arrow(texts)
    progress(0.0)
    plan = make_plan(texts, settings)
    reading = reader_for(plan).read(texts, progress=part(progress, 0.2, 0.6))
    progress(0.8)
    vocabulary = Vocabulary.from_survey(survey_of(reading), plan)
    tokens = vocabulary.tokens_of(reading, texts)
    progress(1.0)
    return vocabulary, tokens


def make_plan(texts: Texts, settings: TextSettings = DEFAULTS) -> Plan:
    """Decide languages, boilerplate, names and phrases from SAMPLE_BYTES of these texts, drawn at random."""
    if settings.items:
        return Plan(settings, (settings.language or "en",))
    sample = scan(_sample(as_arrow(texts)), settings)
    boilerplate = find_boilerplate(sample) if settings.drop_boilerplate else []
    if boilerplate:
        mark_boilerplate(sample, np.array(boilerplate, np.uint64))
    plan = Plan(settings, detect(sample, settings.language), tuple(boilerplate), acronyms=_acronyms(sample))
    reading = Reader(plan).understand(sample)
    if names := _names(reading, plan):
        plan = replace(plan, names=tuple(hashed([reading.spellings[entry] for entry in names]).tolist()))
        for entry in names:
            reading.terms[entry] = reading.spellings[entry]
    if not settings.phrases:
        return plan
    return replace(plan, phrases=find_phrases(reading, fewest_documents(settings, len(sample.starts) - 1)))


def _sample(texts: pa.LargeStringArray) -> pa.LargeStringArray:
    sizes = np.diff(buffers(texts)[1])
    if sizes.sum() <= SAMPLE_BYTES:
        return texts
    # Of a few huge documents, take the beginnings of all.
    longest = max(SAMPLE_BYTES // len(texts), SAMPLE_BYTES // 200)
    order = np.random.default_rng(0).permutation(len(texts))
    chosen = np.sort(order[: 1 + sizes[order].clip(max=longest).cumsum().searchsorted(SAMPLE_BYTES)])
    if sizes[chosen].max() <= longest:
        return texts.take(chosen)
    return as_arrow([texts[i].as_py()[:longest] for i in chosen])


def _acronyms(sample: Scan) -> tuple[str, ...]:
    """Those written in capitals far more often than shouting explains."""
    counts = dict(zip(sample.forms, np.bincount(sample.ids, minlength=len(sample.forms)).tolist(), strict=True))

    def capital_share(*words: str) -> float:
        capitals = sum(counts.get(word, 0) for word in words)
        return capitals / (1 + capitals + sum(counts.get(word.lower(), 0) for word in words))

    shouting = capital_share("THE", "AND", "TO", "IS")
    return tuple(word for word in ACRONYMS if counts.get(word, 0) >= 3 and capital_share(word) > 0.03 + 5 * shouting)


def _names(sample: Reading, plan: Plan) -> list[int]:
    """Entries that are mostly capitalised while the other forms of their term are not: "Windows" and "window"."""
    if not plan.settings.word_forms:
        return []
    term_ids = numbered(sample.terms)[1]
    (_, _, inside, capitals), _ = entry_sums(sample, term_ids)
    others_inside, others_capitals = (np.bincount(term_ids, sums)[term_ids] - sums for sums in (inside, capitals))
    found = np.flatnonzero((capitals >= 3) & (capitals > 0.7 * inside) & (others_capitals < 0.4 * others_inside))
    return [entry for entry in found.tolist() if sample.spellings[entry] != sample.terms[entry]]
