"""Excel and OpenDocument workbooks."""

import re
import zipfile
from collections import Counter
from collections.abc import Iterator
from functools import reduce
from itertools import islice
from typing import IO, Any

import pandas as pd
from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from ...errors import DataError
from ...files.spreadsheet import ROWS_SEARCHED, Row, header_among
from ...files.text import limit_bytes
from ...text.messages import option
from ...text.names import listed
from ..columns import label
from ..sheets import Sheet
from .request import FileRequest, reporting_damage

MOST_WORKBOOK_BYTES = 500_000_000
MOST_SHEET_CELLS = 50_000_000


def read(file: IO[bytes], name: str, kind: str, request: FileRequest) -> Sheet:
    with reporting_damage(name, kind):
        _limit(file, name, request.size)
        file.seek(0)
        sheet = _chosen(CalamineWorkbook.from_filelike(file), name, request)
        name = f"{name} (sheet {sheet.name!r})"
        if not (top := _top(sheet)):
            raise DataError(f"{name} is empty.")
        _, (line, header) = header_among(top, request.wanted)
        request.size = sheet.height * sheet.width * 8
        places = request.places(name, header, sheet.height)
        kept = {n: [cells[at] for at in places] for n, cells in _rows(sheet) if n > line}
    cells = pd.DataFrame(list(kept.values()), list(kept), range(len(places)), dtype=object)
    frame = pd.DataFrame({at: _typed(cells[at], request.decimal or ".") for at in cells})
    frame.columns = pd.Index([header[at] for at in places])
    return Sheet(name, frame, header)


def _limit(file: IO[bytes], name: str, size: int) -> None:
    """Refuse what would not fit: a sheet is held whole, as a rectangle out to its last cell."""
    limit_bytes(name, size, MOST_WORKBOOK_BYTES)
    if file.read(2) != b"PK":
        return
    archive = zipfile.ZipFile(file)
    parts = archive.infolist()
    if not any(part.filename.startswith(("xl/", "content.xml")) for part in parts):
        raise DataError(f"{name} is a zip archive, and not a workbook. Unpack it first.")
    limit_bytes(name, sum(part.file_size for part in parts), MOST_WORKBOOK_BYTES, " unpacked")
    for part in parts:
        with archive.open(part) as content:
            corner = re.search(rb'dimension ref="\w+:(([A-Z]+)(\d+))"', content.read(4000))
        if corner:
            width = reduce(lambda number, letter: 26 * number + letter - ord("@"), corner[2], 0)
            if width * int(corner[3]) > MOST_SHEET_CELLS:
                raise DataError(
                    f"A sheet of {name} reaches to cell {corner[1].decode()}, past the limit of "
                    f"{MOST_SHEET_CELLS:,} cells. Delete the rows and columns beyond the table, "
                    "or save it as CSV."
                )


def _chosen(book: CalamineWorkbook, name: str, request: FileRequest) -> CalamineSheet:
    """The sheet that was asked for, or else the only one that can be meant."""
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    titles = [sheet.name for sheet in sheets]
    shown = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    if request.sheet is not None:
        by_number = {str(number): title for number, title in enumerate(shown, start=1)}
        by_title = {title.strip().casefold(): title for title in titles}
        known = by_title | by_number if isinstance(request.sheet, int) else by_number | by_title
        if (title := known.get(str(request.sheet).strip().casefold())) is None:
            raise DataError(
                f"{name} has no sheet {request.sheet!r}. Its sheets, numbered from 1, are "
                f"{listed(shown, most=20)}."
            )
        return _sheet(book, title)
    if len(shown) > 1:
        tops = {title: _top(_sheet(book, title)) for title in shown}
        filled = [title for title in shown if tops[title]] or shown[:1]
        shown = [title for title in filled if _has_columns(tops[title], request.wanted)] or filled
    if len(shown) != 1:
        names, how = listed(shown or titles, most=20), option(request.sheet_option)
        raise DataError(f"{name} has the sheets {names}. Name one with {how}.")
    return _sheet(book, shown[0])


def _sheet(book: CalamineWorkbook, title: str) -> CalamineSheet:
    return book.get_sheet_by_name(title, load_merged_cells=False)


def _has_columns(top: list[Row], wanted: set[str]) -> bool:
    """Whether wanted names head columns. A codebook has them one below the other."""
    found = Counter(
        place for _, cells in top for place, cell in enumerate(cells) if cell.casefold() in wanted
    )
    return len(found) > 1 or found.total() == 1


def _rows(sheet: CalamineSheet) -> Iterator[tuple[int, list[Any]]]:
    """The rows that are not empty, with the numbers that the workbook shows."""
    for number, cells in enumerate(sheet.iter_rows() if sheet.start else (), start=1):
        if any(not isinstance(cell, str) or cell.strip() for cell in cells):
            yield number, cells


def _top(sheet: CalamineSheet) -> list[Row]:
    return [(n, list(map(label, cells))) for n, cells in islice(_rows(sheet), ROWS_SEARCHED)]


def _typed(cells: "pd.Series[Any]", decimal: str) -> "pd.Series[Any]":
    """Numbers if the workbook has nothing else in the column, and otherwise text."""
    if all(type(cell) in (int, float) or cell == "" for cell in cells):
        return cells.mask(cells == "").astype(float)
    return cells.map(
        lambda cell: label(cell).replace(".", decimal) if type(cell) is float else str(cell)
    )
