"""When `estimate` adjusts for the more precise set. No rule reads how well a column predicts."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from ..data.columns import Column
from ..data.study import Study
from ..errors import DataError
from ..model.query import resolve
from ..model.witness import Witness
from ..recovery.precision import changes_note, may_gain, more_precise, not_taken, why_no_step
from ..text.messages import Note, spelt
from ..text.names import listed
from .analysis import Analysis
from .estimators import estimate_from
from .groups import settle_labels
from .outcome import is_measurement
from .results.values import Estimate

PEOPLE_FOR_A_TERM = 10
"""In the smallest exposure group, and at the rarer level of a yes/no outcome."""
FEWEST_PEOPLE = 20
_FEWEST_WITH_A_LABEL = 5


def estimate_precisely(analysis: Analysis, precise: bool | None) -> tuple[Estimate, Analysis]:
    """The estimate, and what it was made from: the minimal set, wherever the other fails."""
    why = _why_not(analysis, precise)
    for table_may_grow in () if why else (True, False):
        try:
            if (wider := _with_precise_set(analysis, precise, table_may_grow)) is None:
                break
            return estimate_from(wider), wider
        except _WithheldError as error:
            analysis = _noted(analysis, not_taken(str(error)))
            break
        except DataError:
            if not (table_may_grow and _table_is_exact(analysis, precise)):
                analysis = _noted(analysis, not_taken("the data cannot support it"))
                break
    if why and precise:
        analysis = _noted(analysis, not_taken(why))
    return estimate_from(analysis), analysis


class _WithheldError(Exception):
    """The graph has a more precise set, which these data are not fit for."""


def _noted(analysis: Analysis, *notes: Note) -> Analysis:
    formula = analysis.formula
    return replace(analysis, formula=replace(formula, notes=formula.notes + notes))


def _why_not(analysis: Analysis, precise: bool | None) -> str | None:
    settings = analysis.settings
    if settings.has_formula:
        return "your own formula names the covariates"
    if settings.trim:
        return "it would change who is trimmed"
    if not precise and (precise is not None or settings.method not in ("auto", "doubly-robust")):
        return "it was not asked for"
    if analysis.times:
        return "censoring is allowed for only by the variables that the formula reads"
    if analysis.formula.missing:
        return "the missing values are allowed for only in the variables that the formula reads"
    return why_no_step(analysis.formula.witness)


def _table_is_exact(analysis: Analysis, precise: bool | None) -> bool:
    """Unasked, an estimate does not come to rest on a population table that it could do without."""
    study, formula = analysis.study, analysis.formula
    if study.margins or any(note.kind == "one-margin" for note in formula.notes):
        return False
    if not formula.query.external or not (precise or formula.witness.external):
        return False
    try:
        names = formula.witness.external or formula.query.external[:1]
        return study.is_cohort or replace(study).population(names).kind == "exact"
    except DataError:
        return False


def _with_precise_set(
    analysis: Analysis, precise: bool | None, table_may_grow: bool
) -> Analysis | None:
    """None if the graph has nothing to gain."""
    formula, old, settings = analysis.formula, analysis.formula.witness, analysis.settings
    # A copy, as a study remembers what it last read, and has told the user of.
    study, problem = replace(analysis.study), resolve(analysis.study.graph, formula.query)
    is_exact = table_may_grow and _table_is_exact(analysis, precise)
    if not may_gain(problem, old, is_exact):
        return None
    terms, unfit, labels = dict.fromkeys(old.z, 0), list[str](), list[Note]()
    while True:
        new = more_precise(problem, old, is_exact, settings.deadline)
        if not (unread := [name for name in new.z if name not in terms]):
            lacking = [n for n in new.t if n not in old.t and not _is_known_for_all(study, n)]
            if not lacking:
                break
            table = tuple(name for name in problem.external or () if name not in lacking)
            problem = problem.replace(external=table)
        for name in unread:
            settings.deadline.check()
            terms[name], notes = _terms_of(study, name, analysis)
            labels += notes
            unfit += [name] * (not terms[name])
        problem = problem.replace(covariates=problem.covariates.difference(unfit))
    flaws = "missing values, doubtful codes, a single value or too many labels"
    if new == old or (study.margins and new.t != old.t):
        if unfit:
            raise _WithheldError(f"it needs {listed(unfit, 8)}, with {flaws}")
        return None
    if not precise and not _is_affordable(study, old, sum(terms[name] for name in new.z)):
        return None
    notes = (changes_note(old, new), *(n for n in labels if n.fields["column"] in new.z))
    if unfit:
        words = f"Not added for precision, because of {flaws}: {listed(unfit, 8)}."
        notes += (Note("not-precise", words),)
    result = replace(formula.result, witness=new, reason=new.reason)
    return _noted(replace(analysis, formula=replace(formula, witness=new, result=result)), *notes)


def _terms_of(study: Study, name: str, analysis: Analysis) -> tuple[int, tuple[Note, ...]]:
    """How many terms a column adds to a model, which is 0 if it is not fit to be added."""
    if not study.recorded(name)[study.selected].all():
        return 0, ()
    witness = analysis.formula.witness
    try:
        notes = settle_labels(study, [name], witness.exposure + witness.outcome, analysis.settings)
        sample = study.sample([name])
    except DataError:
        return 0, ()
    column = sample.columns[name]
    if not _is_clean(column):
        return 0, ()
    levels = len(column.levels)
    if column.is_continuous:
        return 1, notes
    is_sparse = sample.kind != "exact" and sample.counts.sum() < _FEWEST_WITH_A_LABEL * levels
    return (0 if is_sparse else levels - 1), notes


def _is_clean(column: Column) -> bool:
    return len(column.levels) > 1 and not column.suspect_codes and column.stray_text is None


def _is_known_for_all(study: Study, name: str) -> bool:
    if study.table and study.table.is_missing(name).any():
        return False
    # One value in all the unselected may be a code for a missing value.
    if study.is_cohort and (
        not study.recorded(name)[study.lost].all()
        or len(pd.unique(study.sheet.codes(name)[study.lost])) < 2
    ):
        return False
    try:
        return _is_clean(study.population([name]).columns[name])
    except DataError:
        return False


def _is_affordable(study: Study, witness: Witness, terms: int) -> bool:
    """False where the question of precision does not arise: for proportions, and for doses."""
    sample = study.sample([*witness.exposure, *witness.outcome, *witness.given])
    if sample.kind == "exact" or any(sample.columns[x].is_continuous for x in witness.exposure):
        return False

    def sizes() -> Iterator[float]:
        yield sample.groups([*witness.exposure, *witness.given]).sum(sample.counts).min()
        if not is_measurement(sample.columns[witness.outcome[0]]):
            yield sample.groups(witness.outcome).sum(sample.counts).min()
        if cluster := study.survey.cluster:
            yield len(pd.unique(study.sheet.codes(cluster)[study.selected])) / 2

    if terms and min(sizes()) < max(FEWEST_PEOPLE, PEOPLE_FOR_A_TERM * terms):
        raise _WithheldError(
            f"the sample is small for {terms:,} further term{'s' * (terms > 1)}. To use it all "
            f"the same, pass {spelt('--precise', 'precise=True')}"
        )
    return True
