"""Plots of odds ratios, risks and estimates. They need matplotlib, and never touch pyplot."""

import io
import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import TYPE_CHECKING, Any

from ..errors import DataError, MissingExtraError

try:
    import numpy as np
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.layout_engine import ConstrainedLayoutEngine
    from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator
except ImportError as error:
    raise MissingExtraError(
        'Plots need matplotlib. In a clone of selbias-asp, run: pip install ".[draw]"'
    ) from error

if TYPE_CHECKING:
    from ..estimation.values import Estimate, Measure

# Blue and vermilion of Okabe and Ito's palette stay apart under colour blindness.
_RECOVERED, _OWN, _GUIDE, _INK = "#0072B2", "#D55E00", "#8c8c8c", "#333333"
_PAPER_RATIOS = (1.01, 1.5, 2.0, 5.0, 10.0)
_P_LABEL, _Q_LABEL = "p, risk in the exposed", "q, risk in the unexposed"
Range = tuple[float, float]


class Plot(Figure):
    """A figure that a notebook shows, although pyplot knows nothing of it."""

    def __init__(self, width: float, height: float) -> None:
        layout = ConstrainedLayoutEngine(w_pad=0.1, h_pad=0.08)
        super().__init__(figsize=(width, height), layout=layout)

    def _repr_png_(self) -> bytes:
        picture = io.BytesIO()
        self.savefig(picture, format="png", dpi=110)
        return picture.getvalue()


@dataclass(frozen=True)
class _OddsRatio:
    value: float
    interval: Range | None = None

    @classmethod
    def of(cls, given: Any) -> "_OddsRatio":
        if hasattr(given, "measures"):
            if "odds_ratio" not in given.measures:
                raise DataError("This estimate has no odds ratio. Estimate one with OddsRatio().")
            given = given.measures["odds_ratio"]
        value, low, high = (getattr(given, part, None) for part in ("value", "low", "high"))
        value = value if hasattr(given, "value") else given
        if not isinstance(value, Real) or not 0 < float(value) < math.inf:
            raise DataError(f"The odds ratio must be a positive, finite number, not {value!r}.")
        if low is None or high is None:
            return cls(float(value))
        return cls(float(value), (max(low, 1e-12), min(high, 1e12)))


def _exposed_risk(odds_ratio: float, q: Any) -> Any:
    return odds_ratio * q / (1 - q + odds_ratio * q)


def _risk_grid(low: float = 0, high: float = 1) -> Any:
    """Risks that crowd towards 0 and 1, where the curves of a large ratio turn sharply."""
    inner = 1 / (1 + np.exp(-np.linspace(-16, 16, 641)))
    return np.array([low, *inner[(low < inner) & (inner < high)], high])


def plot_curves(odds_ratio: "float | Measure | Estimate | None" = None) -> Figure:
    """Curves of constant odds ratio, risk ratio and risk difference in the square of risks.

    This is Figure 4 of Bareinboim & Pearl (2012). Selection on the outcome slides a study along
    its odds-ratio curve, and so across the other two families. `odds_ratio` adds your own curve:
    a number, or an estimate, whose interval is drawn as a band.
    """
    own = None if odds_ratio is None else _OddsRatio.of(odds_ratio)
    figure = Plot(11.4, 4.5)
    panels = figure.subplots(1, 3, sharey=True)
    q = _risk_grid()
    titles = ("(a) Constant odds ratio", "(b) Constant risk ratio", "(c) Constant risk difference")
    for axes, title in zip(panels, titles, strict=True):
        axes.set(xlim=(0, 1), ylim=(0, 1), aspect="equal", xlabel=_P_LABEL)
        axes.set_title(title, loc="left", fontsize=11)
        colour = _RECOVERED if axes is panels[0] else "#dddddd"
        for ratio in (1, *_PAPER_RATIOS, *(1 / ratio for ratio in _PAPER_RATIOS)):
            axes.plot(_exposed_risk(ratio, q), q, color=colour, linewidth=0.9)
        if own:
            name = f"OR = {_number(own.value)}"
            axes.plot(_exposed_risk(own.value, q), q, color=_OWN, lw=2.4, zorder=2.5, label=name)
        if own and own.interval:
            ends = (_exposed_risk(end, q) for end in own.interval)
            name = f"its interval, {' to '.join(map(_number, own.interval))}"
            axes.fill_betweenx(q, *ends, color=_OWN, alpha=0.16, linewidth=0, label=name)
    panels[0].set_ylabel(_Q_LABEL)

    for size in (1.0, 1.5, 2.0, 5.0, 10.0):
        for ratio, name in {1 / size: f"1/{size:g}", size: f"{size:g}"}.items():
            # The labels of 1.5 and its inverse step aside, to leave room for their neighbours'.
            at = 1 / (1 + math.sqrt(ratio) * (2 if size == 1.5 else 1))
            _tag(panels[0], _exposed_risk(ratio, at), at, name)
            p_end, q_end = min(1, ratio), min(1, 1 / ratio)
            panels[1].plot([0, p_end], [0, q_end], color=_RECOVERED, linewidth=0.9)
            _tag(panels[1], 0.9 * p_end, 0.9 * q_end, name)
    for difference in np.arange(-4, 5) / 5:
        panels[2].plot([difference, 1 + difference], [0, 1], color=_RECOVERED, linewidth=0.9)
        _tag(panels[2], (1 + difference) / 2, (1 - difference) / 2, _number(difference))
    if own:
        handles = panels[0].get_legend_handles_labels()
        figure.legend(*handles, loc="outside lower center", ncols=2, frameon=False)
    return figure


def _tag(axes: Axes, p: float, q: float, text: str) -> None:
    paper = {"facecolor": "white", "edgecolor": "none", "pad": 0.8, "alpha": 0.9}
    axes.text(p, q, text, ha="center", va="center", fontsize=8, color=_RECOVERED, bbox=paper)


def plot_allowed_range(
    odds_ratio: "float | Measure | Estimate", baseline: Range = (0.0, 1.0)
) -> Figure:
    """The risk ratio and risk difference that an odds ratio allows, at each unexposed risk.

    `baseline` is the range in which you believe the risk in the unexposed to lie.
    """
    own = _OddsRatio.of(odds_ratio)
    is_pair = isinstance(baseline, tuple | list) and len(baseline) == 2
    if not (is_pair and all(isinstance(end, Real) for end in baseline)) or not (
        0 <= baseline[0] < baseline[1] <= 1
    ):
        raise DataError(f"The baseline is a range of risks such as (0.01, 0.1), not {baseline!r}.")
    widest = float(np.clip(1 / (1 + math.sqrt(own.value)), *baseline))
    q = np.union1d(_risk_grid(*baseline), [widest, *np.linspace(*baseline, 101)])
    measures: dict[str, tuple[Callable[[float], Any], float]] = {
        "Risk ratio": (lambda ratio: ratio / (1 - q + ratio * q), 1),
        "Risk difference": (lambda ratio: _exposed_risk(ratio, q) - q, 0),
    }
    figure = Plot(9, 4)
    band = f" (band: {' to '.join(map(_number, own.interval))})" if own.interval else ""
    figure.suptitle(f"What an odds ratio of {_number(own.value)} allows{band}", fontsize=12)
    for axes, (name, (curve, null)) in zip(figure.subplots(1, 2), measures.items(), strict=True):
        values = curve(own.value)
        axes.plot(q, values, color=_OWN, linewidth=2.2)
        axes.axhline(null, color=_GUIDE, linewidth=0.8, linestyle="--")
        if own.interval:
            axes.fill_between(q, *map(curve, own.interval), color=_OWN, alpha=0.16, linewidth=0)
            if own.interval[1] > 20 * max(own.value, 1) and null:
                axes.set_ylim(0, 5 * max(own.value, 1))
        least, most = (_number(round(end, 12)) for end in (values.min(), values.max()))
        axes.set_title(f"{name}: {least} to {most}", loc="left", fontsize=11)
        axes.set(xlim=baseline, xlabel=_Q_LABEL, ylabel=name)
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(color="#eeeeee")
        axes.set_axisbelow(True)
    return figure


_CONTRASTS = ("odds_ratio", "risk_ratio", "risk_difference", "mean_difference")
_MOST_STRATA = 40


@dataclass(frozen=True)
class _Row:
    label: str
    measures: Mapping[str, "Measure"]
    colour: str
    marker: str


def plot_forest(estimate: "Estimate", measure: str | None = None) -> Figure:
    """The crude estimate against the recovered one, with any strata between them.

    There is a panel for each contrast, or only for `measure`, such as "risk_difference". A bar
    without a point is a pair of bounds, and an arrow leaves the scale.
    """
    from ..estimation.values import MEASURE_LABELS, Estimate

    if not isinstance(estimate, Estimate):
        raise DataError(f"Expected the result of estimate(), not {type(estimate).__name__}.")
    rows = list(_rows(estimate))
    present = [n for n in MEASURE_LABELS if any(n in r.measures for r in rows if r.marker != "o")]
    if measure is not None and measure not in present:
        raise DataError(f"The estimate has no {measure!r}. It has {', '.join(present)}.")
    names = [measure] if measure else [name for name in present if name in _CONTRASTS]
    # Beside two other panels the odds ratio adds little, unless it is all that the crude row has.
    if len(names) == 3 and ("risk_ratio" in estimate.crude or not estimate.crude):
        names.remove("odds_ratio")
    width = 0.6 + 0.075 * max(len(row.label) for row in rows) + 4.3 * len(names)
    figure = Plot(max(width, 7), 1.3 + 0.34 * len(rows))
    exposure, outcome = estimate.exposure, estimate.outcome
    title = (
        f"{estimate.quantity}: {exposure.column} = {exposure.level} against {exposure.reference}"
    )
    if outcome:
        title += f", for {outcome.column} = {outcome.level}"
    figure.suptitle(title, fontsize=11, parse_math=False, usetex=False)
    for place, name in enumerate(names):
        axes = figure.add_subplot(1, len(names), place + 1)
        _forest_panel(axes, rows, name)
        axes.set_xlabel(f"{MEASURE_LABELS[name]}, with {100 * estimate.confidence:g}% interval")
        labels = [row.label if not place else "" for row in rows]
        axes.set_yticks(range(len(rows)), labels, parse_math=False, usetex=False)
    if (left_out := len(estimate.by_given or estimate.strata) - _MOST_STRATA) > 0:
        figure.supxlabel(f"{left_out:,} smaller strata are not shown.", fontsize=9)
    return figure


def _rows(estimate: "Estimate") -> Iterator[_Row]:
    if estimate.crude:
        yield _Row("Crude", estimate.crude, _OWN, "o")
    strata = estimate.by_given or estimate.strata
    largest = sorted(range(len(strata)), key=lambda at: -strata[at].size)[:_MOST_STRATA]
    for at in sorted(largest):
        label = ", ".join(map(" = ".join, strata[at].levels))
        yield _Row(label, strata[at].measures, _INK if estimate.measures else _RECOVERED, "s")
    if estimate.measures:
        label = "Recovered, pooled" if estimate.pooled_over else "Recovered"
        yield _Row(label, estimate.measures, _RECOVERED, "D")


def _forest_panel(axes: Axes, rows: list[_Row], name: str) -> None:
    is_ratio = name.endswith("ratio")
    measures = [row.measures.get(name) for row in rows]
    numbers = [n for m in measures if m for n in (m.value, m.low, m.high) if n is not None]
    if name in _CONTRASTS:
        numbers.append(int(is_ratio))
        axes.axvline(int(is_ratio), color=_GUIDE, linewidth=0.8, linestyle="--")
    left, right = _scale(axes, numbers, is_ratio)
    for height, (row, measure) in enumerate(zip(rows, measures, strict=True)):
        style: dict[str, Any] = {"color": row.colour, "clip_on": False}
        beside = axes.get_yaxis_transform()
        axes.text(1.04, height, _written(measure), transform=beside, va="center", size=9, **style)
        if measure is None:
            continue
        if measure.low is not None and measure.high is not None:
            ends = np.clip([measure.low, measure.high], left, right)
            width, alpha = (6, 0.5) if measure.value is None else (1.5, 1)
            axes.plot(ends, [height] * 2, lw=width, alpha=alpha, solid_capstyle="butt", **style)
        reach = [n for n in (measure.value, measure.low, measure.high) if n is not None]
        for edge, arrow in ((left, "<"), (right, ">")):
            if any(n < left if arrow == "<" else n > right for n in reach):
                axes.plot(edge, height, marker=arrow, markersize=7, **style)
        if measure.value is not None and left <= measure.value <= right:
            size = 5 if row.marker == "s" else 7
            axes.plot(measure.value, height, marker=row.marker, markersize=size, **style)
    axes.set_ylim(len(rows) - 0.4, -0.6)
    axes.spines[["top", "right", "left"]].set_visible(False)
    axes.tick_params(axis="y", length=0)


def _scale(axes: Axes, numbers: list[float], is_ratio: bool) -> Range:
    """Fit the axis to the finite numbers, with more room on a side where some are not."""
    least = 0 if is_ratio else -math.inf
    inside = [number for number in numbers if least < number < math.inf] or [0]
    low, high = (math.log(end) if is_ratio else end for end in (min(inside), max(inside)))
    span = high - low or 1
    low -= span * (0.2 if least in numbers else 0.06)
    high += span * (0.2 if math.inf in numbers else 0.06)
    even = MaxNLocator(5, steps=[1, 2, 5, 10])
    axes.xaxis.set_major_locator(even)
    if is_ratio:
        axes.set_xscale("log")
        decades = (high - low) / math.log(10)
        if decades > 0.45:
            steps = (1, 1.5, 2, 3, 5, 7) if decades < 1 else (1, 2, 5) if decades < 2.3 else (1,)
            axes.xaxis.set_major_locator(LogLocator(subs=steps, numticks=8))
        else:
            axes.xaxis.set_major_locator(even)
        axes.xaxis.set_major_formatter(FuncFormatter(lambda tick, _: f"{tick:g}"))
        axes.xaxis.set_minor_locator(NullLocator())
        low, high = math.exp(low), math.exp(high)
    axes.set_xlim(low, high)
    return low, high


def _written(measure: "Measure | None") -> str:
    if measure is None:
        return "not given"
    if measure.low is None or measure.high is None:
        return "undefined" if measure.value is None else _number(measure.value, "#.3g")
    interval = " to ".join(_number(end, "#.3g") for end in (measure.low, measure.high))
    return interval if measure.value is None else f"{_number(measure.value, '#.3g')} ({interval})"


def _number(value: float, form: str = ".3g") -> str:
    if abs(value) >= 1e12:
        return "∞" if value > 0 else "−∞"
    if abs(value) <= 1e-12:
        return "0"
    return (f"{value:,.0f}" if abs(value) >= 99.95 else format(value, form)).replace("-", "−")
