"""Which of a survey's terms make the vocabulary, and how each is shown."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from topicexplorer.errors import UserError
from topicexplorer.text.languages import content_words
from topicexplorer.text.reader import Reader
from topicexplorer.text.scan import as_arrow
from topicexplorer.text.settings import EXPLANATIONS, TextSettings, Why
from topicexplorer.text.surveys import SUMS, Survey, grouped

MOST_WORDS = 100_000
# A word must be in one more document for each of these sizes that the collection reaches.
SIZES = (50, 2_000, 10_000, 50_000, 200_000, 500_000, 1_000_000)
# From this many documents, words in more than this share of them go, if they are few among the words.
COMMON_FROM, COMMON_SHARE, FEW = 100, 0.5, 0.02
# The base form is shown unless another form is this many times as frequent.
BASE_FORM_BONUS = 3


@dataclass
class Verdicts:
    """The terms that only their frequency could keep out. Every array but `rows` and `term_ids` has a value a term."""

    rows: pa.Table
    term_ids: np.ndarray
    terms: pa.Array
    sums: dict[str, np.ndarray]
    whys: np.ndarray

    def shown(self, chosen: np.ndarray) -> list[str]:
        """For each of these terms, a spelling from the texts."""
        wanted = np.isin(self.term_ids, chosen)
        rows, term_ids = self.rows.filter(wanted), self.term_ids[wanted]
        is_base = pc.equal(rows["spelling"], rows["term"]).to_numpy()
        scores = rows["count"].to_numpy() * np.where(is_base, BASE_FORM_BONUS, 1)
        ranking = pa.table({"term": term_ids, "score": -scores, "spelling": rows["spelling"]})
        order = pc.sort_indices(ranking, [(name, "ascending") for name in ranking.column_names]).to_numpy()
        return list(rows["spelling"].take(order[term_ids[order].searchsorted(chosen)]).to_pylist())


def fewest_documents(settings: TextSettings, passages: int) -> int:
    return settings.min_documents or (1 if settings.items else 1 + sum(passages >= size for size in SIZES))


def judge(survey: Survey, reader: Reader) -> Verdicts:
    """Apply the frequency filters. Those that the analyst did not set give way before they empty the vocabulary."""
    settings, n = reader.settings, survey.passages
    rows = survey.rows.filter(survey.rows["why"].to_numpy() == Why.KEPT)
    terms, term_ids = grouped(rows["term"])
    sums = {name: np.bincount(term_ids, rows[name].to_numpy()).astype(np.int64) for name in SUMS}
    documents = sums["documents"]
    rare = documents < fewest_documents(settings, n)
    if settings.min_documents is None and rare.all():
        rare[:] = False
    common = documents > n * (settings.max_share or COMMON_SHARE)
    if settings.max_share is None and (settings.items or n < COMMON_FROM or common.sum() > FEW * (~rare).sum()):
        common[:] = False
    whys = np.select([rare, common], [Why.RARE, Why.COMMON], Why.KEPT).astype(np.uint8)
    if "zh" in reader.plan.languages and not settings.items:
        # Most characters left on their own are pieces of names and of new words.
        lone = pc.and_not(pc.equal(pc.utf8_length(terms), 1), pc.is_in(terms, as_arrow(list(content_words("zh")))))
        whys[lone.to_numpy(zero_copy_only=False) & (n >= COMMON_FROM)] = Why.SHORT
    kept = np.flatnonzero(whys == Why.KEPT)
    if len(kept) > MOST_WORDS and settings.min_documents is None:
        whys[kept[np.argsort(-documents[kept], kind="stable")[MOST_WORDS:]]] = Why.CROWDED
    whys[pc.is_in(terms, as_arrow(list(reader.kept))).to_numpy(zero_copy_only=False)] = Why.KEPT
    return Verdicts(rows, term_ids, terms, sums, whys)


def no_words_error(survey: Survey, verdicts: Verdicts, settings: TextSettings) -> UserError:
    """Say which filter left the vocabulary empty."""
    if np.isin(verdicts.whys, (Why.RARE, Why.COMMON)).any():
        rare, common = (int((verdicts.whys == why).sum()) for why in (Why.RARE, Why.COMMON))
        fewest = fewest_documents(settings, survey.passages)
        causes = [
            (rare, f"{rare:,} are in fewer than {fewest:,} documents", "lower the fewest documents (min_documents)"),
            (
                common,
                f"{common:,} are in more than {settings.max_share or COMMON_SHARE:.0%} of the documents",
                "raise the largest share of documents (max_share)",
            ),
        ]
        return UserError(
            f"No words are left: of {len(verdicts.whys):,} words in {survey.passages:,} documents, "
            f"{' and '.join(cause for n, cause, _ in causes if n)}. "
            f"To keep some, {' or '.join(remedy for n, _, remedy in causes if n)}."
        )
    if not len(survey.rows):
        return UserError(
            "No words are left: every document is blank, a non-answer, or only punctuation, markup and addresses. "
            "Check that the right column is chosen as the text."
        )
    rows = survey.rows.sort_by([("count", "descending")])
    examples = dict(zip(rows["why"].to_pylist()[::-1], rows["spelling"].to_pylist()[::-1], strict=True))
    reasons = ", ".join(f'{EXPLANATIONS[Why(why)]} ("{word}")' for why, word in sorted(examples.items()))
    remedy = (
        "Remove some stop words" if Why.STOPPED in examples else "Check that the right column is chosen as the text"
    )
    return UserError(f"No words are left: each was dropped as one of these: {reasons}. {remedy}, or add words to keep.")
