"""Diagnostics of the weights: covariate balance, overlap and effective sample sizes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri

from ...data.columns import Column, Floats, Mask
from ...data.counts import quotient
from ...data.groups import Groups, group_rows
from ...text.messages import Note
from ...text.names import shown
from ..comparison import GROUP_NAMES
from ..inference.variance import effective_size
from ..results.parts import SIGNIFICANCE, WaveWeights
from .iterated import Estimator, Run
from .models import Learned

_DIFFERENCES = ["arms_before", "arms_after", "population_before", "population_after"]
BALANCE_COLUMNS = ["given", "variable", "level", *_DIFFERENCES]
_OVERLAP_COLUMNS = ["model", "group", "probability", "weight"]
_IMBALANCE = 0.1
"""The usual limit on a standardised difference."""
_FEW_PEOPLE, _FEW_SHARE = 50, 0.25
"""An effective sample size below both is few, and is so through the weights."""


@dataclass(frozen=True, eq=False)
class Diagnostics:
    """These parts of an `Estimate` and of its `Weighting`."""

    balance: pd.DataFrame | None = None
    overlap: pd.DataFrame | None = None
    by_wave: tuple[WaveWeights, ...] = ()
    bounded: float | None = None
    notes: tuple[Note, ...] = ()


class _Difference(NamedTuple):
    """A standardised difference before and after weighting, and the latter's standard error."""

    given: str
    variable: str
    level: str
    before: float
    after: float
    error: float


def diagnose(estimator: Estimator, found: Run) -> Diagnostics:
    plan, bounded = estimator.plan, None
    is_counted = estimator.comparison.sample.kind != "exact"
    by_wave = tuple(_weights_by_wave(estimator, found)) if plan.waves and is_counted else ()
    if not plan.columns:
        return Diagnostics(by_wave=by_wave)
    balance, differences = (_balance_by_wave if plan.waves else _balance)(estimator, found)
    notes: list[Note] = []
    if is_counted:
        notes += _few_effective(estimator, found)
        notes += _imbalance(differences, estimator.is_targeted, has_few=bool(notes))
        if any(isinstance(each.model, Learned) for each in estimator.propensities):
            is_cut = found.is_bounded & estimator.in_either_group(-1)
            bounded = float(estimator.pool.counts[is_cut].sum())
    if bounded:
        words = (
            f"Extreme weights are bounded, which truncated {bounded:,.0f} of them. For people like "
            "these, the estimate rests on the outcome regression."
        )
        notes.append(Note("bounded-weights", words, people=bounded))
    table = balance if differences else None
    return Diagnostics(table, _overlap(estimator, found), by_wave, bounded, tuple(notes))


def _few_effective(estimator: Estimator, found: Run) -> Iterator[Note]:
    by, pool, few = estimator.by, estimator.pool, []
    for group, at_risk in zip(GROUP_NAMES, estimator.at_risk, strict=True):
        sizes = effective_size(found.weights[-1] * at_risk[-1], pool.counts, by.sum)[:-1]
        counts = by.sum(pool.counts * at_risk[-1])[:-1]
        is_few = (sizes > 0) & (sizes < np.minimum(_FEW_PEOPLE, _FEW_SHARE * counts))
        few += [(float(sizes[k]), float(counts[k]), group) for k in np.flatnonzero(is_few)]
    if few:
        size, count, group = min(few)
        where = "both exposure groups"
        if not estimator.comparison.exposure:
            group, where = "people", "the sample"
        words = (
            f"Few people carry the estimate: once weighted, the {count:,.0f} {group}"
            f"{' of one stratum' * bool(estimator.plan.by)} have an effective sample size of "
            f"{size:,.0f}, so even the confidence interval is unsure. Restrict the data, and any "
            f"population, to the kinds of people who are common in {where}."
        )
        yield Note("few-effective", words, effective_size=size, people=count, group=group)


def _imbalance(differences: list[_Difference], is_targeted: bool, has_few: bool) -> Iterator[Note]:
    """The largest difference that is past the limit, and beyond chance (Bonferroni).

    has_few: a few large weights are then the cause, and no excuse.
    """
    z = 0 if has_few else -ndtri(SIGNIFICANCE / 2 / max(len(differences), 1))
    if clear := [each for each in differences if abs(each.after) > max(_IMBALANCE, z * each.error)]:
        worst = max(clear, key=lambda each: abs(each.after))
        cost = "rests on the outcome regression" if is_targeted else "may be biased"
        words = (
            f"Weighting leaves imbalance: a standardised difference of {worst.after:z.2f} in "
            f"{shown(worst.variable)}, from {worst.before:z.2f} before. So the estimate {cost}. "
            "Check the overlap in that variable, and restrict the data to where there is some."
        )
        yield Note("imbalance", words, column=worst.variable, difference=float(worst.after))


def _balance(estimator: Estimator, found: Run) -> tuple[pd.DataFrame, list[_Difference]]:
    """The exposed against the unexposed, and the sample against the population."""
    plan, base, final = estimator.plan, estimator.pool.weight, found.weights[-1]
    exposed, unexposed = (at_risk[-1] for at_risk in estimator.at_risk)
    sides = base * exposed, base * unexposed, final * exposed, final * unexposed
    contrasts = [("arms", each) for each in _differences(estimator, plan.confounders, sides)]
    for k, step in enumerate(estimator.steps):
        if step.kind == "selection":
            target, selected = base * estimator.in_either_group(k), estimator.in_either_group(k + 1)
            sides = base * selected, target, estimator.under_selection(found) * selected, target
            own = _differences(estimator, step.history, sides, set(plan.by) <= set(plan.external))
            contrasts += [("population", each) for each in own]
    order = [*plan.confounders, *(each.variable for _, each in contrasts)]
    table: dict[tuple[str, ...], dict[str, float]] = {}
    for kind, each in sorted(contrasts, key=lambda pair: order.index(pair[1].variable)):
        row = table.setdefault(each[:3], {})
        row |= {f"{kind}_before": each.before, f"{kind}_after": each.after}
    rows = [(*key, *(row.get(part, np.nan) for part in _DIFFERENCES)) for key, row in table.items()]
    return pd.DataFrame(rows, columns=BALANCE_COLUMNS), [each for _, each in contrasts]


def _balance_by_wave(estimator: Estimator, found: Run) -> tuple[pd.DataFrame, list[_Difference]]:
    """At each step and in each exposure group, those who continued against all who were at risk."""
    rows, differences = [], []
    for k, group, before, after in _risk_sets(estimator):
        step, old, new = estimator.steps[k], found.weights[k], found.weights[k + 1]
        names = [name for name in step.history if name not in estimator.comparison.exposures]
        sides = old * after, old * before, new * after, old * before
        for each in _differences(estimator, names, sides):
            rows.append((step.wave, step.name, group, *each[:3], np.nan, np.nan, *each[3:5]))
            differences.append(each)
    return pd.DataFrame(rows, columns=["wave", "step", "arm", *BALANCE_COLUMNS]), differences


def _differences(
    estimator: Estimator, names: Sequence[str], sides: Sequence[Floats], is_stratified: bool = True
) -> Iterator[_Difference]:
    """At each level of what is given, or else in everyone. The errors take the weights as fixed."""
    pool, sample, given = estimator.pool, estimator.comparison.sample, estimator.plan.by
    if not (names := [name for name in dict.fromkeys(names) if name not in given]):
        return
    by, strata = pool.groups(()), [""]
    if is_stratified:
        by = estimator.by
        strata = [*(sample.describe(row, given) for row in sample.groups(given).first), ""]
    errors = np.sqrt(sum(1 / effective_size(w, pool.counts, by.sum).clip(1) for w in sides[2:]))
    for name in names:
        found = standardised_differences(pool.columns[name], by, sides)
        for stratum, level, before, after in zip(*found, strict=True):
            if not np.isnan(before):
                yield _Difference(strata[stratum], name, str(level), before, after, errors[stratum])


def standardised_differences(
    column: Column, by: Groups, sides: Sequence[Floats]
) -> tuple[Any, ...]:
    """Each stratum and level, with (mean₁ − mean₀) / √((var₁ + var₀) / 2) before and after.

    sides: the weights of the two groups before weighting, then after. The variances are those
        before.
    """

    def summed(groups: Groups, values: Floats | float = 1) -> Floats:
        return np.column_stack([groups.sum(weight * values) for weight in sides])

    totals = summed(by)
    totals = np.where(totals > 0, totals, np.nan)
    if column.is_continuous:
        values = (column.levels - column.levels.mean())[column.codes]
        values /= np.abs(values).max()
        means = summed(by, values) / totals
        variances = summed(by, values**2) / totals - means**2
        stratum, level = np.arange(by.count), np.full(by.count, "")
    else:
        cells = group_rows([by.of, column.codes], len(by.of))
        codes = column.codes[cells.first]
        is_shown = codes >= (len(column.levels) == 2)
        stratum, level = by.of[cells.first][is_shown], np.array(column.labels)[codes[is_shown]]
        means = summed(cells)[is_shown] / totals[stratum]
        variances = means * (1 - means)
    deviation = np.sqrt(np.maximum(variances[:, :2].mean(axis=1), 0))
    before, after = (quotient(means[:, k] - means[:, k + 1], deviation) for k in (0, 2))
    return stratum, level, before, after


def _weights_by_wave(estimator: Estimator, found: Run) -> Iterator[WaveWeights]:
    for k, group, _, after in _risk_sets(estimator):
        weight, counts = found.weights[k + 1][after], estimator.pool.counts[after]
        largest = (weight / counts).max() * counts.sum() / weight.sum()
        sizes = map(float, (counts.sum(), effective_size(weight, counts), largest))
        yield WaveWeights(estimator.steps[k].wave, estimator.steps[k].name, group, *sizes)


def _risk_sets(estimator: Estimator) -> Iterator[tuple[int, str, Mask, Mask]]:
    """Each step and group, with its rows before and after. Until they part, they are "both"."""
    exposed, unexposed = estimator.at_risk
    for k in range(len(estimator.steps)):
        if np.array_equal(exposed[k + 1], unexposed[k + 1]):
            yield k, "both" if estimator.comparison.exposure else "", exposed[k], exposed[k + 1]
        else:
            for group, at_risk in zip(GROUP_NAMES, estimator.at_risk, strict=True):
                yield k, group, at_risk[k], at_risk[k + 1]


def _overlap(estimator: Estimator, found: Run) -> pd.DataFrame | None:
    """Each row's propensity score and probability of selection, with its sampling weight."""
    pool = estimator.pool
    parts: dict[tuple[str, str], tuple[Floats, Floats]] = {}
    for propensity, fit in found.propensities:
        step = estimator.steps[propensity.step]
        groups = {"sample": pool.in_sample, "population": pool.in_population}
        if step.kind == "treatment":
            groups = {"exposed": pool.group == 1, "unexposed": pool.group == 0}
        model: str = step.kind
        if step.name and step.kind != "selection":
            passed = propensity.response == 1
            groups = {"yes": passed, "no": ~passed}
            what = pool.describe((passed & propensity.fitted).argmax(), [step.name])
            model = f"wave {step.wave}: {what}"
        if set(step.history) - {*estimator.plan.by, *estimator.comparison.regimes}:
            for group, members in groups.items():
                rows = propensity.fitted & members
                parts.setdefault((model, group), (fit.predicted[rows], pool.weight[rows]))
    if not parts:
        return None
    sizes = [len(part[0]) for part in parts.values()]
    labels = (pd.Categorical(names).repeat(sizes) for names in zip(*parts, strict=True))
    columns = *labels, *map(np.concatenate, zip(*parts.values(), strict=True))
    return pd.DataFrame(dict(zip(_OVERLAP_COLUMNS, columns, strict=True)), copy=False)
