"""Whether a graph is one of non-compliance, as the bounds need."""

from ...errors import QueryError
from ...model.graph import SelectionGraph
from ...procedures.dag import Dag
from ...procedures.paths import directed_path, open_paths
from ...text.messages import option
from ...text.names import arrowed, listed, require_known, shown


def require_instrument(graph: SelectionGraph, instrument: tuple[str, ...], x: str, y: str) -> None:
    """Refuse what the graph does not make an instrument for x → y, naming the path at fault."""
    if not instrument:
        raise QueryError(f"Name the instrument, with {option('instrument')}.")
    require_known(instrument, graph.rank, "instrument")
    roles = {
        "the exposure": [x],
        "the outcome": [y],
        "a selection node": graph.selected,
        "latent": graph.latent,
    }
    for role, names in roles.items():
        if both := set(instrument).intersection(names):
            raise QueryError(f"{shown(min(both))} cannot be both an instrument and {role}.")

    dag = Dag(graph)
    for end in (x, y):
        if trail := directed_path(dag, [end], instrument):
            raise QueryError(
                f"{shown(trail[-1])} is not an instrument, because {shown(end)} affects it: "
                f"{arrowed(trail)}."
            )
    intervened = dag.without_arrows((parent, x) for parent in dag.parents[x])
    if path := next(open_paths(intervened, instrument, [y], ()), None):
        raise QueryError(
            f"{shown(path.nodes[0])} is not an instrument, because it is tied to {shown(y)} "
            f"other than through {shown(x)}: {path}."
        )
    if dag.separated(instrument, [x], ()):
        raise QueryError(
            f"{listed(instrument)} cannot be an instrument: no open path leads to {shown(x)}."
        )


def selection_anchors(
    graph: SelectionGraph, instrument: tuple[str, ...], x: str, y: str
) -> tuple[str, ...]:
    """The fewest of x and y that selection depends on; none if it leaves P(x, y | z) alone."""
    dag, selected = Dag(graph), graph.selected
    if dag.separated([x, y], selected, instrument):
        return ()
    for anchors in ((y,), (x,), (x, y)):
        rest = [name for name in (*instrument, x, y) if name not in anchors]
        if dag.separated(rest, selected, anchors):
            return anchors
    path = next(open_paths(dag, instrument, selected, (x, y), selected))
    raise QueryError(
        f"The bounds need selection to be independent of {listed(instrument)} given {shown(x)} "
        f"and {shown(y)}, but this path stays open: {path}."
    )
