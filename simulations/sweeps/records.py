"""What a sweep keeps of one fit. Nothing is pickled, so opening a stranger's folder runs no code."""

from __future__ import annotations

import dataclasses
import json
from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from simulations.trials import margin_summary
from theory import evidence as evidence_types
from theory.arrays import IntArray
from theory.capacities.capacity import Capacity
from theory.evidence import Evidence

NUMBERS = ("margin_loss", "value", "theta_used")
ANSWER = np.dtype([("query", "<i4"), ("state", "u1"), ("note", "<u2"), *((name, "<f8") for name in NUMBERS)])
"""One row of the table. A query is a (bound, δ, θ), and ``note`` is a position in the record's notes."""


class State(IntEnum):
    """Whether an answer has a value, or why it has none."""

    EVALUATED = 0
    NOT_APPLICABLE = 1
    NO_VOTE = 2
    FAILED = 3


class Outcome(NamedTuple):
    """The columns that all rows of a fit share."""

    d: int | None = None
    log_class_size: float | None = None
    rounds: int | None = None
    train_error: float | None = None
    test_error: float | None = None
    error_low: float | None = None
    error_high: float | None = None
    error_method: str = ""
    n_classes: int | None = None
    guess_error: float | None = None
    min_margin: float | None = None
    kth_margin: float | None = None
    mean_margin: float | None = None
    margin_variance: float | None = None


@dataclass(frozen=True, eq=False)
class Record:
    """One replicate of one cell. The empty record stands for a fit that has not run."""

    outcome: Outcome = field(default_factory=Outcome)
    no_vote: str = ""
    """Why the sample allows no vote, if it does not."""
    answers: NDArray[Any] = field(default_factory=lambda: np.empty(0, ANSWER))
    notes: tuple[str, ...] = ("",)
    evidence: bytes | None = None
    """Serialized margins and capacity. Saving a record with None here leaves the stored ones alone."""
    parts: tuple[str, ...] = ()
    """The optional parts of the evidence that were looked for."""

    def unanswered(self, queries: IntArray) -> NDArray[np.bool_]:
        """Which of the queries are new to this fit, or failed last time."""
        if not len(self.answers):
            return np.ones(queries.shape, dtype=bool)
        return ~np.isin(queries, self.answers["query"][self.answers["state"] != State.FAILED])

    def with_answers(self, answers: NDArray[Any], notes: list[str]) -> Record:
        """Add answers whose ``note`` is a position in ``notes``. They replace only failures."""
        merged = list(dict.fromkeys([*self.notes, *notes]))
        answers["note"] = np.array([merged.index(note) for note in notes])[answers["note"]]
        if len(self.answers):
            kept = self.answers
            if (kept["state"] == State.FAILED).any():
                kept = kept[~np.isin(kept["query"], answers["query"])]
            answers = np.concatenate([kept, answers], dtype=ANSWER)
        return replace(self, answers=answers, notes=tuple(merged))

    def without_values(self, queries: IntArray, state: State, note: str) -> Record:
        """Give one reason for all of the queries that are still unanswered."""
        return self.with_answers(blank_answers(queries[self.unanswered(queries)], state), [note])


def blank_answers(queries: IntArray, state: State) -> NDArray[Any]:
    """An answer with no numbers for each query."""
    answers = np.full(queries.shape, np.array((0, state, 0, *[np.nan] * len(NUMBERS)), ANSWER))
    answers["query"] = queries
    return answers


def summary_of(evidence: Evidence) -> dict[str, Any]:
    """The fields of an outcome that the evidence settles."""
    sizes = sizes_of(evidence.capacity) | {"guess_error": evidence.guess_error}
    return sizes | {"train_error": float(evidence.margins.loss(0.0)), **margin_summary(evidence.margins)}


def sizes_of(capacity: Capacity) -> dict[str, Any]:
    return {"d": capacity.vc_dimension, "log_class_size": capacity.log_size, "n_classes": capacity.n_classes}


def serialize(evidence: Evidence) -> bytes:
    """One line of JSON, followed by the bytes of the arrays that it lists."""
    arrays: list[bytes] = []

    def plain(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        if isinstance(value, np.ndarray):
            # Counts are mostly 1, and would otherwise take as much room as the margins.
            small = value.dtype.kind == "i" and value.min(initial=0) >= 0
            stored = value.astype(np.min_scalar_type(value.max(initial=0))) if small else value
            start = sum(map(len, arrays))
            arrays.append(stored.tobytes())
            return {"array": value.dtype.str, "as": stored.dtype.str, "shape": value.shape, "start": start}
        fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        return {"type": type(value).__name__, **fields}

    header = json.dumps(evidence, default=plain).encode()
    return b"".join([header, b"\n", *arrays])


def deserialize(serialized: bytes) -> Evidence:
    """The evidence that ``serialize`` was given."""
    header, _, arrays = serialized.partition(b"\n")
    types = {name: kind for name, kind in vars(evidence_types).items() if dataclasses.is_dataclass(kind)}

    def rebuilt(entry: dict[str, Any]) -> Any:
        if "array" in entry:
            flat = np.frombuffer(arrays, entry["as"], int(np.prod(entry["shape"])), entry["start"])
            return flat.astype(entry["array"]).reshape(entry["shape"])
        kind: Any = types[entry.pop("type")]
        return kind(**{name: tuple(v) if isinstance(v, list) else v for name, v in entry.items()})

    return json.loads(header, object_hook=rebuilt)
