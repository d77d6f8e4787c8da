"""A checked grid: which fits to make and what to ask of each. A bad or oversized one is refused at once."""

from __future__ import annotations

import hashlib
import platform
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property
from importlib.metadata import version
from itertools import product
from math import prod
from numbers import Real
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import simulations
import theory
from simulations.base_classes.base import BaseClass
from simulations.base_classes.half_spaces import HalfSpaces
from simulations.base_classes.intervals import Intervals
from simulations.boosters.estimator import MAX_ROUNDS, Booster
from simulations.data.distribution import MAX_VALUES
from simulations.sweeps.journal import Name
from simulations.trials.fitting import Replicate
from simulations.trials.identity import digest
from simulations.trials.inputs import Model, Source, listed_sources
from theory.checks import listed, probability, whole_number
from theory.claim import Claim, as_claim
from theory.numerics.evaluation import DELTA, THETA, Variable

LIMITS = {"cells": 10**6, "fits": 10**7, "rows for each fit": 10**6, "rows": 10**9}
MAX_M, MAX_TEST_SIZE = 10**18, 10**9
BEST = "best"
"""In place of a θ: the one at which each bound is least, in each replicate."""
LIBRARIES = ("marginlab", "numpy", "scipy", "numba", "scikit-learn", "sympy", "pandas", "pyarrow")


class Cell(NamedTuple):
    """Positions in the plan's lists of sources and models, and a sample size."""

    source: int
    model: int
    m: int


_version = cache(version)


@cache
def _code_versions() -> dict[str, str]:
    """A checkout keeps its version number from commit to commit, so the source has a digest too."""
    roots = [Path(package.__path__[0]) for package in (theory, simulations)]
    text = "".join(file.read_text(encoding="utf-8") for root in roots for file in sorted(root.rglob("*.py")))
    source = hashlib.sha256(text.encode()).hexdigest()[:12]
    return {"marginlab": version("marginlab"), "source": source, "numpy": np.__version__}


@dataclass(frozen=True, eq=False)
class Plan:
    """Every combination of a source, a model and an m, each fitted ``replicates`` times."""

    sources: list[Source]
    models: list[Model]
    sizes: list[int]
    thetas: list[float | None]
    """In increasing order, and then None if the best θ is asked for."""
    deltas: list[float]
    claims: list[Claim]
    replicates: int
    test_size: int
    tol: float
    seed: int
    spec_text: str | None = None
    """The TOML file that it came from, if any."""
    code: dict[str, str] = field(default_factory=_code_versions)

    @property
    def n_cells(self) -> int:
        return len(self.sources) * len(self.models) * len(self.sizes)

    @property
    def n_fits(self) -> int:
        return self.n_cells * self.replicates

    @property
    def rows_per_fit(self) -> int:
        return len(self.claims) * len(self.deltas) * len(self.thetas)

    @property
    def n_rows(self) -> int:
        return self.n_fits * self.rows_per_fit

    @property
    def is_built_in(self) -> bool:
        """Whether it runs no code but marginlab's."""
        return all(part.is_built_in for parts in (self.sources, self.models) for part in parts)

    @property
    def settings(self) -> dict[str, Any]:
        """What all the fits of one folder share."""
        return {"seed": self.seed, "test_size": self.test_size, "tol": self.tol}

    def cells(self) -> Iterator[Cell]:
        """Largest samples first, so that workers end on short fits and finish together."""
        for m, source, model in product(self.sizes[::-1], range(len(self.sources)), range(len(self.models))):
            yield Cell(source, model, m)

    def queries(self) -> list[tuple[str, str, float, float | None]]:
        """The bound, kind, δ and θ of each of a fit's rows."""
        return [(c.name, c.kind, *point) for c in self.claims for point in product(self.deltas, self.thetas)]

    def describe(self, cell: Cell) -> tuple[str, str, str, int, int]:
        """A cell's distribution, booster, base, m and p, as the table gives them."""
        source, model = self.sources[cell.source], self.models[cell.model]
        return source.identity.label, model.identity.label, model.base_identity.label, cell.m, source.p

    def replicate(self, cell: Cell, number: int) -> Replicate:
        return Replicate(self.sources[cell.source], cell.m, number, self.seed)

    @cached_property
    def names(self) -> dict[tuple[str, str], Name]:
        """What each label stands for, by role and label."""
        names = [Name("distribution", *s.identity, s.parameters) for s in self.sources]
        for model in self.models:
            own = model.parameters["booster"] | {"n_rounds": model.n_rounds}
            names.append(Name("booster", *model.identity, own))
            if model.base_identity.label:
                names.append(Name("base", *model.base_identity, model.parameters["base"]))
        names += [Name("bound", claim.name, digest(claim.definition), None) for claim in self.claims]
        found: dict[tuple[str, str], Name] = {}
        for name in names:
            if found.setdefault(name[:2], name).digest != name.digest:
                raise ValueError(f"two different values of {name.role} are both called {name.label}")
        return found

    def run(self) -> dict[str, Any]:
        """The grid and the versions of the code that runs it, for the manifest."""
        labels: dict[str, list[str]] = {"distribution": [], "booster": [], "base": [], "bound": []}
        for role, label in self.names:
            labels[role].append(label)
        labels["bounds"] = labels.pop("bound")
        thetas = [BEST if theta is None else theta for theta in self.thetas]
        grid = {"m": self.sizes, "theta": thetas, "delta": self.deltas, "replicates": self.replicates}
        versions = {"python": platform.python_version(), **{name: _version(name) for name in LIBRARIES}}
        for package in sorted(
            {type(m.booster).__module__.partition(".")[0] for m in self.models} - {"sklearn"}
        ):
            if number := getattr(sys.modules.get(package), "__version__", None):
                versions[package] = str(number)
        spec = {**labels, **grid, **self.settings, "toml": self.spec_text}
        return {"spec": spec, "versions": versions | self.code}

    def check_code(self) -> None:
        """On a worker: refuse to work for a caller whose fits may differ from those made here."""
        if (here := _code_versions()) != self.code:
            raise ValueError(
                f"a worker has {here}, but the sweep was started with {self.code}. Install the same code "
                "everywhere, and restart both the workers and this process"
            )


def make_plan(
    *,
    distribution: Any,
    booster: Any,
    base: Any,
    d: Any,
    n_rounds: Any,
    m: Any,
    theta: Any,
    delta: Any,
    bounds: Any,
    replicates: Any,
    test_size: Any,
    tol: Any,
    seed: Any,
) -> Plan:
    """The plan for the arguments of ``sweep``. A value that is listed twice counts once."""
    if base is not None and d is not None:
        raise ValueError("give base or d, not both: d is shorthand for a base class of that VC dimension")
    distributions = listed_sources(distribution)
    boosters, bases = listed("booster", booster), listed("base", base) if d is None else listed("d", d)
    ms, thetas, deltas = listed("m", m), listed("theta", theta), listed("delta", delta)
    bounds, counts = listed("bounds", bounds), listed("n_rounds", n_rounds)
    replicates = whole_number("replicates", replicates, 1, LIMITS["fits"])
    _check_size([distributions, boosters, bases, counts, ms], replicates, [bounds, thetas, deltas])

    sources = list({source.identity: source for source in map(Source.of, distributions)}.values())
    if d is not None:
        bases = classes_of_dimension([whole_number("d", value, 1, MAX_M) for value in bases], sources)
    if n_rounds is not None:
        counts = [whole_number("n_rounds", count, 1, MAX_ROUNDS) for count in counts]
    models = [Model.of(*choice) for choice in product(boosters, bases, counts)]
    is_best = [isinstance(value, str) and value == BEST for value in thetas]
    plain_thetas = [value for value, best in zip(thetas, is_best, strict=True) if not best]
    plan = Plan(
        sources=sources,
        models=list({(model.identity, model.base_identity): model for model in models}.values()),
        sizes=sorted({whole_number("m", value, 1, MAX_M) for value in ms}),
        thetas=[*(_levels(THETA, plain_thetas) if plain_thetas else []), *[None] * any(is_best)],
        deltas=_levels(DELTA, deltas),
        claims=list({(claim.name, claim.definition): claim for claim in map(as_claim, bounds)}.values()),
        replicates=replicates,
        test_size=whole_number("test_size", test_size, 0, MAX_TEST_SIZE),
        tol=probability("tol", tol),
        seed=whole_number("seed", seed, 0, 2**128),
    )
    first = plan.models[0].identity.label
    if (base is not None or d is not None) and not any(model.base_identity.label for model in plan.models):
        raise ValueError(f"{first} has a class of its own, so base and d do not apply")
    if n_rounds is not None and not any(model.n_rounds for model in plan.models):
        raise ValueError(f"{first} has no rounds, so n_rounds does not apply")
    for source in plan.sources:
        _check_source(source, plan)
    for model in plan.models:
        if isinstance(model.booster, Booster):
            try:
                model.booster.check_parameters()
            except ValueError as error:
                raise ValueError(
                    f"{model.identity.label} with {model.base_identity.label}: {error}"
                ) from None
    plan.names  # noqa: B018 (it refuses two things of one name)
    return plan


def classes_of_dimension(dimensions: list[int], sources: list[Source]) -> list[BaseClass]:
    """Intervals on the line, and half-spaces on the first d − 1 features off it."""
    fewest = min(sources, key=lambda source: source.p)
    if all(source.p == 1 for source in sources):
        return [Intervals(vc_dimension=d) for d in dimensions]
    if max(dimensions) > fewest.p + 1:
        raise ValueError(
            f"d = {max(dimensions)} takes half-spaces on {max(dimensions) - 1} features, but "
            f"{fewest.identity.label} has {fewest.p}"
        )
    return [HalfSpaces(n_features=d - 1) for d in dimensions]


def _check_size(cell_axes: list[list[Any]], replicates: int, row_axes: list[list[Any]]) -> None:
    cells, rows_per_fit = prod(map(len, cell_axes)), prod(map(len, row_axes))
    counts = [cells, cells * replicates, rows_per_fit, cells * replicates * rows_per_fit]
    for (what, limit), count in zip(LIMITS.items(), counts, strict=True):
        if count > limit:
            raise ValueError(f"the grid has {count:,} {what}, and the limit is {limit:,}: split the sweep")


def _check_source(source: Source, plan: Plan) -> None:
    label, m = source.identity.label, plan.sizes[-1]
    source.require_test_rows(m)
    if source.is_data:
        if any(model.is_adversary for model in plan.models):
            raise ValueError(f"an adversary needs a distribution, and {label} is a data set")
    elif m * source.p > MAX_VALUES and not all(model.is_adversary for model in plan.models):
        raise ValueError(
            f"m = {m:,} points of {label} pass the limit of {MAX_VALUES:,} values in one sample. Only an "
            "adversary, which draws counts, goes further"
        )


def _levels(variable: Variable, values: list[Any]) -> list[float]:
    """A value outside the domain, such as the 0 that starts a range of θ, gets rows marked not applicable."""
    for value in values:
        if isinstance(value, bool) or not isinstance(value, Real) or not np.isfinite(float(value)):
            raise ValueError(f"{variable.keyword} takes finite numbers, not {value!r:.60}")
    levels = np.unique(np.array(values, dtype=float) + 0.0)  # Adding 0 turns -0 into 0.
    if not variable.allows(levels).any():
        raise variable.refusal(levels[0])
    return levels.tolist()
