"""The default learner, the user's own, and TMLE on data that leave little to learn from."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler
from sklearn.svm import LinearSVC

import selbias_asp as sb
from selbias_asp.data.columns import Column
from selbias_asp.deadline import Deadline
from selbias_asp.estimation.models import learner as learner_module
from selbias_asp.estimation.models.folds import FOLDS, deal
from selbias_asp.estimation.models.learner import Learner

pytestmark = pytest.mark.filterwarnings("error")


def covariates(size, count, rng):
    return pd.DataFrame(rng.normal(size=(size, count))).add_prefix("w")


def learned(rows, response, is_logistic=False):
    columns = {}
    for name in rows:
        levels, codes = np.unique(rows[name], return_inverse=True)
        columns[name] = Column(name, codes, levels)
    one, response = np.ones(len(rows)), np.array(response, dtype=float)
    learner = Learner(columns, one, one, [np.zeros(len(rows), int)], response, None, 0, Deadline())
    exposures = ["x"] * ("x" in rows)
    return learner.predict([*rows], response, one, is_logistic=is_logistic, exposures=exposures)


SHAPES = [
    ("main effects", lambda w: w.w0 - w.w1 + w.x),
    ("main effects", lambda w: np.sin(w.clinic.map(ord) ** 2) + w.w0),
    ("a spline in the linear predictor", lambda w: 3 * np.tanh(w.filter(like="w").sum(axis=1))),
    ("interactions with the exposure", lambda w: 2 * w.x * w.w1),
    ("splines", lambda w: np.cos(3 * w.w2) + w.w0),
    ("integer values as categories", lambda w: np.sin(w.code**2)),
    ("interactions", lambda w: w.w13 * w.w17),
    ("interactions", lambda w: w.w3 * w.w5 * w.w8),
    ("step functions", lambda w: 2.0 * ((w.w1 > 0.3) == (w.w2 > -0.2))),
    ("boosted trees", lambda w: 4.0 * (w.w0 > 0) * np.cos(3 * w.w1)),
]


@pytest.mark.parametrize(("stage", "shape"), SHAPES)
def test_each_stage_finds_its_shape_among_many_covariates(stage, shape):
    rng = np.random.default_rng(0)
    rows = covariates(3000, 20, rng).assign(
        x=rng.integers(2, size=3000),
        code=rng.integers(60, size=3000),
        clinic=[chr(65 + k) for k in rng.integers(40, size=3000)],
    )
    truth = shape(rows)
    found = learned(rows, truth + rng.normal(size=3000))
    assert stage in found.stages
    assert np.mean((found.full[0] - truth) ** 2) < 0.15 * truth.var()


def test_strata_find_the_parity_of_five_switches():
    rng = np.random.default_rng(0)
    rows = 1 * (covariates(3000, 5, rng) > 0)
    risk = 0.2 + 0.6 * (rows.sum(axis=1) % 2)
    found = learned(rows, rng.binomial(1, risk), is_logistic=True)
    assert "indicators of strata" in found.stages
    assert np.abs(found.full[0] - risk).mean() < 0.06


def test_nothing_is_learned_from_noise_not_even_a_rows_own():
    rng = np.random.default_rng(0)
    rows, noise = covariates(300, 100, rng), rng.normal(size=300)
    found = learned(rows, noise)
    assert np.corrcoef(found.full[0], noise)[0, 1] < 0.15
    assert found.full.std() < 0.25


def test_a_large_study_with_few_events_learns_from_them_all():
    rng = np.random.default_rng(0)
    rows = covariates(60_000, 3, rng)
    risk = expit(-5.5 + 1.5 * np.tanh(rows.prod(axis=1)))
    found = learned(rows, cases := rng.binomial(1, risk), is_logistic=True)
    assert "interactions" in found.stages
    assert found.full.mean() == pytest.approx(cases.mean(), rel=0.03)


def study(size=1000, count=2, is_binary=False):
    """The confounding is U-shaped, and the exposure has no effect."""
    rng = np.random.default_rng(1)
    rows = covariates(size, count, rng).clip(-2, 2)
    bend = rows.w0**2 - 1
    y = rng.binomial(1, expit(1.5 * bend)) if is_binary else bend + rng.normal(size=size)
    return rows.assign(x=rng.binomial(1, expit(0.7 * bend)), y=y)


def estimate(rows, **options):
    causes = " ".join(rows.filter(regex=r"^w\d"))
    graph = sb.parse_graph(f"x [exposure] y [outcome] x -> y {{{causes}}} -> {{x y}}")
    return sb.estimate(graph, sb.Effect(), rows, test_graph=False, **options)


def difference(rows, **options):
    measures = estimate(rows, **options).measures
    return measures.get("risk_difference") or measures["mean_difference"]


def squared(model):
    return make_pipeline(PolynomialFeatures(), StandardScaler(), model)


@pytest.mark.parametrize("is_binary", [False, True])
def test_the_users_learner_is_the_one_that_counts(is_binary):
    rows, lines = study(is_binary=is_binary), (LogisticRegression(), LinearRegression())
    assert difference(rows, learner=lines).low > 0
    for learner in ([squared(each) for each in lines[::-1]], squared(LinearRegression())):
        found = difference(rows, learner=learner)
        assert found.low < 0 < found.high
    assert not hasattr(lines[0], "coef_")


def test_a_classifier_alone_leaves_a_mean_to_the_default():
    treatment, outcome = estimate(study(), learner=LogisticRegression()).weighting.models
    assert treatment.endswith("by LogisticRegression()")
    assert "by main effects" in outcome


def test_a_random_learner_follows_the_seed_and_not_the_order():
    small = {"n_estimators": 5, "min_samples_leaf": 20}
    rows, forests = study(300), (RandomForestClassifier(**small), RandomForestRegressor(**small))
    one, same, other = (
        difference(data, learner=forests, seed=seed).value
        for data, seed in ((rows, 0), (rows.iloc[::-1, ::-1], 0), (rows, 1))
    )
    assert one == pytest.approx(same)
    assert one != pytest.approx(other)


def test_weights_reach_the_users_learner():
    rows = study(2000).assign(weight=lambda rows: 1 + (rows.w1 > 0))
    found = difference(rows, learner=squared(LinearRegression()), weights="weight")
    assert found.low < 0 < found.high
    with pytest.raises(sb.DataError, match="must take `sample_weight`"):
        difference(rows, learner=KNeighborsRegressor(), weights="weight")


@pytest.mark.parametrize(
    "learner",
    [
        "forest",
        [],
        LinearRegression,
        LinearSVC(),
        StandardScaler(),
        [LinearRegression(), LinearRegression()],
        LogisticRegression(C=-1),
        KNeighborsRegressor(5000),
    ],
    ids=repr,
)
def test_a_learner_that_cannot_serve_is_refused(learner):
    with pytest.raises(sb.SelbiasError, match="learner"):
        difference(study(100), learner=learner)


def degenerate_studies():
    means, risks = (
        study(100, is_binary=each).assign(x=np.arange(100) % 2) for each in (False, True)
    )
    for size in (3, 4, 6):
        yield f"{size} people", means.head(size), {}
    yield "one event", risks.assign(y=1 * (risks.index == 5)), {}
    yield "the outcome is the exposure", risks.assign(y=risks.x), {}
    yield "one exposed", means.assign(x=1 * (means.index == 5)), {}
    yield "a constant", means.assign(w1=3.5), {}
    yield "a copy", means.assign(w1=means.w0), {}
    yield "huge", means.assign(w0=1e300 * means.w0, y=1e30 * means.y), {}
    yield "tiny", means.assign(w0=1e-300 * means.w0, y=1e-9 * means.y), {}
    yield "more covariates than people", study(20, 30), {}
    for count in (2, 3, 4):
        yield f"{count} clusters", risks.assign(c=risks.index // 2 % count), {"cluster": "c"}


@pytest.mark.parametrize("method", ["doubly-robust", "weighting", "regression"])
@pytest.mark.parametrize("case", list(degenerate_studies()), ids=lambda case: case[0])
def test_degenerate_data_give_a_number_or_a_refusal(case, method):
    _, rows, options = case
    try:
        found = estimate(rows, method=method, **options)
    except sb.DataError as error:
        assert "x" in str(error)  # noqa: PT017
        return
    measure = found.measures.get("risk_difference") or found.measures["mean_difference"]
    assert np.isfinite(
        [n for n in (measure.value, measure.low, measure.high) if n is not None]
    ).all()
    assert "nan" not in str(found).split()


def test_weights_alone_can_carry_a_sample_to_a_continuous_table():
    """Selection follows the outcome and a number, so no regression backs its weights up."""
    graph = sb.parse_graph("x [exposure] y [outcome] s [selected] w -> {x y s} x -> y -> s")
    rng = np.random.default_rng(0)
    w = rng.uniform(-2, 2, 12_000)
    x = rng.binomial(1, expit(w / 2))
    rows = pd.DataFrame({"w": w, "x": x, "y": rng.binomial(1, expit(x + w - 1))})
    sample = rows[rng.random(len(w)) < expit(rows.y * w**2 - 1)].head(3000)
    found = sb.estimate(graph, sb.Effect(), sample, population=rows[["w", "y"]].tail(3000)).measures
    one, zero = expit(w).mean(), expit(w - 1).mean()
    assert sample.y[sample.x == 0].mean() > zero + 0.07
    for name, truth in (("risk_unexposed", zero), ("risk_difference", one - zero)):
        assert truth - 0.08 < found[name].low < truth < found[name].high < truth + 0.08


def test_the_seed_deals_clusters_that_all_differ_in_their_share_of_cases():
    cluster = np.arange(20).repeat(20)
    is_case = (np.tile(np.arange(20), 20) < cluster).astype(int)
    partitions = set()
    for seed in range(5):
        dealt = deal(np.arange(400), np.ones(400), is_case, cluster, 1, np.random.default_rng(seed))
        folds = [np.unique(cluster[dealt.rows[dealt.fold[0] == k]]) for k in range(FOLDS)]
        # Each fold has one whole cluster from each quarter of the shares.
        assert all((own // FOLDS).tolist() == [0, 1, 2, 3] for own in folds)
        partitions.add(frozenset(map(tuple, folds)))
    assert len(partitions) == 5


def test_each_split_deals_the_people_of_a_small_table_of_counts_anew():
    counts, nobody = np.array([60.0, 90, 150]), np.full(3, -1)
    dealt = deal(np.arange(3), counts, np.zeros(3, int), nobody, 3, np.random.default_rng(0))
    tables = [pd.crosstab(dealt.rows, fold, dealt.share, aggfunc="sum") for fold in dealt.fold]
    assert all(np.allclose(table.sum(axis=1), 1) for table in tables)
    assert len({table.round(9).to_csv() for table in tables}) == 3


def test_the_splits_of_a_small_study_are_separate_ridge_regressions(monkeypatch):
    """Each fold's, by the normal equations on its own training rows, and then averaged."""
    grow, grown = learner_module.grow_ridge, []

    def recording(data, undersmooth):
        grown.append((data, (found := grow(data, undersmooth))[1].parts[0]))
        return found

    monkeypatch.setattr(learner_module, "grow_ridge", recording)
    disagree = 0
    for seed in range(12):
        rng = np.random.default_rng(seed)
        w = covariates(120, 1, rng)
        y = (w.w0 + w.w0**2 / 6 + rng.normal(size=120)).to_numpy()
        found = learned(w, y).full[0]
        data, fit = grown[-1]
        blocks = [
            terms.at(data.rows, data.folds) if hasattr(terms, "at") else [terms(data.rows)] * 15
            for terms in fit.terms
        ]
        expected, is_used = np.zeros(120), fit.penalty < 1e9
        for k in range(3 * FOLDS):
            is_own = data.fold[k // FOLDS] == k % FOLDS
            design = np.vstack([block[k] for block in blocks])[is_used[k]].T
            x, penalty = design[~is_own], np.diag(fit.penalty[k, is_used[k]])
            slopes = np.linalg.solve(x.T @ x + penalty, x.T @ data.response[~is_own])
            expected[is_own] += (design[is_own] @ slopes).clip(0, 1) / 3
        expected = y.min() + np.ptp(y) * expected[np.argsort(data.response)]
        assert found[np.argsort(y)] == pytest.approx(expected, abs=1e-6)
        disagree += (is_used != is_used[0]).any()
    assert disagree
