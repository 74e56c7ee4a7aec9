"""The one way from a question and the user's data to what every estimator starts from."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any, Protocol, Unpack, cast

import numpy as np

from ..data.arguments import Data, DataArguments
from ..data.cells import Cells, aligned
from ..data.columns import Mask
from ..data.margins import joint_in
from ..data.opening import open_study
from ..data.regimes import code_exposures, exposure_group_of
from ..data.study import Study
from ..errors import DataError, QueryError
from ..model.graph import SelectionGraph
from ..model.groups import Among
from ..model.query import Query, resolve
from ..model.time_order import in_time
from ..model.witness import Witness
from ..text.messages import Note, option
from ..text.names import Names, shown
from .comparison import Comparison, WeightPlan
from .groups import settle_labels
from .inference.variance import EstimatedWeights
from .outcome import Outcome, outcome_in
from .planning import ChosenFormula, find_formula
from .results.figures import Figures
from .settings import Settings


class AnalysisArguments(DataArguments, total=False):
    """`DataArguments`, and the levels to compare."""

    exposed: object
    unexposed: object
    case: object
    noncase: object


class TimeToEvent(Protocol):
    """A censored time, whose pseudo-outcomes take the outcome's place."""

    def outcome(self, sample: Cells) -> Outcome:
        """The one whose means are estimated first."""

    def completed(self, figures: Figures, analysis: "Analysis", means: Any) -> Figures:
        """The figures of those means, with the measures and curves of the time."""


@dataclass(frozen=True)
class Analysis:
    """One call's data, the formula that they can feed, and the user's choices.

    weights: once there are any, they replace the population, and `read` gives their sample.
    exposure_levels, cases: the user's `exposed` and `unexposed`, and `case` and `noncase`.
    """

    study: Study
    formula: ChosenFormula
    exposure_levels: tuple[object, object]
    cases: tuple[object, object]
    settings: Settings
    weights: EstimatedWeights | None = None
    times: TimeToEvent | None = None

    def with_witness(self, witness: Witness) -> "Analysis":
        return replace(self, formula=replace(self.formula, witness=witness))

    def read(
        self, columns: Iterable[str], external: tuple[str, ...] = ()
    ) -> tuple[Cells, Cells | None]:
        """The sample's exposure, outcome and `columns`, and the population's `external`."""
        if self.weights:
            return self.weights.sample, None
        witness = self.formula.witness
        sample = self.study.sample([*witness.exposure, *witness.outcome, *columns])
        self.settings.deadline.check()
        return sample, self.study.population(external) if external else None

    def read_for_models(self, plan: WeightPlan) -> tuple[Cells, Cells | None]:
        """`read`, with the two sides coded alike, though their measurements may differ."""
        witness = self.formula.witness
        sample, population = self.read(plan.columns, plan.external)
        if population and self.study.is_cohort:
            # A rare level may occur only among the unselected.
            places = np.searchsorted(population.rows, sample.rows)
            shared = set(population.columns) - {*witness.exposure, *witness.outcome}
            columns = {name: population.columns[name].take(places) for name in shared}
            sample = replace(sample, columns={**sample.columns, **columns})
        return self.aligned(sample, population, continuous=True) if population else (sample, None)

    def aligned(
        self, sample: Cells, population: Cells, *, continuous: bool = False
    ) -> tuple[Cells, Cells]:
        """For the effect among the exposed, a table may hold nobody else."""
        witness = self.formula.witness
        partial = witness.exposure if witness.among.is_exposed else ()
        return aligned(sample, population, continuous=continuous, partial=partial)

    def compare(self, sample: Cells, population: Cells | None) -> Comparison:
        """Code the exposure groups and the outcome."""
        names = in_time(self.study.graph, self.formula.witness.exposure)
        exposure, regimes = code_exposures(
            [sample.columns[name] for name in names], *self.exposure_levels
        )
        outcome, is_compared = self.outcome(sample)
        group = np.where(is_compared, exposure_group_of(sample, exposure), -1)
        is_cohort = self.study.is_cohort and population is not None
        among, first = self.formula.witness.among, names[0] if names else ""
        rows = sample, first, group, outcome, population, is_cohort, regimes, among
        return Comparison(*rows, coding=exposure, notes=self.not_compared(sample, group >= 0))

    def outcome(self, sample: Cells) -> tuple[Outcome, Mask]:
        """The outcome in these rows, and those of them at a level that is compared."""
        witness = self.formula.witness
        if self.times:
            return self.times.outcome(sample), np.ones(len(sample), dtype=bool)
        if self.cases == (None, None):
            self.refuse_stray_text(sample, witness.outcome)
        column = sample.columns[witness.outcome[0]]
        return outcome_in(column, self.cases, witness.target.is_odds_ratio)

    def not_compared(self, sample: Cells, is_compared: Mask) -> tuple[Note, ...]:
        witness, others = self.formula.witness, float(sample.counts[~is_compared].sum())
        if not others:
            return ()
        ends = witness.exposure + (witness.outcome if witness.target.is_odds_ratio else ())
        where = f"at other levels of {' or '.join(map(shown, ends))}"
        words = f"In neither group compared, {where}: {others:,.10g} people."
        return (Note("not-compared", words, people=others),)

    def refuse_stray_text(self, sample: Cells, names: Iterable[str], opening: str = "") -> None:
        for name in names:
            column = sample.columns[name]
            if (text := column.stray_text) is not None:
                row = sample.rows[np.argmax(column.codes == column.labels.index(text))]
                raise DataError(
                    f"{opening}{name!r} would be a numeric column, but "
                    f"{self.study.sheet.row(row)} has {text!r}."
                )


def open_analysis(
    graph: SelectionGraph,
    query: Query,
    data: Data,
    settings: Settings,
    *,
    honours_survey: bool = False,
    follows_waves: bool = False,
    weights_undo: Names = (),
    also_read: Names = (),
    reduce: Callable[[Study], tuple[Study, ChosenFormula | None]] | None = None,
    **arguments: Unpack[AnalysisArguments],
) -> Analysis:
    """Raises `NoFormulaError` if no formula turns these data into the target.

    reduce: for a caller that takes missingness indicators, the study without them. If there were
        any, it gives the formula too.
    """
    among = resolve(graph, query, takes_indicators=reduce is not None).among
    levels = arguments.pop("exposed", None), arguments.pop("unexposed", None)
    cases = arguments.pop("case", None), arguments.pop("noncase", None)
    if weights_undo and (among.is_selected or among is Among.UNSELECTED):
        raise QueryError(
            f"Design weights make the sample stand for everyone, and not for the effect "
            f"{among.words}. Leave out {option('weights_undo')}."
        )
    reading = cast(DataArguments, arguments)
    study = open_study(
        graph,
        data,
        honours_survey=honours_survey,
        weights_undo=weights_undo,
        also_read=also_read,
        **reading,
    )
    formula = None
    if reduce:
        study, formula = reduce(replace(study, takes_indicators=True))
    formula = formula or find_formula(
        study,
        query,
        settings.deadline,
        follows_waves=follows_waves and not among.is_group,
        has_own_terms=settings.has_formula,
    )
    if (needed := formula.witness.external) and (margin := joint_in(study.margins, needed)):
        words = f"Of the margins, the formula needs only {margin.sheet.name}, and no calibration."
        known = [name for name in formula.query.external or () if name in margin.nodes]
        notes = (*formula.notes, Note("one-margin", words))
        formula = replace(formula, query=formula.query.replace(external=known), notes=notes)
        study = study.with_table(margin)
    witness = formula.witness
    covariates = {*witness.measured, *witness.external, *witness.given}
    covariates -= {step.node for step in witness.dropped}
    notes = settle_labels(study, covariates, witness.exposure + witness.outcome, settings)
    return Analysis(study, replace(formula, notes=formula.notes + notes), levels, cases, settings)
