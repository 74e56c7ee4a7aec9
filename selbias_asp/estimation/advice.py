"""Whether to point from a refused estimate to a sensitivity analysis."""

from dataclasses import replace

import numpy as np

from ..data.columns import Column
from ..data.levels import column_in
from ..data.study import Study
from ..deadline import Deadline
from ..model.query import Problem, Target
from ..model.results import Result
from ..recovery.premises import find_premises, sensitivity_advice
from ..text.messages import Note


def advised(
    study: Study, problem: Problem, result: Result, deadline: Deadline
) -> tuple[Result, tuple[Note, ...]]:
    """The result without the graph's advice, and that advice if these data can follow it."""
    advice = sensitivity_advice(problem)
    result = replace(result, notes=tuple(note for note in result.notes if note not in advice))
    return result, advice if advice and _can_be_bounded(study, problem, deadline) else ()


def _can_be_bounded(study: Study, problem: Problem, deadline: Deadline) -> bool:
    def column(name: str) -> Column:
        return column_in(
            study.sheet, name, np.flatnonzero(study.selected & ~study.sheet.blank(name))
        )

    levelled = problem.exposure + problem.given
    if problem.target is Target.CAUSAL_ODDS_RATIO:
        levelled += find_premises(problem, deadline).strata
    outcome = column(problem.outcome[0])
    is_measurement = outcome.is_numeric and len(outcome.levels) > 2
    return not (is_measurement or any(column(name).is_continuous for name in levelled))
