"""Further terms for a model that is read at single values of an exposure.

An average over the population forgives a rough curve, and a single point does not. So the curve
in the exposure gets more terms than a best fit would, and its error is variance rather than bias.
"""

from collections.abc import Sequence

from ...data.columns import Column, Floats, label
from ...text.names import shown
from ..results.model_text import threshold_text
from .terms import (
    MOST_DESIGN_CELLS,
    Term,
    curve_term,
    interactions,
    plain_values,
    product_name,
    spline,
)

_EVENTS_FOR_A_TERM = 4
_MOST_CURVE_TERMS, _MOST_TERMS = 24, 80
_HEAP = 0.1
"""The share of people at the least value, such as never-smokers, that earns it a term."""


def dose_terms(
    usual: list[Term], columns: Sequence[Column], events: float, people: Floats
) -> list[Term]:
    """`columns` are the exposure, and then its confounders."""
    dose, *others = (
        column for at, column in enumerate(columns) if len(column.levels) > 1 or not at
    )
    name, room = shown(dose.name), min(events / _EVENTS_FOR_A_TERM, _MOST_TERMS)
    room = min(room, MOST_DESIGN_CELLS / 4 / len(people))
    curve = spline(dose, people, int(max(2, min(2.7 * events**0.3, room / 2, _MOST_CURVE_TERMS))))
    terms = [curve_term(dose, curve)]
    if people[dose.codes == 0].sum() > _HEAP * people.sum():
        terms.append(
            Term(
                threshold_text(dose.name, label(dose.levels[0])),
                (dose.codes[:, None] > 0).astype(float),
            )
        )
    plain = {column: plain_values(column, people) for column in (dose, *others)}
    # A natural spline is straight in its tails, where a square follows what it leaves over.
    wanted = [
        Term(f"{shown(column.name)}²", values**2)
        for column, values in plain.items()
        if column.is_continuous
    ]
    wanted += [
        Term(product_name([dose, each]), interactions(plain[dose], plain[each])) for each in others
    ]
    room -= sum(term.width for term in terms) + sum(plain[each].shape[1] for each in others)
    for term in wanted:
        if term.width <= room:
            terms.append(term)
            room -= term.width
    bends = spline(dose, people, 3)
    for each in others:
        if (width := 3 * plain[each].shape[1]) <= room / 2:
            terms.append(
                Term(f"spline({name}, 3):{shown(each.name)}", interactions(bends, plain[each]))
            )
            room -= width
    names = {name, *(term.name for term in terms)}
    return terms + [term for term in usual if term.name not in names and term.curve_in != dose.name]
