"""Tables that would be misread: totals rows, separate margins, a count column left unnamed."""

import re
from collections.abc import Sequence

import numpy as np

from ..errors import DataError
from ..names import listed
from .columns import Floats, Integers, Mask
from .groups import group_rows
from .sheets import Sheet

_TOTAL = re.compile(r"((grand|sub|row|column)[ -]?)?(totals?|sum)\b[^-+]*", re.IGNORECASE)
_PERHAPS_TOTAL = re.compile(r"(all|both|overall|any|combined)\b.*|\(all\)", re.IGNORECASE)
_COUNT_NAME = re.compile(
    r"n|counts?|freq|frequency|number|pop|population|persons|people|prop|proportion|share|percent",
    re.IGNORECASE,
)
_ROUNDING = 0.005


def _labelled(sheet: Sheet, place: int, pattern: re.Pattern[str]) -> Mask:
    codes, values = sheet.distinct(place)
    if not isinstance(values, list):
        return np.zeros(len(codes), dtype=bool)
    matching = [text[:1] > "9" or text[:1] == "(" for text in values]
    for at in np.flatnonzero(matching):
        matching[at] = bool(pattern.fullmatch(values[at]))
    found: Mask = np.array([*matching, False])[codes]
    return found


def _totals_error(sheet: Sheet, row: int | np.intp, why: str) -> DataError:
    return DataError(
        f"There is a totals row, which would count people twice: {sheet.row(row)} {why}. "
        "Remove it, or rename the level if it is a real one."
    )


def refuse_labelled_totals(sheet: Sheet, used: Sequence[str], is_table: bool) -> None:
    """Refuse a row labelled as a total. Among individuals, a label that recurs is a level."""
    places = range(sheet.frame.shape[1]) if is_table else sorted({0, *map(sheet.place, used)})
    for place in places:
        rows = np.flatnonzero(_labelled(sheet, place, _TOTAL))
        if len(rows) == 1 or (len(rows) and is_table):
            text = str(sheet.frame.iloc[rows[0], place]).strip()
            raise _totals_error(sheet, rows[0], f"has {text!r} under {sheet.header[place]!r}")


def refuse_margins(sheet: Sheet, used: Sequence[str], rows: Integers, mass: Floats) -> None:
    """Refuse rows that are blank or "all" in a column, and add up the other rows."""
    summing = np.array(
        [
            (_labelled(sheet, place, _PERHAPS_TOTAL) | (sheet.distinct(place)[0] < 0))[rows]
            for place in range(sheet.frame.shape[1])
        ]
    )
    in_used = summing[[sheet.place(name) for name in used]]
    if len(used) > 1 and in_used.any(axis=0).all() and not in_used.all(axis=1).any():
        raise DataError(
            f"No row of {sheet.name} gives {listed(used)} together, so it holds separate margins. "
            "They do not determine the joint table, which needs a row for each combination."
        )
    for marked in (*summing, in_used.any(axis=0)):
        # Totals over one or more columns repeat the rest of the table a whole number of times.
        for rest in (~marked, ~marked & ~in_used.any(axis=0)):
            if not mass[marked].sum() or rest.sum() < 2 or not mass[rest].sum():
                continue
            times = mass[marked].sum() / mass[rest].sum()
            if 1 <= round(times) < 2 ** max(len(used), 2) and abs(times - round(times)) < _ROUNDING:
                raise _totals_error(sheet, rows[marked][0], "adds up other rows")


def refuse_unnamed_count(sheet: Sheet, option: str, is_population: bool) -> None:
    """Refuse to read each row as one person when the rows look like the cells of a table."""
    nodes = {sheet.place(name) for name in sheet.nodes if sheet.has(name)}
    places = range(sheet.frame.shape[1])
    for place in places:
        name = sheet.header[place]
        is_named_so = bool(_COUNT_NAME.fullmatch(name))
        if place in nodes or not name or not (is_named_so or is_population):
            continue
        rows = np.flatnonzero(sheet.distinct(place)[0] >= 0)
        keys = [other for other in places if other != place] if is_named_so else sorted(nodes)
        groups = group_rows([sheet.distinct(key)[0][rows] + 1 for key in keys], len(rows))
        if len(rows) and groups.count == len(rows):
            python = option.replace("-", "_")
            raise DataError(
                f"The rows of {sheet.name} look like the cells of a table, with counts in "
                f"{name!r}. Name the column of counts with --{option} ({python}= in Python), "
                f"or pass --no-{option} ({python}=False) if each row is one person."
            )
