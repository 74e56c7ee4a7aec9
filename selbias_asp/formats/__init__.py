"""Text to graph, and back."""

import re
from collections.abc import Callable
from importlib import import_module

from ..errors import GraphError
from ..graph import SelectionGraph
from ..names import Names
from .builder import located
from .dagitty_legacy import looks_legacy
from .limits import MOST_BYTES
from .spreadsheet import Source, plain_lines, read_text, source_name
from .tables import HEADER_HELP, edge_list_layout
from .tokens import HEADER
from .writers import to_dagitty, to_dot

__all__ = ["parse_graph", "read_graph", "to_dagitty", "to_dot"]

# Readers are imported on use, so that a CSV file does not load lark, nor dagitty networkx.
_READERS = {
    "dagitty": "dagitty_dot.read_dagitty_or_dot",
    "dagitty-legacy": "dagitty_legacy.read_legacy",
    "dot": "dagitty_dot.read_dagitty_or_dot",
    "gml": "gml.read_gml",
    "graphml": "graphml.read_graphml",
    "csv": "tables.read_table",
    "tsv": "tables.read_table",
}
_GML = re.compile(
    r'(?:\s|#.*+|(?:creator|version)\b(?:"[^"]*+"|[^\n"\[])*?(?=\n|\bgraph\b))*+'
    r'graph\s*+\[(?:\s|#.*+)*+\w++\s*+[\["“\w]',
    re.IGNORECASE,
)


def read_graph(
    source: Source,
    *,
    format: str | None = None,
    exposure: Names = (),
    outcome: Names = (),
    selected: Names = (),
    latent: Names = (),
    adjusted: Names = (),
) -> SelectionGraph:
    """Read a graph from a path or an open file. The arguments are those of `parse_graph`."""
    if isinstance(source, str) and HEADER.match(source) and source.rstrip().endswith("}"):
        raise GraphError(
            "This is a graph's text, not a file's name. Pass it to parse_graph, or to the "
            "command on standard input with - as GRAPH."
        )
    text, name = read_text(source, GraphError, MOST_BYTES), source_name(source)
    with located(name):
        graph = _parsed(text, format, is_table=name.lower().endswith((".csv", ".tsv")))
    return graph.with_marks(
        exposure=exposure, outcome=outcome, selected=selected, latent=latent, adjusted=adjusted
    )


def parse_graph(
    text: str,
    *,
    format: str | None = None,
    exposure: Names = (),
    outcome: Names = (),
    selected: Names = (),
    latent: Names = (),
    adjusted: Names = (),
) -> SelectionGraph:
    """Read a graph from dagitty, DOT, GML, GraphML, an edge list or an adjacency matrix.

    The text itself shows its format, unless `format` names one: "dagitty", "dot", "gml",
    "graphml", "csv" or "tsv". `exposure` and `outcome` take the place of the text's marks;
    the other marks are added to them.

    >>> parse_graph("dag { X [exposure]; X -> Y -> S }", outcome="Y", selected="S")
    <SelectionGraph: 3 nodes, 2 edges, exposure=['X'], outcome=['Y'], selected=['S']>
    """
    if not isinstance(text, str):
        raise GraphError(f"Expected text, not {type(text).__name__}. For a file, use read_graph.")
    if len(text) > MOST_BYTES:
        raise GraphError(f"The text is larger than the limit of {MOST_BYTES / 1e6:g} MB.")
    return _parsed(plain_lines(text), format).with_marks(
        exposure=exposure, outcome=outcome, selected=selected, latent=latent, adjusted=adjusted
    )


def _parsed(text: str, format: str | None, is_table: bool = False) -> SelectionGraph:
    text = re.sub(r"\A(\s*+)```.*+([\s\S]*\n)```\s*+\Z", r"\1\2", text)  # pasted from Markdown
    if not text.strip():
        raise GraphError("There is no graph: the text is empty.")
    if "\0" in text:
        raise GraphError("This is not UTF-8 text. Save the graph as UTF-8, or as CSV UTF-8.")
    format = _format_of(text, is_table) if format is None else str(format).lower()
    if format not in _READERS:
        raise GraphError(f"{format!r} is not a format. Choose from {', '.join(_READERS)}.")
    if format == "dagitty" and not HEADER.match(text) and looks_legacy(text):
        format = "dagitty-legacy"
    module, function = _READERS[format].split(".")
    reader: Callable[[str], SelectionGraph] = getattr(
        import_module(f".{module}", __name__), function
    )
    return reader(text)


def _format_of(text: str, is_table: bool) -> str:
    """The format that the text is in. The file's extension only settles a doubt."""
    if HEADER.match(text):
        return "dagitty"
    if re.match(r"\s*<[?!a-zA-Z]", text):
        return "graphml"
    if _GML.match(text):
        return "gml"
    if is_table or edge_list_layout(text):
        return "csv"
    if looks_legacy(text):
        return "dagitty"
    # Names in a matrix may hold brackets, but dagitty has no rows of noughts and ones.
    if re.search(r"^[^\n\[{=]*(?:[,;\t] *[01]){2} *$", text, re.MULTILINE):
        return "csv"
    if re.search(r"->|<-|--|[–—]>|[→←↔\[{]", text):
        return "dagitty"
    if re.search("[,;\t]", text):
        return "csv"
    raise GraphError(
        f"{text.strip()[:40]!r} is not the start of a graph in dagitty, DOT, GML, GraphML or CSV. "
        f"dagitty text looks like dag {{ X -> Y }}. {HEADER_HELP}"
    )
