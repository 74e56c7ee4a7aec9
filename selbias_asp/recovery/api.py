"""The questions about a graph: is it recoverable, by which sets, and is this one of them?

Every function that searches takes `timeout`, in seconds from the call, and raises
`OutOfTimeError` when it passes. So a listing that ends without an error is whole.
"""

from collections.abc import Iterator

from ..deadline import Deadline
from ..errors import QueryError
from ..model.constraints import Constraints
from ..model.graph import SelectionGraph
from ..model.query import Problem, Query, Target, resolve
from ..model.results import Check, Result
from ..model.witness import Witness
from ..procedures import sink
from ..procedures.criteria import Criteria
from ..solver import export, listing
from ..solver.listing import Listing
from ..text.lazy_list import LazyList
from ..text.messages import Note
from ..text.names import Names, braced
from .attempts import BY_ALGEBRA, BY_WAVES
from .captions import ordering_caption, set_caption
from .checking import check_set, valid_members
from .cross_check import CrossCheck, verify_witness
from .emptiness import empty_reason
from .proofs import decided
from .verdicts import Judge
from .watching import Watch, watched


def recover(
    graph: SelectionGraph,
    query: Query,
    *,
    cross_check: bool = True,
    certify: bool = True,
    timeout: float | None = None,
) -> Result:
    """Whether the target can be recovered, with a formula or the reason there is none.

    A subset-minimal set is preferred, with no population table if it can do without, and then a
    formula by c-factors. If the declared data give none, a smallest further table is named. Unless
    `cross_check` is off, independent procedures confirm the answer or `CrossCheckError` is raised.
    Where no rule decides, it looks for a `certificate`, unless `certify` is off.

    Raises `QueryError` if the query does not fit the graph.

    >>> import selbias_asp as sb
    >>> result = sb.recover(sb.example("pearl_fig2"), sb.Effect())
    >>> result.verdict.value, result.external
    ('needs-external-data', ('W2', 'Z3'))
    """
    problem = resolve(graph, query)
    with watched(f"Deciding the {problem.target} target", timeout) as deadline:
        result = Judge(problem, deadline, cross_check).result()
        return decided(problem, result, deadline) if certify else result


def adjustment_sets(
    graph: SelectionGraph,
    query: Query,
    minimal: bool = False,
    *,
    constraints: Constraints | None = None,
    verify: bool = False,
    timeout: float | None = None,
) -> LazyList[frozenset[str]]:
    """Every valid set, or every subset-minimal one: lazily, once each, in a stable order.

    With `verify`, the procedures confirm each set, and an empty list.

    Raises `QueryError` if the query does not fit the graph.

    >>> import selbias_asp as sb
    >>> sets = sb.adjustment_sets(sb.example("bareinboim_fig3a"), sb.OddsRatio(), minimal=True)
    >>> sorted(map(sorted, sets))
    [['W1', 'W2', 'W4'], ['W1', 'W3', 'W4']]
    """
    watch = Watch("Looking for a set", timeout)
    sets = watch.listing(graph, query, minimal, constraints)
    found = (each.set for each in _verified(sets, sets.witnesses(False))) if verify else sets.sets()
    return LazyList(watch.at_first(found), set_caption(sets, watch, line=braced))


def count_sets(
    graph: SelectionGraph,
    query: Query,
    minimal: bool = False,
    *,
    constraints: Constraints | None = None,
    timeout: float | None = None,
) -> int:
    """The exact number of sets, found without listing them wherever the graph allows.

    Raises `QueryError` if the query does not fit the graph.

    >>> import selbias_asp as sb
    >>> sb.count_sets(sb.example("pearl_fig1"), sb.Effect())
    15
    """
    return Listing.of(graph, query, minimal, constraints, timeout).sets().count()


def witnesses(
    graph: SelectionGraph,
    query: Query,
    minimal: bool = False,
    *,
    all_pairs: bool = False,
    constraints: Constraints | None = None,
    verify: bool = False,
    timeout: float | None = None,
) -> LazyList[Witness]:
    """Each valid set with its ordering or companion, its independences and its estimand.

    A set comes once, with a minimal companion. With `all_pairs` it comes with each valid one:
    for the conditional, those are all of Pearl's M′/T′ pairs.

    `verify` is as in `adjustment_sets`. Raises `QueryError` if the query does not fit the graph.

    >>> import selbias_asp as sb
    >>> graph = sb.example("statin_volunteers")
    >>> [sorted(each.set) for each in sb.witnesses(graph, sb.Effect())]
    [['schooling']]
    """
    watch = Watch("Looking for a set", timeout)
    sets = watch.listing(graph, query, minimal, constraints)
    found = watch.at_first(sets.witnesses(all_pairs))
    caption = set_caption(sets, watch, "pair" if all_pairs else None)
    return LazyList(_verified(sets, found) if verify else found, caption)


def why_empty(
    graph: SelectionGraph,
    query: Query,
    *,
    constraints: Constraints | None = None,
    timeout: float | None = None,
) -> Note | None:
    """Why there is no valid set, or None if there is one.

    If the constraints are to blame, this names a smallest group of them that empties the list.
    The answer is a `str` with a `kind` and `fields`: for "conflict", `constraints` is that group.

    Raises `QueryError` if the query does not fit the graph.

    >>> import selbias_asp as sb
    >>> few = sb.Constraints(max_size=1)
    >>> why = sb.why_empty(sb.example("pearl_fig1"), sb.Effect(), constraints=few)
    >>> print(why)
    Valid sets exist, but none meets this: at most 1 variable.
    >>> why.kind, [(each.kind, each.size) for each in why.fields["constraints"]]
    ('conflict', [('largest', 1)])
    """
    with Watch("Looking for the reason", timeout).waiting() as watch:
        sets = watch.listing(graph, query, False, constraints)
        return empty_reason(sets) if sets.is_empty() else None


def check(
    graph: SelectionGraph, query: Query, members: Names, *, timeout: float | None = None
) -> Check:
    """Whether one set is valid, with its formula or what goes wrong. Always cross-checked.

    Further calls with the same graph object and query reuse the ground rules. They work out
    `reason`, `witness` and `open_paths` when one is first read, which `timeout` does not cover.

    Raises `QueryError` if the query or a member does not fit the graph.

    >>> import selbias_asp as sb
    >>> print(sb.check(sb.example("pearl_fig1"), sb.Effect(), {"Z3"}).open_paths[0])
    X ← W1 ← Z1 → Z3 ← Z2 → W2 → Y
    """
    return check_set(graph, query, members, Deadline(timeout))


def orderings(
    graph: SelectionGraph, query: Query, members: Names, *, timeout: float | None = None
) -> LazyList[tuple[str, ...]]:
    """The OR-admissible orderings of a set (Bareinboim & Pearl 2012, Definition 4), lazily.

    The set is valid exactly when it has such an ordering with the selection nodes added.

    Raises `QueryError` unless the query is an `OddsRatio` and the members fit the graph.

    >>> import selbias_asp as sb
    >>> list(sb.orderings(sb.example("bareinboim_fig3a"), sb.OddsRatio(), {"W1", "W4"}))
    [('W4', 'W1')]
    """
    problem = _odds_ratio_problem(graph, query)
    ordered = valid_members(problem, members, {"given": problem.given})
    watch = Watch("Looking for an ordering", timeout)
    caption = ordering_caption(ordered, graph, lambda chosen: check(graph, query, chosen).valid)
    return LazyList(watch.at_first(listing.admissible_orderings(problem, ordered, watch)), caption)


def sink_procedure(graph: SelectionGraph, query: Query) -> sink.SinkResult:
    """Run the paper's sink procedure, which uses no solver, and keep its trace.

    The answer has `recoverable`, `set`, `trace`, and `complete`: whether a failure is final.

    Raises `QueryError` unless the query is an `OddsRatio`.

    >>> import selbias_asp as sb
    >>> sb.sink_procedure(sb.example("bareinboim_fig1c"), sb.OddsRatio()).recoverable
    True
    """
    return sink.remove_sinks(_odds_ratio_problem(graph, query))


def instruments(
    graph: SelectionGraph, query: Query, *, timeout: float | None = None
) -> Witness | None:
    """A witness for recovery by algebra from the query's table, or None.

    Unlike `recover`, this offers one where adjustment could do with another table, and falls
    back on one that the graph shows to be rank deficient, which still gives bounds.

    Raises `QueryError` if the query does not fit the graph.

    >>> import selbias_asp as sb
    >>> graph = sb.parse_graph("X [exposure] Y [outcome] S [selected] X -> Y -> S")
    >>> sb.instruments(graph, sb.Conditional(external="X")).instruments
    ('X',)
    """
    problem = resolve(graph, query)
    with watched("Looking for instruments", timeout) as deadline:
        for switches in ((), ("any_rank",)):
            if witness := BY_ALGEBRA.find(problem, BY_ALGEBRA.route, deadline, *switches):
                verify_witness(Criteria(problem), witness)
                return witness
    return None


def sequence(problem: Problem, deadline: Deadline) -> Witness | None:
    """A cross-checked witness of the sequential criterion, on the problem's own schedule."""
    witness = BY_WAVES.find(problem, BY_WAVES.route, deadline)
    CrossCheck(deadline).attempt(problem, BY_WAVES.route, (), witness)
    return witness


def asp_program(graph: SelectionGraph, query: Query | None = None, minimal: bool = False) -> str:
    """A standalone program whose answer sets are the valid sets; without a query, the DAG alone.

    It is text for clingo. Raises `QueryError` if the query does not fit the graph.

    >>> import selbias_asp as sb
    >>> program = sb.asp_program(sb.example("pearl_fig1"), sb.Effect(), minimal=True)
    >>> "#show" in program
    True
    """
    if query is None:
        return export.graph_program(graph)
    return export.listing_program(Listing.of(graph, query, minimal, None, None))


def _verified(sets: Listing, found: Iterator[Witness]) -> Iterator[Witness]:
    criteria, empty = Criteria(sets.problem), True
    for witness in found:
        verify_witness(criteria, witness)
        empty = False
        yield witness
    if empty:
        empty_reason(sets)  # Raises if the procedures find a set.


def _odds_ratio_problem(graph: SelectionGraph, query: Query) -> Problem:
    problem = resolve(graph, query)
    if problem.target is not Target.ODDS_RATIO:
        raise QueryError(f"This applies to the odds-ratio target only, not to {problem.target}.")
    return problem
