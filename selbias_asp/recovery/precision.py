"""From an adjustment set to one that is at least as precise in every model of the graph."""

from collections.abc import Iterator
from dataclasses import replace

from ..deadline import Deadline
from ..model.groups import Among
from ..model.query import Problem, Target
from ..model.results import Result, Verdict
from ..model.witness import Witness
from ..model.witness.standardising import AdjustmentWitness
from ..procedures.criteria import Criteria
from ..procedures.precision import precise_pair
from ..solver.precision import solve_precise_pair
from ..text.messages import Note, spelt
from ..text.names import Nodes, braced, listed
from .cross_check import disagree, verify_witness

_MOST_NAMED = 8


def why_no_step(witness: Witness) -> str | None:
    if witness.target is not Target.EFFECT:
        return "it is defined only for the effect"
    if not isinstance(witness, AdjustmentWitness):
        return "the formula is no covariate adjustment"
    if witness.among not in (Among.POPULATION, Among.SELECTED):
        return f"a predictor of the outcome can add variance to the effect {witness.among.words}"
    return None


def more_precise(
    problem: Problem,
    witness: Witness,
    table_is_exact: bool,
    deadline: Deadline,
    cross_check: bool = True,
) -> Witness:
    """table_is_exact: the problem's table has no sampling error, so more may be read from it."""
    assert isinstance(witness, AdjustmentWitness)
    table_is_exact &= not witness.among.is_selected
    z, t = solve_precise_pair(problem, witness, table_is_exact, deadline)
    found = replace(witness, z=z, t=t)
    if cross_check:
        criteria = Criteria(problem)
        if (z, t) != precise_pair(criteria, witness, table_is_exact):
            disagree("the solver and the procedures differ on the more precise set")
        verify_witness(criteria, found)
    return found


def may_gain(problem: Problem, witness: Witness, table_is_exact: bool) -> bool:
    """By the procedure, which is far quicker than grounding the rules. Either set is valid."""
    assert isinstance(witness, AdjustmentWitness)
    table_is_exact &= not witness.among.is_selected
    return precise_pair(Criteria(problem), witness, table_is_exact) != (witness.z, witness.t)


def changes_note(old: Witness, new: Witness) -> Note:
    """Each change, with its reason."""
    added, dropped = _beyond(new.z, old.z), _beyond(old.z, new.z)
    tabled = _beyond(new.t, old.t)

    def changes() -> Iterator[str]:
        if added:
            yield (
                f"added {listed(added)}, which by the graph can predict the outcome but, given the "
                "minimal set, not the exposure"
            )
        if dropped:
            yield f"dropped {listed(dropped)}, which the rest of the set separates from the outcome"
        if tabled:
            yield f"took {listed(tabled)} from the population's data, as they are free of error"

    words = f"For precision, we {'; and '.join(changes())}."
    return Note("precise", words, added=added, dropped=dropped, tabled=tabled)


def not_taken(why: str) -> Note:
    return Note("not-precise", f"No more precise set is used, as {why}.")


def with_precision(
    problem: Problem, result: Result, precise: bool, deadline: Deadline, cross_check: bool
) -> Result:
    """The same verdict, by the more precise set if that is asked for, or else with its name."""
    if (witness := result.witness) is None:
        return result
    if why := why_no_step(witness):
        return _noted(result, not_taken(why)) if precise else result
    is_in_hand = result.verdict is Verdict.RECOVERABLE
    is_exact = is_in_hand and bool(problem.external) and not witness.among.is_selected
    problem = problem if is_in_hand else problem.replace(external=None)
    if not precise:
        return _noted(result, *_hint(Criteria(problem), witness, is_exact))
    found = more_precise(problem, witness, is_exact, deadline, cross_check)
    if found == witness:
        return _noted(result, not_taken("the graph shows none"))
    words = str(result.reason).replace(witness.reason, found.reason)
    reason = found.reason if is_in_hand else Note(result.reason.kind, words, **result.reason.fields)
    return _noted(replace(result, witness=found, reason=reason), changes_note(witness, found))


def _hint(criteria: Criteria, witness: Witness, table_is_exact: bool) -> Iterator[Note]:
    """Nobody asked, so this takes the procedure, which is far quicker than grounding the rules."""
    assert isinstance(witness, AdjustmentWitness)
    z, t = precise_pair(criteria, witness, table_is_exact)
    if z != witness.z:
        verify_witness(criteria, replace(witness, z=z, t=t))
        which = braced(z) if len(z) <= _MOST_NAMED else f"A set of {len(z):,} covariates"
        words = f"{which} is valid too, and more precise: see {spelt('--precise', 'precise=True')}."
        yield Note("more-precise", words, z=z, t=t)


def _noted(result: Result, *notes: Note) -> Result:
    return replace(result, notes=result.notes + notes)


def _beyond(names: Nodes, others: Nodes) -> Nodes:
    return tuple(sorted(set(names).difference(others)))
