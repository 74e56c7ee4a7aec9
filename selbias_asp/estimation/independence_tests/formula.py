"""The tests that `estimate` runs: those that bear on its formula, at a bounded cost."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import islice
from typing import TypeVar

from ...deadline import Deadline
from ...errors import OutOfTimeError
from ...model.graph import SelectionGraph
from ...model.implications import Implication, Implications, NodePair
from ...model.query import Query, resolve
from ...procedures.dag import Dag
from ...recovery.implications import by_procedure, implied_independences, unjoined_pairs
from ...recovery.missing_edges import FormulaCheck
from ...text.messages import Note
from ...text.names import Nodes
from ..analysis import Analysis
from ..results.values import Estimate
from .checking import check_together
from .reading import known_tables

_Claim = TypeVar("_Claim", bound=Implication)
_MOST_PAIRS = 1000
_MOST_TESTS = 60
_MOST_ROWS = 20_000
_ROWS_FOR_ALL_TESTS = 240_000


def with_graph_tested(estimate: Estimate, analysis: Analysis, query: Query) -> Estimate:
    """The same figures, not called causal if a clear failure could break their formula."""
    problem = resolve(analysis.study.graph, analysis.formula.query)
    deadline, witness = analysis.settings.deadline, analysis.formula.witness
    check = FormulaCheck(problem, witness, bool(estimate.causal), deadline)
    try:
        found = check.judged(_check_formula(analysis, query, check))
    except OutOfTimeError:
        note = Note("graph-tests-cut-short", "The time ran out before the graph was tested.")
        found = Implications((), (note,), is_complete=False)
    causal = False if found.threats and estimate.causal else estimate.causal
    return replace(estimate, implications=found, causal=causal, problem=problem)


def under_restriction(
    implications: Iterable[_Claim], graph: SelectionGraph, restricted: Nodes
) -> Iterator[_Claim]:
    """Those that still hold among people who share one value of each restricted variable."""
    dag = Dag(graph)
    for each in implications:
        held = (*each.held, *each.selected, *restricted)
        if not restricted or (
            set(restricted).isdisjoint(each.columns) and dag.separated(each.left, each.right, held)
        ):
            yield each


def judged_against(tests: Implications, estimate: Estimate, deadline: Deadline) -> Implications:
    """Any tests of an estimate's graph, with what each explaining arrow does to its formula."""
    reduction = estimate.result.reduction if estimate.result else None
    problem = reduction.original if reduction else estimate.problem
    if not (problem and estimate.witness and estimate.result):
        return tests
    is_causal = bool(estimate.result.causal)
    return FormulaCheck(problem, estimate.witness, is_causal, deadline, reduction).judged(tests)


def _check_formula(analysis: Analysis, query: Query, check: FormulaCheck) -> Implications:
    study, formula, deadline = analysis.study, analysis.formula, analysis.settings.deadline
    graph, witness, measured = study.graph, formula.witness, set(formula.query.measured or ())
    ends, used = {*witness.exposure, *witness.outcome}, witness.measured

    def urgency(pair: NodePair) -> tuple[bool, bool]:
        return ends.isdisjoint(pair), used.isdisjoint(pair)

    tables = known_tables(study, measured, query.external)
    sources = [
        (nodes, in_sample, sorted(unjoined_pairs(graph, nodes, in_sample=in_sample), key=urgency))
        for nodes, in_sample in [(measured, True), *((table, False) for table in tables)]
    ]

    def implied(
        find: Callable[..., Iterable[Implication]], is_wanted: Callable[[NodePair], bool]
    ) -> dict[Implication, set[str]]:
        """Each with the nodes of the table in which it can be tested."""
        found = dict[Implication, set[str]]()
        for nodes, in_sample, pairs in sources:
            wanted = filter(is_wanted, pairs[:_MOST_PAIRS])
            own = find(graph, nodes, deadline, in_sample=in_sample, pairs=wanted)
            found |= dict.fromkeys(under_restriction(own, graph, witness.restricted), nodes)
        return found

    shortlist = sorted(implied(by_procedure, lambda _: True), key=lambda each: urgency(each.pair))
    # A pair is tested wherever it can be, since the population may rule selection out.
    pairs = dict.fromkeys(each.pair for each in islice(check.bearing(shortlist), _MOST_TESTS + 1))
    places = {pair: place for place, pair in enumerate(pairs)}
    candidates = implied(implied_independences, lambda pair: pair in places)
    chosen = sorted(candidates, key=lambda each: places[each.pair])
    tests = {each: candidates[each] for each in chosen[:_MOST_TESTS]}
    rows = min(_MOST_ROWS, _ROWS_FOR_ALL_TESTS // max(len(tests), 1))
    checked = check_together(study, tests, witness.outcome, deadline, rows)
    # A test may hold further variables, so it is vetted again.
    checked = tuple(under_restriction(checked, graph, witness.restricted))
    if len(tests) == len(chosen) and all(len(pairs) <= _MOST_PAIRS for *_, pairs in sources):
        return Implications(checked)
    words = (
        "The graph is large, so only the implications nearest to the exposure and the outcome "
        "were tested, and more may bear on the formula. `implications` tests them all."
    )
    return Implications(checked, (Note("graph-tests-cut-short", words),), is_complete=False)
