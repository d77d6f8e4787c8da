"""The first rows are processor time for one replicate, with its share of writing the folder. The peer is the
loop a user would write: scikit-learn's AdaBoost with depth-1 trees, the margin loss and the O-term in numpy,
and the error on 100,000 test points. A sweep brackets the error, and by default draws 10,000 test points as
well. The rows for two workers are wall-clock time for a whole call, starting the workers included, and need
two idle cores.
"""

import time
from collections.abc import Iterator
from functools import partial
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import AdaBoostClassifier

import simulations as sim
from benchmarks.timing import Timing, seconds
from simulations.truth.interval import clopper_pearson

THETAS, DELTAS = np.linspace(0.01, 0.5, 50), np.array([0.01, 0.05, 0.1])
USUAL = {
    "distribution": sim.TwoNorm(),
    "booster": sim.AdaBoost(n_rounds=1000),
    "m": 1000,
    "theta": THETAS,
    "delta": DELTAS,
}
TINY = {"distribution": sim.Stripes(), "booster": sim.AdaBoost(n_rounds=5), "m": 50, "test_size": 100}


def into_folder(**arguments: Any) -> pd.DataFrame:
    with TemporaryDirectory() as folder:
        return sim.sweep(**arguments, out=folder, progress=False)


def wall_clock(**arguments: Any) -> float:
    return seconds(partial(into_folder, **arguments), warm=False, clock=time.perf_counter)


def users_loop(m: int, rounds: int) -> tuple[np.ndarray, float]:
    (X, y), (X_test, y_test) = sim.TwoNorm().sample(m, seed=0), sim.TwoNorm().sample(100_000, seed=1)
    model = AdaBoostClassifier(n_estimators=rounds).fit(X, y)
    loss = np.mean((y * model.decision_function(X) / 2)[:, None] <= THETAS, axis=0)
    values = loss + np.sqrt((7 * np.log(np.e * m / 7) ** 2 / THETAS**2 - np.log(DELTAS[:, None])) / m)
    return values, 1 - model.score(X_test, y_test)


def run() -> Iterator[Timing]:
    for m, rounds, replicates, target in ((1000, 1000, 200, 700), (10_000, 200, 50, 400)):
        grid = USUAL | {"m": m, "booster": sim.AdaBoost(n_rounds=rounds)}
        table = into_folder(**grid, replicates=10)
        low, high = clopper_pearson(round(table["error_low"].mean() * 100_000), 100_000, 0.99)
        width = (table["error_high"] - table["error_low"]).max()
        job = f"a replicate: twonorm, m = {m:,}, {rounds} stumps, 50 θ, 3 δ"
        ours, bare = (
            seconds(partial(into_folder, **grid, **more, replicates=replicates), warm=False) / replicates
            for more in ({}, {"test_size": 0})
        )
        peer = seconds(partial(users_loop, m, rounds), warm=False)
        remark = f"guaranteed bracket {width:.1e} wide; the peer's 99% interval is {high - low:.1e}"
        yield Timing(job, ours, "scikit-learn loop", peer, target, remark)
        yield Timing(f"{job}, `test_size=0`", bare, "scikit-learn loop", peer)
    for name, grid in (
        ("700 such replicates at m = 1,000", USUAL | {"replicates": 700}),
        ("6,000 tiny fits in one cell", TINY | {"replicates": 6000}),
        ("6,000 tiny cells of one fit", TINY | {"m": range(20, 620), "d": range(1, 11), "replicates": 1}),
    ):
        into_folder(**grid | {"m": 50, "replicates": 1})
        yield Timing(
            f"two workers: {name}", wall_clock(**grid, n_jobs=2), "one worker", wall_clock(**grid), 1.8
        )
