"""Read a TOML spec: the arguments of ``sweep``, with objects given by name or by import path."""

from __future__ import annotations

import inspect
import pkgutil
import re
import sys
import tomllib
from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import product
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

import theory
from simulations.adversaries.hadamard import BiasedCoin, FairCoin, HadamardBlocks, UnseenPoints
from simulations.adversaries.instance import InstanceAdversary
from simulations.adversaries.numbered import NumberedDistribution, Tabulated
from simulations.adversaries.search import SearchAdversary
from simulations.adversaries.subsets import CouponCollector, Memorizing
from simulations.adversaries.switches import RarestPoints, SwitchedCoins
from simulations.base_classes.grid import Grid
from simulations.data.bundled import DATASETS, load
from simulations.sweeps.plan import LIMITS, Plan, make_plan
from simulations.sweeps.running import sweep
from simulations.trials import Adversary
from simulations.trials.registry import BASE_CLASSES, BOOSTERS, DISTRIBUTIONS
from theory.bounds.base import Bound
from theory.checks import listed, look_up, whole_number
from theory.orders.order import Order

ADVERSARIES: dict[str, type[Adversary]] = {
    kind.__name__.lower(): kind for kind in (InstanceAdversary, SearchAdversary)
}
INSTANCES: dict[str, type[NumberedDistribution]] = {
    kind.__name__.lower(): kind
    for kind in (
        HadamardBlocks,
        UnseenPoints,
        Memorizing,
        FairCoin,
        BiasedCoin,
        CouponCollector,
        SwitchedCoins,
        RarestPoints,
        Tabulated,
    )
}
ROLES: dict[str, tuple[Mapping[str, Any], tuple[str, ...]]] = {
    "distribution": ({**DISTRIBUTIONS, **INSTANCES, **{name: name for name in DATASETS}}, ("sample",)),
    "booster": ({**BOOSTERS, **ADVERSARIES}, ("fit", "trial")),
    "base": (BASE_CLASSES, ("learner",)),
    "grid": ({make.__name__: make for make in (Grid.declared, Grid.from_ranges)}, ()),
}
"""For each key that takes an object: the known names, and the methods of which an imported class has one."""
OTHER_ROLE: tuple[Mapping[str, Any], tuple[str, ...]] = ({}, ("fit", "sample"))


def read_spec(path: Path) -> tuple[Plan, Any]:
    """The plan in a TOML file, and its ``n_jobs`` or None. Modules and data files are found beside it."""
    try:
        text = path.read_text(encoding="utf-8-sig")
        spec = tomllib.loads(text)
    except ValueError as error:
        raise ValueError(f"{path} is not TOML: {error}") from None
    defaults = inspect.signature(sweep).parameters
    arguments = {name: defaults[name].default for name in inspect.signature(make_plan).parameters}
    for key in spec:
        look_up("key", key, {**arguments, "n_jobs": None})
    n_jobs = spec.pop("n_jobs", None)
    if absent := [key for key in arguments if arguments[key] is inspect.Parameter.empty and key not in spec]:
        raise ValueError(f"{path} needs a value for {' and '.join(absent)}")
    sys.path.extend({str(path.parent.resolve()), str(Path.cwd())}.difference(sys.path))
    for key, given in spec.items():
        if key in ROLES:
            given = [made for entry in listed(key, given) for made in objects(key, entry, path.parent)]
        elif key == "bounds":
            given = [_bound(entry) for entry in listed(key, given)]
        elif key in ("m", "d", "n_rounds", "theta", "delta") and isinstance(given, dict):
            given = _called(_spaced, key, given)
            given = np.round(given) if key not in ("theta", "delta") else given
        arguments[key] = given
    return replace(make_plan(**arguments), spec_text=text), n_jobs


def _spaced(start: float, stop: float, count: int, log: bool = False) -> list[float]:
    """Rounded to 12 digits, so that a finer range meets the values of a coarser one."""
    count = whole_number("count", count, 1, LIMITS["rows for each fit"])
    if log and not (start > 0 and stop > 0):
        raise ValueError("a range with log = true needs a positive start and stop")
    return [float(f"{value:.12g}") for value in (np.geomspace if log else np.linspace)(start, stop, count)]


def objects(role: str, entry: Any, folder: Path) -> list[Any]:
    """One object, or with ``vary`` one for each combination of the parameters' values."""
    if not isinstance(entry, dict):
        return [_object(role, {"name": entry})]
    if role == "distribution" and "file" in entry:
        options = {key: value for key, value in entry.items() if key != "file"}
        return [_called(load, "a data file", {"name_or_path": folder / str(entry["file"]), **options})]
    fixed = dict(entry)
    varied = fixed.pop("vary", {})
    if not isinstance(varied, dict) or varied.keys() & fixed.keys():
        raise ValueError(
            "vary takes a table of parameters that are not set beside it, as in vary.p = [2, 20]"
        )
    choices = [listed(name, values) for name, values in varied.items()]
    if prod(map(len, choices)) > LIMITS["cells"]:
        raise ValueError(f"vary gives more than {LIMITS['cells']:,} combinations, which is the limit")
    return [_object(role, fixed | dict(zip(varied, values, strict=True))) for values in product(*choices)]


def _object(role: str, entry: dict[str, Any]) -> Any:
    given = dict(entry)
    name = given.pop("name", None)
    if not isinstance(name, str):
        raise ValueError(f'{role} takes a name, or a table with one such as {{ name = "..." }}, not {entry}')
    known, methods = ROLES.get(role, OTHER_ROLE)
    if ":" in name or "." in name or not known:
        found = _imported(name)
        # Only a class of the right sort is ever called, so that a spec is not a way to run any function.
        callable_here = isinstance(found, type) and any(hasattr(found, method) for method in methods)
    else:
        found = look_up(role, name, {**known, **_by_class_name(known, name)})
        callable_here = callable(found)
    if callable_here:
        return _called(found, name, {key: _parameter(key, value) for key, value in given.items()})
    if given:
        raise ValueError(
            f"{name} is not a class for {role} that takes parameters, but was given {', '.join(given)}. "
            "In TOML, the sweep's own keys must stand above the first [table]"
        )
    return found


def _by_class_name(known: Mapping[str, Any], name: str) -> dict[str, Any]:
    """A class may also go by its name in Python."""
    named = {getattr(found, "__name__", None): found for found in known.values()}
    return {name: named[name]} if name in named else {}


def _parameter(key: str, value: Any) -> Any:
    if key == "base" and isinstance(value, dict) and "vary" in value:
        raise ValueError("to vary a base class, give it a [[base]] table of its own, outside the booster's")
    if isinstance(value, dict) and ("name" in value or key in ROLES):
        return _object(key, value)
    if value == "None":
        return None
    return _object(key, {"name": value}) if key == "base" else value


def _bound(entry: Any) -> Any:
    if isinstance(entry, dict):
        return _called(_conjecture if "formula" in entry else _order, "an entry of bounds", entry)
    is_import = isinstance(entry, str) and re.fullmatch(r"(?!\d)\w+(?:[.:](?!\d)\w+)+", entry)
    return _imported(entry) if is_import else entry


def _conjecture(
    formula: str,
    name: str | None = None,
    where: Any = (),
    minimize: str | None = None,
    all_theta: bool = True,
) -> Bound:
    return theory.conjecture(formula, name=name, where=where, minimize=minimize, all_theta=all_theta)


def _order(order: str, constant: float = 1) -> Order:
    """The O-term of a named bound, or a formula, with a chosen constant."""
    found = _bound(order)
    if isinstance(found, str):
        found = theory.bound(found) if found.isidentifier() else Order(found)
    if not isinstance(found, Bound | Order):
        raise ValueError(f"order takes a bound's name or a formula, not {order!r}")
    return (found.order if isinstance(found, Bound) else found).with_constant(constant)


def _imported(name: str) -> Any:
    try:
        return pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise ValueError(f"cannot import {name!r}, which should read 'module:Name': {error}") from None


def _called(make: Callable[..., Any], name: str, given: dict[str, Any]) -> Any:
    parameters = inspect.signature(make).parameters
    if not any(found.kind is found.VAR_KEYWORD for found in parameters.values()):
        for key in given:
            if key not in parameters and key in inspect.signature(make_plan).parameters:
                raise ValueError(
                    f"{name} takes no {key}. The sweep's own keys must stand above the first [table]"
                )
            look_up(f"parameter of {name}", key, parameters)
    try:
        return make(**given)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name}: {error}") from None
