"""One ridge regression for each fold, linear or logistic, grown by whole blocks of terms.

The held-out loss picks each block's penalty, and a block stays only if it lowers that loss by a
standard error. The splits of a small study are fitted side by side: they try the same blocks, but
each makes its own choices, so that their mean is steadier than any one.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np
from scipy.special import expit, logit

from ...data.columns import Floats, Integers
from ...deadline import Deadline
from . import features
from .features import KNOTS, Block, FoldTerms, Keys, Points, Score, Terms
from .folds import FOLDS

PENALTIES = 4.0 ** np.arange(-3, 7)
_NEWTON_STEPS = 8
_SETTLED = 0.5
"""A change in the held-out log likelihood at which a fit ends."""
_STALE = 0.05
"""The Gram matrices are kept until the curvature has moved by this share."""
_LARGEST_LINK = 700
"""Its exponential is still finite."""
_LEFT_OUT = 1e30
"""The penalty of a block in a split that did not keep it."""
Step = Callable[[Integers], Any]
"""From each split's place in the grid of penalties, or -1 to leave the block out, to the fit."""


@dataclass(frozen=True, eq=False)
class Training:
    """The rows to learn from, in the order of the first split's folds.

    weight: sums to the effective sample size.
    fold: each row's in each split. Elsewhere the folds are numbered on, from split to split.
    cluster: numbered from 0, or None. A row in no cluster holds `counts` independent people.
    """

    rows: Points
    response: Floats
    weight: Floats
    counts: Floats
    fold: Integers
    cluster: Integers | None
    is_logistic: bool
    deadline: Deadline

    @cached_property
    def folds(self) -> range:
        return range(FOLDS * len(self.fold))

    @cached_property
    def members(self) -> list[Any]:
        """Each fold's rows. The first split's are slices, which copy nothing."""
        ends = pairwise(np.searchsorted(self.fold[0], range(FOLDS + 1)))
        return [*(slice(*each) for each in ends), *map(np.flatnonzero, ~self.trains[FOLDS:])]

    def parts(self, values: Floats) -> list[Floats]:
        """Terms' values in each fold's own rows."""
        by_fold = values if values.ndim == 3 else [values] * len(self.folds)
        return [
            each[:, rows] if isinstance(rows, slice) else each.take(rows, axis=1)
            for each, rows in zip(by_fold, self.members, strict=True)
        ]

    @cached_property
    def trains(self) -> Any:
        """For each fold, the rows to which its model is fitted."""
        return (self.fold[:, None] != np.arange(FOLDS)[:, None]).reshape(len(self.folds), -1)

    def held_out(self, by_fold: Any) -> Floats:
        """For each split, each row's value in its own fold's model."""
        return np.asarray(by_fold.take(self._own_places))

    @cached_property
    def _own_places(self) -> Integers:
        return np.ravel_multi_index((self.own_fold, np.arange(self.rows.size)), self.trains.shape)

    @cached_property
    def own_fold(self) -> Integers:
        return self.fold + np.arange(0, len(self.folds), FOLDS)[:, None]

    def mean(self, link: Floats) -> Floats:
        return expit(link) if self.is_logistic else link

    def variance(self, mean: Floats) -> Floats:
        return mean * (1 - mean) if self.is_logistic else np.ones_like(mean)

    def loss(self, link: Floats, rows: slice = slice(None)) -> Floats:
        if not self.is_logistic:
            return (self.response[rows] - link) ** 2 / 2
        link = np.minimum(link, _LARGEST_LINK)
        return np.asarray(np.log(1 + np.exp(link)) - self.response[rows] * link)

    def improves(self, before: Floats, after: Floats, errors: float = 1) -> bool:
        """Whether the loss falls by more than so many standard errors of its fall."""
        gain = before - after
        parts = self.weight * (gain - gain @ self.weight / self.weight.sum()) / np.sqrt(self.counts)
        parts = parts if self.cluster is None else np.bincount(self.cluster, parts)
        return bool(gain @ self.weight > errors * np.linalg.norm(parts) + 1e-12 * self.weight.sum())


@dataclass(frozen=True, eq=False)
class _ByFold:
    at: FoldTerms


def _values(terms: Terms | _ByFold, rows: Points, folds: range) -> Any:
    return rows.values(terms.at, folds) if isinstance(terms, _ByFold) else rows.values(terms)


class _Information:
    """Each fold's Gram matrix at one curvature, which the folds share. Its blocks are kept."""

    def __init__(self, data: Training, curvature: Floats) -> None:
        self.data, self.curvature = data, curvature
        self._known: dict[tuple[Terms | _ByFold, ...], Floats] = {}

    def gram(self, terms: tuple[Terms | _ByFold, ...]) -> Floats:
        if not terms:
            return np.empty((len(self.data.folds), 0, 0))
        if terms not in self._known:
            older, data = self.gram(terms[:-1]), self.data
            new = _values(terms[-1], data.rows, data.folds)
            weighted = new * (self.curvature * (data.trains[:, None] if new.ndim == 3 else 1))
            across = np.concatenate([self._across(weighted, each) for each in terms], axis=2)
            top = np.concatenate([older, across[..., : older.shape[1]].mT], axis=2)
            self._known[terms] = np.concatenate([top, across], axis=1)
        return self._known[terms]

    def _across(self, weighted: Floats, terms: Terms | _ByFold) -> Floats:
        data = self.data
        values = _values(terms, data.rows, data.folds)
        if weighted.ndim == 3:
            if values.ndim == 3:
                return np.asarray(weighted @ values.mT)
            # One tall product is far quicker than one for each fold.
            tall = weighted.reshape(-1, weighted.shape[2]) @ values.T
            return np.asarray(tall.reshape(*weighted.shape[:2], len(values)))
        if values.ndim == 3:
            return np.asarray(weighted @ (values * data.trains[:, None]).mT)
        # A fold's sum is the total less the part of its own rows.
        pairs = zip(data.parts(weighted), data.parts(values), strict=True)
        parts = np.array([left @ right.T for left, right in pairs])
        return np.asarray(parts[:FOLDS].sum(axis=0) - parts)


@dataclass(frozen=True, eq=False)
class _Regression:
    """Each fold's coefficients and penalties. Those of the `newest` terms are being chosen."""

    terms: tuple[Terms | _ByFold, ...]
    places: tuple[slice, ...]
    coefficients: Floats
    penalty: Floats
    newest: slice

    def at(self, rows: Points, folds: range) -> Floats:
        links, coefficients = np.zeros((len(folds), rows.size)), self.coefficients[folds]
        for terms, own in zip(self.terms, self.places, strict=True):
            links += _times(coefficients[:, own], _values(terms, rows, folds))
        return links

    def widened(self, terms: Terms | _ByFold, count: int) -> Self:
        folds, width = self.coefficients.shape
        newest, zeros = slice(width, width + count), np.zeros((folds, count))
        coefficients, penalty = (np.hstack([x, zeros]) for x in (self.coefficients, self.penalty))
        return type(self)(
            (*self.terms, terms), (*self.places, newest), coefficients, penalty, newest
        )

    def steps(
        self, data: Training, score: Floats, information: _Information, grid: Floats | None
    ) -> tuple[Step, Floats]:
        """A Newton step for each penalty in the grid, and the change in each held-out link."""
        blocks = [_values(each, data.rows, data.folds) for each in self.terms]
        gradient = np.hstack([_times(score, each.mT) for each in blocks])
        penalties = _at_each(self.penalty, self.newest, grid)
        moves = _solved(
            information.gram(self.terms),
            penalties + 1e-12 * data.weight.sum(),
            gradient - penalties * self.coefficients,
            self.newest.start,
        )
        changes = np.empty((len(penalties), *data.fold.shape))
        for k, (rows, *own) in enumerate(zip(data.members, *map(data.parts, blocks), strict=True)):
            changes[:, k // FOLDS, rows] = moves[:, k] @ np.concatenate(own)

        return _step(self, moves, penalties, self.newest), changes


def _at_each(penalty: Floats, newest: slice, grid: Floats | None) -> Floats:
    """The folds' penalties, with those of the newest terms at each point of any grid."""
    penalties = penalty[None].repeat(1 if grid is None else len(grid), axis=0)
    if grid is not None:
        penalties[..., newest] = grid[:, None, None]
    return penalties


def _step(part: Any, moves: Floats, penalties: Floats, newest: slice) -> Step:
    def fit(chosen: Integers) -> Any:
        at = chosen.repeat(FOLDS), np.arange(len(part.coefficients))
        move, penalty, is_left_out = moves[at], penalties[at], at[0] < 0
        move[is_left_out], penalty[is_left_out, newest] = 0, _LEFT_OUT
        return replace(part, coefficients=part.coefficients + move, penalty=penalty)

    return fit


def _solved(gram: Floats, penalties: Floats, slopes: Floats, shared: int) -> Floats:
    """(gram + diag(penalties))⁻¹ slopes, for each row of penalties and each fold.

    The rows share their first penalties and slopes, so those terms are eliminated only once.
    """
    old, new = slice(shared), slice(shared, None)
    sides = np.concatenate([gram[:, old, new], slopes[0, :, old, None]], axis=2)
    partial = np.linalg.solve(
        gram[:, old, old] + penalties[0, :, old, None] * np.eye(shared), sides
    )
    explained = gram[:, new, old] @ partial
    ridges = (gram[:, new, new] - explained[..., :-1])[None].repeat(len(penalties), axis=0)
    np.einsum("...ii->...i", ridges)[...] += penalties[..., new]
    moves = np.linalg.solve(ridges, slopes[..., new, None] - explained[..., -1:])
    older = partial[..., -1:] - partial[..., :-1] @ moves
    return np.asarray(np.concatenate([older, moves], axis=2)[..., 0])


def _times(by_fold: Floats, matrix: Floats) -> Floats:
    """Each fold's row times the matrix, or times its own if there is one for each."""
    return np.asarray(by_fold @ matrix if matrix.ndim == 2 else (by_fold[:, None] @ matrix)[:, 0])


@dataclass(frozen=True, eq=False)
class _Intercepts:
    """A shrunken intercept for each label and fold. The last, for unseen labels, stays 0."""

    codes: Callable[[Points], Integers]
    coefficients: Floats
    penalty: Floats

    @classmethod
    def of(cls, keys: Keys, data: Training) -> Self:
        seen = np.unique(keys(data.rows))

        def codes(rows: Points) -> Integers:
            places = np.searchsorted(seen, key := keys(rows)).clip(max=len(seen) - 1)
            return np.where(seen[places] == key, places, len(seen))

        return cls(codes, *(np.zeros((len(data.folds), width)) for width in (len(seen) + 1, 1)))

    def at(self, rows: Points, folds: range) -> Floats:
        return np.asarray(np.take(self.coefficients[folds], rows.values(self.codes), axis=1))

    def steps(
        self, data: Training, score: Floats, information: _Information, grid: Floats | None
    ) -> tuple[Step, Floats]:
        codes, count = data.rows.values(self.codes), self.coefficients.shape[1]
        gradient, gram = (
            np.array([np.bincount(codes, each, count) for each in by_fold])
            for by_fold in (score, information.curvature * data.trains)
        )
        penalties = _at_each(self.penalty, slice(None), grid)
        moves = (gradient - penalties * self.coefficients) / (gram + penalties)
        return _step(self, moves, penalties, slice(None)), moves[:, data.own_fold, codes]


@dataclass(frozen=True, eq=False)
class Ridge:
    """The regression, and the intercepts of any labels, which are fitted in turn (backfitting).

    blocks: the names of those that stayed.
    standing_out: the inputs of each curve or product whose score did.
    """

    parts: tuple[Any, ...]
    blocks: tuple[str, ...] = ()
    standing_out: tuple[tuple[int, ...], ...] = ()

    def at(self, rows: Points, folds: range) -> Floats:
        """These folds' models, on the scale of the link."""
        return np.asarray(sum(part.at(rows, folds) for part in self.parts))

    def with_part(self, place: int, part: Any) -> "Ridge":
        return replace(self, parts=(*self.parts[:place], part, *self.parts[place + 1 :]))


def _intercept(rows: Points) -> Floats:
    return np.ones((1, rows.size))


class _Growth:
    """The best ridge so far, with its held-out links."""

    def __init__(self, data: Training, undersmooth: bool) -> None:
        self.data, self.undersmooth = data, undersmooth
        mean = np.average(data.response, weights=data.weight)
        self.grid = PENALTIES * data.variance(np.asarray(mean))
        start = np.full((len(data.folds), 1), logit(mean) if data.is_logistic else mean)
        ridge = Ridge((_Regression((_intercept,), (slice(0, 1),), start, 0 * start, slice(1, 1)),))
        self._keep(ridge, ridge.at(data.rows, data.folds))
        self._information = _Information(data, np.zeros(data.rows.size))

    def _keep(self, ridge: Ridge, links: Floats) -> None:
        data, held_out = self.data, self.data.held_out(links)
        residual = data.weight * (data.response - data.mean(held_out).mean(axis=0))
        self.ridge, self.links, self.loss = ridge, links, data.loss(held_out)
        self.score = Score(residual, residual**2 / data.counts)

    def try_terms(self, name: str, block: Block, *, is_kept: bool = False) -> None:
        regression, rows, terms = self.ridge.parts[0], self.data.rows, block.terms
        wider = regression.widened(terms, len(rows.values(terms)))
        if terms is features.main_effects:
            # The exposures come first, and take the least penalty.
            exposures = int(rows.encoding.is_exposure.sum())
            wider.penalty[:, 1 : 1 + exposures] = self.grid[0]
            wider = replace(wider, newest=slice(1 + exposures, None))
        self._try(name, 0, wider, is_kept)
        if terms in self.ridge.parts[0].terms:
            inputs = self.ridge.standing_out + block.standing_out
            self.ridge = replace(self.ridge, standing_out=inputs)

    def try_labels(self, name: str, keys: Keys, *, is_kept: bool = False) -> None:
        intercepts = _Intercepts.of(keys, self.data)
        if is_kept or 2 * intercepts.coefficients.shape[1] <= self.data.counts.sum():
            self._try(name, len(self.ridge.parts), intercepts, is_kept)

    def try_index(self) -> None:
        """A spline in the fit so far, less the exposure's own term."""
        ridge, training, regression = self.ridge, self.data.rows, self.ridge.parts[0]
        exposures = np.flatnonzero(training.encoding.is_exposure)
        effects = regression.coefficients[:, 1 + exposures]

        def index(rows: Points, folds: range) -> Floats:
            return np.asarray(ridge.at(rows, folds) - effects[folds] @ rows.inputs[exposures])

        seen = self.links - effects @ training.inputs[exposures]
        knots, slopes = features.spline_knots(seen, KNOTS // 2)

        def terms(rows: Points, folds: range) -> Floats:
            values = seen[folds] if rows is training else index(rows, folds)
            return features.hinges(values[:, None], knots[folds], slopes[folds])

        self._try_own("a spline in the linear predictor", terms)

    def try_steps(self, main: Ridge, products: Sequence[Block]) -> None:
        """In each number, and each pair of numbers, whose curve or product stood out.

        A smooth term blurs an edge, so the cuts are sought in what the main effects leave.
        """
        data, is_number = self.data, self.data.rows.encoding.is_number
        sources = (self.ridge.standing_out, *(block.standing_out for block in products))
        found = (inputs for each in sources for inputs in each)
        pairs = sorted(
            {(at[0], at[-1]) for at in found if len(at) <= 2 and is_number[list(at)].all()}
        )
        if 0 < 3 * len(pairs) <= features.MOST_TERMS:
            score, curvature = self._slopes(main.at(data.rows, data.folds))
            self._try_own(
                "step functions", features.steps(data.rows, pairs, score, curvature * data.trains)
            )

    def _try_own(self, name: str, terms: FoldTerms) -> None:
        count = self.data.rows.values(terms, self.data.folds).shape[1]
        self._try(name, 0, self.ridge.parts[0].widened(_ByFold(terms), count), False)

    def _slopes(self, links: Floats) -> tuple[Floats, Floats]:
        """Each fold's score in its training rows, and the curvature that the folds share."""
        data, mean = self.data, self.data.mean(links)
        score = data.weight * data.trains * (data.response - mean)
        return score, data.weight * data.variance(mean).mean(axis=0)

    def _steps(self, part: Any, links: Floats, grid: Any) -> tuple[Step, Floats]:
        data = self.data
        data.deadline.check()
        (score, curvature), known = self._slopes(links), self._information.curvature
        if np.abs(curvature - known).sum() > _STALE * known.sum():
            self._information = _Information(data, curvature)
        fit, changes = part.steps(data, score, self._information, grid)
        changes += data.held_out(links)
        return fit, data.loss(changes)

    def _try(self, name: str, place: int, part: Any, is_kept: bool) -> None:
        """Fit a new block at each penalty. The older blocks keep theirs."""
        data, ridge, links, grid = self.data, self.ridge, self.links, self.grid
        before, splits = self.loss, np.arange(len(data.fold))
        ridge, last = ridge.with_part(place, part), before @ data.weight
        for step in range(_NEWTON_STEPS):
            fit, losses = self._steps(ridge.parts[place], links, grid)
            best = (losses @ data.weight).argmin(axis=0)
            if step == 0:
                gains = map(data.improves, before, losses[best, splits])
                stays = np.full(len(splits), True) if is_kept else np.array([*gains])
                if not stays.any():
                    return
            chosen = np.maximum(best - self.undersmooth, 0)
            total = np.where(stays, losses[best, splits] @ data.weight, last)
            ridge = ridge.with_part(place, fit(np.where(stays, chosen, -1)))
            links = ridge.at(data.rows, data.folds)
            for other in set(range(len(ridge.parts))) - {place}:
                fit = self._steps(ridge.parts[other], links, None)[0]
                ridge = ridge.with_part(other, fit(np.zeros_like(splits)))
                links = ridge.at(data.rows, data.folds)
            unit = 1 if data.is_logistic else 2 * total / data.weight.sum()
            is_exact = not data.is_logistic and len(ridge.parts) == 1
            if is_exact or (abs(last - total) < _SETTLED * unit).all():
                break
            near = slice(max(chosen[stays].min() - 1, 0), best[stays].max() + 2)
            last, grid = total, grid if is_kept else grid[near]
        if is_kept or total.sum() < (before @ data.weight).sum():
            self._keep(replace(ridge, blocks=tuple(dict.fromkeys((*ridge.blocks, name)))), links)

    def products(self, order: int, *, with_exposure: bool = False) -> Iterator[Block]:
        rows = self.data.rows
        effects = self.ridge.parts[0].coefficients[:, 1 : 1 + len(rows.inputs)].mean(axis=0)
        strength = np.abs(effects) * rows.spreads
        return features.products(rows, self.score, strength, order, with_exposure=with_exposure)


def grow_ridge(data: Training, undersmooth: bool) -> tuple[Ridge, Ridge]:
    """The ridge of main effects alone, and the whole one.

    undersmooth: take a quarter of the best penalty. The penalty that best predicts an outcome
        leaves some of its confounding.
    """
    growth, rows = _Growth(data, undersmooth), data.rows
    has_index = (~rows.encoding.is_exposure).sum() + len(rows.encoding.wide) > 1
    growth.try_terms("main effects", Block(features.main_effects), is_kept=True)
    for place in rows.encoding.wide:
        growth.try_labels("main effects", features.labels_of(place), is_kept=True)
    main, first_products = growth.ridge, list(growth.products(2))
    if has_index:
        growth.try_index()
    indexed = growth.ridge
    for block in growth.products(2, with_exposure=True):
        growth.try_terms("interactions with the exposure", block)
    for block in features.splines(rows, growth.score):
        growth.try_terms("splines", block)
    for keys in features.whole_numbers(rows):
        growth.try_labels("integer values as categories", keys)
    for order in (2, 3):
        for block in growth.products(order):
            growth.try_terms("interactions", block)
    growth.try_steps(main, first_products)
    for keys in features.cells(rows):
        growth.try_labels("indicators of strata", keys)
    if has_index and growth.ridge is not indexed:
        growth.try_index()
    return main, growth.ridge
