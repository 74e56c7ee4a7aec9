"""An estimate as text and as notebook HTML: one outline, two notations."""

import math
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from html import escape

from ..estimation.values import MEASURE_LABELS, Coding, Estimate, Homogeneity, Measure, Stratum
from ..names import listed, shown

MOST_STRATA_SHOWN = 20
SIGNIFICANCE = 0.05
_WIDTH = 88

Table = list[list[str]]
"""Rows of cells, the header first."""


def estimate_text(estimate: Estimate) -> str:
    blocks = []
    for block in _outline(estimate):
        if isinstance(block, str):
            blocks.append(_wrapped(block))
        elif isinstance(block, tuple):
            blocks.append("\n".join(_wrapped(line, indent="  ") for line in block))
        else:
            widths = [max(map(len, column)) for column in zip(*block, strict=True)]
            lines = ("   ".join(map(str.ljust, row, widths)).rstrip() for row in block)
            blocks.append("\n".join(lines))
    return "\n\n".join(blocks)


def estimate_html(estimate: Estimate) -> str:
    parts = []
    for block in _outline(estimate):
        if isinstance(block, list):
            rows = (
                "".join(
                    f'<{tag} style="text-align:left">{escape(cell)}</{tag}>'
                    for cell in row
                    for tag in ["td" if place else "th"]
                )
                for place, row in enumerate(block)
            )
            parts.append(f"<table>{''.join(f'<tr>{row}</tr>' for row in rows)}</table>")
        else:
            lines = [block] if isinstance(block, str) else block
            parts.append(f"<p>{'<br>'.join(map(escape, lines))}</p>")
    # The classes keep MathJax away from dollar signs in the user's names.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def _wrapped(text: str, indent: str = "") -> str:
    return textwrap.fill(
        text, _WIDTH, subsequent_indent=indent, break_on_hyphens=False, break_long_words=False
    )


def _outline(estimate: Estimate) -> Iterator[str | tuple[str, ...] | Table]:
    """Paragraphs, groups of lines, and tables."""
    yield tuple(_heading(estimate))
    if names := [name for name in MEASURE_LABELS if name in {*estimate.measures, *estimate.crude}]:
        yield _summary(estimate, names)
    if meaning := " ".join(_meaning(estimate)):
        yield meaning
    for strata in (estimate.by_given, estimate.strata):
        if strata and strata[0].levels:
            yield _strata(strata[:MOST_STRATA_SHOWN])
        if len(strata) > MOST_STRATA_SHOWN:
            yield (
                f"These are the first {MOST_STRATA_SHOWN} of {len(strata):,} strata. --json, or "
                "to_frame() in Python, has them all."
            )
    yield from map(_homogeneity, estimate.homogeneity)
    if details := tuple(_details(estimate)):
        yield details


def _heading(estimate: Estimate) -> Iterator[str]:
    yield f"Estimate of {estimate.quantity}"
    if estimate.estimand:
        yield f"Formula: {estimate.estimand}"
    yield f"Method: {estimate.method}"
    yield f"Exposed: {_coding(estimate.exposure)}"
    if estimate.outcome:
        yield f"Case: {_coding(estimate.outcome)}"
    elif estimate.witness:
        yield f"Outcome: {listed(estimate.witness.outcome)}, continuous"
    if estimate.size is not None:
        yield f"Sample: {_count(estimate.size)} people"


def _coding(coding: Coding) -> str:
    reference = "all other levels" if coding.reference is None else shown(coding.reference)
    return f"{shown(coding.column)} = {shown(coding.level)}, against {reference}"


def _summary(estimate: Estimate, names: Sequence[str]) -> Table:
    interval = f"({100 * estimate.confidence:g}% interval)"
    sides = {"Pooled" if estimate.pooled_over else "Recovered": estimate.measures}
    sides["Crude" if estimate.measures else "Crude, all strata together"] = estimate.crude
    sides = {title: measures for title, measures in sides.items() if measures}
    return [
        ["", *(f"{title} {interval}" for title in sides)],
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
        sizes = [_count(stratum.size)]
        if stratum.table:
            a, b, c, d = stratum.table
            sizes = [f"{_count(a)} of {_count(a + c)}", f"{_count(b)} of {_count(b + d)}"]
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
    if weighting := estimate.weighting:
        yield from (f"Model: {model}" for model in weighting.models)
        yield (
            f"Weights: effective sample size {weighting.effective_size:,.0f}; the largest is "
            f"{_number(weighting.largest)} times the mean"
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
        return "undefined" if measure.value is None else _number(measure.value)
    # Enough places to show two digits of the interval's width.
    width = measure.high - measure.low
    places = 1 - math.floor(math.log10(width)) if 1e-9 < width < math.inf else 0
    limits = f"{_number(measure.low, places)} to {_number(measure.high, places)}"
    if measure.value is None:
        return f"bounds {limits}"
    return f"{_number(measure.value, places)} ({limits})"


def _number(value: float, places: int = 0) -> str:
    """At least three significant digits and `places` decimals, and every digit before the point."""
    if math.isinf(value):
        return "∞" if value > 0 else "-∞"
    if abs(value) < 1e-13:
        return "0"
    if not 1e-6 <= abs(value) < 1e12:
        return f"{value:.3g}"
    magnitude = math.floor(math.log10(abs(float(f"{value:.3g}"))))
    return f"{value:,.{max(0, places, 2 - magnitude)}f}"


def _count(value: float) -> str:
    return _number(value) if 0 < value < 1 else f"{value:,.1f}".removesuffix(".0")
