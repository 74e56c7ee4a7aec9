"""The `selbias` command. It runs a verb, and turns each failure into its exit status."""

import io
import os
import sys
from contextlib import suppress

import click

from ..errors import CrossCheckError, OutOfTimeError, SelbiasError, WriteError
from ..text.messages import for_the_command
from .output import Exit
from .verbs import selbias

_STATUS: dict[type[SelbiasError], Exit] = {
    OutOfTimeError: Exit.OUT_OF_TIME,
    CrossCheckError: Exit.DISAGREED,
    WriteError: Exit.FAILED,
}


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    # The exact number of sets of a large graph can have thousands of digits.
    sys.set_int_max_str_digits(0)
    try:
        status = _run()
    except BrokenPipeError:
        status = Exit.CLOSED_PIPE
    except (Exception, KeyboardInterrupt) as error:
        # Left to Python or to click, any of these would exit with 1, which means "no".
        status, message = _failure(error)
        with suppress(OSError):
            click.echo(message, err=True)
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            # Python flushes again at exit, and would print a traceback of its own.
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    if status in (Exit.OUT_OF_TIME, Exit.INTERRUPTED):
        from ..solver.worker import still_grounding

        if still_grounding():
            # Grounding cannot be interrupted, and an ordinary exit would wait for it.
            os._exit(status)
    sys.exit(int(status))


def _run() -> int:
    if sys.stdout is None:
        raise WriteError("Standard output is closed, so no answer can be given.")
    try:
        with for_the_command(), selbias.make_context("selbias", sys.argv[1:]) as context:
            status: int = selbias.invoke(context)
    except click.exceptions.Exit as end:
        status = end.exit_code
    sys.stdout.flush()
    return status


def _failure(error: BaseException) -> tuple[Exit, str]:
    match error:
        case click.ClickException():
            shown = io.StringIO()
            error.show(shown)
            return Exit.BAD_INPUT, shown.getvalue().rstrip()
        case KeyboardInterrupt():
            return Exit.INTERRUPTED, "Interrupted: there is no answer."
        case SelbiasError():
            return _STATUS.get(type(error), Exit.BAD_INPUT), f"Error: {error}"
        case MemoryError():
            return Exit.FAILED, "Error: Out of memory, so there is no answer."
        case OSError():
            return Exit.FAILED, f"Error: The answer was not written: {error.strerror or error}."
    cause = " ".join(f"{type(error).__name__}: {error}".split())
    return Exit.FAILED, f"Error: selbias failed, so there is no answer ({cause})."
