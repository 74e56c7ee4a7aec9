"""Every entry of cases/: the papers' figures, counterexamples to them, and peers' faults."""

import json
from itertools import islice
from pathlib import Path

import pytest

import selbias_asp as sb
from selbias_asp.model.query import QUERIES


def load(name):
    text = (Path(__file__).parents[1] / "cases" / f"{name}.json").read_text(encoding="utf-8")
    return {case["name"]: case for case in json.loads(text)}


PAPERS = load("papers")
CASES = PAPERS | load("errata") | load("reports")
QUESTIONS = [
    pytest.param(case["graph"], question, id=f"{name}-{index}")
    for name, case in CASES.items()
    for index, question in enumerate(case.get("queries", ()))
]


def graph_of(name):
    return sb.parse_graph(CASES[name]["graph"])


@pytest.mark.parametrize(("text", "expected"), QUESTIONS)
def test_case(text, expected):
    graph = sb.parse_graph(text)
    query = QUERIES[expected["target"]](
        given=expected.get("given"), external=expected.get("external")
    )
    assert len(set(sb.adjustment_sets(graph, query, verify=True))) == expected["count"]
    minimal = sb.adjustment_sets(graph, query, minimal=True)
    assert sorted(map(sorted, minimal)) == sorted(map(sorted, expected["minimal"]))
    result = sb.recover(graph, query)
    assert result.confirmed_by
    if "verdict" in expected:
        assert result.verdict == expected["verdict"]


@pytest.mark.parametrize("name", PAPERS)
def test_the_examples_are_the_papers_graphs(name):
    assert sb.example(name) == graph_of(name)
    assert ("reconstruction" in sb.list_examples()[name]) != PAPERS[name]["fixed_by_the_prose"]


def test_a_cycle_is_shown(selbias, tmp_path):
    case, path = CASES["cycle"], tmp_path / "cycle.dagitty"
    path.write_text(case["graph"])
    run = selbias("recover", path)
    assert run.status == case["exit_status"]
    assert all(name in run.err for name in case["must_name"])


def test_a_forced_mediator_is_named():
    graph = graph_of("forced-mediator")
    result = sb.recover(graph, sb.Effect())
    assert result.verdict == "blocked-by-constraints"
    assert result.reason.fields["required"] == graph.adjusted
    obstacle = sb.why_empty(graph, sb.Effect()).fields["obstacle"]
    assert result.reason.fields["obstacle"].kind == obstacle.kind
    assert result.reason.fields["obstacle"].fields == obstacle.fields != {}
    assert sb.recover(graph, sb.Effect(given=[])).set == {"region"}


def test_a_large_list_starts_at_once_and_is_counted_without_listing():
    graph = graph_of("hang")
    assert len(set(islice(sb.adjustment_sets(graph, sb.Effect(), minimal=True), 100))) == 100
    assert sb.count_sets(graph, sb.Effect(), minimal=True) == 2**20
    assert sb.count_sets(graph, sb.Effect()) == 3_486_784_401
    assert sb.count_sets(graph, sb.CausalOddsRatio()) == 3_486_784_401
    assert sb.count_sets(graph, sb.CausalOddsRatio(), minimal=True) == 2**20


def test_a_hyphen_never_splits_a_name():
    assert "body-mass" in graph_of("hyphen").nodes


def test_the_napkin_is_recovered():
    assert sb.recover(graph_of("napkin"), sb.Effect()).witness.route is sb.Route.C_FACTORS


@pytest.mark.parametrize("name", ["sink_incomplete", "sink_incomplete_no_latents"])
def test_the_sink_procedures_gap_is_reported_as_such(name):
    query = sb.OddsRatio(given=["C"])
    assert not sb.sink_procedure(graph_of(name), query).complete
    assert "sink-gap" in [note.kind for note in sb.recover(graph_of(name), query).notes]


@pytest.mark.parametrize("name", ["sink_unsound_prunes_C", "sink_unsound_prunes_C_no_latents"])
def test_the_sink_procedure_tests_in_the_whole_graph(name):
    assert not sb.sink_procedure(graph_of(name), sb.OddsRatio(given=["C"])).recoverable


def test_pearls_pairs_name_their_theorem():
    query = sb.Conditional(external=["X", "W1"])
    found = sb.witnesses(graph_of("pearl_thm2_T_not_in_M"), query, minimal=True)
    assert {(w.z, w.t, w.theorem) for w in found} == {
        (("W1",), ("W1",), "Pearl 2012, Theorem 1"),
        (("W2",), ("W1",), "Pearl 2012, Theorem 2"),
    }


def test_a_published_case_control_study(shared):
    graph = sb.read_graph(shared / "graphs/dagitty/didelez_2010.dagitty")
    result = sb.recover(graph, sb.OddsRatio())
    assert result.estimand.text == "OR(TCI, HRT | Age, Smo) = OR*(TCI, HRT | Age, Smo)"
    assert result.causal
    assert sb.recover(graph, sb.OddsRatio(given=[])).verdict == "not-recoverable"
