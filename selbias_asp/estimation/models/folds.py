"""The folds of cross-fitting, dealt so that names, labels and the order of the data change nothing.

Rows, columns and levels are put in an order that depends on their contents alone. Then the seed
shuffles them.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from pandas.util import hash_array

from ...data.columns import Column, Floats, Integers, Mask

FOLDS = 5
PEOPLE_IN_ALL_SPLITS = 2_000
"""Small studies are split several times, so that the seed matters less."""
_MOST_DEALT_SINGLY = FOLDS**2
"""The people of a larger row are shared among the folds by one multinomial draw."""


@dataclass(frozen=True, eq=False)
class Folds:
    """Each piece is the `share` of one of the table's `rows` that is held out together.

    fold: has a row for each split. The pieces are in the order of the first split's folds.
    priority: uniform from 0 to 1, to draw a subsample by.
    """

    rows: Integers
    share: Floats
    fold: Integers
    priority: Floats


def is_ordered(column: Column) -> bool:
    """Whether a curve through the column's values could mean something."""
    return column.is_numeric and len(column.levels) > 2


def canonical(
    columns: Sequence[Column], amounts: Sequence[Floats], recorded: Sequence[Mask | bool]
) -> tuple[Integers, list[Column], list[int]]:
    """The order of the rows; the columns with their labels renumbered; and each column's mark.

    This is colour refinement: a row is known by its cells, a label by its rows, and a column by
    both. A number is known by its rank, so a change of units changes nothing either.
    recorded: for each column, the rows whose cells count.
    """
    key: Any = np.zeros(len(amounts[0]), np.uint64)
    for amount in amounts:
        # Single precision hides the rounding that depends on the order of a sum.
        key = hash_array(key + amount.astype(np.float32).view(np.uint32))

    def label_keys(column: Column, rows: Mask | bool) -> Any:
        return np.bincount(column.codes, (key >> 40) * rows, len(column.levels)).astype(np.uint64)

    marks: list[int] = []
    for _ in range(2):  # The second pass separates what the first left tied.
        total, marks = key.copy(), []
        for column, rows in zip(columns, recorded, strict=True):
            ranks = np.arange(1, len(column.levels) + 1)
            cell = hash_array(ranks if is_ordered(column) else label_keys(column, rows))
            cell = cell[column.codes] * rows
            marks.append(int(hash_array(cell ^ key).sum()))
            total += hash_array(cell + np.uint64(marks[-1]))
        key = hash_array(total)

    def renumbered(column: Column, rows: Mask | bool) -> Column:
        if is_ordered(column):
            return column
        order = np.argsort(label_keys(column, rows), kind="stable")
        codes = np.argsort(order)[column.codes]
        return replace(column, codes=codes, levels=column.levels[order], originals=None)

    ordered = list(map(renumbered, columns, recorded))
    # Labels whose rows are just alike are still tied, and their rows must not be mixed.
    for column, rows, mark in zip(ordered, recorded, marks, strict=True):
        if not is_ordered(column):
            numbers = np.arange(len(column.levels), dtype=np.uint64)
            key += hash_array(numbers + np.uint64(mark))[column.codes] * rows
    return np.argsort(key), ordered, marks


def deal(
    order: Integers,
    counts: Floats,
    stratum: Integers,
    cluster: Integers,
    splits: int,
    generator: np.random.Generator,
) -> Folds:
    """Deal whole clusters, and the people who are in none, evenly within each stratum.

    cluster: each row's, or -1.
    """
    count = np.where(cluster[order] < 0, np.rint(counts[order]), 1).clip(1).astype(np.int64)
    # A row that is shared out at once would be shared alike in every split.
    is_large = count > (_MOST_DEALT_SINGLY if splits == 1 else PEOPLE_IN_ALL_SPLITS)
    rows = order[~is_large].repeat(count[~is_large])
    share = 1 / count[~is_large].repeat(count[~is_large])
    unit = np.where(cluster[rows] < 0, cluster.max() + 1 + np.arange(len(rows)), cluster[rows])
    has_clusters = bool(cluster.max() >= 0)
    dealt = [_dealt(unit, stratum[rows], has_clusters, generator) for _ in range(splits)]

    drawn = generator.multinomial(count[is_large], np.full(FOLDS, 1 / FOLDS))
    large, their_fold = np.nonzero(drawn)
    rows = np.append(rows, order[is_large][large])
    share = np.append(share, drawn[large, their_fold] / count[is_large][large])
    fold: Any = np.array([np.append(each, their_fold.astype(np.int8)) for each in dealt])
    by_fold, priority = np.argsort(fold[0], kind="stable"), 1 - generator.random(len(rows))
    return Folds(rows[by_fold], share[by_fold], fold.take(by_fold, axis=1), priority[by_fold])


def _dealt(
    unit: Integers, stratum: Integers, has_clusters: bool, generator: np.random.Generator
) -> Any:
    """Each piece's fold, which is its unit's. A cluster is dealt by the mean of its strata."""
    sizes = np.bincount(unit)
    units = generator.permutation(np.flatnonzero(sizes))
    means = np.bincount(unit, stratum)[units] / sizes[units]
    units = units[np.argsort(means, kind="stable")]
    if has_clusters:
        # Their means may all differ, which undoes the shuffle. Shuffle each round of the deal.
        units = units[np.argsort(np.arange(len(units)) // FOLDS + generator.random(len(units)))]
    fold = np.zeros(len(sizes), dtype=np.int8)
    fold[units] = np.arange(len(units)) % FOLDS
    return fold[unit]
