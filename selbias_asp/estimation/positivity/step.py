"""Those at risk of a step and those who passed it, and the share that a model may extrapolate."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...data.columns import Column, Floats, Integers, Mask
from ...data.groups import Groups, group_rows

_LEAST_SHARE = 0.005
"""A model may extrapolate to this share of a study of any size."""
_SHORT_EXTRAPOLATION = 0.2
"""How far beyond a covariate's range a smooth model is trusted, in interquartile ranges."""


@dataclass(frozen=True, eq=False)
class Marginal:
    """A continuous covariate's values, their `shares`, and those `seen` in anybody who passed."""

    values: Floats
    shares: Floats
    seen: Integers

    @cached_property
    def cumulative(self) -> Floats:
        return np.cumsum(self.shares)

    @cached_property
    def gaps(self) -> Floats:
        """The share below the first value seen, between each and the next, and above the last."""
        up_to = self.cumulative[self.seen]
        return np.asarray(np.append(up_to - self.shares[self.seen], 1) - np.append(0, up_to))

    @property
    def is_outside(self) -> Mask:
        return self._beyond(0)

    @property
    def is_far(self) -> Mask:
        quartiles = self.values[np.searchsorted(self.cumulative, [0.25, 0.75])]
        return self._beyond(_SHORT_EXTRAPOLATION * np.ptp(quartiles))

    def _beyond(self, margin: float) -> Mask:
        low, high = self.values[self.seen[[0, -1]]]
        return np.asarray((self.values < low - margin) | (self.values > high + margin))


@dataclass(frozen=True, eq=False)
class StepData:
    """The covariates of those at risk of a step, and which of them `passed`.

    counts: the people in each row.
    weight: each row's weight among those at risk. Where a sample is set against a separate
        population, its rows have passed and have no weight.
    cluster: each row's cluster, or -1 where people were drawn one by one.
    who, whom: those who passed and those at risk, as in "Nobody {who} has ... but {whom} does".
    leniency: multiplies the share that a model may extrapolate to.
    are_compared: those at risk are an exposure group, so their number too limits the precision.
    """

    columns: Sequence[Column]
    passed: Mask
    counts: Floats
    weight: Floats
    cluster: Integers | None = None
    who: str = "in the sample"
    whom: str = "the population"
    leniency: float = 1
    are_compared: bool = False

    @cached_property
    def shares(self) -> Floats:
        return np.asarray(self.weight / self.weight.sum())

    @cached_property
    def passing_counts(self) -> Floats:
        return self.counts * self.passed

    @cached_property
    def passing_rows(self) -> Integers:
        return np.flatnonzero(self.passed)

    @cached_property
    def failing_share(self) -> float:
        """No region in which nobody passed holds more."""
        return float(self.shares @ ~self.passed)

    @cached_property
    def size(self) -> float:
        """The number who passed."""
        return float(self.passing_counts.sum())

    @cached_property
    def effective_size(self) -> float:
        """Those who passed count for no more than the weighted rows that they came from."""
        is_limited = self.are_compared or self.weight @ self.passed
        return min(self.size, 1 / self._share_of_one) if is_limited else self.size

    @cached_property
    def _share_of_one(self) -> float:
        """The inverse of Kish's effective sample size of those at risk."""
        return float(self.shares @ (self.shares / self.counts))

    @cached_property
    def tolerated(self) -> float:
        """A share whose extrapolated outcomes could move the mean by about its standard error.

        In a small study it is that of eight who passed, or of four at risk.
        """
        size = self.effective_size
        usual = max(_LEAST_SHARE, 1.5 / np.sqrt(size), 8 / size, 4 * self._share_of_one)
        return float(max(usual, min(self.leniency * usual, 0.4)))

    @cached_property
    def discrete(self) -> list[Column]:
        return [column for column in self.columns if not column.is_continuous]

    @cached_property
    def continuous(self) -> list[Column]:
        return [column for column in self.columns if column.is_continuous]

    @cached_property
    def cells(self) -> Groups:
        """The strata of all the discrete covariates."""
        return self.strata(self.discrete)

    def strata(self, columns: Sequence[Column]) -> Groups:
        return group_rows((column.codes for column in columns), len(self.passed))

    def is_empty(self, strata: Groups) -> Mask:
        """For each stratum, whether nobody in it passed."""
        return np.equal(strata.sum(self.passing_counts), 0)

    @cached_property
    def marginals(self) -> dict[str, Marginal]:
        return {column.name: self._marginal(column) for column in self.continuous}

    def _marginal(self, column: Column) -> Marginal:
        is_seen = np.zeros(len(column.levels), dtype=bool)
        is_seen[column.codes[self.passing_rows]] = True
        shares = np.bincount(column.codes, self.shares, len(is_seen)).astype(float, copy=False)
        return Marginal(column.levels, shares, np.flatnonzero(is_seen))

    @cached_property
    def unexcused_shares(self) -> Floats:
        """The shares, without those just beyond a range, to whom a smooth model may extrapolate."""
        is_near = np.zeros(len(self.passed), dtype=bool)
        for column in self.continuous:
            marginal = self.marginals[column.name]
            is_near |= (marginal.is_outside & ~marginal.is_far)[column.codes]
        return self.shares * ~is_near

    def trials(self, strata: Groups) -> Floats:
        """Each stratum's independent opportunities to pass. A cluster may pass or fail as one."""
        if self.cluster is None:
            return strata.sum(self.counts)
        alone = self.cluster < 0
        firsts = group_rows([strata.of, self.cluster + 1], len(alone)).first
        clusters = np.bincount(strata.of[firsts], ~alone[firsts], strata.count)
        return strata.sum(self.counts * alone) + clusters

    @cached_property
    def passing_trials(self) -> float:
        return float(self.trials(Groups(self.passed.astype(np.intp), 2))[1])
