"""The two sums whose ratio is the Mantel-Haenszel odds ratio.

A table is (a, b, c, d) along the first axis: exposed cases, exposed non-cases, unexposed cases
and unexposed non-cases. The second axis is the stratum.
"""

import numpy as np

from ...data.columns import Floats
from ...data.counts import quotient


def cross_products(cells: Floats) -> tuple[Floats, Floats]:
    """Each stratum's part of the Mantel-Haenszel numerator, and of the denominator."""
    a, b, c, d = cells
    total = cells.sum(axis=0)
    return quotient(a * d, total), quotient(b * c, total)


def cross_product_slopes(cells: Floats) -> tuple[Floats, Floats]:
    """The derivatives of both `cross_products` by each cell."""
    a, b, c, d = cells
    total, zero, (above, below) = cells.sum(axis=0), np.zeros(a.shape), cross_products(cells)
    return (
        quotient(np.array([d, zero, zero, a]) - above, total),
        quotient(np.array([zero, c, b, zero]) - below, total),
    )
