"""A sheet's cells as levels: continuous or categorical, and which spellings are one."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..errors import DataError
from .codebook import codes_option
from .columns import (
    IDENTIFIERS_FROM,
    MOST_NUMERIC_CATEGORIES,
    TRUTH,
    Column,
    Declared,
    Floats,
    Integers,
    kind_option,
    label,
    without_zero_decimals,
)
from .groups import ranked
from .na_strings import are_na_strings
from .numeric import as_numbers, require_finite
from .sheets import Sheet
from .times import read_times

_ZERO_PADDED = re.compile(r"\n0\d")
_MOST_SPELLINGS = 100


def column_in(sheet: Sheet, name: str, rows: Integers) -> Column:
    """The levels of a column in these rows, none of which may be missing."""
    codes, values = sheet.values(name, rows)
    cells = sheet.cells_at(sheet.place(name))
    declared = _declared(sheet, name, cells)
    if declared != "categorical":
        if isinstance(values, list) and (times := _as_times(sheet, name, rows, declared)):
            return times
        numbers = as_numbers(sheet, name, values)
        if declared or not np.isnan(numbers).any():
            require_finite(sheet, name, rows, codes, values, numbers)
            recoded, levels = ranked(numbers)
            if declared or not isinstance(values, list):
                ranks = codes if levels is numbers else recoded[codes]
                return Column(name, ranks, levels, declared)
            if _is_given_as_text(sheet, cells):
                if len(levels) > MOST_NUMERIC_CATEGORIES and (levels % 1).any():
                    raise _undeclared(sheet, name, f"numbers as text, such as {values[0]!r}")
                declared = "categorical"
            elif _are_measurements(sheet, name, values, levels, recoded):
                return Column(name, recoded[codes], levels)
    column = _as_labels(name, codes, list(map(label, values)), sheet.name, declared)
    column = replace(column, value_codes=sheet.value_codes_at(sheet.place(name)))
    # Any row of a level will do to show the user's own value of it.
    some_row = np.empty(len(column.levels), dtype=np.intp)
    some_row[column.codes] = rows
    own = cells.iloc[some_row].tolist()
    if any(isinstance(value, str) for value in own):
        return column
    return replace(column, originals=pd.Series(own).to_numpy())


def _as_times(sheet: Sheet, name: str, rows: Integers, declared: Declared | None) -> Column | None:
    """A column of dates or durations. All its rows say how it is written, not only these."""
    codes, texts = sheet.distinct(sheet.place(name))
    filled = np.flatnonzero(np.bincount(codes + 1)[1:])
    if len(filled) < len(texts):
        texts = [texts[at] for at in filled]
    try:
        times = read_times(texts, f"{name!r} of {sheet.name}", sheet.codebook.date_order)
    except DataError as error:
        labels = kind_option("categorical", name)
        raise DataError(f"{error} If they are only categories, pass {labels}.") from None
    if times is None:
        return None
    codes = np.searchsorted(filled, codes[rows])
    is_few = len(texts) <= MOST_NUMERIC_CATEGORIES
    if is_few and not declared and np.isnan(times.days).any():
        return None  # labels, such as "never", "1 year" and "2 years"
    if len(faulty := np.flatnonzero(np.isnan(times.days)[codes])):
        text = texts[codes[faulty[0]]]
        raise DataError(
            f"{name!r} holds {times.unit}s, but {sheet.row(rows[faulty[0]])} has {text!r}, which "
            "is not one, or is not written like the others. Correct it or, if it means missing, "
            f"pass {codes_option('missing', name, [text])}. If they are all only categories, pass "
            f"{kind_option('categorical', name)}."
        )
    levels, recoded = np.unique(times.days, return_inverse=True)
    spellings = {}
    if len(texts) <= _MOST_SPELLINGS:
        short = (text.removesuffix(" 00:00:00") for text in texts)
        spellings = dict(zip(times.days.tolist(), short, strict=True))
    column = Column(name, recoded[codes], levels, declared, unit=times.unit, spellings=spellings)
    return column.pruned()


def _declared(sheet: Sheet, name: str, cells: "pd.Series[Any]") -> Declared | None:
    place = sheet.place(name)
    for other, kind in sheet.codebook.kinds.items():
        if place in sheet.matches(other):
            return kind
    return "categorical" if isinstance(cells.dtype, pd.CategoricalDtype) else None


def _is_given_as_text(sheet: Sheet, cells: "pd.Series[Any]") -> bool:
    """Text with "." or the like for missing values is a column that pandas could not parse."""
    if not sheet.is_typed:
        return False
    found = cells.dropna().unique().tolist()
    are_texts = all(isinstance(cell, str) for cell in found)
    return are_texts and not are_na_strings([cell.strip() for cell in found]).any()


def _are_measurements(
    sheet: Sheet, name: str, texts: list[str], levels: Floats, recoded: Integers
) -> bool:
    """Whether texts that all read as numbers lose nothing by it, unlike 01 or 250.10."""
    if _ZERO_PADDED.search("\n".join(["", *texts])):
        return False
    if any(texts[at].isdigit() for at in np.flatnonzero(levels[recoded] >= IDENTIFIERS_FROM)):
        return False
    if len(levels) < len(texts):
        # R and pandas write a small negative number, once rounded, as -0.0.
        signed = zip(texts, (levels[recoded] == 0).tolist(), strict=True)
        texts = [text.removeprefix("-") if is_zero else text for text, is_zero in signed]
    if len(levels) == len(texts) or set(levels[:3].tolist()) <= {0, 1}:
        return True
    is_few = len(levels) <= MOST_NUMERIC_CATEGORIES
    spelling: dict[float, str] = {}
    for at in np.flatnonzero(np.bincount(recoded)[recoded] > 1):
        text, first = texts[at], spelling.setdefault(recoded[at], texts[at])
        is_whole = without_zero_decimals(first) == without_zero_decimals(text)
        if first != text and (is_whole or not is_few):
            raise _undeclared(sheet, name, f"both {first!r} and {text!r}")
    return len(levels) == len(set(texts))


def _undeclared(sheet: Sheet, name: str, what: str) -> DataError:
    return DataError(
        f"{name!r} in {sheet.name} holds {what}. Pass {kind_option('continuous', name)} if its "
        f"values are numbers, or {kind_option('categorical', name)} if each spelling is a category "
        "of its own."
    )


def _as_labels(
    name: str, codes: Integers, texts: Sequence[str], source: str, declared: Declared | None
) -> Column:
    """A column of labels. Spellings of yes and no are merged; other near misses are refused."""
    keys = [(text if declared else without_zero_decimals(text)).casefold() for text in texts]
    if all(key in TRUTH for key in keys):
        keys = [str(TRUTH[key]) for key in keys]
    else:
        keys = list(texts)
        _refuse_near_misses(name, texts, source, declared)
    first = {key: at for at, key in reversed(list(enumerate(keys)))}
    place = {key: number for number, key in enumerate(sorted(first, key=_natural_order))}
    recoded = np.array([place[key] for key in keys], dtype=np.intp)
    levels = np.array([texts[first[key]] for key in place], dtype=object)
    return Column(name, recoded[codes], levels, declared)


def _refuse_near_misses(
    name: str, texts: Sequence[str], source: str, declared: Declared | None
) -> None:
    spelling: dict[str, str] = {}
    for text in texts:
        key = text if declared else without_zero_decimals(text).rstrip(".,;")
        # UTF-8 that was once read as Windows-1252 has two letters for each accented one.
        if not declared and not key.isascii():
            with suppress(UnicodeError):
                key = key.encode("cp1252").decode()
        first = spelling.setdefault(key.casefold(), text)
        if first != text:
            way = "make them differ by more than letter case"
            if not declared and first.casefold() != text.casefold():
                way = f"pass {kind_option('categorical', name)}"
            raise DataError(
                f"{name!r} in {source} holds both {first!r} and {text!r}. Spell them alike if "
                f"they are one level; if they are two, {way}."
            )


def _natural_order(text: str) -> tuple[list[str | float], str]:
    parts = re.split(r"(\d+)", text)
    return [float(part) if odd % 2 else part for odd, part in enumerate(parts)], text
