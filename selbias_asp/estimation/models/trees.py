"""Boosted trees that continue from a ridge regression (Friedman 2001), grown by scikit-learn."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from ...data.columns import Floats
from .features import Points, Terms, quantiles
from .folds import FOLDS
from .ridge import Ridge, Training

_BATCHES = (5, 5, 10, 20, 40, 80)
"""Trees are added so many at a time, while the held-out loss falls."""
_ROWS_FOR_A_BATCH = 10_000
"""More are dealt among the batches in turn, for cost."""
_LEAVES = 8
_LEARNING_RATE = 0.2
_PEOPLE_IN_A_LEAF = 20
_BINS = 255
_FEWEST_PEOPLE = 1_000
"""In a smaller study the trees would cost most of the time, and seldom stay."""
_FIRST_FOLDS = 2
"""The others are grown only once these have beaten the best fit so far."""
_CLEAR = 2
"""Standard errors by which the ridge must beat its main effects."""


def _bins_of(training: Points, at: int) -> Terms:
    """An input is binned here, once for all the trees, as scikit-learn is far slower at it."""
    edges = quantiles(training.inputs[at], _BINS - 1)
    return lambda rows: np.searchsorted(edges, rows.inputs[at]).astype(float)


class _Fold:
    """Fold k's trees, grown in batches as they are asked for. They may also split on the start."""

    def __init__(self, data: Training, start: Ridge, inputs: Sequence[Terms], k: int) -> None:
        self.data, self.start, self.inputs, self.k = data, start, inputs, k
        self.batches: list[Any] = []
        self._link = link = start.at(data.rows, range(k, k + 1))[0]
        self._edges = quantiles(link, _BINS - 1)
        self._table = self._binned(data.rows, link)
        self._held_out = [link[data.members[k]].copy()]

    def _binned(self, rows: Points, link: Floats) -> Any:
        return np.vstack([*map(rows.values, self.inputs), np.searchsorted(self._edges, link)]).T

    def _grow(self) -> None:
        """Fit the next batch to the working residuals of the rows outside the fold."""
        from sklearn.ensemble import HistGradientBoostingRegressor

        data, trains = self.data, self.data.trains[self.k]
        data.deadline.check()
        if self.batches:
            self._link[trains] += self.batches[-1].predict(self._table[trains])
        rows = np.flatnonzero(trains)
        parts = -(-len(rows) // _ROWS_FOR_A_BATCH)
        rows = rows[len(self.batches) % parts :: parts]
        mean = data.mean(self._link[rows])
        variance = data.variance(mean).clip(1e-9)
        model = HistGradientBoostingRegressor(
            learning_rate=_LEARNING_RATE,
            max_iter=_BATCHES[len(self.batches)],
            max_leaf_nodes=_LEAVES,
            min_samples_leaf=int(np.ceil(_PEOPLE_IN_A_LEAF / data.counts.mean())),
            l2_regularization=1.0,
            early_stopping=False,
            random_state=0,
        )
        residual = (data.response[rows] - mean) / variance
        model.fit(self._table[rows], residual, data.weight[rows] * variance)
        self.batches.append(model)
        # With few clusters, a fold may have no rows.
        step = 0 if trains.all() else model.predict(self._table[~trains])
        self._held_out.append(self._held_out[-1] + step)

    def loss(self, batches: int) -> Floats:
        """Of the fold's own rows, after so many batches."""
        while len(self.batches) < batches:
            self._grow()
        return self.data.loss(self._held_out[batches], self.data.members[self.k])

    def at(self, rows: Points, batches: int) -> Floats:
        (link,) = self.start.at(rows, range(self.k, self.k + 1))
        table = self._binned(rows, link)
        with _one_thread():
            return np.asarray(link + sum(each.predict(table) for each in self.batches[:batches]))


@dataclass(frozen=True, eq=False)
class Boosted:
    """So many `batches` of each fold's trees, and their held-out `loss`."""

    folds: Sequence[_Fold]
    batches: int
    loss: Floats

    def at(self, rows: Points, folds: range) -> Floats:
        return np.array([self.folds[k].at(rows, self.batches) for k in folds])


@cache
def _threads() -> Any:
    import sklearn.ensemble  # noqa: F401  # on use, as it is slow to load
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


@contextmanager
def _one_thread() -> Iterator[None]:
    """Small trees are slower on several."""
    with _threads().limit(limits=1, user_api="openmp"):
        from sklearn import config_context

        with config_context(assume_finite=True, skip_parameter_validation=True):
            yield


def _grown(data: Training, start: Ridge, inputs: Sequence[Terms], rival: Floats) -> Boosted | None:
    """Add batches while each gains a standard error. None if they will not beat `rival`'s loss."""
    folds = [_Fold(data, start, inputs, k) for k in range(_FIRST_FOLDS)]

    def loss(batches: int) -> Floats:
        return np.concatenate([fold.loss(batches) for fold in folds])

    seen = slice(data.members[_FIRST_FOLDS - 1].stop)
    for batches in range(1, len(_BATCHES) + 1):
        after = loss(batches)
        gain, lead = ((x - after) @ data.weight[seen] for x in (loss(batches - 1), rival[seen]))
        # Later batches gain less and less.
        if gain <= 0 or lead + 2 * gain < 0:
            return None
        if lead > 0:
            break
    folds += [_Fold(data, start, inputs, k) for k in range(_FIRST_FOLDS, FOLDS)]
    while batches < len(_BATCHES) and data.improves(loss(batches - 1), loss(batches)):
        batches += 1
    if (loss(batches - 1) - loss(batches)) @ data.weight <= 0:
        batches -= 1
    return Boosted(folds, batches, loss(batches))


def boost(data: Training, main: Ridge, ridge: Ridge) -> Boosted | None:
    """Trees from the whole ridge or from its main effects, if they gain a standard error.

    Whatever trees could learn shows first as a clear bend or product, so without one none is
    grown. Trees that start from a smooth fit find a sharp corner slowly, so both starts are tried.
    From the main effects they are given only the inputs that stood out.
    """
    # A census counts for many, but a study that was split several times is small.
    if ridge is main or data.counts.sum() <= _FEWEST_PEOPLE or len(data.fold) > 1:
        return None
    plain, smooth = (
        data.loss(data.held_out(each.at(data.rows, data.folds))[0]) for each in (main, ridge)
    )
    if not data.improves(plain, smooth, _CLEAR):
        return None
    every = [_bins_of(data.rows, at) for at in range(len(data.rows.inputs))]
    few = [every[at] for at in sorted(set().union(*ridge.standing_out))] or every
    with _one_thread():
        best, least = None, smooth
        for start, inputs in ((ridge, every), (main, few)):
            found = _grown(data, start, inputs, least)
            if found and (least - found.loss) @ data.weight > 0:
                best, least = found, found.loss
    return best if data.improves(smooth, least) else None
