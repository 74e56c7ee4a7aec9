"""Estimates from formulas by c-factors, against exact models and the bootstrap."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from oracles.models import Model

import selbias_asp as sb

QUERIES = {
    "odds-ratio": sb.OddsRatio,
    "causal-odds-ratio": sb.CausalOddsRatio,
    "conditional": sb.Conditional,
    "effect": sb.Effect,
}
CASES = {
    case["name"]: case
    for case in json.loads((Path(__file__).parents[1] / "cases/identification.json").read_bytes())
    if case["recoverable"] and "X [exposure]" in case["graph"]
}
FRONT_DOOR = sb.parse_graph(CASES["front_door"]["graph"])


def study(name, levels=(2, 3)):
    case = CASES[name]
    graph = sb.parse_graph(case["graph"])
    model = Model(graph, 1, levels, binary=["X", "Y", *graph.selected])
    query = QUERIES[case["target"]](given=case["given"], external=case["external"])
    table = (
        {"population": model.table(case["external"]), "population_count": "p"}
        if case["external"]
        else {}
    )
    return model, query, table


def drawn(model, rows, seed=0):
    cells = model.sample()
    counts = np.random.default_rng(seed).multinomial(rows, cells.pop("p"))
    return cells.assign(n=counts)


@pytest.mark.parametrize("name", CASES)
def test_an_exact_sample_gives_the_truth(name):
    model, query, table = study(name)
    found = sb.estimate(model.graph, query, model.sample(), count="p", **table)
    parts = [(stratum.levels, stratum.measures) for stratum in found.strata if query.given]
    for levels, measures in parts or [((), found.measures)]:
        one, zero = (model.risk(x, levels, query.target.is_causal) for x in (1, 0))
        assert measures["odds_ratio"].value == pytest.approx(one * (1 - zero) / zero / (1 - one))
        if not query.target.is_odds_ratio:
            assert measures["risk_difference"].value == pytest.approx(one - zero)


@pytest.mark.parametrize(
    "name", ["napkin", "front_door_case_control", "odds_ratio_through_mediator"]
)
def test_intervals_match_the_spread_of_repeated_samples(name):
    model, query, table = study(name, levels=(2,))
    data = drawn(model, 200_000)
    by_influence, by_bootstrap = (
        sb.estimate(model.graph, query, data, count="n", replicates=count, **table)
        for count in (None, 200)
    )
    assert by_influence.witness.route is sb.Route.C_FACTORS
    one, other = (found.measures["odds_ratio"] for found in (by_influence, by_bootstrap))
    assert np.log(one.high / one.low) == pytest.approx(np.log(other.high / other.low), rel=0.15)


def test_a_continuous_outcome_has_the_front_door_mean():
    random = np.random.default_rng(0)
    u = random.normal(size=20_000)
    x = (u + random.normal(size=len(u)) > 0).astype(int)
    m = (random.random(len(u)) < 0.2 + 0.5 * x).astype(int)
    data = pd.DataFrame({"X": x, "M": m, "Y": 2 * m + 3 * u + random.normal(size=len(u)) - 5})
    means, shares = (
        data.groupby(["M", "X"]).Y.mean().unstack(),
        pd.crosstab(x, m, normalize="index"),
    )
    by_hand = (shares.loc[1] - shares.loc[0]) @ means @ data.X.value_counts(normalize=True)
    difference = sb.estimate(FRONT_DOOR, sb.Effect(), data).measures["mean_difference"]
    assert difference.value == pytest.approx(by_hand)
    assert difference.low < 1 < difference.high < 1.2


def test_an_empty_cell_with_weight_is_named():
    data = drawn(Model(FRONT_DOOR, 1, (2,)), 1_000).query("not (X == 0 and M == 1)")
    with pytest.raises(sb.DataError, match=r"M = 1.*X = 0|X = 0.*M = 1"):
        sb.estimate(FRONT_DOOR, sb.Effect(), data, count="n")


def test_a_continuous_mediator_is_refused():
    random = np.random.default_rng(0)
    data = pd.DataFrame(random.integers(0, 2, (500, 2)), columns=["X", "Y"])
    with pytest.raises(sb.DataError, match="many values of M"):
        sb.estimate(FRONT_DOOR, sb.Effect(), data.assign(M=random.random(500)))


def test_an_exposure_with_no_way_to_the_outcome_has_no_effect():
    graph = sb.parse_graph("dag { X [exposure]; Y [outcome]; X <-> Y }")
    data = pd.DataFrame({"X": [0, 0, 1, 1], "Y": [0, 1, 0, 1], "n": [80, 20, 40, 60]})
    measures = sb.estimate(graph, sb.Effect(), data, count="n").measures
    assert measures["risk_exposed"].value == pytest.approx(0.4)
    assert (measures["risk_ratio"].low, measures["risk_ratio"].high) == (1, 1)


def test_copies_of_a_person_in_one_cluster_add_no_precision():
    cells = drawn(Model(FRONT_DOOR, 1, (2,)), 600)
    people = cells.loc[cells.index.repeat(cells.pop("n"))].assign(person=range(600))
    once = sb.estimate(FRONT_DOOR, sb.Effect(), people)
    thrice = sb.estimate(FRONT_DOOR, sb.Effect(), pd.concat([people] * 3), cluster="person")
    one, other = (found.measures["risk_difference"] for found in (once, thrice))
    assert other.high - other.low == pytest.approx(one.high - one.low, rel=0.05)


def clustered_strata(seed, clusters=8):
    """One odds ratio in six strata. Each cluster has its own effect of X on M in each of them."""
    random = np.random.default_rng(seed)
    psu = np.repeat(np.arange(clusters), 400)
    c, x = random.integers(0, 6, len(psu)), random.integers(0, 2, len(psu))
    own = random.uniform(-0.2, 0.2, (clusters, 6, 2))[psu, c, x]
    m = random.random(len(psu)) < 0.3 + 0.4 * x + own
    y = random.random(len(psu)) < 0.25 + 0.4 * m
    rows = pd.DataFrame({"C": c, "X": x, "M": 1 * m, "Y": 1 * y, "psu": psu})
    return rows[random.random(len(psu)) < 0.5 + 0.2 * x + 0.25 * y * (1 - x)]


MEDIATED = sb.parse_graph("X [exposure] Y [outcome] S [selected] X -> M -> Y -> S <- X  C -> M")


def pooled(rows, **options):
    query = sb.OddsRatio(given="C")
    return sb.estimate(MEDIATED, query, rows, cluster="psu", test_graph=False, **options)


def test_few_clusters_do_not_reject_a_common_odds_ratio():
    found = [pooled(clustered_strata(seed)) for seed in range(20)]
    assert found[0].witness.route is sb.Route.C_FACTORS
    assert all(each.homogeneity[0].p_value is not None for each in found)
    assert sum(each.homogeneity[0].is_rejected for each in found) <= 2


def test_few_clusters_still_show_odds_ratios_that_differ():
    rows = clustered_strata(0)
    assert pooled(rows.assign(X=rows.X ^ (rows.C < 3))).homogeneity[0].is_rejected


def log_width(found):
    return np.log(found.measures["odds_ratio"].high / found.measures["odds_ratio"].low)


def test_a_bootstrap_of_few_clusters_is_used_and_is_no_narrower():
    rows = clustered_strata(0, clusters=5).assign(C=0)
    drawn, plain = pooled(rows, replicates=200), pooled(rows)
    assert drawn.measures != pooled(rows, replicates=200, seed=1).measures
    assert log_width(drawn) == pytest.approx(log_width(plain), rel=0.15)


def mediated(counts, query=None, **options):
    """From the counts of each C, X, Y and M."""
    cells = pd.DataFrame(np.ndindex(np.size(counts) // 8, 2, 2, 2), columns=[*"CXYM"])
    rows, query = cells.assign(n=np.ravel(counts)), query or sb.OddsRatio(given="C")
    return sb.estimate(MEDIATED, query, rows, "n", test_graph=False, **options)


def test_the_other_reference_inverts_an_odds_ratio_averaged_over_levels():
    counts = [50, 12, 20, 31, 9, 28, 7, 60]
    one, other = (mediated(counts, exposed=x).measures["odds_ratio"] for x in (1, 0))
    assert (one.value, one.low, one.high) == pytest.approx(
        (1 / other.value, 1 / other.high, 1 / other.low)
    )


def test_a_stratum_weighs_no_less_for_an_odds_ratio_far_from_one():
    found = mediated([[40] * 8, [75, 5, 40, 40, 40, 40, 15, 65]])
    plain, far = (stratum.measures["odds_ratio"].value for stratum in found.strata)
    assert far != pytest.approx(plain, rel=0.1)
    assert found.measures["odds_ratio"].value == pytest.approx(np.sqrt(plain * far))


def test_more_strata_do_not_shrink_the_bias_of_each():
    counts = [25, 4, 6, 5, 5, 9, 4, 23]
    one, nine = (mediated([counts] * copies).measures["odds_ratio"] for copies in (1, 9))
    assert np.log(nine.value / nine.low) > 1.1 * np.log(one.value / one.low) / 3


@pytest.mark.parametrize("strata", [1, 2])
def test_an_interval_allows_for_the_levels_that_an_empty_cell_leaves_out(strata):
    """X moves M from 0.1 to 0.9, and M moves Y from 0.15 to 0.85, so the odds ratio is 12.6."""
    ratio = mediated([[27, 4, 11, 5, 2, 7, 0, 24]] * strata).measures["odds_ratio"]
    assert ratio.low < (0.78 / 0.22) ** 2 < ratio.high


def test_strata_are_not_pooled_without_the_most_extreme():
    found = mediated([[40] * 8, [40] * 8, [80, 0, 40, 40, 40, 40, 0, 80]])
    assert not found.measures
    assert "too-thin-to-pool" in [note.kind for note in found.notes]


def test_a_replicate_that_loses_a_cell_does_not_swamp_the_interval():
    counts = [90, 30, 20, 2, 30, 40, 15, 60]
    assert log_width(mediated(counts, replicates=100)) < 1.5 * log_width(mediated(counts))


def test_thin_strata_are_not_pooled():
    rows = clustered_strata(0)[::3].drop(columns="psu")
    query = sb.OddsRatio(given="C")
    assert sb.estimate(MEDIATED, query, rows.assign(C=rows.C % 2), test_graph=False).measures
    rows = rows.assign(C=np.arange(len(rows)) % 20)
    found = sb.estimate(MEDIATED, query, rows, categorical="C", test_graph=False)
    assert (len(found.strata), dict(found.measures), found.pooled_over) == (20, {}, ())
    assert "too-thin-to-pool" in [note.kind for note in found.notes]
    assert str(found)


def test_an_extreme_odds_ratio_is_not_taken_for_a_precise_one():
    cells = pd.DataFrame(np.ndindex(2, 2, 2), columns=["X", "Y", "M"])
    graph = sb.parse_graph(CASES["odds_ratio_through_mediator"]["graph"])

    def width(rare):
        rows = cells.assign(n=[40, 40, 40, 40, 40, 40, rare, 80 - rare])
        ratio = sb.estimate(graph, sb.OddsRatio(), rows, "n").measures["odds_ratio"]
        return np.log(ratio.high / ratio.low)

    # The log of a cell of one has an error near 1, and with half a person more, of 0.8. Its level
    # has 121 of the 320 people.
    assert width(1) > 2 * 1.96 * 0.75 * 121 / 320


@pytest.mark.parametrize("name", ["risk_difference", "odds_ratio"])
def test_two_weak_effects_may_both_be_larger(name):
    """Each step is a difference of 0.1 ± 0.1, so 0.22 × 0.22 is well within reach."""
    cells = pd.DataFrame(np.ndindex(2, 2, 2), columns=[*"XMY"])
    rows = cells.assign(n=25 * np.where(cells.M == cells.X, 0.55, 0.45) * 2)
    rows["n"] *= np.where(cells.Y == cells.M, 0.55, 0.45)
    if name == "odds_ratio":
        graph = sb.parse_graph(CASES["odds_ratio_through_mediator"]["graph"])
        found, plausible = sb.estimate(graph, sb.OddsRatio(), rows, "n"), np.exp(4 * 0.22**2)
    else:
        found, plausible = sb.estimate(FRONT_DOOR, sb.Effect(), rows, "n"), 0.22**2
    assert plausible < found.measures[name].high < 1.5 * plausible
