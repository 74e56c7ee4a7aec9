"""Writing dagitty and DOT that read back as the same graph."""

import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from urllib.parse import quote

from ..model.graph import ROLES, SelectionGraph
from .builder import lookalikes

_KEYWORDS = ("node", "edge", "graph", "subgraph")
# Neither language has a way to write these between quotes.
_UNQUOTABLE = re.compile(r'\A\Z|[\x00-\x1f]|(?<!\\)(?>\\\\)*+\\(?:["“”]|\Z)')


def to_dagitty(graph: SelectionGraph) -> str:
    """The graph as dagitty text, with its marks and positions.

    Raises nothing.

    >>> print(to_dagitty(SelectionGraph([("body mass", "Y")], outcome="Y")), end="")
    dag {
      Y [outcome]
      "body mass"
      "body mass" -> Y
    }
    """
    lines = _statements(graph, _dagitty_id, mark="{}", hidden_cause="{} <-> {}", y_sign=1)
    return "dag {\n" + "".join(f"  {line}\n" for line in lines) + "}\n"


def to_dot(graph: SelectionGraph) -> str:
    """The graph as plain DOT, with marks as attributes. `draw` writes DOT that is styled.

    Raises nothing.

    >>> import selbias_asp as sb
    >>> again = sb.parse_graph(sb.to_dot(sb.example("statin_volunteers")))
    >>> again.selected
    ('enrolled',)
    """
    both = "{} -> {} [dir=both, style=dashed]"
    lines = _statements(graph, quoted, mark="{}=true", hidden_cause=both, y_sign=-1)
    return "digraph {\n" + "".join(f"  {line};\n" for line in lines) + "}\n"


def quoted(text: str) -> str:
    return '"' + text.replace('"', '\\"') + '"'


def _dagitty_id(name: str) -> str:
    plain = re.fullmatch("[A-Za-z0-9_.]+", name) and name.lower() not in _KEYWORDS
    return name if plain else quoted(name)


def node_ids(graph: SelectionGraph, written: Callable[[str], str] = quoted) -> dict[str, str]:
    """How each node is written. One whose name cannot be quoted gets a stand-in."""
    ids, taken = {}, set(graph.nodes)
    for name in graph.nodes:
        stand_in = name
        if _UNQUOTABLE.search(name):
            stand_in = re.sub(r"[\x00-\x1f\\]", "_", name) or "_"
            while stand_in in taken:
                stand_in += "_"
            taken.add(stand_in)
        ids[name] = written(stand_in)
    return ids


def node_attributes(graph: SelectionGraph, mark: str = "{}=true") -> dict[str, list[str]]:
    """What must be written beside each node for it to read back: its marks, its exact name."""
    attributes: dict[str, list[str]] = {name: [] for name in graph.nodes}
    for role in ROLES:
        for name in getattr(graph, role):
            attributes[name].append(mark.format(role))
    twins = (name for group in lookalikes(graph.nodes) for name in group)
    for name in {*filter(_UNQUOTABLE.search, graph.nodes), *twins}:
        attributes[name].append(f'exact_name="{quote(name)}"')
    return attributes


def _decimal(number: float) -> str:
    """The number without an exponent, which dagitty misreads."""
    return format(Decimal(f"{number + 0.0:.15g}"), "f")


def _statements(
    graph: SelectionGraph, written: Callable[[str], str], mark: str, hidden_cause: str, y_sign: int
) -> Iterator[str]:
    ids, positions = node_ids(graph, written), dict(graph.positions)
    for name, attributes in node_attributes(graph, mark).items():
        if name in positions:
            x, y = positions[name]
            attributes.append(f'pos="{_decimal(x)},{_decimal(y * y_sign)}"')
        yield f"{ids[name]} [{', '.join(attributes)}]" if attributes else ids[name]
    yield from (f"{ids[tail]} -> {ids[head]}" for tail, head in graph.edges)
    yield from (hidden_cause.format(ids[one], ids[other]) for one, other in graph.bidirected)
