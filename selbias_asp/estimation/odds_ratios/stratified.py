"""The odds ratio by stratum, pooled by Mantel and Haenszel's method, and tested for homogeneity."""

from collections.abc import Sequence

import numpy as np

from ...data.groups import Groups
from ...errors import DataError
from ...model.witness import Witness
from ...text.messages import Note
from ...text.names import listed
from ..comparison import Comparison
from ..inference.survey import Sampling
from ..results.figures import Figures
from ..results.parts import Homogeneity, Measure, strata_of
from ..settings import Settings
from . import homogeneity
from .mantel_haenszel import SurveyRows, TwoByTwos


def two_by_twos(comparison: Comparison, strata: Groups) -> TwoByTwos:
    """The 2×2 table of each stratum, from the rows in the two exposure groups."""
    sample, by_exposure = comparison.sample, comparison.exposure_groups(strata)
    cells = Groups(2 * by_exposure.of + (comparison.outcome.values == 0), 2 * by_exposure.count)
    totals, squares = (
        cells.sum(part)[:-2].reshape(-1, 4).T for part in (sample.weight, sample.squares)
    )
    if sample.survey is None:
        return TwoByTwos(totals, squares, sample.kind)
    compared = comparison.group >= 0
    counts, places = sample.counts[compared], cells.of[compared]
    sampling = Sampling(counts, sample.survey.take(compared))
    rows = SurveyRows(places // 4, places % 4, sample.weight[compared] / counts, sampling)
    return TwoByTwos(totals, squares, sample.kind, rows)


def stratified_odds_ratio(
    witness: Witness, comparison: Comparison, matched: tuple[str, ...], settings: Settings
) -> Figures:
    """The Mantel-Haenszel odds ratio over the witness's strata."""
    sample, confidence, continuity = comparison.sample, settings.confidence, settings.continuity
    names = witness.kept + witness.z
    strata, levels = sample.groups(names), sample.groups(witness.kept)
    groups = Groups(levels.of[strata.first], levels.count)
    observed = two_by_twos(comparison, strata)
    if not observed.informative.any():
        raise DataError(
            f"No stratum of {listed(names)} has cases, non-cases, exposed and unexposed, so there "
            "is no odds ratio. Group a covariate of many values into wider levels."
        )
    tables, notes = _corrected(observed, continuity)
    if matched and strata.count == sample.groups(matched).count:
        # Nearly every matched set has a zero cell, and many are concordant.
        sets = int(observed.informative.sum())
        words = (
            f"There are {sets:,} discordant sets, where a case and a control differ in exposure."
        )
        differing = Note("discordant-sets", words, sets=sets)
        notes = (*notes, differing) if continuity else (differing,)
    else:
        notes += _uninformative(comparison, names, strata, observed)

    def measures(parts: Groups) -> list[dict[str, Measure]]:
        return [{"odds_ratio": measure} for measure in tables.measures(parts, confidence)]

    has_finer_strata = witness.kept and witness.z
    return Figures(
        method=f"Mantel-Haenszel over {listed(names)}" if names else "the sample's own 2×2 table",
        measures=measures(tables.together())[0],
        strata=strata_of(sample, names, measures(tables.singly()), observed.cells.T.tolist()),
        by_given=strata_of(sample, witness.kept, measures(groups)) if has_finer_strata else (),
        homogeneity=_tests(witness, observed, groups, settings.seed),
        notes=notes,
    )


def _tests(
    witness: Witness, tables: TwoByTwos, groups: Groups, seed: int
) -> tuple[Homogeneity, ...]:
    return tuple(
        untested if tables.kind == "exact" else test(tables, groups, untested, seed)
        for untested, test in (
            (Homogeneity(witness.z, True, homogeneity.UNKNOWN_SIZE), homogeneity.within),
            (Homogeneity(witness.kept, False, homogeneity.UNKNOWN_SIZE), homogeneity.between),
        )
        if untested.across
    )


def _corrected(tables: TwoByTwos, continuity: float) -> tuple[TwoByTwos, tuple[Note, ...]]:
    has_zero = tables.informative & (tables.cells == 0).any(axis=0)
    if continuity and tables.kind != "counts":
        raise DataError(
            "A continuity correction needs counts of people, not weights or proportions."
        )
    if continuity and tables.rows:
        raise DataError("A continuity correction adds people who are in no cluster or stratum.")
    if not has_zero.any():
        return tables, ()
    count = int(has_zero.sum())
    which = f"{count:,} of {len(has_zero):,} strata"
    if not continuity:
        words = f"There is a zero cell in {which}. Nothing was added to it."
        return tables, (Note("zero-cells", words, strata=count, added=0),)
    cells = tables.cells + continuity * has_zero
    words = f"As asked, {continuity:g} was added to all four cells in the {which} with a zero cell."
    note = Note("zero-cells", words, strata=count, added=continuity)
    return TwoByTwos(cells, cells, "counts"), (note,)


def _uninformative(
    comparison: Comparison, names: Sequence[str], strata: Groups, tables: TwoByTwos
) -> tuple[Note, ...]:
    uninformative, sample = np.flatnonzero(~tables.informative), comparison.sample
    if not len(uninformative):
        return ()
    lost = strata.sum(sample.counts)[uninformative].sum() / sample.counts.sum()
    first = sample.describe(strata.first[uninformative[0]], names)
    words = (
        f"In {len(uninformative):,} of {strata.count:,} strata, with {100 * lost:.3g}% of the "
        "sample, everyone has the same exposure or the same outcome, so they add nothing to the "
        f"odds ratio. The first is {first}."
    )
    return (Note("uninformative-strata", words, strata=len(uninformative), first=first),)
