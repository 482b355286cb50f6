"""What goes with these items?"""

import numpy as np
import streamlit as st

from topicexplorer.curation.colours import colour
from topicexplorer.explore import lookup
from topicexplorer.ui import widgets, working
from topicexplorer.ui.literal import tag
from topicexplorer.wording import percent

topics = working.topics_or_stop("Recommend")
commonest = [topics.words[item] for item in np.argsort(-topics.counting.vocabulary.document_counts, kind="stable")]
basket = st.multiselect("An item, or a whole basket", commonest, commonest[:1])
with st.spinner("Learning what goes together…"):
    found = lookup.recommend(topics, basket, 12).fillna({"topic_id": 0, "topic_label": ""})
st.subheader("Goes with it" if len(basket) == 1 else "Add to this basket" if basket else "Popular items")
with st.container(width=900):
    widgets.bars(
        (tag(row.item), f"{percent(row.score)} · {row.topic_label}".strip(" ·"), [(row.score, colour(row.topic_id))])
        for row in found.itertuples()
    )
st.caption("The chance that each is the next item, and the topic that links it to the basket.")
