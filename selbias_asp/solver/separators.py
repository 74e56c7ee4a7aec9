"""One minimal separator for each pair of nodes that has one."""

from collections.abc import Collection, Sequence

from ..deadline import Deadline
from ..model.graph import SelectionGraph
from ..model.implications import NodePair
from .facts import edge_facts, node_facts, pooled
from .programs import Program


def solve_separators(
    graph: SelectionGraph,
    pairs: Sequence[NodePair],
    measured: Collection[str],
    always_held: Collection[str],
    deadline: Deadline,
) -> dict[NodePair, frozenset[str]]:
    number, name = graph.rank, graph.topological_order
    asked = {(number[a], "selection" if b is None else number[b]): (a, b) for a, b in pairs}
    facts = [
        edge_facts(graph, number),
        node_facts("selected", graph.selected, number),
        node_facts("measured", measured, number),
        node_facts("always_held", always_held, number),
        pooled("asked", (f"{node},{other}" for node, other in asked)),
    ]
    found = {}
    for atoms in Program(("implications",), "".join(facts)).grounded(deadline).answers():
        (pair,) = (asked[atom[1], atom[2]] for atom in atoms if atom[0] == "pair")
        found[pair] = frozenset(name[atom[1]] for atom in atoms if atom[0] == "separator")
    return found
