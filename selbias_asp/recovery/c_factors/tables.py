"""The smallest population table that would give a formula."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain, combinations
from typing import NamedTuple

from ...deadline import Deadline
from ...model.derivation import Derivation
from ...model.query import Problem
from ...procedures.c_factors import derivations, has_formula
from ...procedures.districts import FactorGraph
from ...text.names import Nodes
from .search import last_word, pruner, searched

# Trying smaller tables one by one stops after this many visits to nodes.
_MOST_VISITS = 2_000
# Where a set already gives a table, a proposed rival of more variables than this is given up:
# it is no easier to come by, and its formula is long.
_FEW_VARIABLES = 10


class NamedTable(NamedTuple):
    """`is_smallest` is false where the search for a smaller one was cut short."""

    variables: Nodes
    is_smallest: bool
    is_proposed: bool = False
    """Whether the procedure chose it, as the solver's search was too long."""


def smallest_table(
    problem: Problem, known: Nodes | None, by_sets: Callable[[Problem], object], deadline: Deadline
) -> NamedTable | None:
    """The fewest variables of `problem.external` that would do, where the sample alone will not.

    known: a table that the other routes would do with.
    by_sets: whether those routes have a formula. Only they can honour required members.
    """
    if known and len(known) == 1:
        return NamedTable(known, True)
    graph = FactorGraph(problem)
    if not graph.table or (problem.required and not known):
        return None
    found = searched(graph, deadline)
    table = _proposed_table(graph, bool(known), deadline) if found is None else _table_of(found)
    best = known
    if table and (not known or len(table) < len(known)):
        offered = problem.replace(external=table)
        if not problem.required or by_sets(offered):
            best = table
    if best is None:
        return None
    # The solver minimises over direct derivations, but a restated question may need less.
    least = max(1, len(table)) if problem.required and found is not None else 1
    would_do = by_sets if problem.required else partial(has_formula, dag=graph.dag)
    # Where the tries could prove nothing, the edges of a dense graph count too.
    visits = len(graph.nodes) if found is not None else max(len(graph.nodes), graph.size // 3)
    subsets = (combinations(sorted(graph.table), size) for size in range(least, len(best)))
    for tried, smaller in enumerate(chain.from_iterable(subsets)):
        deadline.check()
        if tried * visits > _MOST_VISITS:
            return NamedTable(best, False, found is None)
        if would_do(problem.replace(external=smaller)):
            return NamedTable(smaller, True, found is None)
    return NamedTable(best, found is not None, found is None)


def _proposed_table(graph: FactorGraph, is_rival: bool, deadline: Deadline) -> Nodes:
    """A small table that need not be the smallest; empty if none was found."""
    if not (proposals := derivations(graph)):
        return () if is_rival else _table_of(last_word(graph, deadline))
    pruning = pruner(graph, deadline, is_optional=is_rival)
    table = _table_of([pruning.with_less_table(proposal) for proposal in proposals])
    return () if is_rival and len(table) > _FEW_VARIABLES else table


def _table_of(found: Sequence[Derivation]) -> Nodes:
    return tuple(sorted({name for each in found for name in each.question.external or ()}))
