"""The verb that lists the bundled graphs."""

import click

import selbias_asp as sb

from ..text.outline import Table
from .options import json_option
from .output import Exit, echo


@click.command()
@json_option
def examples(as_json: bool) -> int:
    """List the bundled graphs. Any verb takes one as example:NAME."""
    described = sb.list_examples()
    echo(as_json, described, [Table(("Name", "Graph"), list(described.items()))])
    return Exit.YES
