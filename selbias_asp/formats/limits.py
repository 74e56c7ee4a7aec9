"""How large a graph file may be."""

from ..errors import GraphError

MOST_BYTES = 32_000_000
MOST_EDGES = 1_000_000
MOST_NESTING = 100


def limit_edges(count: int) -> None:
    if count > MOST_EDGES:
        raise GraphError(
            f"The graph has more than the limit of {MOST_EDGES:,} edges, counting repeats and "
            "every edge that a group stands for."
        )


def limit_nesting(depth: int) -> None:
    if depth > MOST_NESTING:
        raise GraphError(f"Brackets are nested deeper than the limit of {MOST_NESTING} levels.")
