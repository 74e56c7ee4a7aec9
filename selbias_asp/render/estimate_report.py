"""What the report of an estimate says."""

import math
from collections.abc import Iterator, Mapping, Sequence

from ..estimation.values import MEASURE_LABELS, Estimate, Homogeneity, Measure, Stratum
from ..names import listed, shown
from .outline import Block, Table, contrast, number, people

MOST_STRATA_SHOWN = 20
SIGNIFICANCE = 0.05


def estimate_outline(estimate: Estimate) -> Iterator[Block]:
    yield tuple(_heading(estimate))
    meaning = " ".join(_meaning(estimate))
    if estimate.measures:
        yield from (_summary(estimate), meaning, *_stratum_tables(estimate))
    else:
        # The strata are the answer here, and the crude figures must not pass for it.
        yield from (*_stratum_tables(estimate), meaning)
        if estimate.crude:
            yield _summary(estimate)
    yield from map(_homogeneity, estimate.homogeneity)
    if details := tuple(_details(estimate)):
        yield details


def _stratum_tables(estimate: Estimate) -> Iterator[Block]:
    for strata in (estimate.by_given, estimate.strata):
        if strata and strata[0].levels:
            if not estimate.measures:
                names = listed(name for name, _ in strata[0].levels)
                interval = _interval(estimate, *(stratum.measures for stratum in strata))
                yield f"Recovered at each level of {names}{interval}:"
            yield _strata(strata[:MOST_STRATA_SHOWN])
        if len(strata) > MOST_STRATA_SHOWN:
            yield (
                f"These are the first {MOST_STRATA_SHOWN} of {len(strata):,} strata. --json, or "
                "to_frame() in Python, has them all."
            )


def _heading(estimate: Estimate) -> Iterator[str]:
    yield f"Estimate of {estimate.quantity}"
    if estimate.estimand:
        yield f"Formula: {estimate.estimand}"
    yield f"Method: {estimate.method}"
    yield f"Exposed: {contrast(estimate.exposure)}"
    if estimate.outcome:
        yield f"Case: {contrast(estimate.outcome)}"
    elif estimate.witness:
        yield f"Outcome: {listed(estimate.witness.outcome)}, continuous"
    if estimate.size is not None:
        yield f"Sample: {people(estimate.size)} people"


def _interval(estimate: Estimate, *parts: Mapping[str, Measure]) -> str:
    has_any = any(measure.low is not None for part in parts for measure in part.values())
    return f" ({100 * estimate.confidence:g}% interval)" if has_any else ""


def _summary(estimate: Estimate) -> Table:
    sides = {"Pooled" if estimate.pooled_over else "Recovered": estimate.measures}
    sides["Crude" if estimate.measures else "Crude, all strata together"] = estimate.crude
    sides = {title: measures for title, measures in sides.items() if measures}
    names = [name for name in MEASURE_LABELS if name in {*estimate.measures, *estimate.crude}]
    return [
        ["", *(title + _interval(estimate, side) for title, side in sides.items())],
        *([MEASURE_LABELS[n], *(_cell(side, n) for side in sides.values())] for n in names),
    ]


def _meaning(estimate: Estimate) -> Iterator[str]:
    if not estimate.target.is_odds_ratio:
        yield (
            "By the graph, the recovered contrasts are causal."
            if estimate.causal
            else "The recovered contrasts describe the population; they need not be causal."
        )
        return
    if estimate.causal:
        yield "By the graph, this odds ratio is causal."
    elif estimate.causal is None:
        yield "This odds ratio has not been shown to be causal."
    else:
        yield "This odds ratio is an association: the graph does not make it causal."
    if estimate.pooled_over:
        yield (
            f"Pooling assumes that it is the same at each level of {listed(estimate.pooled_over)}. "
            "The pooled figure is a conditional odds ratio, not that of the population as a whole."
        )


def _strata(strata: Sequence[Stratum]) -> Table:
    first = strata[0]
    names = [name for name in MEASURE_LABELS if name in first.measures]
    if len(names) > 1:
        names = [name for name in names if name != "odds_ratio"]
    counts = ["Cases exposed", "Non-cases exposed"] if first.table else ["People"]
    table = [
        [
            *(shown(name) for name, _ in first.levels),
            *counts,
            *map(MEASURE_LABELS.__getitem__, names),
        ]
    ]
    for stratum in strata:
        sizes = [people(stratum.size)]
        if stratum.table:
            a, b, c, d = stratum.table
            sizes = [f"{people(a)} of {people(a + c)}", f"{people(b)} of {people(b + d)}"]
        levels = (level if level.isprintable() else shown(level) for _, level in stratum.levels)
        table.append([*levels, *sizes, *(_cell(stratum.measures, name) for name in names)])
    return table


def _homogeneity(test: Homogeneity) -> str:
    status = "as the graph implies" if test.implied else "a further assumption"
    claim = f"One odds ratio across {listed(test.across)} ({status})"
    if test.p_value is None:
        return f"{claim}: {test.method}."
    p = "p < 0.001" if test.p_value < 0.001 else f"p = {test.p_value:.2g}"
    line = f"{claim}: {p}; statistic {test.statistic:.2f} on {test.df} df, {test.method}."
    if test.p_value >= SIGNIFICANCE:
        return line
    if test.implied:
        return f"{line} This is evidence against the graph, and so against the estimate."
    return f"{line} Report the strata, not the pooled figure."


def _details(estimate: Estimate) -> Iterator[str]:
    if (weighting := estimate.weighting) and (weighting.models or weighting.largest > 1 + 1e-9):
        yield from (f"Model: {model}" for model in weighting.models)
        yield (
            f"Weights: effective sample size {weighting.effective_size:,.0f}; the largest is "
            f"{number(weighting.largest)} times the mean"
        )
    parts = [estimate.measures, *(s.measures for s in estimate.strata[:MOST_STRATA_SHOWN])]
    methods = dict.fromkeys(m.method for part in parts for m in part.values() if m.method)
    if methods:
        yield f"Intervals: {'; '.join(methods)}"
    yield from (f"Note: {note}" for note in estimate.notes)


def _cell(measures: Mapping[str, Measure], name: str) -> str:
    if name not in measures:
        return ""
    measure = measures[name]
    if measure.low is None or measure.high is None:
        return "undefined" if measure.value is None else number(measure.value)
    # Enough places to show two digits of the interval's width.
    width = measure.high - measure.low
    places = 1 - math.floor(math.log10(width)) if 1e-9 < width < math.inf else 0
    limits = f"{number(measure.low, places)} to {number(measure.high, places)}"
    if measure.value is None:
        return f"bounds {limits}"
    return f"{number(measure.value, places)} ({limits})"
