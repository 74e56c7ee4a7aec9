"""What a page may show of the data: nothing that points at one person's row."""

import math
from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise
from typing import TYPE_CHECKING

from ..model.implications import Implications
from ..text.messages import Note
from ..text.names import listed
from .findings import Computed

if TYPE_CHECKING:
    from ..estimation.results.parts import Stratum
    from ..estimation.results.values import Estimate
    from ..estimation.sensitivity.values import Sensitivity

FEWEST_SHOWN = 5

# A kind of note that is in neither table is withheld, so that a new one cannot leak.
_QUOTING_NOTHING = frozenset(
    """bad-fit continuous-exposure deficient-rank discordant-sets followed-up full-rank good-fit
    graph-tests-cut-short ignorable level-by-level lost-outcomes-unused lost-outcomes-used
    lost-rows-counted margin-unused margins-assumed matched-sets no-column not-compared
    not-stratified one-margin population-census population-cohort population-survey
    population-unused proportions selection-probability-unused single-unit-strata survey-design
    thin-strata too-few truncated unit-too-large unmeasured varies-within-sets wasteful-strata
    too-thin-to-pool weighted-table zero-cells zero-odds-ratio sensitivity""".split()  # noqa: SIM905
)
_WITHOUT_QUOTES = {
    "absent-from-population": (
        "{strata:,} of the sample's strata are not in the population table, and get no weight."
    ),
    "all-selected": "In the best fit, everyone in some part of the cohort was selected.",
    "blank-rows": (
        "Left out {rows:,} of {of:,} rows for blanks in {names}. That is a further selection, "
        "which the graph does not describe."
    ),
    "levels-averaged": "The formula holds at several levels of a variable, and they are averaged.",
    "margins-reconciled": "The margins differ by rounding or by chance, and not all can be met.",
    "on-boundary": (
        "The system has no solution in probabilities. Rely on the intervals, not the point "
        "estimates."
    ),
    "strata-lack-a-cell": "{strata:,} of the strata have no comparison.",
    "strata-lack-an-arm": "{strata:,} of the strata have nobody exposed or nobody unexposed.",
    "too-large": "The test is too large to run.",
    "uninformative-strata": "{strata:,} of the strata add nothing to the odds ratio.",
    "unreadable": "Its columns could not be read.",
}
_WITHHELD = "A note ({kind}) may quote the data, so it is not shown. The analysis has it in full."


def shareable(found: Computed) -> Computed:
    """The same figures, without small strata, and with no note that quotes a row or a cell."""
    return replace(
        found,
        estimate=found.estimate and _estimate(found.estimate, found),
        refusal=found.refusal and replace(found.refusal, notes=_notes(found.refusal.notes)),
        implications=_implications(found.implications),
        sensitivity=found.sensitivity and _sensitivity(found.sensitivity),
    )


def _notes(notes: Iterable[Note]) -> tuple[Note, ...]:
    return tuple(map(_note, notes))


def _note(note: Note) -> Note:
    if note.kind in _QUOTING_NOTHING:
        return note
    fields = {**note.fields, "kind": note.kind, "names": listed(note.fields.get("blanks", ()))}
    words = _WITHOUT_QUOTES.get(note.kind, _WITHHELD).format_map(fields)
    return Note(note.kind, words, **note.fields)


def _is_few(people: float | None) -> bool:
    return people is not None and 0 < people < FEWEST_SHOWN


def _small_strata(count: int) -> tuple[Note, ...]:
    words = f"Strata of fewer than {FEWEST_SHOWN} people are not shown here: {count:,} of them."
    return (Note("small-strata", words, strata=count),) if count else ()


def _without_cuts(found: "Estimate") -> "Estimate":
    """A model's threshold, as in ``[bmi > 27.31]``, is some person's own value."""
    from ..estimation.results.model_text import without_cuts

    if weighting := found.weighting:
        weighting = replace(weighting, models=tuple(map(without_cuts, weighting.models)))
    return replace(found, weighting=weighting, model=found.model and without_cuts(found.model))


def _with_rounded_doses(found: "Estimate", is_reference_stated: bool) -> "Estimate":
    """The points of a curve are quantiles, which `estimate` rounds too finely to hide anybody."""
    coding, points = found.exposure, found.by_level
    if not points or points[0].table or coding.reference is None:
        return found
    doses = [float(coding.reference), *(float(each.levels[0][1]) for each in points)]
    gap = min(high - low for low, high in pairwise(sorted(set(doses))))
    places = 1 - math.floor(math.log10(gap))
    reference, *labels = (f"{round(dose, max(places, 0)):.12g}" for dose in doses)
    reference = coding.reference if is_reference_stated else reference
    pairs = zip(points, labels, strict=True)
    by_level = tuple(replace(each, levels=((coding.column, label),)) for each, label in pairs)
    return replace(found, exposure=replace(coding, reference=reference), by_level=by_level)


def _estimate(found: "Estimate", computed: Computed) -> "Estimate":
    found = _with_rounded_doses(_without_cuts(found), computed.is_reference_stated)
    found = replace(
        found, notes=_notes(found.notes), implications=_implications(found.implications)
    )
    if found.size is None:
        # Proportions count nobody.
        return found
    if found.matched_on:
        pooled = (s for s in found.by_given if dict(s.levels).keys().isdisjoint(found.matched_on))
        found = replace(found, strata=(), by_given=tuple(pooled))
    small = [each for each in found.strata + found.by_given if _is_few(each.size)]
    strata, by_given = _kept(found.strata), _kept(found.by_given)
    by_level = tuple(each for each in found.by_level if not _has_a_small_level(each))
    notes = _small_strata(len(small) + len(found.by_level) - len(by_level))
    if _has_a_small_cell(strata + by_given):
        strata, by_given = (tuple(replace(s, table=None) for s in p) for p in (strata, by_given))
        words = f"The strata's 2×2 tables are not shown here, as a cell is below {FEWEST_SHOWN}."
        notes += (Note("small-cells", words),)
    if (balance := found.balance) is not None:
        from ..data.cells import describe

        balance = balance[~balance["given"].isin([describe(each.levels) for each in small])]
        pairs = zip(balance["variable"], balance["level"], strict=True)
        is_shown = [not pair[1] or pair in computed.common_levels for pair in pairs]
        if rare := is_shown.count(False):
            words = f"Balance is not shown for levels that fewer than {FEWEST_SHOWN} people have."
            balance, notes = balance.loc[is_shown], (*notes, Note("rare-levels", words, rows=rare))
    return replace(
        found,
        strata=strata,
        by_given=by_given,
        by_level=by_level,
        balance=balance,
        notes=found.notes + notes,
    )


def _kept(strata: Iterable["Stratum"]) -> tuple["Stratum", ...]:
    return tuple(each for each in strata if not _is_few(each.size))


def _has_a_small_cell(strata: Iterable["Stratum"]) -> bool:
    return any(_is_few(cell) for each in strata if each.levels for cell in each.table or ())


def _has_a_small_level(level: "Stratum") -> bool:
    """Whether few have this level of the exposure, or the reference that is printed with it."""
    cells = level.table or ()
    return _is_few(sum(cells[:2])) or _is_few(sum(cells[2:]))


def _implications(tests: Implications | None) -> Implications | None:
    if tests is None:
        return None
    each = tuple(replace(test, reason=test.reason and _note(test.reason)) for test in tests)
    return replace(tests, implications=each, notes=_notes(tests.notes))


def _sensitivity(found: "Sensitivity") -> "Sensitivity":
    kept = tuple(each for each in found.findings if not (each.levels and _is_few(each.size)))
    notes = _notes(found.notes) + _small_strata(len(found.findings) - len(kept))
    return replace(found, findings=kept, notes=notes)
