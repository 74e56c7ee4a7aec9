"""Reads each answer set as a few integers, since decoding symbols would dwarf the search.

The wanted atoms become the bits of cost levels that the solver reports but does not optimise.
"""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from operator import attrgetter, getitem
from typing import Generic, TypeVar

from .control import Solver

Label = TypeVar("Label", bound=Hashable)
# Without a bound, clingo prints a notice that it ignores the costs.
REPORT_COSTS = (f"--opt-mode=enum,{2**31 - 1}",)
_WORD_BITS = 30
_WORDS_REMEMBERED = 64


class _Chunk(dict[int, frozenset[Label]], Generic[Label]):
    """The labels for each value of ten bits, worked out on first use."""

    def __init__(self, labels: Sequence[Label], constant: frozenset[Label]) -> None:
        self.labels = labels
        self.constant = constant

    def __missing__(self, bits: int) -> frozenset[Label]:
        present = [label for place, label in enumerate(self.labels) if bits >> place & 1]
        self[bits] = labels = self.constant.union(present)
        return labels


class _Word(dict[int, frozenset[Label]], Generic[Label]):
    """The labels for recent values of a word. Most words repeat from one answer to the next."""

    def __init__(self, labels: Sequence[Label], constant: frozenset[Label]) -> None:
        self.low = _Chunk(labels[:10], frozenset())
        self.middle = _Chunk(labels[10:20], frozenset())
        self.high = _Chunk(labels[20:], constant)

    def __missing__(self, bits: int) -> frozenset[Label]:
        if len(self) > _WORDS_REMEMBERED:
            self.clear()
        chunks = self.middle[bits >> 10 & 1023], self.low[bits & 1023]
        self[bits] = labels = self.high[bits >> 20].union(*chunks)
        return labels

    def each(self, costs: list[list[int]]) -> Iterator[frozenset[Label]]:
        """Decode answers of this one word, which never repeats."""
        low, middle, high = self.low, self.middle, self.high
        return (high[w >> 20].union(middle[w >> 10 & 1023], low[w & 1023]) for (w,) in costs)


def labelled_batches(
    solver: Solver, labels: Mapping[int, Label], constant: frozenset[Label] = frozenset()
) -> Iterator[Iterator[frozenset[Label]]]:
    """For each answer set, `constant` and the labels of its true literals.

    The solver must have been made with `REPORT_COSTS`.
    """
    literals = list(labels)
    words: list[_Word[Label]] = []
    with solver.control.backend() as backend:
        for start in range(0, max(len(literals), 1), _WORD_BITS):
            group = literals[start : start + _WORD_BITS]
            backend.add_minimize(-start, [(lit, 1 << place) for place, lit in enumerate(group)])
            words.append(_Word([labels[lit] for lit in group], frozenset() if words else constant))
    union = frozenset[Label]().union
    for costs in solver.batches(attrgetter("cost")):
        if len(costs[0]) != len(words):
            raise RuntimeError("clingo dropped a cost level, so its answers cannot be decoded.")
        if len(words) == 1:
            yield words[0].each(costs)
        else:
            yield (union(*map(getitem, words, cost)) for cost in costs)
