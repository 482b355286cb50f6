"""Run every benchmark, each in a process of its own: python -m benchmarks CORPORA"""

import subprocess
import sys

NAMES = (
    "lda",
    "models",
    "ibp",
    "semantic",
    "reading",
    "quality",
    "search",
    "recommend",
    "layout",
    "curation",
    "scale",
    "pages",
    "endurance",
)

failed = [
    name for name in NAMES if subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *sys.argv[1:2]]).returncode
]
sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)
