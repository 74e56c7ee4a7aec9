"""The odds ratio from the sample alone: the choice of Mantel-Haenszel or logistic regression."""

from dataclasses import replace

import numpy as np

from ...data.coding import Coding, code_outcome, indicator
from ...errors import DataError, InputError
from ...model.witness import Witness
from ...text.messages import Note, option
from ...text.names import listed, shown
from ..analysis import Analysis
from ..assembly import assemble
from ..comparison import Comparison, require_clusters
from ..outcome import YesNo
from ..results.figures import Figures
from ..results.parts import Measure, Stratum
from ..results.values import Estimate
from .covariates import FEWEST_EVENTS_FOR_A_TERM, Covariates
from .exposure_contrasts import code_contrast
from .matched_sets import MOST_EFFICIENCY_LOSS, efficiency_loss, find_matched, has_both_outcomes
from .regression import regressed_odds_ratio
from .stated_model import with_formula_checked
from .stratified import stratified_odds_ratio, two_by_twos

_MOST_LOSS_IF_TINY = 0.5


def estimate_odds_ratio(analysis: Analysis) -> Estimate:
    if analysis.settings.outcome_formula is not None:
        analysis = with_formula_checked(analysis)
    witness, settings = analysis.formula.witness, analysis.settings
    method = "regression" if settings.estimators else settings.method
    names = witness.kept + witness.z
    sample, _ = analysis.read(names)
    if settings.continuity and method == "regression":
        raise InputError("A continuity correction is for strata, not for a regression.")
    method = "strata" if settings.continuity else method
    x, y = (sample.columns[name] for name in witness.exposure + witness.outcome)
    exposure, is_dose = code_contrast(x, sample.counts, *analysis.exposure_levels, settings)
    outcome = code_outcome(y, *analysis.cases)
    is_case, is_pair = indicator(y, outcome), exposure.level is not None and not is_dose
    compared = (is_case >= 0) & (indicator(x, exposure) >= 0 if is_pair else True)
    rows, response = sample.take(compared), is_case[compared].astype(float)
    if not compared.any() or not np.ptp(response) or not np.ptp(x.codes[compared]):
        raise DataError(
            f"Among the people compared, all have the same {shown(x.name)} or the same "
            f"{shown(y.name)}, so there is no odds ratio."
        )
    matched = find_matched(sample.take(is_case >= 0), is_case[is_case >= 0].astype(float), names)
    if matched and analysis.study.complete and analysis.study.complete.is_weighted:
        raise DataError(
            f"The levels of {listed(matched)} are matched sets, within which the weights for "
            "missing values cannot be used. If they only stand for what people were matched on, "
            "put those variables in the graph in their place."
        )
    if matched and rows.survey and not rows.survey.nests(rows.groups(matched)):
        raise DataError(
            f"The levels of {listed(matched)} are matched sets, so each was drawn as a whole and "
            f"must lie within one cluster. Pass {option('cluster', matched[0])}, or name clusters "
            "that hold whole sets."
        )
    if not is_dose:
        require_clusters(rows, x.name)
    covariates = Covariates(rows, response, names, matched, settings)
    notes = _matching(covariates)
    if method == "auto" and is_pair:
        why = _why_not_strata(covariates)
        method, notes = "regression" if why else "strata", notes + why
    if method != "strata":
        analysis.refuse_stray_text(rows, (name for name in names if name not in matched))
        figures = regressed_odds_ratio(witness, exposure, covariates, is_dose)
    elif is_pair:
        figures = stratified_odds_ratio(witness, _pair(covariates, exposure), matched, settings)
    else:
        figures = _each_level_by_strata(witness, exposure, covariates)
    if is_pair:
        figures["crude"] = crude_odds_ratio(_pair(covariates, exposure), settings.confidence)
    if not is_dose:
        figures["by_level"] = _with_counts(figures.get("by_level", ()), exposure, covariates)
    notes += figures["notes"] + _dropped(witness)
    figures |= Figures(pooled_over=witness.kept, matched_on=matched, notes=notes)
    # There may be no two groups, so everyone compared is in one.
    whole = sample, x.name, np.where(compared, 0, -1), YesNo(y.name, 1.0 * (is_case == 1), outcome)
    left_out = analysis.not_compared(sample, compared)
    return assemble(analysis, Comparison(*whole, coding=exposure, notes=left_out), figures)


def crude_odds_ratio(comparison: Comparison, confidence: float) -> dict[str, Measure]:
    table = two_by_twos(comparison, comparison.sample.groups(()))
    return {"odds_ratio": table.measures(table.together(), confidence)[0]}


def _pair(covariates: Covariates, exposure: Coding) -> Comparison:
    sample = covariates.sample
    group = indicator(sample.columns[exposure.column], exposure)
    return Comparison(sample, exposure.column, group, YesNo("", covariates.outcome))


def _why_not_strata(covariates: Covariates) -> tuple[Note, ...]:
    """The reason to prefer a regression to Mantel-Haenszel, if there is one."""
    sample, names = covariates.sample, covariates.names
    strata = sample.groups(names)
    if covariates.matched:
        if strata.count == sample.groups(covariates.matched).count:
            return ()
        words = (
            "Other covariates vary within the matched sets, so the odds ratio is from conditional "
            "logistic regression, and depends on that model."
        )
        return (Note("varies-within-sets", words),)
    lost = efficiency_loss(sample, covariates.outcome, strata)
    columns = [sample.columns[name] for name in names]
    is_discrete = not any(column.is_continuous or column.stray_text for column in columns)
    terms = sum(len(column.levels) - 1 for column in columns)
    events = min(sample.counts @ covariates.outcome, sample.counts @ (1 - covariates.outcome))
    # With one covariate a model saves nothing, and a tiny study cannot bear one.
    is_tiny = terms * FEWEST_EVENTS_FOR_A_TERM > events and lost <= _MOST_LOSS_IF_TINY
    if lost <= MOST_EFFICIENCY_LOSS or (is_discrete and (len(names) < 2 or is_tiny)):
        return ()
    words = (
        f"The {strata.count:,} strata of {listed(names)} are sparse, and stratifying would be "
        f"{lost:.0%} less efficient. So the odds ratio is from a regression, and depends on "
        "that model."
    )
    return (Note("wasteful-strata", words, strata=strata.count, wasted=lost),)


def _each_level_by_strata(witness: Witness, coding: Coding, covariates: Covariates) -> Figures:
    settings, by_level = covariates.settings, []
    for level in covariates.sample.columns[coding.column].pruned().labels:
        if level != coding.reference:
            settings.deadline.check()
            pair = _pair(covariates, replace(coding, level=level))
            found = stratified_odds_ratio(witness, pair, covariates.matched, settings)
            size = float(pair.sample.counts[pair.group == 1].sum())
            by_level.append(Stratum(((coding.column, level),), found["measures"], size))
    words = "Name one level as the exposed to see its strata, zero cells and tests of homogeneity."
    notes = (Note("level-by-level", words),)
    method = f"{found['method']}, for each level against the reference"
    return Figures(method=method, by_level=tuple(by_level), notes=notes)


def _with_counts(
    levels: tuple[Stratum, ...], coding: Coding, covariates: Covariates
) -> tuple[Stratum, ...]:
    """Each level with its 2×2 table against the reference."""
    everyone, counted = covariates.sample.groups(()), []
    for stratum in levels:
        pair = _pair(covariates, replace(coding, level=stratum.levels[0][1]))
        cells = two_by_twos(pair, everyone).cells[:, 0]
        counted.append(replace(stratum, table=tuple(cells.tolist())))
    return tuple(counted)


def _matching(covariates: Covariates) -> tuple[Note, ...]:
    if not covariates.matched:
        return ()
    sets = covariates.sample.groups(covariates.matched)
    note = f"The {sets.count:,} levels of {listed(covariates.matched)} are taken as matched sets."
    if broken := sets.count - int(
        has_both_outcomes(covariates.sample, covariates.outcome, sets).sum()
    ):
        note += f" Of these, {broken:,} lack a case or a control, and add nothing."
    return (Note("matched-sets", note, sets=sets.count, broken=broken),)


def _dropped(witness: Witness) -> tuple[Note, ...]:
    if not witness.dropped:
        return ()
    nodes = tuple(step.node for step in witness.dropped)
    words = (
        "The graph implies that the population's odds ratio is the same at every level of "
        f"{listed(nodes)}, so the formula does not stratify on {listed(nodes)}."
    )
    return (Note("not-stratified", words, names=nodes),)
