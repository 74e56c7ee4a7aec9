"""Times the solver against the sink procedure on one graph."""

import timeit
from collections.abc import Callable
from dataclasses import dataclass

from ..deadline import Deadline
from ..model.graph import SelectionGraph
from ..model.query import Query
from ..text.outline import Outline, Table
from ..text.plain import PlainValue
from ..text.renderer import Printable
from .api import recover
from .orderings import sink_procedure

_RUNS = 5


@dataclass(frozen=True)
class Race(PlainValue, Printable):
    verdict: str
    solver_seconds: float
    sink_recoverable: bool
    sink_seconds: float

    def outline(self) -> Outline:
        sink = "success" if self.sink_recoverable else "failure"
        rows = [
            ("solver", f"{1000 * self.solver_seconds:.2f} ms", self.verdict),
            ("sink procedure", f"{1000 * self.sink_seconds:.2f} ms", sink),
        ]
        yield Table(("", "Time", "Answer"), rows)
        yield (
            f"The solver takes {self.solver_seconds / self.sink_seconds:.1f} times as long "
            f"(best of {_RUNS} runs each, without the cross-check)."
        )


def race(graph: SelectionGraph, query: Query, deadline: Deadline) -> Race:
    # This run is not timed. It raises if the two contestants disagree.
    verdict = recover(graph, query, certify=False, timeout=deadline.remaining()).verdict
    return Race(
        verdict.value,
        _best(
            lambda: recover(
                graph, query, cross_check=False, certify=False, timeout=deadline.remaining()
            )
        ),
        sink_procedure(graph, query, timeout=deadline.remaining()).recoverable,
        _best(lambda: sink_procedure(graph, query, timeout=deadline.remaining())),
    )


def _best(run: Callable[[], object]) -> float:
    return min(timeit.repeat(run, number=1, repeat=_RUNS))
