"""Risks and means from exact strata: the estimand's own sums, with no model."""

import numpy as np

from .columns import Floats
from .comparison import Comparison, Means, Plan, arm_means, share
from .groups import Groups, group_rows
from .positivity import joint_strata, require_both_arms, require_both_outcomes, require_sampled
from .resampling import Bootstrap, Resampler

_USUAL_REPLICATES = 2000
_FEWEST_REPLICATES = 200
_DRAWS_AFFORDED = 20_000_000
_THIN_STRATUM = 3
_THIN_SHARE = 0.1


def standardise(comparison: Comparison, plan: Plan, bootstrap: Bootstrap) -> Means:
    return _Standardiser(comparison, plan).run(bootstrap)


class _Standardiser:
    """Works on cells, the combinations that occur, with a column for each replicate."""

    def __init__(self, comparison: Comparison, plan: Plan) -> None:
        sample = comparison.sample
        self.comparison, self.plan = comparison, plan
        self.notes: tuple[str, ...] = ()
        keys = [sample.columns[name].codes for name in plan.columns] + [comparison.arm + 1]
        if comparison.is_binary:
            keys.append(comparison.outcome.astype(np.intp))
        self.cells = group_rows(keys, len(sample))
        self.resampler = Resampler(sample, self.cells, comparison.outcome)
        self.arms = self._of_cells(comparison.arms(sample.groups(plan.by)))
        self.smoothed = self._of_cells(sample.groups(plan.smoothed))
        balanced = sample.groups(plan.balanced)
        self.balanced = self._of_cells(balanced)
        self.balanced_arms = self._of_cells(comparison.arms(balanced))
        self.others: Resampler | None = None
        if plan.matched:
            self._match_population()

    def _of_cells(self, groups: Groups) -> Groups:
        return Groups(groups.of[self.cells.first], groups.count)

    def _match_population(self) -> None:
        sample, population = self.comparison.sample, self.comparison.population
        assert population is not None
        self.notes += require_sampled(sample, population, self.plan.matched)
        ours, theirs = joint_strata(sample, population, self.plan.matched)
        self.matched = self._of_cells(ours)
        # A cohort is its sample and its lost, so that a redrawn person counts in both at once.
        apart = np.ones(len(population), dtype=bool)
        if self.comparison.is_cohort:
            apart[self.comparison.places_in_cohort()] = False
        others = population.take(apart)
        cells = group_rows([theirs.of[apart]], len(others))
        self.others = Resampler(others, cells)
        self.other_strata = Groups(theirs.of[apart][cells.first], theirs.count)

    def _matching(self, mass: Floats, others: Floats | None) -> Floats:
        """Each cell's weight for selection."""
        if others is None:
            return np.ones_like(mass)
        sampled = self.matched.sum(mass)
        living = self.other_strata.sum(others) + (sampled if self.comparison.is_cohort else 0)
        weight = (living / sampled)[self.matched.of]
        if self.plan.smoothed:
            return self.smoothed.spread(mass * weight) / self.smoothed.spread(mass)
        return weight

    def _weight(self, mass: Floats, others: Floats | None) -> Floats:
        weight = self._matching(mass, others)
        if not self.plan.balanced:
            return weight
        matched = mass * weight
        return weight * share(self.balanced.spread(matched), self.balanced_arms.spread(matched))

    def _means(self, mass: Floats, total: Floats, others: Floats | None) -> Floats:
        weight = self._weight(mass, others)
        return arm_means(self.arms, weight * mass, weight * total)

    def run(self, bootstrap: Bootstrap) -> Means:
        sample, (mass, total) = self.comparison.sample, self.resampler.observed
        others = self.others.observed[0] if self.others else None
        matched = sample.mass * self._matching(mass, others)[self.cells.of, 0]
        if self.plan.balanced:
            require_both_arms(self.comparison, self.plan.balanced, matched)
        require_both_outcomes(self.comparison, self.plan.balanced or self.plan.by, matched)
        values = self._means(mass, total, others)
        final = sample.mass * self._weight(mass, others)[self.cells.of, 0]

        draws = self.resampler.draws + (self.others.draws if self.others else 0)
        usual = int(np.clip(_DRAWS_AFFORDED // draws, _FEWEST_REPLICATES, _USUAL_REPLICATES))
        replicates = 0 if sample.kind == "exact" else bootstrap.count(usual)
        generator, batches = bootstrap.generator(), [values[..., :0]]
        for size in bootstrap.batches(replicates, draws):
            others = self.others.draw(generator, size)[0] if self.others else None
            batches.append(self._means(*self.resampler.draw(generator, size), others))
        notes = self.notes + (self._thin_strata(final) if replicates else ())
        return Means(values[..., 0], np.concatenate(batches, axis=2), final, notes=notes)

    def _thin_strata(self, final: Floats) -> tuple[str, ...]:
        """A stratum of one or two shows the bootstrap little of its own variation."""
        sample, compared = self.comparison.sample, self.comparison.arm >= 0
        smallest = np.full(self.cells.count, np.inf)
        people = self.cells.sum(sample.people)
        if self.plan.balanced:
            smallest = self.balanced_arms.spread(people)
        if self.plan.matched:
            smallest = np.minimum(smallest, self.matched.spread(people))
        is_thin = (smallest < _THIN_STRATUM)[self.cells.of]
        thin = final[compared & is_thin].sum() / final[compared].sum()
        if thin < _THIN_SHARE:
            return ()
        return (
            f"{thin:.0%} of the weight is on strata with fewer than {_THIN_STRATUM} people in an "
            "arm, so the intervals may be too narrow. Merge levels, or use the weighting method.",
        )
