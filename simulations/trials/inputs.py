"""What a trial samples from and what it fits, from whatever a user passes."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, clone

from simulations.base_classes.base import BaseClass
from simulations.boosters.estimator import Booster, training_set
from simulations.data import custom
from simulations.data.bundled import DATASETS, load
from simulations.data.distribution import Distribution
from simulations.data.schema import Schema, as_table, count_repeats, split_rows
from simulations.trials import Adversary
from simulations.trials.identity import Identity, Parameter, flat_parameters
from simulations.trials.registry import BASE_CLASSES, BOOSTERS, DISTRIBUTIONS
from theory.checks import listed, look_up

DistributionLike: TypeAlias = (
    "Distribution | Callable[..., Any] | str | tuple[ArrayLike | pd.DataFrame, ArrayLike] | Source"
)
BoosterLike: TypeAlias = BaseEstimator | Adversary | str
NO_BASE = Identity("", "")
ROUND_PARAMETERS = ("n_rounds", "n_estimators", "max_iter")
"""What our boosters and other libraries' call the number of rounds."""


@dataclass(frozen=True, eq=False)
class DataSet:
    """Rows that each replicate splits at random: m of them to train on, and the rest to test on."""

    X: Any
    y: NDArray[Any]

    @classmethod
    def of(cls, X: Any, y: Any) -> DataSet:
        """Check the rows once, so that a fault in them is not reported by every fit."""
        sample, classes, _ = training_set(Schema.of(X), X, y, None)
        count_repeats(X, y)  # Refuses copied rows, which would stand on both sides of a split.
        return cls(as_table(X) if hasattr(X, "columns") else sample.X, classes[sample.codes])

    @property
    def n_features(self) -> int:
        return self.X.shape[1]

    @cached_property
    def n_classes(self) -> int:
        return len(pd.unique(self.y))

    @cached_property
    def has_missing(self) -> bool:
        return bool(np.any(pd.isna(self.X)))

    def split(self, m: int, rng: np.random.Generator) -> list[tuple[Any, NDArray[Any]]]:
        """The training rows and the test rows, drawn without replacement."""
        return [(self.X.take(rows, axis=0), self.y[rows]) for rows in split_rows(len(self.y), [m], rng)]


@dataclass(frozen=True, eq=False)
class Source:
    """A distribution or a data set."""

    law: Any
    identity: Identity

    @classmethod
    def of(cls, given: Any) -> Source:
        """From a distribution, its name, the name of a bundled data set, or (X, y)."""
        if isinstance(given, Source):
            return given
        if isinstance(given, str):
            known = look_up("distribution or data set", given, {**DISTRIBUTIONS, **DATASETS})
            return cls._of_rows(given, *load(given)) if given in DATASETS else cls.of(_made(known))
        if _is_data_set(given):
            return cls._of_rows(None, *given)
        law = custom.as_distribution(given)
        return cls(law, Identity.of(law))

    @classmethod
    def _of_rows(cls, name: str | None, X: Any, y: Any) -> Source:
        rows = DataSet.of(X, y)
        digest = Identity.of(rows).digest
        return cls(rows, Identity(name or f"data({len(rows.y)}×{rows.n_features})#{digest[:8]}", digest))

    @property
    def p(self) -> int:
        return int(self.law.n_features)

    @property
    def is_data(self) -> bool:
        return isinstance(self.law, DataSet)

    @property
    def is_built_in(self) -> bool:
        """Whether sampling runs no code of the user's."""
        return custom.is_built_in(self.law)

    @cached_property
    def parameters(self) -> dict[str, Parameter]:
        return {} if self.is_data else flat_parameters(self.law)

    def require_test_rows(self, m: int) -> None:
        if self.is_data and m >= (rows := len(self.law.y)):
            raise ValueError(f"m = {m:,} leaves no test rows: {self.identity.label} has {rows:,} rows in all")


@dataclass(frozen=True, eq=False)
class Model:
    """An unfitted estimator with its base class in place, or an adversary."""

    booster: Any
    identity: Identity
    base_identity: Identity = NO_BASE

    @classmethod
    def of(cls, booster: Any, base: Any = None, n_rounds: int | None = None) -> Model:
        """From a booster or its name. ``base`` and ``n_rounds`` override those of a booster that has them."""
        if isinstance(booster, str):
            booster = _made(look_up("booster", booster, BOOSTERS))
        fits = hasattr(booster, "fit") and hasattr(booster, "get_params")
        if isinstance(booster, type) or not (fits or isinstance(booster, Adversary)):
            raise ValueError(
                "booster must be an estimator such as AdaBoost(), a name or an adversary, "
                f"not {booster!r:.60}"
            )
        if n_rounds is not None and (name := _round_parameter(booster)):
            booster = clone(booster).set_params(**{name: n_rounds})
        if not isinstance(booster, Booster):
            return cls(booster, NO_BASE).identified()
        base = booster._base() if base is None else base
        if isinstance(base, str):
            base = _made(look_up("base class", base, BASE_CLASSES))
        if not isinstance(base, BaseClass):
            raise ValueError(f"base must be a base class such as Stumps(), not {base!r:.60}")
        return cls(clone(booster).set_params(base=clone(base)), NO_BASE).identified()

    def identified(self, *, with_defaults: bool = False) -> Model:
        """The model with its names, as ``Identity.of`` gives them."""
        if not isinstance(self.booster, Booster):
            return replace(self, identity=Identity.of(self.booster, with_defaults=with_defaults))
        return Model(
            self.booster,
            Identity.of(self.booster, ("base",), with_defaults=with_defaults),
            Identity.of(self.booster.base, with_defaults=with_defaults),
        )

    @cached_property
    def is_adversary(self) -> bool:
        return isinstance(self.booster, Adversary)

    @cached_property
    def is_built_in(self) -> bool:
        """Whether fitting it runs no other library's estimator and no class of the user's."""
        nested = self.booster.get_params().values() if hasattr(self.booster, "get_params") else []
        return all(map(_is_built_in, [self.booster, *(p for p in nested if hasattr(p, "get_params"))]))

    @cached_property
    def n_rounds(self) -> int | None:
        """The most rounds that it may run, if it counts rounds."""
        name = _round_parameter(self.booster)
        count = self.booster.get_params()[name] if name else None
        return int(count) if isinstance(count, int | float | np.number) else None

    @cached_property
    def parameters(self) -> dict[str, dict[str, Parameter]]:
        """Those of the booster, less its rounds, and those of its base class."""
        ours = isinstance(self.booster, Booster)
        hidden = (_round_parameter(self.booster), "base" * ours)
        return {
            "booster": flat_parameters(self.booster, hidden),
            "base": flat_parameters(self.booster.base) if ours else {},
        }

    @cached_property
    def family(self) -> tuple[Identity, Identity]:
        """Equal for models that are stages of one fit.

        A booster's seed depends on its rounds, so one that may draw random numbers is a family of its own.
        """
        if self.draws:
            return self.identity, self.base_identity
        return Identity.of(self.booster, ("base", "n_rounds")), self.base_identity

    @cached_property
    def draws(self) -> bool:
        """Whether its fit may depend on a seed that the sweep gives it."""
        booster: Any = self.booster
        if not isinstance(self.booster, Booster):
            return True
        return (booster.randomized or booster.base.randomized) and booster.random_state is None


def listed_sources(given: Any) -> list[Any]:
    """One distribution or data set, or several, as a list."""
    return [given] if _is_data_set(given) else listed("distribution", given)


def _is_data_set(given: Any) -> bool:
    """Whether this is one pair (X, y), and not a list of two things."""
    if not isinstance(given, tuple | list) or len(given) != 2:
        return False
    X, y = given
    rows = isinstance(X, list) and len(X) > 0 and isinstance(X[0], list) and not isinstance(y, str | tuple)
    return rows or hasattr(X, "shape")


def _round_parameter(booster: Any) -> str:
    names = booster.get_params() if hasattr(booster, "get_params") else ()
    # In a pipeline the last step comes last.
    found = [name for name in names if name.rpartition("__")[2] in ROUND_PARAMETERS]
    return min(found[::-1], key=lambda name: name.count("__"), default="")


def _is_built_in(part: object) -> bool:
    return type(part).__module__.startswith("simulations.")


def _made(kind: Any) -> Any:
    try:
        return kind()
    except TypeError as error:
        raise ValueError(f"{kind.__name__} needs parameters, so its name is not enough: {error}") from None
