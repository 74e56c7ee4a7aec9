"""Recover odds ratios, risks and causal effects from selection-biased samples.

>>> import selbias_asp as sb
>>> print(sb.recover(sb.example("bareinboim_fig1c"), sb.OddsRatio()).estimand)
OR(Y, X) = OR*(Y, X | W)
"""

from .errors import *  # noqa: F403
from .graph import SelectionGraph as SelectionGraph
from .query import *  # noqa: F403
