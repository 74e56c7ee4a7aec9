"""`sensitivity`: from a graph, a question and biased data to bounds."""

from collections.abc import Iterator
from dataclasses import replace
from numbers import Real
from typing import Literal, Unpack, cast

import numpy as np

from ...data.arguments import Data, DataArguments
from ...data.opening import open_study
from ...deadline import Deadline
from ...errors import DataError, InputError
from ...model.graph import SelectionGraph
from ...model.premises import Narrowing
from ...model.query import Query, resolve
from ...procedures.premises import claims
from ...recovery.reasons import quantity
from ...recovery.watching import watched
from ...text.messages import Note, option
from ...text.names import Names, joined, shown
from ..analysis import AnalysisArguments
from ..comparison import require_clusters
from ..means.iterated import Estimator
from ..means.pool import pool_rows
from ..means.support import require_support
from ..odds_ratios.matched_sets import find_matched
from ..results.parts import Measure, Measures
from ..settings import Settings
from ..uncertainty.contrasts import RISKS
from .assumptions import Assumptions, Ends, Factor, applicable, gamma_range
from .bounding import Bounder
from .fits import ArmFitter, strata_serve
from .knowledge import Knowledge, gather
from .layering import Layering
from .scenarios import measured
from .stated import Probabilities, StatedChances
from .values import BoundedStratum, Sensitivity, null_of

_METHODS = ("auto", "strata", "regression")
_DEFAULT_GAMMA = 2
_CONSEQUENCES = {
    Narrowing.IGNORABLE: "γ is 1 whatever Γ is",
    Narrowing.COMMON: "one γ serves both arms and all strata",
    Narrowing.PAIRED: "one γ serves both arms of a stratum",
    Narrowing.EVEN: "Λ is 1",
}


def sensitivity(
    graph: SelectionGraph,
    query: Query,
    data: Data,
    gamma: Factor | None = None,
    *,
    gamma_exposed: Factor | None = None,
    gamma_unexposed: Factor | None = None,
    spread: float | None = None,
    selection_probability: float | None = None,
    probabilities: Probabilities | None = None,
    draws: int = 20_000,
    seed: int = 0,
    adjust: Names | None = None,
    method: Literal["auto", "strata", "regression"] = "auto",
    measure: str | None = None,
    null: float | None = None,
    confidence: float = 0.95,
    timeout: float | None = None,
    **arguments: Unpack[AnalysisArguments],
) -> Sensitivity:
    """Bound the target, if selection depends on a yes/no outcome by at most a factor.

    gamma: Γ, by default 2. In each arm and stratum, cases are selected from 1/Γ to Γ times as
        readily as non-cases. It may be `math.inf`, or a range such as ``(1, 3)``.
    gamma_exposed, gamma_unexposed: the same for one arm.
    spread: Λ, by default Γ. The chance of selection differs between strata by at most this factor.
    selection_probability: P(S=1), if it is known and the unselected are not rows of the data.
    probabilities: in place of Γ, the chances of selection of "exposed_cases", "unexposed_cases",
        "exposed_noncases" and "unexposed_noncases", by name or in that order. Each is a number,
        a text such as "beta(8, 2)", or a frozen distribution of scipy.stats.
    draws, seed: for those distributions.
    adjust: the back-door strata, in place of the rules' choice.
    method: "auto" takes exact "strata" where they serve, and otherwise "regression".
    measure, null: the tipping point is for this measure to reach this value; by default for the
        risk ratio, or an odds ratio target, to reach 1.
    timeout: seconds for the whole call, after which it raises `OutOfTimeError`.
    arguments: `count`, `population`, `selection`, `exposed` and the other data arguments of
        `estimate`.

    Raises `ConfoundedError` if a causal target has confounding that no strata remove, and
    `DataError` if the data cannot support the bounds.

    >>> import pandas as pd, selbias_asp as sb
    >>> graph = sb.parse_graph("X [exposure] Y [outcome] S [selected] X -> Y -> S <- X")
    >>> table = pd.DataFrame({"X": [1, 1, 0, 0], "Y": [1, 0, 1, 0], "n": [90, 10, 50, 50]})
    >>> found = sb.sensitivity(graph, sb.OddsRatio(), table, gamma=2, count="n")
    >>> round(found.measures["odds_ratio"].low, 2), round(found.tipping_point, 2)
    (2.25, 3.0)
    """
    limit = Deadline(timeout)
    settings = Settings(method="weighting", confidence=confidence, seed=seed)
    target = resolve(graph, query).target
    names = ("odds_ratio",) if target.is_odds_ratio else tuple(RISKS)
    measure = measure or ("odds_ratio" if target.is_odds_ratio else "risk_ratio")
    null = null_of(measure, null, names)
    _check(method, spread, selection_probability)
    ranges = _ranges(gamma, gamma_exposed, gamma_unexposed, is_stated=probabilities is not None)
    stated = None if probabilities is None else StatedChances.drawn(probabilities, draws, seed)
    reading = dict(arguments)
    levels = [reading.pop(name, None) for name in ("exposed", "unexposed", "case", "noncase")]
    study = open_study(graph, data, honours_survey=True, **cast(DataArguments, reading))
    with watched("Bounding", limit.remaining()) as deadline:
        knowledge = gather(study, query, adjust, levels, selection_probability, deadline)
        compared = knowledge.comparison.sample.take(knowledge.comparison.arm >= 0)
        require_clusters(compared, knowledge.comparison.exposure, *knowledge.plan.by)
        _refuse_matched_sets(knowledge)
        if stated and knowledge.strata and knowledge.known == "sample":
            _require_two_arms(knowledge)

        layering, models = _layering(knowledge, method, replace(settings, deadline=deadline))
        assumptions = _assumptions(knowledge, ranges, spread, layering.is_modelled)
        allowance, pool = assumptions.allowance(), layering.pool
        findings, skipped, by = [], [], knowledge.plan.by
        for rows in layering.levels():
            deadline.check()
            if not layering.has_both_arms(rows):
                skipped.append(pool.describe(rows[0], by))
                continue
            layers, errors = layering.at(rows)
            bounder = Bounder(layers, errors, assumptions)
            if stated:
                found, limits = stated.measures(layers, errors, names, confidence, deadline)
            else:
                found, limits = bounder.bounds(names), bounder.confidence_limits(names)
            findings.append(
                BoundedStratum(
                    tuple((name, pool.columns[name].label_at(rows[0])) for name in by),
                    float(pool.people[rows] @ pool.in_sample[rows]) if errors else None,
                    _uncorrected(bounder, names),
                    found,
                    limits,
                    bounder.tipping_point(measure, null, with_error=False),
                    bounder.tipping_point(measure, null, with_error=True) if errors else None,
                    bounder,
                )
            )
    if not findings:
        raise DataError("No level of what is given has both exposed and unexposed people.")
    has_spread = assumptions.has_spread and not stated
    is_narrowed = {Narrowing.COMMON, Narrowing.EVEN}.intersection(assumptions.narrowing)
    return Sensitivity(
        target=target,
        quantity=quantity(knowledge.problem.replace(given=knowledge.plan.by)),
        exposure=knowledge.exposure,
        outcome=knowledge.outcome,
        size=knowledge.comparison.sample.size,
        known=knowledge.known,
        selection_probability=knowledge.selection_probability,
        adjusted_for=knowledge.premises.strata,
        independences=tuple(_independences(knowledge, assumptions)),
        method="regression" if layering.is_modelled else "strata",
        models=models,
        gamma={} if stated else dict(zip(("exposed", "unexposed"), ranges, strict=True)),
        spread=allowance.spread if has_spread and not is_narrowed else None,
        probabilities=stated.words if stated else {},
        measure=measure,
        null=null,
        confidence=confidence,
        findings=tuple(findings),
        notes=(*knowledge.notes, *_notes(layering, assumptions, skipped, bool(stated))),
    )


def _check(method: str, spread: object, share: object) -> None:
    if method not in _METHODS:
        raise InputError(f"The method is one of {', '.join(_METHODS)}, not {method!r}.")
    if spread is not None and not (isinstance(spread, Real) and float(spread) >= 1):
        raise InputError(f"The spread Λ is a factor from 1 up, not {spread!r}.")
    if share is not None and not (isinstance(share, Real) and 0 < float(share) <= 1):
        raise InputError(f"The selection probability is above 0 and at most 1, not {share!r}.")


def _ranges(
    gamma: Factor | None, exposed: Factor | None, unexposed: Factor | None, *, is_stated: bool
) -> tuple[Ends, Ends]:
    if is_stated and any(factor is not None for factor in (gamma, exposed, unexposed)):
        raise InputError("State either Γ or the chances of selection, not both.")
    both = gamma_range(_DEFAULT_GAMMA if gamma is None else gamma)
    one, zero = (both if own is None else gamma_range(own) for own in (exposed, unexposed))
    return one, zero


def _refuse_matched_sets(knowledge: Knowledge) -> None:
    sample, outcome = knowledge.comparison.sample, knowledge.comparison.outcome
    if matched := find_matched(sample, outcome, knowledge.plan.by):
        raise DataError(
            f"The levels of {shown(matched[0])} are matched sets. Each stratum is bounded by "
            "itself, and one set says nothing alone. In the graph, put the variables that were "
            "matched on in its place, in broad groups."
        )


def _require_two_arms(knowledge: Knowledge) -> None:
    if (knowledge.comparison.arm < 0).any():
        raise DataError(
            f"{shown(knowledge.comparison.exposure)} has further levels, whose chances of "
            f"selection are not stated. Leave those rows out, or pass {option('population')}."
        )


def _layering(
    knowledge: Knowledge, method: str, settings: Settings
) -> tuple[Layering, tuple[str, ...]]:
    """The fitted rows, and the models in print."""
    comparison, plan = knowledge.comparison, knowledge.plan
    pool = pool_rows(comparison, plan)
    is_modelled = bool(knowledge.strata) and (
        method == "regression" or (method == "auto" and not strata_serve(knowledge, pool))
    )
    if is_modelled:
        require_support(Estimator(comparison, plan, settings))
    fitter = ArmFitter(knowledge, pool, is_modelled, settings.deadline)
    arms = fitter.arms()
    return Layering(knowledge, pool, arms, is_modelled, settings.confidence), tuple(fitter.models)


def _assumptions(
    knowledge: Knowledge, ranges: tuple[Ends, Ends], spread: float | None, is_modelled: bool
) -> Assumptions:
    has_spread = bool(knowledge.strata) and knowledge.known == "sample"
    is_counted = knowledge.known == "cohort"
    is_bounded = knowledge.selection_probability is not None
    # Ties hold for the ratio of chances at two levels of the outcome, not for that of odds.
    may_tie = not (is_counted or is_bounded or knowledge.is_lumped)
    holding = knowledge.premises.independences
    if not knowledge.strata:
        holding -= {Narrowing.COMMON}
    narrowing = applicable(holding, may_tie=may_tie, has_spread=has_spread)
    lacks_arm = is_counted and knowledge.comparison.exposure not in knowledge.plan.matched
    return Assumptions(ranges, spread, narrowing, has_spread, is_bounded or lacks_arm)


def _uncorrected(bounder: Bounder, names: tuple[str, ...]) -> Measures:
    layers, errors = bounder.layers, bounder.errors
    scenario = layers.selected_with(np.ones((2, 2)))
    risks = layers.risks(scenario)
    limits = errors.limits(layers, scenario, risks) if errors else None
    found = {}
    for name in names:
        value = float(measured(name, risks))
        found[name] = (
            Measure(value, *limits.of(name), "Wilson limits") if limits else Measure(value)
        )
    return Measures(found)


def _independences(knowledge: Knowledge, assumptions: Assumptions) -> Iterator[Note]:
    sides = claims(knowledge.problem, knowledge.premises.strata)
    for name in assumptions.narrowing:
        left, held = sides[name]
        claim = f"{joined(left)} ⊥ {joined(knowledge.problem.selected)}"
        claim += f" | {joined(held)}" if held else ""
        yield Note(name.value, f"{claim}, so {_CONSEQUENCES[name]}", left=left, given=held)


def _notes(
    layering: Layering, assumptions: Assumptions, skipped: list[str], is_stated: bool
) -> Iterator[Note]:
    knowledge = layering.knowledge
    if layering.is_modelled and knowledge.known == "sample" and knowledge.selection_probability:
        words = (
            "P(S=1) does not narrow these bounds: with strata so fine, the unselected could "
            "outnumber the sample in any of them."
        )
        yield Note("selection-probability-unused", words)
    if skipped:
        words = (
            f"Left out, for lack of exposed or unexposed people: {len(skipped):,} of the strata. "
            f"The first is {skipped[0]}."
        )
        yield Note("strata-lack-an-arm", words, strata=len(skipped), first=skipped[0])
    if is_stated and (knowledge.strata or assumptions.narrowing):
        words = (
            "The stated chances are used as they are, alike in all strata. The graph's "
            "independences bear only on the tipping point."
        )
        yield Note("stated-chances", words)
    elif Narrowing.IGNORABLE in assumptions.narrowing:
        words = "To doubt that γ is 1, draw an arrow from the outcome to selection."
        yield Note("ignorable", words)
    population = knowledge.comparison.population
    if knowledge.known == "table" and population is not None and population.kind == "exact":
        words = (
            "The population table is taken as exact. If it comes from a survey, pass "
            f"{option('population_size')}."
        )
        yield Note("population-census", words)
