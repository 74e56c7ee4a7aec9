"""The overlap of propensity scores, and of probabilities of selection."""

import math

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter

from ...errors import DataError
from ...estimation.results.values import Estimate
from ..styles import INK
from .figure import BLUE, VERMILION, Plot, require_result, style_panel

_BINS = 40
_MOST_PANELS_ACROSS = 2
_PANELS: dict[str, tuple[str, str, tuple[str, ...]]] = {
    "treatment": ("Exposure", "Propensity score", ("exposed", "unexposed")),
    "selection": ("Selection", "Probability of selection", ("sample", "population")),
}


def plot_overlap(estimate: Estimate) -> Figure:
    """Mirrored histograms of the probabilities behind an estimate's weights, before weighting.

    One panel sets the exposed against the unexposed, and one the sample against the population.
    A study in waves has a panel for each step.
    Where one side has people and the other has few, those few carry large weights.

    Raises DataError if the estimate has no weights, as an odds ratio or a regression has none.

    >>> import pandas as pd, selbias_asp as sb
    >>> graph = sb.parse_graph("X [exposure]; Y [outcome]; W -> X -> Y; W -> Y")
    >>> table = pd.DataFrame({"W": [0, 0, 1, 1] * 2, "X": [0, 1] * 4, "Y": [0] * 4 + [1] * 4})
    >>> found = sb.estimate(graph, sb.Effect(), table.assign(n=range(10, 90, 10)), count="n")
    >>> plot_overlap(found).axes[0].get_xlabel()
    'Propensity score'
    """
    require_result(estimate, Estimate, "estimate")
    if estimate.overlap is None or estimate.overlap.empty:
        raise DataError(
            f"This estimate ({estimate.method}) fits no probabilities, so has no overlap to plot."
        )
    models = estimate.overlap.groupby("model", sort=False, observed=True)
    by_model = {str(model): rows for model, rows in models}
    panels = {model: panel for model, panel in _PANELS.items() if model in by_model}
    for model, rows in by_model.items():
        panels.setdefault(model, (model, "Probability of this step", tuple(rows.group.unique())))
    across = min(len(panels), _MOST_PANELS_ACROSS)
    down = math.ceil(len(panels) / across)
    figure = Plot(1.2 + 4.6 * across, 3.9 * down)
    figure.entitle(f"Overlap for {estimate.subject}")
    for place, (model, panel) in enumerate(panels.items(), 1):
        _panel(figure.add_subplot(down, across, place), by_model[model], *panel)
    return figure


def _panel(axes: Axes, rows: pd.DataFrame, title: str, label: str, groups: tuple[str, ...]) -> None:
    # A small sample of a large population has only tiny probabilities.
    top = 1 if rows.probability.max() > 0.25 else 1.05 * rows.probability.max()
    edges = np.linspace(0, top, _BINS + 1)
    for group, side, colour in zip(groups, (1, -1), (BLUE, VERMILION), strict=False):
        own = rows[rows.group == group]
        shares, _ = np.histogram(
            own.probability.clip(0, top), edges, weights=own.weight / own.weight.sum()
        )
        axes.stairs(side * shares, edges, fill=True, color=colour, alpha=0.8, label=group)
    axes.axhline(0, color=INK, linewidth=0.8)
    axes.set(xlim=(0, top), xlabel=label, ylabel="Percentage of the group")
    axes.yaxis.set_major_formatter(FuncFormatter(lambda share, _: f"{100 * abs(share):.3g}%"))
    style_panel(axes, title, has_grid=False)
    axes.legend(
        loc="lower right", bbox_to_anchor=(1, 0.98), ncols=2, frameon=False, borderaxespad=0
    )
