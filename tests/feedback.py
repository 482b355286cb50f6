"""Made-up customer feedback. Row n is about subject n mod the number of subjects."""

import numpy as np
import pandas as pd

SUBJECTS = {
    "delivery": "parcel courier delivery tracking driver doorstep package depot van postcode shipment neighbour",
    "billing": "invoice refund charge payment card fee receipt bank subscription discount price statement",
    "login": "password login account reset username browser screen crash update token email session",
    "garden": "tomato compost seedling greenhouse shovel hedge lawn fertiliser tulip weed orchard soil",
}
JOINS = ["and the", "but my", "with a", "for the", "then our", "so that", "on this"]


def feedback(rows=90, subjects=("delivery", "billing", "login"), seed=0, first_id=1, month=3):
    rng = np.random.default_rng(seed)

    def comment(subject):
        words = rng.choice(SUBJECTS[subject].split(), 7, replace=False)
        return "The " + " ".join(f"{word} {rng.choice(JOINS)}" for word in words[:-1]) + f" {words[-1]}."

    return pd.DataFrame(
        {
            "id": [f"{n:04}" for n in range(first_id, first_id + rows)],
            "date": [f"2026-{month + 3 * n // rows:02}-{1 + n % 28:02}" for n in range(rows)],
            "region": rng.choice(["North", "Süd"], rows),
            "votes": rng.integers(0, 50, rows).astype(str),
            "comment": [comment(subjects[n % len(subjects)]) for n in range(rows)],
        }
    )


def topic_about(project, subject):
    """The id of the kept topic whose top word is the subject's."""
    table = project.topics().query("status == 'kept'")
    return int(table["topic_id"][table["top_words"].str.split(",").str[0].isin(SUBJECTS[subject].split())].iloc[0])
