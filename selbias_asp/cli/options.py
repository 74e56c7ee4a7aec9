"""The arguments and options that the verbs share."""

import json
import sys
from collections.abc import Callable
from dataclasses import dataclass, fields
from enum import IntEnum
from functools import wraps
from typing import Any

import click

from ..errors import QueryError
from ..graph import SelectionGraph
from ..query import QUERIES, Query, Target

Verb = Callable[..., int]


class Exit(IntEnum):
    YES = 0
    NO = 1
    BAD_INPUT = 2
    OUT_OF_TIME = 3
    DISAGREED = 4
    INTERRUPTED = 130
    CLOSED_PIPE = 141


@dataclass(frozen=True)
class Request:
    """What the shared options said."""

    source: str
    target: str | None
    exposure: tuple[str, ...]
    outcome: tuple[str, ...]
    selected: tuple[str, ...]
    latent: tuple[str, ...]
    given: tuple[str, ...]
    measured: tuple[str, ...]
    external: tuple[str, ...]
    no_given: bool
    no_external: bool
    timeout: float | None
    as_json: bool

    def graph(self, source: str | None = None) -> SelectionGraph:
        """The graph argument, or another file, with the marks that the options add."""
        from ..examples import example
        from ..formats import read_graph

        source = source or self.source
        if source.startswith("example:"):
            graph = example(source.removeprefix("example:"))
        else:
            graph = read_graph(sys.stdin.buffer if source == "-" else source)
        return graph.with_marks(
            exposure=self.exposure, outcome=self.outcome, selected=self.selected, latent=self.latent
        )

    def query(self, target: Target | None = None) -> Query:
        """The query for `target`, by default the one that --target names."""
        if target is None and self.target is None:
            raise QueryError(f"Say what to recover with --target: {', '.join(Target)}.")
        for name in ("given", "external"):
            if getattr(self, name) and getattr(self, f"no_{name}"):
                raise QueryError(f"--{name} and --no-{name} contradict each other.")
        return QUERIES[target or Target(str(self.target))](
            given=() if self.no_given else self.given or None,
            measured=self.measured or None,
            external=() if self.no_external else self.external or None,
        )


def names_option(flag: str, text: str) -> Callable[[Verb], Verb]:
    return click.option(flag, multiple=True, metavar="NAME", help=f"{text} Repeatable.")


_SHARED: list[Callable[[Verb], Verb]] = [
    click.argument("source", metavar="GRAPH"),
    click.option(
        "--target",
        type=click.Choice([target.value for target in Target], case_sensitive=False),
        help="What to recover.",
    ),
    names_option("--exposure", "The exposure, in place of the file's mark."),
    names_option("--outcome", "The outcome, in place of the file's mark."),
    names_option("--selected", "Mark a selection node."),
    names_option("--latent", "Mark a node as unmeasured."),
    names_option("--given", "A covariate that the target is conditional on."),
    names_option("--measured", "A variable that the study recorded (default: all)."),
    names_option("--external", "A variable of the population table."),
    click.option("--no-given", is_flag=True, help="Set the file's 'adjusted' marks aside."),
    click.option("--no-external", is_flag=True, help="No population table can be had."),
    click.option(
        "--timeout",
        type=click.FloatRange(min=0),
        metavar="SECONDS",
        help="Give up after this long, with exit status 3.",
    ),
    click.option("--json", "as_json", is_flag=True, help="Print JSON."),
]


def shared_options(verb: Verb) -> Verb:
    """Give a verb GRAPH and the shared options, as a `Request` in its first parameter.

    Put it directly under `click.command`. The verb returns its exit status.
    """

    @wraps(verb)
    def with_request(**options: Any) -> int:
        request = Request(**{field.name: options.pop(field.name) for field in fields(Request)})
        return verb(request, **options)

    decorated: Verb = with_request
    for option in reversed(_SHARED):
        decorated = option(decorated)
    return decorated


def echo_json(value: object) -> None:
    click.echo(json.dumps(value, ensure_ascii=False, allow_nan=False))
