"""A plan as a row of steps, and the risk set of each: selection, follow-up and exposure."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import accumulate

import numpy as np

from ...data.columns import Mask
from ...data.counts import quotient
from ...data.groups import Groups
from ...errors import DataError
from ...text.names import shown
from ..comparison import EXPOSURE_GROUPS, Comparison, PlanStep, WeightPlan
from ..settings import Settings
from .pool import pool_rows

SPARSE_STRATUM = 5
"""Fewer people than this cannot show their own variation."""
_FEW_STRATA, _SPARSE_SHARE = 20, 0.05


def _steps_of(plan: WeightPlan, comparison: Comparison, settings: Settings) -> list[PlanStep]:
    """The steps in an order in which each history holds the one before, if there is one."""
    exposures, outcome = comparison.exposures, comparison.outcome.name
    weighs, regresses = settings.method != "regression", settings.method != "weighting"
    if plan.waves:
        steps, earlier = [], tuple[str, ...]()
        for step in plan.waves:
            history = earlier + step.history
            steps.append(replace(step, history=history, weighs=weighs, regresses=regresses))
            earlier += (step.name,) if step.kind == "treatment" else ()
        return steps
    history = tuple(dict.fromkeys(plan.by + plan.confounders))
    new_step = partial(PlanStep, weighs=weighs, regresses=regresses)
    treatment = new_step("treatment", history, formula=settings.treatment_formula)
    selection = new_step("selection", plan.external, formula=settings.selection_formula)
    external = set(plan.external)
    if comparison.among.is_exposed:
        causes = tuple(name for name in plan.external if name not in exposures)
        selection = replace(selection, history=causes)
    reweighting = replace(selection, weighs=True, regresses=False)
    if comparison.kept is not None:
        # The population may lack what the score reads, so the sample is weighted to it first.
        trimming = PlanStep("trimming", (), weighs=False, regresses=False)
        return [reweighting, trimming, treatment] if external else [trimming, treatment]
    if not external:
        return [treatment]
    if comparison.among.is_exposed:
        return [selection, treatment]
    # The population has every level of the outcome, so match the sample before leaving any out.
    if plan.carried or comparison.omits_outcomes:
        if plan.smoothed:
            raise DataError(
                f"This formula gives an odds ratio only if {shown(outcome)} has two levels. Merge "
                "levels, or take the conditional as the target, once with each level as the case."
            )
        return [reweighting, treatment]
    may_select_last = regresses or comparison.is_cohort
    if outcome not in external and external >= {*exposures, *history} and may_select_last:
        smoothing = PlanStep("smoothing", plan.smoothed, weighs=False)
        return [treatment, selection, smoothing] if plan.smoothed else [treatment, selection]
    if set(plan.by) <= external <= set(history):
        return [selection, treatment]
    return [reweighting, treatment]


class RiskSets:
    """The pool's rows, and which of them are at risk of each step.

    Each list of masks has one for before the first step, and one for after each.
    adherent: for each exposure group, the rows that have done as it does.
    remaining: the rows that stand for the population, whatever their exposure.
    at_risk: for each exposure group, the rows that are both.
    by: the levels of `plan.by`, and last the rows at levels that the sample lacks.

    Among the exposed, both groups set out as the exposed of the population. At the last step the
    sample's unexposed take over from its exposed, as a sample does from a separate table.
    """

    def __init__(self, comparison: Comparison, plan: WeightPlan, settings: Settings) -> None:
        pool = pool_rows(comparison, plan, at_own_size=settings.selection_formula is not None)
        steps = _steps_of(plan, comparison, settings)
        self.comparison, self.plan, self.pool, self.steps = comparison, plan, pool, steps
        settings.deadline.check()
        levels, joint = comparison.sample.groups(plan.by), pool.groups(plan.by)
        level_of = np.full(joint.count, levels.count)
        level_of[joint.of[pool.of_sample]] = levels.of
        self.by = Groups(level_of[joint.of], levels.count + 1)
        self.adherent = [self._passed(side, ("dropout", "treatment")) for side in range(2)]
        self._stayed, source = self._passed(0, ("dropout",)), pool.in_population
        self.remaining = [source]
        for step, stayed in zip(steps, self._stayed[1:], strict=True):
            source = pool.in_sample if step.kind == "selection" else source
            if step.kind == "trimming":
                source = np.zeros(len(pool), dtype=bool)
                source[pool.of_sample] = comparison.kept
            self.remaining.append(source & stayed)
        if comparison.among.is_exposed:
            self.remaining[:-1] = [rows & (pool.group == 1) for rows in self.remaining[:-1]]
        self.at_risk = [list(map(np.logical_and, self.remaining, each)) for each in self.adherent]

    def in_either_group(self, k: int) -> Mask:
        """The rows that are at risk of step k."""
        return self.at_risk[0][k] | self.at_risk[1][k]

    def fill_strata(self, names: Sequence[str], start: int, end: int, *, is_strict: bool) -> bool:
        """Whether, in each exposure group, enough pass from start to end to do without a model.

        No stratum may be empty. Of 20 strata or more, the sparse ones may hold 5% of the people.
        is_strict: none may be sparse, where a learner is at hand in any case.
        """
        pool = self.pool
        levels = max(len(pool.columns[name].levels) for name in names)
        if is_strict and levels * SPARSE_STRATUM > pool.counts.sum():
            return False
        strata = pool.groups(names)
        most = 0 if is_strict else _SPARSE_SHARE if strata.count >= _FEW_STRATA else np.inf
        is_by_group = not set(names).isdisjoint(self.comparison.exposures)
        for rows in self.at_risk:
            weight = strata.sum(pool.weight * (rows if is_by_group else self.remaining)[start])
            passing = strata.sum(pool.counts * rows[end])
            sparse = quotient(weight[passing < SPARSE_STRATUM].sum(), weight.sum())
            if weight[passing == 0].any() or sparse > most:
                return False
        return True

    def passes(self, step: PlanStep, side: int) -> Mask:
        """The rows that do at this step as the exposure group does."""
        pool = self.pool
        if step.kind == "dropout":
            return np.equal(pool.columns[step.name].codes, 1)
        if step.name:
            return np.equal(pool.columns[step.name].codes, self.comparison.regimes[step.name][side])
        if not self.comparison.exposure:
            # Unless a step of selection follows, only the sample may come as far as the outcome.
            return pool.in_sample | bool(self.plan.external)
        return np.equal(pool.group, EXPOSURE_GROUPS[side])

    def _passed(self, side: int, kinds: tuple[str, ...]) -> list[Mask]:
        everyone = np.ones(len(self.pool), dtype=bool)
        passes = (self.passes(s, side) if s.kind in kinds else everyone for s in self.steps)
        return list(accumulate(passes, np.logical_and, initial=everyone))

    @cached_property
    def recorded(self) -> dict[str, Mask]:
        """For each variable, the rows in which it is known."""
        pool, population = self.pool, self.comparison.population
        recorded = {}
        for name in pool.columns:
            reads = (name in (s.name, *s.history, *(s.regressors or ())) for s in self.steps)
            first = next((k for k, is_read in enumerate(reads) if is_read), 0)
            is_shared = population is not None and name in population.columns
            recorded[name] = self._stayed[first] & (pool.in_sample | is_shared)
        return recorded

    def regimes(self, end: int) -> list[dict[str, int]]:
        """For each exposure group, the code of each exposure that is decided before this step."""
        comparison, pool = self.comparison, self.pool
        decided = [step.name for step in self.steps[:end] if step.kind == "treatment"]
        if self.plan.waves:
            return [{n: int(comparison.regimes[n][side]) for n in decided} for side in range(2)]
        names = comparison.exposures if decided else ()
        rows = (np.argmax(pool.group == group) for group in EXPOSURE_GROUPS)
        return [{name: int(pool.columns[name].codes[row]) for name in names} for row in rows]

    def comparable(self, end: int, at_any_level: bool) -> Mask:
        """The rows to which one model of the outcome in both exposure groups is fitted."""
        if self.plan.waves or (at_any_level and not self.comparison.omits_outcomes):
            return self.remaining[end]
        return self.in_either_group(end)
