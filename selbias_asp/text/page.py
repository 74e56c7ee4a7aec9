"""An outline as a page that stands alone: no script, and nothing to fetch."""

import re
from collections.abc import Iterable
from html import escape
from importlib.resources import files

from .latex import latex_table
from .mathml import as_mathml
from .outline import (
    Block,
    Chapter,
    Formula,
    Illustration,
    Lines,
    Outline,
    Rows,
    Section,
    Table,
    Verbatim,
)

_POLICY = "default-src 'none'; style-src 'unsafe-inline'"
_LABEL = re.compile(r"^[A-Z][a-z ]{1,20}:(?= )")
_LONGEST_UNFOLDED = 28


def as_page(title: str, outline: Outline) -> str:
    """The blocks before the first chapter lead the page, above its contents."""
    blocks = list(outline)
    chapters = [block for block in blocks if isinstance(block, Chapter)]
    lead = blocks[: blocks.index(chapters[0])] if chapters else blocks
    links = (f'<a href="#{_anchor(each)}">{escape(each.heading)}</a>' for each in chapters)
    style = files(__package__).joinpath("page.css").read_text(encoding="utf-8")
    return f"""<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{_POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{escape(title)}</title>
<style>
{style}</style>
</head>
<body>
<header>
<h1>{escape(title)}</h1>
{_all(lead)}
<nav>{" ".join(links)}</nav>
</header>
<main>
{_all(blocks[len(lead) :])}
</main>
</body>
</html>
"""


def _all(blocks: Iterable[Block]) -> str:
    return "\n".join(filter(None, map(_element, blocks)))


def _element(block: Block) -> str:
    match block:
        case str():
            return f"<p>{_words(block)}</p>" if block else ""
        case Formula():
            return _words(block)
        case Verbatim(text):
            return f"<pre>{escape(text)}</pre>" if text.strip() else ""
        case Lines(lines):
            items = (_tag("li", _LABEL.sub(r"<b>\g<0></b>", _words(line))) for line in lines)
            return _tag("ul", "".join(items)) if lines else ""
        case Rows(rows):
            pairs = (_tag("dt", _words(label)) + _tag("dd", _words(to)) for label, to in rows)
            return _tag("dl", "".join(_tag("div", pair) for pair in pairs))
        case Table():
            return _table(block)
        case Section(heading, blocks, tone):
            return f'<div class="card {tone}"><h3>{_words(heading)}</h3>\n{_all(blocks)}</div>'
        case Chapter(heading, blocks):
            inner = f"<h2>{_words(heading)}</h2>\n{_all(blocks)}"
            return f'<section id="{_anchor(block)}">{inner}</section>'
        case Illustration(svg, caption):
            picture = f'<div class="wide" role="img" aria-label="{escape(caption)}">{svg}</div>'
            return _tag("figure", picture + _tag("figcaption", _words(caption)))


def _table(table: Table) -> str:
    head = _tag("thead", _tag("tr", "".join(_tag("th", _words(cell)) for cell in table.header)))
    body = _tag("tbody", "\n".join(_tag("tr", "".join(map(_cell, row))) for row in table.rows))
    return f'<div class="wide"><table>{head}{body}</table></div>{_source(latex_table(table))}'


def _cell(text: str) -> str:
    kind = ' class="whole"' if len(text) <= _LONGEST_UNFOLDED else ""
    return f"<td{kind}>{_words(text)}</td>"


def _words(content: str | Formula) -> str:
    if isinstance(content, Formula):
        latex = content.typeset.latex
        typeset = f'<div class="formula wide">{as_mathml(latex)}</div>'
        return typeset + _tag("small", _words(content.legend)) + _source(latex)
    return escape(content).replace("\n", "<br>")


def _source(latex: str) -> str:
    return _tag("details", _tag("summary", "LaTeX") + _tag("pre", escape(latex)))


def _anchor(chapter: Chapter) -> str:
    return "-".join(re.findall(r"\w+", chapter.heading.lower()))


def _tag(name: str, markup: str) -> str:
    return f"<{name}>{markup}</{name}>"
