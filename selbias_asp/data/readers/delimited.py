"""CSV and its kin, read a block at a time so that only the needed columns are ever held."""

import io
import re
from collections.abc import Iterator
from itertools import chain, islice, takewhile
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute
import pyarrow.csv

from ...errors import DataError
from ...files.spreadsheet import TableHead, find_layout, fitted, split_lines
from ...files.text import decoding, encoding_of, limit_bytes, reported_as
from ...text.messages import option
from ..sheets import Sheet
from .request import MOST_BYTES, FileRequest, limit_cells

_BLOCK = 1 << 20
_LONGEST_LINE = 10_000_000


def read(file: IO[bytes], name: str, kind: str, request: FileRequest) -> Sheet:
    encoding = request.encoding or encoding_of(_excerpt(file, name), name)
    file.seek(0)
    with decoding(name, encoding), io.TextIOWrapper(file, encoding) as text:
        head = _block(text, name).removeprefix("\ufeff")
        head += _block(text, name)
        if "\0" in head:
            raise DataError(
                f"{name} is not a table in a format that we read. If it is UTF-16 text, name its "
                f"encoding with {option('encoding', 'utf-16-le')}."
            )
        layout = _layout(head, request.wanted)
        if not layout.header:
            raise DataError(f"{name} is empty.")
        places = request.places(name, layout.header)
        blocks, count = [], 0
        for block in _blocks(head, text, name, layout, places):
            blocks.append(block)
            limit_cells(name, count := count + len(block[0]), len(places))
    columns = (pa.chunked_array(parts) for parts in zip(*(b[1] for b in blocks), strict=True))
    frame = pd.DataFrame(dict(enumerate(map(pd.arrays.ArrowStringArray, columns))), copy=False)
    frame.index = pd.Index(np.concatenate([numbers for numbers, _ in blocks]))
    frame.columns = pd.Index([layout.header[place] for place in places])
    return Sheet(name, frame, layout.header, separator=layout.separator)


def _excerpt(file: IO[bytes], name: str) -> bytes:
    """The first block that is more than ASCII, in whole characters, to stand for the file.

    The library that tells encodings cannot stream, and would take three times the file's size.
    """
    while (block := file.read(_BLOCK)) and block.isascii():
        limit_bytes(name, file.tell(), MOST_BYTES, " unpacked")
    pairs: Iterator[bytes] = islice(iter(lambda: file.read(2), b""), _BLOCK)
    return block + b"".join(takewhile(re.compile(rb"[\x80-\xff]").search, pairs))


def _block(text: io.TextIOWrapper, name: str) -> str:
    """The next lines."""
    block, rest = text.read(_BLOCK), text.readline(_LONGEST_LINE)
    if len(rest) == _LONGEST_LINE:
        raise DataError(f"{name} has a line longer than the limit of {_LONGEST_LINE:,} characters.")
    limit_bytes(name, text.buffer.tell(), MOST_BYTES, " unpacked")  # type: ignore[attr-defined]
    return block + rest


def _layout(head: str, wanted: set[str]) -> TableHead:
    layout = find_layout(head, wanted)
    if len(layout.header) < 2 and wanted.isdisjoint(map(str.casefold, layout.header)):
        spaced = find_layout(head, wanted, " ")  # as R's write.table has it
        if len(wanted.intersection(map(str.casefold, spaced.header))) > 1:
            return spaced
    return layout


def _blocks(
    head: str, text: io.TextIOWrapper, name: str, layout: TableHead, places: list[int]
) -> Iterator[tuple[Any, list[Any]]]:
    """The rows that are not empty: their numbers in a spreadsheet, and an array for each column."""
    top = io.StringIO(head)
    lines = islice(top, layout.line - 1, None)
    _, line, _ = next(split_lines(lines, layout.separator, layout.line))
    row, block = layout.line, top.read()
    del top, lines
    while True:
        if quick := _regular_rows(block, layout, places):
            offsets, columns, length = quick
            yield offsets + row + 1, columns
            row, line = row + length, line + length
        else:
            numbers, kept = [], []
            end = line + block.count("\n") + (not block.endswith("\n"))
            # A cell of several lines may run on past the block.
            more = chain(io.StringIO(block), iter(lambda: text.readline(_LONGEST_LINE), ""))
            with reported_as(DataError, name):
                for first, line, cells in split_lines(more, layout.separator, line + 1):  # noqa: B020
                    row += 1
                    if any(map(str.strip, cells)):
                        cells = fitted(first, cells, layout)
                        numbers.append(row)
                        kept.append([cells[place] for place in places])
                    if line >= end:
                        break
            columns = [pa.array([r[at] for r in kept], pa.string()) for at in range(len(places))]
            yield np.array(numbers, dtype=np.int64), columns
        if not (block := _block(text, name)):
            return


def _regular_rows(
    block: str, layout: TableHead, places: list[int]
) -> tuple[Any, list[Any], int] | None:
    """Arrow's much quicker reading of a block in which each line is one row of the right width.

    Gives the offsets of the rows that are not empty, their columns, and the number of lines.
    """
    separator, width = layout.separator, len(layout.header)
    if separator == " " or not separator.isascii() or block.startswith((' "', "\ufeff")):
        return None
    if '"' in block and any(before + ' "' in block for before in (separator, " ", "\n")):
        return None  # Arrow takes a quotation mark after a space for part of the cell
    # The extra row is swallowed if the block ends inside quotation marks.
    content = (block.removesuffix("\n") + "\n" + separator * (width - 1) + "end\n").encode()
    names = [f"f{place}" for place in places]
    try:
        table = pyarrow.csv.read_csv(
            pa.py_buffer(content),
            pyarrow.csv.ReadOptions(
                use_threads=False, block_size=len(content) + 1, autogenerate_column_names=True
            ),
            pyarrow.csv.ParseOptions(
                delimiter=separator, newlines_in_values=True, ignore_empty_lines=False
            ),
            pyarrow.csv.ConvertOptions(
                include_columns=[*names, f"f{width - 1}"],
                column_types=dict.fromkeys([*names, f"f{width - 1}"], pa.string()),
            ),
        )
    except pa.ArrowException:
        return None
    length = content.count(b"\n") - 1
    if table.num_rows != length + 1:
        return None
    columns = [column.combine_chunks()[:length] for column in table.columns[:-1]]
    is_empty = np.ones(length, dtype=bool)
    for column in columns:
        if is_empty.any():
            is_empty &= (
                pa.compute.utf8_length(pa.compute.utf8_trim_whitespace(column)).to_numpy() == 0
            )
    if is_empty.any():
        lines = block.split("\n")
        for at in np.flatnonzero(is_empty):
            is_empty[at] = not lines[at].replace('""', "").replace(separator, "").strip()
        columns = [column.filter(~is_empty) for column in columns]
    return np.flatnonzero(~is_empty), columns, length
