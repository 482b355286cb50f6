"""What was done, in words that let someone else do it again."""

import shlex

from topicexplorer import __version__
from topicexplorer.curation.topics import Topics
from topicexplorer.models import MODELS, model_class
from topicexplorer.text import LANGUAGES, TextSettings


def command(topics: Topics) -> str:
    """The command that reproduces the fit, before any edit."""
    info, recipe, columns = topics.fit.info, topics.counting.recipe, topics.collection.columns
    text, usual = recipe.text, TextSettings()
    settings = model_class(info.model).settings()
    changed = {n: v for n, v in info.parameters.items() if n in settings and v != settings[n].default}
    options = {
        "--text": recipe.columns.text,
        "--id": [columns.id],
        "--date": [columns.date],
        "--split": [None if recipe.columns.items else recipe.columns.split],
        "--where": [f"{name}={value}" for name, values in (recipe.where or {}).items() for value in values],
        "--language": [text.language],
        "--stop-word": text.stop_words,
        "--keep-word": text.keep_words,
        "--synonyms": [",".join(group) for group in text.synonyms],
        "--non-answer": () if text.non_answers == usual.non_answers else text.non_answers or [""],
        "--min-documents": [text.min_documents],
        "--max-share": [text.max_share],
        "--model": [info.model],
        "--set": [f"{name}={value}" for name, value in changed.items() if name != "n_components"],
        "-k": [info.parameters["n_components"]],
        "--seed": [info.parameters["random_state"]],
    }
    switches = {
        "--baskets": recipe.columns.items,
        "--stack": recipe.columns.stack,
        "--no-word-forms": not text.word_forms,
        "--no-phrases": not text.phrases,
        "--keep-boilerplate": not text.drop_boilerplate,
    }
    given = [
        word for name, values in options.items() for value in values if value is not None for word in (name, str(value))
    ]
    start = ["topicexplorer", "fit", "INPUT", "--project", "DIR"]
    return shlex.join([*start, *given, *(name for name, on in switches.items() if on)])


def method(topics: Topics) -> dict[str, str]:
    collection, state, labels, vocabulary = topics.collection, topics.state, topics.labels, topics.counting.vocabulary
    said = [state.topic(topic_id) for topic_id in topics.ids]
    edits = {
        "topics named": sum(bool(topic.label) for topic in said),
        "pruned": sum(topic.pruned for topic in said),
        "merged into others": sum(bool(topic.merged_into) for topic in state.topics.values()),
        "made by splitting or from words and documents": sum(len(step.made) for step in state.steps),
        "with keyword rules": len(state.rules()),
        "documents labelled by the analyst": len(state.corrections),
    }
    counted = "its main topic"
    counted += f", and for any other that is at least {state.threshold:.0%} of it" if state.threshold else ""
    sources = ", ".join(dict.fromkeys(part.name for part in collection.parts))
    sample = f" They are a random sample of {collection.sample_of:,}." if collection.sample_of else ""
    languages = ", ".join(LANGUAGES.get(code, code) for code in vocabulary.languages)
    return {
        "Data": f"{len(collection):,} rows from {sources}.{sample} {topics.answers:,} have an answer.",
        "Rows with no topic": "; ".join(f"{why}: {n:,}" for why, n in labels.unlabelled().items()) or "None.",
        "Text": f"Column {', '.join(topics.counting.recipe.columns.text)}; {languages or 'items'}; "
        f"{len(vocabulary.words):,} different words counted.",
        "Model": f"{MODELS[topics.fit.info.model].title} with {topics.fit.info.k} topics.",
        "Sizes": f"A document counts once for {counted}. Percentages are of the documents that have an answer. "
        "Mean share is a topic's average part of a document.",
        "Edits": "; ".join(f"{name}: {count:,}" for name, count in edits.items() if count) or "None.",
        "To reproduce the fit": "Use the same model file." if topics.fit.info.borrowed else command(topics),
        "Software": f"Topic Explorer {__version__}",
    }
