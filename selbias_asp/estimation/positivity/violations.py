"""A violation of positivity in words: who is affected, and whom to leave out."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from math import inf

import numpy as np

from ...data.cells import UnmatchedError, describe
from ...data.columns import Column, Floats, Integers, Mask
from ...data.groups import Groups
from ...text.names import joined, listed, shown
from .step import StepData

_MOST_NAMED = 3
"""The variables, or the strata, that a user is asked to act on."""

Region = Mapping[str, str | tuple[float, float]]
"""Those who have, in every variable named, that level or a value strictly between those ends."""
COMPARISONS = {-1: np.less, 0: np.equal, 1: np.greater}
"""Of a row's code with that of a cut, by the cut's side."""


@dataclass(frozen=True)
class Violation:
    """Nobody who passed has `where`, in the variables `names`, but `share` of those at risk do.

    regions: whom the advice leaves out; none if no simple restriction would serve.
    """

    where: str
    names: tuple[str, ...]
    share: float
    advice: str
    regions: tuple[Region, ...] = ()
    few: str = "Nobody"

    def error(self, who: str, whom: str) -> "PositivityError":
        finding = (
            f"{self.few} {who} has {self.where}, but {100 * self.share:.3g}% of {whom} does, "
            "which violates positivity."
        )
        error = PositivityError(f"{finding} {self.advice}".rstrip())
        error.finding, error.violation = finding, self
        return error


class PositivityError(UnmatchedError):
    """Some people have no counterpart among those who passed a step. `violation` says who."""

    finding: str
    violation: Violation


@dataclass(frozen=True)
class Cut:
    """Those below the level `code` of a variable (side -1), above it (1), or at it (0)."""

    column: Column
    side: int
    code: int

    @staticmethod
    def best(column: Column, gain: Floats) -> tuple[float, "Cut"]:
        """The greatest total of `gain` that a cut in this column holds, and that cut."""
        at = np.bincount(column.codes, gain, len(column.levels))
        up_to = np.cumsum(at)
        sides = {-1: up_to - at, 1: up_to[-1] - up_to} if column.is_continuous else {0: at}
        side = max(sides, key=lambda each: sides[each].max())
        return float(sides[side].max()), Cut(column, side, int(sides[side].argmax()))

    @property
    def key(self) -> tuple[str, int, int]:
        """A later cut on the same side replaces an earlier one."""
        return self.column.name, self.side, 0 if self.side else self.code

    def holds(self, rows: Integers | slice = slice(None)) -> Mask:
        return np.asarray(COMPARISONS[self.side](self.column.codes[rows], self.code))

    def extended(self, others: Mask) -> "Cut":
        """As far as it goes without holding any of these rows."""
        if not self.side or not others.any():
            return self
        codes = self.column.codes[others]
        return replace(self, code=int(codes.min() if self.side < 0 else codes.max()))

    @property
    def region(self) -> Region:
        value = self.column.levels[self.code]
        ends = (-inf, float(value)) if self.side < 0 else (float(value), inf)
        return {self.column.name: ends if self.side else self.column.written(value)}

    def __str__(self) -> str:
        column, value = self.column, self.column.levels[self.code]
        if not self.side:
            return describe([(column.name, column.written(value))])
        word = "below" if self.side < 0 else "above"
        return f"{shown(column.name)} {word} {column.rounded(value)}"


def some_strata(columns: Sequence[Column], rows: Integers, most: int = _MOST_NAMED) -> str:
    """The strata of these rows, as in "(age = 60) or (age = 70) or 2 more such strata"."""
    first = (describe((c.name, c.label_at(row)) for c in columns) for row in rows[:most])
    more = f" or {len(rows) - most:,} more such strata" if len(rows) > most else ""
    return " or ".join(f"({each})" for each in first) + more


def in_strata(columns: Sequence[Column], strata: Groups, shares: Floats, advice: str) -> Violation:
    """The strata that have a share, the largest first."""
    rows = strata.first[np.argsort(-shares, kind="stable")[: np.count_nonzero(shares)]]
    regions = tuple({column.name: column.label_at(row) for column in columns} for row in rows)
    # The levels of one variable are short, and the user needs them all.
    most = _MOST_NAMED * (10 if len(columns) == 1 and not columns[0].is_continuous else 1)
    where = some_strata(columns, rows, most) if columns else "been seen"
    return Violation(where, tuple(c.name for c in columns), float(shares.sum()), advice, regions)


def in_levels(
    step: StepData, columns: Sequence[Column], strata: Groups, shares: Floats
) -> Violation:
    """`in_strata`, unless that would name too many."""
    if len(columns) > 1 and max(len(columns), int(np.count_nonzero(shares))) > _MOST_NAMED:
        return in_combinations(step, shares[strata.of] > 0)
    advice = (
        "Leave everyone with those covariates out of the sample and the population, for an "
        "estimate among the others, or merge levels that are alike."
    )
    return in_strata(columns, strata, shares, advice)


def outside_range(step: StepData, column: Column, seen: Integers) -> Violation:
    name, ends = shown(column.name), column.levels[seen[[0, -1]]].tolist()
    low, high = map(column.rounded, ends)
    share = step.shares[(column.codes < seen[0]) | (column.codes > seen[-1])].sum()
    advice = f"Restrict the sample and the population to {name} from {low} to {high}."
    regions = {column.name: (-inf, ends[0])}, {column.name: (ends[1], inf)}
    where = f"{name} outside the range {low} to {high}"
    return Violation(where, (column.name,), float(share), advice, regions)


def in_gap(step: StepData, column: Column, ends: Integers) -> Violation:
    share = step.shares[(column.codes > ends[0]) & (column.codes < ends[1])].sum()
    low, high = column.levels[ends].tolist()
    where = f"{shown(column.name)} between {column.rounded(low)} and {column.rounded(high)}"
    advice = "Leave that range out of the sample and the population."
    return Violation(where, (column.name,), float(share), advice, ({column.name: (low, high)},))


def in_box(step: StepData, one: Cut, other: Cut) -> Violation:
    names, region = (one.column.name, other.column.name), {**one.region, **other.region}
    advice = "Leave everyone with both out of the sample and the population."
    share = float(step.shares @ (one.holds() & other.holds()))
    return Violation(f"{one} and {other}", names, share, advice, (region,))


def separation(step: StepData, score: Floats) -> Violation | None:
    """Everyone who did not pass, if the score tells them from all who did."""
    others = score[~step.passed]
    if not len(others) or score[step.passed].min(initial=inf) <= others.max():
        return None
    names = tuple(column.name for column in step.columns)
    where = f"the same values of {listed(names, _MOST_NAMED)} as any of the others"
    share = float(step.shares[~step.passed].sum())
    return Violation(where, names, share, "It takes data in which the two overlap.")


def in_combinations(step: StepData, empty: Mask) -> Violation:
    """The rows `empty`, told by a few variables. The advice removes most of them."""
    marks = [cut.column.name for cut, _ in islice(_cuts(step, empty), _MOST_NAMED)]
    cuts, advice = {}, "No restriction of a few variables leaves them out: it takes more data."
    regions: tuple[Region, ...] = ()
    for cut, kept in _cuts(step, ~empty):
        cuts[cut.key] = cut
        if step.shares @ (kept & empty) <= step.tolerated / 2 * (step.shares @ kept):
            those = " or ".join(map(str, cuts.values()))
            advice = (
                f"For an estimate where they overlap, leave out everyone with {those}: "
                f"{1 - step.shares @ kept:.0%} of {step.whom}."
            )
            regions = tuple(each.region for each in cuts.values())
            break
    names = tuple(dict.fromkeys([*(cut.column.name for cut in cuts.values()), *marks]))
    which = listed(names) or "the covariates"
    if len(names) > _MOST_NAMED:
        which = f"{joined(names[:_MOST_NAMED])} and other covariates"
    few = "Hardly anybody" if (step.passed & empty).any() else "Nobody"
    share = float(step.shares @ empty)
    return Violation(f"certain combinations of {which}", names, share, advice, regions, few)


def _cuts(step: StepData, wanted: Mask) -> Iterator[tuple[Cut, Mask]]:
    """Cuts in a few variables, and whom they keep. Each is the best by Youden's index."""
    kept, columns, used = np.ones(len(wanted), dtype=bool), step.columns, {}
    while True:
        ours, others = step.shares * (kept & wanted), step.shares * (kept & ~wanted)
        if not (ours.any() and others.any()):
            return
        gain = others / others.sum() - ours / ours.sum()
        index, cut = max((Cut.best(each, gain) for each in columns), key=lambda pair: pair[0])
        # An index as low as this comes by chance.
        if index < 3 * np.sqrt(gain @ (gain / step.counts)) / 2:
            return
        kept, used[cut.column.name] = kept & ~cut.holds(), cut.column
        columns = list(used.values()) if len(used) == _MOST_NAMED else columns
        yield cut, kept
