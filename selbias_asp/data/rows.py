"""A sheet's rows as validated cells, for the sample and for the population."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..errors import DataError
from ..text.messages import Note
from ..text.names import listed
from .arguments import CountColumn
from .cells import Cells, Kind
from .columns import Floats, Integers, Mask, label
from .complete_cases import complete_case_rows
from .levels import column_in
from .numeric import counts_in, numbers_in
from .sheets import Sheet
from .surveys import SurveyColumns, read_survey
from .validation.count_tables import (
    is_grid,
    refuse_labelled_totals,
    refuse_margins,
    refuse_unnamed_count,
)

_FEWEST_SURVEYED = 30
is_percent_name = re.compile(r"(.*[\W_])?(per ?cent(age)?s?|pct|%)\)?", re.IGNORECASE).fullmatch


def read_rows(
    sheet: Sheet,
    columns: Sequence[str],
    *,
    count: CountColumn = None,
    weights: str | None = None,
    among: Mask | None = None,
    is_population: bool = False,
    complete_rows: bool = False,
    lost: Mask | None = None,
) -> Cells:
    """The rows of a sheet (or those `among`), unmerged. `lost` are a cohort's unselected rows.

    Incomplete rows go, with a note, if they are few or `complete_rows` asks for it.
    """
    amounts = [name for name in (count, weights) if name]
    needed = [*columns, *amounts]
    if len({sheet.place(name) for name in needed}) < len(needed):
        raise DataError(f"{listed(needed)} must be different columns of {sheet.name}.")
    refuse_labelled_totals(sheet, columns, is_table=bool(count))
    if count is None and not weights:
        refuse_unnamed_count(sheet, is_population)
    among = sheet.every_row if among is None else among
    if count:
        counted = np.flatnonzero(among & ~sheet.is_missing(count))
        refuse_margins(sheet, columns, counted, amounts_in(sheet, count, counted))
    rows, notes = complete_case_rows(
        sheet, needed, among, count, complete_rows=complete_rows, lost=lost
    )

    counts = amounts_in(sheet, count, rows) if count else np.ones(len(rows))
    weight = amounts_in(sheet, weights, rows) if weights else np.ones(len(rows))
    occupied = counts * weight > 0
    if not occupied.all():
        rows, counts, weight = rows[occupied], counts[occupied], weight[occupied]
    if not len(rows):
        raise DataError(" ".join([f"There is nobody to count in {sheet.name}.", *notes]))
    kind: Kind = "weights" if weights else "counts"
    is_percent = bool(count and is_percent_name(count))
    if is_percent and counts.sum() > 1.5:
        counts = counts / 100
    if weights and count is None and is_grid(sheet, [sheet.place(name) for name in columns], rows):
        words = (
            f"The {len(rows):,} rows of {sheet.name} look like the cells of a table, but with "
            f"weights each is one person, so the intervals are far too wide. If {weights!r} counts "
            "people, name it as the count."
        )
        notes += (Note("weighted-table", words, weights=weights),)
    if (is_percent or counts.sum() < 1.5) and not is_population:
        kind = "exact"
        words = "The counts are proportions, so the sample's size is unknown: no intervals."
        notes += (Note("proportions", words),)
    read = {name: column_in(sheet, name, rows) for name in columns}
    total, squares = (counts * weight, counts * weight**2) if weights else (counts, counts)
    return Cells(read, total, counts, squares, rows, kind, sheet.name, notes)


def with_survey(cells: Cells, sheet: Sheet, columns: SurveyColumns, count: CountColumn) -> Cells:
    """The cells with their clusters and strata, if columns name any."""
    if not columns.names:
        return cells
    if cells.kind == "exact":
        raise DataError(
            f"Clusters and survey strata describe a sample, but {sheet.name} is taken as exact. "
            "Give its rows of people, or counts of people and the size of the survey."
        )
    counts = counts_in(sheet, count, sheet.every_row)
    if count:
        counts *= cells.counts.sum() / counts[cells.rows].sum()
    counts[cells.rows] = cells.counts
    survey, notes = read_survey(sheet, columns, cells.rows, counts)
    return replace(cells, survey=survey, notes=cells.notes + notes)


def amounts_in(sheet: Sheet, name: str, rows: Integers) -> Floats:
    amounts = numbers_in(sheet, name, rows)
    if len(negative := np.flatnonzero(amounts < 0)):
        at = negative[0]
        raise DataError(
            f"A count or weight cannot be negative, but {name!r} is {label(amounts[at])} in "
            f"{sheet.row(rows[at])}."
        )
    return amounts


def read_population(
    sheet: Sheet,
    columns: Sequence[str],
    *,
    count: CountColumn = None,
    weights: str | None = None,
    size: float | None = None,
    complete_rows: bool = False,
) -> Cells:
    """The population's rows, unmerged. Pass them through `aligned` before any comparison.

    A table of counts or proportions is a census ("exact"), unless `size` says how many people
    it was estimated from. Rows of individuals, weighted or not, are a sample of their own.
    """
    rows = read_rows(
        sheet,
        columns,
        count=count,
        weights=weights,
        is_population=True,
        complete_rows=complete_rows,
    )
    if count and not weights and _are_weighted_people(sheet, count, rows):
        rows = replace(rows, kind="weights", counts=np.ones(len(rows)), squares=rows.weight**2)
        weights = count
    if count and not weights:
        rows = replace(rows, notes=rows.notes + _summed_over(sheet, count, rows))
    if size is None:
        return replace(rows, kind="exact") if count and not weights else rows
    scale = size / rows.counts.sum()
    scaled = {part: getattr(rows, part) * scale for part in ("weight", "counts", "squares")}
    return replace(rows, **scaled)


def _are_weighted_people(sheet: Sheet, count: str, rows: Cells) -> bool:
    """A table's rows differ from each other; many alike, with fractional counts, are people."""
    others = (place for place in range(sheet.frame.shape[1]) if place != sheet.place(count))
    alike = sheet.groups(others, rows.rows)
    return bool((rows.weight % 1).any()) and len(rows) >= max(_FEWEST_SURVEYED, 2 * alike.count)


def _summed_over(sheet: Sheet, count: str, rows: Cells) -> tuple[Note, ...]:
    """Name what tells apart the rows of a stratum: no sum shows if it is two sexes or two dates."""
    nodes = sheet.node_places - {sheet.place(count)}
    cells = sheet.groups(nodes, rows.rows).count
    if cells == len(rows):
        return ()
    keys = {
        name: sheet.groups([place], rows.rows).count
        for place, name in enumerate(sheet.header)
        if place != sheet.place(count) and sheet.groups([*nodes, place], rows.rows).count > cells
    }
    names = [name for name, levels in keys.items() if levels < len(rows)] or list(keys)
    over = f"over {listed(names, most=6)}" if names else "where they have the same levels"
    words = (
        f"The rows of {sheet.name} are summed {over}. That is right if they hold different "
        "people, and not the same people at different times."
    )
    return (Note("summed-rows", words, columns=tuple(names)),)
