"""`selbias estimate`."""

import io
import os
from typing import TYPE_CHECKING, Any

import click

from ..errors import InputError
from .data_options import data_options
from .options import Exit, Request, echo_answer, echo_json, shared_options

if TYPE_CHECKING:
    from ..estimation.values import Estimate

_PLOT_FORMATS = ("png", "svg", "pdf")


@click.command()
@shared_options
@data_options
@click.option("--noncase", metavar="LEVEL", help="The level that an odds ratio compares it with.")
@click.option(
    "--method",
    type=click.Choice(["auto", "strata", "weighting"], case_sensitive=False),
    default="auto",
    show_default=True,
    help="Exact strata, or weights from logistic models.",
)
@click.option("--treatment-formula", metavar="TERMS", help="Terms of the model of the exposure.")
@click.option("--selection-formula", metavar="TERMS", help="Terms of the model of selection.")
@click.option("--continuity", default=0.0, metavar="0.5", help="Add this to tables with a zero.")
@click.option("--replicates", type=int, metavar="N", help="Of the bootstrap; 0 for none.")
@click.option("--seed", default=0, show_default=True, metavar="N", help="Of the bootstrap.")
@click.option("--progress/--no-progress", default=None, help="Default: on a terminal, if slow.")
@click.option("--save-weights", metavar="FILE", help="Write each row's weight as CSV.")
@click.option("--plot", metavar="FILE", help="Save a forest plot as PNG, SVG or PDF.")
@click.option("--force", is_flag=True, help="Replace those two files if they exist.")
def estimate(
    request: Request,
    save_weights: str | None,
    plot: str | None,
    force: bool,
    **options: Any,
) -> int:
    """Compute the target from a biased sample.

    DATA is a CSV file with a column for each measured node, or - for standard input. The exit
    status is 1 if no formula recovers the target from these data.
    """
    query = request.query()
    sources = (request.source, options["data"], options["population"])
    inputs = [source for source in sources if isinstance(source, str)]
    _check_outputs([path for path in (save_weights, plot) if path is not None], inputs, force)
    if plot is not None:
        plot_format = _plot_format(plot)
        from ..render.plots import plot_forest

    from ..estimation.estimate import estimate as find_estimate
    from ..estimation.planning import NoFormulaError

    try:
        found = find_estimate(request.graph(), query, **options)
    except NoFormulaError as refusal:
        if request.as_json:
            echo_json({**refusal.result.to_dict(), "measures": {}, "reason": str(refusal)})
        else:
            click.echo(str(refusal))
        return Exit.NO

    if save_weights is not None:
        _write(save_weights, _weights_csv(found), force)
    if plot is not None:
        picture = io.BytesIO()
        plot_forest(found).savefig(picture, format=plot_format, dpi=200)
        _write(plot, picture.getvalue(), force)
    echo_answer(request, found)
    return Exit.YES


def _check_outputs(outputs: list[str], inputs: list[str], force: bool) -> None:
    """Refuse before the work is done, not after it."""
    if len(set(map(os.path.realpath, outputs))) < len(outputs):
        raise InputError("--plot and --save-weights name the same file.")
    for path in outputs:
        if not os.path.isdir(folder := os.path.dirname(path) or "."):
            raise InputError(f"Cannot write {path}: there is no folder {folder}.")
        if os.path.exists(path) and any(
            os.path.exists(read) and os.path.samefile(path, read) for read in inputs
        ):
            raise InputError(f"{path} is an input, so it will not be overwritten.")
        if os.path.lexists(path) and not force:
            raise InputError(f"{path} exists. To replace it, pass --force.")


def _plot_format(path: str) -> str:
    extension = os.path.splitext(path)[1][1:].lower()
    if extension not in _PLOT_FORMATS:
        raise InputError(f"The plot's name must end in .png, .svg or .pdf, which {path} does not.")
    return extension


def _weights_csv(found: "Estimate") -> bytes:
    if found.weights is None:
        raise InputError(f"There are no weights to save: the method is {found.method}.")
    return found.weights.to_csv(index_label="row", lineterminator="\n").encode()


def _write(path: str, content: bytes, force: bool) -> None:
    try:
        with open(path, "wb" if force else "xb") as file:
            file.write(content)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None
