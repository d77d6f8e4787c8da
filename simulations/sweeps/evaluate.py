"""Complete a replicate's rows, from its stored evidence where that is enough and from a fit where not."""

from __future__ import annotations

import math
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from simulations.boosters.estimator import NoVote
from simulations.sweeps.plan import Cell, Plan
from simulations.sweeps.records import (
    NUMBERS,
    Outcome,
    Record,
    State,
    blank_answers,
    deserialize,
    serialize,
    sizes_of,
    summary_of,
)
from simulations.trials import Trial
from theory.arrays import FloatArray, IntArray
from theory.checks import NotApplicable
from theory.claim import Claim, OrderClaim
from theory.evidence import Evidence, MarginSample
from theory.symbols import L

MAX_EVIDENCE_BYTES = 2**28
"""Larger evidence is not stored, and its vote is fitted again when it is needed."""


class Job(NamedTuple):
    """One replicate of cells that differ only in their rounds, fewest first, with what is known of each."""

    cells: tuple[Cell, ...]
    replicate: int
    records: tuple[Record, ...]


@dataclass(frozen=True, eq=False)
class Task:
    """What every fit of one run needs."""

    plan: Plan
    query_ids: IntArray
    """By bound, δ and θ."""
    keep_evidence: bool
    _last_terms: dict[str, tuple[Any, FloatArray]] = field(default_factory=dict, init=False)
    """By the name of an order, the inputs of its latest gap term, and that term."""

    def complete(self, job: Job) -> Job:
        """The job with an answer to every query. An error becomes rows that are marked as failed."""
        records = dict(zip(job.cells, job.records, strict=True))
        to_fit = [cell for cell, record in records.items() if self.needs_fit(cell, record)]
        done = self._fitted(to_fit, job.replicate, records) if to_fit else {}
        for cell, record in records.items():
            if cell not in done:
                done[cell] = self._from_store(record)
        return job._replace(records=tuple(done[cell] for cell in job.cells))

    def needs_fit(self, cell: Cell, record: Record) -> bool:
        """Whether the open queries need more than is stored. An adversary gives all it has the first time."""
        if record.no_vote or record.evidence is None:
            return not record.no_vote
        claims = zip(self.plan.claims, self.query_ids, strict=True)
        wanted = {part for claim, ids in claims if record.unanswered(ids).any() for part in claim.needs}
        return not (wanted <= set(record.parts) or self.plan.models[cell.model].is_adversary)

    def failed(self, record: Record, note: str) -> Record:
        """The record with its open queries marked as failed, and its stored evidence left alone."""
        return replace(record, evidence=None).without_values(self.query_ids, State.FAILED, note)

    @cached_property
    def _levels(self) -> tuple[FloatArray, FloatArray]:
        """Each θ, of which NaN stands for the best, and each δ."""
        return np.array(self.plan.thetas, dtype=float), np.array(self.plan.deltas)

    def _fitted(self, cells: list[Cell], number: int, stored: dict[Cell, Record]) -> dict[Cell, Record]:
        plan = self.plan
        replicate, models = plan.replicate(cells[0], number), [plan.models[cell.model] for cell in cells]
        try:
            try:
                trials = replicate.trials(models, plan.claims, plan.test_size, plan.tol)
                return {cell: self._recorded(stored[cell], t) for cell, t in zip(cells, trials, strict=True)}
            except NoVote as error:
                if len(cells) > 1:
                    raise
                outcome = Outcome(rounds=0, **sizes_of(replicate.capacity_without_vote(models[0])))
                _check_same(stored[cells[0]].outcome, outcome)
                return {
                    cells[0]: self._from_store(
                        replace(stored[cells[0]], outcome=outcome, no_vote=error.cause)
                    )
                }
        except Exception as error:
            note = _note(error)
        if len(cells) == 1:
            return {cells[0]: self.failed(stored[cells[0]], note)}
        # One stage's fault need not be another's, so each gets the row that a fit of its own would give.
        return {cell: self._fitted([cell], number, stored)[cell] for cell in cells}

    def _recorded(self, before: Record, trial: Trial) -> Record:
        evidence, error = trial.evidence, trial.error
        outcome = Outcome(
            rounds=int(trial.rounds),
            test_error=None if trial.test_error is None else float(trial.test_error),
            error_low=float(error.low),
            error_high=float(error.high),
            error_method=error.method,
            **summary_of(evidence),
        )
        _check_same(before.outcome, outcome)
        parts = {part for claim in self.plan.claims for part in claim.needs}
        if before.evidence is not None:
            evidence = replace(
                deserialize(before.evidence), **{part: getattr(evidence, part) for part in parts}
            )
        kept = serialize(evidence) if self.keep_evidence else None
        record = replace(
            before,
            outcome=outcome if before.outcome.rounds is None else before.outcome,
            evidence=kept if kept and len(kept) <= MAX_EVIDENCE_BYTES else None,
            parts=tuple(sorted(parts.union(before.parts))),
        )
        return self._answered(record, evidence)

    def _from_store(self, stored: Record) -> Record:
        record = replace(stored, evidence=None)
        if record.no_vote:
            return record.without_values(self.query_ids, State.NO_VOTE, record.no_vote)
        try:
            return self._answered(record, deserialize(stored.evidence or b""))
        except Exception as error:
            return self.failed(record, _note(error))

    def _answered(self, record: Record, evidence: Evidence) -> Record:
        wanted, notes = record.unanswered(self.query_ids), [""]
        answers = blank_answers(self.query_ids, State.EVALUATED)
        for claim, own, is_open in zip(self.plan.claims, answers, wanted, strict=True):
            try:
                if not len(record.answers):
                    note = self._fill(own, claim, evidence, *self._levels)
                elif is_open.any():
                    (thetas, deltas), rows, columns = self._levels, is_open.any(axis=1), is_open.any(axis=0)
                    part = own[block := np.ix_(rows, columns)]
                    note = self._fill(part, claim, evidence, thetas[columns], deltas[rows])
                    own[block] = part
                else:
                    continue
            except Exception as error:
                own[...], note = blank_answers(own["query"], State.FAILED), _note(error)
            if note:
                own["note"][own["state"] != State.EVALUATED] = len(notes)
                notes.append(note)
        return record.with_answers(answers[wanted], notes)

    def _fill(
        self, answers: np.ndarray, claim: Claim, evidence: Evidence, thetas: FloatArray, deltas: FloatArray
    ) -> str:
        """Fill in blank answers at each δ (rows) and θ (columns), and say why if any lacks a value.

        No answer may depend on which others were asked for, or an extended sweep would differ from one that
        ran at once.
        """
        loss, value, theta_used = (answers[name] for name in NUMBERS)
        if given := len(thetas) - math.isnan(thetas[-1]):
            loss[:, :given] = evidence.margins.loss(thetas[:given])
            theta_used[:] = thetas if claim.uses_theta else np.nan
            with suppress(NotApplicable):
                if isinstance(claim, OrderClaim) and L not in claim.order.letters:
                    value[:, :given] = loss[:, :given] + self._term(claim, evidence, thetas[:given], deltas)
                else:
                    value[:, :given] = claim.curve(evidence, thetas[:given], deltas)
        for row, delta in enumerate(deltas if given < len(thetas) else ()):
            with suppress(NotApplicable):
                value[row, -1], theta_used[row, -1] = claim.least(evidence, float(delta))
                loss[row, -1] = evidence.margins.loss(theta_used[row, -1])
        if not (lacking := np.isnan(value)).any():
            return ""
        answers["state"][lacking], theta_used[lacking] = State.NOT_APPLICABLE, np.nan
        return _why_not(claim, evidence)

    def _term(self, order: Claim, evidence: Evidence, thetas: FloatArray, deltas: FloatArray) -> FloatArray:
        """What an order with no L adds to the margin loss. The replicates of a cell mostly share it."""
        m = evidence.margins.m
        inputs = evidence.capacity, m, evidence.n_voters, thetas.tobytes(), deltas.tobytes()
        last = self._last_terms.get(order.name)
        if last is None or last[0] != inputs:
            no_loss = replace(evidence, margins=MarginSample(np.array([np.inf]), np.array([m])))
            last = self._last_terms[order.name] = inputs, order.curve(no_loss, thetas, deltas)
        return last[1]


def _why_not(claim: Claim, evidence: Evidence) -> str:
    """One reason for every δ and θ, since a row's note must not depend on the others."""
    try:
        claim.curve(evidence, 1.0, 0.05)
    except NotApplicable as refusal:
        return str(refusal)
    if claim.kind == "margin loss":
        return f"{claim.name} bounds the margin loss at a given θ in (0, 1], and has no best one"
    return f"{claim.name} assumes that {'; '.join(['0 < θ ≤ 1', '0 < δ < 1', *claim.conditions])}"


def difference(stored: Record, again: Record) -> str | None:
    """The first number in which a fit that was made again differs from the stored one, in words."""
    pairs = dict(zip(Outcome._fields, zip(stored.outcome, again.outcome, strict=True), strict=True))
    for name, (first, second) in pairs.items():
        if first not in (None, "") and (
            first != second if isinstance(first, str) else not _close(first, second)
        ):
            return f"{name} {second}, where {first} is stored"
    old, new = (record.answers[record.answers["state"] != State.FAILED] for record in (stored, again))
    _, in_old, in_new = np.intersect1d(old["query"], new["query"], return_indices=True)
    for name in NUMBERS[:2]:
        first, second = old[name][in_old], new[name][in_new]
        if (differing := np.flatnonzero(~_close(first, second))).size:
            return f"{name} {second[differing[0]]}, where {first[differing[0]]} is stored"
    return None


def _close(first: object, second: object) -> np.ndarray:
    """The last digits differ between processors."""
    return np.isclose(np.array(first, float), np.array(second, float), rtol=1e-6, atol=1e-12, equal_nan=True)


def _check_same(stored: Outcome, again: Outcome) -> None:
    """All rows of a replicate must be about one vote."""
    if stored.rounds is not None and (change := difference(Record(stored), Record(again))):
        raise ValueError(
            f"fitting this replicate again gave another vote, with {change}: the code has changed, or it "
            "draws random numbers that do not come from its seed"
        )


def _note(error: Exception) -> str:
    # Compiled code reports Ctrl-C as a SystemError that it caused.
    cause: BaseException | None = error
    while cause is not None:
        if isinstance(cause, KeyboardInterrupt):
            raise cause from None
        cause = cause.__cause__ or cause.__context__
    return f"{type(error).__name__}: {error}"[:1000]
