"""Testing a list of implications together, and all those of a graph."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from ...data.cells import Cells
from ...data.study import Study
from ...deadline import Deadline
from ...errors import DataError, InputError
from ...model.implications import CheckedImplication, Implication, Implications
from ...progress import progress_bar
from ...recovery.amendments import explaining_arrows
from ...recovery.separations import implied
from ...recovery.watching import watched
from ...text.messages import Note
from ...text.names import listed
from .dependence import Dependences
from .reading import ImplicationRows, known_tables


def check_graph(
    study: Study, measured: Collection[str], external: Collection[str] | None, deadline: Deadline
) -> Implications:
    """Every implication among the `measured` nodes, tested if these data allow it."""
    graph, present = study.graph, set(study.measured()).intersection(measured)
    if not study.selected.any():
        raise DataError(f"There is nobody in the sample of {study.sheet.name}.")
    absent = sorted(set(measured) - present)
    if absent and not present:
        study.sheet.place(absent[0])
        raise DataError(f"There are no values of a measured variable in {study.sheet.name}.")
    with watched("Listing", deadline.remaining()) as watch:
        found = list(implied(graph, present, watch, in_sample=True))
        for table in known_tables(study, measured, external):
            in_table = implied(graph, table, watch, in_sample=False)
            found += [e for e in in_table if e.among != "both" or present >= {*e.columns}]
    tests = list(dict.fromkeys(found))
    with progress_bar("Testing", len(tests)) as bar:
        checked = check_together(study, tests, deadline, after_each=bar.update)
    refusals = [each.reason for each in checked if each.reason and each.reason.kind == "unreadable"]
    if refusals and len(refusals) == len(checked):
        raise DataError(refusals[0])
    if not absent:
        return Implications(checked)
    lacking = _lacking_columns(study, measured, absent, found, deadline)
    return Implications((*checked, *lacking), (study.unmeasured_note(absent),))


def _lacking_columns(
    study: Study,
    measured: Collection[str],
    absent: Sequence[str],
    found: Sequence[Implication],
    deadline: Deadline,
) -> Iterator[CheckedImplication]:
    testable = {each.pair for each in found if each.among == "sample"}
    for each in implied(study.graph, measured, deadline, in_sample=True):
        if each.pair not in testable:
            nodes = tuple(name for name in each.columns if name in absent)
            reason = Note("no-column", f"The sample has no values of {listed(nodes)}.", nodes=nodes)
            yield CheckedImplication(**vars(each), reason=reason)


def check_together(
    study: Study,
    implications: Sequence[Implication],
    deadline: Deadline,
    most_rows: int | None = None,
    after_each: Callable[[], object] = lambda: None,
) -> tuple[CheckedImplication, ...]:
    """Test each, correct for their number, and explain the failures."""
    readers, tests_on = {}, lru_cache(1)(Dependences)
    for among in {each.among for each in implications}:
        names = {name for each in implications if each.among == among for name in each.columns}
        readers[among] = ImplicationRows(study, among, sorted(names), most_rows)
    found = {}
    # Tests with one separator share its fit, so they are made in a row.
    for each in sorted(implications, key=lambda each: (each.among, each.given)):
        deadline.check()
        found[each] = _tested(each, readers[each.among], tests_on)
        after_each()
    checked = [found[each] for each in implications]
    adjusted = iter(holm([each.p_value for each in checked if each.p_value is not None]))
    for place, each in enumerate(checked):
        if each.p_value is not None:
            checked[place] = replace(each, adjusted_p_value=next(adjusted))
        if checked[place].status == "rejected":
            deadline.check()
            checked[place] = replace(checked[place], arrows=explaining_arrows(study.graph, each))
    return tuple(checked)


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's (1979) adjusted p-values, which hold however the tests depend on each other."""
    order, adjusted = np.argsort(p_values), np.zeros(len(p_values))
    steps = np.array(p_values)[order] * np.arange(len(order), 0, -1)
    adjusted[order] = np.maximum.accumulate(steps).clip(max=1)
    return list(map(float, adjusted))


def _tested(
    implication: Implication, rows: ImplicationRows, tests_on: Callable[[Cells], Dependences]
) -> CheckedImplication:
    untested = CheckedImplication(**vars(implication))
    try:
        cells = rows.read(implication.columns)
    except InputError as error:
        return replace(untested, reason=Note("unreadable", str(error)))
    found = tests_on(cells).between(implication.left[0], implication.right[0], implication.given)
    if isinstance(found, Note):
        return replace(untested, reason=found)
    blank_rows = sum(note.fields["rows"] for note in cells.notes if note.kind == "blank-rows")
    return replace(untested, **vars(found), people=rows.people(cells), blank_rows=blank_rows)
