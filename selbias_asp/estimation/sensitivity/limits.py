"""Confidence limits in one scenario of selection, which hold with few cases or none."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logit

from ...data.columns import Floats, Integers
from ...data.counts import quotient
from ..uncertainty.intervals import Spread, contrast_limits, risk_measures, wilson
from .scenarios import Layers, Scenario

_RISKS = ("risk_exposed", "risk_unexposed")
_MOST_NOISE = 0.5
_TRACE = 1e-7


def flat_gradient(slopes: tuple[Floats, Floats, Floats], kept_by_total: Floats) -> Floats:
    """Both risks by each arm's `risk`, each arm's `kept`, the `parts` and the sample's size."""
    by_risk, by_kept, by_part = slopes
    own_arm = [block * side for block in (by_risk, by_kept) for side in np.eye(2)]
    return np.vstack([*own_arm, by_part.reshape(-1, 2), (by_kept * kept_by_total).sum(axis=0)])


@dataclass(frozen=True, eq=False)
class RiskLimits:
    """Both arms' risks, their limits, and the correlation of their errors."""

    risks: Floats
    low: Floats
    high: Floats
    correlation: float

    def of(self, measure: str) -> tuple[float, float]:
        with np.errstate(all="ignore"):
            return contrast_limits(self.risks, self.low, self.high, self.correlation)[measure]


@dataclass(frozen=True, eq=False)
class LayerErrors:
    """The sampling error of some `Layers`.

    covariance: of the places `used` in `flat_gradient`.
    sizes: the effective people behind each `risk`; under models, those of the whole arm.
    noise: the variance of each fitted risk p, over p (1 − p).
    quantiles: how many standard errors an interval reaches, in each arm.
    spread: of the uncorrected risks, for its degrees of freedom.
    """

    covariance: Floats
    used: Integers
    kept_by_total: Floats
    sizes: Floats
    noise: Floats
    quantiles: Floats
    spread: Spread
    is_modelled: bool
    confidence: float

    def _risk_variances(self, layers: Layers) -> Floats:
        variances = np.zeros(8 * len(layers.risk) + 1)
        variances[self.used] = self.covariance.diagonal().clip(0)
        return variances[: layers.risk.size].reshape(2, -1).T

    def plausible_risks(self, layers: Layers) -> tuple[Floats, Floats]:
        """Wilson's limits for each layer's risks. Under models, the layers move together."""
        risk, sizes = layers.risk, self.sizes
        if self.is_modelled:
            mean = np.average(risk, axis=0, weights=layers.parts.sum(axis=(1, 2))).clip(0, 1)
            low, high = wilson(mean, self.quantiles**2 / sizes)
            fall, rise = low / mean.clip(1e-300), (1 - high) / (1 - mean).clip(1e-300)
            return risk * fall.clip(0, 1), 1 - (1 - risk) * rise.clip(0, 1)
        variances = self._risk_variances(layers)
        is_varied = (risk > 0) & (risk < 1) & (variances > 1e-20 * risk**2)
        sizes = np.where(is_varied, risk * (1 - risk) / variances.clip(1e-300), sizes)
        low, high = wilson(risk, self.quantiles**2 / sizes)
        return np.where(risk > 0, low, 0), np.where(risk < 1, high, 1)

    def _jackknife(
        self, layers: Layers, scenario: Scenario, slope: Floats
    ) -> tuple[Floats, Floats]:
        """Each arm's bias, and the variance that the delta method misses.

        The correction is curved, so noise in the fitted risks draws the bounds inwards. How much
        is judged from each risk without one case, and without one non-case.
        """
        risk, noise = layers.risk, self.noise.clip(max=_MOST_NOISE)
        person = np.minimum(noise, np.minimum(risk, 1 - risk))
        step = np.where(person > _TRACE, person / (1 - person), 0)
        own = layers.cells(scenario.gamma)
        fall, rise = (
            replace(layers, risk=each.clip(0, 1)).cells(scenario.gamma) - own
            for each in (risk - step * (1 - risk), risk + step * risk)
        )
        bias = quotient(noise / (1 - noise), step**2) * (risk * fall + (1 - risk) * rise)
        chord = quotient(risk * fall**2 + (1 - risk) * rise**2, risk * (1 - risk) * step**2)
        shares = layers.shares(scenario)
        missed = (shares[:, None] ** 2 * chord - slope**2).clip(0) * self._risk_variances(layers)
        return shares @ bias.clip(own - 1, own), missed.sum(axis=0)

    def limits(self, layers: Layers, scenario: Scenario, risks: Floats) -> RiskLimits:
        """The wider of Wilson's limits for each risk, and those that its weakest cell allows.

        The delta method sees no error in a cell without cases, and too little in one with few,
        though the scenario may multiply that cell's risk many times.
        """
        # One cell's limits, corrected, are as exact as Wilson's are.
        is_one_cell = len(layers.risk) == 1 and not self.is_modelled and not layers.kept.any()
        slopes = layers.gradient(scenario)
        slope, gradient = slopes[0], flat_gradient(slopes, self.kept_by_total)[self.used]
        covariance = gradient.T @ self.covariance @ gradient
        variances = covariance.diagonal().clip(0)
        if not is_one_cell:
            bias, missed = self._jackknife(layers, scenario, slope)
            risks = expit(logit(risks) - quotient(bias, risks * (1 - risks)))
            variances = variances + missed
        difference = variances.sum() - 2 * covariance[0, 1]
        spread = replace(self.spread, variances=np.append(variances, difference))
        pooled = risk_measures(risks, spread, self.confidence)
        wilsons = np.array([[m.low, m.high] for m in map(pooled.__getitem__, _RISKS)], float).T

        shares, cells = layers.shares(scenario)[:, None], layers.cells(scenario.gamma)
        own = slope**2 * self._risk_variances(layers)
        others = self.quantiles**2 * (covariance.diagonal() - own).clip(0)
        reaches = []
        for risk, limit in zip(self.plausible_risks(layers), wilsons, strict=True):
            moves = shares * np.abs(replace(layers, risk=risk).cells(scenario.gamma) - cells)
            if self.is_modelled:
                is_constant = (layers.risk == 0).all(axis=0) | (layers.risk == 1).all(axis=0)
                weakest = is_constant * moves.sum(axis=0)
            else:
                weakest = np.sqrt(moves**2 + others).max(axis=0)
            # At an infinite Γ a risk may be 0 or 1 whatever the data say.
            is_settled = (risks * (1 - risks) == 0) & (moves.sum(axis=0) == 0)
            pooled_reach = np.where(is_one_cell | is_settled, 0, np.abs(limit - risks))
            reaches.append(np.maximum(weakest, pooled_reach))
        low, high = (risks - reaches[0]).clip(0), (risks + reaches[1]).clip(max=1)
        return RiskLimits(risks, low, high, spread.correlation)
