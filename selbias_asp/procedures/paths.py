"""Open paths, shortest first, to show the user why a separation fails."""

from collections import deque
from collections.abc import Collection, Iterable, Iterator
from heapq import heappop, heappush
from itertools import pairwise
from typing import NamedTuple

from ..model.results import Direction, OpenPath
from .dag import Dag

Trail = tuple[str, ...]


def open_paths(
    dag: Dag,
    left: Collection[str],
    right: Collection[str],
    held: Iterable[str],
    selected: Collection[str] = (),
) -> Iterator[OpenPath]:
    """Every path from `left` to `right` that `held` leaves open, lazily (Yen's method).

    A path meets `left` and `right` only at its ends. `selected` serves to name its kind.
    """
    held = frozenset(held)
    search = _Search(dag, frozenset(left), frozenset(right), held, openers(dag, held, selected))
    found: list[Trail] = []
    queue: list[tuple[int, Trail]] = []
    prefixes: list[Trail] = [(source,) for source in sorted(left)]
    while True:
        for prefix in prefixes:
            taken = {trail[len(prefix)] for trail in found if trail[: len(prefix)] == prefix}
            trail = search.shortest_after(prefix, taken)
            if trail and (len(trail), trail) not in queue:
                heappush(queue, (len(trail), trail))
        if not queue:
            return
        _, shortest = heappop(queue)
        found.append(shortest)
        yield search.described(shortest, selected)
        # Another path can part from this one only where a node has a neighbour off it.
        prefixes = [
            shortest[: place + 1]
            for place, node in enumerate(shortest[:-1])
            if len(dag.parents[node]) + len(dag.children[node]) > (2 if place else 1)
        ]


def directed_path(
    dag: Dag, sources: Iterable[str], targets: Collection[str], avoiding: Collection[str] = ()
) -> Trail:
    """A shortest directed path from a source to a target; empty if there is none."""
    came_from: dict[str, str | None] = dict.fromkeys(sorted(sources))
    pending = deque(came_from)
    while pending:
        node: str | None = pending.popleft()
        if node in targets:
            trail = []
            while node is not None:
                trail.append(node)
                node = came_from[node]
            return tuple(reversed(trail))
        for child in dag.children[str(node)]:
            if child not in came_from and child not in avoiding:
                came_from[child] = node
                pending.append(child)
    return ()


def openers(dag: Dag, held: frozenset[str], selected: Collection[str]) -> dict[str, str]:
    """For each ancestor of a held node, the nearest held node; selection first, as it is forced."""
    opener: dict[str, str] = {}
    for group in (held.intersection(selected), held):
        pending = deque(sorted(group - opener.keys()))
        opener.update((node, node) for node in pending)
        while pending:
            node = pending.popleft()
            for parent in dag.parents[node]:
                if parent not in opener and parent not in held:
                    opener[parent] = opener[node]
                    pending.append(parent)
    return opener


class _Search(NamedTuple):
    dag: Dag
    left: frozenset[str]
    right: frozenset[str]
    held: frozenset[str]
    opener: dict[str, str]

    def shortest_after(self, prefix: Trail, taken: set[str]) -> Trail | None:
        """The shortest open path that starts with `prefix` and does not go on to `taken`.

        The search is over walks, but a shortest one never repeats a node: cutting out the
        loop would leave it open.
        """
        parents, children = self.dag.parents, self.dag.children
        start = (prefix[-1], len(prefix) > 1 and prefix[-2] in parents[prefix[-1]])
        closed = self.left.union(prefix)
        came_from = {start: start}
        pending = deque([start])
        while pending:
            state = node, head_first = pending.popleft()
            if node in self.right:
                tail = []
                while state != start:
                    tail.append(state[0])
                    state = came_from[state]
                return prefix + tuple(reversed(tail))
            moves = []
            if node in self.opener if head_first else node not in self.held:
                moves += [(parent, False) for parent in parents[node]]
            if node not in self.held:
                moves += [(child, True) for child in children[node]]
            for move in moves:
                banned = move[0] in closed or (state == start and move[0] in taken)
                if not banned and move not in came_from:
                    came_from[move] = state
                    pending.append(move)
        return None

    def described(self, trail: Trail, selected: Collection[str]) -> OpenPath:
        arrows: list[Direction] = []
        for node, following in pairwise(trail):
            if node in self.dag.hidden:
                arrows[-1] = "↔"
            else:
                arrows.append("→" if node in self.dag.parents[following] else "←")
        nodes = tuple(node for node in trail if node not in self.dag.hidden)
        opened_by = tuple(
            (node, self.opener[node])
            for node, (before, after) in zip(nodes[1:], pairwise(arrows), strict=False)
            if before != "←" and after != "→"
        )
        if nodes[-1] in selected or any(opener in selected for _, opener in opened_by):
            kind = "selection"
        elif opened_by:
            kind = "collider"
        elif set(arrows) == {"←"}:
            kind = "reverse causation"
        else:
            kind = "causal" if arrows[0] == "→" else "confounding"
        return OpenPath(nodes, tuple(arrows), self.held, opened_by, kind)
