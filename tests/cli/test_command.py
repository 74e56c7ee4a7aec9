"""The verbs: their JSON, their exit status, and lists that say whether they are whole."""

import io
import json
import sys
from dataclasses import replace

import pytest

import selbias_asp as sb

FIG1, FIG2, FIG3A = "example:pearl_fig1", "example:pearl_fig2", "example:bareinboim_fig3a"
EFFECT = ("--target", "effect")


def lines_of(run):
    return [json.loads(line) for line in run.out.splitlines()]


@pytest.fixture
def many(tmp_path):
    """A file with 3**6 valid sets."""
    paths = "".join(f"X <- a{i} <- b{i} -> Y\n" for i in range(6))
    (tmp_path / "many").write_text(f"X [exposure] Y [outcome] X -> Y\n{paths}")
    return tmp_path / "many"


def test_recover_reports_on_all_four(selbias):
    run = selbias("recover", FIG2, "--json")
    assert (run.status, run.err) == (0, "")
    assert [
        (answer["target"], answer["verdict"], answer["set"]) for answer in json.loads(run.out)
    ] == [
        ("odds-ratio", "not-recoverable", None),
        ("causal-odds-ratio", "recoverable", ["W2", "Z3"]),
        ("conditional", "needs-external-data", ["W1", "W2"]),
        ("effect", "needs-external-data", ["W2", "Z3"]),
    ]


def test_several_exposures_leave_out_only_the_odds_ratios(selbias):
    run = selbias("recover", FIG1, "--exposure", "X", "--exposure", "W2", "--json")
    verdicts = [answer["verdict"] for answer in json.loads(run.out)]
    assert verdicts == ["not-established"] * 2 + ["recoverable"] * 2


def test_the_graph_can_come_on_standard_input(selbias, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"a -> b")))
    run = selbias("recover", "-", "--exposure", "a", "--outcome", "b", *EFFECT, "--json")
    expected = sb.recover(sb.parse_graph("a -> b"), sb.Effect("a", "b"))
    assert (run.status, lines_of(run)) == (0, [expected.to_dict()])


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        (["recover", FIG2, "--target", "odds-ratio"], 1),
        (["recover", FIG2, "--timeout", 0], 3),
        (["recover", FIG2, "--given", "Z9"], 2),
        (["recover", "no-such-file"], 2),
        (["recover", FIG2, "--given", "Z3", "--no-given"], 2),
        (["draw", FIG2, "--given", "Z3", "--no-given"], 2),
        (["implications", FIG2, "--external", "Z3", "--no-external"], 2),
        (["sets", FIG2], 2),
        (["sets", FIG2, *EFFECT, "--no-external"], 1),
        (["sets", FIG2, *EFFECT, "--count", "--no-external"], 1),
        (["sets", FIG2, *EFFECT, "--witnesses"], 0),
        (["sets", FIG2, "--target", "conditional", "--pairs", "--minimal"], 0),
        (["check", FIG2, *EFFECT, "--set", "W2", "--set", "Z3"], 0),
        (["check", FIG2, *EFFECT, "--set", "W1", "--set", "Z3"], 1),
        (["orderings", FIG3A, "--set", "W1", "--set", "W4"], 0),
        (["orderings", FIG3A, "--set", "W1"], 1),
        (["sink", FIG3A], 0),
        (["sink", FIG3A, "--time"], 0),
        (["sink", "example:bareinboim_fig3b"], 1),
        (["roles", FIG2, *EFFECT, "--minimal"], 0),
        (["roles", FIG2, *EFFECT, "--exclude", "Z3"], 1),
        (["cheapest", FIG2, *EFFECT, "--cost", "Z3=2.5", "--best", 3], 0),
        (["cheapest", FIG2, *EFFECT, "--max-size", 1], 1),
        (["cheapest", FIG2, *EFFECT, "--cost", "Z3"], 2),
        (["remedies", FIG2, *EFFECT], 0),
        (["remedies", FIG2, *EFFECT, "--kind", "measure"], 1),
        (["mechanisms", FIG1, *EFFECT], 0),
        (["mechanisms", "example:bareinboim_fig1b", *EFFECT], 1),
        (["common", FIG1, FIG2, *EFFECT], 0),
        (["common", FIG1, "example:bareinboim_fig1b", *EFFECT], 1),
        (["fragile", FIG2, *EFFECT, "--set", "W2", "--set", "Z3"], 0),
        (["examples"], 0),
    ],
    ids=lambda value: " ".join(map(str, value)) if isinstance(value, list) else None,
)
def test_exit_status_in_text_and_json(selbias, arguments, status):
    for run in (selbias(*arguments), selbias(*arguments, "--json")):
        assert run.status == status
        assert bool(run.err) == (status == 2)
        assert bool(run.out) == (status != 2)
    assert bool(lines_of(run)) == (status != 2)


@pytest.mark.parametrize(
    "verb", ["sets", "check", "roles", "cheapest", "remedies", "mechanisms", "fragile", "common"]
)
def test_every_verb_honours_the_timeout(selbias, verb):
    graphs = [FIG2, FIG2] if verb == "common" else [FIG2]
    run = selbias(verb, *graphs, *EFFECT, "--timeout", 0, "--json")
    assert (run.status, lines_of(run)[-1]["complete"]) == (3, False)


def test_sets_come_with_their_companions(selbias):
    run = selbias("sets", "example:bareinboim_fig1c", "--target", "causal-odds-ratio", "--json")
    assert lines_of(run) == [
        {"set": [], "z": ["W"]},
        {"count": 1, "complete": True, "reason": None},
    ]
    first = lines_of(selbias("sets", FIG2, *EFFECT, "--minimal", "--json"))[0]
    assert first == {"set": ["W2", "Z3"], "t": ["W2", "Z3"], "external": ["W2", "Z3"]}


@pytest.mark.parametrize(("limit", "complete"), [(0, False), (728, False), (729, True)])
def test_a_limit_never_passes_for_the_whole_list(selbias, many, limit, complete):
    run = selbias("sets", many, *EFFECT, "--limit", limit, "--json")
    *sets, closing = lines_of(run)
    assert (run.status, len(sets), closing["count"]) == (0, limit, limit)
    assert closing["complete"] == complete


def test_only_a_terminal_stops_at_a_hundred(selbias, many, monkeypatch):
    def end(*options):
        closing = lines_of(selbias("sets", many, *EFFECT, "--json", *options))[-1]
        return closing["count"], closing["complete"]

    assert end() == (729, True)
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert (end(), end("--all")) == ((100, False), (729, True))


def test_the_text_of_a_cut_list_says_so_and_names_the_way_to_the_rest(selbias, many):
    last = selbias("sets", many, *EFFECT, "--limit", 2).out.splitlines()[2]
    assert last.startswith("INCOMPLETE after 2 valid sets. There are more: pass --all")


def test_an_empty_list_names_the_constraints_to_blame(selbias):
    options = ("--at-most-one", "W2, Z3", "--exclude", "W1", "--max-size", 5, "--json")
    (closing,) = lines_of(selbias("sets", FIG2, *EFFECT, *options))
    to_blame = sb.Constraints(at_most_one=["W2", "Z3"])
    why = sb.why_empty(sb.example("pearl_fig2"), sb.Effect(), constraints=to_blame)
    assert (closing["reason"], why.kind) == (why, "conflict")


def test_check_lists_open_paths(selbias):
    answer = json.loads(selbias("check", "example:statin_volunteers", *EFFECT, "--json").out)
    assert answer["open_paths"] == [["statin", "enrolled", "schooling", "stroke"]]


def test_cost_options_override_the_file(selbias, tmp_path):
    (tmp_path / "costs.csv").write_text("variable,cost\nZ1,0.5\nZ2,0.25\n")
    options = ("--costs", tmp_path / "costs.csv", "--cost", "Z2=9", "--json")
    plan = json.loads(selbias("cheapest", FIG1, *EFFECT, *options).out)
    assert (plan["set"], plan["cost"], plan["proven"]) == (["Z1", "Z3"], 1.5, True)


def test_a_plan_found_before_time_ran_out_is_not_called_proven(monkeypatch):
    def out_of_time(*_):
        raise sb.OutOfTimeError

    monkeypatch.setattr("selbias_asp.solver.control.Solver.batches", out_of_time)
    plan = sb.cheapest(sb.example("pearl_fig1"), sb.Effect())
    assert "Z3" in plan.set
    assert not plan.proven
    assert str(plan) != str(replace(plan, proven=True))
