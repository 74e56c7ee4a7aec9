"""The order in which the routes are tried, and how each is searched."""

from collections.abc import Callable
from typing import NamedTuple

from ..deadline import Deadline
from ..model.query import Problem, Target
from ..model.witness import Route, Witness
from ..solver.recovery import find_witness
from ..text.messages import Note
from . import large_problems as large


class Attempt(NamedTuple):
    """A route, and when to try it on a problem whose `external` is the table on offer.

    `why_skipped` and `find` take the problem, the route, a deadline and the switches.
    """

    route: Route
    applies: Callable[[Problem], object]
    switches: tuple[str, ...] = ()
    why_skipped: Callable[..., Note | None] = large.why_not_grounded
    find: Callable[..., Witness | None] = find_witness


def _by_c_factors(problem: Problem, _: Route, deadline: Deadline, *switches: str) -> Witness | None:
    from .c_factors.search import find_c_factors

    return find_c_factors(problem, deadline, by_proposal="whole_table" in switches)


BY_WAVES = Attempt(Route.SEQUENTIAL, large.is_sequence, why_skipped=large.why_no_history)
BY_SETS = (
    Attempt(Route.COLLAPSING, lambda p: p.target.is_odds_ratio and p.external == ()),
    Attempt(
        Route.COLLAPSING,
        lambda p: p.target.is_odds_ratio and p.external == () and p.given,
        ("may_drop",),
    ),
    Attempt(Route.ADJUSTMENT, lambda p: p.target is Target.EFFECT),
    Attempt(Route.CONDITIONING, lambda p: not p.target.is_odds_ratio or p.external != ()),
    Attempt(Route.REWEIGHTING, lambda p: set(p.outcome).intersection(p.external or ())),
    BY_WAVES,
)
# Its own search gives way to the procedure where the graph is large.
BY_C_FACTORS = Attempt(
    Route.C_FACTORS, lambda p: not p.required, (), lambda *_: None, _by_c_factors
)
BY_PROPOSED_C_FACTORS = BY_C_FACTORS._replace(switches=("whole_table",))
BY_ALGEBRA = Attempt(
    Route.ALGEBRA,
    lambda p: p.selected and p.external != (),
    why_skipped=large.why_no_anchors,
    find=large.find_by_anchors,
)
