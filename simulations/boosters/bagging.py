"""Bagging: an equal vote of voters that are each fitted to a bootstrap sample."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Tags

from simulations.base_classes.base import Learner, TrainingSet, voter_values
from simulations.boosters.estimator import starting_weights
from simulations.boosters.progress import counted_rounds
from simulations.boosters.stagewise import ROUND_LIMIT, ReplayingBooster
from simulations.votes.voters import Voters
from theory.arrays import FloatArray

_MOST_LISTED, _MOST_DRAWS = 10**6, 2.0**53


class Bagging(ReplayingBooster):
    """Bagging. Each round draws m rows with replacement and fits a voter to them, and every voter has α = 1.

    Margins and stages are those of the majority vote. Sample weights set each row's probability of being
    drawn, and if they add up to more than m, that many rows are drawn.

    Parameters
    ----------
    base : BaseClass, optional
        None means ``Stumps()``. The usual choice is ``Trees()``, grown in full.
    n_rounds : int
        The number of voters.
    random_state : int, Generator or RandomState, optional
        Seeds the draws and the base class.
    n_jobs : int, optional
        The number of threads, as in `Booster`. It does not change the result.

    Attributes
    ----------
    errors_ : ndarray
        Each voter's error on the whole training sample, not only on its own draw.
    stop_reason_ : str
        Always "round limit".

    See Also
    --------
    AdaBoost : Weights that follow the earlier voters' mistakes.
    certify : Bounds its error by the rows that each voter did not draw.

    References
    ----------
    .. [1] L. Breiman, "Bagging predictors", 1996.
    """

    _ignores_round_limit = True

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit the vote, as `Booster.fit` does."""
        # The bags of an earlier fit must still replay if this one is refused.
        self._given = None if sample_weight is None else np.array(sample_weight, dtype=float)
        return super().fit(X, y, sample_weight)

    def _takes_many_classes(self) -> bool:
        return True

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        # Bagged stumps are little better than one stump, which cannot tell three classes apart.
        tags.classifier_tags.poor_score = self.base is None
        return tags

    def _combine(
        self, learner: Learner, sample: TrainingSet, prior: FloatArray, rng: np.random.Generator
    ) -> tuple[Voters, FloatArray]:
        labels = sample.signs if sample.n_classes == 2 else sample.codes
        self._seed, self._prior, self._copies = int(rng.integers(2**63)), prior, self._given
        draws = zip(counted_rounds(round(self.n_rounds)), self._bootstraps(), strict=False)
        outputs = (voter_values(learner.classify(shares), len(shares)) for _, shares in draws)
        self.errors_ = np.array([prior @ (each != labels) for each in outputs])
        self.stop_reason_, self._n_steps = ROUND_LIMIT, len(self.errors_)
        return learner.voters()

    def staged_weights(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> Iterator[FloatArray]:
        """Each training row's share of the bootstrap sample of round 1, 2, ..., and of one round more."""
        n_rounds, prior = self._vote.n_rounds, starting_weights(sample_weight, len(np.asarray(y)))
        if not np.array_equal(prior[prior > 0], self._prior):
            raise ValueError("a round's weights need the X, y and sample_weight that fit was given")
        for shares in islice(self._bootstraps(), n_rounds + 1):
            weights = np.zeros(len(prior))
            weights[prior > 0] = shares
            yield weights

    def _bootstraps(self) -> Iterator[FloatArray]:
        m, rng = len(self._prior), np.random.default_rng(self._seed)
        copies = np.ones(m) if self._copies is None else self._copies[self._copies > 0]
        copies = np.minimum(copies, _MOST_DRAWS)
        if len(copies) != m:  # Some weights are too small to show beside the largest.
            copies = self._prior
        n = int(np.clip(np.round(copies.sum()), m, _MOST_DRAWS))
        if copies.min() == copies.max() and n == m:
            while True:
                yield np.bincount(rng.integers(m, size=m), minlength=m) / m
        if n <= _MOST_LISTED and np.array_equal(copies, np.round(copies)):
            rows = np.repeat(np.arange(m), copies.astype(np.int64))  # The very draws that copies would give.
            while True:
                yield np.bincount(rows[rng.integers(n, size=n)], minlength=m) / n
        while True:
            yield rng.multinomial(n, self._prior) / n
