"""Small cases for the rules that random graphs seldom reach."""

from itertools import permutations

import pytest
from oracles.definitions import Literal, minimal

import selbias_asp as sb
from selbias_asp.deadline import Deadline
from selbias_asp.model.query import resolve
from selbias_asp.solver.facts import names_in
from selbias_asp.solver.listing import Listing
from selbias_asp.solver.recovery import find_witness, impossibility_proofs


def study(edges):
    return sb.parse_graph(f"X [exposure] Y [outcome] S [selected] {edges}")


def by_algebra(edges, given=(), external=("X",)):
    problem = resolve(study(edges), sb.Conditional(given=given, external=external))
    return find_witness(problem, sb.Route.ALGEBRA, Deadline())


MANY = " ".join(f"C{index}" for index in range(9))


@pytest.mark.parametrize(
    ("edges", "given", "informing"),
    [
        pytest.param(
            f"X -> Y -> {{{MANY}}} -> S  Y -> S", MANY, f"X -> {{{MANY}}}", id="by all the others"
        ),
        pytest.param(
            "X -> Y -> B -> D <- X  {Y B D} -> S", "B D", "X -> B", id="by its own ancestor"
        ),
        pytest.param(
            "B -> A -> X -> Y <- B  {A B Y} -> S", "A B", "B -> X", id="by the instrument's"
        ),
    ],
)
def test_algebra_fails_if_an_anchor_is_screened_off_from_the_instruments(edges, given, informing):
    assert by_algebra(edges, given.split()) is None
    assert set(by_algebra(f"{edges} {informing}", given.split()).anchors) == {"Y", *given.split()}


def test_algebra_needs_an_instrument_and_asks_for_no_more_than_the_exposure():
    assert sb.instruments(study("X -> Y -> S"), sb.Conditional(external=[])) is None
    assert by_algebra("X -> Y -> S  W -> Y", external=None).instruments == ("X",)


@pytest.mark.parametrize(
    ("edges", "query", "is_proved"),
    [
        ("X -> Y -> C <-> S", sb.Conditional(given=["C"]), True),
        ("X -> Y -> C <-> S", sb.Conditional(), False),
        ("X -> Y <- C -> S  X <-> Y", sb.Effect(given=["C"]), False),
        ("X -> Y <- C -> S  X <-> Y", sb.Effect(), True),
        ("X -> Y -> C -> S  X -> C  X <-> S", sb.OddsRatio(given=["C"]), False),
        ("X -> Y -> C -> S  X -> C  X <-> S", sb.OddsRatio(), True),
        ("X -> Y -> S  X -> W -> S  W [latent]", sb.OddsRatio(), False),
    ],
)
def test_proofs_of_impossibility_heed_what_is_given_or_hidden(edges, query, is_proved):
    assert bool(impossibility_proofs(resolve(study(edges), query), Deadline())) == is_proved


def test_an_ordering_holds_every_earlier_node():
    found = sb.orderings(study("X -> Y -> V <- W <- X  U"), sb.OddsRatio(), ["U", "V", "W"])
    assert set(found) == {o for o in permutations("UVW") if o.index("W") < o.index("V")}


def test_a_remedy_may_rest_on_dropping_a_given_covariate():
    found = sb.remedies(study("X -> Y -> S <- X  X <-> C <-> S"), sb.OddsRatio(given=["C"]))
    assert sb.Remedy(assume_arrows=(("X", "S"),)) in list(found)


def test_no_mechanism_is_bearable_if_a_mediator_must_be_adjusted_for():
    assert list(sb.mechanisms(study("X -> M -> Y"), sb.Effect()))
    assert not list(sb.mechanisms(study("X -> M -> Y  M [adjusted]"), sb.Effect()))


def test_selection_is_held_when_confounding_is_tested():
    assert list(sb.adjustment_sets(study("X -> Y  X <-> S <-> W <-> Y"), sb.Effect())) == [set()]


def test_a_set_may_need_an_ancestor_of_only_the_given_or_required_covariates():
    bridge = "<-> M <- P -> N <->"
    effect = study(f"X -> Y  X {bridge} Y")
    assert list(sb.adjustment_sets(effect, sb.Effect(given=["M", "N"]), True)) == [{"P"}]
    effect = effect.replace(adjusted=["M", "N"])
    assert list(sb.adjustment_sets(effect, sb.Effect(), True)) == [{"M", "N", "P"}]
    assert Listing.of(effect, sb.Effect(), False, None, Deadline()).witness_of(["P"]) is None
    for edges, kind, route in (
        (f"X -> Y {bridge} S", sb.Conditional, sb.Route.CONDITIONING),
        (f"X -> Y -> S  X {bridge} S", sb.OddsRatio, sb.Route.COLLAPSING),
    ):
        problem = resolve(study(edges), kind(given=["M", "N"]))
        assert find_witness(problem, route, Deadline()).z == ("P",)


def test_strata_help_to_screen_the_outcome_off():
    query = sb.Effect(external=["X", "B", "M"])
    witness = sb.recover(study("X -> M -> {Y S}  B -> {X Y S}"), query).witness
    assert (witness.strata, witness.z) == (("B",), ("M",))


@pytest.mark.parametrize(
    ("edges", "query"),
    [
        ("X -> {Y A S}  {Y A} -> B -> S", sb.CausalOddsRatio()),
        ("A -> {X B D}  {X B C} -> Y  {Y D C} -> S  B <-> D", sb.CausalOddsRatio(given=["C"])),
        ("X -> Y -> A -> B -> S  X -> S  X <-> B", sb.CausalOddsRatio()),
        (
            "X -> Y <- A -> C <- B -> S  A <-> Y  B <-> S",
            sb.Conditional(given=["C"], external=["X", "B", "C"]),
        ),
    ],
)
def test_roles_where_a_member_is_there_for_the_sake_of_another(edges, query):
    plans = {members | companion for members, companion in Literal(study(edges), query).plans()}
    for only_minimal, among in ((False, plans), (True, minimal(plans))):
        found = sb.roles(study(edges), query, only_minimal)
        assert found.required == frozenset.intersection(*among)
        assert found.required | found.optional == frozenset.union(*among)


@pytest.mark.parametrize("dear", ["W", "X", "C"])
def test_plans_are_ranked_with_the_cost_of_their_table(dear):
    graph, query = study("X -> Y  W -> S  A C"), sb.Conditional(given=["C"])
    ranked = sb.cheapest_plans(graph, query, {"A": 5}, {dear: 20})
    assert [plan.cost for plan in ranked] == [0, 5, 21, 26]


def test_an_odds_ratio_pays_for_no_table():
    graph = study("X -> Y -> S  X -> A -> B -> S")
    assert sb.cheapest(graph, sb.CausalOddsRatio(), {"B": 2}, {"A": 20}).cost == 1


@pytest.mark.parametrize("kind", [sb.Conditional, sb.Effect])
def test_the_plans_are_the_sets_with_each_minimal_companion(kind):
    graph = study("X -> Y <- A <- B -> S  D -> Y  E -> S")
    sets = Listing.of(graph, kind(), False, None, Deadline())
    found = {
        tuple(frozenset(names_in(atoms, part, sets.problem)) for part in ("chosen", "companion"))
        for atoms in sets.program("plans", "pairs").grounded(Deadline()).answers()
    }
    assert found == Literal(graph, kind()).plans()
