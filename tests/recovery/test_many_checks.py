"""Later checks on a graph reuse its ground rules, and must not differ from a first one."""

import copy
import dataclasses
import pickle
import random
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest
from oracles.definitions import KINDS, random_problem

import selbias_asp as sb
from selbias_asp.model.query import resolve


def test_a_later_check_equals_a_first_one():
    verdicts = []
    for seed in range(40):
        rng = random.Random(seed)
        graph, query = random_problem(seed, KINDS[seed % 4])
        problem = resolve(graph, query)
        others = sorted(set(graph.nodes) - {*problem.exposure, *problem.outcome, *graph.selected})
        for _ in range(5):
            members = rng.sample(others, rng.randint(0, min(3, len(others))))
            later, first = (
                sb.check(graph, query, members),
                sb.check(graph.replace(), query, members),
            )
            assert later.to_dict() == first.to_dict(), seed
            verdicts.append(later.valid)
    assert 20 < sum(verdicts) < 180


@pytest.mark.parametrize("members", [{"Z3"}, {"Z1", "Z3"}])
@pytest.mark.parametrize(
    "use",
    [hash, repr, str, copy.copy, dataclasses.replace, lambda c: pickle.loads(pickle.dumps(c))],
)
def test_a_deferred_check_is_a_plain_value(members, use):
    graph = sb.example("pearl_fig1").replace()
    first, later = (sb.check(graph, sb.Effect(), members) for _ in range(2))
    assert "reason" not in vars(later)
    assert use(later) == use(first)
    with pytest.raises(dataclasses.FrozenInstanceError):
        later.reason = ""
    assert not hasattr(later, "reasons")


def test_threads_may_share_a_graph():
    graph, sets = sb.example("pearl_fig1").replace(), [{"Z3"}, {"Z1", "Z3"}] * 200
    with ThreadPoolExecutor(4) as pool:
        verdicts = list(pool.map(lambda z: sb.check(graph, sb.Effect(), z).valid, sets))
    assert verdicts == [False, True] * 200


def test_a_later_check_heeds_its_timeout_and_its_input():
    graph = sb.example("pearl_fig1").replace()
    for _ in range(3):
        sb.check(graph, sb.Effect(), {"Z3"})
    with pytest.raises(sb.OutOfTimeError):
        sb.check(graph, sb.Effect(), {"Z3"}, timeout=0)
    for query, members in ((sb.Effect(), {"Z9"}), (sb.Effect(), {"X"}), ([], {"Z3"})):
        with pytest.raises(sb.QueryError):
            sb.check(graph, query, members)


def test_a_deferred_witness_has_a_timeout_of_its_own(monkeypatch):
    graph, query = sb.example("pearl_fig1"), sb.Effect()
    _, found = (sb.check(graph, query, {"Z1", "Z3"}, timeout=60) for _ in range(2))
    clock = count(time.monotonic(), 100)
    with monkeypatch.context() as patched:
        patched.setattr(time, "monotonic", lambda: next(clock))
        with pytest.raises(sb.OutOfTimeError):
            assert found.witness
    assert found.witness.set == {"Z1", "Z3"}
