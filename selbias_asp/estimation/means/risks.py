"""Risks, means and the odds ratios that follow from them, gathered into an `Estimate`."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from scipy import sparse

from ...data.cells import Cells
from ...data.columns import Floats
from ...data.counts import quotient
from ...data.groups import Groups
from ...model.groups import Among
from ...model.witness import Witness
from ...text.messages import Note
from ..analysis import Analysis
from ..assembly import assemble
from ..comparison import Comparison, WeightPlan, require_clusters
from ..groups import require_large_groups
from ..inference import intervals
from ..inference.contrasts import RISKS
from ..inference.variance import effective_size
from ..odds_ratios import homogeneity
from ..odds_ratios.mantel_haenszel import cross_products, pooled_ratio
from ..odds_ratios.methods import crude_odds_ratio
from ..results.figures import Figures
from ..results.parts import Measure, Weighting, strata_of
from ..results.values import Estimate
from ..settings import Method, Settings
from .balance import Diagnostics, diagnose
from .methods import Means, recover_means
from .trimming import trim


def from_means(
    analysis: Analysis,
    comparison: Comparison,
    plan: WeightPlan,
    method: Method,
    in_words: str,
    leading: tuple[Note, ...] = (),
) -> Estimate:
    """The measures of the means that this method recovers. `leading` is as for `assemble`."""
    settings, witness = replace(analysis.settings, method=method), analysis.formula.witness
    if method != "strata":
        covariates = (name for name in plan.columns if name in comparison.sample.columns)
        require_large_groups(comparison.sample, covariates, settings)
    whole = comparison
    if settings.trim:
        comparison, note = trim(comparison, plan, settings)
        leading += (note,)
    compared = comparison.trimmed
    if comparison.sample.survey and settings.replicates != 0:
        require_clusters(comparison.sample.take(compared.group >= 0), *comparison.exposures)
    means = recover_means(comparison, plan, settings, analysis.weights)
    sample, models = comparison.sample, means.estimator.models()
    by = sample.groups(plan.by)
    figures = figures_of(witness, sample, plan.by, _measures(compared, by, means, settings))
    if witness.target.is_odds_ratio and plan.by:
        figures |= _pooled(comparison, plan, means, settings)
    checks, weighting = Diagnostics(), None
    if method != "regression":
        checks = diagnose(means.estimator, means.found)
        weighting = weighting_of(analysis, compared, by, means.weight, models, checks)
    figures |= Figures(
        method=in_words,
        weighting=weighting,
        model=None if weighting else "; ".join(models) or None,
        balance=checks.balance,
        overlap=checks.overlap,
        notes=means.notes + checks.notes + _lacking_a_group(sample, plan, means),
    )
    if analysis.times:
        figures = analysis.times.completed(figures, analysis, means)
    else:
        del means  # Frees the fit's memory for the crude one.
        crude = replace(whole, sample=analysis.weights.unweighted if analysis.weights else sample)
        figures["crude"] = crude_measures(witness, crude, settings)
    return assemble(analysis, whole, figures, leading)


def _lacking_a_group(sample: Cells, plan: WeightPlan, means: Means) -> tuple[Note, ...]:
    by, lacking = sample.groups(plan.by), np.isnan(means.estimated.values).any(axis=1)
    if not (count := int(lacking.sum())):
        return ()
    first = sample.describe(by.first[lacking.argmax()], plan.by)
    words = (
        f"{count:,} of {by.count:,} strata have nobody exposed or nobody unexposed, so no "
        f"comparison. The first is {first}."
    )
    return (Note("strata-lack-an-arm", words, strata=count, first=first),)


def figures_of(
    witness: Witness, sample: Cells, by: Sequence[str], measures: list[dict[str, Measure]]
) -> Figures:
    """The measures that the target has, for each level of `by` or else for everyone."""
    if witness.target.is_odds_ratio:
        measures = [{"odds_ratio": each["odds_ratio"]} for each in measures]
    return Figures(strata=strata_of(sample, by, measures)) if by else Figures(measures=measures[0])


def effective_sizes(comparison: Comparison, by: Groups, means: Means) -> Floats:
    """Kish's, with a row for each stratum and a column for each exposure group."""
    return effective_size(means.implied, comparison.sample.counts, partial(comparison.by_group, by))


def _measures(
    comparison: Comparison, by: Groups, means: Means, settings: Settings
) -> list[dict[str, Measure]]:
    sizes = effective_sizes(comparison, by, means)
    has_interval = comparison.has_spread(by) & settings.gives_intervals(comparison.sample)
    return comparison.outcome.measures(means.estimated, sizes, has_interval, settings.confidence)


def crude_measures(
    witness: Witness, comparison: Comparison, settings: Settings
) -> dict[str, Measure]:
    # Where people were sampled on their outcome, the share of cases is no risk.
    on_outcome = witness.outcome[0] in witness.anchors and bool(witness.exposure)
    if comparison.outcome.is_logistic and (on_outcome or witness.target.is_odds_ratio):
        return crude_odds_ratio(comparison, settings.confidence)
    alone = replace(comparison, population=None, is_cohort=False, among=Among.POPULATION)
    means = recover_means(alone, WeightPlan(), settings.without_models())
    return _measures(comparison, comparison.sample.groups(()), means, settings)[0]


def weighting_of(
    analysis: Analysis,
    comparison: Comparison,
    by: Groups,
    weight: Floats,
    models: tuple[str, ...],
    checks: Diagnostics,
) -> Weighting:
    """Weights per person, with a mean of 1 in each exposure group: the means ignore that scale."""
    sample, groups = comparison.sample, comparison.exposure_groups(by)
    weight = weight * quotient(groups.spread(sample.counts), groups.spread(weight))
    compared, index = comparison.group >= 0, analysis.study.sheet.frame.index
    weight, counts = weight[compared], sample.counts[compared]
    per_row = np.full(len(index), np.nan)
    per_row[sample.rows[compared]] = weight / counts
    sizes = float(effective_size(weight, counts)), float(np.nanmax(per_row))
    series = pd.Series(per_row, index=index, name="weight")
    return Weighting(*sizes, models, series, checks.by_wave, checks.bounded)


def _pooled(comparison: Comparison, plan: WeightPlan, means: Means, settings: Settings) -> Figures:
    """The Mantel-Haenszel odds ratio, Σ (ad/n) / Σ (bc/n), of the recovered 2×2 tables."""
    estimated = means.estimated
    usable = ~np.isnan(estimated.values).any(axis=1)
    by = comparison.sample.groups(plan.by)
    shares = comparison.by_group(by, means.weight)
    sizes = shares * quotient(by.sum(comparison.sample.counts), shares.sum(axis=1))[:, None]
    exposed, unexposed = sizes[usable].T[..., None]

    def cells(risks: Floats) -> Floats:
        one, zero = risks[:, 0], risks[:, 1]
        return np.array(
            [exposed * one, exposed * (1 - one), unexposed * zero, unexposed * (1 - zero)]
        )

    def from_risks(replicates: Floats) -> Floats:
        return pooled_ratio(cells(intervals.without_trace(replicates[usable])))

    risks = estimated.values[usable]
    value = float(pooled_ratio(cells(risks[..., None]))[0])
    influence = estimated.influence[:, np.flatnonzero(np.repeat(usable, 2))]
    pooled, sampling = Measure(value), None
    if settings.gives_intervals(comparison.sample) and 0 < value < np.inf:
        above, below = (part.sum() for part in cross_products(cells(risks[..., None])))
        others, weight = risks[:, ::-1], exposed * unexposed / (exposed + unexposed)
        slopes = weight * ((1 - others) / [above, -below] + others / [below, -above])
        on_log = influence @ sparse.csc_array(slopes.reshape(-1, 1))
        pooled = intervals.ratio_measure(value, on_log, estimated, from_risks, settings.confidence)
        sampling = estimated.sampling if comparison.has_spread(by)[usable].all() else None
    with np.errstate(all="ignore"):
        logs = np.log(RISKS["odds_ratio"](*risks.T))
        logits = influence.multiply(1 / (risks * (1 - risks)).ravel()).tocsc()
        test = homogeneity.of_recovered(plan.by, logs, logits[:, 0::2] - logits[:, 1::2], sampling)
    return Figures(measures={"odds_ratio": pooled}, homogeneity=(test,), pooled_over=plan.by)
