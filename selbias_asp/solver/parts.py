"""Splits a ground program into parts that share no atom.

The answer sets of the whole are then the unions of one from each part, so the parts can be
counted and listed alone. Nothing here knows about graphs. It relies on one property of our rules:
apart from choices and constraints they are stratified, so an atom that neither a constraint nor
an output depends on can be forgotten.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import clingo

from ..deadline import Deadline
from .control import Solver


class Rule(NamedTuple):
    """`head` is 0 for a constraint. With `weights`, the body holds if they reach `bound`."""

    head: int
    body: tuple[int, ...]
    choice: bool = False
    weights: tuple[int, ...] = ()
    bound: int = 0


class Part(NamedTuple):
    """Rules over atoms renumbered from 1, so that parts of the same shape are equal."""

    rules: tuple[Rule, ...]
    outputs: tuple[int, ...]


def load(parts: Iterable[Part], solver: Solver) -> list[int]:
    """Add the parts to an empty solver, and return the literals of their outputs in order."""
    outputs = []
    with solver.control.backend() as backend:
        for part in parts:
            atoms: defaultdict[int, int] = defaultdict(backend.add_atom)
            for head, body, choice, weights, bound in part.rules:
                heads = [atoms[head]] if head else []
                literals = [atoms[atom] if atom > 0 else -atoms[-atom] for atom in body]
                if weights:
                    weighted = list(zip(literals, weights, strict=True))
                    backend.add_weight_rule(heads, bound, weighted, choice)
                else:
                    backend.add_rule(heads, literals, choice)
                if choice:
                    backend.add_heuristic(atoms[head], clingo.HeuristicType.False_, 1, 0, [])
            outputs += [atoms[atom] for atom in part.outputs]
            solver.deadline.check()
    return outputs


class GroundProgram(clingo.Observer):
    """Records the rules that the grounder emits."""

    def __init__(self) -> None:
        self.rules: list[Rule] = []
        self.facts: list[int] = []

    def rule(self, choice: bool, head: Sequence[int], body: Sequence[int]) -> None:
        if head and not body and not choice:
            self.facts.append(head[0])
        else:
            self.rules += [Rule(atom, tuple(body), choice) for atom in head or [0] * (not choice)]

    def weight_rule(
        self, choice: bool, head: Sequence[int], lower_bound: int, body: Sequence[tuple[int, int]]
    ) -> None:
        literals, weights = zip(*body, strict=True) if body else ((0,), (0,))
        if body or lower_bound <= 0:
            for atom in head or [0] * (not choice):
                rule = Rule(atom, literals, choice, weights, lower_bound)
                self.rules.append(rule if body else Rule(atom, (), choice))

    def split(
        self, outputs: Collection[int], deadline: Deadline
    ) -> tuple[list[int], list[tuple[Part, list[int]]]]:
        """The outputs that are always true, and each part with the outputs that it decides."""
        value, rules = _propagate(self.rules, self.facts)
        deadline.check()
        undecided = [atom for atom in outputs if atom not in value]
        parts = _components(_relevant(rules, undecided), undecided)
        return [atom for atom in outputs if value.get(atom)], parts


def _propagate(program: list[Rule], facts: list[int]) -> tuple[dict[int, bool], list[Rule]]:
    """Settle the atoms that are facts, unsupported or forbidden, and simplify them away.

    This is what parts a graph: every path ends in the same few atoms, and these are settled.
    """
    rules: dict[int, Rule] = dict(enumerate(program))
    defining: defaultdict[int, set[int]] = defaultdict(set)
    using: defaultdict[int, list[int]] = defaultdict(list)
    for index, rule in rules.items():
        defining[rule.head].add(index)
        for literal in rule.body:
            using[abs(literal)].append(index)
    value = dict.fromkeys(facts, True)
    value.update((atom, False) for atom in using if atom not in defining and atom not in value)
    pending = list(rules)

    def settle(atom: int, truth: bool) -> None:
        value[atom] = truth
        pending.extend(defining[atom])
        pending.extend(using[atom])

    while pending:
        index = pending.pop()
        if index not in rules:
            continue
        head = rules[index].head
        simpler = _simplified(rules[index], value)
        if simpler is None:
            del rules[index]
            defining[head].discard(index)
            if head and head not in value and not defining[head]:
                settle(head, False)
            continue
        rules[index] = simpler
        if simpler.head and not simpler.body and not simpler.choice:
            settle(simpler.head, True)
        elif len(simpler.body) == 1 and simpler == Rule(0, (abs(simpler.body[0]),)):
            settle(simpler.body[0], False)
    return value, list(rules.values())


def _simplified(rule: Rule, value: dict[int, bool]) -> Rule | None:
    """The rule without its settled atoms, or None if it says nothing any more."""
    head, body, choice, weights, bound = rule
    if head in value:
        if value[head] or choice:
            return None
        head = 0
    if not weights:
        open_literals = []
        for literal in body:
            truth = value.get(abs(literal))
            if truth is None:
                open_literals.append(literal)
            elif truth != (literal > 0):
                return None
        return Rule(head, tuple(open_literals), choice)
    pairs = list(zip(body, weights, strict=True))
    bound -= sum(weight for literal, weight in pairs if value.get(abs(literal)) == (literal > 0))
    pairs = [(literal, weight) for literal, weight in pairs if abs(literal) not in value]
    if bound <= 0:
        return Rule(head, (), choice)
    if sum(weight for _, weight in pairs) < bound:
        return None
    body, weights = zip(*pairs, strict=True)
    return Rule(head, body, choice, weights, bound)


def _relevant(rules: list[Rule], outputs: list[int]) -> list[Rule]:
    """The constraints, and the rules that they or the outputs depend on."""
    by_head: defaultdict[int, list[Rule]] = defaultdict(list)
    for rule in rules:
        by_head[rule.head].append(rule)
    needed = {0, *outputs}
    pending = list(needed)
    while pending:
        for rule in by_head[pending.pop()]:
            fresh = {abs(literal) for literal in rule.body} - needed
            needed |= fresh
            pending += fresh
    return [rule for rule in rules if rule.head in needed]


def _components(rules: list[Rule], outputs: list[int]) -> list[tuple[Part, list[int]]]:
    leader: dict[int, int] = {}

    def find(atom: int) -> int:
        while (above := leader.setdefault(atom, atom)) != atom:
            leader[atom] = atom = leader[above]
        return atom

    def anchor(rule: Rule) -> int:
        return find(rule.head or (abs(rule.body[0]) if rule.body else 0))

    for rule in rules:
        root = anchor(rule)
        for literal in rule.body:
            leader[find(abs(literal))] = root
    grouped: defaultdict[int, tuple[list[Rule], list[int]]] = defaultdict(lambda: ([], []))
    for atom in outputs:
        grouped[find(atom)][1].append(atom)
    for rule in rules:
        grouped[anchor(rule)][0].append(rule)
    return [(_renumbered(own, atoms), atoms) for own, atoms in grouped.values()]


def _renumbered(rules: list[Rule], outputs: list[int]) -> Part:
    numbers = {0: 0}

    def renumber(literal: int) -> int:
        number = numbers.setdefault(abs(literal), len(numbers))
        return number if literal >= 0 else -number

    renamed = [
        Rule(renumber(head), tuple(map(renumber, body)), choice, weights, bound)
        for head, body, choice, weights, bound in rules
    ]
    return Part(tuple(renamed), tuple(map(renumber, outputs)))
