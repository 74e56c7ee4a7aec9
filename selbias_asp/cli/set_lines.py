"""Sets with their companions as lines of text or JSON, worded as a witness would word them.

Building a witness for each line, or quoting each name anew, costs far more than finding the set.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import pairwise
from operator import itemgetter
from typing import Any

from ..model.query import Target
from ..model.witness import ConditioningWitness, Witness
from ..solver.listing import Coded, Listing
from ..text.names import shown
from ..text.plain import picked
from .output import json_line

NO_COMPANION: dict[Target, dict[str, Any]] = {
    Target.ODDS_RATIO: {},
    Target.CAUSAL_ODDS_RATIO: {"z": []},
    Target.CONDITIONAL: {"t": [], "external": []},
    Target.EFFECT: {"t": [], "external": []},
}


def witness_line(witness: Witness, as_json: bool, cited: bool) -> str:
    """The line that the others here write more quickly. `cited` adds the theorem."""
    if as_json:
        keys = ["set", *(NO_COMPANION[witness.target] or ["z"]), *(["theorem"] if cited else [])]
        return json_line(picked(witness, *keys))
    return f"{witness.set_line}  ({witness.theorem})" if cited else witness.set_line


def bare_line(
    names: Iterable[str], as_json: bool, more: Mapping[str, object]
) -> Callable[[frozenset[str]], str]:
    """Words a set of some of these names. JSON has `more` on every line."""
    words = {name: json_line(name) if as_json else shown(name) for name in names}
    start, end = "{", "}"
    if as_json:
        start, end = '{"set": [', json_line({"set": [], **more}).removeprefix('{"set": [')
    return lambda members: f"{start}{_joined(words, sorted(members))}{end}"


def accompanied_line(sets: Listing, as_json: bool, cited: bool) -> Callable[[Coded], str]:
    """Words a set with its Z or T. JSON adds T's table, and `cited` the conditional's theorem."""
    problem, names = sets.problem, sets.coded_names
    words, size = _words(sets, as_json), len(names)
    letter = _letter(problem.target)
    between = f'], "{letter}": [' if as_json else f"}}  with {letter.upper()} = {{"
    start, end = ('{"set": [', "]") if as_json else ("{", "}")
    has_table = as_json and letter == "t"
    beside_t = problem.given + (problem.exposure if problem.target is Target.CONDITIONAL else ())
    table_codes = [size + names.index(name) for name in beside_t]
    # How the line closes, by whether T is the set itself.
    closing = dict.fromkeys([True, False], "}" if as_json else "")
    if cited:
        question = problem.exposure, problem.outcome, problem.given, problem.selected
        for is_same, z in ((True, ()), (False, problem.exposure)):
            theorem = ConditioningWitness(problem.target, *question, z=z).theorem
            closing[is_same] = (
                f', "theorem": {json_line(theorem)}}}' if as_json else f"  ({theorem})"
            )

    # Many sets share a companion.
    @lru_cache(maxsize=1024)
    def ending(*codes: int) -> tuple[str, str]:
        companion = table = _joined(words, codes)
        if not has_table:
            return companion, f"{between}{companion}{end}"
        if codes and table_codes:
            table = _joined(words, sorted([*codes, *table_codes]))
        return companion, f'{between}{companion}{end}, "external": [{table}]'

    def line(answer: Coded) -> str:
        codes = sorted(answer)
        cut = bisect_left(codes, size)
        members, (companion, rest) = _joined(words, codes[:cut]), ending(*codes[cut:])
        return f"{start}{members}{rest}{closing[members == companion]}"

    return line


def common_line(sets: Listing, as_json: bool) -> Callable[[Coded], str]:
    """Words a set with its Z or T in each of the listing's graphs."""
    words, size, letter = _words(sets, as_json), len(sets.coded_names), _letter(sets.problem.target)
    limits = range(0, len(words) + 1, size)
    start, before, between, end = "{", f"}}  with {letter.upper()} = {{", "} / {", "}"
    if as_json:
        start, before, between, end = '{"set": [', f'], "{letter}": [[', "], [", "]]}"

    def line(answer: Coded) -> str:
        codes = sorted(answer)
        cuts = pairwise([bisect_left(codes, limit) for limit in limits])
        members, *companions = [_joined(words, codes[first:last]) for first, last in cuts]
        return f"{start}{members}{before}{between.join(companions)}{end}"

    return line


def _joined(words: Mapping[str, str] | Sequence[str], keys: Sequence[Any]) -> str:
    if len(keys) < 2:
        return words[keys[0]] if keys else ""
    return ", ".join(itemgetter(*keys)(words))


def _words(sets: Listing, as_json: bool) -> list[str]:
    """The quoted name for each code."""
    return list(map(json_line if as_json else shown, sets.coded_names)) * (len(sets.rivals) + 2)


def _letter(target: Target) -> str:
    return "z" if target.is_odds_ratio else "t"
