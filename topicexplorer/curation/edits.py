"""The analyst's edits. Each reads the present `Topics`, changes a draft of its state, and says what it did."""

from collections.abc import Callable, Sequence
from typing import Concatenate

from topicexplorer.curation.state import NO_TOPIC, State
from topicexplorer.curation.topics import Topics
from topicexplorer.errors import UserError
from topicexplorer.wording import plural

Edit = Callable[Concatenate[Topics, State, ...], str]
LONGEST_LABEL = 200


def named(topics: Topics, topic_ids: Sequence[int]) -> str:
    """Some topics, for a sentence."""
    return " and ".join(f"“{topics.label(t)}”" for t in topic_ids) if len(topic_ids) < 3 else f"{len(topic_ids)} topics"


def _line(text: str, what: str) -> str:
    if not isinstance(text, str):
        raise UserError(f"A {what} is text, but this one is {text!r}.")
    if len(text) > LONGEST_LABEL:
        raise UserError(f"That {what} has {len(text):,} characters. Keep it to {LONGEST_LABEL}, and use the note.")
    return text.strip()


def rename(topics: Topics, state: State, topic_id: int, label: str) -> str:
    """A blank label brings back the suggested one."""
    state.change(topics.require(topic_id)).label = label = _line(label, "label")
    return f"Named topic {topic_id} “{label}”" if label else f"Cleared the name of topic {topic_id}"


def note(topics: Topics, state: State, topic_id: int, text: str) -> str:
    state.change(topics.require(topic_id)).note = str(text).strip()
    return f"Changed the note on {named(topics, [topic_id])}"


def merge(topics: Topics, state: State, *topic_ids: int) -> str:
    """The first topic takes in the others, and keeps its id. If it has no name yet, it takes one of theirs."""
    ids = list(dict.fromkeys(topics.require(topic_id, kept=True) for topic_id in topic_ids))
    if len(ids) < 2:
        raise UserError(f"Merging needs two or more different topics, but was given {list(topic_ids)}.")
    for strand, size in zip(topics.labeller.strands, topics.strand_shares(pruning=False).sum(axis=0), strict=True):
        if state.resolve(strand) in ids:
            state.change(strand).weight = float(size) + 1e-3
    for other in ids[1:]:
        state.change(other).merged_into = ids[0]
        state.change(ids[0]).label = state.topic(ids[0]).label or state.topic(other).label
    state.change(ids[0]).suggested = ""
    return f"Merged {named(topics, ids)}"


def prune(topics: Topics, state: State, *topic_ids: int) -> str:
    for topic_id in topic_ids:
        state.change(topics.require(topic_id)).pruned = True
    return f"Pruned {named(topics, topic_ids)}"


def restore(topics: Topics, state: State, *topic_ids: int) -> str:
    """Bring back topics that were pruned, or merged into another."""
    for topic_id in topic_ids:
        if state.topic(topic_id).merged_into:
            state.change(topic_id).merged_into = None
        else:
            state.change(topics.require(topic_id)).pruned = False
    return f"Restored {named(topics, topic_ids)}"


def group(topics: Topics, state: State, parent: str, *topic_ids: int) -> str:
    """A blank parent takes the topics out of their group."""
    for topic_id in topic_ids:
        state.change(topics.require(topic_id)).group = _line(parent, "group name")
    return f"Put {named(topics, topic_ids)} under “{parent}”" if parent else f"Ungrouped {named(topics, topic_ids)}"


def approve(topics: Topics, state: State, topic_id: int, approved: bool = True) -> str:
    state.change(topics.require(topic_id, kept=True)).approved = approved
    return f"{'Approved' if approved else 'Withdrew approval of'} {named(topics, [topic_id])}"


def remove_word(topics: Topics, state: State, topic_id: int, word: str) -> str:
    """The word leaves the topic's word lists and suggested label. No document's shares change."""
    (found,) = topics.counting.vocabulary.lookup([word])
    if found < 0:
        raise UserError(f"“{word}” is not one of the words that the model knows.")
    state.change(topics.require(topic_id)).removed_words.append(topics.words[found])
    state.change(topic_id).suggested = ""
    return f"Removed “{topics.words[found]}” from {named(topics, [topic_id])}"


def correct(topics: Topics, state: State, rows: Sequence[int], topic_id: int | None) -> str:
    """Give rows this topic, or none, whatever the model says."""
    target = NO_TOPIC if topic_id is None else topics.require(topic_id, kept=True)
    chosen = topics.require_rows(rows).tolist()
    state.corrections.update(dict.fromkeys(chosen, target))
    count = plural(len(chosen), "document")
    return f"Labelled {count} {named(topics, [target])}" if target else f"Took the label off {count}"


def set_rules(topics: Topics, state: State, topic_id: int, keywords: Sequence[str]) -> str:
    given = [keywords] if isinstance(keywords, str) else keywords
    cleaned = [word for word in (_line(keyword, "keyword") for keyword in given) if word.strip("* ")]
    state.change(topics.require(topic_id, kept=True)).rules = list(dict.fromkeys(cleaned))
    return f"Set the keywords of {named(topics, [topic_id])} to: {', '.join(cleaned) or 'none'}"


def pin(topics: Topics, state: State, topic_id: int, row: int, pinned: bool = True) -> str:
    topic, (row,) = state.change(topics.require(topic_id)), topics.require_rows(row).tolist()
    topic.quotes = [other for other in topic.quotes if other != row] + [row] * pinned
    return f"{'Pinned' if pinned else 'Unpinned'} a quote for {named(topics, [topic_id])}"


def set_threshold(topics: Topics, state: State, share: float | None) -> str:
    """With a share, a document also counts for every topic that is at least that much of it."""
    if share is not None and not 0.05 <= share <= 1:
        raise UserError(f"The share for a further label is {share!r}. It must be from 0.05 to 1, or None.")
    state.threshold = share and float(share)
    return f"Allowed further labels from {share:.0%} of a document" if share else "Went back to one label a document"


def judge(topics: Topics, state: State, topic_id: int, row: int, belongs: bool) -> str:
    state.change(topics.require(topic_id)).verdicts[int(row)] = belongs
    return f"Judged a document of {named(topics, [topic_id])} {'right' if belongs else 'wrong'}"


def answer_quiz(topics: Topics, state: State, topic_id: int, right: bool) -> str:
    state.change(topics.require(topic_id)).quiz.append(right)
    return f"{'Found' if right else 'Missed'} the odd word in {named(topics, [topic_id])}"


def set_idea(topics: Topics, state: State, rows: Sequence[int], together: bool = True) -> str:
    """Make rows one confirmed group of ideas, or set each apart."""
    chosen = topics.require_rows(rows).tolist()
    state.ideas.update(dict.fromkeys(chosen, max([0, *state.ideas.values()]) + 1 if together else 0))
    return f"Confirmed a group of {len(chosen)} ideas" if together else f"Took {len(chosen)} out of a group of ideas"


def set_folders(topics: Topics, state: State, count: int) -> str:
    if not 0 <= count <= 100:
        raise UserError(f"{count} folders cannot be made. Ask for 1 to 100, or 0 for none.")
    state.folders = int(count)
    return f"Sorted the documents into {count} folders" if count else "Removed the folders"
