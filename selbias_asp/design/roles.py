"""Which variables are in every plan, in some, or in none."""

from dataclasses import dataclass, replace
from typing import Any

from ..constraints import Constraints
from ..emptiness import empty_reason
from ..graph import SelectionGraph
from ..names import listed
from ..query import Query, Target
from ..reasons import selection_notes
from ..render.report import labelled, wrapped
from ..solver.control import SUBSET_MINIMAL, Program
from ..solver.decoding import names_in
from ..solver.listing import Listing


@dataclass(frozen=True)
class Roles:
    """The measured covariates, by whether all, some or none of the plans use them.

    If no set is valid, `exists` is false, all are in `never`, and `reason` says why.
    """

    required: frozenset[str]
    optional: frozenset[str]
    never: frozenset[str]
    reason: str | None = None
    notes: tuple[str, ...] = ()

    @property
    def exists(self) -> bool:
        return self.reason is None

    def to_dict(self) -> dict[str, Any]:
        groups = {role: sorted(getattr(self, role)) for role in ("required", "optional", "never")}
        return {**groups, "exists": self.exists, "reason": self.reason, "notes": list(self.notes)}

    def __str__(self) -> str:
        if self.reason:
            return wrapped("\n".join([self.reason, *self.notes]))
        groups = {"Required": self.required, "Optional": self.optional, "Never": self.never}
        rows = [(role, listed(sorted(names)) or "(none)") for role, names in groups.items()]
        return labelled(rows + [("Note", note) for note in self.notes])


def roles(
    graph: SelectionGraph,
    query: Query,
    minimal: bool = False,
    *,
    constraints: Constraints | None = None,
    timeout: float | None = None,
) -> Roles:
    """Each variable's role among the plans, or the subset-minimal plans, without listing them.

    A plan is all that the study must measure: a valid set and a minimal companion Z or T.

    >>> import selbias_asp as sb
    >>> sorted(sb.roles(sb.example("pearl_fig1"), sb.Effect()).required)
    ['Z3']
    """
    sets = Listing.of(graph, query, minimal, constraints, timeout)
    problem, notes = sets.problem, selection_notes(graph)
    program = _program(sets)
    solver = program.grounded(sets.deadline)
    if program.options[: len(SUBSET_MINIMAL)] == SUBSET_MINIMAL:
        some, every = frozenset[str](), None
        for atoms in solver.answers():
            plan = frozenset(names_in(atoms, "used", problem))
            some, every = some | plan, plan if every is None else every & plan
    else:
        solver.configure(enum_mode="cautious")
        cautious = solver.last()
        every = None if cautious is None else frozenset(names_in(cautious, "used", problem))
        solver.configure(enum_mode="brave")
        some = frozenset(names_in(solver.last() or (), "used", problem))
    never = problem.covariates - some
    if every is None:
        return Roles(some, some, never, empty_reason(sets, *plan_files(sets)), notes)
    return Roles(every, some - every, never, None, notes)


def plan_files(sets: Listing) -> tuple[str, ...]:
    """The rules that turn a listing's sets into plans."""
    return ("plans",) if sets.problem.target is Target.ODDS_RATIO else ("plans", "pairs")


def _program(sets: Listing) -> Program:
    problem = sets.problem
    if problem.target in (Target.ODDS_RATIO, Target.EFFECT):
        # The companion lies within the set.
        return sets.program("plans")
    every_plan = sets.unrestricted().program(*plan_files(sets))
    if not sets.minimal:
        return every_plan
    if problem.target is Target.CONDITIONAL:
        included = {item.names[0] for item in sets.constraints if item.kind == "include"}
        if not sets.reaches_far and (problem.external is None or not included):
            return sets.program("plans", "minimal_plans")
    elif not sets.reaches_far and not any(
        edge[0] in problem.selected for edge in problem.graph.edges
    ):
        return replace(every_plan, files=(*every_plan.files, "minimal_plans"))
    options = (*SUBSET_MINIMAL, "--project=project")
    return Program((*every_plan.files, "smallest_plans"), every_plan.facts, options)
