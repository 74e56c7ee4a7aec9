"""Whether the outcome in a cohort's unselected rows is real, or a code for a missing value."""

import pandas as pd

from ..data.selections import selection_columns
from ..data.study import Study
from ..deadline import Deadline
from ..model.query import Problem
from ..procedures.dag import Dag
from ..recovery.verdicts import Judge
from ..text.messages import Note, spelt
from ..text.names import listed, shown


def may_be_missing_code(study: Study, problem: Problem) -> bool:
    """Whether the unselected have one value of the outcome, and no design explains that."""
    return _is_constant(study, problem.outcome[0]) and not _is_second_phase(study, problem)


def _is_constant(study: Study, outcome: str) -> bool:
    rows = study.lost & study.recorded(outcome)
    return study.is_cohort and len(pd.unique(study.sheet.codes(outcome)[rows])) == 1


def _is_second_phase(study: Study, problem: Problem) -> bool:
    """Whether selection is to have a baseline variable measured, and went by a yes/no outcome.

    The unselected were then not lost: their outcome was known, or it could not have decided.
    """
    sheet, (outcome,), (node, *others) = study.sheet, problem.outcome, problem.selected
    if others or (outcome, node) not in study.graph.edges:
        return False
    if not study.recorded(outcome)[study.lost].all():
        return False
    codes = sheet.codes(outcome)
    if len(pd.unique(codes[study.everyone & study.recorded(outcome)])) != 2:
        return False
    baseline = Dag(study.graph).ancestors(problem.exposure)
    places = {sheet.place(name) for name in baseline if sheet.has(name)}
    return all(
        sheet.place(name) in places and sheet.is_missing(name)[study.lost].all()
        for name in selection_columns(study.selection)
    )


def used_note(study: Study, outcome: str) -> Note:
    words = f"The values of {shown(outcome)} in the unselected rows are taken as real."
    if _is_constant(study, outcome):
        words += (
            " They are all the same, as when every case was sampled. If they are a code for a "
            "missing value, this estimate is wrong: set them to missing."
        )
    return Note("lost-outcomes-used", words)


def unused_note(problem: Problem, deadline: Deadline) -> tuple[Note, ...]:
    """How to vouch for the outcome, if a formula would read it from the problem's table."""
    witness = Judge(problem, deadline, cross_check=False).from_declared_data(problem)
    if witness is None or problem.outcome[0] not in witness.external:
        return ()
    declare = spelt(
        " ".join(f"--external {shown(name)}" for name in witness.external),
        f"external={list(witness.external)!r} in the query",
    )
    words = (
        f"{listed(problem.outcome)} is the same in all unselected rows, so it may be a code for a "
        "missing value, and is not used there. If it is real, as when every case was sampled, pass "
        f"{declare}, and it will be."
    )
    return (Note("lost-outcomes-unused", words),)
