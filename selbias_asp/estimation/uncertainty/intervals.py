"""From the two arms' means and their influence or replicates to measures with intervals."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse, special

from ...data.columns import Floats, Mask
from ...data.counts import quotient
from ..results.parts import Measure
from .contrasts import MEANS, RISKS
from .influence import TRACE, Influenced
from .sampling import t_quantile

FEWEST_FOR_PERCENTILES = 1000
FEW_EVENTS = 20
BY_INFLUENCE = "each row's influence"


def normal_quantile(confidence: float) -> float:
    return float(special.ndtri((1 + confidence) / 2))


def ratio_limits(ratio: Any, log_error: Any, confidence: float, freedom: Any) -> tuple[Any, Any]:
    """Wald's limits for one ratio or many, from the standard error of the logarithm."""
    with np.errstate(all="ignore"):
        factor = np.exp(t_quantile(confidence, freedom) * log_error)
        return ratio / factor, ratio * factor


def wilson(shares: Floats, spread: Floats) -> tuple[Floats, Floats]:
    """Wilson's score limits. `spread` is the squared quantile over the effective size."""
    centre, reach = shares + spread / 2, np.sqrt(spread * shares * (1 - shares) + spread**2 / 4)
    return (centre - reach) / (1 + spread), (centre + reach) / (1 + spread)


def without_trace(risks: Floats) -> Floats:
    """Risks in which only the trace of an undrawn case remains are 0."""
    return np.where(risks < np.sqrt(TRACE), 0, np.minimum(risks, 1))


def from_replicates(
    value: float, replicates: Floats, confidence: float, is_ratio: bool = False
) -> Measure:
    """A percentile interval or, from too few replicates for that, one from their spread."""
    count = len(replicates)
    if not count or np.isnan(value):
        return Measure(value)
    if count >= FEWEST_FOR_PERCENTILES:
        # A replicate with no value, such as 0/0, could lie on either side.
        tail = (1 - confidence) / 2
        low, high = (
            np.quantile(np.where(np.isnan(replicates), end, replicates), at, method="nearest")
            for end, at in ((0 if is_ratio else -np.inf, tail), (np.inf, 1 - tail))
        )
        return Measure(value, low, high, f"percentiles of {count:,} bootstrap replicates")
    with np.errstate(all="ignore"):
        spread = np.std(np.log(replicates) if is_ratio else replicates, ddof=1)
        reach = t_quantile(confidence, count - 1) * spread * np.array([-1, 1])
        low, high = value * np.exp(reach) if is_ratio else value + reach
    return Measure(value, low, high, f"standard error of {count:,} bootstrap replicates")


def ratio_measure(
    value: float,
    on_log: Any,
    found: Influenced,
    from_values: Callable[[Floats], Floats],
    confidence: float,
) -> Measure:
    """A ratio made `from_values` of `found`, whose logarithm has the influence `on_log`."""
    # Replicates of a few clusters spread too little.
    if found.replicates is not None and found.survey is None:
        return from_replicates(value, from_values(found.replicates), confidence, is_ratio=True)
    error, freedom = np.sqrt(found.sampling.variances(on_log)), found.sampling.freedom(on_log)
    return Measure(value, *ratio_limits(value, error[0], confidence, freedom[0]), BY_INFLUENCE)


@dataclass(frozen=True, eq=False)
class Spread:
    """The sampling error of one stratum's two means, and of their difference.

    freedom: Satterthwaite's degrees of freedom, from the kurtosis of the influence.
    sizes: the arms' effective sizes.
    survey_freedom: the degrees of freedom that the clusters and survey strata leave, if any.
    """

    variances: Floats
    freedom: Floats
    sizes: Floats
    replicates: Floats | None
    survey_freedom: Floats | None = None

    @property
    def correlation(self) -> float:
        one, zero, difference = self.variances
        return float(np.clip(quotient((one + zero - difference) / 2, np.sqrt(one * zero)), -1, 1))


def spreads(means: Influenced, sizes: Floats) -> list[Spread]:
    """For each stratum. `sizes` has a row for each, and a column for each arm."""
    one, zero = means.influence[:, 0::2], means.influence[:, 1::2]
    second, fourth = (
        np.column_stack([means.moments(part, power) for part in (one, zero, one - zero)])
        for power in (2, 4)
    )
    most = np.maximum(sizes - 1, 1)
    welch = quotient(second[:, :2].sum(axis=1) ** 2, (second[:, :2] ** 2 / most).sum(axis=1))
    kurtosis = quotient(fourth, second**2) - 1 / np.column_stack([most + 1, most.sum(axis=1) + 2])
    freedom = np.clip(2 / kurtosis.clip(1e-12), 1, np.column_stack([most, welch.clip(1)]))
    drawn = [None] * len(sizes) if means.replicates is None else means.replicates
    if means.survey is None:
        return [Spread(*each) for each in zip(second, freedom, sizes, drawn, strict=True)]
    parts = sparse.hstack([one, zero, one - zero])
    variances = means.sampling.variances(parts).reshape(3, -1).T
    left = means.sampling.freedom(parts).reshape(3, -1).T
    # An arm with no cases shows no design effect of its own, so it takes the other's.
    effects = quotient(variances, second)[:, :2].max(axis=1, keepdims=True).clip(1)
    is_fixed = second < 1e-26
    left = np.where(is_fixed, left.max(axis=1, keepdims=True, initial=1, where=~is_fixed), left)
    sizes = np.where(is_fixed[:, :2], sizes / effects, sizes)
    return [Spread(*each) for each in zip(variances, freedom, sizes, drawn, left, strict=True)]


def stratum_measures(
    means: Influenced, sizes: Floats, is_binary: bool, has_interval: Mask | bool, confidence: float
) -> list[dict[str, Measure]]:
    """The contrasts of each stratum's two risks or means. `sizes` are as for `spreads`."""
    measure = risk_measures if is_binary else _mean_measures
    shown = np.broadcast_to(has_interval, len(sizes))
    return [
        measure(values, spread if is_shown else None, confidence)
        for values, spread, is_shown in zip(means.values, spreads(means, sizes), shown, strict=True)
    ]


def _mean_measures(means: Floats, spread: Spread | None, confidence: float) -> dict[str, Measure]:
    values = {name: float(contrast(*means)) for name, contrast in MEANS.items()}
    if spread is None:
        return {name: Measure(value) for name, value in values.items()}
    # One person shows no spread, so gets no interval.
    is_shown = np.append(spread.sizes > 1.001, spread.sizes.min() > 1.001)
    freedom = spread.freedom
    if spread.survey_freedom is not None:
        freedom = np.minimum(freedom, spread.survey_freedom)
    quantiles = t_quantile(confidence, freedom)
    measures = {}
    for k, (name, value) in enumerate(values.items()):
        if not is_shown[k]:
            measures[name] = Measure(value)
        elif spread.replicates is None:
            reach = quantiles[k] * np.sqrt(spread.variances[k])
            method = f"Student's t, from {BY_INFLUENCE}"
            measures[name] = Measure(value, value - reach, value + reach, method)
        else:
            # The bootstrap's variance is too small by (n - 1) / n, and it knows no Student's t.
            widening = (
                quantiles[k] / normal_quantile(confidence) * np.sqrt(1 + 1 / spread.freedom[k])
            )
            drawn = value + (MEANS[name](*spread.replicates) - value) * widening
            measures[name] = from_replicates(value, drawn, confidence)
    return measures


def risk_measures(risks: Floats, spread: Spread | None, confidence: float) -> dict[str, Measure]:
    risks = np.clip(risks, 0, 1)
    risks = np.where(risks > 1 - 1e-13, 1, risks)
    with np.errstate(all="ignore"):
        values = {name: float(contrast(*risks)) for name, contrast in RISKS.items()}
        if spread is None:
            return {name: Measure(value) for name, value in values.items()}
        variance, correlation, source = spread.variances[:2], spread.correlation, BY_INFLUENCE
        drawn = None if spread.replicates is None else without_trace(spread.replicates)
        if drawn is not None:
            variance, correlation = drawn.var(axis=1), np.nan_to_num(np.corrcoef(drawn).flat[1])
            source = f"{drawn.shape[1]:,} bootstrap replicates"
        is_fixed = (risks == 0) | (risks == 1) | (variance < 1e-20 * risks**2)
        sizes = np.where(is_fixed, spread.sizes, risks * (1 - risks) / variance)
        has_few = (sizes * np.minimum(risks, 1 - risks) < FEW_EVENTS).any()
        if drawn is not None and not has_few and spread.survey_freedom is None:
            return {
                name: from_replicates(values[name], each(*drawn), confidence, bool(each.bottom))
                for name, each in RISKS.items()
            }
        correlation = 0 if is_fixed.any() else correlation
        # Wilson allows for few events, but not for a few heavy ones.
        doubt = 1 / spread.freedom[:2] - 1 / (2 * sizes * np.minimum(risks, 1 - risks))
        doubt = np.where(is_fixed, 0, doubt).clip(1e-12)

        def limits_at(freedom: Any) -> dict[str, tuple[float, float]]:
            t = t_quantile(confidence, np.minimum(1 / doubt, freedom))
            # Symmetric limits for a few events cover too seldom, and for none have no width.
            low, high = wilson(risks, t**2 / sizes)
            low, high = np.where(risks == 0, 0, low), np.where(risks == 1, 1, high)
            return contrast_limits(risks, low, high, correlation)

        if (left := spread.survey_freedom) is None:
            limits = limits_at(np.inf)
        else:
            # A contrast rests on the clusters of both arms.
            limits, own = limits_at(left[2]), limits_at(left[:2])
            limits |= {name: own[name] for name in ("risk_exposed", "risk_unexposed")}
    method = f"Wilson limits, from {source}"
    return {
        name: Measure(None) if np.isnan(value) else Measure(value, *limits[name], method)
        for name, value in values.items()
    }


def contrast_limits(
    risks: Floats, low: Floats, high: Floats, correlation: float
) -> dict[str, tuple[float, float]]:
    """From each risk's limits, by the method of variance estimates recovery (Donner & Zou 2012)."""
    one, zero = np.array([risks, low, high]).T

    def least_difference(first: Floats, second: Floats) -> float:
        below, above = first[0] - first[1], second[2] - second[0]
        distance = np.sqrt(np.abs(below**2 + above**2 - 2 * correlation * below * above))
        return float(first[0] - second[0] - distance)

    def least_ratio(first: Floats, second: Floats) -> float:
        if first[0] == 0 or np.isinf(second[0]):
            return 0.0
        if np.isinf(first[0]):
            return float(first[1] / second[2])
        below, above = first[0] - first[1], second[2] - second[0]
        middle = first[0] * second[0] - correlation * below * above
        constant = first[0] ** 2 - below**2
        root = np.sqrt(max(middle**2 - constant * (second[0] ** 2 - above**2), 0))
        return float(constant / (middle + root))

    def ratio(first: Floats, second: Floats) -> tuple[float, float]:
        return least_ratio(first, second), float(1 / np.float64(least_ratio(second, first)))

    return {
        "risk_exposed": (one[1], one[2]),
        "risk_unexposed": (zero[1], zero[2]),
        "risk_difference": (least_difference(one, zero), -least_difference(zero, one)),
        "risk_ratio": ratio(one, zero),
        "odds_ratio": ratio(one / (1 - one), zero / (1 - zero)),
    }
