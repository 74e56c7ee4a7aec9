"""An outline as a fragment of HTML, for a notebook."""

from html import escape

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

_COLOURS = {"yes": "#1a7f37", "maybe": "#9a6700", "no": "#cf222e"}
_CELL = 'style="text-align:left;vertical-align:top"'


def as_html(outline: Outline) -> str:
    return f"<div>{''.join(map(_html, outline))}</div>"


def _html(block: Block) -> str:
    match block:
        case str() | Formula():
            return f"<p>{_inline(block)}</p>" if block else ""
        case Verbatim(text):
            return _html(text)
        case Lines(each):
            return _html("\n".join(each))
        case Rows(rows):
            lines = (_cell("th", label) + _cell("td", content) for label, content in rows)
            return _table(list(lines))
        case Table(header, rows):
            body = ("".join(_cell("td", cell) for cell in row) for row in rows)
            return _table(["".join(_cell("th", cell) for cell in header), *body])
        case Section(heading, blocks, tone):
            return (
                f'<div style="border-left:4px solid {_COLOURS[tone]};padding-left:1em">'
                f"<p><strong>{_inline(heading)}</strong></p>{''.join(map(_html, blocks))}</div>"
            )
        case Chapter(heading, blocks):
            return f"<h3>{_inline(heading)}</h3>{as_html(blocks)}"
        case Illustration(svg, caption):
            return svg + _html(caption)


def _table(rows: list[str]) -> str:
    return f"<table>{''.join(f'<tr>{row}</tr>' for row in rows)}</table>" if rows else ""


def _cell(tag: str, content: str | Formula) -> str:
    return f"<{tag} {_CELL}>{_inline(content)}</{tag}>"


def _inline(content: str | Formula) -> str:
    if isinstance(content, Formula):
        return f"$${escape(content.typeset.latex)}$$<small>{_inline(content.legend)}</small>"
    # MathJax skips these classes. Jupyter's own pass does not, but pairs no $ across elements.
    words = escape(content).replace("$", "<span>$</span>").replace("\n", "<br>")
    return f'<span class="tex2jax_ignore mathjax_ignore">{words}</span>'
