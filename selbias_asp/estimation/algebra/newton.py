"""The linear algebra of one step of the searches in a large table. The first axis is the search.

The deviance curves in each count by itself, and the linear system ties counts only to P(a), so
the counts can be eliminated. Each count enters one equation and one total, so the equations can
be eliminated too. What is left has a few unknowns for each anchor, however many the levels.
"""

from collections.abc import Callable

import numpy as np

from ...data.columns import Floats
from .jacobian import Jacobian

_MOST_BENDS = 10


class NewtonSystem:
    """A quadratic in a slack, the counts and then the axes of P(a), under linear constraints.

    Its curvature is [[diagonal, C], [Cᵀ, corner]] + bendsᵀ bends, where `cross` gives C by the sum
    of each level and anchor and by that anchor's P(a). The constraints are the rows of
    `equations`, and then the row `ceiling`.
    """

    def __init__(
        self,
        diagonal: Floats,
        cross: Floats,
        corner: Floats,
        bends: Floats,
        equations: Jacobian,
        ceiling: Floats,
    ) -> None:
        self.diagonal, self.cross, self.equations = diagonal, cross, equations
        self.layout = layout = equations.layout
        self.constraints, width = len(layout.equations) + 1, diagonal.shape[1]
        # A bend acts as a constraint that may be broken at a price.
        rows = np.concatenate([ceiling[:, None], bends], axis=1)
        self.rows, scaled = rows[..., :width], rows[..., :width] / diagonal[:, None]
        of_rows, give = layout.sums(scaled[..., 1:]), layout.sums(layout.scales / diagonal[:, 1:])
        self._multipliers = _solver(equations, give, of_rows, scaled @ self.rows.mT)

        anchors, pushed = len(layout.axes), cross * give[..., : len(layout.axes)]
        of_equations = equations.own[..., :anchors] * pushed[:, layout.equations]
        of_equations += equations.by_total[..., :anchors] * pushed.sum(axis=1, keepdims=True)
        through = [of_equations, np.einsum("kmla,kla->kma", of_rows[..., :anchors], cross)]
        self.coupling = np.concatenate([equations.by_axis, rows[..., width:]], axis=1)
        self.coupling -= np.concatenate(through, axis=1) @ layout.axes
        self.pulls = self._multipliers(self.coupling)
        eliminated = (layout.axes.T * (cross * pushed).sum(axis=1, keepdims=True)) @ layout.axes
        sizes, self.axes = np.linalg.eigh(corner - eliminated + self.coupling.mT @ self.pulls)
        # Where the curvature is negative, its size still says how far to go downhill.
        self.sizes = abs(sizes)

    def solve(self, gradient: Floats, residuals: Floats, damping: Floats) -> tuple[Floats, Floats]:
        """The step, and the multipliers of the constraints."""
        layout, width, anchors = self.layout, self.diagonal.shape[1], len(self.layout.axes)
        counts, shares = gradient[:, :width], gradient[:, width:]
        scaled = counts / self.diagonal
        sums = layout.sums(scaled[:, 1:])
        left = -np.hstack([self.equations.times(sums), _times(self.rows, scaled)])
        left[:, : self.constraints] += residuals
        crossed = (sums[..., :anchors] * self.cross).sum(axis=1) @ layout.axes
        pull = shares - crossed + _times(self.pulls.mT, left)
        along = -_times(self.axes, _times(self.axes.mT, pull) / (self.sizes + damping[:, None]))
        multipliers = self._multipliers((left + _times(self.coupling, along))[..., None])[..., 0]
        by_sum = np.zeros(sums.shape)
        by_sum[..., :anchors] = self.cross * (along @ layout.axes.T)[:, None]
        across = counts + self._pullback(multipliers)
        across[:, 1:] += layout.pullback(by_sum)
        return np.hstack([-across / self.diagonal, along]), multipliers[:, : self.constraints]

    def correction(self, residuals: Floats) -> Floats:
        """The cheapest change of the counts alone that removes these residuals."""
        padded = np.zeros((*self.coupling.shape[:2], 1))
        padded[:, : self.constraints, 0] = residuals
        across = -self._pullback(self._multipliers(padded)[..., 0]) / self.diagonal
        return np.hstack([across, np.zeros(self.sizes.shape)])

    def _pullback(self, multipliers: Floats) -> Floats:
        slopes = _times(self.rows.mT, multipliers[:, self.constraints - 1 :])
        slopes[:, 1:] += self.equations.pullback(multipliers[:, : self.constraints - 1])
        return slopes


def _solver(
    equations: Jacobian, give: Floats, of_rows: Floats, products: Floats
) -> Callable[[Floats], Floats]:
    """Multiplies by (R diagonal⁻¹ Rᵀ + 1 at each bend)⁻¹, for the equations and other rows R.

    give: how far each sum moves under a unit pull on it.
    of_rows, products: how far each sum, and each other row, moves under a pull on such a row.
    """
    (searches, first, totals), others = equations.own.shape, products.shape[1]
    levels, added, size = equations.layout.equations, np.arange(-others, 0), totals + others
    # The matrix is diag(alone) + outer inner outerᵀ + outer ownᵀ + own outerᵀ, in which the other
    # rows count as totals, and their diagonal is moved out of `inner`.
    outer, own = np.zeros((2, searches, first + others, size))
    outer[:, :first, :totals], outer[:, added, added] = equations.by_total, 1
    own[:, :first, :totals] = equations.own * give[:, levels]
    own[:, :first, totals:] = np.einsum("kmla,kla->klm", of_rows[:, :, levels], equations.own)
    inner = np.zeros((searches, size, size))
    inner[:, range(totals), range(totals)], inner[:, totals:, totals:] = give.sum(axis=1), products
    inner[:, totals:, :totals] = np.ones(of_rows.shape[2]) @ of_rows
    inner[:, :totals, totals:] = inner[:, totals:, :totals].mT
    lengths = np.sqrt(inner.diagonal(axis1=1, axis2=2))[:, None] + 1e-100
    alone = np.vecdot(equations.own, own[:, :first, :totals])
    alone = np.hstack([alone, inner[:, added, added] + (added > -others)])[..., None]
    inner[:, added, added] = 0
    if first + others <= 2 * size:
        half = outer @ (inner @ outer.mT / 2 + own.mT)
        return np.linalg.inv(half + half.mT + alone * np.eye(first + others)).__matmul__

    # With many levels, Woodbury's identity leaves a smaller matrix to invert.
    sides = np.concatenate([outer * lengths, own / lengths], axis=2)
    scaled = sides / alone
    core = sides.mT @ scaled + np.eye(2 * size, k=size) + np.eye(2 * size, k=-size)
    core[:, size:, size:] -= inner / (lengths * lengths.mT)
    inverse = np.linalg.inv(core)
    return lambda residuals: residuals / alone - scaled @ (inverse @ (scaled.mT @ residuals))


def _times(matrices: Floats, vectors: Floats) -> Floats:
    return (matrices @ vectors[..., None])[..., 0]


def updated_bends(bends: Floats, moved: Floats, turned: Floats) -> Floats:
    """A few rows B with BᵀB near the positive curvature seen so far. Rows of zeros come first.

    turned: how the gradient changed over the last step, `moved`.
    """
    seen, along = np.vecdot(moved, turned), _times(bends, moved)
    known, explained = np.vecdot(along, along), _times(bends.mT, along)
    unexplained = turned - explained
    noise = 0.02 * np.sqrt(np.vecdot(unexplained, unexplained) * np.vecdot(moved, moved))
    is_new = seen - known > noise
    for k in np.flatnonzero(~is_new & (known > np.maximum(seen, 0))):
        kept = np.sqrt(max(seen[k] / known[k], 0.1))
        bends[k] -= (1 - kept) * np.outer(along[k], explained[k]) / known[k]
    if bends.shape[1] < _MOST_BENDS and is_new.any() and (not bends.size or bends[is_new, 0].any()):
        bends = np.concatenate([np.zeros_like(moved)[:, None], bends], axis=1)
    for k in np.flatnonzero(is_new):
        # The symmetric rank-one update.
        bends[k, :-1], bends[k, -1] = bends[k, 1:], unexplained[k] / np.sqrt(seen[k] - known[k])
    return bends
