"""What a bound and an order share: a claim that err ≤ L + term, wherever its conditions hold."""

from __future__ import annotations

import pickle
import pkgutil
import re
from abc import ABC, abstractmethod
from collections.abc import Set
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from typing import Any, ClassVar, Literal, TypeAlias

import numpy as np
import sympy
from numpy.typing import ArrayLike

from theory.arrays import FloatArray
from theory.capacities.capacity import Capacity, dimension_from_growth
from theory.checks import NotApplicable, look_up, refusals_of
from theory.evidence import PART_MEANINGS, Evidence
from theory.numerics.evaluation import (
    DELTA,
    THETA,
    Variable,
    free_symbols,
    in_domain,
    read_keywords,
    require,
    run,
    with_defaults,
)
from theory.numerics.kl import KLInverse
from theory.numerics.parameters import Minimum
from theory.orders.domain import GENERATORS, Condition, Formula
from theory.orders.estimates import gap_order, less_loss
from theory.orders.order import Order, as_order
from theory.printing import formula_text
from theory.reading import Reading, read, require_known
from theory.symbols import H, L, T, d, delta, m, theta

Kind: TypeAlias = Literal["certificate", "conjecture", "order", "margin loss"]

STEPS_PER_OCTAVE = 16
GRID = 2.0 ** (np.arange(-40 * STEPS_PER_OCTAVE, 1) / STEPS_PER_OCTAVE)
"""θ_i = 2^(−i/16), in increasing order from below any margin that is not a tie up to 1."""

# One line a theorem: the name of a module in theory.bounds.theorems that defines BOUND.
THEOREMS = (
    "sfbl_vc",
    "sfbl_order",
    "sfbl_finite",
    "sfbl_multiclass",
    "sfbl_multiclass_finite",
    "sfbl_real",
    "adaboost_training",
    "freund_schapire",
    "occam",
    "breiman",
    "rademacher_vc",
    "rademacher_empirical",
    "emargin_finite",
    "emargin_vc",
    "kth_margin",
    "bernstein_margin",
    "pac_bayes",
    "dirichlet",
    "out_of_bag",
    "tandem",
    "pick_to_learn",
    "binomial",
    "dirichlet_factor_two",
    "gaussian",
    "chaining",
    "hogsgaard_larsen",
    "larsen_schalburg",
    "adaboost_rate",
    "gronlund_lower_2019",
    "gronlund_lower",
    "half_space_vc",
    "bartlett_mendelson",
    "langford_shawe_taylor",
    "larsen_schalburg_linear",
    "sampled_voters",
    "sampled_vc",
    "dithering",
    "dithering_vc",
    "dithering_trees",
)


class Claim(ABC):
    """A bound, or an order with a chosen constant, as something to evaluate. Get one from :func:`as_claim`.

    Attributes
    ----------
    name : str
        What tables and legends call it.
    order : Order
        Of the right-hand side less the margin loss.
    needs : tuple of str
        The optional parts of :class:`Evidence` that it reads.
    variables : tuple of Variable
        The keywords that it takes beside the usual ones.
    uses_theta : bool
        False for a bound that chooses its own θ or has none, so that its ``curve`` is level in θ.

    See Also
    --------
    Bound : A claim with a source and assumptions.
    """

    name: str
    order: Order
    needs: tuple[str, ...] = ()
    variables: tuple[Variable, ...] = ()
    uses_theta: ClassVar[bool] = True
    meanings: tuple[str, str] | None = None
    """Of L and of m, in a bound for one learner, where they are not the margin loss and the sample size."""

    @property
    @abstractmethod
    def kind(self) -> Kind:
        """One of "certificate", "conjecture" (a user's own Bound), "order" and "margin loss"."""

    @property
    @abstractmethod
    def conditions(self) -> list[str]:
        """In words, what it asks of the numbers beyond their usual ranges."""

    @property
    @abstractmethod
    def definition(self) -> str:
        """Text that changes when its formula does, by which stored results know it."""

    @property
    def side_conditions(self) -> tuple[Condition, ...]:
        """The inequalities among the variables of an order under which it is claimed."""
        return self.order.where

    @property
    def stands_for_its_order(self) -> bool:
        """Whether it bounds the error from above with no constants of its own."""
        return self.kind == "order"

    @abstractmethod
    def check(self, evidence: Evidence | Capacity) -> None:
        """Raise :class:`NotApplicable`, with the reason, if the class or the evidence rules it out."""

    @abstractmethod
    def value(self, **numbers: Any) -> Any:
        """The right-hand side, or :class:`NotApplicable` if any point is not covered."""

    @abstractmethod
    def penalty(self, **numbers: Any) -> Any:
        """:meth:`value` less the margin loss."""

    @abstractmethod
    def terms(self, **numbers: Any) -> dict[str, Any]:
        """Its named parts."""

    def term(self, **numbers: Any) -> FloatArray:
        """:meth:`penalty` with NaN, and no error, wherever it is not finite or not claimed.

        That is where a number that it needs is None, NaN or out of range, where m < d, and where a condition
        fails. A number that it does not need only shapes the result.
        """
        values = read_keywords(numbers, self.variables, checked=False)
        shape = np.broadcast_shapes(*(array.shape for array in values.values()))
        result = self._term(values)
        return np.where(np.broadcast_to(np.isfinite(result), shape), result, np.nan)

    def curve(self, evidence: Evidence, thetas: ArrayLike, deltas: ArrayLike) -> FloatArray:
        """The right-hand side at each δ (rows) and θ (columns). A theorem's row holds for all θ at once.

        An entry does not depend on which others were asked for, or on evidence outside ``needs``. It is NaN
        where the claim does not apply, and if that is everywhere, :class:`NotApplicable` says why.
        """
        columns, rows = (np.asarray(array, dtype=float).ravel() for array in (thetas, deltas))
        inside = THETA.allows(columns), DELTA.allows(rows)
        everywhere = columns.size and rows.size and inside[0].all() and inside[1].all()
        with refusals_of(self.name):
            self.check(evidence)
            evidence = self._what_it_reads(evidence)
            if everywhere:
                found = self._curve(evidence, columns, rows)
                return np.broadcast_to(found, (rows.size, columns.size)).copy()
            for variable, array, allowed in zip((THETA, DELTA), (columns, rows), inside, strict=True):
                if not array.size:
                    raise ValueError(f"no {variable.keyword} given")
                if not allowed.any():
                    raise variable.refusal(array[0])
            found = self._curve(evidence, columns[inside[0]], rows[inside[1]])
        result = np.full((rows.size, columns.size), np.nan)
        result[np.ix_(inside[1], inside[0])] = found
        return result

    def least(self, evidence: Evidence, delta: float) -> tuple[float, float]:
        """The least right-hand side over θ, and that θ, which is NaN for a bound that has none."""
        (values,) = self.curve(evidence, GRID, delta)
        return float(np.nanmin(values)), float(GRID[np.nanargmin(values)])

    def _require_parts(self, evidence: Evidence | Capacity) -> None:
        for part in self.needs if isinstance(evidence, Evidence) else ():
            if getattr(evidence, part) is None:
                raise NotApplicable(f"it needs {PART_MEANINGS[part]} (Evidence.{part})", self.name)

    def _what_it_reads(self, evidence: Evidence) -> Evidence:
        given = (part for part in PART_MEANINGS if getattr(evidence, part) is not None)
        unread: dict[str, Any] = {part: None for part in given if part not in self.needs}
        return replace(evidence, **unread) if unread else evidence

    @abstractmethod
    def _term(self, values: dict[sympy.Symbol, FloatArray]) -> FloatArray:
        """:meth:`term` at unchecked values."""

    @abstractmethod
    def _curve(self, evidence: Evidence, thetas: FloatArray, deltas: FloatArray) -> FloatArray:
        """:meth:`curve` on checked evidence, with every θ and δ in range. It need only broadcast to them."""


ClaimLike: TypeAlias = Claim | Order | str | float | sympy.Expr
"""A Bound or its name, an Order, or a formula."""


@dataclass(frozen=True, eq=False)
class OrderClaim(Claim):
    """The margin loss plus an O-term with its chosen constant."""

    name: str
    order: Order

    def __post_init__(self) -> None:
        self.__dict__["needs"] = parts_for(self.order.letters)

    @property
    def kind(self) -> Kind:
        return "order"

    @property
    def conditions(self) -> list[str]:
        return [*map(str, self.order.where), "its formula is defined"]

    @cached_property
    def definition(self) -> str:
        return f"{self.order.constant!r}, {self.order.expr}, {[*map(str, self.order.where)]}"

    def check(self, evidence: Evidence | Capacity) -> None:
        capacity = evidence if isinstance(evidence, Capacity) else evidence.capacity
        require_capacity(self.name, self.order.letters, capacity, finite="a finite class")
        self._require_parts(evidence)

    def value(self, **numbers: Any) -> Any:
        loss = numbers.get("margin_loss")
        return self.order.at(**numbers) + (0.0 if loss is None else loss)

    def penalty(self, **numbers: Any) -> Any:
        return self.order.at(**numbers)

    def terms(self, **numbers: Any) -> dict[str, Any]:
        return self.order.terms(**numbers)

    def _term(self, values: dict[sympy.Symbol, FloatArray]) -> FloatArray:
        with_defaults(self.order.expr, values)
        if not np.any(allowed := in_domain(self.order.letters, values)):
            return np.array(np.nan)
        return np.where(allowed, self.order.where_claimed(values), np.nan)

    def _curve(self, evidence: Evidence, thetas: FloatArray, deltas: FloatArray) -> FloatArray:
        loss = evidence.margins.loss(thetas)
        point = evidence_keywords(evidence) | {"theta": thetas, "delta": deltas[:, None], "margin_loss": loss}
        require(self.order.letters, values := read_keywords(point))
        result = loss + self.order.where_claimed(values)
        if np.isnan(result).all():
            self.order.at(**point)  # This says why.
        return result


def as_claim(given: ClaimLike) -> Claim:
    """A bound, an order or a formula, as something to evaluate.

    Parameters
    ----------
    given : str, Bound, Order or sympy.Expr
        A bound's name, a Bound, an Order, or a formula as :func:`conjecture` takes it. An upper bound with no
        constants stands for its order. So does a formula with an O( ), and a bare rate such as "sqrt(d/m)",
        which has no θ, δ or left side. Any other formula gives a conjectured Bound.

    Returns
    -------
    Claim
        A Bound is its own claim.

    See Also
    --------
    bound : A theorem by name.

    Examples
    --------
    >>> as_claim("L + sqrt(d/m)").term(m=[4, 100], d=9)
    array([nan, 0.3])
    >>> as_claim("sfbl_vc").kind
    'certificate'
    >>> as_claim("L + 2 sqrt(d/m)/θ").kind
    'conjecture'
    """
    if isinstance(given, sympy.Expr) or (isinstance(given, str) and not _NAME.fullmatch(given)):
        reading = read(given)
        is_order = _is_rate(reading) or not _is_explicit(reading, given)
        given = gap_term(given) if is_order else conjectured(given)
    claim = as_stated(given)
    if isinstance(given, OrderClaim) or not claim.stands_for_its_order:
        return claim
    # Unpickling may rearrange a formula, so every process takes the form that workers will have.
    order = pickle.loads(pickle.dumps(claim.order))
    return OrderClaim(order.name, order)


_NAME = re.compile(r"[A-Za-z][\w-]{2,}")
_ONLY_IN_BOUNDS = (KLInverse, Minimum)
_FAR_POINT = {m: 1e300, d: 10.0, H: 10.0, theta: 0.5, delta: 0.05, L: [0.01, 0.1, 0.4]}
"""Where every gap term that tends to 0 has all but vanished. Any other letter is 2."""


def _is_rate(reading: Reading) -> bool:
    """Whether it lacks all that a margin bound with constants has, as sqrt(d/m) does."""
    return reading.about is None and not reading.expr.has(theta, delta, *_ONLY_IN_BOUNDS)


def _is_explicit(reading: Reading, given: Formula) -> bool:
    """Whether it can be a conjecture with constants. An order in sympy may hold letters of its own."""
    own_letters = isinstance(given, sympy.Expr) and not reading.expr.free_symbols <= GENERATORS.keys()
    return not (reading.hides_constant or own_letters)


def gap_term(formula: Formula, *, explicit: bool = True) -> Order:
    """The term that a formula adds to the margin loss, whether or not L was typed in front of it."""
    reading = read(formula)
    if reading.about not in (None, "error"):
        raise ValueError(f"this bounds the {reading.about}, and not the true error from above")
    if reading.loss != "margin loss":
        raise ValueError(f"this is stated for the {reading.loss}: give it to theory.conjecture first")
    if isinstance(formula, str):
        require_known(reading)
    is_whole = counts_loss(reading, explicit=explicit)
    if reading.hides_constant:
        return Order(gap_order(reading.expr + (0 if is_whole else L), reading.where), where=reading.where)
    return Order(less_loss(reading.expr) if is_whole else reading.expr, where=reading.where)


def counts_loss(reading: Reading, *, explicit: bool = True) -> bool:
    """Whether a formula is the whole bound on the error, and not a gap term to which L must be added.

    It is if it has a left side, or still grows with L when m is huge. What stands inside an O( ) is of the
    gap whatever it holds. Only an ``explicit`` bound may hold less than L.
    """
    outside, is_whole = reading.outside, reading.about is not None
    if not (is_whole or outside.has(L)):
        return False
    point = {letter: np.array(_FAR_POINT.get(letter, 2.0)) for letter in free_symbols(outside) | {L}}
    far, slope = np.broadcast_to(run(outside, point), point[L].shape), loss_coefficient(outside)
    if not (is_whole or slope > 0 or (np.isfinite(far).all() and np.all(np.diff(far) > 1e-6))):
        return False
    if not (slope >= 1 or np.all(far >= point[L] * (1 - 1e-9)) or (is_whole and explicit)):
        text = formula_text(reading.expr)
        raise ValueError(
            f"{text} does not hold the whole margin loss. To add it to L, write 'L + {text}'. To take it "
            f"as it stands, write 'err <= {text}'" + " with kind='explicit'" * (not explicit)
        )
    return True


def loss_coefficient(expr: sympy.Expr) -> sympy.Expr:
    """The number c in a summand c L."""
    return expr.as_coefficients_dict().get(L, sympy.S.Zero)


def as_stated(given: ClaimLike, *, whole_bounds: bool = False) -> Claim:
    """A claim that is just what was given: a bound stays one though it has no constants, and L stays in.

    Text with a left side or a minimum is a conjecture. With ``whole_bounds``, so is any that counts L itself.
    """
    if isinstance(given, Claim):
        return given
    if isinstance(given, str) and given in THEOREMS:
        return theorem(given)
    if not isinstance(given, Order | str | Real | sympy.Expr):
        raise ValueError(f"a bound is given as its name, a Bound, an Order or a formula, not {given!r:.60}")
    try:
        if isinstance(given, str):
            reading = require_known(read(given))
            is_bound = reading.about is not None or reading.expr.has(*_ONLY_IN_BOUNDS)
            if is_bound or (whole_bounds and _is_whole(reading)):
                return as_claim(given) if whole_bounds and reading.hides_constant else conjectured(given)
            given = Order(reading.expr, where=reading.where)
        order = as_order(given)
    except ValueError:
        if isinstance(given, str) and _NAME.fullmatch(given):
            theorem(given)  # A misspelt name, and not a formula.
        raise
    return OrderClaim(order.name, order)


def _is_whole(reading: Reading) -> bool:
    try:
        return not _is_rate(reading) and counts_loss(reading)
    except ValueError:  # With part of L it can only be meant as it stands.
        return False


def named_or_conjectured(given: str | sympy.Expr) -> Any:
    """The catalogue's Bound for a name, and a conjectured one for a formula."""
    is_name = isinstance(given, str) and re.fullmatch(r"[\w-]*", given)
    return conjectured(given) if isinstance(given, str | sympy.Expr) and not is_name else theorem(given)


def conjectured(formula: Formula) -> Any:
    """The conjectured Bound of a formula. Like a theorem, it loads when it is first asked for."""
    return pkgutil.resolve_name("theory.bounds.conjectured:from_formula")(formula)


def theorem(name: str) -> Any:
    """The catalogue's Bound of that name. Theorems are plug-ins: each loads when it is first asked for."""
    places = {known: f"theory.bounds.theorems.{known}:BOUND" for known in THEOREMS}
    return pkgutil.resolve_name(look_up("bound", name, places))


def capacity_keywords(capacity: Capacity) -> dict[str, Any]:
    """A capacity as the keywords of ``value`` and ``term``, leaving out what it does not have."""
    dimension = capacity.vc_dimension
    if dimension is None and capacity.log_size is not None:
        dimension = dimension_from_growth(capacity.log_size, 0.0)
    keywords = {
        "d": None if dimension is None else max(dimension, 1),
        "log_class_size": capacity.log_size,
        "n_classes": capacity.n_classes,
    }
    return {keyword: value for keyword, value in keywords.items() if value is not None}


def evidence_keywords(evidence: Evidence) -> dict[str, Any]:
    """The same for all that the evidence settles, which leaves θ, δ and the margin loss."""
    return {"m": evidence.margins.m, "n_rounds": evidence.n_voters, **capacity_keywords(evidence.capacity)}


def parts_for(letters: Set[sympy.Symbol]) -> tuple[str, ...]:
    """The optional parts of the evidence from which these letters are read."""
    return ("n_voters",) if T in letters else ()


def require_capacity(name: str, letters: frozenset[sympy.Symbol], capacity: Capacity, finite: str) -> None:
    """Refuse a class that lacks a number among ``letters``."""
    known = capacity_keywords(capacity)
    for letter, keyword, need in ((H, "log_class_size", finite), (d, "d", "a VC dimension")):
        if letter in letters and keyword not in known:
            raise NotApplicable(f"it needs {need}", name, str(capacity))
