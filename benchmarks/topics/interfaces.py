"""Commands and reading are timed by the wall clock, with every core. A command runs in a new process, with
Python's bytecode cached as pip leaves it, and kernels already compiled unless its row says otherwise. The
LightGBM script reads the same file, fits 200 stumps and plots their margins. Plots include drawing to PNG.
"""

import io
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pyarrow as pa
import seaborn as sns

import simulations as sim
from benchmarks.timing import Timing, seconds
from simulations.data.files import read_table

PYTHON = [sys.executable, "-c"]
MARGINLAB = [str(Path(sys.executable).with_name("marginlab"))]
LIGHTGBM_SCRIPT = """
import lightgbm, matplotlib.pyplot as plt, pandas as pd
y = (X := pd.read_csv("10000.csv")).pop("y")
model = lightgbm.LGBMClassifier(n_estimators=200, num_leaves=2, verbose=-1).fit(X, y)
plt.ecdf(y * model.predict(X, raw_score=True))
plt.savefig("margins.png")
"""


def command(words: list[str], folder: str, cold: bool = False) -> float:
    env = {name: value for name, value in os.environ.items() if not name.endswith("_NUM_THREADS")}
    # It would leave a checkout without the bytecode that the peer has.
    env.pop("PYTHONDONTWRITEBYTECODE", None)
    if cold:
        env["NUMBA_CACHE_DIR"] = tempfile.mkdtemp(dir=folder)
    job = partial(subprocess.run, words, cwd=folder, env=env, check=True, capture_output=True)
    return seconds(job, warm=not cold, clock=time.perf_counter, budget=0 if cold else 4)


def drawn(plot: Callable[[], Any]) -> float:
    def job() -> None:
        plot().figure.savefig(io.BytesIO())
        plt.close("all")

    return seconds(job)


def commands(folder: str) -> Iterator[Timing]:
    typer = command([*PYTHON, "import typer"], folder)
    yield Timing("`marginlab --help`", command([*MARGINLAB, "--help"], folder), "`import typer`", typer)
    for code in (
        "import theory, simulations",
        "from theory import bound",
        "from simulations import AdaBoost",
    ):
        yield Timing(f"`{code}`", command([*PYTHON, code], folder))
    line, script = "certify 10000.csv --label y --model adaboost", command([*PYTHON, LIGHTGBM_SCRIPT], folder)
    for cold, remark, target in ((False, "", 0.8), (True, ", nothing compiled", 0.3)):
        ours = command([*MARGINLAB, *line.split()], folder, cold)
        yield Timing(f"`marginlab {line}`{remark}", ours, "LightGBM script", script, target)
    for line in (
        "bound sfbl_vc --m 1e6 --d 7 --theta 0.5 --delta 0.05",
        "bound L+sqrt(d/m)/theta --m 1e6 --d 7 --theta 0.5 --delta 0.05",
        "conjecture sqrt(d/m)",
        *(f"certify 10000.csv --label y --model {name}" for name in ("compact", "forest", "pick-to-learn")),
        "certify 10000.csv --label y",
        "certify 100000.csv --label y",
        "verify --data spambase",
        "verify",
    ):
        yield Timing(f"`marginlab {line}`", command([*MARGINLAB, *line.split()], folder))
    yield Timing("`marginlab verify`, nothing compiled", command([*MARGINLAB, "verify"], folder, cold=True))


def files(folder: str) -> Iterator[Timing]:
    pa.set_cpu_count(os.cpu_count() or 1)
    for m, p in ((10**4, 20), (10**5, 20), (200, 5000)):
        X, y = sim.TwoNorm(p=p).sample(m, seed=0)
        path = Path(folder, f"{m}.csv")
        pd.DataFrame(X).add_prefix("x").assign(y=y).to_csv(path, index=False)
        ours, theirs = (
            seconds(read, clock=time.perf_counter)
            for read in (partial(read_table, path, "y"), partial(pd.read_csv, path))
        )
        job = f"read and check a CSV, {m:,} × {p + 1:,}"
        yield Timing(job, ours, "`pandas.read_csv`, no checks", theirs, 0.7)


def plots() -> Iterator[Timing]:
    for replicates in (200, 2000):
        grid = {"m": 100, "theta": np.linspace(0.02, 1, 50), "delta": [0.01, 0.05, 0.1]}
        table = sim.sweep("stripes", sim.AdaBoost(n_rounds=5), replicates=replicates, test_size=100, **grid)
        peer = drawn(partial(sns.lineplot, table, x="theta", y="value"))
        ours = drawn(partial(sim.plot.bound, table))
        yield Timing(f"`plot.bound`, {len(table):,} rows", ours, "`seaborn.lineplot`, one curve", peer, 2)
    for m in (10**5, 10**6):
        X, y = sim.TwoNorm().sample(m, seed=1)
        model = sim.AdaBoost(n_rounds=100).fit(X[:2000], y[:2000])
        yield Timing(f"`plot.margin_cdf`, m = {m:,}", drawn(partial(sim.plot.margin_cdf, model, X, y)))
        yield Timing(
            f"`plot.error_by_round`, m = {m:,}", drawn(partial(sim.plot.error_by_round, model, X, y))
        )


def run() -> Iterator[Timing]:
    with tempfile.TemporaryDirectory() as folder:
        yield from files(folder)
        yield from commands(folder)
    yield from plots()
