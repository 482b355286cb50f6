"""Where the app's script, its Streamlit settings and the bundled data are."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
ROOT = _PACKAGE / "shipped" if (_PACKAGE / "shipped").is_dir() else _PACKAGE.parent
"""Inside the package when installed from a wheel; the top of a checkout otherwise."""
APP = ROOT / "app.py"
SAMPLE = ROOT / "data" / "state_of_the_union.parquet"
GENERAL_MODEL = ROOT / "data" / "general_english.topics"
