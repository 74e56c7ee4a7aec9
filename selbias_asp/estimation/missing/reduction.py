"""A study with missingness indicators, as an ordinary study of its weighted complete rows."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np

from ...data import design_weights
from ...data.groups import group_rows
from ...data.missingness_indicators import with_indicators
from ...data.numeric import counts_in
from ...data.study import CompleteCases, Study
from ...deadline import Deadline
from ...errors import DataError, InputError, QueryError
from ...model.groups import Among
from ...model.missing import Reduction, incomplete, indicators_of
from ...model.query import Query, resolve
from ...model.results import Result, Verdict
from ...model.witness import Route
from ...recovery import api
from ...text.messages import Note, option, spelt
from ...text.names import listed
from ..analysis import Analysis
from ..estimators import of_everyone, without_intervals
from ..groups import settle_labels
from ..means.risks import crude_measures
from ..models.formulas import formula_names
from ..planning import ChosenFormula, DataOffer, offer
from ..refusal import no_formula
from ..results.parts import MissingValues, Pattern
from ..results.values import Estimate
from ..settings import Settings
from ..unselected_outcomes import used_note
from .dropout import redrawing_advice, with_dropout_as_indicator
from .weights import MissingWeights, known_rows


def assuming_at_random(study: Study, query: Query) -> tuple[Study, tuple[Note, ...]]:
    """The study with an indicator for every incomplete variable, and what the new ones assume."""
    if study.complete_rows:
        at_random = spelt("--missing-at-random", "missing_at_random=True")
        raise InputError(
            f"{at_random} allows for the missing values that "
            f"{spelt('--complete-rows', 'complete_rows=True')} passes over. Keep one of them."
        )
    problem = resolve(study.graph, query, takes_indicators=True)
    usable = {*problem.covariates, *problem.exposure, *problem.outcome, *problem.varying}
    blank, complete = ([n for n in names if n in usable] for names in study.undrawn())
    if not blank:
        return study, ()
    causes = f"the fully recorded {listed(complete)}" if complete else "chance"
    words = (
        f"Whether {listed(blank)} {'are' if blank[1:] else 'is'} "
        f"missing depends only on {causes}, and not on any value that may itself be missing."
    )
    note = Note("missing-at-random", words, incomplete=tuple(blank), complete=tuple(complete))
    return replace(study, graph=with_indicators(study.graph, blank, complete)), (note,)


def reduce_study(
    study: Study, query: Query, settings: Settings, at_random: bool
) -> tuple[Study, ChosenFormula | None]:
    """Raises `NoFormulaError` if no formula turns the recorded values into the target."""
    advise = partial(_dropout_advice, study, query, at_random, settings.deadline)
    study, assumed = assuming_at_random(study, query) if at_random else (study, ())
    if not (study.graph.records or study.graph.follow_up):
        return study, None
    offered = offer(study, query)
    formula, reduction = _find_formula(study, offered, advise, settings.deadline)
    _require_incomplete_rows(study, reduction)
    _require_terms_read(study, reduction, settings)
    regressors = {
        name for each in reduction.weights + reduction.table_weights for name in each.regressors
    }.difference(study.graph.records)
    ends = formula.witness.exposure + formula.witness.outcome
    labels = settle_labels(study, regressors, ends, Settings())
    weights = MissingWeights(study, settings)
    if not weights.of_rows(reduction.reads, ()).any():
        raise DataError(f"Nobody in {study.sheet.name} has all of {listed(reduction.reads)}.")
    sample, population = weights.of_rows(reduction.reads, reduction.weights), None
    if reduction.table:
        population = weights.of_rows(reduction.table, reduction.table_weights)
    elif study.is_cohort and study.lost.any() and formula.witness.external:
        # The unselected are the cohort less the sample, which must not leave incomplete rows.
        is_of_unselected = formula.witness.among is Among.UNSELECTED
        population = np.where(study.selected & is_of_unselected, sample, 1.0)
    reduced = _of_complete_rows(CompleteCases(sample, population, study), reduction)
    missing = _described(study, reduced, reduction, weights)
    if study.is_cohort and not reduction.table and ends[-1] in formula.witness.external:
        labels += (used_note(study, ends[-1]),)
    notes = tuple(
        dict.fromkeys(
            (*assumed, *design_weights.assumption(study), *offered.notes, *labels, *weights.notes)
        )
    )
    return reduced, replace(formula, notes=notes + formula.notes, missing=missing)


def _find_formula(
    study: Study, offered: DataOffer, advise: Callable[[], str], deadline: Deadline
) -> tuple[ChosenFormula, Reduction]:
    problem, graph = offered.problem, study.graph
    if problem.exposure[1:] and graph.follow_up:
        raise QueryError(
            f"With a time to an event an estimate takes one exposure, not "
            f"{listed(problem.exposure)}. Draw waves instead, with an event column for each visit."
        )
    if problem.exposure[1:]:
        raise QueryError(
            f"With missingness indicators an estimate takes one exposure, not "
            f"{listed(problem.exposure)}. Draw dropout as a selection node for each wave instead."
        )
    results = []
    for asked in offered.safe:
        if study.is_cohort and asked.external:
            blank = incomplete(graph, asked.external)
            asked = asked.replace(external=set(asked.external).difference(blank))
        result = api.recover(graph, asked, certify=False, timeout=deadline.remaining())
        witness, reduction = result.witness, result.reduction
        if witness and reduction and _is_estimable(result):
            return ChosenFormula(
                reduction.query.replace(measured=reduction.reads), result, witness
            ), reduction
        results.append((resolve(graph, asked, takes_indicators=True), result))
    advice = advise() if study.is_cohort and study.lost.any() and graph.records else ""
    widest, result = results[-1 if study.margins else 0]
    raise no_formula(
        study, widest, result, offered.notes + design_weights.advice(study), advice, deadline
    )


def _is_estimable(result: Result) -> bool:
    is_found = result.verdict is Verdict.RECOVERABLE
    return bool(is_found and result.witness and result.witness.route is not Route.SEQUENTIAL)


def _dropout_advice(study: Study, query: Query, at_random: bool, deadline: Deadline) -> str:
    """The line to write in the graph, if the rules then find a formula."""
    why = (
        "Beside missingness indicators, selection is taken as one step, and only variables "
        "with no indicator are read from the unselected rows."
    )
    # A question may rest on the selection node, as the effect among the selected does.
    with suppress(QueryError):
        if redrawn := with_dropout_as_indicator(study):
            redrawn = assuming_at_random(redrawn, query)[0] if at_random else redrawn
            for asked in offer(redrawn, query).safe:
                timeout = deadline.remaining()
                if _is_estimable(api.recover(redrawn.graph, asked, certify=False, timeout=timeout)):
                    [node] = study.graph.selected
                    return f"{why} {redrawing_advice(redrawn.graph, node)}"
            return why
    return (
        f"{why} If those people were in the study and only lack values, draw an indicator of "
        f"those values in place of the selection node, and leave out {option('selection')}."
    )


def _require_incomplete_rows(study: Study, reduction: Reduction) -> None:
    """Where those were deleted beforehand, every weight would be 1, and the bias would stay."""
    known, records = known_rows(study), study.graph.records
    needed = indicators_of(study.graph, reduction.reads)
    is_needed = needed and not reduction.is_complete_case
    if is_needed and all(known[r][study.selected].all() for r in needed):
        names = listed(name for r in needed for name in records[r])
        raise DataError(
            f"No value of {names} is missing in {study.sheet.name}, but the formula needs the "
            "rows that lack one. Keep those rows in the data, and name any code for unknown with "
            f"{option('missing')}. If there were none, remove {listed(needed)} from the graph."
        )


def _require_terms_read(study: Study, reduction: Reduction, settings: Settings) -> None:
    """The weights need not hold once a model reads a further variable."""
    stated = settings.treatment_formula, settings.selection_formula, settings.outcome_formula
    named = {name for text in stated if text is not None for name in formula_names(text)}
    if unread := sorted(named.intersection(study.measured()).difference(reduction.reads)):
        raise QueryError(
            f"The missing values are allowed for in an analysis of {listed(reduction.reads)}, so "
            f"a model cannot read {listed(unread)}. Leave that out of the model or, for the "
            "effect, mark it [adjusted] in the graph."
        )


def _of_complete_rows(rows: CompleteCases, reduction: Reduction) -> Study:
    sample, population = rows.sample, rows.population
    study = replace(rows.whole, graph=reduction.graph, selected=sample > 0, complete=rows)
    if population is None:
        return replace(study, is_cohort=False)
    # A cohort's row has one weight, in the sample and in the population.
    if np.allclose(sample[sample > 0], population[sample > 0]):
        return replace(study, is_cohort=True, table=None, margins=())
    return replace(study, is_cohort=False, table=study.sheet, margins=())


def _described(
    study: Study, reduced: Study, reduction: Reduction, weights: MissingWeights
) -> MissingValues:
    kept = replace(reduced, complete_rows=True).sample(reduction.reads)
    records, rows = study.graph.records, np.flatnonzero(study.selected)
    measured = study.measured()
    needed = indicators_of(study.graph, reduction.reads)
    names = sorted(name for r in needed for name in records[r] if name in measured)
    blanks = {name: study.sheet.is_missing(name)[rows] for name in names}
    groups = group_rows((blank.astype(np.intp) for blank in blanks.values()), len(rows))
    people = groups.sum(counts_in(study.sheet, study.count, study.selected)[rows])
    patterns = [
        Pattern(tuple(name for name in names if blanks[name][row]), float(size))
        for row, size in zip(groups.first, people, strict=True)
        if size
    ]
    return MissingValues(
        variables=tuple(names),
        patterns=tuple(sorted(patterns, key=lambda each: (-each.people, each.missing))),
        people=float(people.sum()),
        kept=float(kept.counts.sum()),
        effective_size=kept.effective_size,
        left=reduction.left,
        models=tuple(weights.models),
    )


def completed(found: Estimate, analysis: Analysis, test_graph: bool) -> Estimate:
    """An estimate from the reduced study, as one from the whole."""
    drawn = "censoring or late entry" if found.survival else "missingness indicators"
    words = (
        f"With {drawn}, an estimate does not test the graph. `implications` tests "
        "what it implies for the variables that have no indicator."
    )
    notes = (*dict.fromkeys(found.notes), *[Note("graph-untested", words)] * test_graph)
    return replace(_with_unweighted_crude(found, analysis), notes=notes)


def _with_unweighted_crude(found: Estimate, analysis: Analysis) -> Estimate:
    """The crude figures are those of the complete rows as they stand."""
    study = analysis.study
    if found.survival or not (found.crude and study.complete and study.complete.is_weighted):
        return found
    if any(note.kind == "continuous-exposure" for note in found.notes):
        return replace(found, crude={})
    plain = replace(study.complete, sample=study.selected.astype(float))
    analysis = replace(analysis, study=replace(study, complete=plain))
    assert found.witness
    crude = crude_measures(found.witness, analysis.compare(*analysis.read(())), analysis.settings)
    if not found.exposure:
        crude = of_everyone(crude)
    if analysis.settings.replicates == 0:
        crude = without_intervals(crude)
    return replace(found, crude=crude)
