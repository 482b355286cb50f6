"""Texts with some of their tokens taken out, for models that read whole sentences."""

import html
import re
from itertools import pairwise

import numpy as np
import pyarrow as pa

from topicexplorer.text.reader import Reading
from topicexplorer.text.scan import buffers
from topicexplorer.text.settings import Why

REMOVED = (Why.MARKUP, Why.LINK, Why.QUOTED, Why.JUNK, Why.BOILERPLATE, Why.REDACTION, Why.STOPPED)
# Punctuation between removed tokens goes with them, as in XX/XX/XXXX.
_HOLE = re.compile(r"\0[\W_]*")


def masked_texts(texts: pa.LargeStringArray, reading: Reading, unwanted: np.ndarray) -> list[str]:
    """Remove clutter, stop words and the `unwanted` entries. A text that has none is returned as it is."""
    data, offsets = buffers(texts)
    entries, places = reading.located()
    begins, ends = places[(unwanted | np.isin(reading.whys, REMOVED))[entries]].T
    sizes = ends - begins
    data = data.copy()
    data[np.repeat(begins - (sizes.cumsum() - sizes), sizes) + np.arange(sizes.sum())] = 0
    holed = (str(data.data[start:end], "utf-8", "replace") for start, end in pairwise(offsets.tolist()))
    return [html.unescape(" ".join(_HOLE.sub(_rest, text).split()) if "\0" in text else text) for text in holed]


def _rest(hole: re.Match[str]) -> str:
    return " " + hole[0].rpartition("\0")[2]
