"""Weighted iterated regression (Bang & Robins 2005).

Weights are built forwards through the steps, and the outcome is regressed backwards. Weighting
alone leaves out the regressions, regression alone the weights, and exact strata saturate both.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate

import numpy as np

from ...data.columns import Floats, Mask
from ...data.counts import quotient
from ...data.groups import Groups
from ...text.names import shown
from ..comparison import ARM_NAMES, ARMS, Comparison, PlanStep, WeightPlan
from ..settings import Settings
from .models import CellMeans, Prediction, Regression
from .pool import pool_rows
from .steps import steps_of

StepModel = CellMeans | Regression
_LEAST_CHANCE = 1e-13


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

    def factor(self, chance: Floats) -> tuple[Floats, Floats]:
        """Each row's weight for this decision, and the slope of its log in the chance."""
        own = np.maximum(np.where(self.failing, 1 - chance, chance), _LEAST_CHANCE)
        is_weighted = self.passing | self.failing
        slope = np.where(self.failing, 1, -1) * is_weighted / own
        if self.is_odds:
            against = np.where(1 - chance > _LEAST_CHANCE, 1 - chance, 0)
            return np.where(is_weighted, against / own, 1), quotient(slope, against)
        return np.where(is_weighted, 1 / own, 1), slope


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
        self.deadline.check()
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
    def averaged_at(self) -> int:
        """Where the last regression's predictions are averaged: after the steps that only weigh."""
        return sum(not step.regresses for step in self.steps)

    def fitted_under(self, decision: Decision) -> int:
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
                fit = decision.model.fit(decision.response, weights[self.fitted_under(decision)])
                decided.append(fit)
                weight *= decision.factor(fit.predicted)[0]
            weights.append(weight)
        weights[-1], is_truncated = self._truncated(weights[-1], mass)
        values, fits = [], []
        for standing, projections in zip(self.standing, self.projections, strict=True):
            response, chain = self.pool.outcome, []
            for projection in projections:
                fit = projection.model.fit(response, weights[projection.after])
                chain.append((response, fit))
                response = fit.predicted
            weight = weights[self.averaged_at] * standing[self.averaged_at]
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
            # Weights that tie with a quantile differ from it by rounding.
            is_truncated[rows] = (factor < low * (1 - 1e-9)) | (factor > high * (1 + 1e-9))
            weight[rows] = np.clip(factor, low, high) * mass[rows]
        return weight, is_truncated

    def under_selection(self, found: Pass) -> Floats:
        """Each row's mass under the weights for selection alone."""
        for k, step in enumerate(self.steps):
            if step.kind == "selection":
                return self.pool.mass * quotient(found.weights[k + 1], found.weights[k])
        return self.pool.mass

    def models(self) -> tuple[str, ...]:
        """The fitted models in print."""
        comparison, lines = self.comparison, []
        for decision in self.decisions:
            step = self.steps[decision.step]
            name = step.name or (comparison.exposure if step.kind == "treatment" else step.kind)
            lines.append((shown(name), decision.model))
        for arm, projections in zip(ARM_NAMES, self.projections, strict=True):
            name = f"{shown(comparison.outcome_name)} if {arm}"
            lines += [(name if p.is_of_outcome else f"fitted {name}", p.model) for p in projections]
        return tuple(dict.fromkeys(line for name, model in lines for line in model.lines(name)))
