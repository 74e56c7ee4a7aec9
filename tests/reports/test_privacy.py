"""Each test plants something that belongs to one person, which the analysis does print."""

import re

import designs
import numpy as np
import pandas as pd
import pytest

import selbias_asp as sb
from selbias_asp.reports import privacy
from selbias_asp.text.messages import Note

CONFOUNDED = sb.parse_graph("X [exposure] Y [outcome] Z -> X -> Y <- Z")


def assert_withheld(page, *secrets):
    shown = page.html + str(page) + "".join(table.to_latex() for table in page.tables())
    for secret in secrets:
        assert secret in str(page.estimate)
        assert secret not in shown


def with_rows(data, *rows):
    return pd.concat([data, pd.DataFrame(rows, columns=data.columns)], ignore_index=True)


def test_a_note_names_no_row():
    study = designs.volunteers()
    data = study["data"].rename(index=lambda k: f"patient-{k}")
    data.iloc[7, data.columns.get_loc("bmi")] = np.nan
    page = sb.report(**{**study, "data": data})
    assert_withheld(page, data.index[7])
    assert next(n.fields["rows"] for n in page.methods if n.kind == "blank-rows") == 1


def test_a_stratum_of_one_person_is_withheld_and_the_page_says_so():
    study = designs.case_control()
    page = sb.report(**{**study, "data": with_rows(study["data"], ("over 110", 1, 1, 1))})
    assert_withheld(page, "over 110")
    shown = privacy.shareable(page.computed).estimate
    assert shown.measures == page.estimate.measures
    assert next(note for note in shown.notes if note.kind == "small-strata") in page.html


def test_a_cell_of_one_person_is_withheld():
    study = designs.case_control()
    study["data"].loc[[0, 2], "n"] = 1, 0
    assert_withheld(sb.report(**study), "1 of 1")


def test_a_level_of_the_exposure_that_one_person_has_is_withheld():
    study = designs.case_control()
    data = study["data"].replace({"heavy": {0: "none", 1: "beer"}})
    data = with_rows(data, ("65+", "absinthe", 1, 1), ("65+", "absinthe", 0, 1))
    assert_withheld(sb.report(**{**study, "data": data}, unexposed="none"), "absinthe")


def test_balance_names_no_rare_level():
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"Z": rng.choice(["clerk", "nurse"], 400)})
    data["X"], data["Y"] = rng.integers(2, size=(2, 400))
    data = with_rows(data, *(("astronaut", x, y) for x in (0, 1) for y in (0, 1)))
    page = sb.report(CONFOUNDED, sb.Effect(), data)
    assert_withheld(page, "astronaut")
    assert "Z = nurse" in page.html


def test_matched_sets_are_not_listed():
    graph = sb.parse_graph("X [exposure] Y [outcome] S [selected] pair -> {X Y S} X -> Y -> S")
    sets = np.repeat([f"family-{k}" for k in range(60)], 6)
    exposed = np.random.default_rng(0).integers(2, size=360)
    data = pd.DataFrame({"pair": sets, "X": exposed, "Y": [1, 0, 0, 0, 0, 0] * 60})
    page = sb.report(graph, sb.CausalOddsRatio(), data)
    assert page.estimate.matched_on == ("pair",)
    assert "family-" in str(page.estimate.to_dict())
    assert "family-" not in page.html


def test_no_measurement_is_quoted_and_the_page_does_not_grow_with_the_rows():
    small, large = (sb.report(**designs.waves(size)) for size in (2000, 7000))
    values = {f"{value:.6g}" for value in designs.waves()["data"].bp0}
    words = set(str(small).replace("]", " ").split())
    assert not values & words
    assert len(large.estimate.overlap) > 3 * len(small.estimate.overlap)
    assert len(large.html) < 1.1 * len(small.html)


def test_the_points_of_a_curve_are_rounded():
    rng = np.random.default_rng(0)
    x, z = rng.normal(size=(2, 600))
    data = pd.DataFrame({"X": x, "Z": z, "Y": rng.binomial(1, 1 / (1 + np.exp(1 - x * x)))})
    page = sb.report(CONFOUNDED, sb.CausalOddsRatio(), data)
    points = [page.estimate.exposure.reference, *(s.levels[0][1] for s in page.estimate.by_level)]
    assert not any(f"{value:.7f}"[:-1] in str(page) for value in x)
    shown = [float(row[0]) for row in page.tables()[0].rows]
    assert shown == pytest.approx(sorted(map(float, points)), abs=0.01)


def test_a_stated_reference_is_shown_as_it_was_stated():
    rng = np.random.default_rng(0)
    x, z = rng.normal(size=(2, 600))
    data = pd.DataFrame({"X": 100 * x, "Z": z, "Y": rng.binomial(1, 1 / (1 + np.exp(1 - x * x)))})
    page = sb.report(CONFOUNDED, sb.CausalOddsRatio(), data, unexposed=-30.25)
    assert float(privacy.shareable(page.computed).estimate.exposure.reference) == -30.25


@pytest.mark.parametrize("shape", ["step", "corner", "heap"])
def test_a_model_shows_no_threshold(shape):
    rng = np.random.default_rng(1)
    z, w = rng.uniform(40, 80, (2, 3000))
    jump = {"step": z > 65, "corner": (z > 65) & (w > 55), "heap": 0}[shape]
    x, doses = rng.integers(0, 2, 3000), {}
    if shape == "heap":
        x, doses = rng.uniform(0, 20, 3000).clip(7.25), {"exposed": 15, "unexposed": 10}
    data = pd.DataFrame({"Z": z, "W": w, "X": x, "Y": 5 * jump + rng.normal(size=3000)})
    graph = sb.parse_graph("X [exposure] Y [outcome] {Z W} -> {X Y} X -> Y")
    for method in ("auto", "regression"):
        found = sb.estimate(graph, sb.Effect(), data, method=method, **doses)
        assert re.search(r"> \d", str(found))
        shown = " ".join(str(privacy._without_cuts(found)).split())
        assert "> cut]" in shown
        assert not re.search(r"> \d", shown)


def test_a_new_kind_of_note_is_withheld():
    assert "Ada" not in privacy._note(Note("unheard-of", "The first is Ada."))
