"""Undeclared missing-value codes, such as 999 or -1, which must not be taken for real values."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...errors import DataError
from ...files.numbers import readings
from ...text.messages import Note
from ...text.names import in_words, listed
from ..cells import Cells
from ..codebook import codes_option
from ..coding import missing_code_advice
from ..columns import MOST_NUMERIC_CATEGORIES, TRUTH, Column, Floats, Mask, level_key, read_numbers
from ..na_strings import are_scale_of_signs, is_sign
from ..sheets import Sheet

_NINES = [10**digits - 1 for digits in range(2, 10)]
_LARGE = [
    *_NINES,
    *(nines - less for nines in _NINES for less in (1, 2)),
    *(nines // 9 * digit for nines in _NINES for digit in (7, 8)),
    *(99.9, 99.99, 999.9, 999.99, 9999.9, 9999.99),
]
_CODES = np.array([*_LARGE, *(-code for code in _LARGE), *range(-9, 0)])
_DIGITS = (7, 8, 9)
_PLACEHOLDER_DATES = np.array(
    [
        *("0001-01-01", "1582-10-14", "1800-01-01", "1899-12-30", "1899-12-31", "1900-01-01"),
        *("1960-01-01", "1970-01-01", "2099-12-31", "2999-12-31", "9999-01-01", "9999-12-31"),
    ],
    dtype="datetime64[D]",
).astype(float)
"""The days from which programs count, and the last that they can write."""
_WORDS = re.compile(
    r"\W*(unk(nown)?|missing|refused|declined|no (answer|data)|dk|"
    r"not (known|stated|recorded|reported|answered|available|specified)|"
    r"do(n['’]?t| not) know|prefer not to (say|answer))\W*",
    re.IGNORECASE,
)
_INITIALS = re.compile(r"n\W*[rkds]\W*|(\w\. ?){2}", re.IGNORECASE)
_NEIGHBOURS = 5
_HEAP = 6
"""Heaping: so many people at one value, and nobody beside it, are no accident of sampling."""
_MANY = 1 / 5
"""A greater share of the people than missing-value codes usually hold."""
_LOPSIDED = 5
"""A scale with negative values seldom reaches so many times further above 0 than below."""


def check_missing_codes(
    sheet: Sheet, cells: Cells, name: str, *, is_outcome: bool
) -> tuple[Column, tuple[Note, ...]]:
    """Refuse what is clearly such a code and note what may be, unless it is declared real."""
    column = cells.columns[name]
    counts = np.bincount(column.codes, cells.counts, len(column.levels)).astype(float)
    if counts.sum() < 1.5:  # proportions
        counts = counts * 1000
    clear, possible = _suspect_levels(column, counts)
    # A rare third value would turn the risk of a yes/no outcome into a mean.
    has_third_value = is_outcome and np.array_equal(column.levels, [-1, 0, 1])
    if has_third_value and counts[0] < counts.sum() * _MANY / 2:
        clear = possible
    for suspect in (clear, possible):
        found = map(column.written, column.levels[suspect].tolist())
        if not (codes := [code for code in found if not sheet.is_declared_real(column.name, code)]):
            continue
        words = _in_words(sheet, cells, column, codes, column.levels[~suspect])
        if suspect is clear:
            raise DataError(words)
        words = f"Kept as a real value: {words}"
        note = Note("doubtful-codes", words, column=name, values=tuple(codes))
        return replace(column, suspect_codes=tuple(codes)), (note,)
    return column, ()


def _in_words(
    sheet: Sheet, cells: Cells, column: Column, codes: list[str], rest: NDArray[Any]
) -> str:
    name, first = column.name, codes[0]
    if column.is_numeric and len(rest) > MOST_NUMERIC_CATEGORIES:
        others = f"run from {column.rounded(rest[0], 6)} to {column.rounded(rest[-1], 6)}"
    else:
        others = f"are {listed(map(column.written, rest.tolist()), most=8) or 'none'}"
    words = f"{name!r} in {sheet.name} has {in_words(codes)}, which may be a missing-value code: "
    words += f"its other values {others}."
    if not column.is_numeric and not readings(first):
        row = sheet.row(cells.rows[np.argmax(column.codes == column.labels.index(first))])
        if column.stray_text is not None:
            return (
                f"{name!r} would be a numeric column, but {row} has {first!r}. Write a number "
                f"there or, if it means missing, pass {codes_option('missing', name, codes)}."
            )
        words += f" If it is a typing error, correct it: {name!r} is {first!r} in {row}."
    return f"{words} {missing_code_advice(name, codes)}"


def _suspect_levels(column: Column, counts: Floats) -> tuple[Mask, Mask]:
    if column.unit:
        is_code = np.isin(column.levels, _PLACEHOLDER_DATES) & (column.unit == "date")
        clear, possible = (_beyond(column.levels, counts, is_code, heap) for heap in (_HEAP, 1))
        return clear, possible
    if column.is_numeric:
        return suspect_numbers(column.levels, counts)
    texts = [column.value_codes.get(text, text) for text in column.levels.tolist()]
    clear, possible = _suspect_labels(column)
    # Among many labels, such as those of matched sets, 99 is one like any other.
    if len(texts) <= 2 * MOST_NUMERIC_CATEGORIES:
        numbers = read_numbers(texts, ".")
        if not np.isnan(numbers).any():
            values, at = np.unique(numbers, return_inverse=True)
            by_number = suspect_numbers(values, np.bincount(at, counts).astype(float))
            clear, possible = clear | by_number[0][at], possible | by_number[1][at]
    return clear, possible


def _suspect_labels(column: Column) -> tuple[Mask, Mask]:
    """Words for a missing value, and text that is not of a kind with the other labels."""
    texts: list[str] = column.levels.tolist()
    clear = np.array([bool(_WORDS.fullmatch(text)) for text in texts])
    odd = np.array([not text[:1].isdigit() and not re.search(r"\d", text) for text in texts])
    possible = np.zeros(len(texts), dtype=bool)
    if len(texts) < 3 or (len(texts) > 2 * MOST_NUMERIC_CATEGORIES and not odd.any()):
        return clear, possible
    signs, others = ([text for text in texts if is_sign(text) == kind] for kind in (True, False))
    if len(texts) <= MOST_NUMERIC_CATEGORIES:  # among many, ND is North Dakota
        possible |= [bool(_INITIALS.fullmatch(text)) for text in texts]
    if not are_scale_of_signs(signs, others):
        possible |= np.isin(column.levels, signs)
    is_answer = np.array([text.casefold() in TRUTH for text in texts])
    if len({TRUTH[level_key(text)] for text in column.levels[is_answer]}) == 2:
        # Beside yes and no, whatever the language. Beside 0 and 1, 2 and 2+ are counts.
        possible |= ~is_answer & [not re.fullmatch(r"\W*[2-9]\d*\b.*", text) for text in texts]
    is_number = np.array(
        [not word and bool(readings(t)) for t, word in zip(texts, odd, strict=True)]
    )
    if is_number.sum() >= max(2, odd.sum(), (~odd).sum() - 2):
        stray = odd & [text not in column.value_codes for text in texts]
        # Those who call the numbers labels may well have other labels.
        if column.declared:
            return clear, possible | stray
        clear |= stray
    return clear, possible


def suspect_numbers(values: Floats, counts: Floats) -> tuple[Mask, Mask]:
    """Of sorted values with these counts: the clear codes, and those with the possible ones."""
    clear = _suspects(values, counts, _HEAP)
    possible = clear | _suspects(values, counts, 1) | _piled_at_top(values, counts)
    # Some files have 0 for a blood pressure that nobody took.
    if len(values) > MOST_NUMERIC_CATEGORIES and values[0] == 0:
        possible[0] |= values[1] > max((values[-1] - values[1]) / 5, 5 * (values[2] - values[1]))
    if clear.any():
        clear &= ~_below_zero_on_a_scale(values, counts)
    return clear, possible


def _suspects(values: Floats, counts: Floats, heap: int) -> Mask:
    """Those that stand out, if `heap` people at a value are enough for that."""
    is_code = _among(values, _CODES)
    plain = values[~is_code & ~_among(values, _DIGITS)]
    if plain[:3].tolist() in ([0, 1], [1, 2]) and values.tolist() != [-2, -1, 1, 2]:
        return ~np.isin(values, plain)
    if len(plain) < 2:
        return np.zeros(len(values), dtype=bool)
    suspect = _beyond(values, counts, is_code, heap) | _spikes(values, counts, is_code)
    kept = ~suspect if suspect.any() else slice(None)
    rest = values[kept], counts[kept], min(heap + 1, _HEAP)
    suspect[kept] = _negatives(*rest) | _digits(*rest)
    return suspect


def _among(values: Floats, codes: Any) -> Mask:
    """Like `np.isin`, for sorted values, of which there may be millions."""
    found = np.zeros(len(values), dtype=bool)
    first, end = (np.searchsorted(values, codes, side) for side in ("left", "right"))
    found[first[first < end]] = True
    return found


def _below_zero_on_a_scale(values: Floats, counts: Floats) -> Mask:
    """Negative values that may well be part of the scale, as in -1, 0 and 1, or in -5 to 4."""
    below: Mask = (values < 0) & (values >= -5)
    scale = values[(values >= -5) & ~np.isin(values, _LARGE)]
    if not below.any() or (scale % 1).any() or not 0 <= scale[-1] < -_LOPSIDED * scale[0]:
        return np.zeros_like(below)
    is_unbroken = len(scale) == scale[-1] - scale[0] + 1
    is_yes_no = scale[-1] == 1 and scale[0] < -1
    are_many = 0 in scale and counts[below].sum() > _MANY * counts.sum()
    return below & bool(are_many or (is_unbroken and not is_yes_no))


def _piled_at_top(values: Floats, counts: Floats) -> Mask:
    """A last value such as 99 that far more hold than the ones before it: a code, or top-coding."""
    piled = np.zeros(len(values), dtype=bool)
    if len(values) > MOST_NUMERIC_CATEGORIES and values[-1] in _LARGE:
        piled[-1] = counts[-1] > 2 * max(counts[-1 - _NEIGHBOURS : -1].mean(), 1)
    return piled


def _beyond(values: Floats, counts: Floats, is_code: Mask, heap: int) -> Mask:
    """Codes beyond a gap at either end."""
    if np.count_nonzero(~is_code) < 2:
        return np.zeros_like(is_code)
    # A lone -3 under a change of score is its tail.
    under = _above(-values[::-1], counts[::-1], is_code[::-1], min(heap + 1, _HEAP))[::-1]
    return _above(values, counts, is_code, heap) | under


def _above(values: Floats, counts: Floats, is_code: Mask, heap: int) -> Mask:
    suspect = np.zeros(len(values), dtype=bool)
    for at in range(len(values) - is_code[::-1].argmin(), len(values)):
        gap, last = values[at] - values[at - 1], values[:at][-_NEIGHBOURS:]
        spread = values[at - 1] - values[0]
        is_heap = gap > max(2.5 * np.diff(last).max(), spread / 20) and counts[at:].max() >= heap
        if is_heap or gap > 2 * spread:
            suspect[at:] = True
            break
    return suspect


def _spikes(values: Floats, counts: Floats, is_code: Mask) -> Mask:
    """Codes within the range of a measurement that hold far more people than their neighbours."""
    suspect = np.zeros(len(values), dtype=bool)
    if len(values) <= MOST_NUMERIC_CATEGORIES:
        return suspect
    for at in np.flatnonzero(is_code[1:-1] & (counts[1:-1] >= _HEAP)) + 1:
        # People round to whole numbers, so those on either side count as neighbours.
        near = np.isin(values, [values[at] - 1, values[at] + 1, -values[at]])
        near[max(at - _NEIGHBOURS, 0) : at + _NEIGHBOURS + 1] = True
        usual = counts[near & ~is_code & (values != 0)].max(initial=1)
        suspect[at] = counts[at] > 5 * usual
    return suspect


def _negatives(values: Floats, counts: Floats, heap: int) -> Mask:
    """A few negative codes under a scale that starts at 0 or above, and are not its tail."""
    below: Mask = values < 0
    count = np.count_nonzero(below)
    codes, sizes, rest = values[:count], counts[:count], values[count:]
    if not 0 < len(codes) <= 5 or len(rest) < 2 or not np.isin(codes, _CODES).all():
        return np.zeros_like(below)
    if np.array_equal(-codes[::-1], rest[rest > 0]):  # a scale such as -2 to 2
        return np.zeros_like(below)
    is_unbroken = rest[0] == 0 and codes[0] == -len(codes) and not (rest % 1).any()
    if is_unbroken:
        # A real tail thins out.
        is_suspect = sizes[0] >= max(heap, sizes[-1] / 2)
    else:
        is_after_gap = np.diff(np.append(codes, rest[0])) > 1
        is_apart = rest[0] > 5 * np.diff(rest[:_NEIGHBOURS]).max()
        is_heap = (sizes[is_after_gap | (rest % 1).any()] >= heap).any()
        is_suspect = is_heap or is_apart
    return below & bool(is_suspect)


def _digits(values: Floats, counts: Floats, heap: int) -> Mask:
    """7, 8 or 9 after a gap, above a short run of whole numbers such as 1 to 5."""
    if not len(values) or values[-1] not in _DIGITS:
        return np.zeros(len(values), dtype=bool)
    scale = values[values >= 0]
    run = np.count_nonzero(scale == scale[:1] + np.arange(len(scale))) if len(scale) else 0
    if run < 3 or scale[0] not in (0, 1):
        return np.zeros(len(values), dtype=bool)
    beyond: Mask = values > scale[run - 1]
    is_coded = np.isin(values[beyond], _DIGITS).all() and values[-1] > 7  # 7 alone: days a week
    return beyond & (is_coded and counts[beyond].max(initial=0) >= heap)
