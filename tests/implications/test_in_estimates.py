"""`estimate` tests the part of the graph on which its formula rests."""

import json
import pickle
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import selbias_asp as sb
from selbias_asp.deadline import Deadline
from selbias_asp.estimation.independence_tests import formula
from selbias_asp.estimation.independence_tests.formula import judged_against

MARKS = "X [exposure] Y [outcome] S [selected]"
LACKING = sb.parse_graph(f"dag {{ {MARKS} Z -> Y  X -> Y  X -> S }}")


def confounded(size=4000, agreement=0.85):
    """X does nothing to Y. It has a correlation of 0.7 with Z, which does."""
    rng = np.random.default_rng(0)
    z = rng.integers(2, size=size)
    x = np.where(rng.random(size) < agreement, z, 1 - z)
    return pd.DataFrame({"Z": z, "X": x, "Y": 1 * (rng.random(size) < 0.1 + 0.4 * z)})


def test_a_confounder_that_the_graph_denies_leads_the_report():
    found = sb.estimate(LACKING, sb.Effect(), confounded(), precise=False)
    (failure,) = found.implications.rejected
    assert found.measures["risk_ratio"].value == pytest.approx(2.8, abs=0.3)
    assert ({*failure.pair}, failure.size) == ({"X", "Z"}, pytest.approx(0.7, abs=0.03))
    assert (found.causal, found.is_contradicted) == (False, True)
    assert "Z → X" in map(str, failure.arrows)
    assert str(found).index(failure.statement) < str(found).index(found.quantity)
    assert pickle.loads(pickle.dumps(found)).implications == found.implications


def test_an_implication_that_is_tested_is_cross_checked(monkeypatch):
    monkeypatch.setattr("selbias_asp.recovery.implications.solve_separators", lambda *_: {})
    with pytest.raises(sb.CrossCheckError):
        sb.estimate(LACKING, sb.Effect(), confounded())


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
    found = sb.estimate(graph, sb.Effect(), frame, precise=False)
    assert (found.causal, len(found.implications)) == (True, 0)


def test_a_tie_between_two_unused_covariates_opens_a_back_door():
    graph = sb.parse_graph(f"dag {{ {MARKS} W -> X  Z -> Y  X -> Y }}")
    frame = confounded().assign(W=lambda f: f.X ^ (f.index % 20 == 0))
    found = sb.estimate(graph, sb.Effect(), frame, precise=False)
    assert {"W", "Z"} in [{*each.pair} for each in found.implications.rejected]


def test_the_arrows_are_sorted_by_what_they_do_and_one_edit_settles_it():
    found = sb.estimate(LACKING, sb.Effect(), confounded(), precise=False)
    (failure,) = found.implications.threats
    assert {*map(str, failure.breaking_arrows)} == {"Z → X", "X ↔ Z", "Z → S"}
    assert {*map(str, failure.harmless_arrows)} == {"X → Z"}
    assert "Harmless            X → Z" in str(found)
    mended = LACKING.replace(edges=[*LACKING.edges, ("X", "Z")])
    again = sb.estimate(mended, sb.Effect(), confounded())
    assert (again.causal, again.measures) == (True, found.measures)


def test_an_association_that_is_only_confounded_is_not_called_broken():
    (failure,) = sb.estimate(LACKING, sb.OddsRatio(), confounded()).implications.threats
    assert {*map(str, failure.confounding_arrows)} == {"Z → X", "X ↔ Z"}
    assert {*map(str, failure.breaking_arrows)} == {"Z → S"}


def test_an_arrow_from_a_latent_cause_is_not_overlooked():
    graph = sb.parse_graph("X [exposure] Y [outcome] U [latent] X -> { M Y } U -> { Z Y } M -> Z")
    u, x, m, z, y = np.random.default_rng(0).normal(size=(5, 2000))
    x = 1 * (u + x > 0)
    frame = pd.DataFrame({"X": x, "M": x + m, "Z": x + m + u + z, "Y": u + y})
    failure = next(
        each
        for each in sb.estimate(graph, sb.Effect(), frame).implications.threats
        if {*each.pair} == {"X", "Z"}
    )
    assert [*map(str, failure.breaking_arrows)] == ["U → X"]


def test_selection_is_not_blamed_for_a_tie_that_the_population_shows():
    graph = sb.parse_graph(f"dag {{ {MARKS} Z -> {{ X Y S }} W -> Y  X -> Y }}")
    frame = confounded().assign(W=lambda f: f.Z ^ (f.index % 5 == 0))
    frame["S"] = 1 * (np.random.default_rng(1).random(len(frame)) < 0.4 + 0.4 * frame.Z)
    whole = sb.estimate(graph, sb.Effect(), frame, selection="S == 1", precise=False)
    assert (whole.causal, whole.implications.clearly_contradicted) == (True, True)
    # The tie also joins W to X and to S, which are the effects of Z. No arrow is blamed for that.
    assert len(whole.implications.rejected) > 2
    for each in whole.implications.rejected:
        assert {*map(str, each.arrows)} <= {"W → Z", "Z → W", "W ↔ Z", "Z ↔ W"}
    assert "Rejected, but harmlessly" in str(whole)
    apart = {"population": frame[["Z"]]}
    threats = sb.estimate(
        graph, sb.Effect(), frame[frame.S == 1], precise=False, **apart
    ).implications.threats
    assert {str(arrow) for each in threats for arrow in each.breaking_arrows} == {"W → S"}


def test_dropout_that_differs_by_arm_does_not_break_a_formula_over_waves():
    graph = sb.parse_graph(
        "X [exposure] Y [outcome] S1 [selected] S2 [selected] B -> { S1 L } L -> { S2 Y } "
        "S1 -> S2  X -> Y"
    )
    rng = np.random.default_rng(0)
    b, x = rng.integers(2, size=(2, 3000))
    late = 1.0 * (rng.random(3000) < 0.3 + 0.4 * b)
    first = rng.random(3000) < 0.5 + 0.2 * b + 0.25 * x
    second = first & (rng.random(3000) < 0.6 + 0.3 * late)
    frame = pd.DataFrame({"B": b, "X": x, "S1": 1 * first, "S2": 1 * second})
    frame["L"], frame["Y"] = np.where(first, late, np.nan), x + late + rng.normal(size=3000)
    frame["Y"] = frame.Y.where(second)
    waves = {"selection": ["S1 == 1", "S2 == 1"]}
    found = sb.estimate(graph, sb.Effect(), frame, **waves)
    tests = judged_against(sb.implications(graph, frame, **waves), found, Deadline())
    assert (found.witness.route, found.causal) == ("sequential", True)
    assert "X → S1" in {str(arrow) for each in tests.harmless for arrow in each.harmless_arrows}


def test_a_rare_exposure_in_a_large_file_is_tested_on_more_rows():
    rng = np.random.default_rng(0)
    z = rng.integers(2, size=400_000)
    x = rng.random(len(z)) < np.where(z, 5e-4, 1e-4)
    frame = pd.DataFrame({"Z": z, "X": 1 * x, "Y": 1 * (rng.random(len(z)) < 0.1 + 0.4 * z)})
    (failure,) = sb.estimate(LACKING, sb.Effect(), frame).implications.threats
    assert failure.people == len(frame)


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
    plain = sb.estimate(LACKING, sb.Effect(), frame, test_graph=False, precise=False)
    found = sb.estimate(LACKING, sb.Effect(), frame.assign(Z=spoil(frame.Z)), precise=False)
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
