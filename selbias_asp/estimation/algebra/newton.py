"""The linear algebra of one step of the search in a large table.

The deviance curves in each count by itself, and the linear system ties counts only to P(a), so
the counts can be eliminated. Each count enters one equation and one total, so the equations can
be eliminated too. What is left has a few unknowns for each anchor, however many the levels.
"""

import numpy as np

from ...data.columns import Floats, Mask
from .jacobian import Jacobian

_MOST_BENDS = 10


class NewtonSystem:
    """A quadratic in the counts and then the axes of P(a), under linear constraints.

    Its curvature is [[diagonal, cross], [crossᵀ, corner]] + bendsᵀ bends. The constraints are the
    rows of `equations`, and then the row `ceiling`.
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
        self.diagonal, self.cross, self.constraints = diagonal, cross, len(equations.by_axis) + 1
        # A bend acts as a constraint that may be broken at a price.
        self.rows = rows = equations.with_rows(np.vstack([ceiling, bends]))
        self._factorise(is_bend=np.arange(len(rows.by_axis)) >= self.constraints)
        scaled_cross = cross / diagonal[:, None]
        self.coupling = rows.by_axis - rows.times(scaled_cross)
        self.pulls = self._multipliers(self.coupling)
        reduced = corner - cross.T @ scaled_cross + self.coupling.T @ self.pulls
        sizes, self.axes = np.linalg.eigh(reduced)
        # Where the curvature is negative, its size still says how far to go downhill.
        self.sizes = abs(sizes)

    def solve(self, gradient: Floats, residuals: Floats, damping: float) -> tuple[Floats, Floats]:
        """The step, and the multipliers of the constraints."""
        counts, shares = gradient[: len(self.diagonal)], gradient[len(self.diagonal) :]
        left = -self.rows.times(counts / self.diagonal)
        left[: self.constraints] += residuals
        pull = shares - (counts / self.diagonal) @ self.cross + left @ self.pulls
        along = -self.axes @ (pull @ self.axes / (self.sizes + damping))
        multipliers = self._multipliers(left + self.coupling @ along)
        across = -(counts + self.cross @ along + self.rows.pullback(multipliers)) / self.diagonal
        return np.concatenate([across, along]), multipliers[: self.constraints]

    def correction(self, residuals: Floats) -> Floats:
        """The cheapest change of the counts alone that removes these residuals."""
        padded = np.append(residuals, np.zeros(len(self.coupling) - self.constraints))
        across = -self.rows.pullback(self._multipliers(padded)) / self.diagonal
        return np.concatenate([across, np.zeros(len(self.axes))])

    def _factorise(self, is_bend: Mask) -> None:
        """Write rows diagonal⁻¹ rowsᵀ + is_bend as diag(alone) + sides middle sidesᵀ."""
        rows = self.rows
        scaled = rows.totals / self.diagonal
        inner = scaled @ rows.totals.T
        self.alone = np.bincount(rows.equation, rows.slopes**2 / self.diagonal, len(is_bend))
        # Rows past the equations are totals themselves, and their diagonal moves out of `inner`.
        first = self.constraints - 1
        added = np.arange(first - len(is_bend), 0)
        lengths = np.sqrt(inner.diagonal()) + 1e-100
        self.alone[added] = inner[added, added] + is_bend[added]
        inner[added, added] = 0

        sides = np.hstack([rows.by_total * lengths, rows.own @ scaled.T / lengths])
        self.sides = sides / self.alone[:, None]
        core, size = sides.T @ self.sides, len(inner)
        core[:size, size:] += np.eye(size)
        core[size:, :size] += np.eye(size)
        core[size:, size:] -= inner / np.outer(lengths, lengths)
        self.core = np.linalg.inv(core)

    def _multipliers(self, residuals: Floats) -> Floats:
        """(rows diagonal⁻¹ rowsᵀ + is_bend)⁻¹ residuals, by Woodbury's identity."""
        return (residuals.T / self.alone).T - self.sides @ (self.core @ (self.sides.T @ residuals))


def updated_bends(bends: Floats, moved: Floats, turned: Floats) -> Floats:
    """A few rows B with BᵀB near the positive curvature seen so far.

    turned: how the gradient changed over the last step, `moved`.
    """
    seen, along = float(moved @ turned), bends @ moved
    known, unexplained = float(along @ along), turned - along @ bends
    if seen - known > 0.02 * np.linalg.norm(unexplained) * np.linalg.norm(moved):
        # The symmetric rank-one update.
        return np.vstack([bends[1 - _MOST_BENDS :], unexplained / np.sqrt(seen - known)])
    if known > max(seen, 0):
        kept = np.sqrt(max(seen / known, 0.1))
        bends = bends - (1 - kept) * np.outer(along, along @ bends) / known
    return bends
