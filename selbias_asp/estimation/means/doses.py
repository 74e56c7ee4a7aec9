"""A continuous exposure, compared at two stated values by a model of the outcome."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse

from ...data.cells import Cells, UnmatchedError
from ...data.coding import Coding, are_levels, code_doses, has_few_whole_values, people_at
from ...data.columns import MOST_NUMERIC_CATEGORIES, Column, Floats, kind_option
from ...data.surveys import Survey
from ...errors import DataError, InputError
from ...model.groups import Among
from ...text.messages import Note, option
from ...text.names import shown
from ..analysis import Analysis
from ..assembly import assemble
from ..comparison import Comparison, WeightPlan
from ..groups import require_large_groups
from ..inference.bootstrap import bootstrap, with_sampling_error
from ..inference.variance import EstimatedWeights, Linearised, through_estimated_weights
from ..outcome import require_usable_units
from ..results.figures import Figures
from ..results.parts import Measure
from ..results.values import Estimate
from ..settings import WEIGHTED, Settings
from .balance import Diagnostics, diagnose
from .dose_model import DoseMeans, DoseModel
from .dose_positivity import DosePositivity
from .model_plan import plan_models
from .nuisance import require_adjusted
from .pool import pool_rows
from .positivity import extrapolation_note
from .risks import figures_of, weighting_of
from .selection_weights import SelectionWeights

_COUNTLESS = 1e12


def _measurement(analysis: Analysis) -> tuple[Column, Floats] | None:
    """The exposure and each row's people, if it is continuous."""
    if not analysis.formula.witness.exposure:
        return None
    (name, *others), sheet = analysis.formula.witness.exposure, analysis.study.sheet
    has_few = len(sheet.distinct(sheet.place(name))[1]) <= MOST_NUMERIC_CATEGORIES
    if others or (has_few and "continuous" not in sheet.codebook.kinds.values()):
        return None
    sample, _ = analysis.read(())
    column = sample.columns[name]
    return (column, sample.counts) if column.is_continuous and len(column.levels) > 2 else None


def refuse_stray_doses(analysis: Analysis) -> None:
    """A word among many numbers makes labels of them all, which explains any refusal."""
    sheet = analysis.study.sheet
    for name in analysis.formula.witness.exposure[:1]:
        if len(sheet.distinct(sheet.place(name))[1]) > MOST_NUMERIC_CATEGORIES:
            analysis.refuse_stray_text(analysis.read(())[0], [name])


def has_levels(analysis: Analysis) -> bool:
    """Whether the two values to compare are levels, each with its own group of people."""
    if (found := _measurement(analysis)) is None:
        return True
    is_held = all(people_at(*found, value) for value in analysis.exposure_levels)
    return is_held and (
        are_levels(*found, analysis.exposure_levels) or not _allows_model(analysis.settings)
    )


def require_doses_may_serve(analysis: Analysis, error: DataError) -> None:
    """Raises the refusal of two levels again, unless a curve may take their place."""
    found = _measurement(analysis) if isinstance(error, UnmatchedError) else None
    if found is None or not _allows_model(analysis.settings):
        raise error
    if has_few_whole_values(column := found[0]):
        advice = f"pass {kind_option('continuous', column.name)}"
        raise UnmatchedError(
            f"{error} If {shown(column.name)} is a measurement, {advice}."
        ) from None


def estimate_at_doses(analysis: Analysis, plan: WeightPlan) -> Estimate:
    """The g-formula of `dose_model`, under inverse probability of selection weights."""
    witness, settings = analysis.formula.witness, analysis.settings
    (name,) = witness.exposure
    _refuse_what_needs_groups(analysis, plan)
    if not analysis.weights:
        witness, plan = plan_models(analysis, plan, has_groups=False)
        analysis = analysis.with_witness(witness)
    sample, population = analysis.read_for_models(plan)
    analysis.refuse_stray_text(sample, plan.columns)
    require_large_groups(sample, plan.columns, settings)
    require_usable_units(sample.columns[name])
    doses = code_doses(sample.columns[name], sample.counts, *analysis.exposure_levels)
    high, low = map(sample.columns[name].written, doses.tolist())
    outcome, is_compared = analysis.outcome(sample)
    if not is_compared.all():
        raise InputError("With a continuous exposure, the outcome must have just two levels.")
    group = np.zeros(len(sample), dtype=np.intp)
    comparison = Comparison(sample, name, group, outcome, coding=Coding(name, high, low))
    selection = _selection_weights(analysis, comparison, population, plan, witness.among)
    weights, checks = selection or analysis.weights, Diagnostics()
    if selection:
        checks = diagnose(selection.estimator, selection.found)
    weighted = replace(comparison, sample=weights.sample if weights else sample)
    plan = replace(plan, external=())
    if settings.outcome_formula is not None:
        require_adjusted(settings.outcome_formula, plan.columns, plan.columns, [name])
    positivity = DosePositivity(pool_rows(weighted, plan), name, plan, settings.deadline)
    notes = _checked(positivity, doses, selection.notes if selection else ())
    model = DoseModel(weighted, plan, doses, settings)
    figures = figures_of(witness, sample, plan.by, _measures(model, weighted, weights, settings))
    # Where people were sampled on their outcome, their own figures mean nothing.
    if outcome.name not in witness.anchors:
        alone = replace(comparison, sample=weights.unweighted if weights else sample)
        plain = DoseModel(alone, WeightPlan(), doses, settings)
        crude = figures_of(witness, sample, (), _measures(plain, alone, None, settings))
        figures["crude"] = crude["measures"]
    if weights:
        models = selection.estimator.models() if selection else ()
        parts = sample.groups(()), weights.sample.weight, models, Diagnostics()
        figures["weighting"] = weighting_of(analysis, comparison, *parts)
    figures |= Figures(
        method="the parametric g-formula at two doses"
        + ", under inverse probability of selection weights" * bool(selection),
        model=model.text,
        balance=checks.balance,
        overlap=checks.overlap,
        notes=checks.notes + notes,
    )
    leading = (_note(sample.columns[name], doses),)
    return assemble(analysis, replace(comparison, population=population), figures, leading)


def _selection_weights(
    analysis: Analysis, own: Comparison, population: Cells | None, plan: WeightPlan, among: Among
) -> SelectionWeights | None:
    if population is None:
        return None
    if own.exposure in plan.external and not plan.confounders:
        # A mean given the dose reads nothing of those beyond the sample's range.
        ours, theirs = (side.columns[own.exposure].codes for side in (own.sample, population))
        population = population.take((ours.min() <= theirs) & (theirs <= ours.max()))
    both = replace(own, population=population, is_cohort=analysis.study.is_cohort, among=among)
    return SelectionWeights(both, plan.external, analysis.settings)


def _checked(positivity: DosePositivity, doses: Floats, notes: Sequence[Note]) -> tuple[Note, ...]:
    """The `notes` on selection, with the doses added to the one on extrapolation."""
    for dose in doses:
        positivity.require(dose)
    shares = [share for dose in doses for share in positivity.extrapolated(dose)]
    for note in notes:
        shares += note.fields["steps"].items() if note.kind == "extrapolated" else ()
    return *(note for note in notes if note.kind != "extrapolated"), *extrapolation_note(shares)


def _allows_model(settings: Settings) -> bool:
    """A formula for selection implies a method with weights, which are then just for that."""
    is_implied = settings.method in WEIGHTED and settings.selection_formula is not None
    return settings.method in ("auto", "regression") or is_implied


def _refuse_what_needs_groups(analysis: Analysis, plan: WeightPlan) -> None:
    settings, witness = analysis.settings, analysis.formula.witness
    opening = f"{shown(witness.exposure[0])} is continuous, so it takes a model of the outcome"
    if witness.among.is_exposed:
        raise InputError(
            f"{shown(witness.exposure[0])} is continuous, so no group of people is the exposed. "
            f"Group its values, or leave out {option('among', witness.among.value)}."
        )
    for name in ("treatment_formula", "truncate", "trim"):
        if getattr(settings, name):
            raise InputError(f"{opening}, to which {option(name)} does not apply.")
    if not _allows_model(settings):
        raise InputError(f"{opening}, not {option('method', settings.method)}.")
    if witness.target.is_odds_ratio and plan.by:
        raise InputError(
            f"{opening}, whose odds ratios are not pooled over strata. Ask for the effect or the "
            "conditional risk at each level, or group the exposure."
        )


def _measures(
    model: DoseModel, comparison: Comparison, weights: EstimatedWeights | None, settings: Settings
) -> list[dict[str, Measure]]:
    found, pool = model.means(), model.pool
    has_interval = np.full(model.by.count, settings.gives_intervals(comparison.sample))
    means = _with_errors(model, found, weights, settings, bool(has_interval.any()))
    if pool.survey:
        has_interval &= pool.sampling.units_in(model.by) > 1
    return comparison.outcome.measures(means, found.sizes, has_interval, settings.confidence)


def _with_errors(
    model: DoseModel,
    found: DoseMeans,
    weights: EstimatedWeights | None,
    settings: Settings,
    has_interval: bool,
) -> Linearised:
    """The means, with the error of the weights and of smoothing, and replicates if asked."""
    means, pool = found.estimated, model.pool
    is_learned = isinstance(weights, SelectionWeights) and bool(weights.estimator.learned)
    if not (has_interval or is_learned):
        return means
    if settings.outcome_formula is not None and not is_learned:
        return with_sampling_error(
            means, pool.of_sample, lambda times: model.run(pool.weight * times), weights, settings
        )
    if weights:
        plain, means = means, through_estimated_weights(means, pool.of_sample, weights)
        if is_learned:
            # The one-step correction: what the augmentation adds to the influence function.
            added = means.moments(means.influence, 1) - plain.moments(plain.influence, 1)
            means = replace(means, values=means.values + added.reshape(-1, 2))
    means = _with_normal_error(means, found.smoothing)
    if not (settings.replicates and has_interval):
        return means
    return replace(means, replicates=bootstrap(means, means.perturbed, settings))


def _with_normal_error(means: Linearised, root: Floats) -> Linearised:
    """With RᵀR added to the covariance: each row of R is the total of very many people apart."""
    influence = sparse.vstack([means.influence, sparse.csc_array(root / np.sqrt(_COUNTLESS))])
    counts = np.append(means.counts, np.full(len(root), _COUNTLESS))
    survey = means.survey and means.survey.beside(Survey.simple(len(root)))
    return Linearised(means.values, sparse.csc_array(influence), counts, survey=survey)


def _note(column: Column, doses: Floats) -> Note:
    name, (high, low) = column.name, map(column.written, doses.tolist())
    words = (
        f"{shown(name)} is taken as continuous. The figures at {high} and "
        f"{low} come from the outcome regression, which must be right: the estimate is "
        "not doubly robust."
    )
    if not column.unit and not (column.levels % 1).any():
        words += f" If its numbers are labels, pass {kind_option('categorical', name)}."
    return Note("continuous-exposure", words, exposed=float(doses[0]), unexposed=float(doses[1]))
