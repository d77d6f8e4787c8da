"""The linear program for the best margin, grown a voter and a few rows at a time.

It is solved in its dual form: weights d on the rows, at most their caps and adding up to 1, under which the
least error of the voters so far is as large as can be. A voter is a constraint, and the multipliers are the
vote. Only rows that have fallen below the margin become variables, so the program stays small on a large
sample, and each solve starts from the last basis.

On a large program each batch of voters costs hundreds of slow pivots. So with an exact learner, most of the
way is covered by rough interior solves, and the simplex method returns to finish.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from simulations.base_classes.base import Learner, voter_values
from simulations.boosters.margin_solvers import ACCURACY, InteriorSolver, Optimum, SimplexSolver, capped
from theory.arrays import FloatArray, IntArray

SMOOTHING = 0.5
"""How far the weights shown to the learner lean toward the best so far."""
BATCH_GROWTH = 4
"""A solve costs far more than a search, so after t voters up to 1 + t/4 more are found before solving."""
MANY_VOTERS = 200
"""Past this many, a few Newton steps cost less than the pivots that a batch of voters needs."""
GAP_SHARE = 0.8
"""An interior solve may leave this share of the gap. A rough solve is quick, and its weights are steady."""
LEAST_GAP = 4e-6
"""Below this gap between the objective and the least edge, the simplex method has few pivots left to make."""

NewScout = Callable[[IntArray], Learner]
"""Makes a second exact learner, on those rows of the sample."""


class MarginSolution(NamedTuple):
    """The program's optimum over the voters so far, or a point near it. Only positive weights are listed."""

    value: float
    voters: IntArray
    alphas: FloatArray
    rows: IntArray
    weights: FloatArray
    edge: float
    """The vote's mean margin under the weights, which at the optimum is the value."""


class MarginProgram:
    def __init__(self, caps: FloatArray) -> None:
        self._caps = caps
        self._mistakes = np.empty((16, len(caps)), dtype=bool)
        self._n_voters = 0
        self._numbers: dict[bytes, int] = {}
        self._voters, self.rows = np.empty(0, dtype=np.int64), np.empty(0, dtype=np.int64)
        self._value_at_last_drop = -np.inf
        self._solver: SimplexSolver | InteriorSolver = SimplexSolver()

    @property
    def n_constraints(self) -> int:
        return len(self._voters)

    @property
    def exact(self) -> bool:
        """Whether the last solution is the optimum itself."""
        return isinstance(self._solver, SimplexSolver)

    def patterns(self) -> dict[bytes, int]:
        """A voter's number for each pattern of mistakes on the program's rows, dropped voters included."""
        packed = np.packbits(self._mistakes[: self._n_voters].take(self.rows, axis=1), axis=1)
        return {packed[t].tobytes(): t for t in [*range(self._n_voters), *self._voters.tolist()]}

    def recall_voter(self, number: int) -> None:
        """Put back a voter's constraint, if it was dropped."""
        if number not in self._voters:
            self._voters = np.append(self._voters, number)

    def add_voter(self, wrong: NDArray[np.bool_]) -> bool:
        """Number the voter, and return whether the program lacked its constraint."""
        if self._n_voters == len(self._mistakes):
            self._mistakes = np.concatenate([self._mistakes, np.empty_like(self._mistakes)])
        self._mistakes[self._n_voters] = wrong
        self._n_voters += 1
        pattern = np.packbits(wrong).tobytes()
        if self._numbers.get(pattern, -1) in self._voters:
            return False
        self._numbers[pattern] = self._n_voters - 1
        self._voters = np.append(self._voters, self._n_voters - 1)
        if not len(self.rows):
            worst_first = np.argsort(~wrong, kind="stable")
            self.rows = worst_first[: np.searchsorted(np.cumsum(self._caps[worst_first]), 1.0) + 2]
        return True

    def solve(self, gap: float = 0.0) -> MarginSolution:
        """The optimum, or a central point whose value is within about ``gap`` of it."""
        while True:
            least_error, slacks, idle, weights, alphas, level = self._solve_on_rows(gap)
            voting = alphas > ACCURACY / 100
            voters, alphas, value = self._voters[voting], alphas[voting], 1 - 2 * least_error
            against = np.einsum("t,ti->i", alphas, self._mistakes[voters])
            excess = against - level
            excess[self.rows] = -np.inf
            n_below = np.count_nonzero(excess > ACCURACY)
            if not n_below:
                self._drop_idle_voters(np.flatnonzero(idle), slacks, value)
                rows, weights = self.rows[weights > 0], weights[weights > 0]
                edge = 1 - 2 * weights @ against[rows]
                return MarginSolution(value, voters, alphas / alphas.sum(), rows, weights, edge)
            # The rows just above the margin would be the next to fall below it.
            n_more = 8 + len(self.rows) // 8
            n_more = min(5 * int(n_below) if self.exact else n_more, n_more, len(excess) - len(self.rows))
            self.rows = np.append(self.rows, np.argsort(-excess, kind="stable")[:n_more])

    def _solve_on_rows(self, gap: float) -> Optimum:
        mistakes, caps = self._mistakes[self._voters].take(self.rows, axis=1), self._caps[self.rows]
        if gap and self.exact:
            self._solver = InteriorSolver()
        if isinstance(self._solver, InteriorSolver):
            self._solver.gap = gap or min(self._solver.gap, LEAST_GAP)
            optimum = self._solver.solve(mistakes, caps)
            if gap and optimum is not None:
                return optimum
            self._solver = self._solver.crossover()
        return self._solver.solve(mistakes, caps)

    def _drop_idle_voters(self, idle: IntArray, slacks: FloatArray, value: float) -> None:
        """The learner finds a voter again if it is needed. Dropping only on a gain rules out a cycle."""
        spared = 8 + (len(slacks) - len(idle)) // 2
        if len(idle) > spared and value > self._value_at_last_drop + ACCURACY:
            dropped = idle[np.argsort(slacks[idle], kind="stable")[spared:]]
            self._solver.drop_voters(dropped)
            self._voters, self._value_at_last_drop = np.delete(self._voters, dropped), value


class ColumnGeneration:
    """One run: the latest solution and the voter's error at each round, and what the run has proved."""

    def __init__(
        self,
        learner: Learner,
        signs: FloatArray,
        prior: FloatArray,
        caps: FloatArray,
        n_rounds: int,
        tol: float,
    ) -> None:
        self.solutions: list[MarginSolution] = []
        self.errors: list[float] = []
        self.least_edge, self._value = np.inf, -np.inf
        self._learner, self._signs, self._caps, self._n_rounds, self._tol = (
            learner,
            signs,
            caps,
            n_rounds,
            tol,
        )
        self._program = MarginProgram(caps)
        self._centre = self._dual = prior

    def run(self, new_scout: NewScout | None) -> bool:
        """Add voters until none has an edge more than ``tol`` above the optimum so far, under its weights.

        ``new_scout`` is None unless the search is exact. Returns False at the round limit.
        """
        lean, errors = 0.0, self.errors
        while len(errors) < self._n_rounds:
            if new_scout and self._program.n_constraints > MANY_VOTERS:
                with threadpool_limits(1, "blas"):  # So that the path does not depend on the machine's cores.
                    self._approach(new_scout)
                if self.least_edge <= self._value + self._tol:
                    return True
                new_scout = None
                continue
            shown, helps = lean * self._centre + (1 - lean) * self._dual, False
            for extra in range(min(1 + len(errors) // BATCH_GROWTH, self._n_rounds - len(errors))):
                wrong, error = self._search(shown, feasible=not extra)
                helps |= bool(1 - 2 * (self._dual @ wrong) > self._value + self._tol)
                # Only a search under the program's own weights can show that it is optimal.
                if not helps and not lean:
                    self.solutions.append(self.solutions[-1])
                    return True
                if not self._program.add_voter(wrong) or not 0 < error < self._level < 1:
                    break
                shown = self._turned_against(shown, wrong, error)
            self._solve()
            lean = SMOOTHING if helps else 0.0
        return False

    def _approach(self, new_scout: NewScout) -> None:
        """Close most of the gap with interior solves, and end with an exact one."""
        gap = np.inf
        while self.least_edge - self._value > max(self._tol, LEAST_GAP) and len(self.errors) < self._n_rounds:
            rounds = len(self.errors)
            self._scout(new_scout(self._program.rows))
            # With no new voter, only a closer solve can make progress.
            gap = min(
                gap if len(self.errors) > rounds else gap / 2, GAP_SHARE * (self.least_edge - self._value)
            )
            if gap < LEAST_GAP / 10:
                break
            self._solve(gap)
            if self._program.exact:  # The interior method has stalled.
                return
        self._solve()

    def _scout(self, scout: Learner) -> None:
        """Find a large batch of voters, with a learner on the program's rows alone.

        Most searches come upon a voter that was found before, and those use no round.
        """
        program, rows = self._program, self._program.rows
        signs, caps, known = self._signs[rows], self._caps[rows], program.patterns()
        shown = self._dual[rows]
        # In a rich class nearly every search is new, and few of a long batch would be of use.
        last = min(self._n_rounds, len(self.errors) + 1 + program.n_constraints // 16)
        for _ in range(1 + program.n_constraints // 3):
            shown = capped(shown, caps)
            wrong = signs * voter_values(scout.classify(shown), len(shown)) <= 0
            error, pattern = float(shown @ wrong), np.packbits(wrong).tobytes()
            if pattern in known:
                program.recall_voter(known[pattern])
            else:
                known[pattern] = len(self.errors)
                program.add_voter(self._search(self._on_all_rows(rows, shown))[0])
            if 1 - 2 * error < self.least_edge:
                self._centre, self.least_edge = self._on_all_rows(rows, shown), 1 - 2 * error
            if len(self.errors) == last or not 0 < error < self._level < 1:
                break
            shown = self._turned_against(shown, wrong, error)

    def _on_all_rows(self, rows: IntArray, weights: FloatArray) -> FloatArray:
        return np.bincount(rows, weights, len(self._caps)).astype(float)

    @property
    def _level(self) -> float:
        """A voter helps if its error is below this."""
        return (1 - self._value) / 2

    def _search(self, shown: FloatArray, feasible: bool = False) -> tuple[NDArray[np.bool_], float]:
        """A round's mistakes and error. Under weights within the caps, its edge bounds the optimum."""
        wrong = self._signs * voter_values(self._learner.classify(shown), len(shown)) <= 0
        self.errors.append(error := float(shown @ wrong))
        if 1 - 2 * error < self.least_edge and (feasible or np.all(shown <= self._caps)):
            self._centre, self.least_edge = shown, 1 - 2 * error
        return wrong, error

    def _turned_against(self, shown: FloatArray, wrong: NDArray[np.bool_], error: float) -> FloatArray:
        """The nearest weights, in relative entropy, under which this voter no longer helps."""
        factors = np.array([(1 - self._level) / (1 - error), self._level / error])
        return shown * factors.take(wrong.view(np.int8))

    def _solve(self, gap: float = 0.0) -> None:
        """The new solution stands for the latest round, and the last one for the rounds in between."""
        solution, earlier = self._program.solve(gap), len(self.errors) - 1
        self.solutions += self.solutions[-1:] * (earlier - len(self.solutions))
        self.solutions[earlier:] = [solution]
        self._value = solution.value
        self._dual = self._on_all_rows(solution.rows, solution.weights / solution.weights.sum())
