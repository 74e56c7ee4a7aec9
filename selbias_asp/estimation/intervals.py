"""From the two arms' means and their replicates to measures with intervals."""

from collections.abc import Callable

import numpy as np
from scipy import special

from .columns import Floats
from .resampling import TRACE
from .values import Measure

FEWEST_FOR_PERCENTILES = 1000
FEW_EVENTS = 20

Contrast = Callable[[Floats, Floats], Floats]


def odds(risk: Floats) -> Floats:
    return risk / (1 - risk)


_MEANS: dict[str, Contrast] = {
    "mean_exposed": lambda one, zero: one,
    "mean_unexposed": lambda one, zero: zero,
    "mean_difference": lambda one, zero: one - zero,
}
_RISKS: dict[str, Contrast] = {
    **{name.replace("mean", "risk"): contrast for name, contrast in _MEANS.items()},
    "risk_ratio": lambda one, zero: one / zero,
    "odds_ratio": lambda one, zero: odds(one) / odds(zero),
}


def normal_quantile(confidence: float) -> float:
    return float(special.ndtri((1 + confidence) / 2))


def without_trace(risks: Floats) -> Floats:
    """Risks in which only the trace of an undrawn case remains are 0."""
    return np.where(risks < np.sqrt(TRACE), 0, np.minimum(risks, 1))


def from_replicates(
    value: float, replicates: Floats, confidence: float, source: str, is_ratio: bool = False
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
        return Measure(value, low, high, f"percentiles of {count:,} {source} replicates")
    with np.errstate(all="ignore"):
        spread = np.std(np.log(replicates) if is_ratio else replicates, ddof=1)
        reach = special.stdtrit(count - 1, (1 + confidence) / 2) * spread * np.array([-1, 1])
        low, high = value * np.exp(reach) if is_ratio else value + reach
    return Measure(value, low, high, f"standard error of {count:,} {source} replicates")


def mean_measures(
    means: Floats, replicates: Floats, sizes: Floats, confidence: float, source: str
) -> dict[str, Measure]:
    """`sizes` are the arms' effective sizes. One person shows no spread, so gets no interval."""
    spread = np.where(sizes[:, None] > 1.001, replicates, np.nan)
    # The bootstrap's variance is too small by (n - 1) / n, and it knows nothing of Student's t.
    freedom = np.maximum(sizes - 1, 1)
    widening = special.stdtrit(freedom, (1 + confidence) / 2) / normal_quantile(confidence)
    spread = (
        means[:, None] + (spread - means[:, None]) * (widening * np.sqrt(1 + 1 / freedom))[:, None]
    )
    measures = {}
    for name, contrast in _MEANS.items():
        drawn = contrast(*spread)
        drawn = drawn[:0] if np.isnan(drawn).all() else drawn
        measures[name] = from_replicates(float(contrast(*means)), drawn, confidence, source)
    return measures


def risk_measures(
    risks: Floats, replicates: Floats, sizes: Floats, confidence: float, source: str
) -> dict[str, Measure]:
    """`sizes` are the arms' effective sizes, for an arm whose replicates cannot vary."""
    replicates = without_trace(replicates)
    with np.errstate(all="ignore"):
        values = {name: float(contrast(*risks)) for name, contrast in _RISKS.items()}
        if not replicates.size:
            return {name: Measure(value) for name, value in values.items()}
        variance = replicates.var(axis=1)
        is_fixed = (risks == 0) | (risks == 1) | (variance < 1e-20 * risks**2)
        sizes = np.where(is_fixed, sizes, risks * (1 - risks) / variance)
        if not (sizes * np.minimum(risks, 1 - risks) < FEW_EVENTS).any():
            return {
                name: from_replicates(
                    values[name], contrast(*replicates), confidence, source, name.endswith("ratio")
                )
                for name, contrast in _RISKS.items()
            }
        correlation = 0 if is_fixed.any() else np.nan_to_num(np.corrcoef(replicates).flat[1])
        limits = _few_event_limits(risks, sizes, correlation, normal_quantile(confidence))
    method = f"Wilson limits for few events, from {replicates.shape[1]:,} {source} replicates"
    return {
        name: Measure(None) if np.isnan(value) else Measure(value, *limits[name], method)
        for name, value in values.items()
    }


def _few_event_limits(
    risks: Floats, sizes: Floats, correlation: float, z: float
) -> dict[str, tuple[float, float]]:
    """Percentiles of a few events cover too seldom, and of none have no width at all.

    So each risk gets Wilson's interval, and the contrasts are made from those limits by the
    method of variance estimates recovery (Donner & Zou 2012).
    """
    centre = (sizes * risks + z**2 / 2) / (sizes + z**2)
    reach = z * np.sqrt(sizes * risks * (1 - risks) + z**2 / 4) / (sizes + z**2)
    low, high = np.where(risks == 0, 0, centre - reach), np.where(risks == 1, 1, centre + reach)
    one, zero = np.array([risks, low, high]).T

    def least_difference(first: Floats, second: Floats) -> float:
        below, above = first[0] - first[1], second[2] - second[0]
        distance = np.sqrt(below**2 + above**2 - 2 * correlation * below * above)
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
        "odds_ratio": ratio(odds(one), odds(zero)),
    }
