"""The rows of the sample and of the population in one table, with identical rows merged."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain

import numpy as np

from ...data.cells import WeightedRows
from ...data.columns import Floats, Integers, Mask
from ...data.groups import group_rows, ranked
from ...data.surveys import Survey
from ...model.groups import Among
from ..comparison import Comparison, WeightPlan
from ..inference.survey import Sampling

_PEOPLE_IN_A_CENSUS = 1e15
_PEOPLE_IN_PROPORTIONS = 1e9


@dataclass(frozen=True, eq=False)
class Pool(WeightedRows):
    """A cohort's selected rows are in both the sample and the population, unless that is the rest.

    columns: code 0 stands in where a row has no value; no model reads it there.
    weight: scaled so that a person of the sample weighs 1 on average.
    counts: of people; enormous for rows that have no sampling error.
    group: 1, 0, or -1 at any other level and where the exposure is not known.
    of_sample: the pooled row of each row of the sample.
    """

    group: Integers
    outcome: Floats
    in_sample: Mask
    in_population: Mask
    of_sample: Integers

    @cached_property
    def sampling(self) -> Sampling:
        return Sampling(self.counts, self.survey)

    def to_sample(self, values: Floats, weight: Floats) -> Floats:
        """Share out each pooled row's amount among the sample's rows, in proportion to `weight`."""
        return (values / self.weight)[self.of_sample] * weight


def pool_rows(comparison: Comparison, plan: WeightPlan, *, at_own_size: bool = False) -> Pool:
    """A separate population is stacked under the sample, with the same total weight.

    at_own_size: if both are samples, each person of either weighs 1 on average instead, as when a
        stated model of selection is fitted to the stacked rows.
    """
    sample, population = comparison.sample, comparison.population
    counts = sample.counts
    if sample.kind == "exact":
        counts = counts * _PEOPLE_IN_PROPORTIONS / counts.sum()
    weight = sample.weight * counts.sum() / sample.weight.sum()
    ours = theirs = np.arange(len(sample))
    survey = sample.survey
    if population is not None and comparison.is_cohort:
        ours, theirs = np.searchsorted(population.rows, sample.rows), np.arange(len(population))
        weight = population.weight * weight.sum() / sample.weight.sum()
        counts = population.counts * counts.sum() / sample.counts.sum()
        survey = population.survey
    elif population is not None:
        theirs = len(sample) + np.arange(len(population))
        scale = _PEOPLE_IN_A_CENSUS / population.counts.sum() if population.kind == "exact" else 1
        total = (population.size if at_own_size and sample.size else None) or weight.sum()
        weight = np.append(weight, population.weight * total / population.weight.sum())
        counts = np.append(counts, population.counts * scale)
        if survey or population.survey:
            first, second = (s.survey or Survey.simple(len(s)) for s in (sample, population))
            survey = first.beside(second)

    codes = {}
    for name in dict.fromkeys((*comparison.exposures, *plan.columns)):
        if population is None:
            codes[name] = sample.columns[name].codes
            continue
        codes[name] = np.zeros(len(weight), dtype=np.intp)
        if name in population.columns:
            codes[name][theirs] = population.columns[name].codes
        codes[name][ours] = sample.columns[name].codes
    group, outcome = np.full(len(weight), -1), np.zeros(len(weight))
    if set(comparison.exposures) <= set(plan.external):
        levels = group_rows((codes[name] for name in comparison.exposures), len(weight))
        group_of_level = np.full(levels.count, -1)
        np.maximum.at(group_of_level, levels.of[ours], comparison.group)
        group = group_of_level[levels.of]
    group[ours], outcome[ours] = comparison.group, comparison.outcome.values
    in_sample, in_population = np.zeros((2, len(weight)), dtype=bool)
    in_sample[ours] = in_population[theirs] = True
    if population is not None and comparison.among is Among.UNSELECTED:
        in_population &= ~in_sample

    kinds = outcome
    if comparison.outcome.kinds is not None:
        kinds = np.zeros(len(weight))
        kinds[ours] = comparison.outcome.kinds
    ranks = (ranked(values)[0] for values in (kinds, weight / counts))
    keys = chain([in_sample.astype(np.intp), group + 1], codes.values(), ranks)
    alike = group_rows(chain(keys, survey.codes if survey else []), len(weight))
    kept = alike.first
    return Pool(
        {name: replace(sample.columns[name], codes=codes.pop(name)[kept]) for name in list(codes)},
        alike.sum(weight),
        alike.sum(counts),
        group[kept],
        outcome[kept],
        in_sample[kept],
        in_population[kept],
        alike.of[ours],
        survey=survey and survey.take(kept),
    )
