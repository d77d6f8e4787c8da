"""The class of signed Hadamard rows, and the instances on it: coin-flip labels and unseen points."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from numbers import Real
from typing import ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from scipy.stats import binom

from simulations.adversaries.instance import Answer, HardInstance, Outcomes, unseen_law
from simulations.adversaries.numbered import MAX_DRAWS, Tally
from simulations.votes.voters import Voters
from theory.arrays import FloatArray, IntArray
from theory.capacities.capacity import Capacity
from theory.checks import probability, require_whole, whole_number


def walsh_transform(blocks: NDArray[np.number]) -> FloatArray:
    """Multiply each row by Sylvester's Hadamard matrix, in k log k steps. Whole numbers stay exact."""
    result, (rows, k) = np.array(blocks, dtype=float).ravel(), blocks.shape
    # Sums go to the first half and differences to the second, since numpy is slow on short runs. Each step
    # so moves one bit of the column to the front of the index, and the last leaves the transpose.
    for _ in range(k.bit_length() - 1):
        even, odd = result[::2], result[1::2]
        result = np.concatenate([even + odd, even - odd])
    return result.reshape(k, rows).T


@dataclass(frozen=True, eq=False)
class BlockVoters(Voters):
    choices: IntArray
    """One row a voter and one column a block: j < k is row j of the matrix, and k + j its negation."""
    block_size: int

    def __len__(self) -> int:
        return len(self.choices)

    def __getitem__(self, rounds: slice) -> Self:
        return type(self)(self.choices[rounds], self.block_size)

    def add_scores(self, X: FloatArray, weights: FloatArray, scores: FloatArray) -> None:
        k, blocks = self.block_size, self.choices.shape[1]
        slots = (self.choices + 2 * k * np.arange(blocks)).ravel()
        shares = np.bincount(slots, np.repeat(weights, blocks), 2 * k * blocks).reshape(blocks, 2, k)
        scores += walsh_transform(shares[:, 0] - shares[:, 1]).ravel()[X[:, 0].astype(np.int64)]

    def identities(self) -> IntArray:
        return self.choices


class Spectrum:
    """A labelling written in the rows of the matrix. Their weights, normalized, are a vote that gives it.

    The coefficients of k signs have squares that add up to 1, so their sizes add up to at most √k, and the
    margin is at least 1/√k.
    """

    def __init__(self, labelling: IntArray) -> None:
        self._coefficients = walsh_transform(labelling)
        running = np.abs(self._coefficients).cumsum(axis=1)
        self.scores = (labelling * (labelling.shape[1] / running[:, -1:])).ravel()
        # Each block cuts [0, 1] into one piece a row. A voter is a stretch that no block cuts.
        self._cuts = running / running[:, -1:]
        ends = np.unique(np.append(0.0, self._cuts))
        self._ends, self.weights = ends[1:], ends[1:] - ends[:-1]

    def voters(self) -> BlockVoters:
        k = self._cuts.shape[1]
        rows = np.array([np.searchsorted(cuts, self._ends) for cuts in self._cuts])
        negated = np.take_along_axis(self._coefficients, rows, axis=1) < 0
        return BlockVoters((rows + k * negated).T, k)


_DRAWS_AT_ONCE = 2**20


@dataclass(frozen=True)
class BlockInstance(HardInstance):
    """b blocks of k points. Signed rows are the affine functions of log₂k bits, so d = b log₂(2k).

    A point with a tied count, or none, gets −1. A heavy point, the last one, always gets +1.
    """

    blocks: int = 16
    block_size: int = 16

    def __post_init__(self) -> None:
        require_whole(self, "blocks", 1, 2**50)
        self._require_power_of_two("block_size", 1)

    def _require_power_of_two(self, name: str, least: int) -> None:
        require_whole(self, name, least, 2**50)
        if (size := getattr(self, name)).bit_count() != 1:
            raise ValueError(f"{name} must be a power of 2, not {size}")

    @property
    def _has_heavy_point(self) -> bool:
        return True

    @property
    def n_points(self) -> int:  # type: ignore[override]
        return self.blocks * self.block_size

    @cached_property
    def capacity(self) -> Capacity:
        description = f"signed Hadamard rows on {self.blocks} × {self.block_size} points"
        return self._linear_space(self.blocks * self.block_size.bit_length(), description)

    @staticmethod
    def _linear_space(d: int, description: str) -> Capacity:
        """Sign patterns that are closed under products shatter as many points as their dimension."""
        return Capacity(
            vc_dimension=d,
            exact=True,
            log_size=math.nextafter(d * math.nextafter(math.log(2), 1), math.inf),
            closed_under_negation=True,
            description=description,
        )

    @property
    def least_margin(self) -> float:
        return 1 / math.sqrt(self.block_size)

    def answer(self, tally: Tally) -> Answer:
        positive = self._positive(tally)
        spectrum = self._spectrum(positive)
        return Answer(spectrum.scores[tally.points], float(self._error(positive)), spectrum.weights)

    def voters(self, tally: Tally) -> tuple[BlockVoters, FloatArray]:
        spectrum = self._spectrum(self._positive(tally))
        self._check_listable(len(spectrum.weights) * self.blocks / 8, "voters")
        return spectrum.voters(), spectrum.weights

    def simulate(self, m: int, replicates: int, rng: np.random.Generator) -> Outcomes:
        # At ``theta`` the margin loss is the training error, so no transform is needed.
        m, masses = whole_number("m", m, 1, MAX_DRAWS), self.masses().ravel()
        batch = max(1, _DRAWS_AT_ONCE // masses.size)
        error, mistakes = np.empty(replicates), np.empty(replicates)
        for start in range(0, replicates, batch):
            size = min(batch, replicates - start)
            counts = rng.multinomial(m, masses, size).reshape(size, -1, 2)
            error[start : start + size], mistakes[start : start + size] = self._errors(counts)
        return Outcomes(error, mistakes / m)

    def _errors(self, counts: IntArray) -> tuple[FloatArray, IntArray]:
        """The true error and the number of training mistakes, from counts by sample, point and label."""
        positive = self._majority(counts[..., 1] - counts[..., 0])
        return self._error(positive), np.where(positive, counts[..., 0], counts[..., 1]).sum(axis=1)

    def _members(self) -> BlockVoters:
        choices = product(range(2 * self.block_size), repeat=self.blocks)
        return BlockVoters(np.array(list(choices)), self.block_size)

    def _majority(self, label_sums: IntArray) -> np.ndarray:
        positive = label_sums > 0
        positive[..., -1] |= self._has_heavy_point
        return positive

    def _positive(self, tally: Tally) -> np.ndarray:
        self._check_listable(self.n_points, "points")
        label_sums = np.zeros(self.n_points, dtype=np.int64)
        label_sums[tally.points] = tally.counts[:, 1] - tally.counts[:, 0]
        return self._majority(label_sums)

    def _error(self, positive: np.ndarray) -> FloatArray:
        masses = self.masses()
        return np.where(positive, masses[:, 0], masses[:, 1]).sum(axis=-1)

    def _spectrum(self, positive: np.ndarray) -> Spectrum:
        return Spectrum((2 * positive - 1).reshape(self.blocks, self.block_size))


MAX_EXACT_FLIPS = 10**9


def require_coins(n_points: int, noisy: float) -> None:
    if not (isinstance(noisy, Real) and 0 < noisy <= 1):
        raise ValueError(f"noisy must lie in (0, 1], not {noisy!r}")
    if noisy < 1 and n_points == 1:
        raise ValueError("with noisy below 1 there must be at least two points")


def coin_masses(n_points: int, noisy: float) -> FloatArray:
    """Fair coins that share the mass ``noisy``. Any that is left goes to the last point, with label +1."""
    masses = np.full((n_points, 2), noisy / (2 * (n_points - (noisy < 1))))
    if noisy < 1:
        masses[-1] = 0, 1 - noisy
    return masses


@dataclass(frozen=True)
class HadamardBlocks(BlockInstance):
    """b blocks of k equally likely points, with labels that are fair coin flips.

    Votes of this class give every labelling a margin of at least 1/√k, though its VC dimension is only
    b log₂(2k). The adversary's true error is ½, and its gap at ``theta`` is about √(bk/(2πm)).

    Parameters
    ----------
    blocks : int
        The number b.
    block_size : int
        The number k, a power of 2.
    noisy : float
        The probability of a coin-flip label. Below 1, the last point takes the remaining mass with label +1,
        so the error and the margin loss are near ``noisy``/2.

    See Also
    --------
    UnseenPoints : The same class with no margin loss.

    Examples
    --------
    >>> HadamardBlocks(blocks=4, block_size=16).capacity.vc_dimension
    20
    """

    noisy: float = 1.0

    LOG_FACTOR: ClassVar[str] = "1/sqrt(log2(2/theta^2))"
    """The gap is this times √(d/(mθ²)), up to a constant, since d counts log₂(2k) for each block."""

    def __post_init__(self) -> None:
        super().__post_init__()
        require_coins(self.n_points, self.noisy)

    @property
    def _has_heavy_point(self) -> bool:
        return self.noisy < 1

    def _masses(self) -> FloatArray:
        return coin_masses(self.n_points, self.noisy)

    def _law(self, m: int) -> Outcomes | None:
        if self.n_points > 1 or m > MAX_EXACT_FLIPS:
            return None
        # By Hoeffding's inequality a rarer count has a probability below the least float.
        minority = np.arange(max(0, math.floor(m / 2 - 19.4 * math.sqrt(m))), m // 2 + 1)
        chances = binom.pmf(minority, m, 0.5) * np.where(2 * minority == m, 1, 2)
        return Outcomes(np.full(len(minority), 0.5), minority / m, chances)


@dataclass(frozen=True)
class FairCoin(HadamardBlocks):
    """One point with a coin-flip label, and the two constant voters, so d = 1.

    The adversary votes for the sample's majority. Its gap is |heads − m/2|/m, whose tail is exactly binomial.

    See Also
    --------
    HadamardBlocks : Many coins at once.
    """

    blocks: int = field(default=1, init=False, repr=False)
    block_size: int = field(default=1, init=False, repr=False)
    noisy: float = field(default=1.0, init=False, repr=False)


@dataclass(frozen=True)
class BiasedCoin(BlockInstance):
    """One point whose label is −1 with a given probability, and the two constant voters, so d = 1.

    The adversary always votes +1. Its margin loss is binomial, so its gap is near √(2p(1 − p) ln(1/δ)/m).

    Parameters
    ----------
    error : float
        The probability p of the label −1, which is the vote's true error.

    See Also
    --------
    FairCoin : Has p = ½, and a vote that follows the sample.
    """

    blocks: int = field(default=1, init=False, repr=False)
    block_size: int = field(default=1, init=False, repr=False)
    error: float = 0.1

    def __post_init__(self) -> None:
        object.__setattr__(self, "error", probability("error", self.error))

    def _masses(self) -> FloatArray:
        return np.array([[self.error, 1 - self.error]])

    def _law(self, m: int) -> Outcomes | None:
        if m > MAX_EXACT_FLIPS:
            return None
        # By Bernstein's inequality a count further off has a probability below the least float.
        mean, reach = m * self.error, 40 * math.sqrt(m * self.error * (1 - self.error)) + 500
        wrong = np.arange(max(0, math.floor(mean - reach)), min(m, math.ceil(mean + reach)) + 1)
        chances = binom.pmf(wrong, m, self.error)
        possible = chances > 0
        return Outcomes(np.full(possible.sum(), self.error), wrong[possible] / m, chances[possible])


@dataclass(frozen=True)
class UnseenPoints(BlockInstance):
    """The class of Hadamard blocks, with every label +1, one heavy point and n = bk − 1 light ones.

    The adversary votes −1 on the light points that the sample missed. Its margin loss at ``theta`` is 0, and
    at m = ``rarity`` its true error is about n/(em).

    Parameters
    ----------
    blocks : int
        The number b.
    block_size : int
        The number k, a power of 2.
    rarity : int
        Each light point has mass 1/``rarity``. It is at least bk.

    See Also
    --------
    HadamardBlocks : The same class with coin-flip labels.
    """

    rarity: int = 1000

    def __post_init__(self) -> None:
        super().__post_init__()
        require_whole(self, "rarity", self.n_points, 2**53)

    def _masses(self) -> FloatArray:
        masses = np.zeros((self.n_points, 2))
        masses[:, 1] = 1 / self.rarity
        masses[-1, 1] = (self.rarity - self.n_points + 1) / self.rarity
        return masses

    def _law(self, m: int) -> Outcomes | None:
        light = self.n_points - 1
        return unseen_law(light, m, lambda unseen: unseen / self.rarity, light / self.rarity)
