"""Validated data: rows or cells with their levels, their counts of people, and their weights."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from ..errors import DataError
from ..files.numbers import canonical_number
from ..text.messages import Note
from ..text.names import listed, shown
from .columns import TRUTH, Column, Floats, Integers, Mask, kind_option, level_key
from .groups import Groups, group_rows
from .surveys import Survey

Kind = Literal["counts", "weights", "exact"]
_MOST_CODES = 5
"""So few numbers are taken for codes, which must be the same on both sides."""


@dataclass(frozen=True, eq=False)
class WeightedRows:
    """Rows of data, each standing for `counts` people, with a total `weight` that is never zero.

    survey: their clusters and survey strata; None if people were drawn one by one.
    """

    columns: Mapping[str, Column]
    weight: Floats
    counts: Floats
    survey: Survey | None = field(default=None, kw_only=True)

    def __len__(self) -> int:
        return len(self.weight)

    def groups(self, names: Iterable[str]) -> Groups:
        return group_rows((self.columns[name].codes for name in names), len(self))

    def levels_at(self, row: int | np.intp, names: Iterable[str]) -> tuple[tuple[str, str], ...]:
        return tuple((name, self.columns[name].label_at(row)) for name in names)

    def describe(self, row: int | np.intp, names: Iterable[str]) -> str:
        return describe(self.levels_at(row, names))


@dataclass(frozen=True, eq=False)
class Cells(WeightedRows):
    """The rows of one of the user's tables.

    kind: "counts" are frequencies, perhaps fractional, and `weight` equals `counts`. "weights" are
        sampling weights, whose scale means nothing. "exact" has no sampling error that we know
        of: it is a census, or proportions without a sample size.
    squares: the sum of the squared weights of a row's people; the variance of its weight.
    rows: positions in the sheet; for a merged cell, that of its first row.
    notes: what the user must be told, such as rows left out for missing values.
    is_cohort: whether these are all rows of a cohort, selected or not.
    """

    squares: Floats
    rows: Integers
    kind: Kind
    name: str
    notes: tuple[Note, ...] = ()
    is_cohort: bool = False

    @property
    def size(self) -> float | None:
        """The number of people sampled; None if there is no sampling error to count."""
        return None if self.kind == "exact" else float(self.counts.sum())

    @property
    def effective_size(self) -> float | None:
        """Kish's effective sample size, which for counts is `size`."""
        return None if self.kind == "exact" else float(self.weight.sum() ** 2 / self.squares.sum())

    def levels(self, name: str) -> tuple[str, ...]:
        return self.columns[name].labels

    def take(self, rows: Mask | Integers) -> "Cells":
        """Some of the rows. Every level keeps its code."""
        if rows.dtype == bool and rows.all():
            return self
        columns = {name: column.take(rows) for name, column in self.columns.items()}
        parts = {
            part: getattr(self, part)[rows] for part in ("weight", "counts", "squares", "rows")
        }
        survey = self.survey and self.survey.take(rows)
        return replace(self, columns=columns, survey=survey, **parts)

    def weighted(self, weight: Floats) -> "Cells":
        """With each row's people weighted further. Equal weights change nothing."""
        if not np.ptp(weight):
            return self
        kind: Kind = "exact" if self.kind == "exact" else "weights"
        return replace(
            self, weight=self.weight * weight, squares=self.squares * weight**2, kind=kind
        )

    def merged(self, names: Sequence[str] | None = None) -> "Cells":
        """One row for each combination of these columns' levels that occurs, in each cluster."""
        names = list(self.columns) if names is None else names
        codes = [self.columns[name].codes for name in names]
        groups = group_rows(codes + (self.survey.codes if self.survey else []), len(self))
        firsts = replace(self, columns={name: self.columns[name] for name in names})
        counts = groups.sum(self.counts)
        weight, squares = (
            counts if each is self.counts else groups.sum(each)
            for each in (self.weight, self.squares)
        )
        return replace(firsts.take(groups.first), weight=weight, counts=counts, squares=squares)


def describe(levels: Iterable[tuple[str, str]]) -> str:
    """``age = 60, sex = f``."""
    return ", ".join(f"{shown(name)} = {shown(level)}" for name, level in levels)


def aligned(
    sample: Cells, population: Cells, *, continuous: bool = False, partial: Sequence[str] = ()
) -> tuple[Cells, Cells]:
    """Both tables with the same codes for the same levels; a level that only one has is an error.

    With `continuous`, the values of a measurement may differ. The population may lack levels of
    the variables `partial`.
    """
    ours, theirs = dict(sample.columns), dict(population.columns)
    for name, other in population.columns.items():
        own = ours[name]
        _require_one_unit(own, other, sample.name, population.name)
        if is_measurement := are_one_scale(own, other):
            _refuse_ends_of_groups(own, other, sample.name, population.name)
        if own.is_numeric and other.is_numeric:
            is_same = np.array_equal(own.levels, other.levels)
            if is_same and not own.unit:
                continue
            if is_same or (continuous and is_measurement):
                ours[name], theirs[name] = _on_one_scale(own, other)
                continue
        try:
            theirs[name] = _recoded(own, other, sample.name, population, name in partial)
        except LevelsDifferError as error:
            if not is_measurement:
                raise
            differing = ValuesDifferError(str(error))
            differing.name = name
            raise differing from None
    return replace(sample, columns=ours), replace(population, columns=theirs)


def _on_one_scale(own: Column, other: Column) -> list[Column]:
    """Two numeric columns, each with the levels of both."""
    levels = np.union1d(own.levels, other.levels)
    declared, spellings = own.declared or other.declared, {**other.spellings, **own.spellings}
    sides = []
    for side in (own, other):
        if len(side.levels) < len(levels) or side.unit:
            codes = np.searchsorted(levels, side.levels)[side.codes]
            side = replace(side, codes=codes, levels=levels, declared=declared, spellings=spellings)
        sides.append(side)
    return sides


def are_one_scale(own: Column, other: Column) -> bool:
    """Whether two columns are one measurement, of which either may lack some values.

    Years of school from 6 to 13 and from 3 to 16 are. Ages and the ends of age groups are not.
    """
    if not (own.is_numeric and other.is_numeric):
        return False
    for side in (side for side in (own, other) if not side.is_continuous):
        levels = np.union1d(own.levels, other.levels)
        within = np.count_nonzero((side.levels[0] <= levels) & (levels <= side.levels[-1]))
        shared = len(own.levels) + len(other.levels) - len(levels)
        is_run = len(side.levels) > 2 and 3 * len(side.levels) >= 2 * within
        if not (is_run and len(levels) > _MOST_CODES and 2 * shared > len(side.levels)):
            return False
    return True


def _refuse_ends_of_groups(own: Column, other: Column, sample: str, population: str) -> None:
    """A census may call ages 20 to 24 by 20, which would make everybody two years younger."""
    steps = np.diff(other.levels)
    if len(own.levels) < 2 * len(other.levels) or len(steps) < 2 or np.ptp(steps) > 1e-9 * steps[0]:
        return
    # How far the sample reaches beyond the table at each end: half a group, for midpoints.
    reach = sorted([other.levels[0] - own.levels[0], own.levels[-1] - other.levels[-1]] / steps[0])
    if -0.5 < reach[0] <= 0 and reach[1] > 0.5:
        raise DataError(
            f"In {population}, {own.name!r} is {listed(other.labels, most=4)}, which look like the "
            f"ends of groups, while {sample} has the values between them. Write each group's "
            "midpoint in the table, or group the sample in the same way."
        )


def _require_one_unit(own: Column, other: Column, sample: str, population: str) -> None:
    if own.unit != other.unit and own.is_numeric and other.is_numeric:
        ours, theirs = (f"{side.unit or 'plain number'}s" for side in (own, other))
        raise DataError(
            f"{own.name!r} holds {ours} in {sample}, but {theirs} in {population}, so they may "
            "be on different scales. Write them alike."
        )


def joint_groups(one: Cells, other: Cells, names: Iterable[str]) -> tuple[Groups, Groups]:
    """The groups of two aligned tables, numbered alike. Some may be empty on one side."""
    codes = (np.append(one.columns[name].codes, other.columns[name].codes) for name in names)
    both = group_rows(codes, len(one) + len(other))
    return Groups(both.of[: len(one)], both.count), Groups(both.of[len(one) :], both.count)


class UnmatchedError(DataError):
    """A level or a stratum has nobody on one side, so standardisation cannot give the estimate."""


class LevelsDifferError(UnmatchedError):
    """The sample and the population have different levels of one variable."""


class ValuesDifferError(LevelsDifferError):
    """The variable `name` is continuous, so a model may bridge the values that one lacks."""

    name: str


def _recoded(own: Column, other: Column, sample: str, population: Cells, may_lack: bool) -> Column:
    keys = [[level_key(level) for level in side.levels.tolist()] for side in (own, other)]
    if own.unit != other.unit:
        keys = [[level_key(text) for text in side.labels] for side in (own, other)]
    if any(len(set(side)) < len(side) for side in keys):
        # One table tells 1 from 01, so only the same text is the same level.
        keys = [list(own.labels), list(other.labels)]
    elif all(key in TRUTH for side in keys for key in side):
        keys = [[str(TRUTH[key]) for key in side] for side in keys]
    differences, measure = [], ""
    is_text = not (own.is_numeric and other.is_numeric)
    if is_text and len(keys[0]) > _MOST_CODES and all(map(canonical_number, keys[0] + keys[1])):
        measure = f" If the variable is continuous, pass {kind_option('continuous', own.name)}."
    for side, side_keys, others, name in (
        (other, keys[1], set(keys[0]), population.name),
        (own, keys[0], set(keys[1]), sample),
    )[: 1 if may_lack else 2]:
        pairs = zip(side.labels, side_keys, strict=True)
        if alone := [level for level, key in pairs if key not in others]:
            if population.is_cohort and side is other:
                raise LevelsDifferError(
                    f"Nobody with {shown(own.name)} = {listed(alone, most=6)} was selected, which "
                    f"violates positivity in that part of {population.name}. Merge levels, or "
                    f"restrict the cohort to the others.{measure}"
                )
            differences.append(f"only {name} has people at {listed(alone, most=6)}")
    if differences:
        raise LevelsDifferError(
            f"The levels of {own.name!r} differ: {', and '.join(differences)}. "
            f"Code them alike, or merge levels in both.{measure}"
        )
    place = {key: code for code, key in enumerate(keys[0])}
    return replace(own, codes=np.array([place[key] for key in keys[1]])[other.codes])
