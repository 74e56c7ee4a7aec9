"""Tables that would be misread: totals rows, separate margins, a count column left unnamed."""

import re
from collections.abc import Sequence

import numpy as np

from ..errors import DataError
from ..names import listed
from .columns import Floats, Integers, Mask
from .groups import group_rows
from .sheets import Sheet

_TOTAL = re.compile(r"((grand|sub|row|column)[ -]?)?(totals?|sum):?", re.IGNORECASE)
_PERHAPS_TOTAL = re.compile(r"\(?(all|both|overall|total)\b.*|.* total", re.IGNORECASE)
_COUNT_NAME = re.compile(
    r"n|counts?|freq|frequency|number|pop|population|persons|people|prop|proportion|share|percent",
    re.IGNORECASE,
)
_ROUNDING = 0.005


def _labelled(sheet: Sheet, place: int, pattern: re.Pattern[str]) -> Mask:
    codes, values = sheet.distinct(place)
    if not isinstance(values, list):
        return np.zeros(len(codes), dtype=bool)
    # Most texts of a large file are numbers, which the test of the last letter passes over.
    matching = [text[-1:] not in "0123456789" and bool(pattern.fullmatch(text)) for text in values]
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
        is_only_label = len(rows) == np.count_nonzero(sheet.distinct(place)[0] >= 0) > 1
        if len(rows) == 1 or (len(rows) and is_table and not is_only_label):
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
    variables = {sheet.place(name) for name in (*used, *sheet.nodes) if sheet.has(name)}
    for marked in (*summing, in_used.any(axis=0)):
        if not mass[marked].sum():
            continue
        # Totals repeat the rest a whole number of times, at each level of the other variables.
        kept = (
            sheet.distinct(at)[0][rows] + 1 for at in variables if not summing[at][marked].any()
        )
        strata = group_rows(kept, len(rows))
        for rest in (~marked, ~marked & ~in_used.any(axis=0)):
            totals, parts = strata.sum(mass * marked), strata.sum(mass * rest)
            if rest.sum() <= np.count_nonzero(totals) or not parts.sum():
                continue
            times = round(totals.sum() / parts.sum())
            if times and np.abs(totals - times * parts).sum() < _ROUNDING * parts.sum():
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
