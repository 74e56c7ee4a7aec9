"""Writes reference.md from the docstrings, whose examples the tests run.

python docs/make_reference.py
"""

import inspect
import re
from pathlib import Path

import selbias_asp as sb
from selbias_asp.data.arguments import DataArguments

PAGE = Path(__file__).with_name("reference.md")


def signature(name: str) -> str:
    """With defaults, but without types, which `help` shows."""
    whole = inspect.signature(getattr(sb, name))
    bare = [each.replace(annotation=each.empty) for each in whole.parameters.values()]
    return name + str(whole.replace(parameters=bare, return_annotation=whole.empty))


def markdown(docstring: str) -> str:
    prose, prompt, example = inspect.cleandoc(docstring).partition(">>>")
    # "name, other: meaning" is an argument or a field; its further lines are indented.
    prose = re.sub(
        r"^([a-z_]+(?:, [a-z_]+)*): ",
        lambda found: "- " + re.sub(r"(\w+)", r"`\1`", found[1]) + ": ",
        prose.strip(),
        flags=re.M,
    )
    prose = re.sub(r"(?<!\n)\n(?!\n|- ) *", " ", prose)
    return prose + (f"\n\n```pycon\n{prompt}{example}\n```" if example else "")


def page() -> str:
    groups: dict[str, list[str]] = {
        "Functions": [],
        "Graphs, queries and results": [],
        "Errors": [],
    }
    for name in sorted(dir(sb), key=str.lower):
        value = getattr(sb, name)
        is_error = isinstance(value, type) and issubclass(value, Exception)
        kind = "Graphs, queries and results" if isinstance(value, type) else "Functions"
        groups["Errors" if is_error else kind].append(name)
    shared = (sb.__doc__ or "").partition("\n\n")[2].partition(">>>")[0]
    parts = ["# Reference", "The docstrings of every public name, as `help` shows them."]
    for title, names in groups.items():
        parts.append(
            f"**{title}:** "
            + ", ".join(f"[{n}](#{heading(n).lower().replace(' ', '-')})" for n in names)
        )
    parts += ["## Shared arguments", markdown(shared), markdown(DataArguments.__doc__ or "")]
    for title, names in groups.items():
        parts.append(f"## {title}")
        for name in names:
            value = getattr(sb, name)
            parts.append(f"### {heading(name)}")
            if inspect.isfunction(value) or name in ("Query", "Constraints", "SelectionGraph"):
                parts.append(f"`{signature(name)}`")
            parts.append(markdown(value.__doc__))
    return "\n\n".join(parts) + "\n"


def heading(name: str) -> str:
    """`Bounds` and `bounds` would otherwise share an anchor."""
    return name if name.islower() else f"class {name}"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
