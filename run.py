"""Make an environment in .venv, then open the app (`python run.py`) or run the tests (`python run.py test`)."""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
PYTHON = ROOT / ".venv" / ("Scripts/python.exe" if os.name == "nt" else "bin/python")

if not (3, 11) <= sys.version_info[:2] <= (3, 13):
    sys.exit(f"Topic Explorer needs Python 3.11 to 3.13, and this is {sys.version.split()[0]}.")

testing = sys.argv[1:2] == ["test"]
wanted = b"".join((ROOT / name).read_bytes() for name in ("requirements.txt", "pyproject.toml"))
installed = ROOT / ".venv" / ("installed-for-tests" if testing else "installed")
if not installed.exists() or installed.read_bytes() != wanted:
    print("Installing into .venv. This takes a few minutes, once.", flush=True)
    if not PYTHON.exists():
        venv.create(ROOT / ".venv", with_pip=True)
    if subprocess.call([PYTHON, "-m", "pip", "install", "--quiet", "-e", ".[test]" if testing else "."], cwd=ROOT):
        sys.exit("The installation failed. The messages above say why.")
    installed.write_bytes(wanted)

command = ["pytest", *sys.argv[2:]] if testing else ["topicexplorer", *sys.argv[1:]]
try:
    sys.exit(subprocess.call([PYTHON, "-m", *command], cwd=ROOT if testing else None))
except KeyboardInterrupt:
    sys.exit(130)
