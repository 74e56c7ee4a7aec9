"""A time to an event within an analysis: the outcome to estimate, and the result to report."""

from dataclasses import dataclass, replace

import pandas as pd

from ...data.cells import Cells
from ...data.groups import group_rows, ranked
from ..analysis import Analysis
from ..comparison import Comparison, WeightPlan
from ..means.methods import Means, recover_means
from ..outcome import Measurement
from ..results.figures import Figures
from ..results.parts import Survival
from ..settings import Settings
from .curves import COLUMNS, CrudeCurves, Curves, Observed
from .pseudo_outcomes import PseudoOutcomes


@dataclass(frozen=True, eq=False)
class CensoredTimes:
    """What an `Analysis` asks of a time to an event."""

    survival: Survival
    observed: Observed
    adjusted: PseudoOutcomes
    crude: PseudoOutcomes

    def outcome(self, sample: Cells, found: PseudoOutcomes | None = None) -> Measurement:
        """The pseudo-outcome of the risk. Rows may be merged only if all others agree too."""
        found, rows = found or self.adjusted, self.observed.places(sample)
        every = (*found.risks.sum(axis=1), found.time_lost / self.survival.horizon)
        kinds = group_rows((ranked(each[rows].round(10))[0] for each in every), len(rows))
        return Measurement(self.survival.time, found.risks[0, -1, rows], kinds=kinds.of)

    def completed(self, figures: Figures, analysis: Analysis, means: Means) -> Figures:
        """The figures of the mean of `outcome`, with the measures and curves of a time."""
        settings, names = analysis.settings, means.estimator.plan.by
        recovered = Curves(means, self.adjusted, self.observed, settings, analysis.weights)
        each = recovered.measures()
        crude = CrudeCurves(self._crude_means(means, settings), self.crude, self.observed, settings)
        sample = means.estimator.comparison.sample
        given = [sample.describe(row, names) for row in sample.groups(names).first]
        curves = [*recovered.table("recovered", given), *crude.table("crude", [""])]
        strata = zip(figures.get("strata", ()), each, strict=False)
        return figures | Figures(
            method=f"pseudo-outcomes for censoring, then {figures['method']}",
            measures={} if names else each[0],
            strata=tuple(replace(s, measures=m) for s, m in strata),
            crude=crude.measures()[0],
            size=self.observed.sample.size,
            survival=replace(self.survival, curves=pd.DataFrame(curves, columns=COLUMNS)),
        )

    def _crude_means(self, means: Means, settings: Settings) -> Means:
        """Their mean is the estimator of Kaplan and Meier, or of Aalen and Johansen."""
        is_seen = self.crude.weight > 0
        sample = self.observed.sample.take(is_seen).weighted(self.crude.weight[is_seen])
        exposure, outcome = means.estimator.comparison.exposure, self.outcome(sample, self.crude)
        alone = Comparison(sample, exposure, self.observed.group[is_seen], outcome)
        return recover_means(alone, WeightPlan(), replace(settings.without_models(), trim=None))
