"""The values of a formula on the pooled rows, and their influence function."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from ...data.cells import UnmatchedError
from ...data.columns import Floats, Integers
from ...data.counts import quotient
from ...data.groups import group_rows
from ...data.surveys import Survey
from ...errors import DataError
from ...estimand import Expression, Probability, Source
from ...estimand.evaluate import CountedRows, EmptyCellError, Evaluated, Evaluator, Origin
from ...estimand.tree import summed
from ...model.witness.factorising import CFactorWitness
from ...text.messages import Note
from ...text.names import listed
from ..comparison import EXPOSURE_GROUPS, Comparison, WeightPlan
from ..inference.variance import Linearised, leverage_corrected
from ..means.pool import Pool, pool_rows
from ..settings import Settings

MOST_STRATA = 500
_MOST_TILT = 10
_Answer = Evaluated | EmptyCellError


@dataclass(frozen=True)
class _PseudoCounts:
    """One more person in each cell of the sample, with the sample's distribution of outcomes.

    A sparse cell in which all have one outcome shows no variance. So standard errors, though
    not estimates, are computed with these pseudo-counts added.

    template: a row of the pool that each pseudo-person matches in all but its outcome.
    inflation: for the pool's rows and then these, undoes the precision that they would add.
    """

    template: Integers
    outcomes: list[str]
    counts: Floats
    weights: Floats
    inflation: Floats

    @classmethod
    def of(cls, pool: Pool, outcome: str, is_needed: bool) -> "_PseudoCounts":
        cells = pool.groups(name for name in pool.columns if name != outcome)
        column, counts = pool.columns[outcome], pool.counts * pool.in_sample
        sizes, distribution = cells.sum(counts), np.bincount(column.codes, counts) / counts.sum()
        cell, level = np.nonzero(np.outer(sizes, distribution) * is_needed)
        weights = quotient(cells.sum(pool.weight * pool.in_sample), sizes)[cell]
        inflation = np.sqrt(1 + quotient(np.ones(cells.count), sizes - 0.5))
        template = np.zeros(cells.count, dtype=np.intp)
        template[cells.of[pool.in_sample]] = np.flatnonzero(pool.in_sample)
        of_pool = np.where(pool.in_sample & is_needed, inflation[cells.of], 1)
        outcomes = [column.labels[each] for each in level]
        return cls(
            template[cell],
            outcomes,
            distribution[level],
            weights,
            np.append(of_pool, inflation[cell]),
        )


class PlugIn:
    """The formula in each stratum of what is given: at both exposures, or as one odds ratio.

    The estimate is f(P̂), the identifying formula f at the empirical distribution P̂. By the delta
    method, a person's influence is their weight times the derivative of f by their cell's total.
    """

    def __init__(
        self,
        witness: CFactorWitness,
        comparison: Comparison,
        names: list[str],
        settings: Settings,
    ) -> None:
        self.witness, self.sample, self.deadline = witness, comparison.sample, settings.deadline
        self.by = self.sample.groups(witness.given)
        if self.by.count > MOST_STRATA:
            raise DataError(
                f"There are {self.by.count:,} levels of {listed(witness.given)}, and this formula "
                f"is computed for at most {MOST_STRATA}. Merge levels."
            )
        self.pool = pool = pool_rows(comparison, WeightPlan(witness.table, (), tuple(names)))
        (y,), case = witness.outcome, comparison.outcome.coding
        codes = [column.codes for column in pool.columns.values()]
        self.cells = group_rows([pool.in_sample.astype(np.intp), *codes], len(pool))
        self.pseudo_counts = _PseudoCounts.of(pool, y, is_needed=case is not None)
        rows = np.append(self.cells.first, self.pseudo_counts.template)
        self.labels = {n: np.array(c.labels)[c.codes[rows]] for n, c in pool.columns.items()}
        self.labels[y][self.cells.count :] = self.pseudo_counts.outcomes
        is_real = np.arange(len(rows)) < self.cells.count
        self.sources = {Source.SAMPLE: (list(self.labels), pool.in_sample[rows])}
        if witness.table:
            self.sources[Source.TABLE] = (list(witness.table), pool.in_population[rows] & is_real)

        firsts = (np.argmax(comparison.group == group) for group in EXPOSURE_GROUPS)
        groups = [dict(self.sample.levels_at(row, witness.exposure)) for row in firsts]
        self.formula: Expression = witness.estimand.formula
        self.asked = groups
        self.reference: dict[str, str] = {}
        self.scores: dict[Origin, CountedRows] = {}
        self.scale, self.shift = 1.0, 0.0
        if case is None:
            # A mean is the formula averaged under weights that rise with the outcome.
            outcome, score = self.sample.columns[y], Probability((y,), (), Source.SOLVED)
            self.shift = 2 * outcome.levels.min() - outcome.levels.max()
            self.scale = float((outcome.levels - self.shift).sum())
            self.scores[score] = CountedRows({y: outcome.labels}, outcome.levels - self.shift)
            self.formula = summed([y], self.formula, score)
        else:
            self.asked = [{**cell, y: str(case.level)} for cell in self.asked]
        if case and witness.target.is_odds_ratio:
            self.asked = self.asked[:1]
            self.reference = {**groups[1], y: str(case.reference)}

    def _evaluated(
        self, times: Floats, smoothed: bool = False, among: Integers | slice = slice(None)
    ) -> list[_Answer]:
        """Stratum by stratum, with each row counted so many times."""
        real, witness = self.cells.sum(self.pool.weight * times[: len(self.pool)]), self.witness
        if witness.target.is_odds_ratio:
            # A cell that a replicate loses keeps half a person, or its log would swamp the spread.
            each = self.cells.sum(self.pool.weight) / self.cells.sum(self.pool.counts).clip(1)
            real = np.maximum(real, each / 2)
        weight = np.append(real, self.pseudo_counts.counts * self.pseudo_counts.weights * smoothed)
        counted: dict[Origin, CountedRows] = {
            source: CountedRows({name: self.labels[name][rows] for name in names}, weight[rows])
            for source, (names, rows) in self.sources.items()
        }
        evaluator = Evaluator(counted | self.scores, self.reference)

        def at(cell: dict[str, str]) -> _Answer:
            self.deadline.check()
            try:
                if witness.any_level:
                    proportions = Probability(witness.any_level, witness.given, Source.SAMPLE)
                    is_ratio = witness.target.is_odds_ratio
                    return evaluator.pooled(self.formula, cell, proportions, is_ratio=is_ratio)
                return evaluator.at(self.formula, cell)
            except EmptyCellError as error:
                return error

        strata = (dict(self.sample.levels_at(row, witness.given)) for row in self.by.first[among])
        return [at(stratum | cell) for stratum in strata for cell in self.asked]

    def _values(self, answers: list[_Answer]) -> Floats:
        values = [each.value if isinstance(each, Evaluated) else np.nan for each in answers]
        by_stratum: Floats = np.reshape(values, (-1, len(self.asked)))
        return by_stratum * self.scale + self.shift

    def values(self, times: Floats) -> Floats:
        return self._values(self._evaluated(times))

    def tilted(self, found: Linearised, influence: Any, moves: Floats, among: Integers) -> Floats:
        """The values of these strata, with a third axis for each of the `moves`.

        Each is under the exponential tilt that, to first order, moves a figure with this influence
        function so far. The formula multiplies effects, so near the null the delta method fails.
        """
        each = influence.toarray().ravel()
        step = each[: len(self.pool)] / max(found.counts @ each**2, 1e-300)
        tilts = (np.exp(np.clip(move * step, -_MOST_TILT, _MOST_TILT)) for move in moves)
        return np.dstack([self._values(self._evaluated(times, among=among)) for times in tilts])

    def _influenced(self, answers: list[_Answer]) -> Linearised:
        pool, pseudo_counts = self.pool, self.pseudo_counts
        gradients = np.zeros((self.cells.count + len(pseudo_counts.template), len(answers)))
        smoothed = self._evaluated(np.ones(len(pool)), smoothed=True)
        for place, (plain, smooth) in enumerate(zip(answers, smoothed, strict=True)):
            if isinstance(plain, Evaluated):
                at = smooth if isinstance(smooth, Evaluated) else plain
                derivatives, scale = at.derivatives(), self.scale
                if self.witness.target.is_odds_ratio and at.value:
                    # Its error is on the log scale, or an extreme ratio would seem a precise one.
                    scale = float(plain.value / at.value)
                for source, (_, rows) in self.sources.items():
                    gradients[rows, place] += np.nan_to_num(derivatives[source]) * scale
        cell = np.append(self.cells.of, self.cells.count + np.arange(len(pseudo_counts.template)))
        groups = pool.groups(self.witness.exposure + self.witness.given)
        weight = pool.weight * pool.in_sample
        leverage = pool.sampling.leverage(quotient(weight, groups.spread(weight)), groups.of)
        own = leverage_corrected(pool.weight / pool.counts, cluster_leverage=leverage)
        weights = np.append(own, pseudo_counts.weights) * pseudo_counts.inflation
        return Linearised(
            self._values(answers),
            sparse.csc_array(sparse.diags_array(weights) @ sparse.csr_array(gradients)[cell]),
            np.append(pool.counts, pseudo_counts.counts),
            survey=pool.survey and pool.survey.beside(Survey.simple(len(pseudo_counts.template))),
        )

    @cached_property
    def _answers(self) -> list[_Answer]:
        return self._evaluated(np.ones(len(self.pool)))

    def proportions_left_out(self) -> Floats:
        """Each stratum's proportion at levels that an empty cell keeps out of its average."""
        sample, is_out = self.sample, np.zeros(len(self.sample), dtype=bool)
        levels = sample.groups(self.witness.any_level)
        named = [dict(sample.levels_at(row, self.witness.any_level)) for row in levels.first]
        for place, answer in enumerate(self._answers):
            if isinstance(answer, Evaluated) and answer.left_out:
                rows = self.by.members[place // len(self.asked)]
                out = [level for level, _ in answer.left_out]
                is_out[rows] |= np.array([level in out for level in named])[levels.of[rows]]
        return quotient(self.by.sum(sample.weight * is_out), self.by.sum(sample.weight))

    def influenced(self) -> tuple[Linearised, tuple[Note, ...]]:
        """Raises `UnmatchedError` if empty cells leave no stratum with an answer."""
        answers = self._answers
        empty = [each for each in answers if isinstance(each, EmptyCellError)]
        lacking = int(np.isnan(self._values(answers)).any(axis=1).sum())
        if lacking == self.by.count:
            raise UnmatchedError(f"{empty[0]} That violates positivity: merge levels.")
        left_out = [e for each in answers if isinstance(each, Evaluated) for _, e in each.left_out]
        notes = []
        if empty:
            words = f"{lacking:,} of {self.by.count:,} strata have no comparison. {empty[0]}"
            notes.append(Note("strata-lack-a-cell", words, strata=lacking))
        if self.witness.any_level:
            words = f"The formula holds at any level of {listed(self.witness.any_level)}, so the "
            words += f"levels are averaged{f', but for some: {left_out[0]}' if left_out else '.'}"
            notes.append(Note("levels-averaged", words, left_out=len(left_out)))
        return self._influenced(answers), tuple(notes)
