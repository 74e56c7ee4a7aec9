"""The user's constraints on which sets are acceptable."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from ..errors import QueryError
from ..text.names import Names, as_names, listed, require_known
from ..text.outline import Outline, Verbatim
from ..text.plain import PlainValue
from ..text.renderer import Printable
from .query import Problem


@dataclass(frozen=True)
class Constraint(Printable):
    """One constraint. `size` is that of "largest"; `from_mark` if the graph asks for it."""

    kind: Literal["include", "exclude", "largest", "at_most_one", "together"]
    names: tuple[str, ...] = ()
    size: int = 0
    from_mark: bool = False

    def outline(self) -> Outline:
        names = listed(self.names)
        if self.from_mark:
            return [Verbatim(f"the 'adjusted' mark on {names}")]
        words = {
            "include": f"include {names}",
            "exclude": f"exclude {names}",
            "largest": f"at most {self.size} variable{'' if self.size == 1 else 's'}",
            "at_most_one": f"at most one of {names}",
            "together": f"{names} together or not at all",
        }
        return [Verbatim(words[self.kind])]


@dataclass(frozen=True, init=False)
class Constraints(PlainValue):
    """Which sets are acceptable. Minimal then means minimal among those.

    include: members of every set.
    exclude: variables used neither in a set nor in its companion.
    max_size: the most members that a set may have.
    at_most_one: groups of names; a set takes at most one of each.
    together: groups of names; a set takes all or none of each.

    Raises `QueryError`, where it is used, for a name that the graph lacks.

    >>> import selbias_asp as sb
    >>> few = sb.Constraints(exclude=["W1", "W2", "Z1"])
    >>> sb.count_sets(sb.example("pearl_fig1"), sb.Effect(), constraints=few)
    1
    """

    include: tuple[str, ...]
    exclude: tuple[str, ...]
    max_size: int | None
    at_most_one: tuple[tuple[str, ...], ...]
    together: tuple[tuple[str, ...], ...]

    def __init__(
        self,
        *,
        include: Names = (),
        exclude: Names = (),
        max_size: int | None = None,
        at_most_one: Iterable[Names] = (),
        together: Iterable[Names] = (),
    ) -> None:
        if max_size is not None and not (isinstance(max_size, int) and max_size >= 0):
            raise QueryError(f"The largest size is a whole number, 0 or more, not {max_size!r}.")
        self.__dict__.update(
            include=as_names(include),
            exclude=as_names(exclude),
            max_size=max_size,
            at_most_one=_groups(at_most_one, "at most one"),
            together=_groups(together, "together"),
        )


def itemise(problem: Problem, constraints: Constraints | None) -> tuple[Constraint, ...]:
    """Each constraint by itself, the graph's required members among them, with names checked."""
    items = [Constraint("include", (name,), from_mark=True) for name in problem.required]
    if constraints is not None:
        if not isinstance(constraints, Constraints):
            raise QueryError(f"Expected Constraints(include=..., ...), not {constraints!r}.")
        items += [Constraint("include", (name,)) for name in constraints.include]
        items += [Constraint("exclude", (name,)) for name in constraints.exclude]
        items += [Constraint("at_most_one", group) for group in constraints.at_most_one]
        items += [Constraint("together", group) for group in constraints.together]
        if constraints.max_size is not None:
            # No set outgrows the graph, and the solver's integers have 32 bits.
            size = min(constraints.max_size, len(problem.graph.nodes))
            items.append(Constraint("largest", size=size))
    in_question = {*problem.exposure, *problem.outcome, *problem.given}
    for item in items:
        require_known(item.names, problem.graph.rank, item.kind.replace("_", " "))
        if item.kind == "exclude" and item.names[0] in in_question:
            raise QueryError(f"Cannot {item}: it is part of the question.")
    return tuple(items)


def _groups(groups: Iterable[Names], kind: str) -> tuple[tuple[str, ...], ...]:
    given: list[Names] = [groups] if isinstance(groups, str) else list(groups)
    if given and all(isinstance(group, str) for group in given):
        given = [[str(name) for name in given]]
    found = tuple(as_names(group) for group in given)
    for group in found:
        if len(group) < 2:
            raise QueryError(f"A '{kind}' group needs two names or more, not {list(group)}.")
    return found
