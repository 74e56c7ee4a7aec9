"""A plan as a row of decisions: to be selected, to stay, and to be exposed or not."""

from dataclasses import replace
from functools import partial

from ...errors import DataError
from ...text.names import shown
from ..comparison import Comparison, PlanStep, WeightPlan
from ..settings import Settings


def steps_of(plan: WeightPlan, comparison: Comparison, settings: Settings) -> list[PlanStep]:
    """The steps in an order in which each history holds the one before, if there is one."""
    exposure, outcome = comparison.exposure, comparison.outcome_name
    weighs, regresses = settings.method != "regression", settings.method != "weighting"
    if plan.waves:
        steps, earlier = [], tuple[str, ...]()
        for step in plan.waves:
            history = earlier + step.history
            steps.append(replace(step, history=history, weighs=weighs, regresses=regresses))
            earlier += (step.name,) if step.kind == "treatment" else ()
        return steps
    confounders = tuple(dict.fromkeys(plan.by + plan.balanced))
    new_step = partial(PlanStep, weighs=weighs, regresses=regresses)
    treatment = new_step("treatment", confounders, formula=settings.treatment_formula)
    selection = new_step("selection", plan.matched, formula=settings.selection_formula)
    matched = set(plan.matched)
    if not matched:
        return [treatment]
    # The population has every level of the outcome, so match the sample before leaving any out.
    if comparison.omits_outcomes:
        if plan.smoothed:
            raise DataError(
                f"This formula gives an odds ratio only if {shown(outcome)} has two levels. Merge "
                "levels, or take the conditional as the target, once with each level as the case."
            )
        return [replace(selection, weighs=True, regresses=False), treatment]
    may_select_last = regresses or comparison.is_cohort
    if outcome not in matched and matched >= {exposure, *confounders} and may_select_last:
        smoothing = PlanStep("smoothing", plan.smoothed, weighs=False)
        return [treatment, selection, smoothing] if plan.smoothed else [treatment, selection]
    if set(plan.by) <= matched <= set(confounders):
        return [selection, treatment]
    return [replace(selection, weighs=True, regresses=False), treatment]
