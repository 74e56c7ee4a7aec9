"""The terms of a regression that is fixed in advance, and its design matrix.

They are built without a formula, so no column's name is ever read as code.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ...data.columns import Column, Floats
from ...data.groups import group_rows
from ...errors import DataError
from ...text.names import shown
from .blocks import squares, whitening
from .folds import is_ordered

MOST_DESIGN_CELLS = 100_000_000
_MOST_CELLS = 250
"""Both are for cost."""
EVENTS_FOR_A_TERM = 15
KNOTS = {5: (0.05, 0.275, 0.5, 0.725, 0.95), 4: (0.05, 0.35, 0.65, 0.95), 3: (0.1, 0.5, 0.9)}
"""The quantiles of a restricted cubic spline, as in Harrell's `Hmisc`."""

Columns = Mapping[str, Column]


@dataclass(frozen=True, eq=False)
class Term:
    """A name in print, and its columns of the design matrix at any rows."""

    name: str
    at: Callable[[Columns], Floats]


def main_effect(column: Column, *, is_label: bool = False) -> Term:
    """A straight line in a number, or an indicator for each label but the first."""
    name = column.name
    if is_ordered(column) and not is_label:
        return Term(shown(name), lambda at: at[name].levels[at[name].codes][:, None])
    seen = np.flatnonzero(np.bincount(column.codes))
    require_room(len(column.codes), len(seen))
    text = f"C({shown(name)})" if len(seen) > 2 else shown(name)
    return Term(text, lambda at: (at[name].codes[:, None] == seen[1:]).astype(float))


def spline(column: Column, counts: Floats, knot_count: int) -> Term:
    """A restricted cubic spline. Its first column is the straight line."""
    name, at_level = column.name, np.bincount(column.codes, counts, len(column.levels))
    quantiles = KNOTS[knot_count]
    knots = np.unique(
        np.quantile(column.levels, quantiles, weights=at_level, method="inverted_cdf")
    )
    if len(knots) < 3:
        return main_effect(column)

    def at(columns: Columns) -> Floats:
        return _spline_basis(columns[name].levels[columns[name].codes], knots).T

    return Term(f"rcs({shown(name)}, {len(knots)})", at)


def natural_spline(column: Column, weight: Floats, width: int) -> Floats:
    """A natural cubic spline with knots at quantiles. Its first term is the straight line."""
    edge, below = 0.3 / (width + 1), np.cumsum(np.bincount(column.codes, weight))
    proportions = np.linspace(edge, 1 - edge, width + 1)
    knots = np.unique(column.levels[np.searchsorted(below, proportions * below[-1])])
    if len(knots) < 3:
        return np.asarray(column.levels[column.codes, None], dtype=float)
    powers = _spline_basis(column.levels, knots)
    # Powers are nearly collinear. Curves that are 1 at one knot and 0 at the rest are not.
    curves = np.linalg.inv(_spline_basis(knots[1:], knots))[:-1] @ powers
    return np.vstack([powers[0], curves]).take(column.codes, axis=1).T


def _spline_basis(values: Floats, knots: Floats) -> Floats:
    """A restricted cubic spline's truncated powers, as rows, with the knots scaled to 0 to 1."""
    scaled, places = ((each - knots[0]) / np.ptp(knots) for each in (values, knots[:, None]))
    beyond = np.maximum(scaled - places, 0)
    cubes = beyond * beyond * beyond  # A power is several times slower.
    curves = (cubes[:-1] - cubes[-1]) / (1 - places[:-1])
    return np.vstack([scaled, curves[:-1] - curves[-1]])


def additive_terms(columns: Columns, counts: Floats, events: float) -> list[Term]:
    """Main effects, with as many knots in each number as leave 15 events for a term.

    events: the people in the rarer class of a yes/no response, or all for a measurement.
    """
    levels = {name: len(column.pruned().levels) for name, column in columns.items()}
    numbers = [name for name in columns if is_ordered(columns[name]) and levels[name] > 2]
    others = sum(count - 1 for name, count in levels.items() if name not in numbers)
    room = events / EVENTS_FOR_A_TERM - others
    knots = next((count for count in KNOTS if (count - 1) * len(numbers) <= room), None)
    return [
        spline(column, counts, knots) if knots and name in numbers else main_effect(column)
        for name, column in columns.items()
        if levels[name] > 1
    ]


def default_terms(columns: Columns, counts: Floats, events: float) -> list[Term]:
    """`additive_terms`, with the discrete columns crossed in full if the events can bear that."""
    discrete = [name for name, column in columns.items() if not column.is_continuous]
    cells = group_rows((columns[name].codes for name in discrete), len(counts))
    if not discrete or cells.count * EVENTS_FOR_A_TERM > events or cells.count > _MOST_CELLS:
        return additive_terms(columns, counts, events)
    seen = {name: columns[name].codes[cells.first[1:]] for name in discrete}

    def at(columns: Columns) -> Floats:
        is_in = np.all([columns[name].codes[:, None] == seen[name] for name in seen], axis=0)
        return np.asarray(is_in, dtype=float)

    others = {name: column for name, column in columns.items() if name not in discrete}
    crossed = Term(" * ".join(f"C({shown(name)})" for name in discrete), at)
    return [crossed, *additive_terms(others, counts, events - cells.count * EVENTS_FOR_A_TERM)]


def require_room(rows: int, width: int) -> None:
    if rows * width > MOST_DESIGN_CELLS:
        raise DataError(
            f"A model of {width:,} terms on {rows:,} rows is too large: the limit is "
            f"{MOST_DESIGN_CELLS:,} for their product. Merge levels, or use fewer terms."
        )


class Design:
    """An intercept, and a basis of the terms' span that is orthonormal under `weight`."""

    def __init__(self, terms: Sequence[Term], columns: Columns, weight: Floats) -> None:
        self.terms = terms
        values, share = self._values(columns, len(weight)), weight / weight.sum()
        self._centre = share @ values
        values -= self._centre
        largest = np.abs(values).max(axis=0)
        self._scale = np.where(
            np.ptp(values, axis=0) > 1e-14 * np.abs(self._centre), largest, np.inf
        )
        values /= self._scale
        products = squares(values, share)
        spread = np.sqrt(products.diagonal())
        self._turn = whitening(products, 1e-11, np.where(spread > 1e-10, spread, np.inf))
        self.matrix = np.column_stack([np.ones(len(weight)), values @ self._turn])

    @property
    def text(self) -> str:
        """The right side of the model in print."""
        return " + ".join(term.name for term in self.terms if term.name) or "1"

    def _values(self, columns: Columns, rows: int) -> Floats:
        return np.hstack([np.empty((rows, 0)), *(term.at(columns) for term in self.terms)])

    def at(self, columns: Columns, rows: int) -> Floats:
        """The matrix at other rows."""
        values = (self._values(columns, rows) - self._centre) / self._scale
        return np.column_stack([np.ones(rows), values @ self._turn])
