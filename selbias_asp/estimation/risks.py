"""Risks, means and the odds ratios that follow from them, gathered into an `Estimate`."""

from dataclasses import replace

import numpy as np
import pandas as pd

from . import homogeneity
from .columns import Floats
from .comparison import Comparison, Means, Plan, share
from .groups import Groups
from .intervals import from_replicates, mean_measures, odds, risk_measures, without_trace
from .mantel_haenszel import cross_products
from .odds_ratios import crude_odds_ratio
from .resampling import Bootstrap
from .standardise import standardise
from .values import Estimate, Homogeneity, Measure, Stratum, Weighting


def from_means(
    start: Estimate,
    comparison: Comparison,
    plan: Plan,
    means: Means,
    bootstrap: Bootstrap,
    index: "pd.Index[int]",
) -> Estimate:
    """`start`, completed with the measures that these means give. `index` is the data's."""
    sample, by = comparison.sample, comparison.sample.groups(plan.by)
    measures = _measures(comparison, by, means, bootstrap.confidence)
    if start.target.is_odds_ratio:
        measures = [{"odds_ratio": each["odds_ratio"]} for each in measures]
    sizes = by.sum(sample.people).tolist()
    strata = tuple(
        Stratum(sample.levels_at(row, plan.by), measures[k], sizes[k])
        for k, row in enumerate(by.first)
        if plan.by
    )
    notes = start.notes + means.notes
    if len(lacking := np.flatnonzero(np.isnan(means.values).any(axis=1))):
        notes += (
            f"{len(lacking):,} of {by.count:,} strata have nobody exposed or nobody unexposed, so "
            f"no comparison. The first is {sample.describe(by.first[lacking[0]], plan.by)}.",
        )
    estimate = replace(
        start,
        measures={} if plan.by else measures[0],
        crude=crude_measures(start, comparison, bootstrap),
        strata=strata,
        weighting=_weighting(comparison, by, means, index),
        notes=notes,
    )
    if start.target.is_odds_ratio and plan.by:
        return _pooled(estimate, comparison, plan, means)
    return estimate


def _measures(
    comparison: Comparison, by: Groups, means: Means, confidence: float
) -> list[dict[str, Measure]]:
    arms = comparison.arms(by)
    squares = arms.sum(means.mass**2 / comparison.sample.people)
    sizes = share(arms.sum(means.mass) ** 2, squares)[:-1].reshape(-1, 2)
    measure = risk_measures if comparison.is_binary else mean_measures
    return [
        measure(values, replicates, size, confidence, means.source)
        for values, replicates, size in zip(means.values, means.replicates, sizes, strict=True)
    ]


def crude_measures(
    start: Estimate, comparison: Comparison, bootstrap: Bootstrap
) -> dict[str, Measure]:
    witness = start.witness
    assert witness is not None
    # Where people were sampled on their outcome, the share of cases is no risk.
    on_outcome = witness.outcome[0] in witness.anchors
    if comparison.is_binary and (on_outcome or start.target.is_odds_ratio):
        return crude_odds_ratio(comparison, bootstrap.confidence)
    means = standardise(comparison, Plan(), bootstrap)
    return _measures(comparison, comparison.sample.groups(()), means, bootstrap.confidence)[0]


def _weighting(
    comparison: Comparison, by: Groups, means: Means, index: "pd.Index[int]"
) -> Weighting:
    """Weights per person, with a mean of 1 in each arm: the scale that the means ignore."""
    sample, arms, compared = comparison.sample, comparison.arms(by), comparison.arm >= 0
    weight = means.mass / sample.people * share(arms.spread(sample.people), arms.spread(means.mass))
    weight, people = weight[compared], sample.people[compared]
    per_row = np.full(len(index), np.nan)
    per_row[sample.rows[compared]] = weight
    effective = float((people @ weight) ** 2 / (people @ weight**2))
    series = pd.Series(per_row, index=index, name="weight")
    return Weighting(effective, float(weight.max()), means.models, series)


def _pooled(estimate: Estimate, comparison: Comparison, plan: Plan, means: Means) -> Estimate:
    """Mantel and Haenszel's average of the recovered odds ratios, at the arms' recovered sizes."""
    usable = ~np.isnan(means.values).any(axis=1)
    by = comparison.sample.groups(plan.by)
    shares = comparison.arms(by).sum(means.mass)[:-1].reshape(-1, 2)
    sizes = shares * share(by.sum(comparison.sample.people), shares.sum(axis=1))[:, None]
    exposed, unexposed = sizes[usable].T[..., None]

    def pool(risks: Floats) -> Floats:
        one, zero = risks[:, 0], risks[:, 1]
        cells = [exposed * one, exposed * (1 - one), unexposed * zero, unexposed * (1 - zero)]
        above, below = (np.nansum(part, axis=0) for part in cross_products(np.array(cells)))
        ratio: Floats = above / below
        return ratio

    values, replicates = means.values[usable][..., None], without_trace(means.replicates[usable])
    test = Homogeneity(plan.by, False, "not tested: there are no replicates, or only one stratum")
    with np.errstate(all="ignore"):
        value = float(pool(values)[0])
        drawn = pool(replicates) if 0 < value < np.inf else np.zeros(0)
        if replicates.size and usable.sum() > 1:
            logs, spread = (np.log(odds(r[:, 0]) / odds(r[:, 1])) for r in (values, replicates))
            test = homogeneity.among_replicates(logs[:, 0], spread, test)
    pooled = from_replicates(value, drawn, estimate.confidence, means.source, is_ratio=True)
    return replace(
        estimate, measures={"odds_ratio": pooled}, homogeneity=(test,), pooled_over=plan.by
    )
