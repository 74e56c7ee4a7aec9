"""The bounds at one level of what is given, their limits, and where they tip."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from scipy.optimize import brentq

from ...data.columns import Floats
from ..results.parts import Measure, Measures
from .assumptions import Assumptions
from .limits import LayerErrors, RiskLimits
from .scenarios import LARGEST_FACTOR, Allowance, Layers, Scenario, extreme, measured

_BOUNDS = "bounds"
_LIMITS = "Wilson limits, in the worst scenario of selection"
_LOG_GAMMAS = (0.0, 0.5, 1.0, 2.0, 4.0, 8.0, 16.0)
_NEGLIGIBLE = 1000 / LARGEST_FACTOR
_Seen = dict[tuple[bytes, ...], RiskLimits]
"""The limits in each scenario so far: most measures are at their extremes in the same few."""


@dataclass(frozen=True, eq=False)
class Bounder:
    layers: Layers
    errors: LayerErrors | None
    assumptions: Assumptions

    def bounds(self, names: Iterable[str], gamma: float | None = None) -> Measures:
        """Under the user's ranges, or for this Γ."""
        return self._ranges(names, gamma, with_error=False)

    def confidence_limits(self, names: Iterable[str], gamma: float | None = None) -> Measures:
        return self._ranges(names if self.errors else (), gamma, with_error=True)

    def at_chances(self, names: Iterable[str], chances: Floats, method: str) -> Measures:
        """The measures under these chances of selection, with their limits if there are any."""
        scenario = self.layers.selected_with(chances)
        risks = self.layers.risks(scenario)
        limits = self.errors.limits(self.layers, scenario, risks) if self.errors else None
        values = {name: float(measured(name, risks)) for name in names}
        return Measures(
            (name, Measure(value, *limits.of(name), method) if limits else Measure(value))
            for name, value in values.items()
        )

    def tipping_point(self, measure: str, value: float, *, with_error: bool) -> float:
        """The least Γ at which the bounds, or their limits, reach a value; ∞ if no finite one."""
        seen = _Seen()

        @cache
        def excess(log_gamma: float, side: int) -> float:
            end = self._end(self._allowance(math.exp(log_gamma)), measure, side, with_error, seen)
            return math.atan(side * (end - value))

        side = min((1, -1), key=lambda side: excess(0, side))
        for k, log_gamma in enumerate(_LOG_GAMMAS):
            if excess(log_gamma, side) >= 0:
                if k == 0:
                    return 1.0
                return math.exp(brentq(excess, _LOG_GAMMAS[k - 1], log_gamma, (side,), xtol=1e-7))
        return math.inf

    def _allowance(self, gamma: float | None) -> Allowance:
        allowance = self.assumptions.allowance(gamma)
        if math.isinf(allowance.spread) and self.errors and self.errors.is_modelled:
            # The population might then lie wholly where the models have no data.
            return Allowance(np.zeros(2), np.full(2, np.inf), allowance.spread)
        return allowance

    def _ranges(self, names: Iterable[str], gamma: float | None, with_error: bool) -> Measures:
        allowance, found, seen = self._allowance(gamma), {}, _Seen()
        is_capped = max(allowance.high.max(), allowance.spread) >= LARGEST_FACTOR
        is_capped |= allowance.low.min() <= 1 / LARGEST_FACTOR
        for name in names:
            low, high = (self._end(allowance, name, side, with_error, seen) for side in (-1, 1))
            if is_capped:
                low, high = _at_the_limit(low), _at_the_limit(high)
            found[name] = Measure(None, low, high, _LIMITS if with_error else _BOUNDS)
        return Measures(found)

    def _end(
        self, allowance: Allowance, measure: str, side: int, with_error: bool, seen: _Seen
    ) -> float:
        layers, errors = self.layers, self.errors

        def limit(errors: LayerErrors, scenario: Scenario, risks: Floats) -> float:
            key = tuple(each.tobytes() for each in (*vars(scenario).values(), risks))
            if key not in seen:
                seen[key] = errors.limits(layers, scenario, risks)
            return seen[key].of(measure)[side > 0]

        scenario, risks = extreme(layers, allowance, measure, side)
        ends = [float(measured(measure, risks))]
        if errors and with_error:
            ends.append(limit(errors, scenario, risks))
            if allowance.tie or allowance.spread > 1:
                # Which scenario is the worst is itself in doubt, so try that of less kind data.
                low, high = errors.plausible_risks(layers)
                rises = side * np.array([1, 1 if measure == "risk_unexposed" else -1]) > 0
                unkind = replace(layers, risk=np.where(rises, high, low))
                other = extreme(unkind, allowance, measure, side)[0]
                ends.append(limit(errors, other, layers.risks(other)))
        if np.isnan(ends).any():
            # A ratio of 0 to 0 could be anything.
            return math.inf if side > 0 else 0.0
        return float(max(ends) if side > 0 else min(ends))


def _at_the_limit(end: float) -> float:
    """What an end tends to, where a huge factor stood in for an infinite one."""
    if end > 1 / _NEGLIGIBLE:
        return math.inf
    return float(round(end)) if abs(end - round(end)) < _NEGLIGIBLE else end
