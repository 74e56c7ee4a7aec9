"""The plots, read back from their artists."""

import math
import pickle
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import selbias_asp as sb
from selbias_asp.data.coding import Coding
from selbias_asp.estimation.results.parts import Measure, Stratum
from selbias_asp.estimation.results.values import Estimate

ESTIMATE = Estimate(
    sb.Target.ODDS_RATIO,
    "OR(Y, X)",
    "Mantel-Haenszel",
    {"odds_ratio": Measure(5.16, 3.56, 7.47)},
    Coding("X", "1", "0"),
    Coding("Y", "1", "0"),
    975,
    crude={"odds_ratio": Measure(5.64, 4.0, 7.95)},
    strata=(
        Stratum((("pay", r"$1_ to $\2"),), {"odds_ratio": Measure(math.inf, 0.3, math.inf)}, 10),
        Stratum((("pay", "more"),), {"odds_ratio": Measure(None)}, 20),
    ),
)


def texts(axes):
    return [text.get_text() for text in axes.texts]


def test_the_users_curve_has_their_odds_ratio_in_every_panel():
    for axes in sb.plot_curves(3.7).axes:
        (curve,) = (line for line in axes.lines if line.get_label() == "OR = 3.7")
        p, q = curve.get_xydata()[1:-1].T
        assert p * (1 - q) / (q * (1 - p)) == pytest.approx(3.7)


@pytest.mark.parametrize(
    ("panel", "measure"),
    [(0, lambda p, q: p * (1 - q) / (q * (1 - p))), (1, np.divide), (2, np.subtract)],
)
def test_each_label_stands_on_its_own_curve(panel, measure):
    labels = sb.plot_curves().axes[panel].texts
    assert len(labels) == 9
    for label in labels:
        top, _, bottom = label.get_text().replace("−", "-").partition("/")
        assert measure(*label.get_position()) == pytest.approx(float(top) / float(bottom or 1))


@pytest.mark.parametrize(
    ("odds_ratio", "baseline", "titles"),
    [
        (4, (0, 1), ["Risk ratio: 1 to 4", "Risk difference: 0 to 0.333"]),
        (0.25, (0, 1), ["Risk ratio: 0.25 to 1", "Risk difference: −0.333 to 0"]),
        (4, (0.1, 0.2), ["Risk ratio: 2.5 to 3.08", "Risk difference: 0.208 to 0.3"]),
    ],
)
def test_the_allowed_range(odds_ratio, baseline, titles):
    figure = sb.plot_allowed_range(odds_ratio, baseline)
    assert [axes.get_title("left") for axes in figure.axes] == titles


def test_the_forest_shows_every_row_and_keeps_dollar_signs_as_text():
    figure = sb.plot_forest(ESTIMATE)
    (axes,) = figure.axes
    rows = [label.get_text() for label in axes.get_yticklabels()]
    assert rows == ["Crude", r"pay = $1_ to $\2", "pay = more", "Recovered"]
    assert texts(axes) == [
        "5.64 (4.00 to 7.95)",
        "∞ (0.300 to ∞)",
        "undefined",
        "5.16 (3.56 to 7.47)",
    ]
    assert axes.get_xscale() == "log"
    assert figure._repr_png_().startswith(b"\x89PNG")


def test_a_figure_survives_pickling():
    assert pickle.loads(pickle.dumps(sb.plot_allowed_range(2)))._repr_png_().startswith(b"\x89PNG")


def test_bounds_get_no_point():
    bounded = replace(ESTIMATE, measures={"risk_difference": Measure(None, -0.2, 0.4)}, strata=())
    (axes,) = sb.plot_forest(bounded).axes
    assert texts(axes) == ["not given", "bounds -0.200 to 0.400"]
    assert {line.get_marker() for line in axes.lines} == {"None"}


def test_a_forest_of_many_strata_says_what_it_leaves_out():
    strata = tuple(Stratum((("set", str(n)),), ESTIMATE.crude, n) for n in range(63))
    assert "23 smaller strata" in sb.plot_forest(replace(ESTIMATE, strata=strata)).get_supxlabel()


@pytest.mark.parametrize(
    "call",
    [
        lambda: sb.plot_curves(0),
        lambda: sb.plot_curves("2"),
        lambda: sb.plot_allowed_range(math.nan),
        lambda: sb.plot_allowed_range(2, (5, 10)),
        lambda: sb.plot_allowed_range(replace(ESTIMATE, measures={})),
        lambda: sb.plot_forest(2.5),
        lambda: sb.plot_forest(ESTIMATE, "risk_ratio"),
    ],
)
def test_bad_input_is_refused(call):
    with pytest.raises(sb.DataError):
        call()


def test_curves_need_neither_pyplot_nor_the_data_extra():
    script = (
        "import sys, selbias_asp as sb; sb.plot_curves(2); sb.plot_allowed_range(2);"
        "print({'matplotlib.pyplot', 'pandas', 'scipy'} & set(sys.modules))"
    )
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert run.stdout == "set()\n"


def test_a_forest_of_an_exposures_levels():
    levels = tuple(Stratum((("X", level),), ESTIMATE.measures, 50) for level in ("some", "much"))
    each = replace(
        ESTIMATE, measures={}, crude={}, exposure=Coding("X", None, "none"), by_level=levels
    )
    figure = sb.plot_forest(each)
    assert [row.get_text() for row in figure.axes[0].get_yticklabels()] == ["X = some", "X = much"]
    assert "levels of X, against none" in figure.get_suptitle()


def test_a_forest_leaves_out_matched_sets_and_says_per_unit():
    matched = replace(ESTIMATE, matched_on=("pay",), exposure=Coding("X", None, None, True))
    figure = sb.plot_forest(matched)
    assert [row.get_text() for row in figure.axes[0].get_yticklabels()] == ["Crude", "Recovered"]
    assert "X, per unit" in figure.get_suptitle()


def test_a_forest_of_a_regime_names_every_visit():
    coding = Coding("X0", "1", "0", visits=(("X0", "1", "0"), ("X1", "0", "0")))
    title = sb.plot_forest(replace(ESTIMATE, exposure=coding)).get_suptitle()
    assert "X0 = 1 and X1 = 0, against X0 = 0 and X1 = 0" in title


def test_help_works_with_the_draw_extra_alone():
    script = (
        "import sys, pydoc; sys.modules['pandas'] = None; import selbias_asp as sb;"
        "pydoc.render_doc(sb); print('plot_curves' in dir(sb), 'plot_forest' in dir(sb))"
    )
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert run.stdout == "True False\n"
