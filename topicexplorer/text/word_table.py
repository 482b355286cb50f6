"""The table of every word seen, kept or dropped."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from topicexplorer.text.scan import as_arrow
from topicexplorer.text.settings import EXPLANATIONS, Why
from topicexplorer.text.surveys import Survey

MOST_FORMS = 12


def word_table(survey: Survey, shown: dict[str, str], left_out: dict[str, int]) -> pd.DataFrame:
    """`shown` has the word for each kept term, and `left_out` the Why for each that a frequency filter dropped."""
    rows = survey.rows.sort_by([("count", "descending"), ("spelling", "ascending")])
    terms = rows["term"].to_pylist()
    filtered = [Why.KEPT if term in shown else left_out.get(term, Why.COMMON) for term in terms]
    own = rows["why"].to_numpy()
    whys = np.where(own == Why.KEPT, filtered, own)
    keys = [shown[term] if why == Why.KEPT else term for term, why in zip(terms, whys.tolist(), strict=True)]
    table = pa.table({"key": as_arrow(keys), "why": whys, **{c: rows[c] for c in ("spelling", "count", "documents")}})
    table = table.group_by(["key", "why"], use_threads=False).aggregate(
        [("spelling", "list"), ("count", "sum"), ("documents", "sum")]
    )
    kept = pc.equal(table["why"], int(Why.KEPT))
    forms = table["spelling_list"]
    frame = pa.table(
        {
            "word": pc.if_else(kept, table["key"], pc.list_element(forms, 0)),
            "forms": pc.binary_join(pc.list_slice(forms, 0, MOST_FORMS), pa.scalar(", ", pa.large_string())),
            "count": table["count_sum"],
            "documents": table["documents_sum"],
            "kept": kept,
            "why": pa.array([EXPLANATIONS[why] for why in Why]).take(table["why"]),
        }
    )
    return frame.sort_by([("count", "descending"), ("word", "ascending")]).to_pandas()
