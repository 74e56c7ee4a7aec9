"""One test of conditional independence, for columns of any type.

It is the generalised covariance measure (Shah & Peters 2020), on a few functions of each column.
The products of two residuals have mean zero if either regression is right.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from ...data.cells import Cells
from ...data.columns import Column, Floats
from ...errors import DataError
from ...model.implications import Shape
from ...text.messages import Note
from ...text.names import listed, shown
from ..fitting.terms import interactions, is_ordered
from ..uncertainty.sampling import Sampling
from .residuals import Smoother, local_fit, polynomials, smooth_fit, with_own_curves

_FEWEST_PEOPLE = 20
_FEWEST_AT_A_LEVEL = 5
_MOST_LEVELS = 12
_WORTH_A_SECOND_LOOK = 0.05
_SHAPES_BY_DEGREE: tuple[Shape, ...] = ("positive", "curved", "curved")


@dataclass(frozen=True)
class Dependence:
    p_value: float
    size: float
    shape: Shape


@dataclass(frozen=True, eq=False)
class _Features:
    """Bounded functions of a column. The first is its rank, or its commonest contrast."""

    values: Floats
    shapes: Sequence[Shape]
    balance: Floats
    """For an indicator, its standard deviation as a share of that of an even split; or else 1."""


def dependence(cells: Cells, first: str, second: str, given: Sequence[str]) -> Dependence | Note:
    """How far two columns depend on each other given some others, or why that cannot be told."""
    names = [first, second, *given]
    if cells.kind == "counts" and not any(cells.columns[name].is_continuous for name in names):
        cells = cells.merged(names)
    ends = [cells.columns[name].pruned() for name in (first, second)]
    held = [c for name in given if len((c := cells.columns[name].pruned()).levels) > 1]
    size = cells.effective_size or 0
    if size < _FEWEST_PEOPLE:
        return Note("too-few", f"It takes at least {_FEWEST_PEOPLE} people.")
    features = [_features(column, cells, size) for column in ends]
    for column, each in zip(ends, features, strict=True):
        if not each.shapes:
            words = f"Too few people differ in {shown(column.name)}, or too few share a level."
            return Note("too-few", words, node=column.name)
    leads = np.column_stack([each.values[:, 0] for each in features])
    try:
        smooth = smooth_fit(cells, held, size)
    except DataError as error:
        return Note("too-large", str(error))
    fit = with_own_curves(smooth, leads, size) if len(held) > 1 else smooth
    found = _measured(cells, fit, *features)
    if found is None:
        words = (
            f"Among people alike in {listed(given, most=6)}, too few differ in both "
            f"{listed([first, second])}."
        )
        return Note("too-few", words)
    if found.p_value > _WORTH_A_SECOND_LOOK or not smooth.design.shape[1]:
        return found
    # A bend that both fits miss looks like dependence. A true one outlasts a closer fit.
    local = _measured(cells, local_fit(cells, held, smooth, leads), *features) or found
    return replace(local, p_value=max(local.p_value, found.p_value))


def _features(column: Column, cells: Cells, size: float) -> _Features:
    people = np.bincount(column.codes, cells.people)
    parts: list[Floats] = []
    shapes: list[Shape] = []
    if is_ordered(column) and people.sum() - people.max() >= _FEWEST_AT_A_LEVEL:
        degree = 1 if not column.is_continuous else 2 if size < 1000 else 3
        parts += [*polynomials(column, cells.mass, degree).T]
        shapes += _SHAPES_BY_DEGREE[:degree]
    levels = np.zeros(0, dtype=np.intp)
    if len(people) == 2 and people.min() >= _FEWEST_AT_A_LEVEL:
        levels = np.ones(1, dtype=np.intp)
        shapes.append("positive" if column.is_numeric else "by level")
    elif len(people) > 2 and not column.is_continuous:
        most = min(_MOST_LEVELS, max(3, int(size**0.5 / 4)))
        levels = np.argsort(-people, kind="stable")[:most]
        levels = levels[np.minimum(people, people.sum() - people)[levels] >= _FEWEST_AT_A_LEVEL]
        shapes += ["by level" for _ in levels]
    shares = np.bincount(column.codes, cells.mass)[levels] / cells.mass.sum()
    balance = np.append(np.ones(len(parts)), 2 * np.sqrt(shares * (1 - shares)))
    parts += [1.0 * (column.codes == level) for level in levels]
    return _Features(np.reshape(parts, (-1, len(cells))).T, shapes, balance)


def _measured(
    cells: Cells, fit: Smoother, first: _Features, second: _Features
) -> Dependence | None:
    """None if the fit leaves too little to compare."""
    mass, kept = cells.mass, 1 - fit.leverage(cells).clip(max=1 - 1e-9)
    left = [_residuals(fit, each.values) for each in (first, second)]
    one, other = (_orthonormal(each, mass) for each in left)
    if not one.size or not other.size or cells.people @ kept < _FEWEST_PEOPLE / 2:
        return None
    products = interactions(one, other)
    # The products' own spread misses a rare combination that happens to be absent, and the product
    # of the two spreads rests on a model. The larger of them is safe.
    spreads = [(each**2 / kept[:, None]) for each in (one, other)]
    expected = interactions(*((each - fit.residuals(each)).clip(0) for each in spreads))
    scaled = products * np.sqrt(cells.squares / kept)[:, None]
    seen = scaled.T @ scaled
    variances = np.maximum(np.diag(seen), (cells.squares * kept) @ expected)
    if not (is_used := variances > 1e-9 * cells.squares.sum()).any():
        return None
    errors = np.sqrt(variances[is_used])
    statistic = float((((mass @ products)[is_used] / errors) ** 2).sum())
    correlation = seen[is_used][:, is_used] / np.outer(errors, errors)
    np.fill_diagonal(correlation, 1)
    stretch = (correlation**2).sum() / len(errors)  # Satterthwaite's
    p_value = float(special.chdtrc(len(errors) / stretch, statistic / stretch))
    if cells.survey:
        influence = products[:, is_used] * (mass / cells.people / np.sqrt(kept))[:, None] / errors
        p_value = max(p_value, Sampling(cells.people, cells.survey).p_value(statistic, influence))
    return Dependence(p_value, *_strongest(mass, left, first, second))


def _residuals(fit: Smoother, values: Floats) -> Floats:
    """Each of unit variance, or zero if the fit leaves only rounding."""
    left, weight = fit.residuals(values), fit.mass / fit.mass.sum()
    variances = weight @ left**2
    is_left = variances > 1e-10 * (weight @ values**2)
    scaled: Floats = left / np.sqrt(np.where(is_left, variances, np.inf))
    return scaled


def _orthonormal(values: Floats, mass: Floats) -> Floats:
    """What each column adds to those before it."""
    weight, found = mass / mass.sum(), np.zeros((len(mass), 0))
    for column in values.T:
        new = column - found @ ((weight * column) @ found)
        if (variance := weight @ new**2) > 1e-6:
            found = np.column_stack([found, new / np.sqrt(variance)])
    return found


def _strongest(
    mass: Floats, left: Sequence[Floats], first: _Features, second: _Features
) -> tuple[float, Shape]:
    correlations = (left[0].T * mass) @ left[1] / mass.sum()
    one, other = np.unravel_index(np.abs(correlations).argmax(), correlations.shape)
    r, balance = correlations[one, other], first.balance[one] * second.balance[other]
    size = float(abs(r) / np.sqrt(r**2 + max(1 - r**2, 0) * balance**2))
    shapes = (first.shapes[one], second.shapes[other])
    if "by level" in shapes:
        return size, "by level"
    return size, "curved" if "curved" in shapes else "positive" if r > 0 else "negative"
