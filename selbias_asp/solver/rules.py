"""The handwritten rules of `asp_rules/`, as text."""

import os
import posixpath
import re
from functools import cache

# Not pathlib, which takes as long to load as a small graph does to solve.
_PACKAGE = os.path.dirname(os.path.dirname(os.path.realpath(__file__)))
# A wheel carries the rules inside the package; a clone has them beside it.
_IN_WHEEL, _IN_CLONE = f"{_PACKAGE}/rules", f"{os.path.dirname(_PACKAGE)}/asp_rules"
FOLDER = _IN_WHEEL if os.path.isdir(_IN_WHEEL) else _IN_CLONE
_INCLUDE = re.compile(r'^#include "([\w./]+)\.lp"\.\n', re.MULTILINE)
_COMMENT = re.compile(r"%.*")


@cache
def rule_file(name: str) -> str:
    with open(f"{FOLDER}/{name}.lp", encoding="utf-8") as file:
        return file.read()


@cache
def rules_text(*names: str) -> str:
    """The named files and those that they include, each once, as one standalone program."""
    texts: dict[str, str] = {}
    pending = list(names)
    while pending:
        name = pending.pop(0)
        if name not in texts:
            texts[name] = _INCLUDE.sub("", rule_file(name))
            for included in _INCLUDE.findall(rule_file(name)):
                pending.append(posixpath.normpath(f"{name}/../{included}"))
    return "\n".join(f"% ---- {name}.lp\n{text}" for name, text in texts.items())


@cache
def without_comments(rules: str) -> str:
    """They cost a twentieth of the time that a small program takes."""
    return _COMMENT.sub("", rules)
