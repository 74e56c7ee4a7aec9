"""The searches for a region of the covariates in which nobody passed a step."""

from collections.abc import Iterator, Sequence
from itertools import combinations, islice
from math import comb, log, prod

import numpy as np
from scipy.special import expit, log_expit

from ...data.columns import Column, Floats, Integers
from ...data.counts import quotient
from ...data.groups import Groups, group_rows
from .step import StepData
from .violations import (
    COMPARISONS,
    Cut,
    Violation,
    in_box,
    in_combinations,
    in_gap,
    in_levels,
    outside_range,
    separation,
)

_LEVEL = 0.001
"""Of the test that a stratum is empty by chance, over all the strata of a step (Bonferroni)."""
_EXPECTED_IF_EMPTY = 12
"""The people expected to pass, from which an empty combination or gap adds to the share."""
_MOST_SUBSETS, _FIRST_LOOK = 500, 5000
"""Limits of work: the subsets of one size to search, and the rows that clear most of them."""
_CUTS, _MOST_TRIED = 15, 10
"""Limits of work: the quantiles at which boxes may end, and the boxes to try on all the rows."""
JOINTLY = 1.5
"""Multiplies the tolerated share, where it is the largest of many shapes."""
ROUNDING = 1e-9


def violations(step: StepData) -> Iterator[Violation]:
    """Those that are large, then those beyond chance, then those in several variables at once."""
    yield from _large_ranges(step)
    yield from _large_strata(step)
    yield from _beyond_chance(step)
    # The shape that holds more comes first, as it is nearer to the whole of what is empty.
    shapes = [*_half_space(step), *islice(_boxes(step), 1)]
    yield from sorted(shapes, key=lambda violation: -violation.share)


def _large_ranges(step: StepData) -> Iterator[Violation]:
    for column in step.continuous:
        marginal = step.marginals[column.name]
        seen, gaps = marginal.seen, np.append(marginal.gaps[1:-1], 0)
        if marginal.gaps[[0, -1]].sum() > step.tolerated < marginal.shares @ marginal.is_far:
            yield outside_range(step, column, seen)
        if gaps.max() > max(step.tolerated, 2 * _EXPECTED_IF_EMPTY / step.effective_size):
            yield in_gap(step, column, seen[gaps.argmax() :][:2])


def _large_strata(step: StepData) -> Iterator[Violation]:
    if not step.is_empty(step.cells).any():
        return
    for columns in (*([column] for column in step.discrete), step.discrete):
        strata = step.strata(columns)
        shares = strata.sum(step.shares) * step.is_empty(strata)
        if len(columns) > 1:
            shares[shares * step.effective_size < _EXPECTED_IF_EMPTY] = 0
        if shares.sum() > step.tolerated:
            yield in_levels(step, columns, strata, shares)


def _beyond_chance(step: StepData) -> Iterator[Violation]:
    subsets = _subsets(step.discrete)
    level = _LEVEL / (len(subsets) + len(step.continuous) or 1)
    if step.is_empty(step.cells).any():
        some = _first_look(step.passing_rows)
        for columns in subsets:
            # Most subsets are cleared by a few of those who passed.
            seen = group_rows((column.codes[some] for column in columns), len(some))
            if seen.count < prod(len(column.levels) for column in columns):
                yield from _empty_strata(step, columns, level)
    # A separate table may round or group a measurement otherwise than the sample does.
    if step.continuous and step.shares[step.passing_rows].all():
        least = (step.shares / step.counts).min(where=step.weight > 0, initial=1)
        for column in step.continuous:
            # A gap and as many people next to it pass at a rate of a half at most.
            gaps = step.marginals[column.name].gaps
            if 0.5 ** (gaps.max() / least) < level / len(gaps):
                yield from _empty_ranges(step, column, level)


def _first_look(rows: Integers) -> Integers:
    return rows[:: 1 + len(rows) // _FIRST_LOOK]


def _subsets(columns: Sequence[Column]) -> list[Sequence[Column]]:
    """Each of them, their pairs and threes unless those are too many, and all."""
    count = len(columns)
    sizes = {1, count, *(size for size in (2, 3) if comb(count, size) <= _MOST_SUBSETS)} - {0}
    return [subset for size in sorted(sizes) for subset in combinations(columns, size)]


def _empty_strata(step: StepData, columns: Sequence[Column], level: float) -> Iterator[Violation]:
    """A stratum is set against each wider one that leaves a variable out.

    So it is no surprise if its neighbours seldom pass either.
    """
    strata = step.strata(columns)
    trials = step.trials(strata)
    is_surprise = step.is_empty(strata) & (trials > 1)
    for omitted in columns:
        if not is_surprise.any():
            return
        wider = step.strata([column for column in columns if column is not omitted])
        rate = quotient(wider.sum(step.passing_counts), wider.sum(step.counts))
        is_surprise &= (1 - rate[wider.of[strata.first]]) ** trials < level / strata.count
    if is_surprise.any():
        yield in_levels(step, columns, strata, strata.sum(step.shares) * is_surprise)


def _empty_ranges(step: StepData, column: Column, level: float) -> Iterator[Violation]:
    """A gap in the values is set against as many people next to it, on each side that has any.

    So a probability that fades away is no surprise, and a cut-off is.
    """
    passing = np.bincount(column.codes, step.passing_counts, len(column.levels))
    counts = np.bincount(column.codes, step.counts, len(column.levels))
    seen = step.marginals[column.name].seen
    at_risk, passed = (np.append(0, np.cumsum(each)) for each in (counts, passing))
    starts, ends = at_risk[np.append(0, seen + 1)], at_risk[np.append(seen, len(counts))]
    tests, gaps = len(starts), np.flatnonzero(ends - starts > np.log2(len(starts) / level))
    starts, ends = starts[gaps], ends[gaps]
    trials, rate = ends - starts, np.ones(len(gaps))
    for low, high, has_side in (
        (np.maximum(starts - trials, 0), ends, gaps > 0),
        (starts, np.minimum(ends + trials, at_risk[-1]), gaps < len(seen)),
    ):
        beside = (np.interp(high, at_risk, passed) - np.interp(low, at_risk, passed)) / (high - low)
        rate = np.where(has_side, np.minimum(rate, beside), rate)
    if step.cluster is not None:
        gap_of = np.where(passing[column.codes], tests, np.searchsorted(seen, column.codes))
        trials = step.trials(Groups(gap_of, tests + 1))[gaps]
    for gap in gaps[(trials > 1) & ((1 - rate) ** trials < level / tests)]:
        if 0 < gap < len(seen):
            yield in_gap(step, column, seen[gap - 1 : gap + 1])
        else:
            yield outside_range(step, column, seen)


def _half_space(step: StepData) -> Iterator[Violation]:
    """A large one beyond a limit on a weighted sum of covariates, such as a clinical score."""
    if len(step.continuous) < 2:
        return
    columns = [each for each in step.columns if each.is_continuous or len(each.levels) == 2]
    # The share that the best of all half-spaces leaves empty by chance.
    ways = log(1 + comb(int(step.passing_trials), len(columns) + 1)) - log(_LEVEL)
    most = max(JOINTLY * step.tolerated, -np.expm1(-ways / step.passing_trials))
    if step.failing_share <= most:
        return

    def values(rows: Integers | slice) -> Iterator[Floats]:
        for column in columns:
            codes = column.codes[rows]
            yield column.levels[codes] if column.is_continuous else codes.astype(float)

    passing, at_risk = _first_look(step.passing_rows), _first_look(np.flatnonzero(step.weight > 0))
    ours, theirs = np.array([*values(passing)]), np.array([*values(at_risk)])
    weight = step.weight[at_risk]
    slopes = _boundary(ours, step.counts[passing], theirs, weight)
    if weight @ (slopes @ theirs < (slopes @ ours).min()) <= most * weight.sum():
        return
    score = np.sum([b * x for b, x in zip(slopes, values(slice(None)), strict=True)], axis=0)
    below = score < score[step.passing_rows].min() - ROUNDING * np.ptp(score)
    if step.unexcused_shares @ below > most:
        yield separation(step, score) or in_combinations(step, below)


def _boundary(passing: Floats, counts: Floats, at_risk: Floats, weight: Floats) -> Floats:
    """The likeliest b, if P(pass | x) = c · expit(a + b'x). Each column is a person's x."""
    centre = at_risk.mean(axis=1, keepdims=True)
    # The squares of huge numbers would overflow.
    largest = np.abs(at_risk - centre).max(axis=1, keepdims=True).clip(1e-300)
    scale = largest * ((at_risk - centre) / largest).std(axis=1, keepdims=True)
    scale[scale == 0] = 1
    ours, theirs = (
        np.vstack([np.ones(x.shape[1]), (x - centre) / scale]) for x in (passing, at_risk)
    )
    counts, weight = counts / counts.sum(), weight / weight.sum()

    def loss(b: Floats) -> tuple[float, Floats]:
        probability = expit(b @ theirs)
        mean = weight @ probability + ROUNDING
        gradient = theirs @ (weight * probability * (1 - probability)) / mean
        gradient -= ours @ (counts * expit(-b @ ours))
        return np.log(mean) - counts @ log_expit(b @ ours), gradient

    from scipy.optimize import minimize  # on use, as it is slow to load

    start = np.append(1, (ours @ counts - theirs @ weight)[1:])
    found = minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 40})
    return np.asarray(found.x[1:] / scale.ravel())


def _boxes(step: StepData) -> Iterator[Violation]:
    """Large ones in two variables, such as the old among women. Trees would only blur them."""
    most = JOINTLY * step.tolerated
    if len(step.columns) < 2 or not step.continuous or step.failing_share <= most:
        return
    passing, at_risk = _first_look(step.passing_rows), _first_look(np.flatnonzero(step.weight > 0))
    rows = np.append(passing, at_risk)
    grid = list(_grid(step))
    cuts = [(column, side, code) for column, side, codes in grid for code in codes.tolist()]
    holds = (COMPARISONS[side](column.codes[rows], codes[:, None]) for column, side, codes in grid)
    both = np.concatenate([*holds], dtype=np.float32)
    ours, theirs = np.split(both, [len(passing)], axis=1)
    theirs *= np.sqrt(step.weight[at_risk] / step.weight[at_risk].sum())
    shares = theirs @ theirs.T * (ours @ ours.T == 0)
    if shares.max() <= most:
        return
    pairs = np.argwhere(shares > most)
    pairs = pairs[pairs[:, 0] < pairs[:, 1]]
    for pair in pairs[np.argsort(-shares[*pairs.T], kind="stable")[:_MOST_TRIED]]:
        one, other = (Cut(*cuts[at]) for at in pair)
        if one.column is other.column or (one.holds() & other.holds() & step.passed).any():
            continue
        one = one.extended(other.holds() & step.passed)
        other = other.extended(one.holds() & step.passed)
        share = step.unexcused_shares @ (one.holds() & other.holds())
        if share > most and (1 - share) ** step.passing_trials < _LEVEL / comb(len(cuts), 2):
            yield in_box(step, one, other)


def _grid(step: StepData) -> Iterator[tuple[Column, int, Integers]]:
    """The codes at which to cut each column, on each side."""
    quantiles = np.arange(1, _CUTS + 1) / (_CUTS + 1)
    for column in step.continuous:
        codes = np.unique(np.searchsorted(step.marginals[column.name].cumulative, quantiles))
        yield from ((column, side, codes) for side in (-1, 1))
    for column in step.discrete:
        yield column, 0, np.flatnonzero(np.bincount(column.codes, step.shares) > step.tolerated)
