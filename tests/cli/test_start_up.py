"""A command loads only what it uses."""

import subprocess
import sys

import click
import pytest

from selbias_asp.cli.verbs import selbias as command

LIST_MODULES = """
import sys
from selbias_asp.cli import main
from selbias_asp.recovery import watching
# On a busy machine any search is slow enough to load the progress bar.
watching._SECONDS_WITHOUT_A_BAR = float("inf")
try:
    main()
finally:
    print(*sys.modules, file=sys.stderr)
"""
HEAVY = {
    *("formulaic", "matplotlib", "networkx", "numpy", "pandas", "pyarrow"),
    *("pygraphviz", "scipy", "tqdm", "xml"),
}


@pytest.fixture
def graph(tmp_path):
    path = tmp_path / "study.txt"
    path.write_text("dag { X [exposure]; Y [outcome]; S [selected]; Z -> X -> Y; Z -> Y; X -> S }")
    return path


def loaded_by(*arguments):
    run = subprocess.run([sys.executable, "-c", LIST_MODULES, *arguments], capture_output=True)
    assert run.returncode == 0, run.stderr
    return set(run.stderr.decode().split())


@pytest.mark.parametrize("verb", [["recover"], ["sets", "--minimal", "--target", "effect"]])
def test_a_question_about_a_graph_loads_no_heavy_library(graph, verb):
    loaded = loaded_by(*verb, graph)
    assert "clingo" in loaded
    assert not loaded & HEAVY
    assert not loaded & {"selbias_asp.cli.estimate", "selbias_asp.formats.lavaan"}


def test_an_estimate_from_strata_loads_no_optimiser_and_no_other_reader(graph, tmp_path):
    data = tmp_path / "people.csv"
    rows = [f"{x},{y},{z}\n" for x in (0, 1) for y in (0, 1) for z in (0, 1)]
    data.write_text("X,Y,Z\n" + "".join(rows * 20))
    loaded = loaded_by("estimate", graph, data, "--target", "conditional")
    assert "pandas" in loaded
    unused = {"formulaic", "pyreadstat", "python_calamine", "scipy.optimize", "scipy.stats"}
    assert not loaded & unused


def test_each_verb_is_found_under_its_own_name():
    assert len(command.commands) > 15
    for name, verb in command.commands.items():
        assert isinstance(verb, click.Command)
        assert verb.name == name


def test_a_module_of_the_command_is_not_a_verb(selbias):
    run = selbias("options")
    assert run.status == 2
    assert "No such command 'options'" in run.err
