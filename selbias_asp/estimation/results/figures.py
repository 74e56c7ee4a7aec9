"""What an estimator works out, before it is assembled into an `Estimate`."""

from collections.abc import Mapping
from typing import TypedDict

import pandas as pd

from ...data.coding import Coding
from ...text.messages import Note
from .parts import Homogeneity, Measure, Stratum, Survival, Weighting


class Figures(TypedDict, total=False):
    """Some of the fields of an `Estimate`.

    notes: the estimator's own, which follow those on the formula and the data.
    exposure, size: only where they are not those of the rows compared.
    """

    method: str
    measures: Mapping[str, Measure]
    crude: Mapping[str, Measure]
    strata: tuple[Stratum, ...]
    by_given: tuple[Stratum, ...]
    by_level: tuple[Stratum, ...]
    homogeneity: tuple[Homogeneity, ...]
    pooled_over: tuple[str, ...]
    matched_on: tuple[str, ...]
    model: str | None
    weighting: Weighting | None
    balance: pd.DataFrame | None
    overlap: pd.DataFrame | None
    survival: Survival
    notes: tuple[Note, ...]
    exposure: Coding
    size: float | None
