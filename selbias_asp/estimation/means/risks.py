"""Risks, means and the odds ratios that follow from them, gathered into an `Estimate`."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse

from ...data.columns import Floats, Mask
from ...data.counts import quotient
from ...data.groups import Groups, group_rows
from ...text.messages import Note
from ..analysis import Analysis
from ..comparison import Comparison, WeightPlan, require_clusters
from ..odds_ratios import homogeneity
from ..odds_ratios.cross_products import cross_products
from ..odds_ratios.mantel_haenszel import pooled_ratio
from ..odds_ratios.methods import crude_odds_ratio
from ..results.parts import Homogeneity, Measure, Weighting, strata_of
from ..results.values import Estimate
from ..settings import Method, Settings
from ..uncertainty import intervals
from ..uncertainty.contrasts import RISKS
from ..uncertainty.sampling import Sampling
from .methods import Means, recover_means

_MOST_STRATA_TESTED = 1000


def from_means(
    analysis: Analysis, start: Estimate, comparison: Comparison, plan: WeightPlan, method: Method
) -> Estimate:
    """`start`, completed with the measures of the means that this method recovers."""
    settings, index = replace(analysis.settings, method=method), analysis.study.sheet.frame.index
    if comparison.sample.survey and settings.replicates != 0:
        require_clusters(comparison.sample.take(comparison.arm >= 0), *comparison.exposures)
    means = recover_means(comparison, plan, settings, analysis.weights)
    sample, by = comparison.sample, comparison.sample.groups(plan.by)
    measures = _measures(comparison, by, means, settings)
    if start.target.is_odds_ratio:
        measures = [{"odds_ratio": each["odds_ratio"]} for each in measures]
    notes = start.notes + means.notes
    if len(lacking := np.flatnonzero(np.isnan(means.estimated.values).any(axis=1))):
        first = sample.describe(by.first[lacking[0]], plan.by)
        words = (
            f"{len(lacking):,} of {by.count:,} strata have nobody exposed or nobody unexposed, so "
            f"no comparison. The first is {first}."
        )
        notes += (Note("strata-lack-an-arm", words, strata=len(lacking), first=first),)
    has_weights = settings.method != "regression"
    crude = comparison
    if analysis.weights:
        crude = replace(comparison, sample=analysis.weights.unweighted)
    weighting = weighting_of(comparison, by, means.mass, means.models, index)
    estimate = replace(
        start,
        measures={} if plan.by else measures[0],
        crude=crude_measures(start, crude, settings),
        strata=strata_of(sample, plan.by, measures) if plan.by else (),
        weighting=replace(weighting, by_wave=means.by_wave) if has_weights else None,
        model=None if has_weights else "; ".join(means.models) or None,
        balance=means.balance,
        overlap=means.overlap,
        notes=notes,
    )
    if start.target.is_odds_ratio and plan.by:
        return _pooled(estimate, comparison, plan, means, settings)
    return estimate


def gives_intervals(comparison: Comparison, settings: Settings) -> bool:
    return comparison.sample.kind != "exact" and settings.replicates != 0


def _has_spread(comparison: Comparison, by: Groups) -> Mask:
    """For each stratum, whether neither arm lies within one cluster."""
    sample = comparison.sample
    if sample.survey is None:
        return np.ones(by.count, dtype=bool)
    units = Sampling(sample.people, sample.survey).units_in(comparison.arms(by))
    has_spread: Mask = (units[:-1].reshape(-1, 2) != 1).all(axis=1)
    return has_spread


def _measures(
    comparison: Comparison, by: Groups, means: Means, settings: Settings
) -> list[dict[str, Measure]]:
    arms = comparison.arms(by)
    squares = arms.sum(means.implied**2 / comparison.sample.people)
    sizes = quotient(arms.sum(means.implied) ** 2, squares)[:-1].reshape(-1, 2)
    measure = intervals.risk_measures if comparison.is_binary else intervals.mean_measures
    has_intervals = _has_spread(comparison, by) & gives_intervals(comparison, settings)
    return [
        measure(values, spread if is_shown else None, settings.confidence)
        for values, spread, is_shown in zip(
            means.estimated.values,
            intervals.spreads(means.estimated, sizes),
            has_intervals,
            strict=True,
        )
    ]


def crude_measures(
    start: Estimate, comparison: Comparison, settings: Settings
) -> dict[str, Measure]:
    witness = start.witness
    assert witness is not None
    # Where people were sampled on their outcome, the share of cases is no risk.
    on_outcome = witness.outcome[0] in witness.anchors
    if comparison.is_binary and (on_outcome or start.target.is_odds_ratio):
        return crude_odds_ratio(comparison, start.confidence)
    plain = replace(
        settings, method="strata", treatment_formula=None, selection_formula=None, truncate=None
    )
    alone = replace(comparison, population=None, is_cohort=False)
    means = recover_means(alone, WeightPlan(), plain)
    return _measures(comparison, comparison.sample.groups(()), means, settings)[0]


def weighting_of(
    comparison: Comparison,
    by: Groups,
    mass: Floats,
    models: tuple[str, ...],
    index: "pd.Index[int]",
) -> Weighting:
    """Weights per person, with a mean of 1 in each arm: the scale that the means ignore."""
    sample, arms, compared = comparison.sample, comparison.arms(by), comparison.arm >= 0
    weight = mass / sample.people * quotient(arms.spread(sample.people), arms.spread(mass))
    weight, people = weight[compared], sample.people[compared]
    per_row = np.full(len(index), np.nan)
    per_row[sample.rows[compared]] = weight
    effective = float((people @ weight) ** 2 / (people @ weight**2))
    series = pd.Series(per_row, index=index, name="weight")
    return Weighting(effective, float(weight.max()), models, series)


def _pooled(
    estimate: Estimate, comparison: Comparison, plan: WeightPlan, means: Means, settings: Settings
) -> Estimate:
    """Mantel and Haenszel's average of the recovered odds ratios, at the arms' recovered sizes."""
    estimated = means.estimated
    usable = ~np.isnan(estimated.values).any(axis=1)
    by = comparison.sample.groups(plan.by)
    shares = comparison.arms(by).sum(means.mass)[:-1].reshape(-1, 2)
    sizes = shares * quotient(by.sum(comparison.sample.people), shares.sum(axis=1))[:, None]
    exposed, unexposed = sizes[usable].T[..., None]

    def cells(risks: Floats) -> Floats:
        one, zero = risks[:, 0], risks[:, 1]
        return np.array(
            [exposed * one, exposed * (1 - one), unexposed * zero, unexposed * (1 - zero)]
        )

    risks, confidence = estimated.values[usable], estimate.confidence
    value = float(pooled_ratio(cells(risks[..., None]))[0])
    pooled = Measure(value)
    test = Homogeneity(plan.by, False, "not tested: no intervals, or too few or too many strata")
    if gives_intervals(comparison, settings) and 0 < value < np.inf:
        influence = estimated.influence[:, np.flatnonzero(np.repeat(usable, 2))]
        if estimated.replicates is not None and estimated.survey is None:
            drawn = pooled_ratio(cells(intervals.without_trace(estimated.replicates[usable])))
            pooled = intervals.from_replicates(value, drawn, confidence, is_ratio=True)
        else:
            above, below = (part.sum() for part in cross_products(cells(risks[..., None])))
            others, weight = risks[:, ::-1], exposed * unexposed / (exposed + unexposed)
            slopes = weight * ((1 - others) / [above, -below] + others / [below, -above])
            on_log = influence @ sparse.csc_array(slopes.reshape(-1, 1))
            low, high = value * np.exp(estimated.sampling.reach(on_log, confidence) * [-1, 1])
            pooled = Measure(value, low, high, intervals.BY_INFLUENCE)
        if 1 < len(risks) <= _MOST_STRATA_TESTED:
            with np.errstate(all="ignore"):
                logs = np.log(RISKS["odds_ratio"](*risks.T))
                logits = influence.multiply(1 / (risks * (1 - risks)).ravel()).tocsc()
                on_logs, together = logits[:, 0::2] - logits[:, 1::2], group_rows([], len(logs))
                if estimated.survey is None:
                    test = homogeneity.wald(logs, estimated.covariance(on_logs), test)
                elif _has_spread(comparison, by)[usable].all():
                    test = homogeneity.rao_scott(logs, on_logs, estimated.sampling, together, test)
    return replace(
        estimate, measures={"odds_ratio": pooled}, homogeneity=(test,), pooled_over=plan.by
    )
