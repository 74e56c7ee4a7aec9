"""`estimate` tests the part of the graph on which its formula rests."""

import json
import pickle
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from oracles.definitions import KINDS, random_problem

import selbias_asp as sb
from selbias_asp.deadline import Deadline
from selbias_asp.estimation.graph_tests import formula
from selbias_asp.model.query import resolve
from selbias_asp.recovery.amendments import bearing_on
from selbias_asp.recovery.separations import unjoined_pairs

MARKS = "X [exposure] Y [outcome] S [selected]"
LACKING = sb.parse_graph(f"dag {{ {MARKS} Z -> Y  X -> Y  X -> S }}")


def confounded(size=4000, agreement=0.85):
    """X does nothing to Y. It has a correlation of 0.7 with Z, which does."""
    rng = np.random.default_rng(0)
    z = rng.integers(2, size=size)
    x = np.where(rng.random(size) < agreement, z, 1 - z)
    return pd.DataFrame({"Z": z, "X": x, "Y": 1 * (rng.random(size) < 0.1 + 0.4 * z)})


def test_a_confounder_that_the_graph_denies_leads_the_report():
    found = sb.estimate(LACKING, sb.Effect(), confounded())
    (failure,) = found.implications.rejected
    assert found.measures["risk_ratio"].value == pytest.approx(2.8, abs=0.3)
    assert ({*failure.pair}, failure.size) == ({"X", "Z"}, pytest.approx(0.7, abs=0.03))
    assert (found.causal, found.is_contradicted) == (False, True)
    assert "Z → X" in map(str, failure.arrows)
    assert str(found).index(failure.statement) < str(found).index(found.quantity)
    assert pickle.loads(pickle.dumps(found)).implications == found.implications


def test_an_odds_ratio_loses_its_causal_reading():
    assert sb.estimate(LACKING, sb.OddsRatio(), confounded(agreement=0.5)).causal is True
    assert sb.estimate(LACKING, sb.OddsRatio(), confounded()).causal is False


def test_the_option_turns_it_off_and_the_json_has_it(selbias, tmp_path):
    (tmp_path / "graph").write_text(sb.to_dagitty(LACKING))
    confounded().to_csv(tmp_path / "data.csv", index=False)
    command = ["estimate", tmp_path / "graph", tmp_path / "data.csv", "--target=effect", "--json"]
    on, off = (json.loads(selbias(*command, *more).out) for more in ([], ["--no-test-graph"]))
    assert (on["causal"], on["implications"]["clearly_contradicted"]) == (False, True)
    assert (off["causal"], off["implications"], off["measures"]) == (True, None, on["measures"])


def test_a_tie_between_two_adjusted_confounders_does_no_harm():
    graph = sb.parse_graph(f"dag {{ {MARKS} Z -> {{ X Y }} W -> {{ X Y }} X -> Y }}")
    frame = confounded().assign(W=lambda f: f.Z ^ (f.index % 5 == 0))
    assert sb.implications(graph, frame).clearly_contradicted
    found = sb.estimate(graph, sb.Effect(), frame)
    assert (found.causal, len(found.implications)) == (True, 0)


def test_a_tie_between_two_unused_covariates_opens_a_back_door():
    graph = sb.parse_graph(f"dag {{ {MARKS} W -> X  Z -> Y  X -> Y }}")
    frame = confounded().assign(W=lambda f: f.X ^ (f.index % 20 == 0))
    found = sb.estimate(graph, sb.Effect(), frame)
    assert {"W", "Z"} in [{*each.pair} for each in found.implications.rejected]


@pytest.mark.parametrize("kind", KINDS)
def test_clearing_pairs_together_agrees_with_one_at_a_time(kind):
    for seed in range(15):
        graph, query = random_problem(seed, kind)
        if witness := sb.recover(graph, query, certify=False).witness:
            problem = resolve(graph, query).replace(external=witness.external)
            nodes = set(graph.nodes).difference(graph.selected)
            pairs = list(unjoined_pairs(graph, nodes, in_sample=False))
            ways = [[pairs], [[pair] for pair in pairs]]
            together, apart = (
                [p for some in way for p in bearing_on(problem, witness, False, some, Deadline())]
                for way in ways
            )
            assert together == apart


@pytest.mark.parametrize(
    "spoil",
    [
        lambda z: z.where(z.index % 2 == 0),
        lambda z: z.where(z.index > 0),
        lambda z: z.where(z.index > 0, np.inf),
        lambda z: z.where(z.index % 50 > 0, -999),
        lambda z: z.map({0: "Low", 1: "high"}).where(z.index > 5, "low"),
        lambda z: z.index.map("id{}".format),
        lambda z: z.index.astype(str).where(z.index > 0, "12 kg"),
        lambda z: z.index * 1e304,
        lambda z: pd.to_datetime(z.index, unit="D"),
        lambda z: 7,
    ],
)
def test_a_column_that_only_the_tests_read_changes_no_figure(spoil):
    frame = confounded(600, agreement=0.5)
    plain = sb.estimate(LACKING, sb.Effect(), frame, test_graph=False)
    found = sb.estimate(LACKING, sb.Effect(), frame.assign(Z=spoil(frame.Z)))
    assert (found.measures, found.notes, found.causal) == (plain.measures, plain.notes, True)


def test_a_large_study_is_tested_on_some_of_its_rows():
    found = sb.estimate(LACKING, sb.Effect(), confounded(100_000))
    assert found.is_contradicted
    assert found.implications.rejected[0].people == pytest.approx(20_000, rel=0.05)


def test_it_says_when_it_tests_only_some(monkeypatch):
    monkeypatch.setattr(formula, "_MOST_TESTS", 2)
    edges = [*LACKING.edges, *((name, "Y") for name in "ABC"), *combinations("ABCZ", 2)]
    frame = confounded().assign(**{name: lambda f: f.index % 2 for name in "ABC"})
    found = sb.estimate(LACKING.replace(edges=edges), sb.Effect(), frame).implications
    assert (len(found), found.is_complete) == (2, False)
