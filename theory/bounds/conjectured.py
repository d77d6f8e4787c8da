"""A user's own bound, from one line of text."""

from __future__ import annotations

import hashlib
import pickle
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import sympy

from theory.arrays import FloatArray
from theory.bounds import assumptions as usual
from theory.bounds.assumptions import Assumption
from theory.bounds.base import Bound, OnTrainingError
from theory.bounds.certificates import Certificate, just_below_margins
from theory.checks import Undecided
from theory.claim import GRID, THEOREMS, counts_loss, parts_for
from theory.evidence import Evidence
from theory.numerics.compiler import Values, compiled
from theory.numerics.evaluation import finished, run
from theory.numerics.minimization import Solution
from theory.numerics.parameters import Minimum
from theory.orders.comparison import is_big_o, path_text
from theory.orders.domain import Condition, Conditions, Formula, conditions
from theory.orders.estimates import gap_order
from theory.orders.order import Order, as_order
from theory.printing import formula_text
from theory.reading import Reading, read, require_known
from theory.symbols import H, L, T, d, delta, k, m, theta

_LONGEST_NAME = 48
_THRESHOLDS_AT_ONCE = 512


@dataclass(frozen=True, eq=False, repr=False)
class Conjectured(Bound):
    """A typed bound. It need not rise with L or fall with θ, and may hold a minimum over any parameter."""

    @cached_property
    def definition(self) -> str:
        formula = f"O({self.order.expr})" if self.expr is None else self.expr
        assumed = sorted(each.text for each in self.assumptions)
        return f"{formula}, {self.all_theta}, {self.ramp}, {self.has_theta}, {assumed}"

    def settings(self, **numbers: Any) -> dict[str, Any]:
        """What :meth:`value` chose for itself: the best value of the free parameter, if there is one."""
        values = self._at(numbers).values
        return {name: finished(best, values) for name, best in self._parameters(values).items()}

    def _parameters(self, values: Values) -> dict[str, FloatArray]:
        return {minimum.letter.name: minimum.search(values)[1] for minimum in self.expr.atoms(Minimum)}

    def _best(self, evidence: Evidence, delta: float) -> Certificate:
        solver, sample, level = self._solver(evidence), evidence.margins, np.asarray(delta)
        thetas = GRID
        if self.all_theta and not self.ramp:
            thetas = np.union1d(GRID, just_below_margins(sample))
        # A search over a parameter at every margin would be slow, so the margins are thinned in stages.
        most = _THRESHOLDS_AT_ONCE if self.expr.has(Minimum) else len(thetas)
        while True:
            stride = -(-len(thetas) // most)
            values = self._where_met(self._on_sample(solver, sample, thetas[::stride], level))
            best = stride * int(np.argmin(np.where(np.isnan(values), np.inf, values)))
            if stride == 1:
                break
            thetas = thetas[max(best - stride, 0) : best + stride + 1]
        solution = self._on_sample(solver, sample, np.asarray(thetas[best]), level)
        return self._certificate(evidence, solution, float(thetas[best]), delta)

    def _certificate(
        self, evidence: Evidence, solution: Solution, theta: float | None, delta: float
    ) -> Certificate:
        certificate = super()._certificate(evidence, solution, theta, delta)
        chosen = {name: float(best) for name, best in self._parameters(solution.values).items()}
        return replace(certificate, settings={**certificate.settings, **chosen})


class _OnTrainingError(OnTrainingError, Conjectured):
    """A typed bound whose loss is taken at 0."""


def conjecture(
    text: str | sympy.Expr,
    *,
    name: str | None = None,
    where: Conditions = (),
    minimize: str | None = None,
    order: Order | Formula | None = None,
    assumptions: str | Assumption | Iterable[str | Assumption] = (),
    setting: Iterable[Assumption] | None = None,
    all_theta: bool = True,
) -> Bound:
    r"""A bound of your own, from its formula in plain text or LaTeX. The text is never run.

    Parameters
    ----------
    text : str or sympy.Expr
        The gap term, the whole right-hand side, or the inequality. Definitions and side conditions may follow
        it, and it may hold one minimum, as in ``min over λ > 0 of ...``. With an O( ) it has no constants.
    name : str, optional
        For tables and legends. The default is the formula, or a digest of it if it is long.
    where : str or list of str, optional
        Further side conditions and definitions, such as ``"m >= 2d"`` or ``"C = 3"``.
    minimize : str, optional
        The range of a free parameter, such as ``"0 < λ < 2"``, if the text does not give the minimum.
    order : Order, str or sympy.Expr, optional
        Of the bound less the margin loss. It is checked against the formula, and by default derived from it.
    assumptions : str, Assumption or list of them, optional
        What it assumes beyond ``setting``. Text is shown and never checked.
    setting : tuple of Assumption, optional
        The default is a convex combination of voters that give labels, two unless the formula holds k.
    all_theta : bool, default True
        Whether it is claimed for all θ at once. If not, ``evaluate`` and ``curve`` pay for a grid of θ.

    Returns
    -------
    Bound
        Its ``status`` is "conjectured".

    Raises
    ------
    ValueError
        If the text is ambiguous or holds a letter with no value, or the formula is not of the given order.

    See Also
    --------
    bound : A theorem of the catalogue.
    compare : Its order beside another bound's.

    Notes
    -----
    The left side may be absent, ``err ≤``, ``err − L ≤`` or ``kl(L‖err) ≤``. The true error may also be
    written ``Pr_D[y f(x) ≤ 0]``, ``Pr[f(x) ≠ y]``, ``R(f)`` or ``L_D(f)``. The margin loss may be ``L``,
    ``L(θ)``, ``Pr_S[y f(x) ≤ θ]``, ``L_S^γ(f)`` or a hatted ``R_{S,ρ}(f)``, and the letter at which it is
    taken is θ. A loss at θ/2 is refused, and one at 0 is the training error. ``n`` stands for m if there is
    no m, and ``d_vc`` or ``VCdim(H)`` for d. Any other letter needs a definition.

    Definitions and side conditions follow ``where``, ``if``, ``for``, ``and``, a comma or a line break. A
    condition is a chain of inequalities, ``θ ∈ (0, 1/2]`` or ``L = 0``. Stock phrases such as "with
    probability at least 1 − δ" are skipped, and other prose is refused. "Where C is a universal constant"
    acts as an O( ), and Õ is refused. The text may have 10,000 characters, 40 clauses, and 3000 parts once
    the definitions are written out.

    The bound is claimed for all values of its free parameter at once. ``N`` is whole and from 1 up, and
    beside m it needs no ``min``. The minimum is found by a scan of 161 values and a search around the lowest,
    so a narrower basin can be missed and the value is then too large.

    To derive the order, kl⁻¹(q, c) counts as q + √(qc) + c, the logarithm of (n choose k) as k ln(en/k), and
    a factorial by Stirling's formula. A free parameter is set where its rising and falling powers balance, or
    where a term exp(−rN) has become negligible. That order is valid but may not be the least, and if neither
    rule applies you are asked for ``order``. Where :func:`is_big_o` cannot decide a supplied order, it need
    only pass a numeric check between m = 1e10 and 1e20.

    A sweep's spec takes a table with ``formula`` and any of ``name``, ``where``, ``minimize`` and
    ``all_theta``.

    Examples
    --------
    >>> mine = conjecture(r"\mathrm{kl}^{-1}\left(L, \frac{d_{vc} \ln n}{n\theta^2}\right)", name="mine")
    >>> round(mine.value(m=10**6, d=7, theta=0.5, margin_loss=0.1), 5)
    0.10855
    >>> mine.order
    O(sqrt(L*d*ln(m)/m)/theta + d*ln(m)/(m*theta^2))
    """
    if name is not None and (not isinstance(name, str) or not name.strip() or name in THEOREMS):
        raise ValueError(f"a conjecture's name is text that names no theorem of the catalogue, not {name!r}")
    if not isinstance(all_theta, bool | np.bool_):
        raise ValueError(f"all_theta is True or False, not {all_theta!r}")
    asked = list(where) if isinstance(where, Iterable) and not isinstance(where, str) else [where]
    typed = [each for each in asked if isinstance(each, str)]
    reading = read(text, typed, minimize)
    given = conditions([each for each in asked if not isinstance(each, str)])
    reading = _upper_bound(replace(reading, where=(*reading.where, *given)))
    # Unpickling may rearrange a formula, so every process takes the form that workers will have.
    loss = 0 if counts_loss(reading) else L
    whole, short, sides = pickle.loads(
        pickle.dumps((reading.expr + loss, reading.short_expr + loss, reading.where))
    )
    compiled(whole)  # It refuses a function that has no numeric form.
    found = _order(whole, sides, order)
    letters = whole.free_symbols.union(*(side.relation().free_symbols for side in sides))
    extra = [assumptions] if isinstance(assumptions, str | Assumption) else assumptions
    assumed = [
        *(_setting(letters, reading) if setting is None else setting),
        *(Assumption(each) if isinstance(each, str) else each for each in extra),
        *(Assumption(str(side), side.relation()) for side in sides),
    ]
    return (_OnTrainingError if reading.loss == "training error" else Conjectured)(
        name or _default_name(whole, found if reading.hides_constant else None, sides, bool(all_theta)),
        expr=None if reading.hides_constant else short,
        order=replace(found, label=name) if reading.hides_constant else found,
        abbreviations=reading.abbreviations,
        assumptions=tuple(dict.fromkeys(assumed)),
        needs=parts_for(letters),
        all_theta=bool(all_theta),
        ramp=reading.loss == "ramp loss",
    )


@lru_cache(maxsize=256)
def from_formula(formula: str | sympy.Expr) -> Bound:
    """The conjecture that a formula stands for where a name is accepted. The same text gives the same one."""
    return conjecture(formula)


def _upper_bound(reading: Reading) -> Reading:
    if reading.about not in (None, "error"):
        raise ValueError(
            f"this bounds the {reading.about}, and a conjecture bounds the true error from above"
        )
    require_known(reading)
    if reading.loss == "training error" and reading.expr.has(theta):
        raise ValueError("the formula holds θ, but its loss is the training error: take the loss at θ")
    return reading


def _setting(letters: set[sympy.Symbol], reading: Reading) -> list[Assumption]:
    by_count = reading.loss == "training error" and T in letters
    return [
        usual.IID,
        usual.FEW_VOTERS if by_count else usual.CONVEX_HULL,
        usual.KNOWN_LABELS if k in letters else usual.TWO_CLASSES,
        usual.DISCRETE_VOTERS,
        *[usual.VC_CLASS] * (d in letters),
        *[usual.FINITE_CLASS] * (H in letters),
    ]


def _default_name(
    whole: sympy.Expr, order: Order | None, sides: tuple[Condition, ...], all_theta: bool
) -> str:
    text = formula_text(whole) if order is None else f"L + O({formula_text(order.expr)})"
    text += f" where {' and '.join(map(str, sides))}" * bool(sides) + " at a fixed θ" * (not all_theta)
    return text if len(text) <= _LONGEST_NAME else f"formula {hashlib.sha256(text.encode()).hexdigest()[:6]}"


def _order(whole: sympy.Expr, sides: tuple[Condition, ...], supplied: Order | Formula | None) -> Order:
    """The derived order, or the supplied one once the formula is found to be of it."""
    try:
        derived = gap_order(whole, sides)
    except Undecided as obstacle:
        if supplied is None:
            raise ValueError(f"the order cannot be derived, because {obstacle}: give it as order=") from None
        derived = None
    if supplied is None:
        return Order(derived, where=sides)
    order = as_order(supplied)
    if unstated := [side for side in order.where if side not in sides]:
        raise ValueError(f"the order assumes {unstated[0]}, so give that as a side condition of the bound")
    order = replace(order, where=sides)
    answer = None if derived is None else is_big_o(derived, order.expr, sides, as_bounds=True)
    if answer is not None and answer.holds:
        return order
    # With a parameter the derived order is only an upper estimate, and exceeding it proves nothing.
    if answer is not None and answer.path and not whole.has(Minimum):
        path = path_text(answer.path)
        raise ValueError(f"the formula less L is not {order.name}: their ratio tends to ∞ along {path}")
    _check_numerically(whole, order)
    return order


def _check_numerically(whole: sympy.Expr, order: Order) -> None:
    """Refuse an order that the gap outgrows by half between m = 10¹⁰ and m = 10²⁰, on any of 162 rays."""
    size = np.array([1e10, 1e20])
    ranges = {
        theta: [0.5 + 0 * size, size**-0.1, size**-0.2],
        d: [2 + 0 * size, size**0.2, size**0.4],
        delta: [0.05 + 0 * size, 1 / size, np.exp(-(np.log(size) ** 1.6))],
        L: [0 * size, size**-0.25, 0.25 + 0 * size],
        T: [2 + 0 * size, size**0.1],
    }
    choices = np.indices([len(options) for options in ranges.values()]).reshape(len(ranges), -1)
    values = {x: np.array(options)[row] for (x, options), row in zip(ranges.items(), choices, strict=True)}
    values |= {m: size, H: 4 * values[d], k: np.array(2.0)}
    with np.errstate(all="ignore"):
        gaps = np.minimum(run(whole, values), 1) - values[L]
        ratios = gaps / order.where_claimed(values)
    if (growing := (ratios[:, 1] > 1.5 * ratios[:, 0]) | np.isposinf(ratios[:, 1]) & (gaps[:, 1] > 0)).any():
        before, after = ratios[np.argmax(growing)]
        raise ValueError(
            f"the formula less L is not {order.name}: their ratio grows from {before:.3g} at m = 1e10 "
            f"to {after:.3g} at m = 1e20"
        )
