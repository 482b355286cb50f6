"""Topic Explorer. Start it with `topicexplorer`, or `streamlit run app.py` in a checkout."""

from topicexplorer.ui.shell import run

run()
