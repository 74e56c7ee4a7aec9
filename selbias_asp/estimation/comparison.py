"""What the estimators of means take: the coded sample, and the plan for its weights."""

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from ..data.cells import Cells
from ..data.coding import Coding
from ..data.columns import Floats, Integers, Mask
from ..data.groups import Groups
from ..data.regimes import Regimes
from ..errors import DataError
from ..model.groups import Among
from ..model.query import Target
from ..model.witness import Witness
from ..text.messages import Note
from .inference.survey import Sampling
from .outcome import Outcome

EXPOSURE_GROUPS = (1, 0)
"""The exposed and the unexposed, in the order of every array with an axis for the group."""
GROUP_NAMES = ("exposed", "unexposed")


@dataclass(frozen=True)
class PlanStep:
    """A step: to be selected, to stay under follow-up ("dropout"), or to be exposed.

    kind: a "smoothing" step decides nothing, and only averages (Pearl's Theorem 2). At
        "trimming", those who are not `kept` drop out, and nobody is reweighted for them.
    history: the covariates on which passing it may depend.
    name, wave: in a study in waves, the exposure or the selection node, and when it is decided.
    regressors: the covariates on which what follows may depend, if they are not the history.
    weighs: whether those who pass are weighted by their inverse probability.
    regresses: whether what follows is regressed on the history. Such steps come last.
    """

    kind: Literal["selection", "dropout", "treatment", "smoothing", "trimming"]
    history: tuple[str, ...]
    name: str = ""
    wave: int = 0
    regressors: tuple[str, ...] | None = None
    formula: str | None = None
    weighs: bool = True
    regresses: bool = True


@dataclass(frozen=True)
class WeightPlan:
    """Every estimand of a risk or a mean is a weighted mean of the sample, made in these steps.

    external: weight the sample so that these have the population's joint distribution.
    smoothed: average those weights within these strata (Pearl's Theorem 2).
    confounders: weight each exposure group so that these have the distribution of all together.
    by: report at each level of these.
    waves: in place of `confounders`, the steps of a study in waves, in order.
    carried: where weights for selection are wanted for their own sake, the columns that no model
        reads, but by which rows differ. Selection is then undone by weights alone.
    """

    external: tuple[str, ...] = ()
    smoothed: tuple[str, ...] = ()
    confounders: tuple[str, ...] = ()
    by: tuple[str, ...] = ()
    waves: tuple[PlanStep, ...] = ()
    carried: tuple[str, ...] = ()

    @classmethod
    def of_reweighting(cls, witness: Witness) -> "WeightPlan":
        if witness.target is not Target.EFFECT:
            return cls(witness.external, by=witness.context)
        confounders = witness.given + witness.strata if witness.strata else ()
        return cls(witness.external, (), confounders, witness.given)

    @classmethod
    def of_conditioning(cls, witness: Witness) -> "WeightPlan":
        plan, held = cls.of_reweighting(witness), witness.exposure + witness.context + witness.z
        return plan if set(witness.t) <= set(witness.z) else replace(plan, smoothed=held)

    @classmethod
    def of_adjustment(cls, witness: Witness) -> "WeightPlan":
        confounders = witness.given + witness.z if witness.z else ()
        return cls(witness.external, (), confounders, witness.given)

    @property
    def adjusted(self) -> tuple[str, ...]:
        """The confounders that are averaged over, as they are not given."""
        return tuple(name for name in self.confounders if name not in self.by)

    @property
    def columns(self) -> tuple[str, ...]:
        names = self.by + self.external + self.smoothed + self.confounders + self.carried
        for step in self.waves:
            own = () if step.kind == "selection" else (step.name,)
            names += own + step.history + (step.regressors or ())
        return tuple(dict.fromkeys(names))


@dataclass(frozen=True, eq=False)
class Comparison:
    """The sample, coded, and the population with the same codes for its levels.

    exposure: empty if there is none. Everyone's `group` is then 1, and both means are theirs.
    group: for each row 1 if exposed, 0 if unexposed, and -1 at a level, of the exposure or the
        outcome, that is not compared.
    is_cohort: whether the sample's rows are among the population's.
    regimes: for several exposures, or a study in waves. The sample of that is the whole cohort,
        in which a group is those who adhered to its regime and were followed to the end.
    among: the people over whom the means are averaged.
    kept: under trimming, the sample's rows that are left.
    coding, notes: for the reader, the levels of the exposure, and who is in neither group.
    """

    sample: Cells
    exposure: str
    group: Integers
    outcome: Outcome
    population: Cells | None = None
    is_cohort: bool = False
    regimes: Regimes = field(default_factory=dict)
    among: Among = Among.POPULATION
    kept: Mask | None = None
    coding: Coding | None = None
    notes: tuple[Note, ...] = ()

    @property
    def trimmed(self) -> "Comparison":
        """With those who are not `kept` in neither group."""
        if self.kept is None:
            return self
        return replace(self, group=np.where(self.kept, self.group, -1))

    @property
    def exposures(self) -> tuple[str, ...]:
        return tuple(self.regimes) or (self.exposure,) * bool(self.exposure)

    @property
    def omits_outcomes(self) -> bool:
        """Whether some rows are in no group because an odds ratio leaves out their outcome."""
        codes = self.sample.groups(self.exposures).of
        return bool(np.isin(codes[self.group < 0], codes[self.group >= 0]).any())

    def stratifiers(self, plan: WeightPlan) -> set[str]:
        """The variables whose levels every model tells apart."""
        return {*self.exposures, *plan.by, *self.outcome.strata}

    def exposure_groups(self, by: Groups) -> Groups:
        """Group 2k is the exposed of stratum k, 2k + 1 its unexposed; other rows come last."""
        of = np.where(self.group < 0, 2 * by.count, 2 * by.of + 1 - self.group)
        return Groups(of, 2 * by.count + 1)

    def by_group(self, by: Groups, values: Floats) -> Floats:
        """The rows' totals, with a row for each stratum and a column for each exposure group."""
        totals = self.exposure_groups(by).sum(values)[:-1].reshape(-1, 2)
        return totals if self.exposure else totals[:, [0, 0]]

    def has_spread(self, by: Groups) -> Mask:
        """For each stratum, whether neither exposure group lies within one cluster."""
        if self.sample.survey is None:
            return np.ones(by.count, dtype=bool)
        units = Sampling(self.sample.counts, self.sample.survey).units_in(self.exposure_groups(by))
        has_spread: Mask = (units[:-1].reshape(-1, 2) != 1).all(axis=1)
        return has_spread

    def group_name(self, group: int) -> str:
        level = self.sample.describe(np.argmax(self.group == group), self.exposures)
        return f"{'exposed' if group else 'unexposed'} ({level})"


def require_clusters(sample: Cells, *exposures: str) -> None:
    """Refuse a level of the exposure that was seen in one cluster only."""
    if sample.survey is None or (sample.survey.cluster < 0).any():
        return
    levels = sample.groups(exposures)
    clusters = Sampling(sample.counts, sample.survey).units_in(levels)
    if clusters.min() < 2 and not exposures:
        raise DataError("Everyone is in one cluster, and a confidence interval takes two.")
    if clusters.min() < 2:
        raise DataError(
            f"Everyone with {sample.describe(levels.first[clusters.argmin()], exposures)} is in "
            "one cluster, so the effect of the exposure cannot be told from that of the cluster. "
            "It takes at least two clusters at each level compared."
        )
