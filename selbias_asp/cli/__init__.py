"""The `selbias` command. It loads only the verb that runs, and that only what it uses."""

import atexit
import gc
import io
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from importlib import import_module

import click

from ..errors import CrossCheckError, OutOfTimeError, SelbiasError, WriteError
from ..text.messages import for_the_command
from .output import Exit

_SECTIONS = {
    "Ask about a graph": ["recover", "sets", "check", "orderings", "sink"],
    "Prove a no": ["prove", "verify"],
    "Design a study": ["roles", "cheapest", "remedies", "mechanisms", "common", "fragile"],
    "Compute on data": ["estimate", "implications", "sensitivity", "bounds"],
    "Write it up": ["report"],
    "Look at a graph": ["show", "draw", "examples"],
}
# Any other verb is in the module of its own name.
_MODULES = {
    "check": "recover",
    "sink": "recover",
    "orderings": "sets",
    "verify": "prove",
    **dict.fromkeys(_SECTIONS["Design a study"], "design"),
}
_STATUS: dict[type[SelbiasError], Exit] = {
    OutOfTimeError: Exit.OUT_OF_TIME,
    CrossCheckError: Exit.DISAGREED,
    WriteError: Exit.FAILED,
}


class _Verbs(Mapping[str, click.Command]):
    """The verbs by name, each loaded when it is asked for."""

    names = tuple(name for names in _SECTIONS.values() for name in names)

    def __getitem__(self, name: str) -> click.Command:
        if name not in self.names:
            raise KeyError(name)
        module = import_module(f".{_MODULES.get(name, name)}", __name__)
        verb: click.Command = getattr(module, name)
        return verb

    def __iter__(self) -> Iterator[str]:
        return iter(self.names)

    def __len__(self) -> int:
        return len(self.names)


class _Sectioned(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, names in _SECTIONS.items():
            rows = [(name, self.commands[name].get_short_help_str(100)) for name in names]
            with formatter.section(title):
                formatter.write_dl(rows)


@click.group(
    cls=_Sectioned,
    commands=_Verbs(),
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="selbias-asp")
def selbias() -> None:
    """Recover odds ratios, risks and causal effects from selection-biased samples.

    GRAPH is a file, - for standard input, or example:NAME. Start with

    \b
        selbias recover example:statin_volunteers

    Exit status: 0 yes, 1 no, 2 bad input, 3 out of time, 4 the cross-check disagreed,
    5 the system failed.
    """


def main() -> None:
    # Most objects here are modules' own and last to the end, so garbage is seldom looked for.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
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
