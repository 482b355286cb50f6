"""Questions that take several fits to answer: how many topics, which come back, and which model predicts best."""

import time
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from topicexplorer import quality
from topicexplorer.curation import health, naming
from topicexplorer.curation.sample import Sample
from topicexplorer.curation.topics import Topics
from topicexplorer.errors import UserError
from topicexplorer.models import MODELS, model_class
from topicexplorer.models.fit import Fit
from topicexplorer.models.fold_in import as_distributions
from topicexplorer.progress import Progress, part
from topicexplorer.project.stages import stage
from topicexplorer.project.training import Trainer
from topicexplorer.store import Store, digest, pack, unpack

if TYPE_CHECKING:
    from topicexplorer.models.base import TopicModel

RERUNS = 4


@dataclass
class Sweep:
    """The numbers of topics tried so far. `top_words` has a few words for each topic at each number."""

    trials: list[dict[str, float | None]] = field(default_factory=list)
    top_words: dict[int, list[str]] = field(default_factory=dict)
    lineage: list[dict[str, float]] = field(default_factory=list)
    best: int = 0
    coarser: int | None = None
    finer: int | None = None
    reason: str = ""
    finished: bool = False


def _study_data(trainer: Trainer, progress: Progress) -> tuple[sp.csr_matrix, dict[str, np.ndarray], bool]:
    """The training data, or a sample of a huge collection's; and whether it is the whole."""
    if not trainer.collection.huge:
        return *trainer.data(progress), True
    sample, masked = Sample.of(trainer.collection, trainer.counting), trainer.masked
    inputs = sample.inputs(
        trainer.collection, lambda b: {} if masked is None else {"embeddings": b.embeddings(trainer.counting, masked)}
    )
    return sample.matrix, inputs, False


def sweep_key(trainer: Trainer, seed: int) -> str:
    return digest("sweep", trainer.key(1, seed))


def stored_sweep(store: Store, key: str) -> Sweep | None:
    stored = store.find(key)
    return unpack(stored["sweep"], Sweep) if stored else None


def run_sweep(trainer: Trainer, seed: int, progress: Progress) -> Sweep:
    """Try several numbers of topics. Each fit is cached, and the summary is stored as it grows."""
    if model_class(trainer.name).chooses_k:
        raise UserError(f"{MODELS[trainer.name].title} finds the number of topics itself, so there is nothing to try.")
    store, key, words = trainer.collection.store, sweep_key(trainer, seed), trainer.counting.vocabulary.words
    if (found := stored_sweep(store, key)) and found.finished:
        return found
    counts, inputs, whole = _study_data(trainer, part(progress, 0, 0))
    done, title = 0.0, ""

    def note(share: float, preview: Any = None, /) -> None:
        nonlocal done
        stage(progress, 0, 1, title)(done := share)

    def fit(matrix: sp.csr_matrix, k: int, seed: int, **given: np.ndarray) -> "TopicModel":
        nonlocal title
        title, still_here = f"Trying {k} topics", stage(progress, done, done, f"Trying {k} topics")
        start, model = time.perf_counter(), trainer.estimator(k, seed)
        if whole and matrix.shape == counts.shape:

            def train() -> dict[str, np.ndarray]:
                model.fit(matrix, progress=still_here, **given)
                return trainer.as_fit(model, time.perf_counter() - start).arrays()

            return Fit.from_arrays("", store.cached(trainer.key(k, seed), train)).estimator
        return model.fit(matrix, progress=still_here, **given)

    trials, found = list[quality.Trial](), Sweep()
    overall = as_distributions(trainer.counting.vocabulary.frequencies + 1)
    for trial in quality.search_k(counts, fit, note, seed=seed, **inputs):
        trials = sorted([*trials, trial], key=lambda each: each.k)
        choice, measures = quality.recommend(trials), ("k", "coherence", "perplexity", "diversity", "stability")
        found.trials = [{name: getattr(each, name) for name in measures} for each in trials]
        weights = as_distributions(trial.model.components_, trial.model.signed)
        found.top_words[trial.k] = [", ".join(words[w] for w in naming.distinctive(row, overall, 5)) for row in weights]
        found.lineage = quality.lineage(trials).to_dict("records")
        found.best, found.reason = choice.best.k, choice.reason
        found.coarser, found.finer = (other.k if other else None for other in (choice.coarser, choice.finer))
        store.save(key, {"sweep": pack(found)})
    found.finished = True
    store.save(key, {"sweep": pack(found)})
    return found


def _trainer_like(topics: Topics, fit: Fit) -> Trainer:
    """For `fit`'s model and settings, on the present rows and words."""
    settings = {name: value for name, value in fit.info.parameters.items() if name != "random_state"}
    return Trainer(topics.collection, topics.counting, fit.info.model, settings)


def check_stability(topics: Topics, progress: Progress) -> None:
    """Refit with other seeds, on nine tenths of the documents each, and store how often each component comes back."""
    if health.stability(topics) is not None:
        return
    trainer, asked = _trainer_like(topics, topics.fit), topics.fit.info.parameters
    counts, inputs, _ = _study_data(trainer, part(progress, 0, 0))
    others = []
    for run in range(RERUNS):
        seed = (asked["random_state"] + 1 + run) % 2**32
        rows = np.sort(np.random.default_rng(seed).permutation(counts.shape[0])[counts.shape[0] // 10 :])
        step = stage(progress, run / RERUNS, (run + 1) / RERUNS, f"Refit {run + 1} of {RERUNS}")
        model = trainer.estimator(min(asked["n_components"], len(rows)), seed)
        model.fit(counts[rows], progress=step, **{name: values[rows] for name, values in inputs.items()})
        others.append(as_distributions(model.components_, model.signed))
    own = topics.labeller.distributions[: topics.fit.info.k]
    topics.store.save(health.reruns_key(topics), {"stability": quality.stability(own, others)}, keep=True)


def fit_name(fit: Fit) -> str:
    return f"{MODELS[fit.info.model].title}, {fit.info.k} topics, seed {fit.info.parameters['random_state']}"


def comparison_key(topics: Topics, fits: list[Fit], folds: int) -> str:
    return digest("comparison", topics.collection.key, topics.counting.key, sorted(fit.key for fit in fits), folds)


def stored_comparison(topics: Topics, fits: list[Fit], folds: int) -> pd.DataFrame | None:
    stored = topics.store.find(comparison_key(topics, fits, folds))
    return pd.DataFrame(unpack(stored["table"], list)) if stored else None


def compare(topics: Topics, fits: list[Fit], folds: int, progress: Progress) -> pd.DataFrame:
    """Train each fit's model again on the same part of the present rows, and score them on the rest."""
    if (known := stored_comparison(topics, fits, folds)) is not None:
        return known
    fitters, embeddings, comparing = dict[str, Any](), {}, stage(progress, 0, 1, "Comparing fits")
    counts, _, whole = _study_data(Trainer(topics.collection, topics.counting, "lda"), progress)
    for fit in fits:
        trainer, asked, name = _trainer_like(topics, fit), fit.info.parameters, fit_name(fit)
        name += f" ({len(fitters) + 1})" if name in fitters else ""
        model = trainer.estimator(asked["n_components"], asked["random_state"])
        fitters[name] = lambda matrix, model=model, **inputs: type(model)(**model.get_params()).fit(matrix, **inputs)
        if model.needs_embeddings:
            own, inputs, _ = _study_data(trainer, part(progress, 0, 0))
            embeddings[name] = inputs["embeddings"][np.diff(own.indptr) > 0] if whole else inputs["embeddings"]
    table = quality.compare(counts, fitters, folds, progress=comparing, embeddings=embeddings)
    topics.store.save(comparison_key(topics, fits, folds), {"table": pack(table.to_dict("records"))})
    return table
