"""A table of an outline, as LaTeX."""

import re
from collections.abc import Sequence

from pylatexenc.latexencode import unicode_to_latex

from .outline import Table

_MOST_ROWS_ON_A_PAGE = 35
_LETTERS_ACROSS = 70
_GAP = 3.5
"""The room between two columns, in letters, and one to spare for wide ones."""
# The library leaves these as they are, and TeX would print something else, or stop.
_MISREAD = {"|": r"\textbar{}", "[": "{[}", "*": "{*}", "`": r"\textasciigrave{}"}


def latex_table(table: Table, title: str = "") -> str:
    r"""A tabular for the package booktabs; past a page's length, a longtable.

    >>> print(latex_table(Table(["Income", "Γ"], [["$10k", "5%"]])))
    \begin{tabular}{ll}
    \toprule
    Income & \ensuremath{\Gamma} \\
    \midrule
    \$10k & 5\% \\
    \bottomrule
    \end{tabular}
    """
    is_long = len(table.rows) > _MOST_ROWS_ON_A_PAGE
    environment, columns = "longtable" if is_long else "tabular", _columns(table)
    header, *rows = (_row(row, "p" in columns) for row in (table.header, *table.rows))
    lines = [
        f"% {' '.join(title.split())}" if title else "",
        rf"\begin{{{environment}}}{{{columns}}}",
        r"\toprule",
        header,
        r"\midrule\endhead" if is_long else r"\midrule",
        *rows,
        r"\bottomrule",
        rf"\end{{{environment}}}",
    ]
    return "\n".join(filter(None, lines))


def _columns(table: Table) -> str:
    """Natural widths if they fit a line. Otherwise each has its longest word, and a share more."""
    columns = list(zip(table.header, *table.rows, strict=True))
    wanted = [max(map(len, cells)) + _GAP for cells in columns]
    if sum(wanted) <= _LETTERS_ACROSS:
        return "l" * len(columns)
    least = [max(map(len, " ".join(cells).split()), default=0) + _GAP for cells in columns]
    spare = max(0, _LETTERS_ACROSS - sum(least)) / max(1, sum(wanted) - sum(least))
    widths = [low + spare * (high - low) for low, high in zip(least, wanted, strict=True)]
    return "".join(
        rf"p{{\dimexpr{int(1000 * width / sum(widths)) / 1000}\linewidth-2\tabcolsep}}"
        for width in widths
    )


def _row(cells: Sequence[str], is_folded: bool) -> str:
    line = " & ".join((r"\raggedright " if is_folded else "") + _text(cell) for cell in cells)
    return line + (r" \tabularnewline" if is_folded else r" \\")


def _text(text: str) -> str:
    def written(letter: str) -> str:
        if letter in _MISREAD:
            return _MISREAD[letter]
        # Scripts past Greek are for the document's own fonts.
        return (
            letter
            if letter.isalpha() and letter >= "\u0400"
            else unicode_to_latex(letter, unknown_char_warning=False)
        )

    return re.sub("-(?=-)", "-{}", "".join(map(written, " ".join(text.split()))))
