"""Recover odds ratios, risks and causal effects from selection-biased samples.

>>> import selbias_asp as sb
>>> print(sb.recover(sb.example("bareinboim_fig1c"), sb.OddsRatio()).estimand)
OR(Y, X) = OR*(Y, X | W)
"""

from importlib import import_module
from typing import Any

_HOMES = {
    "api": "recover adjustment_sets witnesses check orderings sink_procedure count_sets instruments",
    "errors": "SelbiasError InputError GraphError QueryError DataError MissingExtraError "
    "OutOfTimeError CrossCheckError",
    "examples": "example",
    "formats": "read_graph parse_graph to_dagitty to_dot",
    "graph": "SelectionGraph",
    "query": "OddsRatio CausalOddsRatio Conditional Effect Target",
    "results": "Verdict Result Check",
    "witness": "Witness",
    "render.picture": "draw",
    "estimation.estimate": "estimate",
    "estimation.bounds": "bounds",
    "render.plots": "plot_curves plot_allowed_range plot_forest",
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names.split():
            return getattr(import_module(f".{module}", __name__), name)
    raise AttributeError(name)
