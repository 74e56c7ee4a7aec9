"""`selbias bounds`."""

import sys
from typing import Any

import click

from ..errors import DataError, QueryError
from ..query import Target
from .options import Exit, Request, echo_json, names_option, shared_options


@click.command()
@shared_options
@click.argument("data", metavar="DATA")
@names_option("--instrument", "The instrument, such as the assigned treatment.")
@click.option("--count", metavar="COLUMN", help="The column that counts each row's people.")
@click.option("--no-count", is_flag=True, help="Each row is one person.")
@click.option("--weights", metavar="COLUMN", help="The column of sampling weights.")
@click.option("--population", metavar="FILE", help="The instrument's table before selection.")
@click.option("--population-count", metavar="COLUMN", help="Its column of counts or proportions.")
@click.option("--no-population-count", is_flag=True, help="Each of its rows is one person.")
@click.option("--population-weights", metavar="COLUMN", help="Its column of sampling weights.")
@click.option("--population-size", type=float, metavar="N", help="Its size, if it is a sample.")
@click.option(
    "--instrument-probability",
    multiple=True,
    metavar="LEVEL=P",
    help="A level's probability before selection, in place of --population. Repeatable.",
)
@click.option("--selection-probability", type=float, metavar="P", help="P(S=1), if it is known.")
@click.option(
    "--selection",
    multiple=True,
    metavar="CONDITION",
    help='Who was selected, if DATA has everyone randomised: "lost == 0". Repeatable.',
)
@click.option("--exposed", metavar="LEVEL", help="The exposed level.")
@click.option("--unexposed", metavar="LEVEL", help="The level to compare it with.")
@click.option("--case", metavar="LEVEL", help="The level of the outcome whose risk is bounded.")
@click.option("--confidence", type=float, default=0.95, show_default=True, metavar="LEVEL")
@click.option("--decimal", type=click.Choice([".", ","]), help="The files' decimal mark.")
def bounds(request: Request, instrument_probability: tuple[str, ...], **options: Any) -> int:
    """Bound the causal effect in a trial with non-compliance, with or without selection.

    DATA is a CSV file with the instrument, the exposure and the outcome. The exit status is 1 if
    the data contradict the model.
    """
    from ..estimation.bounds import bounds as find_bounds

    if request.target not in (None, Target.EFFECT):
        raise QueryError(f"The bounds are on the effect, not on --target {request.target}.")
    if request.given:
        raise QueryError("The bounds take no --given. Run them on each stratum's rows in turn.")
    if request.external:
        raise QueryError("The bounds take no --external: give the table itself, with --population.")
    for name in ("count", "population_count"):
        if options.pop(f"no_{name}"):
            if options[name]:
                flag = name.replace("_", "-")
                raise DataError(f"--{flag} and --no-{flag} contradict each other.")
            options[name] = False
    piped = [name for name in ("data", "population") if options[name] == "-"]
    if len(piped) + (request.source == "-") > 1:
        raise DataError("Only one file can come from standard input.")
    options.update(dict.fromkeys(piped, sys.stdin.buffer), timeout=request.timeout)
    distribution = _distribution(instrument_probability) or None
    found = find_bounds(request.graph(), instrument_distribution=distribution, **options)
    if request.as_json:
        echo_json(found.to_dict())
    else:
        click.echo(str(found))
    return Exit.NO if found.contradicted else Exit.YES


def _distribution(pairs: tuple[str, ...]) -> dict[str, float]:
    from fractions import Fraction

    distribution: dict[str, float] = {}
    for pair in pairs:
        level, _, probability = pair.rpartition("=")
        advice = f"--instrument-probability takes LEVEL=P, such as 1=0.5 or 1=2/3, not {pair!r}."
        if not level:
            raise DataError(advice)
        if level in distribution:
            raise DataError(f"--instrument-probability gives the level {level!r} twice.")
        try:
            distribution[level] = float(Fraction(probability))
        except (ValueError, ZeroDivisionError):
            raise DataError(advice) from None
    return distribution
