"""The `selbias` command. Verbs import the solver only when they run, so that --help is quick."""

import io
import os
import sys

import click

from ..errors import CrossCheckError, OutOfTimeError, SelbiasError
from .bounds import bounds
from .design import cheapest, common, fragile, mechanisms, remedies, roles
from .draw import draw
from .estimate import estimate
from .examples import examples
from .options import Exit
from .recover import check, recover, sink
from .sets import orderings, sets
from .show import show

_SECTIONS = {
    "Ask about a graph": [recover, sets, check, orderings, sink],
    "Design a study": [roles, cheapest, remedies, mechanisms, common, fragile],
    "Compute on data": [estimate, bounds],
    "Look at a graph": [show, draw, examples],
}


class _Verbs(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, verbs in _SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([(str(v.name), v.get_short_help_str(100)) for v in verbs])

    def invoke(self, ctx: click.Context) -> int:
        # Caught here, because click would turn both into status 1, which means "no".
        try:
            status: int = super().invoke(ctx)
            sys.stdout.flush()
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return Exit.CLOSED_PIPE
        except KeyboardInterrupt:
            click.echo("Interrupted: there is no answer.", err=True)
            return Exit.INTERRUPTED
        return status


@click.group(
    cls=_Verbs,
    commands=[verb for verbs in _SECTIONS.values() for verb in verbs],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="selbias-asp")
def selbias() -> None:
    """Recover odds ratios, risks and causal effects from selection-biased samples.

    GRAPH is a file, - for standard input, or example:NAME. Start with

    \b
        selbias recover example:statin_volunteers

    Exit status: 0 yes, 1 no, 2 bad input, 3 out of time, 4 the cross-check disagreed.
    """


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    # The exact number of sets of a large graph can have thousands of digits.
    sys.set_int_max_str_digits(0)
    try:
        status = selbias.main(prog_name="selbias", standalone_mode=False)
    except click.ClickException as error:
        error.show()
        status = Exit.BAD_INPUT
    except SelbiasError as error:
        click.echo(f"Error: {error}", err=True)
        statuses = {OutOfTimeError: Exit.OUT_OF_TIME, CrossCheckError: Exit.DISAGREED}
        status = statuses.get(type(error), Exit.BAD_INPUT)
    if status in (Exit.OUT_OF_TIME, Exit.INTERRUPTED):
        from ..solver.worker import still_grounding

        if still_grounding():
            # Grounding cannot be interrupted, and an ordinary exit would wait for it.
            os._exit(status)
    sys.exit(int(status))
