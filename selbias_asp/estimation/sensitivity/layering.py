"""From the fitted rows to a few layers at each level of what is given, with their covariance."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse, special

from ...data.columns import Floats, Integers
from ...data.counts import quotient
from ...data.groups import Groups, group_rows
from ...errors import DataError
from ...text.messages import option
from ..means.pool import Pool
from ..uncertainty.influence import Influenced
from ..uncertainty.intervals import spreads
from ..uncertainty.sampling import Sampling, t_quantile
from .fits import ArmFit
from .knowledge import Knowledge
from .limits import LayerErrors, flat_gradient
from .scenarios import Layers

_MOST_BANDS = 300
_MOST_STRATA = 1000
_FINEST_BAND = 0.05
"""On the logit scale. The error from banding goes with its square."""
_LARGEST_LOGIT = 14
_TRACE = 1e-12
"""Keeps a layer for rows of the sample that no row of a separate population resembles."""


@dataclass(frozen=True, eq=False)
class Layering:
    knowledge: Knowledge
    pool: Pool
    arms: list[ArmFit]
    is_modelled: bool
    confidence: float

    def has_both_arms(self, rows: Integers) -> bool:
        return all(arm.weight[rows].any() for arm in self.arms)

    def at(self, rows: Integers) -> tuple[Layers, LayerErrors | None]:
        """The errors are None for proportions, which have no sample size."""
        pool, groups = self.pool, self._groups(rows)
        is_population = self.knowledge.known != "sample"
        mass = pool.mass[rows] * np.maximum(pool.in_population[rows], _TRACE)
        part = 4 * groups.of
        if not is_population:
            part = part + 2 * (pool.arm[rows] != 1) + pool.outcome[rows].astype(np.intp)
        size = groups.sum(mass)

        def mean(values: list[Floats]) -> Floats:
            return np.column_stack([groups.sum(mass * each[rows]) / size for each in values])

        layers = Layers(
            mean([arm.risk for arm in self.arms]).clip(0, 1),
            mean([arm.kept for arm in self.arms]).clip(0, 1),
            Groups(part, 4 * groups.count).sum(mass).reshape(-1, 2, 2),
            is_population,
        )
        if self.knowledge.comparison.sample.kind == "exact":
            return layers, None
        if groups.count > _MOST_STRATA:
            raise DataError(
                f"{groups.count:,} strata are too many: the limit is {_MOST_STRATA:,}. Leave out "
                f"{option('method')}, and models will be used."
            )
        # The columns are in the order of `flat_gradient`.
        pulls = [*self._risk_pulls, *(arm.kept_pull for arm in self.arms)]
        blocks = [
            self._block(pull[rows] / size[groups.of], rows, groups.of, groups.count)
            for pull in pulls
        ]
        blocks.append(self._block(mass, rows, part, 4 * groups.count))
        return layers, self._errors(layers, sparse.hstack([*blocks, self._total]), rows, groups)

    @cached_property
    def _sampling(self) -> Sampling:
        return Sampling(self.pool.people, self.pool.survey)

    @cached_property
    def _risk_pulls(self) -> list[Floats]:
        """Widened for each cluster's leverage."""
        levels, pulls = self.pool.groups(self.knowledge.plan.by), []
        for arm in self.arms:
            pulled = quotient(arm.weight, levels.spread(arm.weight))
            leverage = self._sampling.leverage(pulled, levels.of)
            pulls.append(arm.risk_pull / np.sqrt(1 - leverage.clip(max=0.99)))
        return pulls

    @cached_property
    def _total(self) -> Any:
        """The influence on the log of the sample's size, against which a stated P(S=1) is set."""
        pool = self.pool
        pull = np.where(pool.in_sample, 1, -1) * pool.mass / pool.mass[pool.in_sample].sum()
        rows = np.arange(len(pool) if self.knowledge.selection_probability else 0)
        return self._block(pull[rows], rows, np.zeros_like(rows), 1)

    def _block(self, pull: Floats, rows: Integers, places: Integers, width: int) -> Any:
        at = np.flatnonzero(pull)
        values = pull[at] / self.pool.people[rows[at]]
        return sparse.csc_array((values, (rows[at], places[at])), (len(self.pool), width))

    def _groups(self, rows: Integers) -> Groups:
        """The strata or, under models, bands in which both predicted risks are nearly constant."""
        if not self.is_modelled:
            codes = (self.pool.columns[name].codes[rows] for name in self.knowledge.strata)
            return group_rows(codes, len(rows))
        logits = np.array([special.logit(arm.risk[rows]) for arm in self.arms])
        logits = logits.clip(-_LARGEST_LOGIT, _LARGEST_LOGIT) + _LARGEST_LOGIT
        width = _FINEST_BAND
        while (
            bands := group_rows((logits / width).astype(np.intp), len(rows))
        ).count > _MOST_BANDS:
            width *= max(1.2, np.sqrt(bands.count / _MOST_BANDS))
        return bands

    def _errors(
        self, layers: Layers, influence: Any, rows: Integers, groups: Groups
    ) -> LayerErrors:
        pool, sampling, influence = self.pool, self._sampling, sparse.csc_array(influence)
        weights = np.column_stack([arm.weight[rows] for arm in self.arms])
        squares = weights**2 / pool.people[rows, None]
        sizes = weights.sum(axis=0) ** 2 / squares.sum(axis=0)
        count, people, in_sample = groups.count, pool.people, pool.in_sample
        if pool.survey is None:
            # Rows drawn one by one add nothing where they have no influence, as at other levels.
            moving = np.unique(influence.indices)
            influence, people, in_sample = influence[moving], people[moving], in_sample[moving]
            sampling = Sampling(people, None)
        of_sample = (people * in_sample) @ influence[:, 2 * count : 4 * count]
        by_total = -of_sample.reshape(2, count).T
        uncorrected = layers.selected_with(np.ones((2, 2)))
        on_risks = influence @ flat_gradient(layers.gradient(uncorrected), by_total)
        found = Influenced(
            layers.risks(uncorrected)[None],
            sparse.csc_array(on_risks),
            people,
            survey=pool.survey,
        )
        (spread,) = spreads(found, sizes[None])
        if not self.is_modelled:
            sizes = quotient(groups.sum(weights) ** 2, groups.sum(squares)).clip(1)
        effect = max(map(sampling.design_effect, on_risks.T))
        freedom = np.full(2, np.inf) if spread.survey_freedom is None else spread.survey_freedom
        leverage = weights * np.column_stack([arm.leverage[rows] for arm in self.arms])
        overall, present = leverage.sum(axis=0) / weights.sum(axis=0), groups.sum(weights)
        noise = np.where(present > 0, quotient(groups.sum(leverage), present), overall).clip(0, 1)
        used = np.flatnonzero(np.diff(influence.indptr))
        return LayerErrors(
            sampling.covariance(influence[:, used]),
            used,
            by_total,
            sizes / effect,
            noise,
            t_quantile(self.confidence, freedom[:2]),
            spread,
            self.is_modelled,
            self.confidence,
        )
