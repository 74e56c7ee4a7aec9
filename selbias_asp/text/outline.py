"""What a value has to say, as blocks that `renderer` turns into text or HTML."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

Tone = Literal["yes", "maybe", "no"]


@dataclass(frozen=True)
class Formula:
    """Typeset in HTML. In text it stays on one line, so that it can be copied."""

    text: str
    latex: str
    legend: str = ""
    """Shown beneath it in HTML, where no closing line can explain the notation."""


@dataclass(frozen=True)
class Verbatim:
    """Text that is never folded, such as one item of a listing."""

    text: str


@dataclass(frozen=True)
class Lines:
    """Lines set close together, each folded with a hanging indent."""

    lines: Sequence[str]


@dataclass(frozen=True)
class Rows:
    """Labelled lines, as (label, content)."""

    rows: Sequence[tuple[str, str | Formula]]


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[str]]


@dataclass(frozen=True)
class Section:
    """A heading, with its blocks indented close beneath it. `tone` colours it in HTML."""

    heading: str
    blocks: Sequence["Block"]
    tone: Tone = "maybe"


@dataclass(frozen=True)
class Chapter:
    """A part of a long document, under a heading of its own."""

    heading: str
    blocks: Sequence["Block"]


@dataclass(frozen=True)
class Illustration:
    """An SVG element. Text has only its caption."""

    svg: str
    caption: str


Block = str | Formula | Verbatim | Lines | Rows | Table | Section | Chapter | Illustration
"""A string is a paragraph. Its line breaks are kept, and a line that starts with "- " hangs."""
Outline = Iterable[Block]
