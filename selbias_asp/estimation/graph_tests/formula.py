"""The tests that `estimate` runs: those that bear on its formula, at a bounded cost."""

from dataclasses import replace
from itertools import islice

from ...errors import OutOfTimeError
from ...model.implications import Implication, Implications, NodePair
from ...model.query import Query, resolve
from ...recovery.amendments import bearing_on
from ...recovery.separations import implied, unjoined_pairs
from ...text.messages import Note
from ..analysis import Analysis
from ..results.values import Estimate
from .checking import check_together
from .reading import known_tables

_MOST_PAIRS = 1000
_MOST_TESTS = 60
_MOST_ROWS = 20_000
_ROWS_FOR_ALL_TESTS = 240_000


def with_graph_tested(estimate: Estimate, analysis: Analysis, query: Query) -> Estimate:
    """The same figures, which are not called causal if the data clearly contradict the graph."""
    try:
        found = _check_formula(analysis, query, bool(estimate.causal))
    except OutOfTimeError:
        note = Note("graph-tests-cut-short", "The time ran out before the graph was tested.")
        found = Implications((), (note,), is_complete=False)
    causal = False if found.clearly_contradicted and estimate.causal else estimate.causal
    return replace(estimate, implications=found, causal=causal)


def _check_formula(analysis: Analysis, query: Query, is_causal: bool) -> Implications:
    study, formula, deadline = analysis.study, analysis.formula, analysis.settings.deadline
    graph, witness = study.graph, formula.witness
    problem, measured = resolve(graph, formula.query), formula.query.measured or ()
    ends, used = {*witness.exposure, *witness.outcome}, witness.measured

    def urgency(pair: NodePair) -> tuple[bool, bool]:
        return ends.isdisjoint(pair), used.isdisjoint(pair)

    skipped, candidates = 0, list[Implication]()
    tables = known_tables(study, measured, query.external)
    for nodes, in_sample in [(measured, True), *((table, False) for table in tables)]:
        pairs = sorted(unjoined_pairs(graph, nodes, in_sample=in_sample), key=urgency)
        skipped += len(pairs[_MOST_PAIRS:])
        candidates += implied(
            graph, nodes, deadline, in_sample=in_sample, pairs=pairs[:_MOST_PAIRS]
        )
    pairs = sorted(dict.fromkeys(each.pair for each in candidates), key=urgency)
    bearing = bearing_on(problem, witness, is_causal, pairs, deadline)
    places = {pair: place for place, pair in enumerate(islice(bearing, _MOST_TESTS + 1))}
    chosen = [each for each in dict.fromkeys(candidates) if each.pair in places]
    chosen.sort(key=lambda each: places[each.pair])
    tests = chosen[:_MOST_TESTS]
    rows = min(_MOST_ROWS, _ROWS_FOR_ALL_TESTS // max(len(tests), 1))
    checked = check_together(study, tests, deadline, rows)
    if not skipped and len(tests) == len(chosen):
        return Implications(checked)
    words = (
        "The graph is large, so only the implications nearest to the exposure and the outcome "
        "were tested, and more may bear on the formula. `implications` tests them all."
    )
    return Implications(checked, (Note("graph-tests-cut-short", words),), is_complete=False)
