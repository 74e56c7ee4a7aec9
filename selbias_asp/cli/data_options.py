"""The arguments and options of the verbs that read data."""

import sys
from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from ..errors import InputError
from .options import Request, Verb, decorated

_DATA: list[Callable[[Verb], Verb]] = [
    click.argument("data", metavar="DATA"),
    click.option("--count", metavar="COLUMN", help="The column that counts each row's people."),
    click.option("--no-count", is_flag=True, help="Each row is one person."),
    click.option("--weights", metavar="COLUMN", help="The column of sampling weights."),
    click.option("--population", multiple=True, metavar="FILE", help="The population table."),
    click.option("--population-count", metavar="COLUMN", help="Its counts or proportions."),
    click.option("--no-population-count", is_flag=True, help="Each of its rows is one person."),
    click.option("--population-weights", metavar="COLUMN", help="Its sampling weights."),
    click.option("--population-size", type=float, metavar="N", help="Its size, if it is a sample."),
    click.option(
        "--selection",
        multiple=True,
        metavar="CONDITION",
        help='Who was selected, if DATA has the unselected too: "censored == 0". Repeatable.',
    ),
    click.option("--exposed", metavar="LEVEL", help="The exposed level."),
    click.option("--unexposed", metavar="LEVEL", help="The level to compare it with."),
    click.option("--case", metavar="LEVEL", help="The outcome's level that is the case."),
    click.option(
        "--confidence", default=0.95, show_default=True, metavar="LEVEL", help="Of intervals."
    ),
    click.option("--decimal", type=click.Choice([".", ","]), help="The files' decimal mark."),
]


def data_options(verb: Verb) -> Verb:
    """Give a verb DATA and its options, as the keywords of `estimate` and `bounds`.

    Put it directly under `shared_options`.
    """

    @wraps(verb)
    def with_data(request: Request, population: tuple[str, ...], **options: Any) -> int:
        for name in ("count", "population_count"):
            if options.pop(f"no_{name}"):
                if options[name]:
                    flag = name.replace("_", "-")
                    raise InputError(f"--{flag} and --no-{flag} contradict each other.")
                options[name] = False
        if len(population) > 1:
            raise InputError(
                "Give one --population file, with a row for each combination of levels. Separate "
                "margins do not determine that joint table."
            )
        options["population"] = next(iter(population), None)
        piped = [name for name in ("data", "population") if options[name] == "-"]
        if len(piped) + (request.source == "-") > 1:
            raise InputError("Only one file can come from standard input.")
        options.update(dict.fromkeys(piped, sys.stdin.buffer), timeout=request.timeout)
        return verb(request, **options)

    return decorated(with_data, _DATA)
