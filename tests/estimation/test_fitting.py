"""The models on large or awkward data: blocks, thinned searches, and wild fitted values."""

import zlib

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit

import selbias_asp as sb
from benchmarks import hard_worlds
from selbias_asp.data.columns import Column
from selbias_asp.deadline import Deadline
from selbias_asp.estimation.fitting.terms import Term, basis, extended_basis, flexible_terms
from selbias_asp.estimation.means.models import Regression
from selbias_asp.estimation.means.pool import Pool


def regression(covariates, is_logistic):
    size = len(covariates)
    columns = {}
    for k, values in enumerate(covariates.T):
        levels, codes = np.unique(values, return_inverse=True)
        columns[f"w{k}"] = Column(f"w{k}", codes, levels)
    one, every, rows = np.ones(size), np.ones(size, dtype=bool), np.arange(size)
    pool = Pool(columns, one, one, rows * 0, one, every, every, rows)
    return Regression(pool, list(columns), [], every, every, is_logistic, None, Deadline(None))


@pytest.mark.parametrize("is_logistic", [False, True])
def test_a_large_fit_is_that_of_statsmodels(is_logistic):
    rng = np.random.default_rng(0)
    w = rng.normal(size=(45_000, 2))
    y = rng.binomial(1, expit(w.sum(axis=1) / 2)).astype(float)
    model = regression(w, is_logistic)
    fit = model.fit(y, np.ones(len(y)))
    terms = flexible_terms(list(model.pool.columns.values()), y.sum(), model.pool.people)
    assert model.lines("y") == ["y ~ spline(w0, 12) + spline(w1, 12) + w0:w1"]
    design = sm.add_constant(np.hstack([term.values for term in terms]))
    theirs = sm.GLM(y, design, sm.families.Binomial() if is_logistic else None).fit()
    assert fit.predicted == pytest.approx(theirs.fittedvalues, abs=1e-4)
    assert fit.leverage == pytest.approx(theirs.get_hat_matrix_diag(), rel=0.1)


def test_a_widened_basis_is_orthonormal_and_drops_what_it_holds():
    rng = np.random.default_rng(0)
    values, mass = rng.lognormal(size=(500, 4)), rng.random(500)
    first = basis([Term("", values[:, :2])], mass)
    wider = extended_basis(first, [Term("", values[:, 1:]), Term("", 3 * values[:, :1] + 1)], mass)
    assert wider.T @ (wider * mass[:, None]) / mass.sum() == pytest.approx(np.eye(5), abs=1e-9)
    assert wider @ np.linalg.lstsq(wider, values)[0] == pytest.approx(values)


def test_the_one_product_among_twenty_covariates_is_found():
    rng = np.random.default_rng(0)
    w = rng.normal(size=(1500, 20))
    model = regression(w, False)
    model.fit(w[:, 13] * w[:, 17] / 3 + rng.normal(size=1500), np.ones(1500))
    assert "w13:w17" in model.lines("y")[0]


def test_a_large_study_with_few_events_keeps_them_all_for_the_search():
    rng = np.random.default_rng(0)
    w = rng.normal(size=(40_000, 3))
    y = rng.binomial(1, expit(-5.5 + 1.5 * np.tanh(w.prod(axis=1)))).astype(float)
    model = regression(w, True)
    model.fit(y, np.ones(len(y)))
    assert "w0:w1:w2" in model.lines("y")[0]


def test_one_case_beyond_the_controls_does_not_take_over_the_weights():
    (world,) = (w for w in hard_worlds.WORLDS if w.name.startswith("Prevalence, continuous"))
    found = world.study(np.random.default_rng([2012, zlib.crc32(world.name.encode()), 97]))
    truth = world.truth()["risk_difference"]
    assert found.measures["risk_difference"].value == pytest.approx(truth, abs=0.03)


def test_one_far_covariate_in_the_other_arm_does_not_move_a_mean():
    rng = np.random.default_rng(0)
    z, x = rng.normal(size=1000), rng.binomial(1, 0.5, 1000)
    y = np.tanh(z) + z / 3 + x + rng.normal(size=1000)
    z[np.flatnonzero(x == 0)[0]] = 12_345.6
    graph = sb.parse_graph(
        "dag { x [exposure] y [outcome] s [selected] z -> x -> y z -> y x -> s }"
    )
    found = sb.estimate(
        graph,
        sb.Effect(),
        pd.DataFrame({"x": x, "y": y, "z": z, "s": 1}).pipe(
            lambda rows: pd.concat([rows, rows.head(200).assign(s=0, y=np.nan)], ignore_index=True)
        ),
        selection="s == 1",
    )
    assert found.measures["mean_difference"].value == pytest.approx(1, abs=0.2)


def test_many_terms_in_the_weights_do_not_shrink_the_variance():
    """With one of two exposed at a level, fitting the weights takes half of their residual."""
    rng = np.random.default_rng(0)
    site, x = np.repeat(np.arange(100), 20), np.tile([1, 1] + [0] * 18, 100)
    rows = pd.DataFrame({"site": site, "x": x, "y": rng.normal(size=2000), "s": 1})
    graph = sb.parse_graph(
        "dag { x [exposure] y [outcome] s [selected] site -> x -> y site -> y s }"
    )
    found = sb.estimate(graph, sb.Effect(), rows, method="weighting", categorical=["site"])
    mean, exposed = found.measures["mean_exposed"], rows.y[x == 1]
    assert mean.value == pytest.approx(exposed.mean())
    assert (mean.high - mean.low) / 3.92 == pytest.approx(exposed.sem(), rel=0.15)


@pytest.mark.parametrize("study", [7, 9, 10])
def test_a_person_at_the_edge_of_a_hole_does_not_vouch_for_it(study):
    (world,) = (w for w in hard_worlds.WORLDS if w.name.startswith("Nobody high on two"))
    with pytest.raises(sb.DataError, match="certain combinations of a and b"):
        world.study(np.random.default_rng([2012, zlib.crc32(world.name.encode()), study]))
