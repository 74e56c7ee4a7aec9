"""Odds ratios of 2×2 tables, singly and pooled.

A table is (a, b, c, d) along the first axis: exposed cases, exposed non-cases, unexposed cases
and unexposed non-cases. The second axis is the stratum.
"""

from dataclasses import dataclass

import numpy as np

from .cells import Kind
from .columns import Floats, Mask
from .comparison import share
from .groups import Groups
from .intervals import normal_quantile
from .values import Measure


def cross_products(cells: Floats) -> tuple[Floats, Floats]:
    """Each stratum's part of the Mantel-Haenszel numerator, and of the denominator."""
    a, b, c, d = cells
    total = cells.sum(axis=0)
    return share(a * d, total), share(b * c, total)


def sato_variance(cells: Floats) -> Floats:
    """Times ψ, the variance of each stratum's numerator − ψ × denominator (Sato 1990)."""
    a, b, c, d = cells
    above, below = cross_products(cells)
    return share((b + c + 1) * above + (a + d + 1) * below, cells.sum(axis=0))


@dataclass(frozen=True, eq=False)
class Tables:
    """`squares` holds each cell's sum of squared weights, which for counts is the count."""

    cells: Floats
    squares: Floats
    kind: Kind

    @property
    def informative(self) -> Mask:
        """The strata with no empty margin; the others say nothing about an odds ratio."""
        informative: Mask = np.add(*cross_products(self.cells)) > 0
        return informative

    def take(self, strata: Mask) -> "Tables":
        return Tables(self.cells[:, strata], self.squares[:, strata], self.kind)

    def singly(self) -> Groups:
        return Groups(np.arange(self.cells.shape[1]), self.cells.shape[1])

    def together(self) -> Groups:
        return Groups(np.zeros(self.cells.shape[1], dtype=np.intp), 1)

    def pooled(self, groups: Groups) -> tuple[Floats, Floats]:
        """Each group's Mantel-Haenszel odds ratio, and the variance of its logarithm."""
        a, b, c, d = self.cells
        total, (r, s) = self.cells.sum(axis=0), cross_products(self.cells)
        above, below = groups.sum(r), groups.sum(s)
        with np.errstate(all="ignore"):
            ratio = above / below
            if self.kind == "weights":
                psi = ratio[groups.of]
                slopes = share(np.array([d, -psi * c, -psi * b, a]) - (r - psi * s), total)
                return ratio, groups.sum((slopes**2 * self.squares).sum(axis=0)) / above**2
            p, q = share(a + d, total), share(b + c, total)
            variance = (
                groups.sum(p * r) / above**2
                + groups.sum(p * s + q * r) / (above * below)
                + groups.sum(q * s) / below**2
            )
        return ratio, variance / 2

    def measures(self, groups: Groups, confidence: float) -> list[Measure]:
        ratio, variance = self.pooled(groups)
        if self.kind == "exact":
            return [Measure(value) for value in ratio]
        z = normal_quantile(confidence)
        is_extreme = (ratio == 0) | np.isinf(ratio)
        # For weights, Sato's limits see each stratum at its effective size.
        effective = self.cells * share(self.cells.sum(axis=0), self.squares.sum(axis=0))
        above, below = map(groups.sum, cross_products(effective))
        reach = z**2 * groups.sum(sato_variance(effective))
        with np.errstate(all="ignore"):
            factor = np.exp(z * np.sqrt(variance))
            low = np.where(is_extreme, above**2 / reach, ratio / factor)
            high = np.where(is_extreme, reach / below**2, ratio * factor)
        usual = "linearised, for weights" if self.kind == "weights" else "Robins-Breslow-Greenland"
        methods = np.where(np.isnan(ratio), "", np.where(is_extreme, "Sato", usual))
        return list(map(Measure, *(part.tolist() for part in (ratio, low, high, methods))))
