"""Bounds on a causal effect under non-compliance, with or without selection."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from numbers import Real
from typing import Any, Unpack

import numpy as np
import pandas as pd

from ...data.arguments import Data, DataArguments
from ...data.arrays import Tables, tabulate
from ...data.cells import Cells
from ...data.coding import code_exposure, code_outcome, require_levels
from ...data.columns import Floats
from ...data.counts import Totals
from ...data.opening import open_study
from ...data.study import Study
from ...data.table_checks import refuse_slips
from ...deadline import Deadline
from ...errors import DataError, QueryError
from ...model.graph import SelectionGraph
from ...model.query import Effect, resolve
from ...recovery.watching import watched
from ...text.messages import Note, option, spelt
from ...text.names import Names, as_names, joined, listed, shown
from ..results.parts import SIGNIFICANCE, WIDENED, Measure, Measures
from ..uncertainty.contrasts import RISKS
from ..uncertainty.rank import rank_test
from .graph import require_instrument, selection_anchors
from .limits import ConditionalTest, can_test
from .response_types import Box, Trial
from .values import Bounds, BoundsMisfit

MOST_UNKNOWNS = 20_000
Ranges = dict[str, tuple[float, float]]


def bounds(
    graph: SelectionGraph,
    data: Data,
    instrument: Names,
    *,
    exposure: str | None = None,
    outcome: str | None = None,
    instrument_distribution: Mapping[Any, float] | None = None,
    selection_probability: float | None = None,
    exposed: object = None,
    unexposed: object = None,
    case: object = None,
    confidence: float = 0.95,
    timeout: float | None = None,
    **arguments: Unpack[DataArguments],
) -> Bounds:
    """Balke-Pearl bounds on the effect of the exposure, from one or more instruments.

    `data` and `arguments` are as for `estimate`; see `DataArguments`. If selection depends on the
    exposure or the outcome, the instrument's distribution before selection is needed: either a
    `population` table, or `instrument_distribution` such as ``{0: 0.5, 1: 0.5}``.
    `selection_probability` is P(S=1), the share of the population that selection lets through.
    If `data` also holds those who were not selected, `selection` says who was, as in
    ``"lost == 0"``, and both are then taken from the data.

    `exposure` and `outcome` are by default the graph's marks. Raises `QueryError` if the graph does
    not make `instrument` one, and `DataError` if the data cannot support the bounds.

    >>> import pandas as pd, selbias_asp as sb
    >>> trial = sb.SelectionGraph([("z", "x"), ("x", "y")], bidirected=[("x", "y")])
    >>> lipid = pd.DataFrame({"z": [0, 0, 1, 1, 1, 1], "x": [0, 0, 0, 0, 1, 1],
    ...                       "y": [0, 1, 0, 1, 0, 1], "n": [158, 14, 52, 12, 23, 78]})
    >>> found = sb.bounds(trial, lipid, "z", exposure="x", outcome="y", count="n")
    >>> round(found.measures["risk_difference"].low, 4)
    0.3913
    """
    limit = Deadline(timeout)
    problem = resolve(graph, Effect(exposure, outcome, given=()))
    if len(problem.exposure) > 1 or len(problem.outcome) > 1:
        ends = listed(problem.exposure + problem.outcome)
        raise QueryError(f"The bounds take one exposure and one outcome, but {ends} are named.")
    (x,), (y,), z = problem.exposure, problem.outcome, as_names(instrument)
    require_instrument(graph, z, x, y)
    anchors, share = selection_anchors(graph, z, x, y), selection_probability
    _check_numbers(confidence, share)
    if instrument_distribution is not None:
        if arguments.get("population") is not None:
            raise DataError("Give the instrument's distribution or a population table, not both.")
        arguments["population"], arguments["population_count"] = _as_table(
            instrument_distribution, z
        )
    supplied = arguments.get("population") is not None or share is not None
    if supplied and not graph.selected:
        raise QueryError(
            "The instrument's distribution and P(S=1) serve to correct for selection, but the "
            "graph has no selection node. Mark one, as in S [selected], or leave them out."
        )

    study = open_study(graph, data, **arguments)
    is_cohort = study.is_cohort
    # In a table of counts any blank is refused below, as the slip that it probably is.
    reading = replace(study, complete_rows=True) if study.count else study
    sample = _recognise_arm_proportions(reading.sample([*z, x, y]).merged(), z, bool(anchors))
    if study.count:
        for name, level in (*((name, None) for name in z), (x, exposed), (y, case)):
            refuse_slips(
                study.sheet,
                name,
                study.count,
                study.selected,
                may_stray=level is None,
                may_be_blank=study.complete_rows,
            )
    table = _instrument_table(study, z, anchors) if anchors else None
    notes = [*sample.notes, *(table.notes if table else ())]
    if graph.selected and not anchors:
        unused = ", and what was given about the population is not used" if supplied else ""
        words = f"Selection leaves P({joined((x, y))} | {joined(z)}) as it is{unused}."
        notes.append(Note("selection-ignorable", words))
    if table and is_cohort:
        if share is not None:
            raise DataError("The cohort's own rows give P(S=1), so leave that out.")
        share = float(sample.mass.sum() / table.mass.sum())

    require_levels(sample.columns[x], sample.people, (exposed, unexposed), "this analysis")
    treated = code_exposure(sample.columns[x], exposed, unexposed)
    diseased = code_outcome(sample.columns[y], case, may_lump=True)
    trial = _trial(tabulate(sample, table, z, (), (x, y)), z, x, y, anchors, share)
    with watched("Bounding", limit.remaining()) as deadline:
        trial = replace(
            trial, is_cohort=bool(table and is_cohort and table.size), deadline=deadline
        )
        errors = trial.misfit
        rank = rank_test(_by_anchor(trial)) if anchors else None
        misfit = BoundsMisfit(errors, trial.p_value(errors))
        found = Bounds(
            quantity=f"P({shown(y)} | do({shown(x)}))",
            measures=Measures(),
            confidence_limits=Measures(),
            contradicted=misfit.p_value < SIGNIFICANCE,
            misfit=misfit,
            instrument=z,
            instrument_levels=len(trial.group),
            exposure=treated,
            outcome=diseased,
            size=sample.size,
            anchors=anchors,
            rank=rank,
            selection_probability=float(share) if share and anchors else None,
            confidence=confidence,
            notes=tuple(notes),
        )
        return found if found.contradicted else _with_measures(found, trial, sample)


def _with_measures(found: Bounds, trial: Trial, sample: Cells) -> Bounds:
    exposure, outcome, rank, notes = found.exposure, found.outcome, found.rank, list(found.notes)
    case = sample.levels(outcome.column).index(outcome.level)
    levels = sample.levels(exposure.column)
    risks = [trial.risk(levels.index(str(at)), case) for at in (exposure.level, exposure.reference)]
    # The box is never so small that the model has no distribution in it.
    box = trial.confidence_box(max(found.confidence, 1 - found.misfit.p_value))
    limits = _ranges(trial, box, risks)
    is_widened = False
    if rank and np.linalg.matrix_rank(_by_anchor(trial).totals, rtol=1e-10) > rank.shown:
        # Fractional counts are not draws of people but a distribution, taken at its word.
        is_widened = sample.kind != "counts" or not (sample.people % 1).any()
        system = f"P*({joined(found.instrument)} | {joined(found.anchors)})"
        words = f"The data show rank {rank.shown} of {rank.needed} in {system}. " + (
            "Solving for the rest would mistake sampling error for information, so the bounds "
            "are the confidence limits."
            if is_widened
            else "The bounds take the fractional counts as exact; if they come from a sample, "
            "only the confidence limits hold."
        )
        notes.append(Note("deficient-rank", words, is_widened=is_widened))
    plain = _ranges(trial, trial.nearest(), risks)
    limits = {
        name: (min(*ends, *plain[name]), max(*ends, *plain[name])) for name, ends in limits.items()
    }
    if can_test(trial) and (is_widened or sample.kind != "exact"):
        test = ConditionalTest(trial, box, found.confidence)
        for name, terms in _terms(risks).items():
            low, high = map(partial(test.narrowed, *terms), limits[name], plain[name])
            limits[name] = (low, high)
    measures = _measures(limits, WIDENED) if is_widened else _measures(plain, "Balke-Pearl bounds")
    difference = measures["risk_difference"]
    if (difference.low, difference.high) == (-1, 1):
        words = "These bounds rule nothing out."
        if found.anchors and not found.selection_probability:
            words += f" P(S=1) would narrow them ({option('selection_probability')})."
        notes.append(Note("vacuous-bounds", words))
    shown_limits = Measures() if sample.kind == "exact" else _measures(limits, WIDENED)
    return replace(found, measures=measures, confidence_limits=shown_limits, notes=tuple(notes))


def _check_numbers(confidence: float, share: float | None) -> None:
    if not isinstance(confidence, Real) or not 0.5 <= confidence < 1:
        raise DataError(f"The confidence is a level such as 0.95, not {confidence!r}.")
    if share is not None and (not isinstance(share, Real) or not 0 < share <= 1):
        raise DataError(f"P(S=1) is a probability above 0 and at most 1, not {share!r}.")


def _instrument_table(study: Study, z: tuple[str, ...], anchors: tuple[str, ...]) -> Cells:
    if study.table or study.margins or study.is_cohort:
        return study.population(z)
    shares = spelt("--instrument-probability LEVEL=P", "instrument_distribution=")
    raise DataError(
        f"Selection depends on {listed(anchors)}, so the sample does not show how {listed(z)} is "
        "distributed in the population, and the bounds need that. In a trial it is the allocation "
        f"ratio. Give it with {shares} or {option('population')}."
    )


def _as_table(distribution: Mapping[Any, float], z: tuple[str, ...]) -> tuple[pd.DataFrame, str]:
    example = "{0: 0.5, 1: 0.5}"
    if len(z) > 1:
        raise DataError(f"Give the joint distribution of {listed(z)} as a population table.")
    if not isinstance(distribution, Mapping | pd.Series):
        raise DataError(f"The instrument's distribution maps levels to probabilities: {example}.")
    pairs = list(distribution.items())
    for level, probability in pairs:
        if not isinstance(probability, Real) or not 0 <= probability <= 1:
            raise DataError(f"P({shown(z[0])} = {level}) is {probability!r}, not a probability.")
    total = sum(probability for _, probability in pairs)
    if abs(total - 1) > 0.011:
        raise DataError(
            f"The probabilities of {shown(z[0])} add up to {total:.4g}, not 1. Give every level's."
        )
    column = f"P({z[0]})"
    return pd.DataFrame(pairs, columns=[z[0], column]), column


def _recognise_arm_proportions(sample: Cells, z: tuple[str, ...], is_selected: bool) -> Cells:
    """Papers print P(x, y | z), which is no sample of one person to an arm."""
    arms = sample.groups(z).sum(sample.people)
    if len(arms) < 2 or not np.allclose(arms, 1, atol=0.02) or (sample.people == 1).all():
        return sample
    if is_selected:
        raise DataError(
            f"The counts in {sample.name} add up to 1 at each level of {listed(z)}. Under "
            "selection the bounds need to know how many were sampled at each: give the counts."
        )
    note = "The counts are proportions within each arm, so the sample's size is unknown."
    return replace(sample, kind="exact", notes=(*sample.notes, Note("arm-proportions", note)))


def _trial(
    tables: Tables,
    z: tuple[str, ...],
    x: str,
    y: str,
    anchors: tuple[str, ...],
    share: float | None,
) -> Trial:
    arms, outcomes = (len(tables.sample.levels(name)) for name in (x, y))
    counts = tables.counts.reshaped(-1, arms, outcomes)
    levels = len(counts.totals)
    if levels < 2:
        raise DataError(f"Everyone in {tables.sample.name} is at one level of {listed(z)}.")
    if levels * arms * outcomes**arms > MOST_UNKNOWNS:
        raise DataError(
            f"With {levels:,} levels of {listed(z)}, {arms:,} of {shown(x)} and {outcomes:,} of "
            f"{shown(y)}, the linear program passes its limit of {MOST_UNKNOWNS:,} unknowns. "
            "Merge levels of the instrument, or group a continuous variable."
        )
    level, arm, result = map(np.asarray, np.indices(counts.totals.shape))
    if tables.table is None:
        # P(x, y | z) is all that matters here, so any P(z) will do.
        return Trial(counts, level, Totals(np.ones(levels), np.zeros(levels)))
    group = {(x,): arm, (y,): result, (x, y): arm * outcomes + result}[anchors]
    return Trial(counts, group, tables.table, share or 0.0)


def _by_anchor(trial: Trial) -> Totals:
    levels, anchors = len(trial.group), trial.group.max() + 1
    cell = np.arange(levels)[:, None, None] * anchors + trial.group
    return trial.counts.gathered(cell).reshaped(levels, anchors)


def _terms(risks: list[Floats]) -> dict[str, tuple[Floats, Floats | None]]:
    """Each measure in terms of P(t). A ratio r stands as r / (1 + r), which is never infinite."""
    terms: dict[str, tuple[Floats, Floats | None]] = {}
    for name, contrast in RISKS.items():
        if name != "odds_ratio":  # Not a ratio of linear terms, so beyond a linear program.
            top = contrast.top(*risks)
            terms[name] = (top, top + contrast.bottom(*risks) if contrast.bottom else None)
    return terms


def _ranges(trial: Trial, box: Box, risks: list[Floats]) -> Ranges:
    ranges = {}
    for name, (top, bottom) in _terms(risks).items():
        found = trial.range_of(box, top, bottom)
        if found is None and bottom is None:
            raise DataError("The linear program is too ill conditioned to be solved.")
        low, high = np.clip(found or (0.0, 1.0), top.min(), top.max())
        ranges[name] = (low, high)
    return ranges


def _measures(ranges: Ranges, method: str) -> Measures:
    measures = {}
    for name, ends in ranges.items():
        low, high = np.round(ends, 9) + 0.0
        if RISKS[name].bottom:
            low, high = (np.inf if p > 1 - 1e-9 else p / (1 - p) for p in ends)
        measures[name] = Measure(None, low, high, method)
    return Measures(measures)
