"""GML, as networkx, DoWhy, igraph and yEd write it."""

import re

from ..errors import GraphError
from ..graph import SelectionGraph
from .builder import Builder
from .limits import limit_edges, limit_nesting
from .networkx_graphs import add_edge, add_node

_PIECE = re.compile(
    r'#[^\n]*+|\]|(?<!\w)(\w++)\s*+(?:(\[)|"([^"]*+)"|[“”„]([^"“”]*+)["“”]|([^\s\[\]"“”„#]++))'
)


def read_gml(text: str) -> SelectionGraph:
    import networkx

    try:
        parsed = networkx.parse_gml(_regular(text), label="id")
    except networkx.NetworkXError as error:
        cause = re.sub(r"at \((\d+), \d+\)", r"on line \1", str(error).partition("\n")[0])
        raise GraphError(f"The GML cannot be read: {cause[:200]}.") from None
    except GraphError:
        raise
    except (AttributeError, IndexError, TypeError, ValueError):  # networkx trusts the shape
        raise GraphError(
            "The GML cannot be read: it should be graph [ node [ id … ] edge [ source … "
            "target … ] ], with each key once in its brackets."
        ) from None
    if not parsed.is_directed():
        raise GraphError(
            "The GML graph is undirected, so it is not a DAG. If each edge runs from its source "
            "to its target, write 'directed 1' after 'graph ['."
        )
    builder = Builder()
    for key, attributes in parsed.nodes(data=True):
        builder.names[str(key)] = str(attributes.get("label") or attributes.get("name") or key)
        graphics = attributes.get("graphics")
        drawn = {axis: graphics.get(axis) for axis in "xy"} if isinstance(graphics, dict) else {}
        add_node(builder, str(key), {**drawn, **attributes}, y_up=not drawn)
    for tail, head, attributes in parsed.edges(data=True):
        add_edge(builder, str(tail), str(head), attributes)
    return builder.build()


def _regular(text: str) -> str:
    """The same GML, line for line, with keys in lower case and values in straight quotes.

    Quoting keeps a label such as 007 from becoming a number.
    """
    limit_edges(text.lower().count("source"))
    depth = 0

    def rewritten(piece: re.Match[str]) -> str:
        nonlocal depth
        key, bracket, *values = piece.groups()
        if not key:
            depth -= piece[0] == "]"
            return "]" if piece[0] == "]" else ""
        key, line_ends = key.lower(), "\n" * piece[0].count("\n")
        if bracket:
            depth += 1
            limit_nesting(depth)
            return f" {key} [{line_ends}"
        value = next(value for value in values if value is not None).replace("\n", "&#10;")
        if key in ("directed", "multigraph"):
            return f" {key} {int(value.lower() in ('1', 'true'))} {line_ends}"
        return f' {key} "{value}"{line_ends}'

    return _PIECE.sub(rewritten, text)
