"""Risks and means under loss to follow-up and time-varying treatment: the longitudinal g-formula.

    E Y(regime) = Σ_l E(Y | l, regime, followed to the end) Π P(l[k] | earlier l, regime, followed).

Each wave gives `iterated` its steps, so the same methods serve: inverse probability of treatment
and censoring weights, sequential regression (Bang & Robins 2005) and longitudinal TMLE (Petersen
et al. 2014).
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from ...data.cells import Cells, aligned
from ...data.coding import Coding
from ...data.columns import Column, Integers, Mask
from ...data.follow_up import FollowUp
from ...data.regimes import Regimes, code_exposures, code_regimes
from ...errors import DataError, QueryError
from ...model.query import resolve
from ...model.witness.sequential import SequentialWitness
from ...procedures.criteria import Criteria
from ...procedures.dag import Dag
from ...procedures.sequential import with_earliest_histories
from ...text.messages import Note, option
from ...text.names import listed
from ..analysis import Analysis
from ..comparison import EXPOSURE_GROUPS, Comparison, PlanStep, WeightPlan
from ..results.values import Estimate
from ..wave_planning import witness_for
from .choice import choose_method, method_in_words, offering_models
from .lost_outcomes import advising, with_lost_outcomes
from .margins import calibrate
from .model_plan import outcome_variables
from .risks import from_means


def estimate_over_waves(analysis: Analysis) -> Estimate:
    witness, settings = analysis.formula.witness, analysis.settings
    assert isinstance(witness, SequentialWitness)
    if settings.has_weight_formula:
        raise QueryError(
            "Over several waves each step has a model of its own, so one formula cannot set "
            f"their terms. Leave out {option('treatment_formula')} and "
            f"{option('selection_formula')}."
        )
    follow_up = analysis.formula.follow_up or FollowUp.at_once(analysis.study)
    if settings.outcome_formula is not None:
        witness = _with_stated_history(analysis, witness, follow_up)
        analysis = analysis.with_witness(witness)
    with advising(analysis):
        plan, cohort = _read(analysis, witness, follow_up)
        if analysis.study.margins and plan.external:
            calibrated = calibrate(analysis, plan, cohort, plan.external)
            cohort = calibrated.calibration.sample
            found = calibrated.described(_by_plan(cohort, calibrated.analysis, calibrated.plan))
        else:
            found = _by_plan(cohort, analysis, plan)
    return with_lost_outcomes(analysis, found)


def _with_stated_history(
    analysis: Analysis, usual: SequentialWitness, follow_up: FollowUp
) -> SequentialWitness:
    """A witness whose history is the outcome formula's variables, each from when it is known."""
    problem = resolve(analysis.study.graph, analysis.formula.query)
    chosen = outcome_variables(analysis).difference(usual.given)
    if lacking := sorted(set(problem.required) - chosen):
        raise QueryError(f"The outcome formula lacks {listed(lacking)}, which is marked adjusted.")
    problem = problem.replace(covariates=frozenset(chosen), required=tuple(sorted(chosen)))
    found = witness_for(follow_up, problem, analysis.settings.deadline)
    if not isinstance(found, SequentialWitness):
        advice = [
            f"{verb} {listed(sorted(names))}"
            for verb, names in (("add", {*usual.z} - chosen), ("leave out", chosen - {*usual.z}))
            if names
        ]
        raise QueryError(
            "With just the variables of the outcome formula, each from the wave at which it is "
            "recorded, the graph allows no sequential regression: it would leave bias. The "
            f"graph's own formula takes {listed(usual.z) or 'none'}, so {' and '.join(advice)}."
        )
    schedule = follow_up.schedule(chosen.union(usual.exposure, usual.given), 0)
    return with_earliest_histories(Criteria(problem.replace(schedule=schedule)), found)


def _by_plan(cohort: Cells, analysis: Analysis, plan: WeightPlan) -> Estimate:
    witness, settings = analysis.formula.witness, analysis.settings
    assert isinstance(witness, SequentialWitness)
    population = analysis.study.population(plan.external) if plan.external else None
    comparison = _compare(analysis, plan, cohort, population, settings.method != "strata")
    if (method := choose_method(comparison, plan, settings)) != "strata":
        analysis.refuse_stray_text(cohort, witness.z)
    words = f"{method_in_words(method, witness.z)}, wave by wave"
    # An arrow that the graph lacks may spoil one narrowed model, so it takes the other to back it.
    if method == "doubly-robust" and settings.outcome_formula is None:
        plan = _narrowed(plan, witness, analysis)
    with offering_models(settings):
        return from_means(analysis, comparison, plan, method, words)


def _read(
    analysis: Analysis, witness: SequentialWitness, follow_up: FollowUp
) -> tuple[WeightPlan, Cells]:
    """The steps, and the cohort from the first wave that the formula reads."""
    wave_of = {name: record.wave for record in witness.records for name in record.variables}
    first, last = min(wave_of.values()), len(witness.waves)
    start = max(first, follow_up.has_entry)
    steps: list[PlanStep] = []
    wave, history = 0, witness.given
    waiting = [] if witness.target.is_causal else [*witness.exposure]

    def take_exposures() -> None:
        """Each is modelled where it was decided, or else as soon as it is known for all."""
        while waiting and (
            wave_of[waiting[0]] <= wave
            or (wave >= start and not follow_up.first_missing(waiting[0], wave))
        ):
            name = waiting.pop(0)
            wave_of[name] = min(wave, wave_of[name])
            steps.append(PlanStep("treatment", history, name, wave))

    for stage in witness.stages:
        if not witness.target.is_causal:
            take_exposures()
        history = witness.given + stage.history
        if stage.decided not in witness.waves:
            waiting.append(stage.decided[0])
        elif (wave := wave + 1) > first:
            is_entry = wave == 1 and follow_up.has_entry
            steps.append(
                PlanStep("selection" if is_entry else "dropout", history, stage.decided[0], wave)
            )
        if wave >= first:
            take_exposures()
    records = [
        [n for n, at in wave_of.items() if max(at, start) == w] for w in range(start, last + 1)
    ]
    external = witness.external if follow_up.has_entry else ()
    plan = WeightPlan(external, by=witness.given, waves=tuple(steps))
    return plan, follow_up.read(start, records)


def _compare(
    analysis: Analysis, plan: WeightPlan, cohort: Cells, population: Cells | None, continuous: bool
) -> Comparison:
    """Each exposure group is those who adhered to its regime and were followed to the end."""
    if population:
        cohort, population = aligned(cohort, population, continuous=continuous)
    stayed, exposures = np.ones(len(cohort), dtype=bool), []
    for step in plan.waves:
        if step.kind == "dropout":
            stayed = cohort.columns[step.name].codes == 1
        elif step.kind == "treatment":
            exposures.append(cohort.columns[step.name])
    coding, regimes, group = _exposure_groups(exposures, analysis.exposure_levels, stayed)
    completers = cohort.take(stayed)
    outcome, values = analysis.outcome(completers)[0], np.zeros(len(cohort))
    values[stayed] = outcome.values
    notes: tuple[Note, ...] = ()
    if cohort.size and not stayed.all():
        count, left = float(cohort.counts.sum()), float(completers.counts.sum())
        words = f"Of the cohort of {count:,.10g}, {left:,.10g} were followed to the end."
        notes = (Note("followed-up", words, people=count, stayed=left),)
    first, outcome = next(iter(regimes), ""), replace(outcome, values=values)
    rows = cohort, first, group, outcome, population
    return Comparison(*rows, regimes=regimes, coding=coding, notes=notes)


def _exposure_groups(
    exposures: Sequence[Column], levels: tuple[object, object], stayed: Mask
) -> tuple[Coding | None, Regimes, Integers]:
    if not exposures:
        return *code_exposures((), *levels), np.where(stayed, 1, -1)
    coding, regimes = code_regimes(exposures, *levels)
    group = np.full(len(stayed), -1)
    for side, level in enumerate((coding.level, coding.reference)):
        followed = [column.codes == regimes[column.name][side] for column in exposures]
        if not (members := stayed & np.all(followed, axis=0)).any():
            raise DataError(
                f"Nobody who was followed to the end has {coding.column} = {level}. Compare "
                f"regimes that occur, with {option('exposed')} and {option('unexposed')}."
            )
        group[members] = EXPOSURE_GROUPS[side]
    return coding, regimes, group


def _narrowed(plan: WeightPlan, witness: SequentialWitness, analysis: Analysis) -> WeightPlan:
    """Give each model only the part of its history on which the graph lets it depend.

    In the population it is the same model, and its terms no longer grow with every wave.
    """
    dag, steps = Dag(analysis.study.graph), list[PlanStep]()
    nodes = {wave[0]: wave for wave in witness.waves}
    settled = {*witness.exposure, *witness.selected, *witness.restricted}

    def bearing_on(names: Iterable[str], history: tuple[str, ...]) -> tuple[str, ...]:
        held = settled.union(history)
        reached = dag.connected(set(names) - held, held).union(names, plan.by)
        return tuple(name for name in history if name in reached)

    following = witness.outcome
    for step in reversed(plan.waves):
        decided = nodes.get(step.name, (step.name,))
        following = bearing_on(following, step.history)
        settled.difference_update(decided)
        causes = step.history if step.kind == "selection" else bearing_on(decided, step.history)
        steps.append(replace(step, history=causes, regressors=following))
    return replace(plan, waves=tuple(reversed(steps)))
