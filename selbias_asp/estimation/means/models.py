"""Regression within groups of the pool's rows: of an outcome, or of passing a step."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ...data.columns import Column, Floats, Integers, Mask
from ...data.counts import quotient
from ...deadline import Deadline
from ...text.names import listed
from ..fitting.blocks import matrix_times, reach, transpose_times
from ..fitting.clustered_terms import default_terms
from ..fitting.formulas import formula_terms
from ..fitting.logistic import chances, fit_logistic, inverse_information
from ..fitting.refinement import Lack, missing_term
from ..fitting.terms import Term, basis, widened, written
from ..uncertainty.sampling import Sampling
from .pool import Pool

MoreTerms = Callable[[list[Term], Sequence[Column], float, Floats], list[Term]]
_MOST_REFINEMENTS = 10
_MOST_PRINTED = 4
_FURTHEST_PREDICTION = 0.5
"""How far beyond the responses' range a linear model may predict, as a share of that range."""
_SURPRISING = 0.1
_ROWS_FOR_A_START = 5000
_SETTLED_IN_A_LARGE_STUDY = 0.1
_PENALTY = 2.0
"""Shrinks a logistic model in proportion to its terms for each event."""


@dataclass(frozen=True, eq=False)
class Prediction:
    """Every array has a place for each row of the pool.

    find_leverage: of one person in the row, or a way to find it, as it is costly.
    pull: turns derivatives by each row's prediction into derivatives by each row's response.
    """

    predicted: Floats
    find_leverage: Floats | Callable[[], Floats]
    pull: Callable[[Floats], Floats]

    @cached_property
    def leverage(self) -> Floats:
        return self.find_leverage() if callable(self.find_leverage) else self.find_leverage


class CellMeans:
    """The saturated model: the mean of the `fitted` rows at each combination of levels."""

    def __init__(self, pool: Pool, names: Sequence[str], fitted: Mask) -> None:
        self.pool, self.fitted, self.cells = pool, fitted, pool.groups(names)

    def lines(self, name: str) -> list[str]:
        return []

    def fit(self, response: Floats, mass: Floats) -> Prediction:
        cells, mass = self.cells, mass * self.fitted
        part = quotient(mass, cells.spread(mass))
        return Prediction(
            cells.spread(part * response),
            part / self.pool.people,
            lambda by_prediction: part * cells.spread(by_prediction),
        )


@dataclass(eq=False)
class _Piece:
    """One group's model. Its first `size` rows are fitted, and the rest are only predicted."""

    rows: Integers
    size: int
    design: Floats
    events: float
    text: str
    start: Floats | None = None


@dataclass(frozen=True, eq=False)
class _Solution:
    """A piece's mean in each of its rows, and the mean's slope in the linear predictor.

    inverse: the inverse information.
    coefficients: of a logistic model.
    """

    piece: _Piece
    mean: Floats
    slope: Floats
    inverse: Floats
    coefficients: Floats | None = None


@dataclass(eq=False)
class Regression:
    """A logistic or linear model in each group of `within`, with terms in `names`.

    The first fit chooses the terms, and later fits keep them. A `formula` is fitted as written.
    gives_weights: its chances will divide, so an unlikely response must be surely unlikely.
    more_terms: revises the default terms, given also the columns, the events and each row's mass.
    """

    pool: Pool
    names: Sequence[str]
    within: Sequence[str]
    fitted: Mask
    predicted: Mask
    is_logistic: bool
    formula: str | None
    deadline: Deadline
    gives_weights: bool = False
    more_terms: MoreTerms | None = None
    _pieces: list[_Piece] = field(default_factory=list)

    def lines(self, name: str) -> list[str]:
        """The models of `name` in print, as far as the first few groups."""
        lines = []
        for piece in self._pieces[:_MOST_PRINTED]:
            at = self.pool.describe(piece.rows[0], self.within)
            lines.append(f"{name}{f' at {at}' if at else ''} ~ {piece.text}")
        if more := len(self._pieces[_MOST_PRINTED:]):
            lines.append(f"{name}: likewise at {more:,} more levels of {listed(self.within)}")
        return lines

    def fit(self, response: Floats, mass: Floats) -> Prediction:
        if self._pieces:
            solved = [self._solve(piece, response, mass) for piece in self._pieces]
        else:
            solved = [self._choose(rows, response, mass) for rows in self._groups()]
            self._pieces = [each.piece for each in solved]
        predicted = np.zeros(len(self.pool))
        for each in solved:
            predicted[each.piece.rows] = each.mean

        def leverage() -> Floats:
            of_mass = np.zeros(len(self.pool))
            for each in solved:
                self.deadline.check()
                rows, size, design = each.piece.rows, each.piece.size, each.piece.design
                of_mass[rows[:size]] = each.slope[:size] * reach(design[:size], each.inverse)
            return of_mass * mass / self.pool.people

        def pull(by_prediction: Floats) -> Floats:
            by_response = np.zeros(len(self.pool))
            for each in solved:
                self.deadline.check()
                rows, size, design = each.piece.rows, each.piece.size, each.piece.design
                if (pulled := by_prediction[rows]).any():
                    direction = each.inverse @ transpose_times(design, pulled * each.slope)
                    by_response[rows[:size]] = matrix_times(design[:size], direction)
            return by_response * mass

        return Prediction(predicted, leverage, pull)

    def _groups(self) -> list[Integers]:
        """Each group's rows, the fitted first."""
        rows = np.flatnonzero(self.fitted | self.predicted)
        of = self.pool.groups(self.within).of[rows]
        order = np.lexsort((~self.fitted[rows], of))
        groups = np.split(rows[order], np.flatnonzero(np.diff(of[order])) + 1)
        return [group for group in groups if self.fitted[group[:1]].any()]

    def _solve(self, piece: _Piece, response: Floats, mass: Floats) -> _Solution:
        self.deadline.check()
        own, design = piece.rows[: piece.size], piece.design[: piece.size]
        everyone, width = response[piece.rows], design.shape[1]
        response, mass = everyone[: piece.size], mass[own]
        if not self.is_logistic or np.ptp(response) == 0 or not mass.any():
            return _least_squares(piece, response, mass)
        penalty, person = np.zeros(width), mass @ (mass / self.pool.people[own]) / mass.sum()
        if self.formula is None:
            penalty[1:] = _PENALTY * person * width / max(piece.events, 1)
        # Newton's steps are costly in a large study, so a part of its rows takes the first few.
        stride = piece.size // _ROWS_FOR_A_START
        is_large = stride > 2 and self.formula is None
        start = piece.start
        if start is None:
            odds = (mass @ response + 1e-9) / (mass @ (1 - response) + 1e-9)
            start = np.append(np.log(odds), np.zeros(width - 1))
            if is_large and (stride := min(stride, 12, int(piece.events / 10 / width))) > 2:
                part = design[::stride].astype(float, order="F"), response[::stride], mass[::stride]
                start = fit_logistic(
                    *part, self.deadline, penalty=person, start=start, tolerance=person
                ).coefficients
        tolerance = is_large * _SETTLED_IN_A_LARGE_STUDY * person
        fit = fit_logistic(
            design, response, mass, self.deadline, penalty=penalty, start=start, tolerance=tolerance
        )
        others = chances(matrix_times(piece.design[piece.size :], fit.coefficients))
        mean = np.append(fit.chance, others)
        solved = _Solution(piece, mean, mean * (1 - mean), fit.inverse, fit.coefficients)
        if self.gives_weights and self.formula is None:
            _damp_surprises(solved, fit.coefficients, everyone, person)
        return solved

    def _choose(self, rows: Integers, response: Floats, mass: Floats) -> _Solution:
        """Start from the default terms, and add those on which the fit leaves an imbalance."""
        size = int(self.fitted[rows].sum())
        own = [each[rows[:size]] for each in (response, mass, self.pool.people)]
        events = _events(*own)
        columns = [self.pool.columns[name].take(rows).pruned() for name in self.names]
        counted = self.pool.mass[rows] * self.fitted[rows]
        padded = np.append(own[1], np.zeros(len(rows) - size)) + 1e-30 * counted
        self.deadline.check()
        survey = self.pool.survey and self.pool.survey.take(rows)
        sampling = None if survey is None else Sampling(own[2], survey.take(np.arange(size)))
        if self.formula is not None:
            terms = formula_terms(columns, self.formula)
        else:
            terms = (
                default_terms(columns, events, counted, survey, is_refined=True) if events else []
            )
            if self.more_terms and events:
                terms = self.more_terms(terms, columns, events, counted)
        self.deadline.check()
        design = basis(terms, padded, is_compact=self.formula is None)
        terms = list(map(_name_alone, terms))
        solved = self._solve(_Piece(rows, size, design, events, written(terms)), response, mass)
        for _ in range(_MOST_REFINEMENTS if self.formula is None and events else 0):
            if (lack := _lack(solved, *own)) is None:
                break
            lack = replace(lack, sampling=sampling)
            term = missing_term(columns, counted, lack, terms, self.deadline)
            if term is None:
                break
            design, start = widened(design, [term], padded, is_compact=True), solved.coefficients
            terms.append(_name_alone(term))
            if start is not None:
                start = np.append(start, np.zeros(design.shape[1] - len(start)))
            piece = _Piece(rows, size, design, events, written(terms), start)
            solved = self._solve(piece, response, mass)
        solved.piece.start = solved.coefficients
        return solved


def _least_squares(piece: _Piece, response: Floats, mass: Floats) -> _Solution:
    design, centre = piece.design[: piece.size], response[0]
    inverse = inverse_information(design, mass, 1e-12 * (mass.sum() or 1))
    mean = centre + matrix_times(
        piece.design, inverse @ transpose_times(design, mass * (response - centre))
    )
    # A row far from all the fitted ones could otherwise be given any value at all.
    margin = _FURTHEST_PREDICTION * np.ptp(response)
    bounded = np.clip(mean, response.min() - margin, response.max() + margin)
    return _Solution(piece, bounded, (bounded == mean).astype(float), inverse)


def _damp_surprises(
    solved: _Solution, coefficients: Floats, response: Floats, person: float
) -> None:
    """A fitted log odds with a standard error above 1 could give one person any weight.

    Where the response was unlikely, its distance from the average is divided by that error.
    """
    rows = np.flatnonzero(np.abs(response - solved.mean) > 1 - _SURPRISING)
    far, average = solved.piece.design[rows], coefficients[0]
    distance = matrix_times(far, coefficients) - average
    is_outward = (distance > 0) == (solved.mean[rows] > 0.5)
    damping = np.maximum(is_outward * person * reach(far, solved.inverse), 1) ** -0.5
    solved.mean[rows] = chance = chances(average + damping * distance)
    solved.slope[rows] = damping * chance * (1 - chance)


def _name_alone(term: Term) -> Term:
    """Frees the values, once the design holds them."""
    return Term(term.name, np.empty((0, term.width)))


def _lack(solved: _Solution, response: Floats, mass: Floats, people: Floats) -> Lack | None:
    """What a fit leaves over in its own rows, unless that is only rounding."""
    piece, mean = solved.piece, solved.mean[: len(mass)]
    residual, weight = mass * (response - mean), mass * solved.slope[: len(mass)]
    # Squared residuals alone find too much among few events, and the model's variance alone too
    # much where the spread is uneven.
    seen = residual**2 / people
    expected = weight * _weight_of_a_surprise(response, mean, mass, people)
    spread = (response - mass @ response / mass.sum()) ** 2
    if seen.sum() <= expected @ (1e-20 * response**2 + 1e-11 * spread):
        return None
    variance = (seen + expected * seen.sum() / expected.sum()) / 2
    classes = people * (response == [[0], [1]]) if _is_yes_no(response) else people[None]
    design = piece.design[: len(mass)]
    return Lack(design, residual, weight, solved.inverse, variance, classes.T, piece.events)


def _is_yes_no(response: Floats) -> bool:
    return bool(((response == 0) | (response == 1)).all())


def _weight_of_a_surprise(response: Floats, mean: Floats, mass: Floats, people: Floats) -> Floats:
    """A person's weight in each row's variance, which comes from the less likely response.

    Where cases weigh far less than controls, a run of cases may only lack its one heavy control.
    """
    weight, is_one = mass / people, response == 1
    if not _is_yes_no(response):
        return weight
    one, zero = (mass[rows] @ weight[rows] / mass[rows].sum() for rows in (is_one, ~is_one))
    return (1 - mean) * float(one) + mean * float(zero)


def _events(response: Floats, mass: Floats, people: Floats) -> float:
    """The effective size of the rarer class; for other responses, half that of all the rows."""

    def effective(rows: Mask) -> float:
        return float(quotient(mass[rows].sum() ** 2, (mass[rows] ** 2 / people[rows]).sum()))

    if np.ptp(response) == 0:
        return 0
    if _is_yes_no(response):
        return min(effective(response == 0), effective(response == 1))
    return effective(mass > 0) / 2
