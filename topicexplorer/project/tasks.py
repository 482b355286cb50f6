"""What the worker can be asked to do."""

import tempfile
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from topicexplorer.curation import health
from topicexplorer.errors import UserError
from topicexplorer.explore.grouping import overlapping
from topicexplorer.explore.lookup import search_index
from topicexplorer.models import LDA  # noqa: F401  Loaded here, so that no job waits for scikit-learn.
from topicexplorer.progress import Progress
from topicexplorer.project.facade import Project
from topicexplorer.project.stages import stage
from topicexplorer.project.training import recommended_model
from topicexplorer.text.encoder import encoder_status, load_encoder


def fit(project: Project, progress: Progress, **request: Any) -> str:
    """With no model named, fits the recommended one, which gives way to LDA if it cannot be downloaded."""
    notice, recommended = "", not request.get("model")
    if recommended:
        stage(progress, 0, 0, "Counting words")(0)
        request["model"] = recommended_model(project.snapshot().collection, project.counting())[0]
    if request["model"] == "semantic":
        language = project.counting().language
        if not (status := encoder_status(language)).downloaded:
            stage(progress, 0, 0, f"Downloading the language model ({status.megabytes} MB, once only)")(0)
        try:
            load_encoder(language)
        except UserError:
            if not recommended:
                raise
            request["model"], notice = "lda", "The Semantic model could not be downloaded, so these are LDA's topics."
    project.fit(progress=progress, **request)
    stage(progress, 1, 1, "Checking the topics")(1)
    health.prepare(project.current)
    return notice


TASKS: dict[str, Callable[..., Any]] = {
    "fit": fit,
    "map": Project.map,
    "search": lambda project, progress: search_index(project.current),
    "ideas": lambda project, progress: overlapping(project.current, stage(progress, 0, 1, "Looking for overlaps")),
    "sweep": Project.sweep,
    "stability": Project.stability,
    "compare": Project.compare,
}


def run(task: str, folder: str, progress: Progress, arguments: dict[str, Any]) -> str:
    project = Project.open(folder)
    result = TASKS[task](project, progress=progress, **arguments)
    project.trim_cache()
    return result if isinstance(result, str) else ""


def warm_up(busy: Callable[[], bool]) -> None:
    """Take a toy project through the usual steps, which compiles or loads their kernels. Real jobs go first."""
    rng = np.random.default_rng(0)
    subjects = [[f"{first}{second}ton" for second in ("ba", "de", "ki", "mo", "pu")] for first in ("al", "or", "un")]
    texts = [f"the {' and the '.join(rng.choice(subjects[n % 3], 6))}" for n in range(90)]
    with tempfile.TemporaryDirectory() as folder:
        project = Project.create(folder, pd.DataFrame({"text": texts}), "text", language="en")
        steps = [lambda: project.fit(k=3, max_iter=40), project.warnings, project.map, lambda: project.search(texts[0])]
        for step in steps:
            while busy():
                time.sleep(0.1)
            step()
