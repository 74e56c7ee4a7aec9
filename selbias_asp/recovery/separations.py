"""The graph's implications: listed by the rules, and confirmed by a procedure."""

from collections.abc import Collection, Iterable, Iterator
from itertools import islice

from ..deadline import Deadline
from ..model.graph import SelectionGraph
from ..model.implications import Among, Implication, NodePair
from ..procedures.dag import Dag
from ..solver.separators import solve_separators
from ..text.names import listed
from .cross_check import disagree

_PAIRS_IN_A_PROGRAM = 1000


def unjoined_pairs(
    graph: SelectionGraph, measured: Collection[str], *, in_sample: bool
) -> Iterator[NodePair]:
    """Each node with the earlier ones that no edge joins it to, and outside the sample with S."""
    edges = {frozenset(edge) for edge in graph.edges + graph.bidirected}
    order = sorted(measured, key=graph.rank.__getitem__)
    for place, node in enumerate(order):
        yield from ((node, other) for other in order[:place] if {node, other} not in edges)
        is_joined = any({node, selected} in edges for selected in graph.selected)
        if graph.selected and not in_sample and not is_joined:
            yield node, None


def implied(
    graph: SelectionGraph,
    measured: Collection[str],
    deadline: Deadline,
    *,
    in_sample: bool,
    pairs: Iterable[NodePair] | None = None,
) -> Iterator[Implication]:
    """An implication for each pair, or each of `pairs`, that some of `measured` separate."""
    dag, allowed = Dag(graph), set(measured)
    held = graph.selected if in_sample else ()
    pending = iter(unjoined_pairs(graph, allowed, in_sample=in_sample) if pairs is None else pairs)
    while some := list(islice(pending, _PAIRS_IN_A_PROGRAM)):
        separators = solve_separators(graph, some, allowed, held, deadline)
        for node, other in some:
            deadline.check()
            right = graph.selected if other is None else (other,)
            separator = separators.get((node, other))
            if separator != dag.minimal_separator([node], right, set(held), allowed):
                ends = listed([node, *right])
                disagree(f"the solver and the procedure differ on what separates {ends}")
            if separator is not None:
                among: Among = "sample" if in_sample else "both" if other is None else "population"
                yield Implication((node,), right, tuple(sorted(separator)), held, among)
