"""The `selbias` command."""

import sys
from importlib import import_module

import click

from ..errors import CrossCheckError, OutOfTimeError, SelbiasError
from .options import Exit


@click.group()
def selbias() -> None:
    """Recover odds ratios, risks and causal effects from selection-biased samples."""


def main() -> None:
    for name in sys.argv[1:2]:
        if not name.startswith("-"):
            selbias.add_command(getattr(import_module(f".{name}", __name__), name))
    try:
        status = selbias.main(prog_name="selbias", standalone_mode=False)
    except click.ClickException as error:
        error.show()
        status = Exit.BAD_INPUT
    except SelbiasError as error:
        click.echo(f"Error: {error}", err=True)
        status = {OutOfTimeError: 3, CrossCheckError: 4}.get(type(error), 2)
    sys.exit(status)
