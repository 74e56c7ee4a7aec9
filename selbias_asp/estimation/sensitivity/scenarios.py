"""The risks in one scenario of selection, and the search for the scenarios at the extremes.

In each layer and arm, with π the chance of selection and p the sample's risk, the population's
risk is π p + (1 − π) expit(logit p − log γ). Every axis for the arm has the exposed first.
"""

from dataclasses import dataclass

import numpy as np

from ...data.columns import Floats
from ...model.premises import Narrowing
from ..uncertainty.contrasts import RISKS

LARGEST_FACTOR = 1e9
"""Stands in for infinity where a factor is shared, since ratios then have finite limits."""
_TOLERANCE = 1e-7
_HAIR = 1e-30
_MOST_ROUNDS = 60
_GRID, _ZOOMS = 65, 4
_DIRECTIONS = {"risk_exposed": (1, 0), "risk_unexposed": (0, 1), "risk_difference": (1, -1)}


@dataclass(frozen=True, eq=False)
class Allowance:
    """How selection may act.

    low, high: the range of γ in each arm.
    spread: Λ, by how much the chance of selection may differ between layers.
    tie: COMMON if one γ serves everywhere, PAIRED if one serves both arms of a layer.
    """

    low: Floats
    high: Floats
    spread: float
    tie: Narrowing | None = None


@dataclass(frozen=True, eq=False)
class Scenario:
    """One way in which selection may have acted. Leading axes hold several.

    gamma: by layer and arm.
    tilt: multiplies each layer's share of the population.
    inflation: multiplies the sample's people, by arm and outcome.
    """

    gamma: Floats
    tilt: Floats
    inflation: Floats

    def pick(self, place: int) -> "Scenario":
        return Scenario(self.gamma[place], self.tilt[place], self.inflation[place])


def corrected(risk: Floats, gamma: Floats) -> Floats:
    """The risk among the unselected. At γ = 0 or ∞ the sample says nothing of it."""
    with np.errstate(invalid="ignore"):
        inner = risk / (risk + gamma * (1 - risk))
    return np.where(gamma == 0, 1, np.where(np.isinf(gamma), 0, inner))


def measured(measure: str, risks: Floats) -> Floats:
    with np.errstate(all="ignore"):
        return np.asarray(RISKS[measure](risks[..., 0], risks[..., 1]))


@dataclass(frozen=True, eq=False)
class Layers:
    """Parts of the population in which the risks are constant: strata, or bands of a model.

    risk, kept: p and π, by layer and arm. π is 0 where nothing is known of it.
    parts: the mass of each layer by arm and outcome, with the non-cases first.
    is_population: whether that mass is the population's, and so in no doubt. It is then not split.
    """

    risk: Floats
    kept: Floats
    parts: Floats
    is_population: bool

    def cells(self, gamma: Floats) -> Floats:
        return self.kept * self.risk + (1 - self.kept) * corrected(self.risk, gamma)

    def shares(self, scenario: Scenario) -> Floats:
        mass = scenario.tilt * np.einsum("kxy,...xy->...k", self.parts, scenario.inflation)
        shares: Floats = mass / mass.sum(axis=-1, keepdims=True)
        return shares

    def risks(self, scenario: Scenario) -> Floats:
        """Both arms' risks, standardised to the population."""
        risks: Floats = (self.shares(scenario)[..., None] * self.cells(scenario.gamma)).sum(axis=-2)
        return np.where(risks > 1 - 1e-14, 1, risks)

    def gradient(self, scenario: Scenario) -> tuple[Floats, Floats, Floats]:
        """Each arm's risk by its `risk`, by its `kept`, and (on a last axis) by `parts`."""
        gamma, shares = scenario.gamma, self.shares(scenario)[:, None]
        with np.errstate(invalid="ignore", divide="ignore"):
            slope = np.nan_to_num(gamma / (self.risk + gamma * (1 - self.risk)) ** 2)
        by_part = scenario.tilt[:, None, None] * scenario.inflation
        by_part = by_part / (by_part * self.parts).sum()
        return (
            shares * (self.kept + (1 - self.kept) * slope),
            shares * (self.risk - corrected(self.risk, gamma)),
            by_part[..., None] * (self.cells(gamma) - self.risks(scenario))[:, None, None],
        )

    def selected_with(self, chances: Floats) -> Scenario:
        """The scenario in which all layers have these chances of selection, by arm and outcome."""
        tilt = np.ones((*chances.shape[:-2], len(self.risk)))
        gamma = tilt[..., None] * (chances[..., 1] / chances[..., 0])[..., None, :]
        return Scenario(gamma, tilt, np.ones_like(chances) if self.is_population else 1 / chances)


def extreme(
    layers: Layers, allowance: Allowance, measure: str, side: int
) -> tuple[Scenario, Floats]:
    """Where a measure is greatest (`side` 1) or least (-1): the nearest scenario, and the risks."""
    if allowance.tie is Narrowing.COMMON:
        return _along_one_gamma(layers, allowance, measure, side)
    if measure in _DIRECTIONS:
        best = _farthest(layers, allowance, side * np.array([_DIRECTIONS[measure]], float)).pick(0)
        return best, layers.risks(best)
    return _along_the_hull(layers, allowance, measure, side)


def _score(measure: str, side: int, risks: Floats) -> Floats:
    """Greater towards the side sought. A ratio of 0 to 0 could be anything."""
    values = side * measured(measure, risks)
    return np.where(np.isnan(values), np.inf, values)


def _along_one_gamma(
    layers: Layers, allowance: Allowance, measure: str, side: int
) -> tuple[Scenario, Floats]:
    low, high = allowance.low[0], allowance.high[0]
    for _ in range(_ZOOMS):
        grid, chances = np.geomspace(low, high, _GRID), np.ones((_GRID, 2, 2))
        chances[..., 1] = grid[:, None]
        scenarios = layers.selected_with(chances)
        risks = layers.risks(scenarios)
        best = int(_score(measure, side, risks).argmax())
        low, high = grid[max(best - 1, 0)], grid[min(best + 1, _GRID - 1)]
    return scenarios.pick(best), risks[best]


def _farthest(layers: Layers, allowance: Allowance, directions: Floats) -> Scenario:
    """For each direction in the plane of the two risks, the scenario that goes farthest."""
    towards = directions[:, None, :]
    gamma = np.where(towards > 0, allowance.low, allowance.high) * np.ones_like(layers.risk)
    if allowance.tie:
        gamma = _best_shared_gamma(layers, allowance, towards)
    value = (towards * layers.cells(gamma)).sum(axis=-1)
    mass, tilt = layers.parts.sum(axis=(1, 2)), np.ones(value.shape)
    # Weigh up the layers above the mean, until the mean stops rising.
    for _ in range(_MOST_ROUNDS if allowance.spread > 1 else 0):
        mean = np.average(value, axis=1, weights=tilt * mass, keepdims=True)
        is_above = value >= np.minimum(mean, value.max(axis=1, keepdims=True))
        tilt, last = np.where(is_above, min(allowance.spread, LARGEST_FACTOR), 1.0), tilt
        if (tilt == last).all():
            break
    return Scenario(gamma, tilt, np.ones((len(directions), 2, 2)))


def _best_shared_gamma(layers: Layers, allowance: Allowance, towards: Floats) -> Floats:
    """It is at an end of its range, or at the one turning point."""
    low, high = allowance.low[0], allowance.high[0]
    with np.errstate(all="ignore"):
        odds = layers.risk / (1 - layers.risk)
        one, zero = np.moveaxis(np.sqrt(np.abs(towards) * odds), -1, 0)
        turn = np.nan_to_num((one * odds[:, 1] - zero * odds[:, 0]) / (zero - one)).clip(low, high)
    tries = np.stack([turn, np.full_like(turn, low), np.full_like(turn, high)])[..., None]
    best = (towards * layers.cells(tries)).sum(axis=-1, keepdims=True).argmax(axis=0)
    return np.repeat(np.take_along_axis(tries, best[None], axis=0)[0], 2, axis=-1)


def _along_the_hull(
    layers: Layers, allowance: Allowance, measure: str, side: int
) -> tuple[Scenario, Floats]:
    """Trace the convex hull of the possible risks, by asking along the normal of each edge."""
    signs = side * np.array([1, -1])
    directions = signs * np.array([[1, _HAIR], [_HAIR, 1]])
    corners = layers.risks(_farthest(layers, allowance, directions))
    is_open = np.array([True])
    for _ in range(_MOST_ROUNDS):
        scores = _score(measure, side, corners)
        beyond = np.column_stack([corners[:-1, 0], corners[1:, 1]])
        is_open &= _score(measure, side, beyond) > scores.max()
        if measure == "risk_ratio":
            # It has one peak along the hull.
            is_open &= np.maximum(scores[:-1], scores[1:]) == scores.max()
        if not len(edges := np.flatnonzero(is_open)):
            break
        normals = signs * np.abs(corners[edges + 1] - corners[edges])[:, ::-1].clip(_HAIR)
        reached = layers.risks(_farthest(layers, allowance, normals))
        gain = (normals * (reached - corners[edges])).sum(axis=1)
        is_new = gain > _TOLERANCE * (np.abs(normals) * reached * (1 - reached)).sum(axis=1)
        is_open[edges] = is_new
        places = edges[is_new] + 1
        corners = np.insert(corners, places, reached[is_new], axis=0)
        directions = np.insert(directions, places, normals[is_new], axis=0)
        is_open = np.insert(is_open, places, True)
    points, nearest = corners, np.arange(len(corners))
    if measure == "odds_ratio":
        steps = _odds_ratio_peaks(corners)
        within = corners[:-1] + steps[..., None] * np.diff(corners, axis=0)
        points = np.vstack([corners, *within.clip(0, 1)])
        nearest = np.append(nearest, nearest[:-1] + (steps > 0.5))
    best = _score(measure, side, points).argmax()
    return _farthest(layers, allowance, directions[[nearest[best]]]).pick(0), points[best]


def _odds_ratio_peaks(corners: Floats) -> Floats:
    """How far along each edge the odds ratio may peak: the two roots of a quadratic."""
    start, step = corners[:-1], np.diff(corners, axis=0)
    a, b, c = (
        term[:, 0] * step[:, 1] - term[:, 1] * step[:, 0]
        for term in (-step * step, step * (1 - 2 * start), start * (1 - start))
    )
    with np.errstate(all="ignore"):
        half = -(b + np.copysign(np.sqrt(b * b - 4 * a * c), b)) / 2
        roots: Floats = np.nan_to_num([half / a, c / half]).clip(0, 1)
    return roots
