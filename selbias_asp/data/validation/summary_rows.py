"""A row of sums or of means among the rows of people, with or without a label."""

from collections.abc import Collection, Sequence
from itertools import takewhile

import numpy as np

from ...errors import DataError
from ...text.names import listed
from ..columns import Floats, Integers, likeliest_numbers
from ..groups import group_rows
from ..sheets import Sheet
from .rounding import half_place, not_repeated_option, step_of

_ALPHA = 1e-4
_FOOTER_ROWS = 6
_FEWEST_PEOPLE = 5
_SCREENED_ROWS = 2_000
_SINGLE_PRECISION = 1e-6
_LARGEST = 1e100
"""The squares of greater numbers might overflow."""


def refuse_summary_row(sheet: Sheet, places: Sequence[int], exempt: Collection[int]) -> None:
    """Refuse a row in which every number in these columns is the sum or the mean of others."""
    length = len(sheet.frame)
    if length <= _FEWEST_PEOPLE or any(place in exempt for place in places):
        return
    edges = [*range(max(length - _FOOTER_ROWS, _FEWEST_PEOPLE), length), 0]
    if length > 2 * _SCREENED_ROWS:
        some = np.random.default_rng(0).integers(1, length - _FOOTER_ROWS, _SCREENED_ROWS)
        screen = _numbers(sheet, places, np.append(edges, some)).values()
        if not any(_may_summarise(screen, at, len(edges)) for at in range(len(edges))):
            return
    columns = _numbers(sheet, places, np.arange(length))
    largest = [int(np.nanargmax(values)) for values in columns.values()]
    for row in dict.fromkeys(edges + largest):
        filled = {place: values for place, values in columns.items() if np.isfinite(values[row])}
        for block in _blocks(list(filled.values()), row, length):
            summaries = (_summary(values[row], values[block]) for values in filled.values())
            found = list(takewhile(bool, summaries))
            if not found or len(found) < len(filled):
                continue
            kinds, p_values = zip(*filter(None, found), strict=True)
            if row in edges and len(block) >= length - _FOOTER_ROWS:
                p_value = np.prod(p_values) / (
                    length if _is_unlike_others(sheet, row, block) else 1
                )
            else:
                # One column has chosen the run of rows, so only the others are evidence.
                p_value = np.prod(sorted(p_values)[1:]) * len(largest) if "mean" not in kinds else 1
            if p_value < _ALPHA:
                names = [sheet.header[place] for place in filled]
                raise DataError(
                    f"A totals row would be counted as a person: {sheet.row(row)} holds the "
                    f"{' or '.join(dict.fromkeys(kinds))} of {len(block):,} other rows in "
                    f"{listed(names, most=6)}. Remove every row that sums up others. If it is a "
                    f"person, pass {not_repeated_option(names[0])}."
                )


def _numbers(sheet: Sheet, places: Sequence[int], rows: Integers) -> dict[int, Floats]:
    """The columns that hold numbers which vary. Text and missing values are NaN."""
    columns = {}
    for place in places:
        codes, values = sheet.distinct(place)
        is_filled = codes[rows] >= 0
        present = group_rows([filled := codes[rows][is_filled]], len(filled))
        numbers = np.full(len(rows), np.nan)
        read = likeliest_numbers(values, filled[present.first], sheet.decimal or ".,")
        numbers[is_filled] = read[present.of]
        known = numbers[is_known := np.abs(numbers) < _LARGEST]
        if len(known) > max(_FEWEST_PEOPLE, len(filled) / 2) and np.ptp(known):
            columns[place] = np.where(is_known, numbers, np.nan)
    return columns


def _may_summarise(screen: Collection[Floats], row: int, start: int) -> bool:
    """Whether each of a row's numbers is near the mean of a sample of rows, or beyond them."""
    verdicts = []
    for values in screen:
        others = values[start:][np.isfinite(values[start:])]
        if np.isfinite(value := values[row]) and len(others):
            error = 5 * others.std() / np.sqrt(len(others)) + half_place(value)
            is_usual = others.min() <= value <= others.max()
            verdicts.append(not is_usual or abs(value - others.mean()) <= error)
    return bool(verdicts) and all(verdicts)


def _blocks(columns: list[Floats], row: int, length: int) -> list[Integers]:
    """The rows that this one may sum up: all above it, all others, or a run just above it."""
    blocks = [np.arange(row), np.delete(np.arange(length), row)]
    if columns and row:
        values = max(columns, key=lambda each: abs(each[row]))
        run = int(np.abs(np.nancumsum(values[row - 1 :: -1]) - values[row]).argmin()) + 1
        blocks.append(np.arange(row - run, row))
    return [block for block in blocks if len(block) >= _FEWEST_PEOPLE]


def _summary(value: float, others: Floats) -> tuple[str, float] | None:
    """Which the value is of the others, and the probability that a person's would be so near."""
    others = others[np.isfinite(others)]
    if not len(others):
        return None
    slack = half_place(value) + _SINGLE_PRECISION * abs(value)
    is_sum = abs(value - others.sum()) <= slack
    if not is_sum and abs(value - others.mean()) > slack:
        return None
    width = max(step_of(np.append(others, value)), 2 * slack if value % 1 else 0)
    gaps = np.abs(others - value)
    reach = abs(value) + np.abs(others).max() if is_sum else 3 * np.median(gaps)
    p_value = max(float(np.mean(gaps <= slack)), width / max(reach, width))
    return "sum" if is_sum else "mean", p_value


def _is_unlike_others(sheet: Sheet, row: int, block: Integers) -> bool:
    """Whether the row starts with an empty cell, or with a word like no other in its column."""
    codes, values = sheet.distinct(0)
    if (codes[block] < 0).any() or codes[row] in codes[block]:
        return False
    if codes[row] < 0 or not isinstance(values, list):
        return bool(codes[row] < 0)
    has_digit = [any(map(str.isdigit, values[code])) for code in codes[[row, block[0]]]]
    return has_digit == [False, True] or 1 not in np.bincount(codes[block])
