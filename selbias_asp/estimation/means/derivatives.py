"""Each row's influence on the means: their derivative by its mass, through every model."""

import numpy as np
from scipy import sparse

from ...data.columns import Floats, Mask
from ...data.counts import quotient
from ...errors import DataError
from ..uncertainty.influence import Influenced
from ..uncertainty.weights import MOST_DERIVATIVES
from .iterated import Estimator, Pass
from .models import Prediction, Regression

_ALONE = 0.99
"""A leverage at which a row has no residual of its own."""


def influenced_means(estimator: Estimator, found: Pass) -> tuple[Influenced, Floats]:
    """A run on the pool's own masses, and each arm's mean's derivative by each outcome."""
    pool, count = estimator.pool, estimator.by.count - 1
    # Unless some model spans the levels of `by`, one sweep gives the derivatives of them all.
    is_spanned = any(
        step.formula or not set(estimator.plan.by) <= set(step.history) for step in estimator.steps
    )
    sweeps = range(count if is_spanned else 1)
    if len(sweeps) * len(pool) > MOST_DERIVATIVES:
        raise DataError(
            f"One model for {count:,} levels of what is given, on {len(pool):,} rows, is too "
            f"large: the limit is {MOST_DERIVATIVES:,} for their product. Merge levels."
        )
    entries, implied = [], np.zeros(len(pool))
    in_weights = _leverage_in_weights(estimator, found)
    for level in sweeps:
        of = np.full(len(pool), level) if is_spanned else estimator.by.of
        for side in range(2):
            estimator.deadline.check()
            has_mean = ~np.isnan(np.append(found.values[:, side], np.nan))
            wanted = (estimator.by.of == of) & has_mean[of]
            derivative, by_outcome = _derivative(estimator, found, side, wanted, in_weights)
            implied += by_outcome
            rows = np.flatnonzero((derivative != 0) & (of < count))
            entries.append((derivative[rows] / pool.people[rows], rows, 2 * of[rows] + side))
    values, rows, places = map(np.concatenate, zip(*entries, strict=True))
    influence = sparse.csc_array((values, (rows, places)), (len(pool), 2 * count))
    return Influenced(found.values, influence, pool.people, survey=pool.survey), implied


def _derivative(
    estimator: Estimator, found: Pass, side: int, wanted: Mask, in_weights: Floats
) -> tuple[Floats, Floats]:
    """One arm's means by the log of each row's mass, and by each row's outcome.

    Each residual is widened for its leverage, which corrects the variance in small samples.
    """
    pool, at, chain = estimator.pool, estimator.averaged_at, found.fits[side]
    by_weight = np.zeros((len(found.weights), len(pool)))
    widening = np.zeros(len(pool))
    centre = np.nan_to_num(np.append(found.values[:, side], 0))[estimator.by.of]

    def add(
        place: int,
        pulled: Floats,
        response: Floats,
        fit: Prediction,
        power: float,
        of_cluster: Floats,
    ) -> None:
        residual = response - fit.predicted
        widened = widened_residual(response, fit, centre, power, of_cluster)
        # Fitting the weights takes this further share out of a row's own residual.
        lost = np.clip(in_weights[place] - fit.leverage, 0, 1)
        is_alone = np.maximum(fit.leverage, of_cluster) >= _ALONE
        widened *= np.where(is_alone, 1, lost + np.sqrt(1 - lost + lost**2))
        by_weight[place] += pulled * residual
        widening[:] += pulled * (widened - residual)

    weight = found.weights[at] * estimator.standing[side][at] * wanted
    pulled = quotient(weight, estimator.by.spread(weight))
    response = chain[-1][1].predicted if chain else pool.outcome
    power = 1 if estimator.decisions and not chain and not estimator.is_exact else 0.5
    mean = Prediction(centre, pulled / pool.people, np.copy)
    add(at, pulled, response, mean, power, pool.sampling.leverage(pulled, estimator.by.of))
    for projection, (response, fit) in zip(
        reversed(estimator.projections[side]), reversed(chain), strict=True
    ):
        by_prediction, pulled = pulled, fit.pull(pulled)
        of_cluster = pool.sampling.leverage(pulled, estimator.by.of, (by_prediction, fit.pull))
        is_fitted = isinstance(projection.model, Regression) and projection.is_of_outcome
        add(projection.after, pulled, response, fit, 1 if is_fitted else 0.5, of_cluster)

    return through_weights(estimator, found, by_weight) + widening, pulled


def _leverage_in_weights(estimator: Estimator, found: Pass) -> Floats:
    """The share by which one person in each row lowers their own, in each of the weights."""
    shares = np.zeros((len(found.weights), len(estimator.pool)))
    for decision, fit in zip(estimator.decisions, found.decided, strict=True):
        if isinstance(decision.model, Regression):
            slope = decision.factor(fit.predicted)[1]
            shares[decision.step + 1 :] -= (
                slope * (decision.response - fit.predicted) * fit.leverage
            )
    return shares


def through_weights(estimator: Estimator, found: Pass, by_weight: Floats) -> Floats:
    """From derivatives by the log of each of `found.weights` to that by each row's log mass."""
    by_weight[0] += by_weight[-1] * found.is_truncated
    by_weight[-1] *= ~found.is_truncated
    for k in reversed(range(len(estimator.steps))):
        for decision, fit in zip(estimator.decisions, found.decided, strict=True):
            if decision.step == k:
                by_chance = by_weight[k + 1] * decision.factor(fit.predicted)[1]
                moved = fit.pull(by_chance) * (decision.response - fit.predicted)
                by_weight[estimator.fitted_under(decision)] += moved
        by_weight[k] += by_weight[k + 1]
    by_mass: Floats = by_weight[0]
    return by_mass


def widened_residual(
    response: Floats, fit: Prediction, centre: Floats, power: float, of_cluster: Floats
) -> Floats:
    """For its own leverage and its cluster's. A row fitted alone is set against `centre`."""
    widened = (response - fit.predicted) / (1 - np.minimum(fit.leverage, _ALONE)) ** power
    widened /= np.sqrt(1 - np.minimum(of_cluster, _ALONE))
    return np.where(np.maximum(fit.leverage, of_cluster) < _ALONE, widened, response - centre)
