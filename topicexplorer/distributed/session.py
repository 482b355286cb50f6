"""Starting Spark, and saying what is missing if it cannot start."""

import os
import shutil
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from topicexplorer.errors import UserError


def start(master: str) -> Any:
    if find_spec("pyspark") is None:
        raise UserError("Spark needs the pyspark package. Install it with: pip install 'pyspark>=4'")
    if not shutil.which("java", path=str(Path(os.environ["JAVA_HOME"], "bin")) if "JAVA_HOME" in os.environ else None):
        raise UserError("Spark needs Java 17 or later, and none was found. Install a JDK, or set JAVA_HOME to one.")
    # Rows cross as Arrow, so PySpark's doubts about pandas do not apply.
    warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas")
    import pyspark
    from pyspark.errors import PySparkException
    from pyspark.sql import SparkSession

    # One executor task has one core, and a Python worker is worth keeping for its loaded kernels.
    settings = {f"spark.executorEnv.{name}_NUM_THREADS": "1" for name in ("NUMBA", "OMP", "OPENBLAS")}
    settings |= {"spark.ui.enabled": "false", "spark.ui.showConsoleProgress": "false", "spark.log.level": "ERROR"}
    if master.startswith("local"):
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
        os.environ.setdefault("SPARK_HOME", str(Path(pyspark.__file__).parent))
        os.environ.setdefault("SPARK_SCALA_VERSION", "2.13")
        os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
        settings |= {"spark.driver.host": "127.0.0.1", "spark.executorEnv.PYTHONPATH": str(Path(__file__).parents[2])}
    try:
        return SparkSession.builder.master(master).appName("Topic Explorer").config(map=dict(settings)).getOrCreate()
    except PySparkException as error:
        raise UserError(f"Spark did not start ({error}). Check that Java is version 17 or later.") from error


@contextmanager
def explained_errors() -> Iterator[None]:
    """A user's mistake that an executor met comes back as that mistake, and not as a Java stack trace."""
    from py4j.protocol import Py4JJavaError
    from pyspark.errors import PySparkException

    try:
        yield
    except (PySparkException, Py4JJavaError) as error:
        lines = [line.strip() for line in str(error).splitlines() if line.strip()]
        ours = [line.partition(": ")[2] for line in lines if line.startswith("topicexplorer.") and ": " in line]
        if any("No module named 'topicexplorer'" in line for line in lines):
            ours = ["Topic Explorer is not installed on the executors. docs/scale.md says how to send it there."]
        raise UserError(ours[0] if ours else f"Spark failed: {' '.join(lines[:2])[:500]}") from error
