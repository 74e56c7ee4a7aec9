"""Refusing a model that would speak for a real share of the population with nobody behind it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...data.columns import Column, Floats, Integers, Mask, label
from ...data.counts import quotient
from ...errors import DataError
from ...text.names import listed, shown
from ..comparison import ARMS
from .iterated import Estimator, Pass
from .pool import Pool

_LEAST_SHARE = 0.005
_MOST_STRAYS, _CLIFF = 5, 4
_EXPECTED_IN_A_HOLE = 12
"""A hole is no accident where this many would be expected, if passing were at random."""
ROUNDING = 1e-9
"""Rows that are alike can get fitted values that differ by rounding, which is no hole."""


@dataclass(frozen=True, eq=False)
class Cover:
    """The rows `present` must stand in for those with `mass`, all at one level of `by`."""

    pool: Pool
    rows: Integers
    mass: Floats
    present: Mask
    who: str
    whom: str

    @cached_property
    def size(self) -> float:
        return float(self.pool.people[self.rows[self.present]].sum())

    @cached_property
    def tolerated(self) -> float:
        """A share whose guessed outcomes could move the mean by about its standard error."""
        person = self.mass @ (self.mass / self.pool.people[self.rows])
        return float(max(_LEAST_SHARE, 1.5 / np.sqrt(self.size), 8 / self.size, 4 * person))

    def column(self, name: str) -> Column:
        return self.pool.columns[name].take(self.rows)

    def refuse(self, where: str, part: float, advice: str, few: str = "Nobody") -> DataError:
        return DataError(
            f"{few} {self.who} has {where}, but {100 * part:.3g}% of {self.whom} does, so nobody "
            f"can stand in for them. {advice}"
        )

    def require_each(self, names: Sequence[str]) -> None:
        """Each variable's levels or range, and then the discrete ones' combinations."""
        discrete = [name for name in names if not self.pool.columns[name].is_continuous]
        for name in names:
            if name in discrete:
                self.require_levels([name])
            else:
                self.require_range(name)
        if len(discrete) > 1:
            self.require_levels(discrete)

    def require_range(self, name: str) -> None:
        column = self.column(name)
        seen = np.flatnonzero(np.bincount(column.codes[self.present]))
        mass = np.bincount(column.codes, self.mass, len(column.levels))
        low, high = (label(float(f"{column.levels[at]:.4g}")) for at in seen[[0, -1]])
        if (outside := mass[: seen[0]].sum() + mass[seen[-1] + 1 :].sum()) > self.tolerated:
            advice = (
                f"Restrict the sample and the population to {shown(name)} from {low} to {high}."
            )
            raise self.refuse(f"{shown(name)} outside the range {low} to {high}", outside, advice)
        below = np.cumsum(mass)
        gaps = np.append(below[seen[1:] - 1] - below[seen[:-1]], 0)
        if gaps.max() > max(self.tolerated, 2 * _EXPECTED_IN_A_HOLE / self.size):
            ends = (label(float(f"{column.levels[at]:.4g}")) for at in seen[gaps.argmax() :][:2])
            where = f"{shown(name)} between {' and '.join(ends)}"
            advice = "Leave that range out of the sample and the population."
            raise self.refuse(where, gaps.max(), advice)

    def require_levels(self, names: Sequence[str]) -> None:
        cells = self.pool.groups(names)
        mass = np.bincount(cells.of[self.rows], self.mass, cells.count)
        mass[cells.of[self.rows[self.present]]] = 0
        if len(names) > 1:
            mass[mass * self.size < _EXPECTED_IN_A_HOLE] = 0
        if mass.sum() > self.tolerated:
            row, more = cells.first[mass.argmax()], np.count_nonzero(mass) - 1
            where = f"({self.pool.describe(row, names)})"
            where += f" or {more:,} more such strata" if more else ""
            advice = "Merge levels, or leave those strata out of the sample and the population."
            raise self.refuse(where, mass.sum(), advice)

    def require_chance(self, chance: Floats, names: Sequence[str]) -> None:
        """Catches a hole in several variables together."""
        chance = chance[self.rows]
        # The fitted edge of a hole is never exact, so a few people may seem to lie within it.
        # Their chances are far below everybody else's.
        order = np.argsort(chance[self.present])[: _MOST_STRAYS + 1]
        lowest, people = chance[self.present][order], self.pool.people[self.rows[self.present]]
        is_cliff = (lowest[1:] > _CLIFF * lowest[:-1]) & (
            people[order[:-1]].cumsum() <= _MOST_STRAYS
        )
        edge = lowest[1:][is_cliff].max(initial=lowest[0])
        beyond = chance < min(edge * (1 - ROUNDING), 0.1 * (self.mass @ chance))
        if (part := self.mass[beyond].sum()) <= 1.5 * self.tolerated:
            return
        ranges = [
            f"{shown(name)} from {values.min():.4g} to {values.max():.4g}"
            for name in names
            if (column := self.column(name)).is_numeric
            for values in [column.levels[column.codes[beyond & (self.mass > 0)]]]
        ]
        among = f" They lie within {', '.join(ranges[:4])}." if ranges else ""
        advice = f"Restrict the sample and the population to where they overlap.{among}"
        # A surprising pass has its chance raised, so look for the values and not for the chance.
        cells = self.pool.groups(names).of[self.rows]
        few = "Hardly anybody" if np.isin(cells[self.present], cells[beyond]).any() else "Nobody"
        raise self.refuse(f"certain combinations of {listed(names)}", part, advice, few)


def require_support(estimator: Estimator, found: Pass | None = None) -> None:
    """Check each variable before the models are fitted, and the chances once they are `found`."""
    comparison, plan = estimator.comparison, estimator.plan
    for k, step in enumerate(estimator.steps):
        names = [n for n in step.history if n not in (*comparison.exposures, *plan.by)]
        for cover in _covers(estimator, k) if names else ():
            estimator.deadline.check()
            if found is None:
                cover.require_each(names)
            elif step.weighs:
                cover.require_chance(_chance(estimator, found, k, cover), names)


def _chance(estimator: Estimator, found: Pass, k: int, cover: Cover) -> Floats:
    """Each row's chance to pass step k as the cover's own rows did."""
    row = cover.rows[cover.present.argmax()]
    for decision, fit in zip(estimator.decisions, found.decided, strict=True):
        if decision.step == k and decision.passing[row]:
            return quotient(fit.predicted, 1 - fit.predicted) if decision.is_odds else fit.predicted
        if decision.step == k and decision.failing[row]:
            return 1 - fit.predicted
    raise AssertionError("Every row that passes a step has a decision.")


def _covers(estimator: Estimator, k: int) -> Iterator[Cover]:
    comparison, plan, pool = estimator.comparison, estimator.plan, estimator.pool
    step = estimator.steps[k]
    is_by_arm = any(each.kind == "treatment" for each in estimator.steps[: k + 1])
    apart = [name for name in plan.by if name in step.history]
    members = pool.groups(apart).members
    for arm, standing in list(zip(ARMS, estimator.standing, strict=True))[: 1 + is_by_arm]:
        who = "in the sample" + (f" who is {comparison.arm_name(arm)}" if is_by_arm else "")
        if step.kind == "treatment":
            who = f"who is {comparison.arm_name(arm)}"
        if step.name and step.kind != "selection":
            who = f"who passes {shown(step.name)}"
            if step.kind == "treatment":
                who = f"who keeps to the regime at {shown(step.name)}"
            who += f", on the way to being {comparison.arm_name(arm)}," if is_by_arm else ""
        for rows in members:
            mass, present = pool.mass[rows] * standing[k][rows], standing[k + 1][rows]
            if not mass.any() or not (present.any() or plan.balanced or plan.waves):
                continue
            among = f" with {pool.describe(rows[0], apart)}" if apart else ""
            if not present.any():
                raise DataError(f"There is nobody {who}{among}. Merge levels, or leave them out.")
            is_in_arm = is_by_arm and step.kind == "selection"
            whom = "that arm of the population" if is_in_arm else "the population"
            whom = "those who came that far" if step.name and k else whom
            yield Cover(pool, rows, mass / mass.sum(), present, who + among, whom + among)
