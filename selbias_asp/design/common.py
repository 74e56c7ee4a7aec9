"""The sets that are valid in each of several rival DAGs."""

from collections.abc import Iterable

from ..deadline import Deadline
from ..errors import QueryError
from ..model.constraints import Constraints, itemise
from ..model.graph import SelectionGraph
from ..model.query import Query, resolve
from ..recovery.captions import set_caption
from ..recovery.watching import Watch
from ..solver.listing import Listing
from ..text.lazy_list import LazyList
from ..text.names import braced, listed


def common_sets(
    graphs: Iterable[SelectionGraph],
    query: Query,
    minimal: bool = False,
    *,
    constraints: Constraints | None = None,
    timeout: float | None = None,
) -> LazyList[frozenset[str]]:
    """The sets that are valid in every one of several DAGs, or the minimal ones among them.

    A variable that one DAG does not mention has no edges there.

    `graphs` are the rival DAGs. Raises `QueryError` if the query does not fit one of them.

    >>> import selbias_asp as sb
    >>> one = sb.parse_graph("X [exposure] Y [outcome] A -> X -> Y <- A")
    >>> other = sb.parse_graph("X [exposure] Y [outcome] B -> X -> Y <- B")
    >>> [sorted(z) for z in sb.common_sets([one, other], sb.Effect())]
    [['A', 'B']]
    """
    watch = Watch("Looking for a common set", timeout)
    sets = common_listing(graphs, query, minimal, constraints, watch)
    return LazyList(watch.at_first(sets.sets()), set_caption(sets, watch, "common set", braced))


def common_listing(
    graphs: Iterable[SelectionGraph],
    query: Query,
    minimal: bool,
    constraints: Constraints | None,
    deadline: Deadline,
) -> Listing:
    candidates = [graphs] if isinstance(graphs, SelectionGraph) else list(graphs)
    if not candidates:
        raise QueryError("Give at least one graph.")
    nodes = {name for graph in candidates for name in graph.nodes}
    problems = [resolve(graph.replace(nodes=nodes), query) for graph in candidates]
    first = problems[0]
    for number, problem in enumerate(problems, 1):
        for role in ("exposure", "outcome", "given", "required"):
            if getattr(problem, role) != getattr(first, role):
                mark = role if role in ("exposure", "outcome") else "adjusted"
                here, there = (listed(getattr(p, role)) or "nothing" for p in (problem, first))
                raise QueryError(
                    f"The graphs must ask the same question, but graph {number} marks {here} as "
                    f"{mark} and graph 1 marks {there}."
                )
    # What is latent or a selection node in one graph is no covariate in any.
    covariates = first.covariates.intersection(*(problem.covariates for problem in problems))
    first, *rivals = (problem.replace(covariates=covariates) for problem in problems)
    return Listing(first, itemise(first, constraints), minimal, deadline, rivals)
