"""Trimming (Crump et al. 2009): the effect in those with trim ≤ P(exposed | Z) ≤ 1 − trim."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ...data.columns import Floats
from ...data.counts import quotient
from ...errors import DataError, InputError
from ...text.messages import Note, option
from ...text.names import in_words, listed, shown
from ..comparison import Comparison, WeightPlan
from ..results.wording import number
from ..settings import Settings
from .balance import standardised_differences
from .iterated import Estimator
from .pool import Pool
from .risk_sets import SPARSE_STRATUM

_MOST_NAMED = 3
_ROUNDING = 1e-9


def trim(comparison: Comparison, plan: WeightPlan, settings: Settings) -> tuple[Comparison, Note]:
    """The comparison with its `kept` rows, and a note on who they are."""
    low, covariates = settings.trim or 0, plan.adjusted
    if not covariates:
        raise InputError(
            "This estimate adjusts for no confounder, so there is no propensity score to trim by. "
            f"Leave out {option('trim')}."
        )
    everyone = replace(comparison, kept=np.ones(len(comparison.sample), dtype=bool))
    estimator = Estimator(everyone, plan, _for_score(comparison, plan, settings))
    pool = estimator.pool
    found = estimator.weighted(pool.weight)
    exposed, *unexposed = (
        fit.predicted
        for propensity, fit in found.propensities
        if estimator.steps[propensity.step].kind == "treatment"
    )
    # With further levels of the exposure, the score is that among the two compared.
    score = quotient(exposed, exposed + unexposed[0]) if unexposed else exposed
    kept = pool.in_sample & (np.minimum(score, 1 - score) >= low - _ROUNDING)
    limits = f"from {low:g} to {1 - low:g}"
    if not all((kept & (pool.group == group)).any() for group in (0, 1)):
        raise DataError(
            f"Trimming to a propensity score {limits} leaves no two groups to compare. Where one "
            f"level of the exposure is rare, so are such scores: lower {option('trim')}."
        )
    weight = found.weights[-2] * estimator.remaining[-2]
    share = float(weight @ kept / weight.sum())
    words = f"Trimming to a propensity score {limits} keeps {100 * share:.3g}% of "
    words += comparison.among.people
    (ours, all_ours), (theirs, all_theirs) = (
        (float(pool.counts[rows & kept].sum()), float(pool.counts[rows].sum()))
        for rows in (pool.in_sample & (pool.group == group) for group in (1, 0))
    )
    if comparison.sample.kind != "exact":
        words += (
            f": in the sample, {ours:,.0f} of {all_ours:,.0f} exposed and {theirs:,.0f} of "
            f"{all_theirs:,.0f} unexposed"
        )
    gaps = sorted(_gaps(pool, covariates, weight * kept, weight * ~kept), reverse=True)[
        :_MOST_NAMED
    ]
    unlike = " They differ most from those left out in {}." * bool(gaps)
    # A report shows no level and no mean, which could be those of a few people.
    summary = f"{words}." + unlike.format(listed([name for _, name, _ in gaps]))
    note = Note(
        "trimmed",
        f"{words}." + unlike.format(in_words(figures for *_, figures in gaps) if gaps else ""),
        limits=limits,
        share=share,
        exposed=ours,
        unexposed=theirs,
        summary=summary,
    )
    return replace(comparison, kept=kept[pool.of_sample]), note


def _for_score(comparison: Comparison, plan: WeightPlan, settings: Settings) -> Settings:
    """The method's own model; but the strata's own shares, if they are large enough to tell."""
    sample = comparison.sample
    if settings.method == "regression":
        return replace(settings, method="weighting", outcome_formula=None)
    if settings.method != "doubly-robust" or settings.has_weight_formula or settings.estimators:
        return settings
    smallest = sample.groups(plan.confounders + plan.external).sum(sample.counts).min()
    is_large = smallest * (settings.trim or 0) >= SPARSE_STRATUM
    return settings.without_models() if is_large else settings


def _gaps(
    pool: Pool, names: tuple[str, ...], kept: Floats, others: Floats
) -> Iterator[tuple[float, str, str]]:
    """Each covariate's largest standardised difference, its name, and the two sides in words."""
    sides = kept, others, kept, others
    for name in names if others.any() else ():
        column = pool.columns[name]
        _, levels, sizes, _ = standardised_differences(column, pool.groups(()), sides)
        if not len(sizes):
            continue
        if column.is_continuous:
            means = (np.average(column.levels[column.codes], weights=w) for w in (kept, others))
            what = f"{shown(name)} (mean {' against '.join(map(number, means))})"
        else:
            level = str(levels[np.abs(sizes).argmax()])
            has_level = column.codes == column.labels.index(level)
            shares = (f"{np.average(has_level, weights=w):.0%}" for w in (kept, others))
            what = f"{shown(name)} = {shown(level)} ({' against '.join(shares)})"
        # A level that tells the two sides apart has no spread within them.
        is_apart = not np.isin(column.codes[kept > 0], column.codes[others > 0]).any()
        size = float(np.abs(sizes).max())
        yield (np.inf if is_apart and not column.is_continuous else size), name, what
