"""Plots as the files that a verb saves."""

import io
import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import selbias_asp as sb

from ..errors import InputError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_FORMATS = ("png", "svg", "pdf")


def plotter(**paths: str | None) -> Callable[[Any], dict[str, bytes]]:
    """What makes a result's plots, by path. Each keyword is the function that draws one.

    A wrong name or a missing extra is refused now, before the work.
    """
    plots = {p: (getattr(sb, draw), _format(p)) for draw, p in paths.items() if p is not None}
    return lambda found: {p: plot_bytes(draw(found), kind) for p, (draw, kind) in plots.items()}


def _format(path: str) -> str:
    extension = os.path.splitext(path)[1][1:].lower()
    if extension not in _FORMATS:
        raise InputError(f"The plot's name must end in .png, .svg or .pdf, which {path} does not.")
    return extension


def plot_bytes(figure: "Figure", file_format: str) -> bytes:
    picture = io.BytesIO()
    figure.savefig(picture, format=file_format, dpi=200)
    return picture.getvalue()
