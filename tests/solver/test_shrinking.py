"""Minimal sets from the shrunk graph, on graphs that are rich in series and dead ends."""

import random
from dataclasses import replace
from itertools import islice

import pytest
from oracles.definitions import KINDS, Literal, minimal, random_problem, seeds

import selbias_asp as sb
from selbias_asp.deadline import Deadline
from selbias_asp.solver import recovery
from selbias_asp.solver.listing import Listing


def stretched(seed, kind, size, additions):
    """A random problem, with new nodes put on its arrows, on its arcs and above its nodes."""
    graph, query = random_problem(seed, kind, size)
    rng, edges, arcs = random.Random(seed), sorted(graph.edges), sorted(graph.bidirected)
    new = [f"new{index}" for index in range(additions)]
    for name in new:
        if rng.random() < 0.15 or not edges:
            edges.append((name, rng.choice(graph.nodes)))
        elif arcs and rng.random() < 0.3:
            edges += [(name, end) for end in arcs.pop()]
        else:
            # Mostly beside a new node, which makes a series.
            beside = [edge for edge in edges if set(edge) & set(new) and rng.random() < 0.7]
            parent, child = rng.choice(beside or edges)
            edges.remove((parent, child))
            edges += [(parent, name) if rng.random() < 0.7 else (name, parent), (name, child)]
    if query.external is not None:
        table = [*query.external, *(name for name in new if rng.random() < 0.7)]
        query = kind(query.exposure, query.outcome, query.given, query.measured, table)
    return graph.replace(edges=edges, bidirected=arcs), query


@pytest.mark.parametrize("kind", KINDS)
def test_minimal_sets_match_the_definition(kind):
    for seed in seeds(25):
        graph, query = stretched(seed, kind, (4, 5), 3)
        expected = minimal(Literal(graph, query).sets())
        found = list(sb.adjustment_sets(graph, query, True))
        assert set(found) == expected, seed
        assert len(found) == len(expected) == sb.count_sets(graph, query, True), seed


@pytest.mark.parametrize("kind", KINDS)
def test_shrinking_changes_no_list_under_constraints(kind):
    expanded = 0
    for seed in seeds(50):
        graph, query = stretched(seed, kind, (5, 9), 10)
        rng = random.Random(seed)
        free = sorted(Listing.of(graph, query, True, None, Deadline()).problem.covariates)
        some = rng.sample(free, min(len(free), 5))
        constraints = sb.Constraints(
            include=some[: rng.choice([0, 0, 1])],
            exclude=some[1 : rng.choice([1, 2])],
            at_most_one=[some[2:]] if len(some) == 5 and rng.random() < 0.3 else [],
            max_size=rng.choice([None, None, 2]),
        )
        listing = Listing.of(graph, query, True, constraints, Deadline())
        shrunk = listing.sets()
        whole = replace(shrunk, program=listing.program(), alternatives={})
        expected = sorted(map(sorted, whole))
        assert sorted(map(sorted, shrunk)) == expected, seed
        assert shrunk.count() == len(expected), seed
        expanded += any(name in shrunk.alternatives for members in expected for name in members)
    assert expanded


def test_an_answer_that_stands_for_endless_sets_is_lazy_and_honours_the_timeout():
    edges = [e for i in range(80) for e in ((f"a{i}", "X"), (f"b{i}", f"a{i}"), (f"b{i}", "Y"))]
    graph = sb.SelectionGraph([("X", "Y"), *edges], exposure="X", outcome="Y")
    assert len(set(islice(sb.adjustment_sets(graph, sb.Effect(), True), 9000))) == 9000
    assert sb.count_sets(graph, sb.Effect(), True) == 2**80
    with pytest.raises(sb.OutOfTimeError):
        sum(map(len, sb.adjustment_sets(graph, sb.Effect(), True, timeout=0.2)))


@pytest.mark.parametrize("kind", KINDS)
def test_a_verdict_is_the_same_on_the_shrunk_graph(kind, monkeypatch):
    questions = [stretched(seed, kind, (4, 6), 5) for seed in seeds(12)]

    def verdicts():
        results = (sb.recover(*question, certify=False) for question in questions)
        return [(result.verdict, result.witness and result.witness.route) for result in results]

    whole = verdicts()
    monkeypatch.setattr(recovery, "_MOST_NODES_UNSHRUNK", 0)
    assert verdicts() == whole
