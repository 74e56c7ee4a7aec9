"""Odds ratios as exp(β) in a logistic regression, with tests of linearity and homogeneity."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from ...data.coding import Coding
from ...data.columns import Column, Floats, Mask
from ...data.counts import quotient
from ...errors import DataError
from ...model.witness import Witness
from ...text.messages import Note
from ...text.names import listed, shown
from ..models.glm import fit_logistic
from ..models.terms import (
    EVENTS_FOR_A_TERM,
    Term,
    additive_terms,
    main_effect,
    natural_spline,
    require_room,
    spline,
)
from ..positivity import Overlap, PositivityError
from ..results.figures import Figures
from ..results.parts import Homogeneity, Stratum, strata_of
from ..settings import Settings
from .covariates import FEWEST_EVENTS_FOR_A_TERM, Adjustment, Covariates
from .exposure_contrasts import ExposureTerm, curve_contrasts, level_contrasts, unit_contrast
from .homogeneity import RAO_SCOTT, UNKNOWN_SIZE, with_result
from .matched_sets import has_both_outcomes
from .outcome_model import OutcomeFit, OutcomeModel, effective_events
from .stated_model import exposure_term

_PEOPLE_FOR_AN_INTERACTION = 2
_MOST_LEVELS_COMPARED = 20
_MOST_CURVE_TERMS = 12
_ROWS_TRIED_FIRST = 20_000


def regressed_odds_ratio(
    witness: Witness, coding: Coding, covariates: Covariates, is_dose: bool
) -> Figures:
    """From a regression on the exposure and these covariates."""
    sample, formula = covariates.sample, covariates.settings.outcome_formula
    confidence = covariates.settings.confidence
    column = sample.columns[coding.column].pruned()

    def read(term: Term | None = None) -> ExposureTerm:
        if is_dose:
            return curve_contrasts(column, coding, sample.counts, term)
        return level_contrasts(column, coding, term)

    contrasts = flexible = read()
    if formula is not None:
        others = {name: sample.columns[name].pruned() for name in covariates.names}
        stated = exposure_term(column, others, formula)
        contrasts = read(stated or main_effect(column, is_label=not is_dose))
    adjustment = covariates.adjustment(column, contrasts.values)
    model, used = adjustment.model, adjustment.used
    if not is_dose and model.sets is None:
        _require_positivity(model, covariates.names, flexible.values.sum(axis=1) > 0)
    fit = model.fit(contrasts.values[used], adjustment.basis)
    measures = model.odds_ratios(fit, contrasts.rows, confidence)
    if all(measure.value is None for measure in measures):
        raise DataError(_no_information(coding, covariates.names))

    figures = Figures(homogeneity=(), notes=() if is_dose else _separation(model, column))
    if coding.level is None:
        figures["by_level"] = tuple(
            Stratum(((coding.column, level),), {"odds_ratio": measure}, size)
            for level, measure, size in zip(
                contrasts.levels, measures, _sizes(covariates, flexible, is_dose), strict=True
            )
        )
    else:
        figures["measures"] = {"odds_ratio": measures[0]}
    plain, name = unit_contrast(column) if is_dose else flexible, contrasts.name
    if is_dose and coding.level is None and (formula is None or _is_line(contrasts, plain)):
        figures |= _per_unit(coding, adjustment, plain, flexible, covariates.settings)
        name = plain.name if "measures" in figures else name
    if "measures" in figures and not (is_dose and coding.level):
        figures["by_given"] = _by_given(witness, adjustment, plain, confidence)

    sets = f", within {listed(adjustment.conditioned)}" if adjustment.conditioned else ""
    kind = "conditional " if sets else "Firth's " if model.is_penalised else ""
    terms = " + ".join([name, *(term.name for term in adjustment.terms if term.name)])
    dose = column.name if is_dose else None
    tests = _interaction_tests(witness, covariates, adjustment, fit, plain.values[used], dose)
    return figures | Figures(
        method=f"{kind}logistic regression{sets}",
        model=f"{shown(witness.outcome[0])} ~ {terms}{sets}",
        homogeneity=(*figures["homogeneity"], *tests),
    )


def _is_line(stated: ExposureTerm, line: ExposureTerm) -> bool:
    varying = stated.values[:, np.ptp(stated.values, axis=0) > 0]
    return bool((np.abs(np.corrcoef(line.values.T, varying.T)) > 1 - 1e-12).all())


def _separation(model: OutcomeModel, exposure: Column) -> tuple[Note, ...]:
    levels = model.sample.groups([exposure.name])
    if not model.is_penalised or has_both_outcomes(model.sample, model.outcome, levels).all():
        return ()
    words = (
        f"A level of {shown(exposure.name)} has only cases or only non-cases (separation). "
        "Firth's penalty keeps its odds ratio finite, but the data determine only one of its "
        "confidence limits."
    )
    return (Note("zero-cells", words),)


def _sizes(covariates: Covariates, contrasts: ExposureTerm, is_dose: bool) -> list[float]:
    """The people behind each contrast. A curve rests on everyone."""
    counts = covariates.sample.counts
    if is_dose:
        return [float(counts.sum())] * len(contrasts.levels)
    return list(map(float, counts @ contrasts.values))


def _require_positivity(model: OutcomeModel, names: Sequence[str], is_exposed: Mask) -> None:
    """Refuse if the propensity scores of the exposed and the unexposed do not overlap."""
    if len(is_exposed) > _ROWS_TRIED_FIRST:
        # Overlap in some of the rows is overlap in all, and far cheaper to show.
        some = np.arange(len(is_exposed)) % (len(is_exposed) // _ROWS_TRIED_FIRST + 1) == 0
        fewer = replace(model, sample=model.sample.take(some), outcome=model.outcome[some])
        if 0 < is_exposed[some].mean() < 1:
            with suppress(PositivityError):
                _require_positivity(fewer, names, is_exposed[some])
                return
    sample, exposed = model.sample, is_exposed.astype(float)
    columns = {name: sample.columns[name] for name in names}
    terms = additive_terms(columns, sample.counts, effective_events(sample, exposed))
    propensity = fit_logistic(model.basis(terms), exposed, model.weight, model.deadline).fitted
    overlap = Overlap(
        list(columns.values()), is_exposed, sample.counts, sample.weight, who="who is exposed"
    )
    overlap.require_any(propensity)


def _no_information(coding: Coding, names: Sequence[str]) -> str:
    exposure = shown(coding.column)
    return (
        f"The terms of {listed(names)} are collinear with {exposure}, or separate the "
        "cases from the non-cases, so the regression has no odds ratio. It takes data in which "
        f"people who are otherwise alike differ in {exposure}."
    )


def _per_unit(
    coding: Coding,
    adjustment: Adjustment,
    line: ExposureTerm,
    curve: ExposureTerm,
    settings: Settings,
) -> Figures:
    """With one odds ratio per unit, unless the data reject a straight line that nobody stated."""
    model, used = adjustment.model, adjustment.used
    fit = model.fit(line.values[used], adjustment.basis)
    untested = Homogeneity((coding.column,), False, "score test of linearity, against a spline")
    test = with_result(untested, *model.score(fit, curve.values[used]))
    figures = Figures(homogeneity=(_if_sampled(model, test),))
    if test.is_rejected and settings.outcome_formula is None:
        return figures
    (measure,) = model.odds_ratios(fit, line.rows, settings.confidence)
    if {measure.value, measure.low, measure.high} & {0, np.inf}:
        note = f"The odds ratio per unit of {shown(coding.column)} overflows: use a smaller unit."
        return figures | Figures(notes=(Note("unit-too-large", note),))
    per_unit = replace(coding, per_unit=True)
    return figures | Figures(measures={"odds_ratio": measure}, exposure=per_unit)


def _by_given(
    witness: Witness, adjustment: Adjustment, term: ExposureTerm, confidence: float
) -> tuple[Stratum, ...]:
    """The odds ratio at each level of what it is conditional on, where the cases can bear it."""
    model, sample = adjustment.model, adjustment.model.sample
    most_levels = min(_MOST_LEVELS_COMPARED, model.events / FEWEST_EVENTS_FOR_A_TERM)
    for names in (witness.kept, [name for name in witness.given if name in witness.kept]):
        if 1 < (levels := sample.groups(names)).count <= most_levels:
            break
    else:
        return ()
    indicators = np.eye(levels.count)[levels.of]
    covariates = model.basis([*adjustment.terms, Term("", lambda _: indicators)])
    fit = model.fit(term.values[adjustment.used] * indicators, covariates)
    measures = model.odds_ratios(fit, term.rows * np.eye(levels.count), confidence)
    return strata_of(sample, names, [{"odds_ratio": measure} for measure in measures])


def _interaction_tests(
    witness: Witness,
    covariates: Covariates,
    adjustment: Adjustment,
    fit: OutcomeFit,
    exposure: Floats,
    dose: str | None,
) -> Iterator[Homogeneity]:
    """Score tests of exposure × covariate terms: first of what is assumed, then of what is implied.

    The second allows for the first's terms. A rejection is tested again in a model that has each
    term's main effects, and a finer curve in a dose; the larger p-value is reported.
    """
    model = adjustment.model
    sides = np.array([model.outcome, 1 - model.outcome]) * model.weight
    levels = np.column_stack([exposure, 1 - exposure.sum(axis=1)])
    smallest = model.events if dose else (sides @ levels).min()
    allowed = np.zeros((len(exposure), 0))
    for names, is_implied in ((witness.kept, False), (witness.z, True)):
        columns = [model.sample.columns[name].pruned() for name in names]
        tested = [column for column in columns if _may_modify(column, covariates.matched)]
        if others := tuple(column.name for column in columns if column not in tested):
            why = "not tested: the strata are too many or too small to compare, as matched sets are"
            yield Homogeneity(others, is_implied, why)
        if not tested:
            continue
        untested = Homogeneity(
            tuple(column.name for column in tested), is_implied, "score test of interaction terms"
        )
        modifiers = np.hstack([_modifier(column, model.sample.counts) for column in tested])
        if modifiers.shape[1] * _PEOPLE_FOR_AN_INTERACTION > smallest:
            yield replace(untested, method="not tested: too few people for interaction terms")
            continue
        if allowed.size:
            fit = model.fit(allowed, fit.design)
        require_room(len(exposure), exposure.shape[1] * modifiers.shape[1])
        allowed = (exposure[:, :, None] * modifiers[:, None]).reshape(len(exposure), -1)
        test = with_result(untested, *model.score(fit, allowed))
        if test.is_rejected:
            # Curvature that the main effects miss looks like interaction. A true one outlasts them.
            main_effects = np.hstack([modifiers, *([_fine_curve(model, dose)] if dose else [])])
            closer = model.score(model.fit(main_effects, fit.design), allowed)
            test = max(test, with_result(untested, *closer), key=lambda each: each.p_value or 0)
        yield _if_sampled(model, test)


def _fine_curve(model: OutcomeModel, dose: str) -> Floats:
    """A spline in the dose, with as many terms as the events can bear."""
    terms = int(np.clip(model.events / EVENTS_FOR_A_TERM, 1, _MOST_CURVE_TERMS))
    return natural_spline(model.sample.columns[dose], model.weight, terms)


def _may_modify(column: Column, matched: tuple[str, ...]) -> bool:
    """Whether an interaction with this covariate takes few terms, and means something."""
    is_short = column.is_numeric or len(column.levels) <= _MOST_LEVELS_COMPARED
    return is_short and column.name not in matched


def _modifier(column: Column, counts: Floats) -> Floats:
    """Indicators or a spline of three knots, each column with a range of 1."""
    is_curve = column.is_continuous
    term = spline(column, counts, 3) if is_curve else main_effect(column, is_label=True)
    values = term.at({column.name: column})
    return quotient(values - values.min(axis=0), np.ptp(values, axis=0))


def _if_sampled(model: OutcomeModel, test: Homogeneity) -> Homogeneity:
    if model.sample.kind == "exact":
        return Homogeneity(test.across, test.implied, UNKNOWN_SIZE)
    if model.sample.survey and test.p_value is not None:
        return replace(test, method=f"{test.method}, {RAO_SCOTT}")
    return test
