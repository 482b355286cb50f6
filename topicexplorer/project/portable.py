"""`Model`: curated topics away from their project."""

from pathlib import Path
from typing import IO, Any, Self

import pandas as pd

from topicexplorer.curation.curated import CuratedModel
from topicexplorer.export.model_file import read_model
from topicexplorer.export.spreadsheet import write_csv
from topicexplorer.project.arrivals import labelled
from topicexplorer.project.creating import Sources
from topicexplorer.project.facade import Text
from topicexplorer.store import replacing


class Model:
    def __init__(self, curated: CuratedModel) -> None:
        self.curated = curated

    @classmethod
    def open(cls, file: Path | str | IO[bytes]) -> Self:
        """A file that `export("model", ...)` wrote, or "general" for the ready-made English model."""
        return cls(read_model(file))

    def topics(self) -> pd.DataFrame:
        rows = [(t, self.curated.label(t), self.curated.top_words(t)) for t in self.curated.kept]
        return pd.DataFrame(rows, columns=["topic_id", "label", "top_words"])

    def apply(self, data: Sources, text: Text = None, details: bool = False) -> pd.DataFrame:
        """The rows, followed by their labels."""
        return pd.concat(labelled(self.curated, data, text, details), ignore_index=True)

    def apply_to_file(self, data: Sources, file: Path | str, text: Text = None) -> None:
        """Like `apply`, to a CSV file and a batch at a time."""
        with replacing(Path(file)) as opened:
            write_csv(labelled(self.curated, data, text, details=True), opened)

    def apply_on_spark(self, rows: Any, text: Text = None) -> Any:
        """Like `apply`, from one Spark DataFrame to another."""
        from topicexplorer.project.on_spark import apply_rows

        return apply_rows(self.curated, rows, text)
