"""The slopes of the linear system, in memory that grows only as the table does."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from ...data.columns import Floats, Integers


@dataclass(frozen=True)
class Jacobian:
    """The slopes in the counts are own + by_total @ totals, and those in P(a) are `by_axis`.

    equation, slopes: for each count, the row and the value of its one entry in `own`.
    totals: the slopes of a few sums of counts, which every equation depends on.
    """

    equation: Integers
    slopes: Floats
    by_total: Floats
    totals: Floats
    by_axis: Floats

    @cached_property
    def own(self) -> sparse.csc_array:
        entries = (self.slopes, self.equation, np.arange(len(self.slopes) + 1))
        return sparse.csc_array(entries, shape=(len(self.by_axis), len(self.slopes)))

    def dense(self) -> Floats:
        """The slopes in the counts, and then those in P(a)."""
        slopes = self.by_total @ self.totals
        if len(slopes):
            slopes[self.equation, np.arange(len(self.equation))] += self.slopes
        return np.hstack([slopes, self.by_axis])

    def times(self, changes: Floats) -> Floats:
        """What these changes of the counts do to the equations."""
        effects: Floats = self.own @ changes + self.by_total @ (self.totals @ changes)
        return effects

    def pullback(self, multipliers: Floats) -> Floats:
        """The slope in each count, of `multipliers` times the equations."""
        return self.slopes * multipliers[self.equation] + multipliers @ self.by_total @ self.totals

    def with_rows(self, rows: Floats) -> "Jacobian":
        """With more equations below, given in full, whose extra unknowns come before the counts."""
        (height, totals), axes = self.by_total.shape, self.by_axis.shape[1]
        width = rows.shape[1] - axes
        before = np.zeros(width - self.totals.shape[1], dtype=int)
        equation, slopes = np.append(before, self.equation), np.append(before, self.slopes)
        by_total = np.zeros((height + len(rows), totals + len(rows)))
        by_total[:height, :totals], by_total[height:, totals:] = self.by_total, np.eye(len(rows))
        sums = np.zeros((totals + len(rows), width))
        sums[:totals, len(before) :], sums[totals:] = self.totals, rows[:, :width]
        return Jacobian(
            equation, slopes, by_total, sums, np.vstack([self.by_axis, rows[:, width:]])
        )
