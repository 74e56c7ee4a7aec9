"""Text to graph, and back."""

import os
from typing import Any, BinaryIO

import lark

from ..errors import GraphError
from ..graph import ROLES, SelectionGraph
from ..names import Names
from .spreadsheet import read_text

_GRAMMAR = r"""
start: "dag" "{" statement* "}"
statement: NAME marks? (ARROW NAME marks?)* | ";"
marks: "[" (NAME ","?)* "]"
ARROW: "<->" | "->" | "<-"
NAME: /[\w.]+/ | /"[^"]*"/
%ignore /\s+/
"""
_PARSER = lark.Lark(_GRAMMAR, parser="lalr")


def parse_graph(text: str, *, format: str | None = None, **marks: Names) -> SelectionGraph:
    """Read a graph from dagitty text."""
    try:
        tree: Any = _PARSER.parse(text)
    except lark.UnexpectedInput as error:
        raise GraphError(f"Syntax error at line {error.line}, column {error.column}.") from None
    nodes, edges, arcs = [], [], []
    roles: dict[str, Any] = {role: [] for role in ROLES}
    for statement in tree.children:
        arrow = None
        for part in statement.children:
            if isinstance(part, lark.Tree):
                for mark in part.children:
                    if mark not in roles:
                        raise GraphError(f"Unknown mark {mark} at line {mark.line}.")
                    roles[mark].append(nodes[-1])
            elif part.type == "ARROW":
                arrow = part
            else:
                nodes.append(part.strip('"'))
                if arrow == "<->":
                    arcs.append((nodes[-2], nodes[-1]))
                elif arrow:
                    edges.append((nodes[-2], nodes[-1])[:: 1 if arrow == "->" else -1])
    return SelectionGraph(edges, bidirected=arcs, nodes=nodes, **roles).with_marks(**marks)


def read_graph(
    source: str | os.PathLike[str] | BinaryIO, *, format: str | None = None, **marks: Names
) -> SelectionGraph:
    """Read a graph from a path or an open file."""
    return parse_graph(read_text(source, GraphError), format=format, **marks)
