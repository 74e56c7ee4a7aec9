"""A graph in the making, which every reader fills."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from itertools import product

from ..errors import GraphError
from ..graph import ROLES, Edge, Position, SelectionGraph
from ..names import shown
from .attributes import NOT_A_DAG, Link
from .limits import limit_edges


@contextmanager
def located(place: str) -> Iterator[None]:
    """Put the place in front of any error from the block."""
    try:
        yield
    except GraphError as error:
        raise GraphError(f"{place}: {error}") from None


class Builder:
    """Nodes are known by a key, which is also their name unless `names` gives another."""

    def __init__(self) -> None:
        self.marks: dict[str, dict[str, bool]] = {}
        self.positions: dict[str, Position] = {}
        self.names: dict[str, str] = {}
        self._bundles: list[tuple[Collection[str], Link, Collection[str]]] = []
        self._edge_count = 0

    def node(
        self, key: str, marks: Mapping[str, bool] | None = None, position: Position | None = None
    ) -> None:
        self.marks.setdefault(key, {}).update(marks or {})
        if position:
            self.positions[key] = position

    def join(self, left: Collection[str], link: Link, right: Collection[str]) -> None:
        """Join each known node on the left to each on the right.

        The edges are only counted for now, so that too many are refused before any is made.
        """
        self._edge_count += len(left) * len(right)
        limit_edges(self._edge_count)
        self._bundles.append((left, link, right))

    def build(self) -> SelectionGraph:
        name_of = {key: self.names.get(key, key) for key in self.marks}
        key_of: dict[str, str] = {}
        for key, name in name_of.items():
            if key_of.setdefault(name, key) != key:
                raise GraphError(f"Two nodes are both named {shown(name)}.")
        pairs: dict[Link, set[Edge]] = {link: set() for link in Link}
        for left, link, right in self._bundles:
            pairs[link].update(
                (name_of[one], name_of[other]) for one, other in product(left, right)
            )
        edges = pairs[Link.FORWARD].union((tail, head) for head, tail in pairs[Link.BACKWARD])
        if mutual := [
            (tail, head) for tail, head in edges if tail < head and (head, tail) in edges
        ]:
            one, other = map(shown, min(mutual))
            raise GraphError(
                f"The graph has a cycle, so it is not a DAG: {one} → {other} → {one}. "
                f"Is that an edge with no direction? {NOT_A_DAG}"
            )
        roles = {
            role: [name_of[key] for key, marks in self.marks.items() if marks.get(role)]
            for role in ROLES
        }
        return SelectionGraph(
            edges,
            bidirected=pairs[Link.BIDIRECTED],
            nodes=key_of,
            positions={name_of[key]: place for key, place in self.positions.items()},
            **roles,
        )
