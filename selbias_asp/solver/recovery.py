"""Single answers: a witness by one route, or a proof that there is none by any."""

from ..deadline import Deadline
from ..query import Problem
from ..witness import Route, Witness
from .control import DOMAIN_HEURISTIC, Atom, Program
from .decoding import decode_witness
from .facts import problem_facts, switches, target_facts

_CRITERION = {
    Route.COLLAPSING: "collapsibility",
    Route.CONDITIONING: "conditioning",
    Route.REWEIGHTING: "anchors",
    Route.ALGEBRA: "anchors",
}


def find_witness(problem: Problem, route: Route, deadline: Deadline, *flags: str) -> Witness | None:
    """A subset-minimal witness on one route. `flags` are switches of the rules."""
    facts = problem_facts(problem)
    if route is Route.ADJUSTMENT:
        # Two tests share this set, so pruning for one at a time would not make it minimal.
        files = ["effect", "minimal", "witness"]
    else:
        files = ["routes", _CRITERION[route], "fewest", "witness"]
        facts += target_facts(problem.target) + switches(f"route({route})", *flags)
    atoms = Program(tuple(files), facts, DOMAIN_HEURISTIC).grounded(deadline).first()
    return None if atoms is None else decode_witness(problem, atoms, route)


def impossibility_proofs(problem: Problem, deadline: Deadline) -> frozenset[Atom]:
    """The output of impossibility.lp: empty if no proof applies."""
    facts = problem_facts(problem, editable=True)
    facts += target_facts(problem.target)
    return Program(("impossibility",), facts).grounded(deadline).first() or frozenset()
