"""Weighted iterated regression (Bang & Robins 2005), with each row's influence.

Weights are built forwards through the steps, and the outcome is regressed backwards. Weighting
alone leaves out the regressions, regression alone the weights, and exact strata saturate both.
The influence is the derivative of the means by each row's mass, through every model.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate

import numpy as np
from scipy import sparse

from ...data.columns import Floats, Mask
from ...data.counts import quotient
from ...data.groups import Groups
from ...errors import DataError
from ...text.names import shown
from ..comparison import ARMS, Comparison, WeightPlan
from ..settings import Settings
from ..uncertainty.influence import Influenced
from ..uncertainty.sampling import Sampling
from .models import CellMeans, Prediction, Regression
from .pool import pool_rows
from .steps import PlanStep, steps_of

StepModel = CellMeans | Regression
_ALONE = 0.99
"""A leverage at which a row has no residual of its own."""
_LEAST_CHANCE = 1e-13
_MOST_DERIVATIVES = 100_000_000


@dataclass(frozen=True, eq=False)
class Decision:
    """A model of passing a step. It weights the rows `passing`, and `failing` by its complement.

    is_odds: the sample is set against a separate population, so the weight is the odds against.
    """

    step: int
    model: StepModel
    response: Floats
    passing: Mask
    failing: Mask
    is_odds: bool = False


@dataclass(frozen=True, eq=False)
class _Projection:
    """A regression of what follows, under the weights after so many steps."""

    after: int
    model: StepModel
    is_of_outcome: bool


@dataclass(frozen=True, eq=False)
class Pass:
    """One run through the steps.

    weights: each row's mass before the first step, and after each.
    fits: for each arm, its regressions from the outcome backwards, with their responses.
    """

    values: Floats
    weights: list[Floats]
    is_truncated: Mask
    decided: list[Prediction]
    fits: list[list[tuple[Floats, Prediction]]]


class Estimator:
    """The outcome's mean in each arm at each level of `plan.by`."""

    def __init__(self, comparison: Comparison, plan: WeightPlan, settings: Settings) -> None:
        pool, steps = pool_rows(comparison, plan), steps_of(plan, comparison, settings)
        self.comparison, self.plan, self.pool, self.steps = comparison, plan, pool, steps
        self.is_exact, self.truncate = settings.method == "strata", settings.truncate or 0
        self.deadline = settings.deadline
        levels = comparison.sample.groups(plan.by)
        joint = pool.groups(plan.by)
        level_of = np.full(joint.count, levels.count)
        level_of[joint.of[pool.of_sample]] = levels.of
        # The last group holds the rows of the population at levels that the sample lacks.
        self.by = Groups(level_of[joint.of], levels.count + 1)
        self.following = [self._following(side) for side in range(2)]
        self.standing = [self._standing(following) for following in self.following]
        self.decisions = [each for k in range(len(steps)) for each in self._decisions(k)]
        self.projections = [self._projections(standing) for standing in self.standing]

    def _passes(self, step: PlanStep, side: int) -> Mask:
        """The rows that do at this step as the arm does."""
        pool = self.pool
        if step.kind == "dropout":
            return np.equal(pool.columns[step.name].codes, 1)
        if step.kind != "treatment":
            return np.ones(len(pool), dtype=bool)
        if step.name:
            return np.equal(pool.columns[step.name].codes, self.comparison.regimes[step.name][side])
        return np.equal(pool.arm, ARMS[side])

    def _following(self, side: int) -> list[Mask]:
        """The rows that have done as the arm does, before the first step and after each."""
        passes = (self._passes(step, side) for step in self.steps)
        return list(accumulate(passes, np.logical_and, initial=np.ones(len(self.pool), dtype=bool)))

    def _standing(self, following: list[Mask]) -> list[Mask]:
        """Those of them that stand for the population."""
        source = self.pool.in_population
        standing = [source]
        for step, followed in zip(self.steps, following[1:], strict=True):
            source = self.pool.in_sample if step.kind == "selection" else source
            standing.append(source & followed)
        return standing

    def _model(
        self,
        history: Sequence[str],
        fitted: Mask,
        predicted: Mask,
        is_logistic: bool,
        formula: str | None = None,
        weighs: bool = False,
    ) -> StepModel:
        pool, comparison = self.pool, self.comparison
        if formula is not None:
            names, within = list(history), []
        else:
            apart = {*comparison.exposures, *self.plan.by}
            apart |= {comparison.outcome_name} if comparison.is_binary else set()
            names = [name for name in history if name not in apart]
            within = [name for name in history if name in apart]
        if self.is_exact or not names:
            return CellMeans(pool, history, fitted)
        return Regression(
            pool, names, within, fitted, predicted, is_logistic, formula, self.deadline, weighs
        )

    def _decisions(self, k: int) -> list[Decision]:
        step, pool = self.steps[k], self.pool
        before = self.standing[0][k] | self.standing[1][k]
        nobody = np.zeros(len(pool), dtype=bool)
        if not step.weighs:
            return []
        if step.kind == "selection":
            after = self.standing[0][k + 1] | self.standing[1][k + 1]
            fitted = ~nobody if step.formula else before | after
            model = self._model(step.history, fitted, fitted, True, step.formula, weighs=True)
            is_odds = not self.comparison.is_cohort
            return [Decision(k, model, pool.in_sample.astype(float), after, nobody, is_odds)]
        ours, theirs = self.following
        rows = before | (pool.in_sample & (ours[k] | theirs[k]))
        weighted = rows & (ours[k + 1] | theirs[k + 1])
        one, other = (self._passes(step, side) for side in range(2))
        if np.array_equal(one, other):
            sides = [(one, nobody)]
        elif (one | other)[before].all():
            sides = [(one, other)]
        else:
            sides = [(one, nobody), (other, nobody)]
        new_model = partial(
            self._model, step.history, before, rows, True, step.formula, weighs=True
        )
        return [
            Decision(k, new_model(), passes.astype(float), weighted & passes, weighted & fails)
            for passes, fails in sides
        ]

    def _projections(self, standing: list[Mask]) -> list[_Projection]:
        """Steps in a row with the same history share the regression of the last."""
        exposures, found = self.comparison.exposures, list[_Projection]()
        histories = [
            [n for n in (s.history if s.regressors is None else s.regressors) if n not in exposures]
            for s in self.steps
        ]
        last = None
        for k in reversed(range(len(self.steps))):
            if not self.steps[k].regresses:
                break
            last = k if last is None else last
            if k and self.steps[k - 1].regresses and set(histories[k - 1]) == set(histories[k]):
                continue
            model = self._model(
                histories[k], standing[last + 1], standing[k], self.comparison.is_binary
            )
            after = last + 1 if self.steps[last].kind != "smoothing" else 0
            found.append(_Projection(after, model, not found))
            last = None
        return found

    @property
    def _averaged_at(self) -> int:
        """Where the last regression's predictions are averaged: after the steps that only weigh."""
        return sum(not step.regresses for step in self.steps)

    def _fitted_under(self, decision: Decision) -> int:
        """Which weights a decision's model needs: those of selection, if nothing else undoes it."""
        before = self.steps[: decision.step]
        is_reweighted = any(step.kind == "selection" and not step.regresses for step in before)
        return decision.step if is_reweighted else 0

    def run(self, mass: Floats) -> Pass:
        self.deadline.check()
        weights, decided = [mass], []
        for k in range(len(self.steps)):
            weight = weights[k].copy()
            for decision in (each for each in self.decisions if each.step == k):
                fit = decision.model.fit(decision.response, weights[self._fitted_under(decision)])
                decided.append(fit)
                weight *= _factor(decision, fit.predicted)[0]
            weights.append(weight)
        weights[-1], is_truncated = self._truncated(weights[-1], mass)
        values, fits = [], []
        for standing, projections in zip(self.standing, self.projections, strict=True):
            response, chain = self.pool.outcome, []
            for projection in projections:
                fit = projection.model.fit(response, weights[projection.after])
                chain.append((response, fit))
                response = fit.predicted
            weight = weights[self._averaged_at] * standing[self._averaged_at]
            mean = quotient(self.by.sum(weight * response), self.by.sum(weight))
            values.append(np.where(self.by.sum(weights[-1] * standing[-1]) > 0, mean, np.nan))
            fits.append(chain)
        return Pass(np.column_stack(values)[:-1], weights, is_truncated, decided, fits)

    def _truncated(self, weight: Floats, mass: Floats) -> tuple[Floats, Mask]:
        is_truncated = np.zeros(len(mass), dtype=bool)
        for rows in (standing[-1] for standing in self.standing if self.truncate):
            factor = weight[rows] / mass[rows]
            ends = [self.truncate, 1 - self.truncate]
            low, high = np.quantile(factor, ends, weights=mass[rows], method="inverted_cdf")
            is_truncated[rows] = (factor < low) | (factor > high)
            weight[rows] = np.clip(factor, low, high) * mass[rows]
        return weight, is_truncated

    def means(self, found: Pass) -> tuple[Influenced, Floats]:
        """A run on the pool's own masses, and each arm's mean's derivative by each outcome."""
        pool, count = self.pool, self.by.count - 1
        # Unless some model spans the levels of `by`, one sweep gives the derivatives of them all.
        is_spanned = any(
            step.formula or not set(self.plan.by) <= set(step.history) for step in self.steps
        )
        sweeps = range(count if is_spanned else 1)
        if len(sweeps) * len(pool) > _MOST_DERIVATIVES:
            raise DataError(
                f"One model for {count:,} levels of what is given, on {len(pool):,} rows, is too "
                f"large: the limit is {_MOST_DERIVATIVES:,} for their product. Merge levels."
            )
        entries, implied = [], np.zeros(len(pool))
        for level in sweeps:
            self.deadline.check()
            of = np.full(len(pool), level) if is_spanned else self.by.of
            for side in range(2):
                has_mean = ~np.isnan(np.append(found.values[:, side], np.nan))
                wanted = (self.by.of == of) & has_mean[of]
                derivative, by_outcome = self._derivative(found, side, wanted)
                implied += by_outcome
                rows = np.flatnonzero((derivative != 0) & (of < count))
                entries.append((derivative[rows] / pool.people[rows], rows, 2 * of[rows] + side))
        values, rows, places = map(np.concatenate, zip(*entries, strict=True))
        influence = sparse.csc_array((values, (rows, places)), (len(pool), 2 * count))
        return Influenced(found.values, influence, pool.people, survey=pool.survey), implied

    def _derivative(self, found: Pass, side: int, wanted: Mask) -> tuple[Floats, Floats]:
        """One arm's means by the log of each row's mass, and by each row's outcome.

        Each residual is widened for its leverage, which corrects the variance in small samples.
        """
        pool, at, chain = self.pool, self._averaged_at, found.fits[side]
        by_weight = np.zeros((len(found.weights), len(pool)))
        widening, in_weights = np.zeros(len(pool)), self._leverage_in_weights(found)
        centre = np.nan_to_num(np.append(found.values[:, side], 0))[self.by.of]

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

        weight = found.weights[at] * self.standing[side][at] * wanted
        pulled = quotient(weight, self.by.spread(weight))
        response = chain[-1][1].predicted if chain else pool.outcome
        power = 1 if self.decisions and not chain and not self.is_exact else 0.5
        sampling = Sampling(pool.people, pool.survey)
        mean = Prediction(centre, pulled / pool.people, np.copy)
        add(at, pulled, response, mean, power, sampling.leverage(pulled, self.by.of))
        for projection, (response, fit) in zip(
            reversed(self.projections[side]), reversed(chain), strict=True
        ):
            by_prediction, pulled = pulled, fit.pull(pulled)
            of_cluster = sampling.leverage(pulled, self.by.of, (by_prediction, fit.pull))
            is_fitted = isinstance(projection.model, Regression) and projection.is_of_outcome
            add(projection.after, pulled, response, fit, 1 if is_fitted else 0.5, of_cluster)

        return self.through_weights(found, by_weight) + widening, pulled

    def _leverage_in_weights(self, found: Pass) -> Floats:
        """The share by which one person in each row lowers their own, in each of the weights."""
        shares = np.zeros((len(found.weights), len(self.pool)))
        for decision, fit in zip(self.decisions, found.decided, strict=True):
            if isinstance(decision.model, Regression):
                slope = _factor(decision, fit.predicted)[1]
                shares[decision.step + 1] -= (
                    slope * (decision.response - fit.predicted) * fit.leverage
                )
        return shares.cumsum(axis=0)

    def through_weights(self, found: Pass, by_weight: Floats) -> Floats:
        """From derivatives by the log of each of `found.weights` to that by each row's log mass."""
        by_weight[0] += by_weight[-1] * found.is_truncated
        by_weight[-1] *= ~found.is_truncated
        for k in reversed(range(len(self.steps))):
            for decision, fit in zip(self.decisions, found.decided, strict=True):
                if decision.step == k:
                    by_chance = by_weight[k + 1] * _factor(decision, fit.predicted)[1]
                    moved = fit.pull(by_chance) * (decision.response - fit.predicted)
                    by_weight[self._fitted_under(decision)] += moved
            by_weight[k] += by_weight[k + 1]
        by_mass: Floats = by_weight[0]
        return by_mass

    def models(self) -> tuple[str, ...]:
        """The fitted models in print."""
        comparison, lines = self.comparison, []
        for decision in self.decisions:
            step = self.steps[decision.step]
            name = step.name or (comparison.exposure if step.kind == "treatment" else step.kind)
            lines.append((shown(name), decision.model))
        for arm, projections in zip(("exposed", "unexposed"), self.projections, strict=True):
            name = f"{shown(comparison.outcome_name)} if {arm}"
            lines += [(name if p.is_of_outcome else f"fitted {name}", p.model) for p in projections]
        return tuple(dict.fromkeys(line for name, model in lines for line in model.lines(name)))


def widened_residual(
    response: Floats, fit: Prediction, centre: Floats, power: float, of_cluster: Floats
) -> Floats:
    """For its own leverage and its cluster's. A row fitted alone is set against `centre`."""
    widened = (response - fit.predicted) / (1 - np.minimum(fit.leverage, _ALONE)) ** power
    widened /= np.sqrt(1 - np.minimum(of_cluster, _ALONE))
    return np.where(np.maximum(fit.leverage, of_cluster) < _ALONE, widened, response - centre)


def _factor(decision: Decision, chance: Floats) -> tuple[Floats, Floats]:
    """Each row's weight for a decision, and the slope of its log in the chance."""
    own = np.maximum(np.where(decision.failing, 1 - chance, chance), _LEAST_CHANCE)
    is_weighted = decision.passing | decision.failing
    slope = np.where(decision.failing, 1, -1) * is_weighted / own
    if decision.is_odds:
        against = np.where(1 - chance > _LEAST_CHANCE, 1 - chance, 0)
        return np.where(is_weighted, against / own, 1), quotient(slope, against)
    return np.where(is_weighted, 1 / own, 1), slope
