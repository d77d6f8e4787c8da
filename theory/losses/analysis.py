"""Whether a loss is convex and where its weight turns, decided by algebra, and the lemma that links them."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import sympy

from theory.checks import Undecided
from theory.printing import formula_text
from theory.proofs.steps import Basis, Derivation, Step

u = sympy.Symbol("u", real=True)
"""The margin y Σα h, before it is divided by Σ|α|."""

BRANCHING = (sympy.Max, sympy.Min, sympy.Abs, sympy.Piecewise)
_SMOOTH = (sympy.exp, sympy.erf, sympy.erfc, sympy.atan, sympy.sinh, sympy.cosh, sympy.tanh)


class Stretch(NamedTuple):
    """An open interval of margins, with a formula or a sign that holds all through it."""

    start: sympy.Expr
    end: sympy.Expr
    value: sympy.Expr

    @property
    def inside(self) -> sympy.Expr:
        if self.start.is_infinite:
            return sympy.S.Zero if self.end.is_infinite else self.end - 1
        return self.start + 1 if self.end.is_infinite else (self.start + self.end) / 2


def sign(number: sympy.Expr) -> sympy.Expr:
    """-1, 0 or 1, whatever the values of any parameters."""
    result = sympy.sign(number)
    if not result.is_Integer:
        result = sympy.sign(sympy.simplify(number))
    if not result.is_Integer:
        raise Undecided(f"the sign of {number} is not known")
    return result


def pieces(expr: sympy.Expr) -> list[Stretch]:
    """Split the line so that max, min, abs and Piecewise each keep to one branch on every stretch."""
    stretches, done = [Stretch(-sympy.oo, sympy.oo, expr)], []
    while stretches:
        whole = stretches.pop()
        innermost = next(
            (
                part
                for part in sympy.postorder_traversal(whole.value)
                if isinstance(part, BRANCHING) and part.has(u)
            ),
            None,
        )
        if innermost is None:
            done.append(whole)
            continue
        cases = innermost.rewrite(sympy.Piecewise)
        conditions = cases.atoms(sympy.Rel)
        cuts = [zero for rel in conditions for zero in _zeros(whole._replace(value=rel.lhs - rel.rhs))]
        for part in reversed(_split(whole, cuts)):
            branch = cases.xreplace({rel: rel.subs(u, part.inside) for rel in conditions})
            if branch.has(sympy.Rel):
                raise Undecided(f"the branches of {innermost} depend on a parameter")
            stretches.append(part._replace(value=whole.value.xreplace({innermost: branch})))
    return done


def signs(stretch: Stretch) -> list[Stretch]:
    """Split a stretch on which its formula is continuous into stretches of one sign."""
    parts = _split(stretch, _zeros(stretch))
    return [part._replace(value=sign(stretch.value.subs(u, part.inside))) for part in parts]


def check_smooth(stretch: Stretch) -> None:
    """Raise a ValueError if the formula has a pole or leaves the real numbers inside the stretch."""
    for part in sympy.postorder_traversal(stretch.value):
        if not part.has(u) or part.is_Atom or part.is_Add or part.is_Mul or isinstance(part, _SMOOTH):
            continue
        if part.is_Pow and part.exp.is_Integer and part.exp >= 0:
            continue
        if not (part.is_Pow or isinstance(part, sympy.log)):
            raise Undecided(f"{part.func} is not known to be smooth")
        argument = signs(stretch._replace(value=part.args[0]))
        if len(argument) > 1 and part.is_Pow and part.exp.is_positive and all(s.value > 0 for s in argument):
            raise Undecided(f"{part} may have a corner")
        if len(argument) > 1 or not (argument[0].value > 0 or (part.is_Pow and part.exp.is_Integer)):
            raise ValueError(f"a loss must be a real number at every margin u, but {part} is not")


def _zeros(stretch: Stretch) -> list[sympy.Expr]:
    """The formula's zeros strictly inside the stretch. A formula that is always 0 gives none."""
    zeros: list[sympy.Expr] = []
    numerator = sympy.numer(
        sympy.together(stretch.value.rewrite((sympy.tanh, sympy.cosh, sympy.sinh), sympy.exp))
    )
    for factor in sympy.Mul.make_args(sympy.factor(numerator)):
        if not factor.has(u) or factor.is_nonzero:
            continue
        roots = sympy.solveset(factor.base if factor.is_Pow else factor, u, sympy.Reals)
        # An answer in Lambert's W may leave out a branch.
        if not (roots is sympy.EmptySet or roots.is_FiniteSet) or roots.has(sympy.LambertW):
            raise Undecided(f"the zeros of {factor} are not known")
        zeros += [root for root in roots if sign(root - stretch.start) > 0 and sign(stretch.end - root) > 0]
    return zeros


def _split(stretch: Stretch, cuts: list[sympy.Expr]) -> list[Stretch]:
    by_rank = {sum(sign(cut - other) for other in cuts): cut for cut in cuts}
    ends = [stretch.start, *(by_rank[rank] for rank in sorted(by_rank)), stretch.end]
    return [Stretch(start, end, stretch.value) for start, end in pairwise(ends)]


@dataclass(frozen=True)
class LossAnalysis:
    """What algebra shows about a loss. None means that sympy could not decide, and ``reason`` says why.

    Attributes
    ----------
    convex : whether the loss is convex.
    rises_on : the set of margins at which the weight rises. A single point in it is a jump upward.
    turning_points : the margins at which the weight stops rising and next falls, or the reverse.
    """

    convex: bool | None
    rises_on: sympy.Set | None
    turning_points: tuple[sympy.Expr, ...] | None
    reason: str

    @property
    def weight_never_rises(self) -> bool | None:
        """The same as ``convex``, by `convexity_lemma`."""
        return self.convex

    def __bool__(self) -> bool:
        raise TypeError("an analysis may be undecided: read .convex, which is True, False or None")

    def __repr__(self) -> str:
        return {True: "Convex", False: "Not convex", None: "Undecided"}[self.convex] + f": {self.reason}."


def analyse(loss: sympy.Expr) -> LossAnalysis:
    """Follow the weight's slope along the whole line. A loss with a jump or a pole raises a ValueError."""
    if loss.is_Add and all(_is_convex(term) for term in loss.args):
        return LossAnalysis(True, sympy.EmptySet, (), "no term's weight ever rises with the margin")
    try:
        trend = _trend(loss)
    except Undecided as obstacle:
        witness = _rising_pair(loss)
        if witness is None:
            return LossAnalysis(None, None, None, str(obstacle))
        reason = f"the weight rises between u = {witness[0]} and u = {witness[1]}, but {obstacle}"
        return LossAnalysis(False, None, None, reason)
    moving = [stretch for stretch in trend if stretch.value != 0]
    rising = [
        sympy.FiniteSet(start) if start == end else sympy.Interval.open(start, end)
        for start, end, slope in moving
        if slope > 0
    ]
    if not rising:
        return LossAnalysis(True, sympy.EmptySet, (), "the weight never rises with the margin")
    turns = tuple(before.end for before, after in pairwise(moving) if before.value != after.value)
    where = " and ".join(f"u = {formula_text(turn)}" for turn in turns)
    reason = f"the weight turns at {where}" if turns else "the weight rises with the margin, and never falls"
    return LossAnalysis(False, sympy.Union(*rising), turns, reason)


def _is_convex(term: sympy.Expr) -> bool:
    try:
        return all(stretch.value <= 0 for stretch in _trend(term))
    except (Undecided, ValueError):
        return False


def _trend(loss: sympy.Expr) -> list[Stretch]:
    """The sign of the weight's change on each smooth stretch, and across each corner between them."""
    trend: list[Stretch] = []
    previous = None
    for piece in pieces(loss):
        check_smooth(piece)
        if previous is not None:
            corner = piece.start
            left, right = _sides(previous.value, piece.value, corner)
            if left.is_infinite or right.is_infinite or sign(right - left) != 0:
                raise ValueError(f"a loss must be continuous, but this one jumps at u = {corner}")
            left, right = _sides(-previous.value.diff(u), -piece.value.diff(u), corner)
            trend.append(Stretch(corner, corner, sympy.S.Zero if left == right else sign(right - left)))
        trend += signs(piece._replace(value=-piece.value.diff(u, 2)))
        previous = piece
    return trend


def _sides(left: sympy.Expr, right: sympy.Expr, at: sympy.Expr) -> tuple[sympy.Expr, sympy.Expr]:
    return sympy.limit(left, u, at, "-"), sympy.limit(right, u, at, "+")


def _rising_pair(loss: sympy.Expr) -> tuple[sympy.Expr, sympy.Expr] | None:
    """Two margins whose chord lies below the loss at its middle. It can refute convexity, never prove it."""
    step = sympy.Rational(1, 4)
    for centre in (step * n for n in sorted(range(-32, 33), key=abs)):
        low, middle, high = (loss.subs(u, centre + shift).evalf(50) for shift in (-step, 0, step))
        if (
            2 * middle - low - high - sympy.Float("1e-30") * (1 + abs(middle))
        ).is_positive and middle.is_number:
            return centre - step, centre + step
    return None


_phi = sympy.Function("varphi", real=True)
_a, _b = sympy.symbols("a b", real=True)
_gap = sympy.Symbol("h", positive=True)
_above_a, _above_b = sympy.symbols("G_a G_b", nonnegative=True)


def _weight(margin: sympy.Expr) -> sympy.Expr:
    return -_phi(margin).diff(margin)


def _height(tangent_at: sympy.Expr, margin: sympy.Expr) -> sympy.Expr:
    """How far the loss at ``margin`` lies above its tangent at another margin."""
    return _phi(margin) - _phi(tangent_at) + _weight(tangent_at) * (margin - tangent_at)


def _is_remainder(height: sympy.Expr) -> bool:
    """Whether it is φ(b) less the line that touches φ at a."""
    line = _phi(_b) - height
    touches = sympy.simplify(line.subs(_b, _a) - _phi(_a)) == 0
    return touches and sympy.simplify(line.diff(_b) - _phi(_a).diff(_a)) == 0


def _is_drop(drop: sympy.Expr) -> bool:
    written_out = drop.subs({_above_a: _height(_a, _b), _above_b: _height(_b, _a), _gap: _b - _a})
    return bool(drop.is_nonnegative) and sympy.simplify(written_out - (_weight(_a) - _weight(_b))) == 0


def convexity_lemma() -> Derivation:
    """The proof, for any differentiable loss, that it is convex exactly when its weight never rises.

    It renders in a notebook, and ``.check()`` has sympy verify each step on an unknown function φ.

    Returns
    -------
    Derivation
        Three steps of algebra.

    See Also
    --------
    Loss.analyse : Whether a given loss is convex.
    """
    steps = (
        Step(
            "The height above a tangent",
            Basis.ALGEBRA,
            "To be convex is to lie above every tangent, so for a convex loss $G_a$ is at least 0, and so is "
            "$G_b$, in which $a$ and $b$ change places.",
            "G_a = <<height>>",
            {"height": _height(_a, _b)},
            _is_remainder,
        ),
        Step(
            "The weight never rises",
            Basis.ALGEBRA,
            "Add the two heights, and the values of the loss cancel.",
            r"w(a) - w(b) = <<drop>> \ge 0",
            {"drop": (_above_a + _above_b) / _gap},
            _is_drop,
        ),
        Step(
            "The converse",
            Basis.ALGEBRA,
            "The height of the loss at $u$ above the tangent at $a$ is 0 at $u = a$. If the weight "
            "never rises, the height's slope has the sign of $u - a$, so the loss is convex.",
            r"w(a) - w(u) = \frac{d}{du}\left(<<height>>\right)",
            {"height": _height(_a, u)},
            lambda height: (
                sympy.simplify(height.diff(u) - _weight(_a) + _weight(u)) == 0 and height.subs(u, _a) == 0
            ),
        ),
    )
    setting = (
        r"A loss $\varphi$ gives the weight $w = -\varphi'$. Take two margins $a$ and $b = a + h$, $h > 0$."
    )
    return Derivation("A convex loss never weighs a larger margin more", setting, steps)
