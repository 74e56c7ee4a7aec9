"""Rules about the whole source that no linter holds."""

import ast
import re
from collections import defaultdict
from pathlib import Path

import selbias_asp as sb

PACKAGE = Path(sb.__file__).parent
TREES = {
    path.relative_to(PACKAGE).as_posix(): ast.parse(path.read_bytes())
    for path in sorted(PACKAGE.rglob("*.py"))
}
CLINGO_OPTIONS = ("--enum-mode", "--heuristic", "--models", "--opt-", "--project")


def flags_in(node):
    """The flags in string literals, other than docstrings and the command's half of `spelt`."""
    match node:
        case ast.Expr(ast.Constant()):
            return []
        case ast.Constant(str(text)):
            flags = re.findall(r"(?<![\w<-])--[a-z][a-z-]*", text)
            return [flag for flag in flags if not flag.startswith(CLINGO_OPTIONS)]
        case ast.Call(ast.Name("spelt"), [_, python]):
            return flags_in(python)
    return [flag for child in ast.iter_child_nodes(node) for flag in flags_in(child)]


def test_the_scan_finds_flags():
    source = 'f"Pass --force {x}."; spelt("--no-given", "--all"); Control(["--models=0"])'
    assert flags_in(ast.parse(source)) == ["--force", "--all"]


def test_no_message_of_the_library_names_a_flag_to_a_python_user():
    library = (file for file in TREES if not file.startswith(("cli/", "text/messages.py")))
    assert {file: flags for file in library if (flags := flags_in(TREES[file]))} == {}


def test_no_class_name_means_two_things():
    homes = defaultdict(list)
    for file, tree in TREES.items():
        for node in ast.walk(tree):
            if isinstance(node, ast.ClassDef):
                homes[node.name].append(file)
    assert {name: files for name, files in homes.items() if len(files) > 1} == {}


def plain_groups_repeated_possessively(line):
    found, openings = [], []
    for token in re.finditer(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|\((?:\?>)?|\)(?:[*+?]\+)?", line):
        if token[0].startswith("("):
            openings.append(token[0])
        elif token[0].startswith(")"):
            is_atomic = bool(openings) and openings.pop() == "(?>"
            if token[0] != ")" and not is_atomic:
                found.append(token[0])
    return found


def test_a_group_that_repeats_possessively_is_atomic():
    """Otherwise Python before 3.11.5, such as Debian 12's, keeps what a failed repeat has read."""
    assert plain_groups_repeated_possessively(r"(?>a[)]\)(?:bc)++)*+(?:d)*") == [")++"]
    lines = (line for file in TREES for line in (PACKAGE / file).read_text("utf-8").splitlines())
    assert list(filter(plain_groups_repeated_possessively, lines)) == []
