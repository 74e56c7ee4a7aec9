"""Recovery by algebra: solve Σ_a P*(i|a) P(a) = P(i), and read the target off the joint."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from ...data.cells import Cells, are_one_scale, describe
from ...data.coding import Coding
from ...data.columns import Column, Integers
from ...data.contingency import Tables, tabulate
from ...data.counts import Totals
from ...data.discretise import band_counts, in_bands
from ...data.regimes import regime_indicator
from ...errors import DataError
from ...model.witness import Witness
from ...progress import progress_bar
from ...text.messages import Note
from ...text.names import listed
from ..analysis import Analysis
from ..assembly import assemble
from ..comparison import Comparison
from ..inference.contrasts import MEANS, OF_EVERYONE, RISKS, Contrast
from ..means.risks import crude_measures
from ..odds_ratios.homogeneity import wald_test
from ..positivity import Overlap, require_same_strata
from ..results.figures import Figures
from ..results.parts import WIDENED, Homogeneity, Measure, Stratum
from .fit import JointFit
from .likelihood import System
from .measures import EXPOSED, OTHER, REFERENCE, CellRoles, Functional
from .values import AlgebraEstimate, Joint, contradiction, fit_notes

CONTRADICTION = 0.001
"""Below this p-value of the test of fit, no estimate is given."""


def estimate_by_algebra(analysis: Analysis) -> AlgebraEstimate:
    """The target as a function of P(i, a, rest) = P*(i, rest | a) P(a) (Bareinboim & Pearl 2012).

    P(a) solves the linear system, by constrained maximum likelihood: see `JointFit`.
    """
    # How many searches are needed shows only as they end.
    with progress_bar("Likelihood searches", None, analysis.settings.progress) as bar:
        return _estimate(analysis, bar.update)


def _estimate(analysis: Analysis, on_search: Callable[[], object]) -> AlgebraEstimate:
    witness, settings = analysis.formula.witness, analysis.settings
    instruments = witness.instruments
    sample, population = analysis.read(witness.context + witness.anchors + instruments, instruments)
    comparison = analysis.compare(sample, population)
    question, banded = _tabulated(witness, comparison)
    tables = question.tables
    system = _system(tables, comparison.is_cohort)
    fit = JointFit(system, settings.confidence, settings.deadline, on_search)
    if fit.misfit and fit.misfit.p_value < CONTRADICTION:
        raise DataError(contradiction(witness, fit.misfit, system))

    def measured(functionals: dict[str, Functional]) -> dict[str, Measure]:
        return dict(zip(functionals, _measures(fit, [*functionals.values()], sample), strict=True))

    is_odds_ratio = witness.target.is_odds_ratio
    apart = witness.context if is_odds_ratio else witness.given
    within, part_of = tables.strata(witness.context), tables.strata(apart)
    counts = tables.counts.totals * tables.sample.counts.sum() / tables.counts.totals.sum()
    strata, by_stratum = [], []
    for part in (part_of == number for number in range(part_of.max() + 1) if apart):
        inside, stratum = part & (within >= 0), np.full(part.shape, -1)
        stratum[inside] = np.unique(within[inside], return_inverse=True)[1]
        by_stratum.append(question.functionals(stratum))
        levels = tables.levels_where(part, apart)
        strata.append(Stratum(levels, measured(by_stratum[-1]), float(counts[part].sum())))
    homogeneity: tuple[Homogeneity, ...] = ()
    if is_odds_ratio and len(strata) > 1 and sample.kind != "exact":
        homogeneity = (_homogeneity(fit, apart, [each["odds_ratio"] for each in by_stratum]),)
    joint = Joint(tuple(tables.codes), tuple(tables.rows()), tuple(fit.joint.ravel().tolist()))
    figures = Figures(
        method="recovery by algebra, with a constrained maximum-likelihood fit"
        if fit.rank.full
        else "bounds only, because the data do not show that the rank condition holds",
        measures=measured(question.functionals(within)) if is_odds_ratio or not apart else {},
        crude=crude_measures(witness, comparison, settings),
        strata=tuple(strata),
        homogeneity=homogeneity,
        pooled_over=apart if is_odds_ratio else (),
    )
    found = assemble(analysis, comparison, figures, (*banded, *fit_notes(witness, tables, fit)))
    return AlgebraEstimate(
        **vars(found), rank=fit.rank, misfit=fit.misfit, joint=joint if fit.rank.full else None
    )


@dataclass(frozen=True)
class _Question:
    witness: Witness
    tables: Tables
    exposure: Coding | None
    outcome: Coding | None

    def _coded(self, coding: Coding) -> Integers:
        sample, codes = self.tables.sample, self.tables.codes
        cells = {name: Column(name, codes[name], sample.columns[name].levels) for name in codes}
        return regime_indicator(cells, coding)

    def functionals(self, stratum: Integers) -> dict[str, Functional]:
        group = np.full(stratum.shape, EXPOSED)
        if self.exposure:
            group = np.array([REFERENCE, EXPOSED, OTHER])[self._coded(self.exposure)]
        if self.outcome is None:
            (name,) = self.witness.outcome
            values = self.tables.sample.columns[name].levels[self.tables.codes[name]]
            roles = CellRoles(stratum, group, values)
            return self._contrasts(roles, MEANS)
        case = self._coded(self.outcome)
        roles = CellRoles(stratum, np.where(case < 0, OTHER, group), (case == 1).astype(float))
        if self.witness.target.is_odds_ratio:
            return {"odds_ratio": roles.odds_ratio()}
        return self._contrasts(roles, RISKS)

    def _contrasts(self, roles: CellRoles, every: dict[str, Contrast]) -> dict[str, Functional]:
        if self.exposure:
            return {name: roles.contrast(contrast) for name, contrast in every.items()}
        return {name: roles.risk(EXPOSED) for name in every if name in OF_EVERYONE}

    def require_positivity(self) -> None:
        sample, exposure = self.tables.sample, self.exposure
        if exposure is None:
            return
        context = [sample.columns[name] for name in self.witness.context]
        group = regime_indicator(sample.columns, exposure)
        for code, level in ((1, exposure.level), (0, exposure.reference)):
            who = f"with {describe([(exposure.column, str(level))])}"
            overlap = Overlap(
                context, group == code, sample.counts, sample.weight, who=who, whom=sample.name
            )
            overlap.require_strata("Merge that stratum with another.")


def _tabulated(witness: Witness, comparison: Comparison) -> tuple[_Question, tuple[Note, ...]]:
    """By exact values or, if those leave strata empty, with the measurements in bands.

    The variables on which selection depends act by their exact values, so they are never banded.
    """
    sample, population = comparison.sample, comparison.population
    instruments, anchors = witness.instruments, witness.anchors
    ends = (*witness.exposure, *witness.outcome)
    rest = [name for name in (*ends, *witness.context) if name not in instruments + anchors]

    def asked(ours: Cells, theirs: Cells | None) -> _Question:
        if theirs is not None:
            require_same_strata(ours, theirs, instruments)
        tables = tabulate(ours, theirs, instruments, anchors, rest)
        question = _Question(witness, tables, comparison.coding, comparison.outcome.coding)
        question.require_positivity()
        return question

    assert population is not None
    exact = {*anchors, *ends, *witness.given}
    exact.update(witness.context if witness.target.is_odds_ratio else ())
    names = [
        name
        for name, column in sample.columns.items()
        if name not in exact and column.is_continuous
        if are_one_scale(column, other := population.columns.get(name, column))
        if column.unit == other.unit
    ]
    try:
        return asked(sample, population), ()
    except DataError:
        if not names:
            raise
    *finer, count = band_counts(sample)
    for finest in finer:
        with suppress(DataError):
            return asked(*in_bands(sample, population, names, finest)), _banded(names, finest)
    return asked(*in_bands(sample, population, names, count)), _banded(names, count)


def _banded(names: list[str], count: int) -> tuple[Note, ...]:
    words = (
        f"Recovery by algebra needs categories, so {listed(names)} is cut at the sample's "
        f"quantiles into {count} groups. Residual confounding may remain within them."
    )
    return (Note("banded", words, columns=tuple(names), bands=count),)


def _system(tables: Tables, cohort: bool) -> System:
    assert tables.table is not None
    if cohort and tables.table.variances.any() and tables.sample.kind != "exact":
        selected, everyone = tables.counts.summed((1, 2)), tables.table
        lost = everyone.totals - selected.totals > 1e-9 * everyone.totals
        if lost.any():
            totals = (everyone.totals - selected.totals) * lost
            rest = Totals(totals, (everyone.variances - selected.variances) * lost)
            return System(tables.counts, rest, rest_of_cohort=True)
    return System(tables.counts, tables.table)


def _measures(fit: JointFit, measures: list[Functional], sample: Cells) -> list[Measure]:
    if not fit.rank.full:
        return [Measure(None, *limits, WIDENED) for limits in fit.intervals(*measures)]
    if sample.kind == "exact":
        return [Measure(fit.value(measure)) for measure in measures]
    return [
        Measure(fit.value(measure), *limits, "profile likelihood")
        for measure, limits in zip(measures, fit.intervals(*measures), strict=True)
    ]


def _homogeneity(fit: JointFit, across: tuple[str, ...], ratios: list[Functional]) -> Homogeneity:
    if not fit.rank.full or fit.on_boundary or not all(0 < fit.value(r) < np.inf for r in ratios):
        return Homogeneity(across, False, "not tested: some stratum has no finite odds ratio")
    return wald_test(across, *fit.log_ratios(ratios))
