"""The graph's implications: listed by the rules, confirmed by a procedure, and explained."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, islice

from ..deadline import Deadline
from ..errors import GraphError
from ..model.graph import SelectionGraph
from ..model.implications import Among, Arrow, Implication, NodePair
from ..model.query import Problem
from ..model.witness import Witness
from ..procedures.criteria import Criteria
from ..procedures.dag import Dag
from ..solver.separators import solve_separators
from ..text.names import listed
from .cross_check import disagree, witness_faults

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


def explaining_arrows(graph: SelectionGraph, implication: Implication) -> tuple[Arrow, ...]:
    """The arrows between the two ends, or from one into selection, that would undo it."""
    ends, held = implication.left + implication.right, implication.given + implication.selected
    candidates = _arrows_between(graph, implication.pair)
    candidates += [Arrow(end, selected) for end in ends for selected in implication.selected]
    return tuple(
        arrow
        for arrow in candidates
        if (amended := _with_arrows(graph, (arrow,)))
        and not Dag(amended).separated(implication.left, implication.right, held)
    )


def bearing_on(
    problem: Problem,
    witness: Witness,
    is_causal: bool,
    pairs: Sequence[NodePair],
    deadline: Deadline,
) -> Iterator[NodePair]:
    """Those pairs between which some arrow would break the witness, or its causal reading."""

    def breaks(graph: SelectionGraph) -> bool:
        criteria = Criteria(problem.replace(graph=graph))
        if is_causal and not witness.target.is_causal and criteria.back_door_failure(problem.given):
            return True
        return any(witness_faults(criteria, witness))

    def among(some: Sequence[NodePair]) -> Iterator[NodePair]:
        # What survives many arrows together survives each, so one look clears many pairs.
        deadline.check()
        arrows = [arrow for pair in some for arrow in _arrows_between(problem.graph, pair)]
        rank = problem.graph.rank
        backward = [a for a in arrows if not a.is_bidirected and rank[a.tail] > rank[a.head]]
        for together in (set(arrows).difference(backward), backward):
            amended = _with_arrows(problem.graph, together) if together else problem.graph
            if breaks(amended) if amended else len(some) > 1:
                half = len(some) // 2
                yield from chain(among(some[:half]), among(some[half:])) if half else some
                return

    return among(pairs) if pairs else iter(())


def _arrows_between(graph: SelectionGraph, pair: NodePair) -> list[Arrow]:
    node, other = pair
    if other is None:
        return [Arrow(node, head, is_arc) for head in graph.selected for is_arc in (False, True)]
    return [Arrow(other, node), Arrow(node, other), Arrow(other, node, is_bidirected=True)]


def _with_arrows(graph: SelectionGraph, arrows: Collection[Arrow]) -> SelectionGraph | None:
    """None if they close a cycle."""
    edges = tuple((each.tail, each.head) for each in arrows if not each.is_bidirected)
    arcs = tuple((each.tail, each.head) for each in arrows if each.is_bidirected)
    try:
        return graph.replace(edges=graph.edges + edges, bidirected=graph.bidirected + arcs)
    except GraphError:
        return None
