"""Compare models on the same held-out documents."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from topicexplorer.errors import UserError
from topicexplorer.models.fold_in import as_distributions
from topicexplorer.progress import Progress, silent
from topicexplorer.quality.cooccurrence import document_npmi
from topicexplorer.quality.held_out import Split, paired_gap, perplexity, splits, surprise
from topicexplorer.quality.sweeping import Fitter
from topicexplorer.quality.weights import diversity, mean_available, top_words

if TYPE_CHECKING:
    from topicexplorer.models.base import TopicModel

FEWEST_TESTED = 5
COLUMNS = ["model", "topics", "perplexity", "coherence", "diversity", "worse_by", "low", "high", "p_value", "verdict"]


@dataclass
class _Record:
    """One model's results, fold by fold."""

    scores: list[dict[str, float]] = field(default_factory=list)
    surprises: list[np.ndarray] = field(default_factory=list)
    blank_because: str = ""

    def add(self, model: "TopicModel", split: Split, counts: sp.csr_matrix) -> None:
        top = top_words(as_distributions(model.components_, model.signed))
        coherence = mean_available(document_npmi(top, counts))
        self.scores.append({"topics": len(top), "coherence": coherence, "diversity": diversity(top)})
        if model.probabilistic and not model.needs_embeddings:
            self.surprises.append(surprise(model, split))
        else:
            self.blank_because = "No perplexity: this model does not predict words."


def compare(
    counts: sp.csr_matrix,
    fitters: Mapping[str, Fitter],
    folds: int = 1,
    seed: int = 0,
    progress: Progress = silent,
    embeddings: Mapping[str, np.ndarray] | None = None,
) -> pd.DataFrame:
    """One row a model, in the order given. Each is refitted by `fitter(training_counts)` on every fold.

    A model named in `embeddings` is also handed `embeddings=`, the training rows of its array. `worse_by` is how
    much higher a model's perplexity is than the best (0.02 is 2%), and `low` to `high` is its 95% interval.
    The interval and `p_value` allow for the number of comparisons (Bonferroni).
    """
    counts = sp.csr_matrix(counts)
    if not 1 <= folds <= counts.shape[0]:
        raise UserError(f"folds is {folds!r}. It must be from 1 to the number of documents, {counts.shape[0]:,}.")
    parts = splits(counts, folds, np.random.default_rng(seed))
    tokens = np.concatenate([split.tokens for split in parts])
    if (tested := np.count_nonzero(tokens)) < FEWEST_TESTED:
        raise UserError(
            f"Only {tested} documents could be held out to test the models on, and at least {FEWEST_TESTED} are "
            "needed. Add documents, or use cross-validation."
        )
    records = {name: _Record() for name in fitters}
    for fold, split in enumerate(parts):
        training = counts[split.train]
        for position, (name, fitter) in enumerate(fitters.items()):
            progress((fold + position / len(fitters)) / folds)
            inputs = {"embeddings": embeddings[name][split.train]} if embeddings and name in embeddings else {}
            try:
                records[name].add(fitter(training, **inputs), split, counts)
            except UserError as error:
                records[name].blank_because = f"Could not be fitted without the held-out documents. {error}"
    progress(1)
    surprises = {name: np.concatenate(each.surprises) for name, each in records.items() if not each.blank_because}
    rows = [
        {"model": name, **pd.DataFrame(record.scores).mean().to_dict()}
        | (_against_best(name, surprises, tokens) if name in surprises else {"verdict": record.blank_because})
        for name, record in records.items()
    ]
    table = pd.DataFrame(rows, columns=COLUMNS)
    return table.assign(topics=table["topics"].astype(float).round().astype("Int64"))


def _against_best(name: str, surprises: dict[str, np.ndarray], tokens: np.ndarray) -> dict[str, Any]:
    from scipy.special import stdtr, stdtrit

    best = min(surprises, key=lambda each: surprises[each].sum())
    row: dict[str, Any] = {"perplexity": perplexity(surprises[name], tokens)}
    if name == best:
        return row | {"verdict": "Predicts unseen words best." if len(surprises) > 1 else "Nothing to test it against."}
    gap, error = paired_gap(surprises[name], surprises[best], tokens)
    freedom, rivals = np.count_nonzero(tokens) - 1, len(surprises) - 1
    margin = stdtrit(freedom, 1 - 0.025 / rivals) * error
    p_value = min(1, 2 * rivals * stdtr(freedom, -gap / max(error, 1e-12)))
    worse_by, low, high = np.expm1([gap, gap - margin, gap + margin])
    if p_value >= 0.05:
        verdict = f"No clear difference from {best}."
    elif worse_by < 0.01:
        verdict = f"Predicts worse than {best}, but by under 1%, which another seed could change."
    else:
        verdict = f"Predicts worse than {best}, by {worse_by:.1%} (likely {low:.1%} to {high:.1%})."
    return row | {"worse_by": worse_by, "low": low, "high": high, "p_value": p_value, "verdict": verdict}
