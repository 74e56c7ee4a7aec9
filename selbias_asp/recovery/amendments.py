"""The arrows that would undo an implication of the graph, or break a witness."""

from collections.abc import Collection, Iterator, Sequence
from itertools import chain

from ..deadline import Deadline
from ..errors import GraphError
from ..model.graph import SelectionGraph
from ..model.implications import Arrow, Implication, NodePair
from ..model.query import Problem
from ..model.witness import Witness
from ..procedures.criteria import Criteria
from ..procedures.dag import Dag
from .cross_check import witness_faults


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
