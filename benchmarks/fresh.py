"""Time a script in a process of its own, imports and all."""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.harness import timed


def in_fresh_process(script: str, given: np.ndarray) -> tuple[float, np.ndarray]:
    """The script finds `np` and `given` defined, and leaves an array in `result`."""
    with TemporaryDirectory() as folder:
        source, target = Path(folder, "given.npy"), Path(folder, "result.npy")
        np.save(source, given)
        whole = f"import sys, numpy as np\ngiven = np.load(sys.argv[1])\n{script}\nnp.save(sys.argv[2], result)"
        seconds, _ = timed(lambda: subprocess.run([sys.executable, "-c", whole, source, target], check=True))
        return seconds, np.load(target)
