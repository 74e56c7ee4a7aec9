"""The slopes of the linear system, in memory that grows only as the table does.

Counts enter the system only through their weighted *sums* by level and anchor. A sampled
population table is like one more anchor. Leading axes hold several points.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...data.columns import Floats, Integers


@dataclass(frozen=True, eq=False)
class Layout:
    """shape: of the sample's counts, which those of a sampled table follow.
    scales: what a step in each count adds to its sum.
    equations: the levels that have one.
    axes: what a step along each axis does to P(a).
    """

    shape: tuple[int, ...]
    scales: Floats
    equations: Integers
    axes: Floats

    @cached_property
    def places(self) -> tuple[Integers, Integers]:
        """The level and the anchor of each count."""
        level, anchor, _ = np.indices(self.shape).reshape(3, -1)
        table = np.arange(len(self.scales) - len(level))
        return np.append(level, table), np.append(anchor, np.full_like(table, self.shape[1]))

    def sums(self, changes: Floats) -> Floats:
        """What these changes of the counts add, by level and anchor."""
        scaled, cells = changes * self.scales, np.prod(self.shape)
        sample = scaled[..., :cells].reshape(*scaled.shape[:-1], *self.shape)
        sums: Floats = sample[..., 0] if self.shape[2] == 1 else np.einsum("...r->...", sample)
        if cells == len(self.scales):
            return sums
        return np.concatenate([sums, scaled[..., cells:, None]], axis=-1)

    def pullback(self, slopes: Floats) -> Floats:
        """The slope in each count, of a function with these slopes in the `sums`."""
        level, anchor = self.places
        flat = slopes.reshape(*slopes.shape[:-2], -1)
        by_count: Floats = flat.take(level * slopes.shape[-1] + anchor, axis=-1) * self.scales
        return by_count


@dataclass(frozen=True)
class Jacobian:
    """Each equation's slopes.

    own: in the sums of its own level, by anchor.
    by_total: in each anchor's total over all levels.
    by_axis: along the axes of P(a).
    """

    layout: Layout
    own: Floats
    by_total: Floats
    by_axis: Floats

    def dense(self) -> Floats:
        """At a single point: the slopes in the counts, and then those in P(a)."""
        return np.hstack([self.pullback(np.eye(len(self.own))), self.by_axis])

    def times(self, sums: Floats) -> Floats:
        """What these changes of the sums do to the equations."""
        own = np.vecdot(self.own, sums[..., self.layout.equations, :])
        effects: Floats = own + np.vecdot(self.by_total, sums.sum(axis=-2, keepdims=True))
        return effects

    def pullback(self, multipliers: Floats) -> Floats:
        """The slope in each count, of `multipliers` times the equations."""
        slopes = (multipliers[..., None, :] @ self.by_total).repeat(self.layout.shape[0], axis=-2)
        slopes[..., self.layout.equations, :] += multipliers[..., None] * self.own
        return self.layout.pullback(slopes)
