"""The rows on which an implication is tested."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np

from ...data.cells import Cells, aligned
from ...data.columns import Column, Floats, Mask
from ...data.complete_cases import MOST_MISSING
from ...data.study import Study
from ...data.surveys import Survey
from ...errors import DataError
from ...model.implications import Among
from ...text.messages import option

_CENSUS_TIMES_THE_SAMPLE = 1000
"""A census is treated as a survey so large that its sampling error is negligible."""


def known_tables(
    study: Study, measured: Collection[str], external: Collection[str] | None
) -> list[set[str]]:
    """The population's tables, less the nodes that the user has not vouched for."""
    usable = set(measured).intersection(measured if external is None else external)
    return [usable.intersection(table) for table in _population_tables(study)]


def _population_tables(study: Study) -> list[tuple[str, ...]]:
    """The groups of nodes that are known jointly for the population."""
    if study.margins:
        return [margin.nodes for margin in study.margins if not margin.means]
    if not study.is_cohort:
        return study.externals("")
    if not study.lost.any():
        return []
    # One value for all the unselected may be a missing-value code. Missing values select further.
    known = [name for name in study.measured() if _is_known_for_unselected(study, name)]
    return [tuple(known)] if known else []


def _is_known_for_unselected(study: Study, name: str) -> bool:
    codes = study.sheet.distinct(study.sheet.place(name))[0][study.lost]
    filled = codes[codes >= 0]
    return len(filled) >= (1 - MOST_MISSING) * len(codes) and bool(filled.min() < filled.max())


@dataclass(eq=False)
class ImplicationRows:
    """Reads `names` of the sample, of the population, or of both with who is in the sample.

    optional: further names. Those that can be read with no row left out become `complete`.
    most: if there are more rows of people than this, so many are drawn at random.
    """

    study: Study
    among: Among
    names: Sequence[str]
    optional: Sequence[str] = ()
    most: int | None = None
    complete: set[str] = field(default_factory=set, init=False)
    _whole: Cells | None = field(default=None, init=False)

    def __post_init__(self) -> None:
        if self.most:
            self.study = _subsampled(self.study, self.most, is_sample=self.among == "sample")
        # One reading serves every test, unless one column's faults or missing values spoil it.
        self._whole = self._if_complete({*self.names, *self.optional})
        self.complete = {name for name in self.optional if self._whole or self._if_complete([name])}
        if not self._whole and len(self.complete) < len(self.optional):
            self._whole = self._if_complete({*self.names, *self.complete})

    def _if_complete(self, names: Collection[str]) -> Cells | None:
        with suppress(DataError):
            cells = self._read(sorted(names))
            if not any(note.kind == "blank-rows" for note in cells.notes):
                return cells
        return None

    def read(self, names: Sequence[str]) -> Cells:
        """Who is in the sample is the column of the first selection node."""
        return self._whole or self._read(names)

    def _read(self, names: Sequence[str]) -> Cells:
        study = self.study
        cells = study.sample(names) if self.among == "sample" else study.population(names)
        if self.among == "both" and study.is_cohort:
            cells = self._marked(cells, study.selected[cells.rows])
        elif self.among == "both":
            cells = self._stacked(_sized(study.sample(names)), cells)
        elif self.among == "population" and cells.kind == "exact" and not (cells.weight % 1).any():
            cells = replace(cells, kind="counts")
        for name in names:
            if (text := cells.columns[name].stray_text) is not None:
                raise DataError(f"{name!r} would be a numeric column, but it holds {text!r}.")
        return _sized(cells)

    def _marked(self, cells: Cells, is_selected: Mask) -> Cells:
        name = self.study.graph.selected[0]
        column = Column(name, is_selected.astype(np.intp), np.array([0.0, 1.0]))
        return replace(cells, columns={**cells.columns, name: column})

    def _stacked(self, sample: Cells, population: Cells) -> Cells:
        sample, population = aligned(sample, population, continuous=True)
        if population.kind == "exact":
            people = _CENSUS_TIMES_THE_SAMPLE * sample.counts.sum() * population.weight
            people /= population.weight.sum()
            population = replace(population, weight=people, counts=people, squares=people)
        sides = (sample, population)
        scales = [side.weight.sum() / side.squares.sum() for side in sides]

        def both(part: str, power: int) -> Floats:
            scaled = zip(sides, scales, strict=True)
            return np.concatenate([getattr(side, part) * by**power for side, by in scaled])

        first, second = (side.survey or Survey.simple(len(side)) for side in sides)
        cells = Cells(
            {
                name: replace(own, codes=np.append(own.codes, population.columns[name].codes))
                for name, own in sample.columns.items()
            },
            both("weight", 1),
            both("counts", 0),
            both("squares", 2),
            np.append(sample.rows, population.rows),
            "weights" if "weights" in (sample.kind, population.kind) else "counts",
            sample.name,
            sample.notes + population.notes,
            survey=first.beside(second) if sample.survey or population.survey else None,
        )
        return self._marked(cells, np.arange(len(cells)) < len(sample))

    def people(self, cells: Cells) -> float:
        """Against a separate population, those of the sample."""
        if self.among != "both" or self.study.is_cohort:
            return float(cells.counts.sum())
        return float(cells.counts @ cells.columns[self.study.graph.selected[0]].codes)


def _sized(cells: Cells) -> Cells:
    if cells.kind == "exact":
        raise DataError(
            f"A test needs numbers of people, but {cells.name} holds proportions. For the "
            f"population's, give {option('population_size')}."
        )
    return cells


def is_subsampled(study: Study, most: int) -> bool:
    """Whether a limit of so many rows may leave some out."""
    return max(len(study.selected), len(study.table.frame) if study.table else 0) > most


def _subsampled(study: Study, most: int, *, is_sample: bool) -> Study:
    """Rows of counts stay whole: to draw some would be to leave out whole cells."""
    generator = np.random.default_rng(0)

    def some(rows: Mask) -> Mask:
        return rows & (generator.random(len(rows)) < most / max(rows.sum(), 1))

    if not study.count and len(study.selected) > most:
        is_cohort = study.is_cohort and not is_sample
        kept = some(study.selected | is_cohort)
        sheet = replace(study.sheet, frame=study.sheet.frame[kept])
        study = replace(study, sheet=sheet, selected=study.selected[kept])
    if study.table and not study.table_count and len(study.table.frame) > most:
        kept = some(np.ones(len(study.table.frame), dtype=bool))
        size = study.table_size and study.table_size * float(kept.mean())
        table = replace(study.table, frame=study.table.frame[kept])
        study = replace(study, table=table, table_size=size)
    return study
