"""The one grammar of numbers in data, populations and costs. Uses only the standard library.

>>> canonical_number("1.234,5", ","), canonical_number("1_11", ".")
('1234.5', None)
>>> readings("1,5"), readings("1,234")
(['1.5'], ['1234', '1.234'])
"""

import re
from collections.abc import Sequence

_GROUPING = str.maketrans(dict.fromkeys(" '’\u00a0\u202f"))
_SPACED = re.compile(r"[-+]?\d{1,3}([ '’\u00a0\u202f]\d{3})+([.,]\d*)?", re.ASCII)
_FORM = r"[-+]?(?=[{mark}]?\d)([1-9]\d{{0,2}}([{group}]\d{{3}})+|\d*)([{mark}]\d*)?([eE][-+]?\d+)?"
_THOUSANDS = {".": ",", ",": "."}
_FORMS = {
    mark: re.compile(_FORM.format(mark=mark, group=group), re.ASCII)
    for mark, group in _THOUSANDS.items()
}


def canonical_number(text: str, decimal: str = ".") -> str | None:
    """The number as Python writes it, given its decimal mark; None for any other text."""
    text = text.replace("−", "-")
    if _SPACED.fullmatch(text):
        text = text.translate(_GROUPING)
    if not _FORMS[decimal].fullmatch(text):
        return None
    return text.replace(_THOUSANDS[decimal], "").replace(",", ".")


def readings(text: str, separator: str = ",") -> list[str]:
    """What a text may mean if the decimal mark is unknown: no number, one, or two."""
    marks = ".," if may_have_decimal_commas([text], separator) else "."
    return list(dict.fromkeys(filter(None, (canonical_number(text, mark) for mark in marks))))


def may_have_decimal_commas(texts: Sequence[str], separator: str) -> bool:
    """Whether 1.234 could be above a thousand, in a file with this separator."""
    return separator == ";" or "," in "".join(texts)


def is_bare(text: str) -> bool:
    """Whether `float` and this grammar agree on the text, or on each of many joined together."""
    return text.isascii() and not text.encode().translate(None, b"0123456789+-.eE")
