"""The nuisance models of each step: a propensity score, and a regression of what follows.

Each is saturated where its strata are full. Otherwise it is the user's formula, the learner under
TMLE, or a regression that is fixed in advance.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from ...data.columns import Floats, Mask
from ...data.counts import quotient
from ...errors import InputError, QueryError
from ...model.groups import Among
from ...text.messages import option
from ...text.names import listed, shown
from ..comparison import GROUP_NAMES, Comparison, PlanStep, WeightPlan
from ..models.formulas import formula_names
from ..models.learner import Learner, Regime
from ..settings import Settings
from .models import CellMeans, Learned, Model, Regression
from .risk_sets import RiskSets

_LEAST_PROBABILITY = 1e-13


@dataclass(frozen=True, eq=False)
class Propensity:
    """A model of passing a step. It weights the rows `passing`, and `failing` by its complement.

    fitted, response: the rows to which it is fitted, and 1 for those who passed.
    is_odds: the rows stand for the others, and not for themselves, so the weight is the inverse
        odds. So does a sample for a separate population, and so do the unexposed for the exposed.
    """

    step: int
    model: Model
    fitted: Mask
    response: Floats
    passing: Mask
    failing: Mask
    is_odds: bool = False

    def factor(self, probability: Floats) -> tuple[Floats, Floats]:
        """Each row's weight for this step, and the slope of its log in the probability."""
        own = np.maximum(np.where(self.failing, 1 - probability, probability), _LEAST_PROBABILITY)
        is_weighted = self.passing | self.failing
        slope = np.where(self.failing, 1, -1) * is_weighted / own
        # Unexposed people in a stratum that has no exposed stand for nobody.
        above = np.where(self.fitted | (own > _LEAST_PROBABILITY), 1.0, 0)
        if self.is_odds:
            above *= np.where(1 - own > _LEAST_PROBABILITY, 1 - own, 0)
            slope = quotient(slope, above)
        return np.where(is_weighted, above / own, 1), slope


@dataclass(frozen=True, eq=False)
class OutcomeRegression:
    """A regression of what follows, with a model for each exposure group.

    start: the step on whose history it regresses.
    after: how many steps its rows have passed, which are those of its weights.
    """

    start: int
    after: int
    models: tuple[Model, ...]


class NuisanceModels(RiskSets):
    """The unfitted models: `propensities` forwards, and `regressions` from the outcome back."""

    def __init__(self, comparison: Comparison, plan: WeightPlan, settings: Settings) -> None:
        super().__init__(comparison, plan, settings)
        self.settings, self.deadline = settings, settings.deadline
        self.is_exact = settings.method == "strata"
        self.is_targeted = settings.method == "doubly-robust"
        if settings.estimators and not self.is_targeted:
            raise InputError(
                f"With {option('learner')}, only the doubly robust method has a valid confidence "
                f"interval. Pass {option('method', 'doubly-robust')}."
            )
        weighted = (k for k, step in enumerate(self.steps) if step.weighs)
        self.propensities = [each for k in weighted for each in self._propensities(k)]
        self.regressions = list(self._regressions())

    @cached_property
    def learner(self) -> Learner:
        pool, settings = self.pool, self.settings
        cases = self.comparison.outcome.classes(pool.outcome)
        return Learner(
            pool.columns,
            pool.counts,
            pool.weight,
            [pool.in_sample.astype(np.intp), pool.group + 1, cases],
            np.where(self.remaining[-1], pool.outcome, -np.inf),
            pool.survey,
            settings.seed,
            self.deadline,
            settings.estimators,
            self.recorded,
        )

    @property
    def learned(self) -> list[Learned]:
        models = [each.model for each in self.propensities]
        models += [model for each in self.regressions for model in each.models]
        return [model for model in models if isinstance(model, Learned)]

    @property
    def averaged_at(self) -> int:
        """Where the last regression's predictions are averaged: after the steps that only weigh."""
        return sum(not step.regresses for step in self.steps)

    def fitted_under(self, k: int) -> int:
        """Which weights step k's model needs: those of selection, if nothing else undoes it."""
        is_reweighted = any(s.kind == "selection" and not s.regresses for s in self.steps[:k])
        # Weights that depend only on its covariates would only add noise, to whom it trims too.
        is_spared = self.comparison.among.is_exposed or (
            self.comparison.kept is not None
            and set(self.plan.external) <= set(self.plan.confounders)
        )
        return k if is_reweighted and not is_spared else 0

    def models(self) -> tuple[str, ...]:
        """The fitted models in print."""
        exposure, lines = self.comparison.exposure, []
        for propensity in self.propensities:
            step = self.steps[propensity.step]
            name = step.name or (exposure if step.kind == "treatment" else step.kind)
            lines += propensity.model.lines(shown(name))
        for number, regression in enumerate(self.regressions):
            name = f"{'predicted ' * bool(number)}{shown(self.comparison.outcome.name)}"
            if number and (step := self.steps[regression.start]).name:
                name += f" before {shown(step.name)} (wave {step.wave})"
            is_shared = len({tuple(model.lines(name)) for model in regression.models}) == 1
            is_apart = len(set(regression.models)) > 1 and bool(exposure)
            for group, model in zip(GROUP_NAMES, regression.models, strict=True):
                whom = " in each exposure group" if is_shared else f" if {group}"
                lines += model.lines(name + whom * is_apart)
        return tuple(dict.fromkeys(lines))

    def _split(self, names: Sequence[str]) -> tuple[list[str], list[str]]:
        """The covariates, and the variables by which every model is stratified."""
        apart = self.comparison.stratifiers(self.plan)
        return [n for n in names if n not in apart], [n for n in names if n in apart]

    def _is_saturated(self, names: Sequence[str], start: int, end: int) -> bool:
        """TMLE needs no learner where, in each stratum, enough people pass from start to end."""
        if self.is_exact or not self._split(names)[0]:
            return True
        may_be = self.is_targeted and not self.settings.estimators
        return may_be and self.fill_strata(names, start, end, is_strict=True)

    def _propensities(self, k: int) -> Iterator[Propensity]:
        step, pool, among = self.steps[k], self.pool, self.comparison.among
        before, after = self.in_either_group(k), self.in_either_group(k + 1)
        nobody = np.zeros(len(pool), dtype=bool)
        if step.kind == "selection":
            fitted = ~nobody if step.formula and not among.is_exposed else before | after
            if among.is_exposed:
                # The unexposed will stand for the exposed, so they take the same weights.
                after = pool.in_sample & (pool.group >= 0)
            model = self._propensity_model(k, fitted, fitted | after)
            is_odds = not self.comparison.is_cohort or among is Among.UNSELECTED
            yield Propensity(k, model, fitted, pool.in_sample.astype(float), after, nobody, is_odds)
        elif among.is_exposed:
            exposed, unexposed = (rows[k + 1] for rows in self.at_risk)
            model = self._propensity_model(k, after, after)
            yield Propensity(k, model, after, exposed.astype(float), nobody, unexposed, True)
        else:
            ours, theirs = self.adherent
            rows = before | (pool.in_sample & (ours[k] | theirs[k]))
            weighted = rows & (ours[k + 1] | theirs[k + 1])
            one, other = (self.passes(step, side) for side in range(2))
            sides = [(one, nobody), (other, nobody)]
            if np.array_equal(one, other):
                sides = [(one, nobody)]
            elif (one | other)[before].all():
                sides = [(one, other)]
            for passes, fails in sides:
                model, response = self._propensity_model(k, before, rows), passes.astype(float)
                yield Propensity(k, model, before, response, weighted & passes, weighted & fails)

    def _propensity_model(self, k: int, fitted: Mask, predicted: Mask) -> Model:
        pool, step = self.pool, self.steps[k]
        covariates, apart = self._split(step.history)
        if step.formula is not None:
            names = [name for name in step.history if name in formula_names(step.formula)]
            return Regression(pool, names, (), fitted, predicted, True, step.formula, self.deadline)
        if self._is_saturated(step.history, k, k + 1):
            return CellMeans(pool, pool.groups(step.history), fitted)
        if not self.is_targeted:
            return Regression(pool, covariates, apart, fitted, predicted, True, None, self.deadline)
        exposures = [name for name in apart if name in self.comparison.exposures]
        return Learned(self.learner, step.history, exposures, fitted, predicted, True)

    def _regressors(self, step: PlanStep) -> list[str]:
        names = step.history if step.regressors is None else step.regressors
        return [name for name in names if name not in self.comparison.exposures]

    def _regressions(self) -> Iterator[OutcomeRegression]:
        """From the outcome backwards. Steps in a row with one history share a regression."""
        steps, end = self.steps, len(self.steps)
        for start in reversed(range(self.averaged_at, len(steps))):
            names = self._regressors(steps[start])
            if start == self.averaged_at or set(self._regressors(steps[start - 1])) != set(names):
                after = 0 if steps[end - 1].kind == "smoothing" else end
                yield OutcomeRegression(start, after, self._outcome_models(names, start, end))
                end = start

    def _outcome_models(self, names: list[str], start: int, end: int) -> tuple[Model, ...]:
        """Fitted to those who passed the steps before `end`, for those at risk at `start`."""
        pool, exposures, is_first = self.pool, self.comparison.exposures, end == len(self.steps)
        formula, (covariates, apart) = self.settings.outcome_formula, self._split(names)
        is_logistic = self.comparison.outcome.is_logistic
        regression = partial(Regression, pool, is_logistic=is_logistic, deadline=self.deadline)
        if formula is not None and is_first:
            require_adjusted(formula, names, self.plan.by, exposures)
        if not (exposures or covariates or (is_first and names)):
            formula = None
        if formula is None and self._is_saturated(names, start, end):
            return tuple(CellMeans(pool, pool.groups(names), rows[end]) for rows in self.at_risk)
        if formula is None and not self.is_targeted:
            return tuple(
                regression(covariates, apart, rows[end], rows[start], formula=None)
                for rows in self.at_risk
            )
        # One model spans the exposure groups, and predicts with the exposures set to each regime.
        fitted, both = self.comparable(end, formula is not None), self.regimes(end)
        predicted = self.remaining[start] | fitted

        def model(regimes: Sequence[Regime]) -> Model:
            if formula is not None:
                return regression(names, (), fitted, predicted, formula=formula, regimes=regimes)
            parts = names, [*regimes[0]], fitted, predicted, is_logistic
            return Learned(self.learner, *parts, regimes, undersmooth=True)

        return (model(both),) * 2 if is_first else tuple(model([each]) for each in both)


def require_adjusted(
    formula: str, adjusted: Sequence[str], optional: Collection[str], exposures: Collection[str]
) -> None:
    """The outcome formula must read what the estimate adjusts for, as it is averaged over that."""
    read = formula_names(formula).difference(exposures)
    if lacking := sorted(set(adjusted).difference(read, optional)):
        raise QueryError(
            f"The outcome formula lacks {listed(lacking)}, for which the estimate adjusts. "
            f"Add {'them' if lacking[1:] else 'it'}."
        )
    if others := sorted(read.difference(adjusted)):
        least = "the exposure" if exposures else "the intercept"
        raise QueryError(
            f"The outcome formula reads {listed(others)}, but the estimate adjusts only for "
            f"{listed(adjusted) or least}. Leave {'them' if others[1:] else 'it'} out."
        )
