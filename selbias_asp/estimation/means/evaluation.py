"""Risks and means: plan, weight to any margins, and compare two levels or two doses."""

from ...data.cells import UnmatchedError
from ...errors import DataError
from ...text.messages import Note
from ...text.names import listed
from ..analysis import Analysis
from ..comparison import WeightPlan
from ..results.values import Estimate
from ..routes import ABILITIES
from ..settings import Method
from .choice import choose_method, method_in_words, offering_models
from .doses import estimate_at_doses, has_levels, refuse_stray_doses, require_doses_may_serve
from .lost_outcomes import advising, with_lost_outcomes
from .margins import calibrate_at_once
from .model_plan import plan_models
from .risks import from_means


def estimate_means(analysis: Analysis) -> Estimate:
    witness = analysis.formula.witness
    plan_of = ABILITIES[witness.route].plan_of
    assert plan_of is not None
    plan = plan_of(witness)
    with advising(analysis):
        if analysis.study.margins and plan.external:
            calibrated = calibrate_at_once(analysis, plan)
            found = calibrated.described(_compare(calibrated.analysis, calibrated.plan))
        else:
            found = _compare(analysis, plan)
    return with_lost_outcomes(analysis, found)


def _compare(analysis: Analysis, plan: WeightPlan) -> Estimate:
    """Two levels need fewer assumptions than a curve, so they are compared where that can be."""
    if analysis.times:
        return _at_levels(analysis, plan)
    if has_levels(analysis):
        try:
            return _at_levels(analysis, plan)
        except DataError as error:
            refuse_stray_doses(analysis)
            require_doses_may_serve(analysis, error)
    return estimate_at_doses(analysis, plan)


def _at_levels(analysis: Analysis, plan: WeightPlan) -> Estimate:
    witness, settings = analysis.formula.witness, analysis.settings
    if settings.method not in ("auto", "strata"):
        return _by_models(analysis, plan, settings.method)
    covariates = sorted(set(plan.external + plan.confounders) - {*witness.exposure, *plan.by})
    sample, population = analysis.read(plan.columns, plan.external)
    with offering_models(settings):
        try:
            if settings.method == "auto":
                sample, population = analysis.read_for_models(plan)
            elif population:
                sample, population = analysis.aligned(sample, population)
            comparison = analysis.compare(sample, population)
            if (method := choose_method(comparison, plan, settings)) == "strata":
                words = method_in_words(method, plan.columns)
                return from_means(analysis, comparison, plan, method, words)
        except UnmatchedError as error:
            analysis.refuse_stray_text(sample, covariates, f"{error} ")
            raise
    analysis.refuse_stray_text(sample, covariates)
    continuous = [name for name in covariates if sample.columns[name].is_continuous]
    del sample, population, comparison  # The models read their own, which may be large.
    if settings.estimators:
        return _by_models(analysis, plan, method)
    why = "the covariates leave some strata empty or sparse"
    if continuous:
        why = f"{listed(continuous)} {'are' if continuous[1:] else 'is'} continuous"
    words = f"Models were fitted in place of stratification, because {why}."
    return _by_models(analysis, plan, method, Note("thin-strata", words, continuous=continuous))


def _by_models(analysis: Analysis, plan: WeightPlan, method: Method, *why: Note) -> Estimate:
    if not analysis.weights:
        witness, plan = plan_models(analysis, plan)
        analysis = analysis.with_witness(witness)
    comparison = analysis.compare(*analysis.read_for_models(plan))
    return from_means(analysis, comparison, plan, method, method_in_words(method, ()), why)
