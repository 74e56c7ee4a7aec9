"""GraphML. networkx's reader is not used, because it drops the edges of nested graphs."""

import re
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from ..errors import GraphError
from ..graph import SelectionGraph
from .builder import Builder
from .limits import limit_edges
from .networkx_graphs import add_edge, add_node


def read_graphml(text: str) -> SelectionGraph:
    root = _parsed(text)
    graphs = root.findall("graph")
    if root.tag != "graphml" or len(graphs) != 1:
        raise GraphError("Expected GraphML: a <graphml> element that holds one <graph>.")
    if root.find(".//hyperedge") is not None:
        raise GraphError("The graph has a hyperedge, so it is not a DAG.")
    keys = root.findall("key")
    builder = Builder()
    # A node that holds a graph is a box around other nodes, not a variable.
    nodes = [node for node in root.iter("node") if node.find("graph") is None]
    generated_ids = all(re.fullmatch(r"(n?\d+(::)?)+", node.get("id", "")[:20]) for node in nodes)
    for node in nodes:
        key, attributes = node.get("id"), _attributes(node, keys)
        if not key or key in builder.marks:
            raise GraphError(f"Each <node> needs an id of its own, but one has {key!r}.")
        name = attributes.get("name") or attributes.get("label") or node.findtext(".//nodelabel")
        if generated_ids and name and name.strip():
            builder.names[key] = name
        geometry = node.find(".//geometry")  # yEd's
        drawn = {} if geometry is None else geometry.attrib
        add_node(builder, key, {**drawn, **attributes}, y_up=not drawn)
    for graph in root.iter("graph"):
        directed = str(graph.get("edgedefault", "directed").lower() == "directed")
        for edge in graph.findall("edge"):
            attributes = {"directed": edge.get("directed", directed), **_attributes(edge, keys)}
            add_edge(builder, edge.get("source", ""), edge.get("target", ""), attributes)
    return builder.build()


def _parsed(text: str) -> Element:
    """The XML, with its tags in lower case and without their namespaces."""
    limit_edges(text.count("<edge "))
    if "<!ENTITY" in text:
        raise GraphError("The XML declares entities, which GraphML has no use for.")
    text = re.sub(r'=[“”„]([^"“”<>]*+)[“”](?=[\s/?>])', r'="\1"', text)  # a word processor's
    try:
        root = ElementTree.fromstring(text.lstrip())
    except (ElementTree.ParseError, ValueError) as error:
        raise GraphError(f"The GraphML is not well-formed XML: {error}.") from None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2].lower()
    return root


def _attributes(element: Element, keys: list[Element]) -> dict[str, str]:
    """An element's data, and the defaults for its kind, by their names in lower case."""
    names = {key.get("id"): key.get("attr.name", key.get("id", "")) for key in keys}
    values = {
        names[key.get("id")]: default.strip()
        for key in keys
        if key.get("for", "all") in ("all", element.tag) and (default := key.findtext("default"))
    }
    for data in element.findall("data"):
        values[names.get(data.get("key"), data.get("key", ""))] = data.text or ""
    return {name.lower(): value for name, value in values.items()}
