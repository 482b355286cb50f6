"""Do names survive a refit, and is a new subject noticed?"""

from pathlib import Path

import numpy as np

from benchmarks.harness import arguments, load, scratch, show
from topicexplorer import Project


def refit(corpora: Path) -> None:
    rows = []
    for seed in range(5):
        project = Project.create(scratch(), corpora / "20ng.jsonl.gz").fit(k=20, seed=seed)
        for topic_id in project.topics()["topic_id"]:
            project.rename(topic_id, f"name {topic_id}")
        before = project.documents()["topic_label"]
        after = project.fit(k=30, seed=seed + 100).documents()["topic_label"]
        carried = [label for label in project.topics()["label"] if label.startswith("name ")]
        same = [float((before[after == label] == label).mean()) for label in carried if (after == label).any()]
        doubtful = len(project.doubtful_matches())
        rows.append(
            {
                "seed": seed,
                "names carried": len(carried),
                "to confirm": doubtful,
                "same documents, least": min(same),
                "median": float(np.median(same)),
            }
        )
    show(
        "20ng: 20 named topics refitted at K=30. Same documents: the part of a name's documents that had it before",
        rows,
    )


def novelty(corpora: Path) -> None:
    posts, rows = load(corpora, "20ng").sample(frac=1, random_state=0), []
    for subject in ("sci.space", "sci.med", "rec.sport.hockey", "talk.politics.mideast"):
        rest, own = posts[posts["label"] != subject], posts[posts["label"] == subject]
        project = Project.create(scratch(), rest[4000:], "text").fit(k=20)
        batches = {
            f"2,000 known and 200 {subject}": posts.loc[[*rest.index[:2000], *own.index[:200]]],
            "2,000 known": rest[2000:4000],
            "rec.motorcycles alone": rest[:4000].query("label == 'rec.motorcycles'"),
        }
        for name, batch in batches.items():
            proposals = "; ".join(", ".join(proposal.words[:4]) for proposal in project.review(batch).proposals)
            rows.append({"fitted without": subject, "batch": name, "proposed": proposals or "nothing"})
    show("20ng: new subjects in a batch", rows)


CASES = {"refit": refit, "novelty": novelty}

if __name__ == "__main__":
    options = arguments(__doc__, list(CASES))
    for case in options.cases:
        CASES[case](options.corpora)
