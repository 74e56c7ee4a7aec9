"""`estimate`: from a graph, a question and biased data to numbers."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from ..errors import DataError, InputError
from ..graph import SelectionGraph
from ..names import listed, shown
from ..query import Query, Target, resolve
from ..render.formula import TEXT
from ..witness import Route, Witness
from .cells import Cells, CountColumn, LevelsDifferError, UnmatchedError, aligned
from .coding import code_exposure, code_outcome, indicator
from .comparison import Comparison, Plan
from .odds_ratios import stratified_odds_ratio
from .planning import Formula, find_formula, plan_models
from .resampling import Bootstrap
from .risks import crude_measures, from_means
from .sheets import Data, read_sheet
from .standardise import standardise
from .study import Selection, Study, find_selected, selection_columns
from .values import Estimate
from .weighting import Formulas, weigh

Method = Literal["auto", "strata", "weighting"]
MANY_COVARIATES = 5


def estimate(
    graph: SelectionGraph,
    query: Query,
    data: Data,
    count: CountColumn = None,
    weights: str | None = None,
    population: Data | None = None,
    population_count: CountColumn = None,
    population_size: float | None = None,
    *,
    population_weights: str | None = None,
    selection: Selection | None = None,
    exposed: object = None,
    unexposed: object = None,
    case: object = None,
    noncase: object = None,
    method: Method = "auto",
    treatment_formula: str | None = None,
    selection_formula: str | None = None,
    continuity: float = 0,
    confidence: float = 0.95,
    replicates: int | None = None,
    seed: int = 0,
    decimal: str | None = None,
    progress: bool | None = None,
    timeout: float | None = None,
) -> Estimate:
    """Find a formula for the query that these data can feed, and evaluate it.

    data: a data frame or CSV file, with a column for each measured node. A row is one person,
        or as many as the column `count` says; `weights` names a column of sampling weights.
    population: the same for the population. With `population_count` it is a census, in counts
        or proportions, unless `population_size` gives the size of the survey behind it.
        Otherwise its rows are a sample of people, perhaps with `population_weights`.
    selection: for a cohort that holds its own unselected rows, who was selected, such as
        ``"censored == 0"``.
    exposed, unexposed, case, noncase: the levels to compare, unless they are 0/1, true/false or
        yes/no. A numeric outcome of more than two values is continuous, unless `case` is given.
    method: "strata" evaluates the formula exactly; "weighting" fits logistic models, with
        `treatment_formula` and `selection_formula` or default terms; "auto" takes strata unless
        continuous or many covariates leave some of them empty.
    continuity: added to the cells of a 2×2 table that has a zero. Nothing is, by default.
    replicates, seed, progress: of the bootstrap. 0 replicates give no interval.
    decimal: "." or ",", for a file in which 1.234 or 1,234 could be read either way.

    >>> import pandas as pd, selbias_asp as sb
    >>> graph = sb.SelectionGraph([("X", "Y"), ("Y", "S")], exposure="X", outcome="Y", selected="S")
    >>> table = pd.DataFrame({"X": [1, 1, 0, 0], "Y": [1, 0, 1, 0], "n": [60, 20, 40, 80]})
    >>> round(sb.estimate(graph, sb.OddsRatio(), table, count="n").measures["odds_ratio"].value, 2)
    6.0
    """
    resolve(graph, query)
    bootstrap = Bootstrap(confidence, replicates, seed, progress, timeout)
    formulas = Formulas(treatment_formula, selection_formula)
    method = _checked_method(method, formulas)
    if not isinstance(continuity, int | float) or not 0 <= continuity <= 1:
        raise InputError(f"The continuity correction is from 0 to 1, not {continuity!r}.")
    columns = (count, weights, population_count, population_weights)
    for column in columns:
        if not (column is None or column is False or isinstance(column, str)):
            raise InputError(
                f"Counts and weights are named by their column, not a {type(column).__name__}."
            )
    if population is None and (population_count or population_weights or population_size):
        raise InputError("The population's count, weights or size is given, but no population.")

    variables = [*graph.nodes, *selection_columns(selection)]
    sheet = read_sheet(data, variables, amounts=columns[:2], decimal=decimal)
    table = None
    if population is not None:
        table = read_sheet(
            population,
            graph.nodes,
            amounts=columns[2:],
            what="the population table",
            decimal=decimal,
        )
    selected, is_everyone = find_selected(graph, sheet, selection)
    study = Study(
        graph=graph,
        sheet=sheet,
        count=count,
        weights=weights,
        selected=selected,
        is_cohort=is_everyone and table is None,
        table=table,
        table_count=population_count,
        table_weights=population_weights,
        table_size=population_size,
    )
    formula = find_formula(study, query, timeout)
    run = _Run(study, formula, (exposed, unexposed), (case, noncase), bootstrap)
    route = formula.witness.route
    if method == "weighting" and route in (Route.COLLAPSING, Route.ALGEBRA):
        raise InputError(
            f"No weights are fitted here, as the formula is {formula.witness.estimand}."
        )
    if route is Route.COLLAPSING:
        return run.by_collapsing(continuity)
    if continuity:
        raise InputError("A continuity correction is only for an odds ratio from the sample alone.")
    if route is Route.ALGEBRA:
        return run.by_algebra()
    return run.by_weighting(formulas) if method == "weighting" else run.by_strata(method == "auto")


def _checked_method(method: Method, formulas: Formulas) -> Method:
    if method not in ("auto", "strata", "weighting"):
        raise InputError(f"The method is auto, strata or weighting, not {method!r}.")
    if formulas == Formulas():
        return method
    if method == "strata":
        raise InputError("A formula is for the weighting method, not for exact strata.")
    return "weighting"


@dataclass(frozen=True)
class _Run:
    """One call's data and settings, with a method for each way to the numbers."""

    study: Study
    formula: Formula
    arms: tuple[object, object]
    cases: tuple[object, object]
    bootstrap: Bootstrap

    def by_collapsing(self, continuity: float) -> Estimate:
        witness = self.formula.witness
        start, comparison = self._begin(witness, *self._read(witness.kept + witness.z, ()))
        return stratified_odds_ratio(start, comparison, self.bootstrap, continuity)

    def by_algebra(self) -> Estimate:
        from .algebra import estimate_by_algebra

        witness = self.formula.witness
        columns = witness.context + witness.anchors + witness.instruments
        sample, population = self._read(columns, witness.instruments)
        assert population is not None
        start, comparison = self._begin(witness, sample, population)
        solved = estimate_by_algebra(
            witness,
            sample,
            population,
            start.exposure,
            start.outcome,
            confidence=start.confidence,
            cohort=self.study.is_cohort,
        )
        crude = crude_measures(start, comparison, self.bootstrap)
        return replace(solved, crude=crude, causal=start.causal, notes=solved.notes + start.notes)

    def by_strata(self, may_fit_models: bool) -> Estimate:
        plan = Plan.of(self.formula.witness)
        sample, population = self._read(plan.columns, plan.matched)
        try:
            both = aligned(sample, population) if population else (sample, None)
            start, comparison = self._begin(self.formula.witness, *both)
            means = standardise(comparison, plan, self.bootstrap)
        except UnmatchedError as error:
            covariates = set(plan.matched + plan.balanced) - {*self.formula.witness.exposure}
            self._refuse_stray_text(sample, sorted(covariates), f"{error} ")
            continuous = [name for name in sorted(covariates) if sample.columns[name].is_continuous]
            is_table = (
                population is not None and self.study.table_count and not self.study.table_weights
            )
            if (
                may_fit_models
                and not is_table
                and (continuous or len(covariates) >= MANY_COVARIATES)
            ):
                why = f"many values of {listed(continuous)}" if continuous else "many covariates"
                fitted = self.by_weighting(Formulas())
                note = f"The {why} leave some strata empty, so the weights rest on the models."
                return replace(fitted, notes=(note, *fitted.notes))
            if isinstance(error, LevelsDifferError) and not continuous:
                raise
            raise UnmatchedError(
                f"{error} Merge levels or, to let a model fill the gaps, use --method weighting "
                '(method="weighting" in Python).'
            ) from None
        how = f"exact strata of {listed(plan.columns)}" if plan.columns else "the sample as it is"
        start = replace(start, method=how)
        return from_means(
            start, comparison, plan, means, self.bootstrap, self.study.sheet.frame.index
        )

    def by_weighting(self, formulas: Formulas) -> Estimate:
        witness, plan = plan_models(self.study, self.formula, formulas)
        sample, population = self._read(plan.columns, plan.matched)
        if population:
            sample, population = aligned(sample, population, continuous=True)
        start, comparison = self._begin(witness, sample, population)
        means = weigh(comparison, plan, formulas, self.bootstrap)
        start = replace(start, method="inverse-probability weights from logistic models")
        return from_means(
            start, comparison, plan, means, self.bootstrap, self.study.sheet.frame.index
        )

    def _read(
        self, columns: Iterable[str], external: tuple[str, ...]
    ) -> tuple[Cells, Cells | None]:
        witness = self.formula.witness
        sample = self.study.sample([*witness.exposure, *witness.outcome, *columns])
        return sample, self.study.population(external) if external else None

    def _refuse_stray_text(self, sample: Cells, names: Iterable[str], opening: str = "") -> None:
        for name in names:
            column = sample.columns[name]
            if (text := column.stray_text) is not None:
                row = sample.rows[np.argmax(column.codes == column.labels.index(text))]
                raise DataError(
                    f"{opening}{name!r} would be a numeric column, but "
                    f"{self.study.sheet.row(row)} has {text!r}."
                )

    def _begin(
        self, witness: Witness, sample: Cells, population: Cells | None
    ) -> tuple[Estimate, Comparison]:
        """Code the exposure and the outcome, and gather what is known before any arithmetic."""
        x, y = (sample.columns[name] for name in witness.exposure + witness.outcome)
        is_odds_ratio = witness.target.is_odds_ratio
        exposure, outcome = code_exposure(x, *self.arms), None
        arm = indicator(x, exposure)
        if self.cases == (None, None):
            self._refuse_stray_text(sample, [y.name])
        if y.is_numeric and len(y.levels) > 2 and self.cases == (None, None) and not is_odds_ratio:
            values = y.levels[y.codes]
        else:
            outcome = code_outcome(y, *self.cases, may_lump=not is_odds_ratio)
            coded = indicator(y, outcome)
            if (coded < 0).any() and not is_odds_ratio:
                raise DataError(
                    f"A risk is of one level of {y.name!r} against all: name no noncase."
                )
            values, arm = (coded == 1).astype(float), np.where(coded < 0, -1, arm)
        notes = self.formula.notes + sample.notes + self._population_notes(population)
        if others := sample.people[arm < 0].sum():
            ends = f"{shown(x.name)} or {shown(y.name)}" if is_odds_ratio else shown(x.name)
            notes += (
                f"In neither group compared, at other levels of {ends}: {others:,.10g} people.",
            )
        is_causal = witness.target in (Target.EFFECT, Target.CAUSAL_ODDS_RATIO)
        start = Estimate(
            target=witness.target,
            quantity=TEXT.expression(witness.estimand.target),
            method="",
            measures={},
            exposure=exposure,
            outcome=outcome,
            size=sample.size,
            witness=witness,
            causal=is_causal or self.formula.result.causal,
            confidence=self.bootstrap.confidence,
            notes=notes,
        )
        is_cohort = self.study.is_cohort and population is not None
        return start, Comparison(sample, x.name, arm, values, bool(outcome), population, is_cohort)

    def _population_notes(self, population: Cells | None) -> tuple[str, ...]:
        if population is None:
            return ("The formula does not need the population table.",) if self.study.table else ()
        people = f"{population.people.sum():,.10g}"
        if self.study.is_cohort:
            note = f"The population is the whole cohort of {people}."
        elif population.kind == "exact":
            note = (
                "The population table is taken as exact. If it comes from a survey, give the "
                "survey's size, and the intervals will allow for it."
            )
        else:
            note = f"The population table is taken as a separate sample of {people} people."
        return (*population.notes, note)
