"""The graph's implications: listed by the rules, and confirmed by a procedure."""

from collections.abc import Collection, Iterable, Iterator, Set
from itertools import islice, permutations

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


def implied_independences(
    graph: SelectionGraph,
    measured: Collection[str],
    deadline: Deadline,
    *,
    in_sample: bool,
    pairs: Iterable[NodePair] | None = None,
) -> Iterator[Implication]:
    """An implication for each pair, or each of `pairs`, that some of `measured` separate."""
    held = graph.selected if in_sample else ()
    pending = iter(unjoined_pairs(graph, measured, in_sample=in_sample) if pairs is None else pairs)
    while some := list(islice(pending, _PAIRS_IN_A_PROGRAM)):
        separators = solve_separators(graph, some, measured, held, deadline)
        found = by_procedure(graph, measured, deadline, in_sample=in_sample, pairs=some)
        expected = {each.pair: frozenset(each.held) for each in found}
        for node, other in some:
            if separators.get((node, other)) != expected.get((node, other)):
                ends = listed([node, *(graph.selected if other is None else [other])])
                disagree(f"the solver and the procedure differ on what separates {ends}")
        yield from found


def by_procedure(
    graph: SelectionGraph,
    measured: Collection[str],
    deadline: Deadline,
    *,
    in_sample: bool,
    pairs: Iterable[NodePair],
) -> list[Implication]:
    """The same without the solver, to check it, or to choose which pairs to ask it about."""
    dag, allowed, found = Dag(graph), set(measured), []
    held = graph.selected if in_sample else ()
    for node, other in pairs:
        deadline.check()
        right = graph.selected if other is None else (other,)
        if (separator := dag.minimal_separator([node], right, set(held), allowed)) is not None:
            among: Among = "sample" if in_sample else "both" if other is None else "population"
            found.append(Implication((node,), right, tuple(sorted(separator)), held, among))
    return found


def other_causes(
    dag: Dag, implication: Implication, measured: Set[str], outcomes: Collection[str]
) -> tuple[str, ...]:
    """The causes of the end at which a missing arrow would point, if that is known.

    That is the end that descends from the other, or else the outcome. To hold its causes takes
    noise from it, while to hold those of the arrow's tail would take away the signal.
    """
    ends = implication.left + (() if implication.among == "both" else implication.right)
    later = [a for a, b in permutations(ends, 2) if b in dag.ancestors([a])]
    heads = later or [end for end in ends if end in outcomes]
    return unheld_causes(dag, implication, heads, measured) if len(heads) == 1 else ()


def unheld_causes(
    dag: Dag, implication: Implication, end: Collection[str], measured: Set[str]
) -> tuple[str, ...]:
    """The nearest measured causes of one end. The implication stands with any of them held too."""
    held = {*implication.held, *implication.selected}
    unseen = dag.ancestors(end, avoiding={*measured, *held})
    causes = {cause for node in unseen for cause in dag.parents[node] if cause in measured} - held
    far = set(implication.left + implication.right).difference(end)
    if not dag.separated(far, {*end, *causes}, held):
        disagree(f"the causes of {listed(end)} are not separated from {listed(sorted(far))}")
    return tuple(sorted(causes))
