"""Bounds as text and as HTML."""

import math
import textwrap
from collections.abc import Iterator, Mapping
from html import escape

from ..estimation.bounds import Bounds
from ..estimation.values import MEASURE_LABELS, Measure
from ..names import listed, shown


def bounds_text(bounds: Bounds) -> str:
    title, *facts = _heading(bounds)
    blocks = ["\n".join([title, *facts])]
    if rows := _rows(bounds):
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ("   ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
        blocks.append("\n".join(lines))
    if remarks := [textwrap.fill(text, 88, break_on_hyphens=False) for text in _remarks(bounds)]:
        blocks.append("\n".join(remarks))
    return "\n\n".join(blocks)


def bounds_html(bounds: Bounds) -> str:
    title, *facts = map(escape, _heading(bounds))
    table = ""
    for number, row in enumerate(_rows(bounds)):
        tag = "td" if number else "th"
        table += f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in row)}</tr>"
    remarks = "".join(f"<p>{escape(text)}</p>" for text in _remarks(bounds))
    heading = "<br>".join([f"<strong>{title}</strong>", *facts])
    body = f"<p>{heading}</p><table>{table}</table>{remarks}"
    return f'<div class="tex2jax_ignore mathjax_ignore">{body}</div>'


def _heading(bounds: Bounds) -> Iterator[str]:
    yield f"Bounds on {bounds.quantity}"
    yield f"Instrument: {listed(bounds.instrument)}, with {bounds.instrument_levels:,} levels"
    exposure, outcome = bounds.exposure, bounds.outcome
    x, y = shown(exposure.column), shown(outcome.column)
    yield f"Exposed: {x} = {shown(exposure.level)}, against {shown(str(exposure.reference))}"
    yield f"Case: {y} = {shown(outcome.level)}"
    if bounds.size is not None:
        yield f"Sample: {bounds.size:,.0f} people"
    if bounds.anchors:
        share = bounds.selection_probability
        known = f"P(S=1) = {share:.4g}" if share else "P(S=1) unknown"
        yield f"Selection: on {listed(bounds.anchors)}, with {known}"


def _rows(bounds: Bounds) -> list[list[str]]:
    if not bounds.measures:
        return []
    columns: dict[str, Mapping[str, Measure]] = {"Bounds": bounds.measures}
    limits = f"{100 * bounds.confidence:g}% confidence limits"
    if bounds.confidence_limits == bounds.measures:
        columns = {f"Bounds, as {limits}": bounds.measures}
    elif bounds.confidence_limits:
        columns[limits] = bounds.confidence_limits
    return [["", *columns]] + [
        [MEASURE_LABELS[name], *(_range(column[name]) for column in columns.values())]
        for name in bounds.measures
    ]


def _range(measure: Measure) -> str:
    return " to ".join(_number(end) for end in (measure.low, measure.high) if end is not None)


def _number(value: float) -> str:
    if math.isinf(value):
        return "∞"
    return f"{value:.2g}" if 0 < abs(value) < 0.001 else f"{value:.4f}"


def _remarks(bounds: Bounds) -> Iterator[str]:
    misfit = bounds.misfit
    distance = f"{misfit.standard_errors:,.2f} standard errors away"
    if misfit.p_value < 0.5:
        distance += " (p < 0.001)" if misfit.p_value < 0.001 else f" (p ≤ {misfit.p_value:.2g})"
    if bounds.size is None:
        distance = "further than their rounding explains" if bounds.contradicted else "very near"
    if bounds.contradicted:
        suspects = f"{listed(bounds.instrument)} is no instrument"
        if bounds.anchors:
            suspects += (
                f", or selection depends on more than {listed(bounds.anchors)}, or what was given "
                "about the population is wrong"
            )
        yield (
            "The data contradict the model, so there are no bounds. The nearest distribution that "
            f"meets its instrumental inequalities is {distance}. This suggests that {suspects}."
        )
    elif misfit.standard_errors >= 0.005:
        yield (
            "The data fall outside the model, but by no more than chance explains: the nearest "
            f"distribution that it allows is {distance}."
            + " The bounds are that distribution's."
            * (bounds.confidence_limits != bounds.measures)
        )
    yield from bounds.notes
