"""A table as the user gave it, with its columns found by name and their cells coded."""

import difflib
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..errors import DataError
from ..files.numbers import is_bare
from ..files.text import as_printed
from ..text.names import listed, nearest
from .codebook import Codebook, CodesByName, are_missing, column_option
from .columns import IDENTIFIERS_FROM, Column, Floats, Integers, Mask, label, matching
from .groups import Groups, group_rows, ranked


@dataclass(eq=False)
class Sheet:
    """A table as the user gave it. Make one with `read_sheet`.

    name: what messages call it.
    frame: the columns that were read, indexed by the row numbers that the user sees.
    titles: the names of all the file's columns.
    decimal: the decimal mark, if the user or the separator has settled it.
    nodes: names that keep their own column, so that `age` never borrows the column of `Age`.
    is_typed: whether text was given as text, as in a data frame. In a CSV file all cells are.
    value_codes: for each column with value labels, the code behind each label.
    """

    name: str
    frame: pd.DataFrame
    titles: Sequence[str] = ()
    decimal: str | None = None
    nodes: frozenset[str] = frozenset()
    separator: str = ","
    is_typed: bool = False
    value_codes: dict[str, dict[str, str]] = field(default_factory=dict)
    codebook: Codebook = field(default_factory=Codebook)
    _distinct: dict[int, tuple[Integers, Any]] = field(default_factory=dict, init=False)
    _cells: dict[int, "pd.Series[Any]"] = field(default_factory=dict, init=False)

    @cached_property
    def header(self) -> list[str]:
        return [label(name) for name in self.frame.columns]

    @cached_property
    def unread(self) -> list[str]:
        return [title for title in self.titles if title not in self.frame.columns]

    @cached_property
    def _places(self) -> dict[str, list[int]]:
        places = defaultdict(list)
        for place, name in enumerate(self.header):
            places[name.casefold()].append(place)
        return dict(places)

    @property
    def every_row(self) -> Mask:
        return np.ones(len(self.frame), dtype=bool)

    def row(self, position: int | np.intp) -> str:
        """A row as a message names it: by its number in the file, or its index in the frame."""
        return f"row {self.frame.index[int(position)]} of {self.name}"

    def has(self, name: str) -> bool:
        return bool(self.matches(name))

    def place(self, name: str) -> int:
        """The position of a column, whose name may differ in letter case."""
        matches = self.matches(name)
        if len(matches) > 1:
            raise DataError(f"There are {len(matches)} columns named {name!r} in {self.name}.")
        if not matches:
            names = [*self.header, *self.unread]
            guess = self.lookalike(name) or nearest(name, self._unused)
            hint = f"Did you mean {guess!r}? " if guess else ""
            if name in self.nodes:
                hint += f"Name its column with {column_option(name, 'COLUMN')}. "
            raise DataError(
                f"There is no column {name!r} in {self.name}. "
                f"{hint}Its columns are {listed(names, most=20) or 'none'}."
            )
        return matches[0]

    def matches(self, name: str) -> list[int]:
        """The positions of the columns that a name may mean."""
        column = self.codebook.columns.get(name)
        return (self._named(column) if column else []) or self._named(name)

    def _named(self, name: str) -> list[int]:
        name = label(name)
        alike = self._places.get(name.casefold(), [])
        return [place for place in alike if self.header[place] == name] or [
            place for place in alike if self.header[place] not in self.nodes
        ]

    @cached_property
    def node_places(self) -> frozenset[int]:
        return frozenset(place for name in self.nodes for place in self.matches(name))

    @cached_property
    def _unused(self) -> list[str]:
        spare = [name for at, name in enumerate(self.header) if at not in self.node_places]
        return [name for name in (*spare, *self.unread) if name]

    def lookalike(self, name: str) -> str | None:
        """The unused column whose name resembles this one, as `age_years` does `age`."""
        by_letters = {_letters(other): other for other in reversed(self._unused)}
        own = _letters(name)
        close = difflib.get_close_matches(own, by_letters, n=1, cutoff=0.7) or [
            other
            for other in by_letters
            if min(len(own), len(other)) > 2 and (other.startswith(own) or own.startswith(other))
        ]
        return by_letters[min(close, key=len)] if close else None

    def cells_at(self, place: int) -> "pd.Series[Any]":
        if place not in self._cells:
            self._cells[place] = self.frame.iloc[:, place]
        return self._cells[place]

    def distinct(self, place: int) -> tuple[Integers, Any]:
        """A code for each row, -1 if missing, and the values: floats, or a list of texts."""
        if place not in self._distinct:
            codes, values = _factorized(self.cells_at(place))
            missing, real = (
                self._given_codes(given, place)
                for given in (self.codebook.missing, self.codebook.not_missing)
            )
            is_missing = are_missing(values, missing, real, self.decimal, self.separator)
            if np.any(is_missing):
                codes = np.where(np.append(is_missing, False)[codes], -1, codes)
            self._distinct[place] = codes, values
        return self._distinct[place]

    def _given_codes(self, codes: CodesByName, place: int) -> list[str]:
        """Those that the user gave for this column. The codes of all variables spare the counts."""
        given = [
            code
            for name, some in codes.items()
            if place in (self.node_places if name is None else self.matches(name))
            for code in some
        ]
        return given + [text for text, code in self.value_codes_at(place).items() if code in given]

    def is_declared_real(self, name: str, value: str) -> bool:
        """Whether the user has said that this value of the column is real."""
        real = self._given_codes(self.codebook.not_missing, self.place(name))
        return any(matching([value], code) for code in real)

    def value_codes_at(self, place: int) -> dict[str, str]:
        codes = self.value_codes.get(self.frame.columns[place], {})
        return {label(text): code for text, code in codes.items()}

    def codes_at(self, place: int) -> Integers:
        return self.distinct(place)[0]

    def codes(self, name: str) -> Integers:
        return self.codes_at(self.place(name))

    def is_missing(self, name: str) -> Mask:
        return self.codes(name) < 0

    def values(self, name: str, rows: Integers) -> tuple[Integers, Any]:
        """Like `distinct`, for these rows alone. None of them may be missing."""
        codes, values = self.distinct(self.place(name))
        kind = object if isinstance(values, list) else float
        own = codes if np.array_equal(rows, np.arange(len(codes))) else codes[rows]
        kept = Column(name, own, np.asarray(values, dtype=kind)).pruned()
        return kept.codes, kept.levels if kept.is_numeric else kept.levels.tolist()

    def groups(self, places: Iterable[int], rows: Integers) -> Groups:
        """These rows by their values in these columns, with missing as one more value."""
        return group_rows((self.codes_at(place)[rows] + 1 for place in places), len(rows))


def _factorized(cells: "pd.Series[Any]") -> tuple[Integers, Any]:
    if cells.dtype == np.float64:
        return ranked(cells.to_numpy(copy=True))
    codes, found = pd.factorize(cells)
    return codes, _floats_or_texts(found)


def _floats_or_texts(found: "pd.Index[Any]") -> Any:
    kind = found.dtype.kind
    if kind == "f" and getattr(found.dtype, "itemsize", 8) < 8:
        return as_doubles(found)
    if kind in "iuf":
        numbers = found.to_numpy(dtype=float)
        if kind == "f" or np.abs(numbers).max(initial=0) < IDENTIFIERS_FROM:
            return numbers
    values = found.tolist()
    if pd.api.types.infer_dtype(values, skipna=False) != "string":
        return list(map(label, values))
    return values if is_bare("".join(values)) else list(map(as_printed, values))


def as_doubles(singles: "pd.Index[Any]") -> Floats:
    """Single-precision numbers as doubles, such that 0.1 stays 0.1."""
    return singles.to_numpy(dtype=np.float32).astype(str).astype(float)


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())
