"""The verb that lists the bundled graphs."""

import click

import selbias_asp as sb

from .options import Exit, echo_json


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def examples(as_json: bool) -> int:
    """List the bundled graphs. Any verb takes one as example:NAME."""
    described = sb.list_examples()
    if as_json:
        echo_json(described)
        return Exit.YES
    width = max(map(len, described))
    for name, description in described.items():
        click.echo(f"{name:{width}}  {description}")
    return Exit.YES
