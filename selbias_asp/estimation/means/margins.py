"""Estimates from separate margins: calibrate the sample, and say what that assumes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ...data.cells import Cells
from ...data.columns import Column
from ...data.groups import group_rows
from ...data.margins import not_joint_error
from ...errors import DataError, InputError
from ...text.messages import Note, option
from ...text.names import joined, listed
from ..analysis import Analysis
from ..comparison import WeightPlan
from ..results.values import Estimate
from .balance import BALANCE_COLUMNS, standardised_differences
from .calibration import Calibration
from .constraints import (
    MarginConstraint,
    MeanConstraint,
    TableConstraint,
    mean_constraint,
    table_constraints,
)
from .model_plan import plan_models

_FEWEST_EFFECTIVE = 10
_NOTICEABLE = 0.02


@dataclass(frozen=True)
class Calibrated:
    """An analysis whose sample is calibrated, and its plan without the step of selection."""

    analysis: Analysis
    plan: WeightPlan
    calibration: Calibration
    notes: tuple[Note, ...]

    def described(self, found: Estimate) -> Estimate:
        """The estimate from that sample, with what the calibration did and assumed."""
        method, calibration = "calibration to separate margins", self.calibration
        if found.model or self.plan.confounders or self.plan.waves:
            method += f", then {found.method}"
        assumption = _assumption(calibration.constraints)
        return replace(
            found,
            method=method,
            balance=_balance(found.balance, calibration),
            notes=(assumption, *found.notes, *self.notes, *_notes(calibration)),
        )


def calibrate_at_once(analysis: Analysis, plan: WeightPlan) -> Calibrated:
    """Calibrate in place of the plan's model of selection."""
    settings = analysis.settings
    if settings.selection_formula is not None:
        raise InputError(
            "Separate margins settle the model of selection: it has a term for each. Leave out "
            f"{option('selection_formula')}, or pass a joint table."
        )
    if settings.has_formula:
        witness, plan = plan_models(analysis, plan)
        analysis = analysis.with_witness(witness)
    names = _calibrated_variables(analysis, plan)
    sample, _ = analysis.read([*plan.columns, *names])
    return calibrate(analysis, plan, sample, names)


def calibrate(
    analysis: Analysis, plan: WeightPlan, sample: Cells, names: Sequence[str]
) -> Calibrated:
    """Weight the sample to the margins of `names`."""
    if plan.waves and plan.waves[0].kind != "selection":
        raise not_joint_error(names)
    analysis.refuse_stray_text(sample, names)
    if continuous := [name for name in plan.smoothed if sample.columns[name].is_continuous]:
        raise DataError(
            f"This formula averages the weights within strata, which the many values of "
            f"{listed(continuous)} leave too sparse. Group them."
        )
    constraints, notes = _constraints(analysis, sample, names)
    calibration = Calibration(sample, constraints, plan.smoothed, analysis.settings.deadline)
    if (size := calibration.sample.effective_size) and size < min(
        _FEWEST_EFFECTIVE, sample.counts.sum() / 2
    ):
        raise DataError(
            f"The margins are so far from the sample that their weights leave an effective sample "
            f"size of {size:.2g}. The furthest: {calibration.worst_miss(calibration.before)[1]}."
        )
    rest = replace(plan, external=(), smoothed=(), waves=plan.waves[1:])
    return Calibrated(replace(analysis, weights=calibration), rest, calibration, tuple(notes))


def _calibrated_variables(analysis: Analysis, plan: WeightPlan) -> list[str]:
    """What the formula needs, and the other direct causes of selection that have a margin.

    Weights on those causes open no path that selection has not opened. Others could.
    """
    graph, known = analysis.study.graph, analysis.formula.query.external or ()
    causes = {cause for cause, effect in graph.edges if (effect,) == tuple(graph.selected)}
    return sorted({*plan.external, *causes.intersection(known)})


def _constraints(
    analysis: Analysis, sample: Cells, names: Sequence[str]
) -> tuple[list[MarginConstraint], list[Note]]:
    study, tables, means, notes = analysis.study, [], [], []
    for margin in study.margins:
        used = [name for name in margin.nodes if name in names]
        if unused := [name for name in margin.nodes if name not in names]:
            words = f"The formula does not use {listed(unused)} in {margin.sheet.name}."
            notes.append(Note("margin-unused", words, variables=tuple(unused)))
        if margin.means:
            means += [
                mean_constraint(sample, mean, margin.sheet.name, margin.size)
                for mean in margin.means
                if mean.name in used
            ]
        elif used:
            tables.append(table := study.with_table(margin).population(used))
            notes += table.notes
    return [*table_constraints(sample, tables), *means], notes


def _assumption(constraints: Sequence[MarginConstraint]) -> Note:
    names = dict.fromkeys(name for each in constraints for name in each.names)
    factors = list(dict.fromkeys(map(_factor, constraints)))
    letters = dict.fromkeys(
        "function f" if isinstance(each, TableConstraint) else "number b" for each in constraints
    )
    words = (
        f"Separate margins add an assumption to the graph: that the probability of selection, "
        f"given {listed(names)}, is proportional to {' × '.join(factors)}, with any "
        f"{' and any '.join(letters)} in each place. These data cannot test that. A joint table "
        "would not need it."
    )
    return Note("margins-assumed", words, factors=tuple(each.names for each in constraints))


def _factor(constraint: MarginConstraint) -> str:
    name = joined(constraint.names)
    if not isinstance(constraint, MeanConstraint):
        return f"f({name})"
    return f"exp(b {name} + b {name}²)" if constraint.published.sd else f"exp(b {name})"


def _notes(calibration: Calibration) -> Iterator[Note]:
    by_size: dict[float | None, dict[str, None]] = {}
    for each in calibration.constraints:
        by_size.setdefault(each.size, {})[each.source] = None
    for size, sources in by_size.items():
        which = "The margins" if len(by_size) == 1 else f"The margins in {' and '.join(sources)}"
        if size is None:
            words = (
                f"{which} are taken as exact. If they come from a survey, give the survey's size, "
                "and the intervals will allow for it."
            )
            yield Note("population-census", words)
        else:
            words = f"{which} are taken from one separate sample of {size:,.0f} people."
            yield Note("population-survey", words, people=size)
    excess, miss = calibration.worst_miss(calibration.shares)
    if excess > _NOTICEABLE:
        words = f"The margins differ by rounding or by chance, and not all can be met: {miss} "
        words += "once weighted."
        yield Note("margins-reconciled", words)


def _balance(between_groups: pd.DataFrame | None, calibration: Calibration) -> pd.DataFrame:
    """The table of balance, with each margin's variables set against the population."""
    keys, sides = BALANCE_COLUMNS[:3], BALANCE_COLUMNS[-2:]
    rows = [row for each in calibration.constraints for row in _against(each, calibration)]
    table = pd.DataFrame(rows, columns=keys + sides).drop_duplicates(keys)
    if between_groups is not None:
        table = between_groups.drop(columns=sides).merge(table, how="outer", on=keys)
    return table.reindex(columns=BALANCE_COLUMNS)


def _against(
    constraint: MarginConstraint, calibration: Calibration
) -> Iterator[tuple[object, ...]]:
    sample, weighted = calibration.unweighted, calibration.sample.weight
    for name in constraint.names:
        column: Column = sample.columns[name]
        if isinstance(constraint, TableConstraint):
            other, weight = constraint.table.columns[name], constraint.wanted
            both = replace(column, codes=np.append(column.codes, other.codes))
        else:
            # The population is the weighted sample, moved to the published mean.
            assert isinstance(constraint, MeanConstraint)
            gap = constraint.published.mean - np.average(column.values, weights=weighted)
            levels, weight = np.append(column.levels, column.levels + gap), weighted
            codes = np.append(column.codes, column.codes + len(column.levels))
            both = Column(name, codes, levels, "continuous")
        plain, tilted = (np.append(each, 0 * weight) for each in (sample.weight, weighted))
        theirs = np.append(0 * weighted, weight)
        sides = plain, theirs, tilted, theirs
        _, *parts = standardised_differences(both, group_rows([], len(theirs)), sides)
        for level, before, after in zip(*parts, strict=True):
            yield "", name, str(level), before, after
