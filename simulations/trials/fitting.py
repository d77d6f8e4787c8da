"""One replicate: draw a sample, fit a vote, and measure its margins and its error."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import lru_cache
from typing import Any

import numpy as np
from sklearn.base import clone

from simulations.adapters.conversion import as_vote
from simulations.adapters.predictions import vote_or_predictions
from simulations.base_classes.base import TrainingSet
from simulations.boosters.estimator import Booster, NoVote, training_set
from simulations.data.schema import Schema
from simulations.trials import Trial
from simulations.trials.evidence import gather_evidence
from simulations.trials.identity import digest
from simulations.trials.inputs import Model, Source
from simulations.truth.error import StructureCheck, guaranteed_error
from simulations.truth.interval import ErrorInterval, clopper_pearson
from simulations.truth.sampling import held_out_counts
from simulations.votes.vote import Vote
from theory.capacities.capacity import Capacity
from theory.claim import Claim
from theory.evidence import Evidence

CONFIDENCE = 0.99
"""Of the interval on an error that only test points can tell."""
THREAD_PARAMETERS = {"n_jobs", "nthread", "nthreads", "num_thread", "num_threads"}


class Stream(IntEnum):
    """A replicate's independent sources of random numbers."""

    SAMPLE = 0
    TEST = 1
    BOOSTER = 2
    EVIDENCE = 3


@dataclass(frozen=True, eq=False)
class Replicate:
    """One numbered sample of a source. All models get the same one, so their comparison is paired."""

    source: Source
    m: int
    number: int
    seed: int

    def rng(self, stream: Stream, model: Model | None = None) -> np.random.Generator:
        """Random numbers that depend on parameters only, and not on the order of the work."""
        key = [self.seed, self.source.identity.digest, self.m, self.number, int(stream)]
        if model is not None:
            key += [model.identity.digest, model.base_identity.digest]
        return np.random.default_rng(int(digest(repr(key)), 16))

    def draw(self) -> tuple[tuple[Any, Any], tuple[Any, Any] | None]:
        """The training sample, and for a data set the other rows."""
        law, rng = self.source.law, self.rng(Stream.SAMPLE)
        sample, held_out = law.split(self.m, rng) if self.source.is_data else (law.sample(self.m, rng), None)
        if len(sample[1]) != self.m:
            raise ValueError(f"sample({self.m}, seed) gave {len(sample[1])} points")
        return sample, held_out

    def fitted(self, models: Sequence[Model], X: Any, y: Any) -> Iterator[Any]:
        """Each model fitted to the sample. They are one family, in increasing order of rounds."""
        last = models[-1]
        # scikit-learn's clone and get_params would take a quarter of a small replicate's time.
        plain = last.is_built_in and not last.draws
        model = copy(last.booster) if plain else _prepared(last.booster, self.rng(Stream.BOOSTER, last))
        if plain:
            model.n_jobs = 1
        if len(models) > 1:
            yield from model.stages(X, y, [each.n_rounds for each in models])
        elif isinstance(model, Booster):
            yield model.fit(X, y)
        else:
            # XGBoost takes only the labels 0, 1, 2, ...
            sample, classes, _ = training_set(Schema.of(X), X, y, None)
            yield replace(vote_or_predictions(model.fit(X, sample.codes), X, sample.codes), classes=classes)

    def trials(
        self, models: Sequence[Model], claims: Sequence[Claim], test_size: int, tol: float
    ) -> Iterator[Trial]:
        """The trial of each model of one family, with the evidence that the claims read, or ``NoVote``."""
        law = self.source.law
        if models[0].is_adversary:
            yield models[0].booster.trial(law, self.m, test_size, self.rng(Stream.SAMPLE))
            return
        (X, y), held_out = self.draw()
        for model, fitted in zip(models, self.fitted(models, X, y), strict=True):
            vote = as_vote(fitted, X)
            evidence = gather_evidence(fitted, X, y, bounds=claims, seed=self.rng(Stream.EVIDENCE, model))
            if held_out is None:
                error, test_error = self._error_on_distribution(vote, test_size, tol)
            else:
                mistakes, size = vote.mistakes(*held_out), len(held_out[1])
                error, test_error = _interval(mistakes, size), mistakes / size
                # The whole table fixes the class. A sample that shows less would choose another, unpaid for.
                lacks_missing = law.has_missing and not np.isnan(vote.encode(X).min())
                if lacks_missing or len(vote.classes) < law.n_classes:
                    reason = "a class read from a sample that lacks some of the labels, or any missing value"
                    # Codes, jumps and the other parts describe the vote within that class, so they go too.
                    evidence = Evidence(
                        evidence.margins,
                        Capacity(n_classes=law.n_classes, description=reason),
                        round_errors=evidence.round_errors,
                        guess_error=evidence.guess_error,
                        n_voters=evidence.n_voters,
                    )
            yield Trial(evidence, error, test_error, vote.n_rounds)

    def capacity_without_vote(self, model: Model) -> Capacity:
        """The class's capacity for a sample that allows no vote, so that selecting rows by d keeps it."""
        n_classes = self.source.law.n_classes if self.source.is_data else 2
        if not isinstance(model.booster, Booster):
            return Capacity(n_classes=n_classes)
        (X, _), _ = self.draw()
        schema = Schema.of(X)
        sample = TrainingSet(schema(X), np.arange(self.m) % n_classes, n_classes, schema.categorical)
        try:
            return model.booster.base.learner(sample, self.rng(Stream.BOOSTER, model)).capacity  # type: ignore[union-attr]
        except NoVote:
            return Capacity(n_classes=n_classes)

    def _error_on_distribution(
        self, vote: Vote, test_size: int, tol: float
    ) -> tuple[ErrorInterval, float | None]:
        law = self.source.law
        bracket = guaranteed_error(vote, law, tol, test_size, _structure_check(self.source))
        if not test_size:
            if bracket is None:
                raise ValueError("only test points can tell this vote's error, so test_size must be above 0")
            return bracket, None
        mistakes = int(held_out_counts(vote, law, np.zeros(1), test_size, self.rng(Stream.TEST))[0])
        return bracket or _interval(mistakes, test_size), mistakes / test_size


def _prepared(booster: Any, rng: np.random.Generator) -> Any:
    """A copy on one thread, with a seed for each nested estimator whose seed the user left open."""
    model, settings = clone(booster), dict[str, int | None]()
    parameters = model.get_params()
    for name in sorted(parameters):
        owner, _, kind = name.rpartition("__")
        if kind == "random_state" and parameters[name] is None:
            settings[name] = int(rng.integers(2**31 - 1))
        elif kind in THREAD_PARAMETERS:
            # None means one thread in scikit-learn, but every core in LightGBM, whatever limit OpenMP has.
            in_sklearn = type(parameters.get(owner, model)).__module__.startswith("sklearn.")
            settings[name] = None if in_sklearn else 1
    return model.set_params(**settings)


@lru_cache(maxsize=1)
def _structure_check(source: Source) -> StructureCheck:
    """Replicates come source by source, so the points of one check are enough to keep."""
    return StructureCheck(source.law)


def _interval(mistakes: int, size: int) -> ErrorInterval:
    low, high = clopper_pearson(mistakes, size, CONFIDENCE)
    return ErrorInterval(float(low), float(high), "sample", CONFIDENCE)
