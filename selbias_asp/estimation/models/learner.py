"""The one learner: out-of-fold predictions of any response from any of a table's columns.

It grows a ridge regression by whole blocks of terms (`ridge`), and boosts trees from there
(`trees`). The user's own scikit-learn estimators may take its place (`custom`). Cross-fitting is
that of Chernozhukov et al. (2018); the sequence is ours.
"""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
from scipy.special import logit

from ...data.columns import Column, Floats, Integers, Mask
from ...data.groups import group_rows, ranked
from ...data.surveys import Survey
from ...deadline import Deadline
from ...text.names import listed
from .custom import Estimators
from .features import Encoding, Points
from .folds import FOLDS, PEOPLE_IN_ALL_SPLITS, Folds, canonical, deal, is_ordered
from .ridge import Training, grow_ridge
from .trees import boost

_MOST_ROWS = 20_000
"""To learn from, for cost; or 50 for each level of a label, if that is more."""
_ROWS_FOR_A_LEVEL = 50
_MOST_SPLITS = 3
_MOST_EFFECTIVE = 1e8
"""The size given to data that have no sampling error."""
_ROWS_AT_ONCE = 20_000
_TREES = "boosted trees"

Regime = Mapping[str, int]
"""The code of the level at which each exposure is set."""
Predictor = Callable[[Points, range], Sequence[Floats]]
"""The means by main effects, the ridge and any trees, each with a row for each of these folds."""


@dataclass(frozen=True, eq=False)
class Predictions:
    """Out-of-fold means, with a row for each regime and a column for each row of the table.

    main, ridge, full: by main effects alone, by the whole ridge, and with any trees as well.
    stages: what the learner kept, in words.
    """

    main: Floats
    ridge: Floats
    full: Floats
    is_logistic: bool
    stages: tuple[str, ...]

    @property
    def has_trees(self) -> bool:
        return _TREES in self.stages

    @property
    def gain(self) -> Floats:
        """What the learner adds to its main effects, on the scale of the link. Often nothing."""
        if not self.is_logistic:
            return self.full - self.main
        full, main = (logit(each.clip(1e-9, 1 - 1e-9)) for each in (self.full, self.main))
        return np.asarray(full - main)

    def text(self, names: Collection[str]) -> str:
        """The right side of the model in print."""
        return f"{listed(sorted(names), 12)}, by {', '.join(self.stages) or 'a constant'}"


@dataclass(frozen=True, eq=False)
class Learner:
    """A table, with folds that every model of it shares.

    columns: every covariate and exposure that a model may read.
    counts, weight: each row's count, and its total weight.
    strata: codes, such as those of the exposure and of a yes/no outcome, within which folds are
        dealt evenly.
    outcome: it tells apart rows that are otherwise alike.
    recorded: for a column that not every row has, the rows that do.
    most_splits: how many times a small study may be split into folds.
    """

    columns: Mapping[str, Column]
    counts: Floats
    weight: Floats
    strata: Sequence[Integers]
    outcome: Floats
    survey: Survey | None
    seed: int
    deadline: Deadline
    estimators: Estimators | None = None
    recorded: Mapping[str, Mask] = field(default_factory=dict)
    most_splits: int = _MOST_SPLITS

    @cached_property
    def _cluster(self) -> Integers:
        """The clusters to hold out whole, unless that would hide a label from its own people."""
        nobody = np.full(len(self.counts), -1)
        if self.survey is None or self.survey.cluster.max() < 0:
            return nobody
        cluster = self.survey.cluster
        for column in self.columns.values():
            if not is_ordered(column):
                pairs = group_rows([column.codes, cluster + 1], len(cluster))
                is_nested = np.bincount(column.codes[pairs.first])[column.codes] == 1
                if 2 * (is_nested & (cluster >= 0)).sum() > (cluster >= 0).sum():
                    return nobody
        return cluster

    @cached_property
    def _canonical(self) -> tuple[dict[str, Column], Integers, Folds]:
        """The columns in their order, the clusters, and the folds."""
        ranks, outcomes = ranked(self.outcome)
        labels = [
            Column("", codes, np.zeros(codes.max() + 1, dtype=object))
            for codes in (self._cluster + 1, *self.strata)
        ]
        weight = self.weight / self.counts
        order, columns, marks = canonical(
            [*labels, Column("", ranks, outcomes), *self.columns.values()],
            [self.counts, weight / weight.max()],
            [True] * (len(labels) + 1) + [self.recorded.get(name, True) for name in self.columns],
        )
        cluster = np.where(self._cluster < 0, -1, columns[0].codes)
        stratum = group_rows([each.codes for each in columns[1 : len(labels)]], len(order)).of
        own = slice(len(labels) + 1, None)
        mark_of = dict(zip(self.columns, marks[own], strict=True))
        by_mark = sorted(zip(self.columns, columns[own], strict=True), key=lambda x: mark_of[x[0]])
        del columns, labels, ranks, outcomes, weight
        people = self.counts[self.counts < _MOST_EFFECTIVE].sum()
        splits = int(np.clip(PEOPLE_IN_ALL_SPLITS // max(people, 1), 1, self.most_splits))
        generator = np.random.default_rng(self.seed)
        return dict(by_mark), cluster, deal(order, self.counts, stratum, cluster, splits, generator)

    def predict(
        self,
        names: Sequence[str],
        response: Floats,
        weight: Floats,
        *,
        is_logistic: bool,
        exposures: Sequence[str] = (),
        regimes: Sequence[Regime] = ({},),
        wanted: Mask | None = None,
        undersmooth: bool = False,
    ) -> Predictions:
        """The response's mean given `names` and `exposures`, from a model that never saw the row.

        weight: each row's total weight. Rows that have none are only predicted.
        regimes: predict with the exposures set so. By default they are as observed.
        wanted: the rows to predict, if not all. The others get 0.
        undersmooth: for an outcome, whose best-predicting penalty leaves some confounding.
        """
        ordered, _, dealt = self._canonical
        names = [n for n in ordered if n in exposures] + [
            n for n in ordered if n in names and n not in exposures
        ]
        columns = [ordered[name] for name in names]
        means = [np.zeros((len(regimes), len(response))) for _ in range(3)]
        low, high = response[weight > 0].min(), response[weight > 0].max()
        if high - low <= 1e-12 * abs(high):
            constant = means[0] + low
            return Predictions(constant, constant, constant, is_logistic, ())
        centre, scale = (0, 1) if is_logistic else (low, high - low)
        scaled = (response - centre) / scale
        data = self._training(columns, len(exposures), scaled, weight, is_logistic)
        predictor, stages = self._fit(data, undersmooth)
        data.rows.forget()
        for pieces, folds in _batches(dealt, wanted, 1 + _ROWS_AT_ONCE // len(regimes)):
            self.deadline.check()
            rows = dealt.rows[pieces]
            codes = [self._codes(name, rows, regimes) for name in names]
            points = Points(data.rows.encoding, codes, len(regimes) * len(rows))
            found = np.clip(predictor(points, folds), 0, 1).reshape(3, len(folds), len(regimes), -1)
            is_own = np.array([dealt.fold[k // FOLDS, pieces] == k % FOLDS for k in folds])
            share = is_own * dealt.share[pieces] / len(dealt.fold)
            found = np.einsum("mkri,ki->mri", found, share)
            for total, mean in zip(chain(*means), chain(*found), strict=True):
                np.add.at(total, rows, mean)
        for total in means:
            total *= scale
            total += centre
        # Stages that added nothing share their memory.
        main, ridge, full = (
            next(m for m in means if np.array_equal(m, each, True)) for each in means
        )
        return Predictions(main, ridge, full, is_logistic, stages)

    def _codes(self, name: str, rows: Integers, regimes: Sequence[Regime]) -> Integers:
        """The column in these rows, under one regime after another."""
        codes = self._canonical[0][name].codes
        own = np.empty((len(regimes), len(rows)), codes.dtype)
        own[:] = codes[rows]
        for under, regime in zip(own, regimes, strict=True):
            if name in regime:
                under[:] = codes[np.argmax(self.columns[name].codes == regime[name])]
        return own.ravel()

    def _training(
        self,
        columns: Sequence[Column],
        exposures: int,
        response: Floats,
        weight: Floats,
        is_logistic: bool,
    ) -> Training:
        dealt = self._canonical[2]
        pieces = np.flatnonzero(weight[dealt.rows] > 0)
        rows = dealt.rows[pieces]
        levels = max((len(c.levels) for c in columns if not is_ordered(c)), default=0)
        classes = response[rows] > 0.5 if is_logistic else np.zeros(len(rows), dtype=bool)
        kept = _subsampled(
            weight[rows] * dealt.share[pieces],
            classes,
            dealt.priority[pieces],
            max(_MOST_ROWS, _ROWS_FOR_A_LEVEL * levels),
        )
        pieces, rows, kept = pieces[kept > 0], rows[kept > 0], kept[kept > 0] / kept.sum()
        counts, cluster = self.counts[rows] * dealt.share[pieces], self._canonical[1][rows]
        size = min(1 / (kept @ (kept / counts)), _MOST_EFFECTIVE)
        units = None
        if cluster.max() >= 0:
            alone = cluster.max() + 1 + np.arange(len(rows))
            units, counts = np.where(cluster < 0, alone, cluster), np.where(cluster < 0, counts, 1)
        table = Points(
            Encoding(columns, rows, exposures), [c.codes[rows] for c in columns], len(rows)
        )
        fold = dealt.fold[:, pieces]
        # With nothing to hold out, every fold learns from these rows.
        fold[np.ptp(fold, axis=1) == 0] = np.arange(len(rows)) * FOLDS // len(rows)
        return Training(
            table, response[rows], kept * size, counts, fold, units, is_logistic, self.deadline
        )

    def _fit(self, data: Training, undersmooth: bool) -> tuple[Predictor, tuple[str, ...]]:
        if self.estimators and (estimator := self.estimators.for_response(data)):
            return estimator.fit(data, self.seed), (estimator.name,)
        main, ridge = grow_ridge(data, undersmooth)
        boosted = boost(data, main, ridge)

        def predictor(rows: Points, folds: range) -> Sequence[Floats]:
            stages: list[Any] = [main, ridge, boosted or ridge]
            means = {each: data.mean(each.at(rows, folds)) for each in set(stages)}
            return [means[each] for each in stages]

        return predictor, ridge.blocks + ((_TREES,) if boosted else ())


def _batches(dealt: Folds, wanted: Mask | None, most: int) -> Iterator[tuple[Integers, range]]:
    """The pieces to predict, so many at a time, and the folds that hold them out."""
    splits, first = len(dealt.fold), dealt.fold[0]
    is_wanted = np.ones(len(first), dtype=bool) if wanted is None else wanted[dealt.rows]
    # A study that is split several times is small, and quickest through all its models at once.
    for folds in [range(splits * FOLDS)] if splits > 1 else [range(k, k + 1) for k in range(FOLDS)]:
        own = np.flatnonzero(is_wanted & (first >= folds.start) & (first < folds.stop))
        own = own[np.argsort(dealt.rows[own])]  # memory is far quicker read in order
        for start in range(0, len(own), most):
            yield own[start : start + most], folds


def _subsampled(weight: Floats, classes: Mask, priority: Floats, most: int) -> Floats:
    """Weights for about `most` rows, and 0 for the others, by priority sampling in each class."""
    if len(weight) <= most:
        return weight
    weight, members = weight.copy(), sorted((classes, ~classes), key=np.count_nonzero)
    rarer = min(int(np.count_nonzero(members[0])), most // 2)
    for own, room in zip(members, (rarer, most - rarer), strict=True):
        if np.count_nonzero(own) > room:
            rank = weight[own] / priority[own]
            threshold = np.partition(rank, -room - 1)[-room - 1]
            kept = np.where(rank > threshold, np.maximum(weight[own], threshold), 0)
            weight[own] = kept * weight[own].sum() / kept.sum()
    return weight
