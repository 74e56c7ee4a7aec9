"""Which level is exposed, and which is the case."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from ..errors import DataError
from ..files.numbers import canonical_number
from ..text.messages import option, spelt
from ..text.names import listed
from ..text.plain import PlainValue
from .columns import TRUTH, Column, Floats, Integers, kind_option, label, level_key, matching

_MOST_CODES = 20
_PEOPLE_AT_A_LEVEL = 50


@dataclass(frozen=True)
class Coding(PlainValue):
    """Which level of a column is exposed (or the case), and which is the reference.

    level: None where several levels are compared, in `Estimate.by_level`, or where `per_unit`.
    reference: None where the cases are set against every other level.
    per_unit: whether the measures are for one more unit of a continuous exposure.
    visits: for several exposures, each one's name, level and reference.
    """

    column: str
    level: str | None
    reference: str | None
    per_unit: bool = False
    visits: tuple[tuple[str, str, str], ...] = field(default=(), compare=False, repr=False)

    json_omits = ("visits",)


def code_exposure(column: Column, exposed: object = None, unexposed: object = None) -> Coding:
    """The two levels to compare. 0/1, true/false and yes/no speak for themselves."""
    return _code(column, exposed, unexposed, ("exposed", "unexposed"), may_lump=False)


def people_at(column: Column, people: Floats, value: object) -> float:
    """How many hold just this value of a numeric column."""
    return float(people[column.levels[column.codes] == _as_number(value)].sum())


def has_few_whole_values(column: Column) -> bool:
    return len(column.levels) <= _MOST_CODES and not (column.levels % 1).any()


def are_levels(column: Column, people: Floats, values: Iterable[object]) -> bool:
    """Whether these values of an exposure are groups to compare, and not points on a curve."""
    if not column.is_continuous or len(column.levels) <= 2:
        return True
    fewest = min(people_at(column, people, value) for value in values)
    return not column.declared and (has_few_whole_values(column) or fewest >= _PEOPLE_AT_A_LEVEL)


def require_levels(column: Column, people: Floats, values: Iterable[object], what: str) -> None:
    """Refuse a continuous exposure, for `what` would compare the few who hold just these values."""
    if not are_levels(column, people, values):
        low, high = column.levels.min(), column.levels.max()
        raise DataError(
            f"{column.name!r} is continuous, from {low:.4g} to {high:.4g}, but {what} compares "
            "two groups and fits no curve. Group it or, if its numbers are labels, pass "
            f"{kind_option('categorical', column.name)}."
        )


def code_doses(column: Column, people: Floats, exposed: object, unexposed: object) -> Floats:
    """The two values of a continuous exposure to compare."""
    values, stated = column.levels[column.codes], {"exposed": exposed, "unexposed": unexposed}
    if exposed is None or unexposed is None:
        quartiles = np.quantile(values, [0.75, 0.25], weights=people, method="inverted_cdf")
        high, low = (label(float(f"{value:.3g}")) for value in quartiles)
        example = spelt(f"--exposed {high} --unexposed {low}", f"exposed={high}, unexposed={low}")
        raise DataError(
            f"{column.name!r} is continuous, from {values.min():.4g} to {values.max():.4g}. State "
            f"the two values to compare, as in {example} for its quartiles."
        )
    for name, value in stated.items():
        if not np.isfinite(_as_number(value)):
            raise DataError(f"{column.name!r} is continuous, but {value!r} ({name}) is no number.")
    doses = np.array([_as_number(value) for value in stated.values()])
    if doses[0] == doses[1]:
        raise DataError(f"{label(doses[0])} cannot be both the exposed and the unexposed value.")
    return doses


def _as_number(value: object) -> float:
    return float(canonical_number(label(value)) or "nan")


def code_outcome(
    column: Column, case: object = None, noncase: object = None, *, may_lump: bool = False
) -> Coding:
    """The case and the non-case. With `may_lump`, all other levels may be non-cases together.

    That is sound for a risk, but not for an odds ratio under selection on the outcome.
    """
    return _code(column, case, noncase, ("case", "noncase"), may_lump)


def indicator(column: Column, coding: Coding) -> Integers:
    """For each row, 1 at the coded level, 0 at the reference, and -1 at any other level."""
    labels = np.array(column.labels, dtype=object)
    reference = np.ones(len(labels)) if coding.reference is None else labels == coding.reference
    by_level: Integers = np.where(labels == coding.level, 1, np.where(reference, 0, -1))
    return by_level[column.codes]


def _code(
    column: Column, level: object, reference: object, names: tuple[str, str], may_lump: bool
) -> Coding:
    labels = column.labels
    if len(labels) < 2:
        raise DataError(f"{column.name!r} is {labels[0]!r} for everyone: nothing can be compared.")
    one, zero = (
        None if asked is None else find_level(column, asked, f"{asked!r} ({name}) is no level")
        for asked, name in zip((level, reference), names, strict=True)
    )
    if one is not None and one == zero:
        raise DataError(f"{one!r} cannot be both the {names[0]} and the {names[1]} level.")
    if len(labels) == 2:
        if one is None and zero is None:
            one = _true_level(column)
        other = dict(zip(labels, reversed(labels), strict=True))
        one, zero = one or other.get(zero or ""), zero or other.get(one or "")
    if one is None or (zero is None and not may_lump):
        if column.is_continuous:
            raise DataError(
                f"{column.name!r} has {len(labels):,} values, from {labels[0]} to {labels[-1]}, "
                "but this measure compares levels. Group it, or name the levels with "
                f"{option(names[0])} and {option(names[1])}."
            )
        wanted = names[:1] if len(labels) == 2 or may_lump else names
        how = " and ".join(option(name) + spelt(" LEVEL", "") for name in wanted)
        advice = f"Say which to compare, with {how}."
        if len(labels) > 2 and not column.is_numeric and all(map(canonical_number, labels)):
            advice += f" If they are measurements, pass {option('continuous')}."
        raise DataError(f"{_has_levels(column)}. {advice}")
    return Coding(column.name, one, zero)


def _has_levels(column: Column) -> str:
    return f"{column.name!r} has the levels {listed(column.labels, most=8) or 'none'}"


def _true_level(column: Column) -> str | None:
    """Of two levels, the one that is 1, true or yes: by its label, or else by its code."""
    labels = column.labels
    for texts in (labels, [column.value_codes.get(text, "") for text in labels]):
        truths = [TRUTH.get(level_key(text)) for text in texts]
        if set(truths) == {0, 1}:
            return labels[truths.index(1)]
    return None


def find_level(column: Column, asked: object, complaint: str) -> str:
    """The label that `asked` means, itself or by its code; or a DataError with the `complaint`."""
    labels, codes = column.labels, column.value_codes
    same = matching(labels, asked) or [
        text for text in labels if text in codes and matching([codes[text]], asked)
    ]
    if not same:
        raise DataError(f"{complaint}: {_has_levels(column)}.")
    if len(same) > 1:
        raise DataError(f"{asked!r} may mean any of {listed(same)}. Give one, spelled as it is.")
    return same[0]
