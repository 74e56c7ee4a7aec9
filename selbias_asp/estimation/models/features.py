"""The learner's inputs, and the blocks of terms that it tries, each screened by its score.

Terms are built without a formula, so no column's name is ever read as code.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property, lru_cache
from itertools import combinations_with_replacement
from typing import Any

import numpy as np
from pandas.util import hash_array
from scipy.special import ndtri

from ...data.columns import Column, Floats, Integers, Mask
from ...data.counts import quotient
from .folds import is_ordered

KNOTS = 20
"""Of a linear spline, at quantiles."""
MOST_TERMS = 250
"""In one block, for cost."""
MOST_INDICATORS = 30
"""A label with more levels gets a shrunken intercept for each, and enters no product."""
_MOST_FACTORS = 50
"""Products are of at most so many inputs, for cost: those with the largest main effects."""
_SCREEN = 0.05
"""The probability that any term of a block stands out by chance (Bonferroni)."""
_BINS = 32
_MOST_CUTS = 2_000
"""A step is tried at so many quantiles, for cost."""
_FARTHEST_FACTOR = 3
"""In standard deviations, so that one far row cannot take over a product."""


class Encoding:
    """How columns become inputs: numbers over two standard deviations (Gelman 2008), and labels
    as centred indicators. The first `exposures` columns are exposures.
    """

    def __init__(self, columns: Sequence[Column], training: Integers, exposures: int) -> None:
        self.columns = columns
        self.wide: list[int] = []
        self.inputs: list[tuple[int, Floats]] = []
        """Each input's column, and its value at each level."""
        for place, column in enumerate(columns):
            counts = np.bincount(column.codes[training], minlength=len(column.levels))
            seen, shares = np.flatnonzero(counts > 0), counts / counts.sum()
            if len(seen) < 2:
                continue
            if is_ordered(column):
                values = column.levels / np.abs(column.levels[seen]).max()
                values = values - shares @ values
                self.inputs.append((place, values / (2 * np.sqrt(shares @ values**2))))
            elif len(seen) > MOST_INDICATORS:
                self.wide.append(place)
            else:
                for level in seen[len(seen) == 2 :]:
                    self.inputs.append((place, (np.arange(len(counts)) == level) - shares[level]))
        self.source = np.array([place for place, _ in self.inputs], dtype=np.intp)
        self.is_exposure = self.source < exposures
        self.is_number = np.array([is_ordered(columns[at]) for at in self.source], dtype=bool)


@dataclass(eq=False)
class Points:
    """Some rows, as each column's codes. The values of terms are kept once they are worked out."""

    encoding: Encoding
    codes: list[Integers]
    size: int
    _known: dict[object, Any] = field(default_factory=dict)

    @cached_property
    def inputs(self) -> Floats:
        """Like every design here, it has a row for each term and a column for each row."""
        values = np.empty((len(self.encoding.inputs), self.size))
        for row, (place, at_level) in zip(values, self.encoding.inputs, strict=True):
            row[:] = at_level[self.codes[place]]
        return values

    @cached_property
    def spreads(self) -> Floats:
        return np.asarray(self.inputs.std(axis=1))

    @cached_property
    def factors(self) -> Floats:
        return (2 * self.inputs).clip(-_FARTHEST_FACTOR, _FARTHEST_FACTOR)

    def values(self, term: Callable[..., Any], *arguments: range) -> Any:
        if (key := (term, arguments)) not in self._known:
            self._known[key] = term(self, *arguments)
        return self._known[key]

    def forget(self) -> None:
        """Terms refer back to their training rows, so their values would outlive the fit."""
        self._known.clear()


Terms = Callable[[Points], Floats]
FoldTerms = Callable[[Points, range], Floats]
"""Terms that differ from fold to fold. Their values have a first axis for these folds."""
Keys = Callable[[Points], Any]
"""A label for each row. Each label gets an intercept."""


@dataclass(frozen=True, eq=False)
class Block:
    """Some terms, and the inputs of each whose score stood out."""

    terms: Terms
    standing_out: tuple[tuple[int, ...], ...] = ()


@dataclass(frozen=True, eq=False)
class Score:
    """Each training row's weighted out-of-fold residual, and the variance of that."""

    residual: Floats
    variance: Floats


def _at_quantiles(ordered: Floats, count: int) -> tuple[Floats, Mask]:
    """Along the last axis: values at equal steps in rank, and which are below the next."""
    places = np.arange(1, count + 2) * ordered.shape[-1] // (count + 1)
    found = ordered.take(places, axis=-1, mode="clip")
    return found[..., :-1], found[..., :-1] < found[..., 1:]


def quantiles(values: Floats, count: int) -> Floats:
    """At most `count` distinct values, at equal steps in rank, and all below the largest."""
    found, is_distinct = _at_quantiles(np.sort(values), count)
    return found[is_distinct]


def _median(ordered: Floats) -> Any:
    """Along the last axis, which is sorted."""
    size = ordered.shape[-1]
    return (ordered[..., (size - 1) // 2] + ordered[..., size // 2]) / 2


def spline_knots(values: Floats, count: int) -> tuple[Floats, Floats]:
    """For each row of values, a linear spline's knots, and its hinges' slopes: 0 for a repeat."""
    ordered = np.sort(values)
    knots, is_distinct = _at_quantiles(ordered, count)
    # Each hinge opens towards the nearer end, so that a penalty leaves the middle's slope alone.
    signs = np.where(knots < _median(ordered)[:, None], -1, 1)
    return knots, quotient(signs * is_distinct, 2 * values.std(axis=1, keepdims=True))


def hinges(values: Floats, knots: Floats, slopes: Floats) -> Floats:
    lines = values - knots[..., None]
    lines *= slopes[..., None]
    return np.maximum(lines, 0, out=lines)


def main_effects(rows: Points) -> Floats:
    return rows.inputs


def _screened(size: Floats, spread: Floats, tests: int) -> Iterator[tuple[Integers, bool]]:
    """The candidates whose score stands out, and then the others, if together they show any.

    size: each candidate's largest standardised score, of `tests` in all.
    spread: for each candidate, scores that are standard normal if it adds nothing.
    """
    if not len(size):
        return
    order = np.argsort(-size, kind="stable")
    count = min(np.count_nonzero(size > -ndtri(_SCREEN / 2 / tests)), MOST_TERMS)
    if count:
        yield np.sort(order[:count]), True
    others = spread[order[count:]]
    if 0 < len(others) <= MOST_TERMS and (others**2).mean() > 1 + np.sqrt(2 / others.size):
        yield np.sort(order[count:]), False


def splines(rows: Points, score: Score) -> Iterator[Block]:
    """Splines in the numbers. Their scores are those of bins, and of cosines in the rank."""
    numbers, waves = np.flatnonzero(rows.encoding.is_number), np.arange(1, _BINS // 2 + 1)
    totals = np.zeros((3, len(numbers), _BINS))
    for k, values in enumerate(rows.inputs[numbers]):
        bins = np.searchsorted(quantiles(values, _BINS - 1), values)
        totals[:, k] = [np.bincount(bins, w, _BINS) for w in (None, score.residual, score.variance)]
    counts, residual, variance = totals
    cosines = np.cos(np.pi * waves[:, None, None] * (counts.cumsum(1) - counts / 2) / rows.size)
    smooth = quotient((cosines * residual).sum(2), np.sqrt((cosines**2 * variance).sum(2))).T
    scores = np.hstack([smooth, quotient(residual, np.sqrt(variance))])
    size, spread = np.abs(scores).max(axis=1), smooth[:, 1:3]
    for chosen, stand_out in _screened(size, spread, len(numbers) * (_BINS + len(waves))):
        inputs = numbers[chosen]
        yield Block(_splines_in(rows, inputs), tuple(zip(inputs)) if stand_out else ())


def _splines_in(training: Points, inputs: Integers) -> Terms:
    count = int(np.clip(min(MOST_TERMS, training.size) // 2 // len(inputs), 1, KNOTS))
    knots, slopes = spline_knots(training.inputs[inputs], count)
    used = np.nonzero(slopes)
    return lambda rows: hinges(rows.inputs[inputs[used[0]]], knots[used], slopes[used])


def products(
    rows: Points, score: Score, strength: Floats, order: int, *, with_exposure: bool = False
) -> Iterator[Block]:
    """Products of two or three inputs. `strength` is each input's main effect."""
    encoding = rows.encoding
    strongest = np.lexsort((-strength, ~encoding.is_exposure))[:_MOST_FACTORS]
    inputs = np.sort(strongest)
    if len(inputs) == 0 or (with_exposure and not encoding.is_exposure.any()):
        return
    factors = rows.factors[inputs].astype(np.float32)
    scale = np.sqrt(score.variance.mean()) or 1
    residual = (score.residual / scale).astype(np.float32)
    variance = (score.variance / scale**2).astype(np.float32)

    def sums(factors: Any, weight: Any) -> Any:
        """Of each product of factors, weighted. Only those in rising order are worked out."""
        if order == 2:
            return (factors * weight) @ factors.T
        found = np.zeros((len(factors),) * 3)
        for k, first in enumerate(factors):
            found[k, k:, k:] = (factors[k:] * (weight * first)) @ factors[k:].T
        return found

    places = _combinations(len(inputs), order)
    totals, variances = sums(factors, residual)[*places], sums(factors**2, variance)[*places]
    sets, scores = inputs[places], quotient(totals, np.sqrt(variances))
    # A product of a label's indicators is a main effect again.
    is_repeat = (np.diff(encoding.source[sets], axis=0) == 0) & ~encoding.is_number[sets[1:]]
    is_new = ~is_repeat.any(axis=0)
    if order == 2:
        is_new &= encoding.is_exposure[sets[0]] == with_exposure
    sets, scores = sets[:, is_new], scores[is_new]
    for chosen, stand_out in _screened(np.abs(scores), scores, len(scores)):
        own = sets[:, chosen]
        yield Block(_products_of(own), tuple(zip(*own, strict=True)) if stand_out else ())


@cache
def _combinations(count: int, order: int) -> Integers:
    return np.array(list(combinations_with_replacement(range(count), order))).T


def _products_of(sets: Integers) -> Terms:
    def terms(rows: Points) -> Floats:
        product: Floats = rows.factors[sets[0]] / 2
        for inputs in sets[1:]:
            product *= rows.factors[inputs]
        return product

    return terms


def steps(
    rows: Points, pairs: Sequence[tuple[int, ...]], score: Floats, curvature: Floats
) -> FoldTerms:
    """A step in each input of a pair, and their product (after Lou et al. 2013).

    A greedy tree cannot see such an interaction. Each fold's cuts start at the medians, and each
    moves in turn to where the four cells best explain that fold's `score`. An input that is paired
    with itself gets two steps.
    """

    def explained(sums: Any) -> Any:
        """By the two sides of each cut, from running sums of the score and of the curvature."""
        return sum(side.real**2 / (side.imag + 1) for side in (sums, sums[:, -1:] - sums))

    @lru_cache(maxsize=4)
    def sorted_by(at: int) -> tuple[Integers, Floats, Integers, Any]:
        """The rows' order, the candidate cuts, where each run of rows starts, and `both`."""
        order = np.argsort(rows.inputs[at])
        candidates = quantiles(ordered := rows.inputs[at, order], min(_MOST_CUTS, rows.size))
        starts = np.append(0, np.searchsorted(ordered, candidates, side="right"))
        return order, candidates, starts, both.take(order, axis=1)

    def best_cuts(at: int, is_above: Mask) -> Floats:
        """Each fold's, if the other input is above its own cut in these rows."""
        order, candidates, starts, slopes = sorted_by(at)
        every, above = (
            np.add.reduceat(each, starts, axis=1).cumsum(1)
            for each in (slopes, slopes * is_above.take(order, axis=1))
        )
        gain = explained(above) + explained(every - above)
        return np.asarray(candidates[gain[:, :-1].argmax(axis=1)])

    # As one complex number, both are summed in the time of one.
    both, cuts = score + 1j * curvature, np.empty((len(pairs), 2, len(score)))
    for pair, own in zip(pairs, cuts, strict=True):
        own[:] = [[_median(rows.inputs[at, sorted_by(at)[0]])] for at in pair]
        for moved in (0, 1, 0, 1):
            is_above = rows.inputs[pair[1 - moved]] > own[1 - moved][:, None]
            own[moved] = best_cuts(pair[moved], is_above)

    def terms(rows: Points, folds: range) -> Floats:
        one, other = (
            (rows.inputs[at] > own[folds, :, None]) - 0.5
            for at, own in zip(np.array(pairs).T, cuts.transpose(1, 2, 0), strict=True)
        )
        return np.concatenate([one, other, 2 * one * other], axis=1)

    return terms


def labels_of(*places: int) -> Keys:
    """The combination of these columns' levels."""

    def keys(rows: Points) -> Any:
        key: Any = rows.codes[places[0]]
        for place in places[1:]:
            key = hash_array(key) + rows.codes[place].astype(np.uint64)
        return key

    return keys


def whole_numbers(rows: Points) -> Iterator[Keys]:
    """Whole numbers may be codes, for which no curve is right."""
    encoding = rows.encoding
    for place in encoding.source[encoding.is_number]:
        levels = encoding.columns[place].levels
        if np.array_equal(levels, levels.round()):
            yield labels_of(place)


def cells(rows: Points) -> Iterator[Keys]:
    """Every combination of the discrete columns: the saturated model, shrunk."""
    encoding = rows.encoding
    discrete = [at for at in np.unique(encoding.source) if not encoding.columns[at].is_continuous]
    if len(discrete) > 1:
        yield labels_of(*discrete)
