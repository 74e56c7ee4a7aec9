"""The handwritten rules of `asp_rules/`, as text."""

import posixpath
import re
from functools import cache
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the rules inside the package; a clone has them beside it.
FOLDER = _PACKAGE / "rules" if (_PACKAGE / "rules").is_dir() else _PACKAGE.parent / "asp_rules"
_INCLUDE = re.compile(r'^#include "([\w./]+)\.lp"\.\n', re.MULTILINE)
_COMMENT = re.compile(r"%.*")


@cache
def rule_file(name: str) -> str:
    return (FOLDER / f"{name}.lp").read_text(encoding="utf-8")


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
