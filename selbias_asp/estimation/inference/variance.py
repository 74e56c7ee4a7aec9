"""Estimates with their influence function, and the small-sample correction of its residuals."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Protocol

import numpy as np
from scipy import sparse

from ...data.cells import Cells
from ...data.columns import Floats, Integers
from ...data.counts import quotient
from ...data.surveys import Survey
from ...errors import DataError
from .survey import FULL_LEVERAGE, Sampling

MOST_DERIVATIVES = 100_000_000


def effective_size(weight: Floats, counts: Floats, total: Callable[..., Any] = np.sum) -> Floats:
    """Kish's effective sample size, (Σw)² / Σw², where a row's people share its `weight`.

    total: sums over the rows, perhaps within groups.
    """
    return quotient(total(weight) ** 2, total(weight**2 / counts))


def leverage_corrected(
    residual: Floats,
    leverage: Floats | float = 0,
    cluster_leverage: Floats | float = 0,
    *,
    power: float = 0.5,
    if_alone: Floats | None = None,
) -> Floats:
    """e / ((1 − h)^power √(1 − H)), for a row's leverage h and its cluster's H.

    A power of 1/2 is HC2, and 1 is HC3. H is `Sampling.leverage`, after Bell & McCaffrey (2002).
    Both are capped at `FULL_LEVERAGE`. A row that reaches the cap has no residual of its own,
    and takes `if_alone`, where that is given.
    """
    own, cluster = (1 - np.minimum(each, FULL_LEVERAGE) for each in (leverage, cluster_leverage))
    result: Floats = residual / own**power / np.sqrt(cluster)
    if if_alone is None:
        return result
    return np.where(np.maximum(leverage, cluster_leverage) < FULL_LEVERAGE, result, if_alone)


@dataclass(frozen=True, eq=False)
class Linearised:
    """Values by stratum and exposure group, NaN for an empty one, with their influence function.

    influence: sparse, with a row for each row of data and a column for each value in turn. It is
        how far one of the row's people moves that value.
    replicates: of the values, along a third axis, if a bootstrap was asked for.
    survey: of the same rows. It has no default, so that no estimator can forget it.
    """

    values: Floats
    influence: Any
    counts: Floats
    replicates: Floats | None = None
    survey: Survey | None = field(kw_only=True)

    @cached_property
    def sampling(self) -> Sampling:
        return Sampling(self.counts, self.survey)

    def moments(self, influence: Any, power: int) -> Any:
        """Each column of an influence, to this power, summed over the people."""
        entries = influence.tocsc(copy=True)
        entries.data = math.prod([entries.data] * power)  # far quicker than ** past a square
        return self.counts @ entries

    def perturbed(self, times: Floats) -> Floats:
        """The values, to first order, if each row counted so many times over.

        That is the multiplier bootstrap: a learner cannot be cross-fitted to copies of a person.
        """
        moves = ((times - 1) * self.counts) @ self.influence
        return np.asarray(self.values + moves.reshape(-1, 2))


class EstimatedWeights(Protocol):
    """Weights that make the sample stand for the population, for an estimator to take as given.

    sample, unweighted: the sample under the weights, and as it was.
    sampling: of the rows on which the weights depend.
    """

    sample: Cells
    unweighted: Cells

    @property
    def sampling(self) -> Sampling: ...

    def vjp(self, by_weight: Floats) -> Floats:
        """From a value's derivative by the log of each weight to that by each row's log weight."""

    def refitted(self, times: Floats) -> Floats:
        """The sample's weights, if each of those rows counted so many times over."""


def under_weights(sample: Cells, weight: Floats) -> Cells:
    kind = "exact" if sample.kind == "exact" else "weights"
    return replace(sample, weight=weight, squares=weight**2 / sample.counts, kind=kind)  # type: ignore[arg-type]


def through_estimated_weights(
    found: Linearised, of_sample: Integers, weights: EstimatedWeights
) -> Linearised:
    """`found`, with its influence function carried through the weights by the chain rule."""
    counts, count = weights.sampling.counts, found.values.size
    if count * len(counts) > MOST_DERIVATIVES:
        raise DataError(
            f"One set of weights for {count // 2:,} levels of what is given, on {len(counts):,} "
            f"rows, is too large: the limit is {MOST_DERIVATIVES // 2:,} for their product. "
            "Merge levels."
        )
    own = sparse.csc_array(found.influence[of_sample])
    columns = [
        weights.vjp(own[:, [k]].toarray().ravel() * weights.sample.counts) / counts
        for k in range(count)
    ]
    influence = sparse.csc_array(np.column_stack(columns))
    return Linearised(found.values, influence, counts, survey=weights.sampling.survey)
