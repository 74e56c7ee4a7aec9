"""The sink procedure of Bareinboim & Pearl (2012, Theorem 3), testing in the whole graph."""

from dataclasses import dataclass

from ..deadline import Deadline
from ..model.query import Problem
from ..text.names import braced, listed, shown
from ..text.outline import Outline, Verbatim
from ..text.plain import PlainValue
from ..text.renderer import Printable
from .dag import Dag


@dataclass(frozen=True)
class SinkStep:
    """`node` was separated from `end` (None: from neither), with the help of `added`."""

    node: str
    end: str | None
    added: tuple[str, ...] = ()


@dataclass(frozen=True)
class SinkResult(PlainValue, Printable):
    """The outcome of the sink procedure.

    complete: whether a failure shows that no valid set exists. It does with the arrow from
        exposure to outcome, nothing given, and one selection node without children.
    """

    recoverable: bool
    complete: bool
    exposure: str
    outcome: str
    given: tuple[str, ...]
    z: tuple[str, ...]
    t: tuple[str, ...]
    steps: tuple[SinkStep, ...]

    json_omits = ("exposure", "outcome", "given", "z", "t", "steps")
    json_adds = ("set", "trace")

    @property
    def set(self) -> frozenset[str] | None:
        """Z and T together: valid, though seldom minimal."""
        return frozenset(self.z + self.t) if self.recoverable else None

    @property
    def trace(self) -> tuple[str, ...]:
        x, y = shown(self.exposure), shown(self.outcome)
        given = f", {listed(self.given)}" if self.given else ""
        lines = [f"Z = {braced(self.z)}: the measured ancestors of selection but not of {y}."]
        lines.append(f"T starts empty. It gathers the non-descendants of {x} that a sink needs.")
        for step in self.steps:
            sink = f"Sink {shown(step.node)}"
            if step.end is None:
                lines.append(
                    f"{sink} cannot be separated from {x} given {y}, nor from {y} given {x}, "
                    f"by any measured non-descendants of {x}."
                )
                continue
            other = y if step.end == self.exposure else x
            added = f" once {braced(step.added)} joins T" if step.added else ""
            lines.append(
                f"{sink} is separated from {shown(step.end)} given {other}{given}, T and the "
                f"rest of Z{added}. Remove it."
            )
        if all(step.end for step in self.steps):
            passed = "is" if self.recoverable else "is not"
            lines.append(f"T = {braced(self.t)} {passed} separated from {y} given {x}{given}.")
        return tuple(lines)

    def __bool__(self) -> bool:
        return self.recoverable

    def outline(self) -> Outline:
        if self.set is not None:
            verdict = f"Success: stratifying on {braced(self.set)} recovers the odds ratio."
        elif self.complete:
            verdict = "Failure: no set is valid."
        else:
            verdict = (
                "Failure, but a valid set may still exist: the procedure has a known gap with "
                "given covariates, with selection nodes that are several or have children, and "
                "without an arrow from exposure to outcome. `recover` has no such gap."
            )
        numbered = (f"{number}. {line}" for number, line in enumerate(self.trace, 1))
        return [Verbatim("\n".join([*numbered, verdict]))]


def remove_sinks(problem: Problem, deadline: Deadline) -> SinkResult:
    dag = Dag(problem.graph)
    (x,), (y,), selected = problem.exposure, problem.outcome, problem.selected
    z = (dag.ancestors(selected) - dag.ancestors([y])) & problem.covariates
    reduction = _Reduction(dag, problem, z)
    steps = []
    for node in sorted(z.union(selected), key=problem.graph.rank.__getitem__, reverse=True):
        deadline.check()
        steps.append(reduction.remove(node))
        if steps[-1].end is None:
            break
    t = tuple(sorted(node for step in steps for node in step.added))
    recoverable = all(step.end for step in steps) and (
        not t or dag.separated(t, [y], [x, *problem.given])
    )
    complete = (
        not problem.given
        and y in dag.children[x]
        and len(selected) == 1
        and not dag.children[selected[0]]
    )
    return SinkResult(recoverable, complete, x, y, problem.given, tuple(sorted(z)), t, tuple(steps))


class _Reduction:
    """Reuses one walk from each end while it can, so only a sink that adds to T costs a pass.

    Removing a true sink, or growing T, only closes paths. So a node that an earlier walk from
    an end did not enter from a parent is still separated from that end.
    """

    def __init__(self, dag: Dag, problem: Problem, z: set[str]) -> None:
        self.dag = dag
        self.ends = problem.exposure + problem.outcome
        self.held = {*self.ends, *problem.given, *problem.selected, *z}
        self.base = dag.ancestors([*self.ends, *problem.given])
        self.allowed = set(problem.covariates - z - dag.descendants(problem.exposure))
        self.entered: dict[str, set[str]] = {}

    def remove(self, node: str) -> SinkStep:
        self.held.remove(node)
        if node in self.base:
            # Not a sink of what is still held, so earlier walks say nothing about it or after it.
            self.entered = {}
        for end, entered in self.entered.items():
            if node not in entered:
                return SinkStep(node, end)
        region = self.dag.ancestors([node, *self.held])
        walks = {end: self.dag.walk([end], self.held | {node}, region) for end in self.ends}
        if node not in self.base:
            self.entered = {end: from_parent for end, (_, from_parent) in walks.items()}
        for end, (from_child, from_parent) in walks.items():
            if node not in from_child and node not in from_parent:
                return SinkStep(node, end)
        for end in reversed(self.ends):
            added = self.dag.minimal_separator([node], [end], self.held - {end}, self.allowed)
            if added is not None:
                self.held |= added
                return SinkStep(node, end, tuple(sorted(added)))
        return SinkStep(node, None)
