"""What a notebook is given to show."""

import sys
import types

import pytest

import selbias_asp as sb
from selbias_asp.progress import progress_bar
from selbias_asp.text.lazy_list import Caption, LazyList

FREE = sb.parse_graph("X [e] Y [o] X -> Y; A; B; C; D; E")


def test_a_listing_shows_its_start_says_that_it_is_cut_and_loses_nothing():
    listing = sb.adjustment_sets(FREE, sb.Effect())
    page = listing._repr_html_()
    assert (page.count("{"), "INCOMPLETE after 20" in page) == (20, True)
    assert listing._repr_html_() == page
    assert list(listing) == list(sb.adjustment_sets(FREE, sb.Effect()))


@pytest.mark.parametrize("end", [next, list, LazyList.close])
def test_what_is_left_of_a_listing_passes_neither_for_all_nor_for_none(end):
    listing = sb.adjustment_sets(sb.example("pearl_fig1"), sb.Effect(), minimal=True)
    end(listing)
    assert "INCOMPLETE" in str(listing)


def test_a_timeout_while_showing_is_raised_again_in_the_loop():
    def search():
        yield frozenset("A")
        raise sb.OutOfTimeError("Out of time.")

    listing = LazyList(search(), Caption("set", pytest.fail, line=str))
    assert "INCOMPLETE" in listing._repr_html_()
    assert next(listing) == {"A"}
    with pytest.raises(sb.OutOfTimeError):
        next(listing)


def test_bad_input_shows_the_users_line_and_none_of_ours():
    with pytest.raises(sb.QueryError) as caught:
        sb.check(FREE, sb.Effect(), {"typo"})
    frame, message = caught.value._render_traceback_()
    assert ("sb.check(FREE" in frame, message) == (True, f"QueryError: {caught.value}")


def test_the_bar_is_one_output_that_is_emptied_even_after_an_error(monkeypatch, capsys):
    shown = []

    def display(content, raw, display_id):
        assert not shown
        shown.append(content)
        return types.SimpleNamespace(update=lambda content, raw: shown.append(content))

    monkeypatch.setitem(sys.modules, "ipykernel", types.ModuleType("ipykernel"))
    monkeypatch.setitem(sys.modules, "IPython.display", types.SimpleNamespace(display=display))
    with pytest.raises(ZeroDivisionError), progress_bar("Bootstrap", 3, wanted=True):
        raise ZeroDivisionError
    assert "Bootstrap" in shown[0]["text/plain"]
    assert not any(shown[-1].values())
    assert capsys.readouterr() == ("", "")
