"""Formulas as frozen trees, which can be printed, typeset and evaluated."""

from .equation import Estimand
from .tree import (
    ONE,
    Expression,
    OddsRatioOf,
    Probability,
    Product,
    Ratio,
    Source,
    Sum,
)

__all__ = [
    "ONE",
    "Estimand",
    "Expression",
    "OddsRatioOf",
    "Probability",
    "Product",
    "Ratio",
    "Source",
    "Sum",
]
