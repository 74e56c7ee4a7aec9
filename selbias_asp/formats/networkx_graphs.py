"""networkx graphs, which pgmpy's and DoWhy's graphs are."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from ..errors import GraphError
from ..graph import SelectionGraph
from ..names import shown
from .attributes import NOT_A_DAG, link_in, marks_in, position_in
from .builder import Builder, located

if TYPE_CHECKING:
    import networkx


def from_networkx(graph: "networkx.Graph[Any]") -> SelectionGraph:
    """Read a directed graph, with roles from node attributes such as ``latent=True``."""
    if not callable(getattr(graph, "is_directed", None)) or not hasattr(graph, "adj"):
        raise GraphError(
            f"Expected a networkx graph, not {type(graph).__name__}. For a list of edges, call "
            "SelectionGraph(edges)."
        )
    if not graph.is_directed() or getattr(graph, "undirected_edges", None):
        raise GraphError(f"The graph has edges with no direction, so it is not a DAG. {NOT_A_DAG}")
    builder = Builder()
    for node, attributes in graph.nodes(data=True):
        if str(node) in builder.marks:
            raise GraphError(f"Two nodes are both named {shown(str(node))}.")
        add_node(builder, str(node), attributes, y_up=True)
    for node in getattr(graph, "latents", ()):  # pgmpy before 1.1 keeps them apart
        builder.node(str(node), {"latent": True})
    for tail, head, attributes in graph.edges(data=True):
        add_edge(builder, str(tail), str(head), attributes)
    return builder.build()


def add_node(builder: Builder, key: str, attributes: Mapping[Any, Any], *, y_up: bool) -> None:
    attributes = _tidied(attributes)
    with located(f"Node {shown(builder.names.get(key, key))}"):
        marks = marks_in(attributes.items())
    if str(attributes.get("label")) == "Unobserved Confounders":  # DoWhy's latent node
        marks.setdefault("latent", True)
    builder.node(key, marks, position_in(attributes, y_up=y_up))


def add_edge(builder: Builder, tail: str, head: str, attributes: Mapping[Any, Any]) -> None:
    with located(f"Edge from {shown(tail)} to {shown(head)}"):
        for end in (tail, head):
            if end not in builder.marks:
                raise GraphError(f"No node has the id {end!r}.")
        builder.join([tail], link_in(_tidied(attributes)), [head])


def _tidied(attributes: Mapping[Any, Any]) -> dict[str, Any]:
    """Keys in lower case, and values without the quotes that pydot leaves on them."""
    return {
        str(key).lower(): value.strip('"') if isinstance(value, str) else value
        for key, value in attributes.items()
    }
