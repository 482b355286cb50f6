"""Everything that leaves the product as a file."""

from dataclasses import dataclass
from importlib import import_module
from typing import IO, TYPE_CHECKING, Any

from topicexplorer.errors import UserError

if TYPE_CHECKING:
    from topicexplorer.curation.topics import Topics


@dataclass(frozen=True)
class Export:
    """`writer` is "module.function" in this package, and is called with the topics and a binary file."""

    writer: str
    suffix: str
    title: str
    help: str


EXPORTS = {
    "workbook": Export(
        "workbook.write_workbook", "xlsx", "Excel workbook", "Codebook, coded rows, trends, groups, quotes and method."
    ),
    "report": Export("report.write_report", "html", "Report", "One page for a manager, to read offline or print."),
    "documents": Export(
        "tables.write_documents", "csv", "Your rows, labelled", "Every row as it came, with its topic."
    ),
    "topics": Export("tables.write_topics", "csv", "Topic labels", "A row a topic: label, words, size and coherence."),
    "words": Export("tables.write_words", "csv", "Word weights", "The hundred heaviest words of each topic."),
    "ideas": Export("tables.write_ideas", "csv", "Groups of ideas", "Duplicate and overlapping entries, by group."),
    "model": Export(
        "model_file.write_model", "topics", "Model", "Your topics and labels, with no documents, to label other data."
    ),
    "gensim": Export("exchange.write_gensim", "gensim", "For gensim", "Open it with LdaModel.load."),
    "pyldavis": Export("exchange.write_pyldavis", "json", "For pyLDAvis", "The arguments of pyLDAvis.prepare."),
}


def write(kind: str, topics: "Topics", file: IO[bytes], **options: Any) -> None:
    if kind not in EXPORTS:
        raise UserError(f"There is no export called {kind!r}. Choose one of: {', '.join(EXPORTS)}, project.")
    module, function = EXPORTS[kind].writer.split(".")
    getattr(import_module(f"{__name__}.{module}"), function)(topics, file, **options)
