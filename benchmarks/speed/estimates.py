"""How long `estimate` takes on one core, beside DoubleML with boosted trees.

python -m benchmarks.speed.estimates [--rows N ...] [--levels N]

It needs `pip install doubleml lightgbm`. Each run has a fresh process, whose peak memory includes
Python, the libraries and the data. Times are of the processor, and leave out loading libraries.
Nobody is lost from these studies, as DoubleMLIRM has no model of selection.
"""

import argparse
import multiprocessing
import resource
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from importlib import import_module

import numpy as np
import pandas as pd
from scipy.special import expit
from threadpoolctl import threadpool_limits

from .measuring import DisagreementError, Timing, cpu_timing

ROWS = (30, 100, 200, 500, 2_000, 20_000, 100_000, 1_000_000)
ROWS_WITH_LEVELS = 50_000
EFFECT = 1.0
Contestant = Callable[[pd.DataFrame], tuple[float, float]]
"""From the rows to the difference in means, and the width of its 95% interval."""


@dataclass(frozen=True)
class Study:
    """Five normal confounders, or one and a label with so many `levels`."""

    size: int
    is_curved: bool = False
    levels: int = 0

    def __str__(self) -> str:
        if self.levels:
            return f"a label of {self.levels:,} levels"
        return "curved" if self.is_curved else "linear"

    def rows(self) -> pd.DataFrame:
        rng, names = np.random.default_rng(2012), "a" if self.levels else "abcde"
        rows = pd.DataFrame({name: rng.normal(size=self.size) for name in names})
        confounding = rows.sum(axis=1) / 3
        if self.is_curved:
            confounding += np.sin(2 * rows.a) / 2 + rows.b * rows.c / 3
        if self.levels:
            site = rng.integers(self.levels, size=self.size)
            confounding += rng.normal(0, 0.7, self.levels)[site]
            rows["site"] = pd.Categorical(site)
        x = rng.binomial(1, expit(confounding))
        return rows.assign(x=x, y=EFFECT * x + confounding + rng.normal(size=self.size))


def ours(rows: pd.DataFrame) -> tuple[float, float]:
    import selbias_asp as sb

    confounders = " ".join(rows.columns.drop(["x", "y"]))
    graph = sb.parse_graph(f"x [exposure] y [outcome] {{{confounders}}} -> {{x y}} x -> y")
    found = sb.estimate(graph, sb.Effect(), rows).measures["mean_difference"]
    value, low, high = np.array([found.value, found.low, found.high], dtype=float)
    return value, high - low


def double_ml(rows: pd.DataFrame) -> tuple[float, float]:
    """Five folds of LightGBM's default trees, which are told which column is a label."""
    doubleml, lightgbm = import_module("doubleml"), import_module("lightgbm")
    settings: dict[str, object] = {"n_jobs": 1, "verbose": -1}
    if "site" in rows:
        rows = rows.assign(site=rows.site.cat.codes)
        settings["categorical_column"] = [rows.columns.get_loc("site")]
    np.random.seed(2012)  # DoubleML draws its folds from the global generator
    with warnings.catch_warnings(action="ignore"):
        fit = doubleml.DoubleMLIRM(
            doubleml.DoubleMLData(rows, "y", "x"),
            lightgbm.LGBMRegressor(**settings),
            lightgbm.LGBMClassifier(**settings),
            n_folds=5,
        ).fit()
    return fit.coef[0], np.ptp(fit.confint().to_numpy())


def _timed(contestant: Contestant, study: Study) -> Timing:
    import_module("sklearn.ensemble")
    contestant(Study(200).rows())  # loads the other libraries
    rows = study.rows()
    with threadpool_limits(1):
        timing = cpu_timing(lambda: contestant(rows), repeats=5 if study.size <= 20_000 else 1)
    return replace(timing, megabytes=resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)


def timed(contestant: Contestant, study: Study) -> Timing:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(_timed, contestant, study).result()


def race(study: Study) -> str:
    """A row of the table."""
    own, peer = both = [timed(contestant, study) for contestant in (ours, double_ml)]
    if abs(own.answer[0] - peer.answer[0]) > own.answer[1] + peer.answer[1]:
        raise DisagreementError(f"{study}, {study.size:,} rows: {own.answer} and {peer.answer}")
    assert own.seconds
    assert peer.seconds
    cells = [study, f"{study.size:,}", own, peer, f"{peer.seconds / own.seconds:.1f}"]
    cells += [f"{each.megabytes:,.0f} MB" for each in both]
    cells += [f"{each.answer[0]:.3f} ± {each.answer[1] / 2:.3f}" for each in both]
    return f"| {' | '.join(map(str, cells))} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="*", default=ROWS)
    parser.add_argument("--levels", type=int, default=1_000, help="0 leaves that study out")
    asked = parser.parse_args()
    studies = [Study(size, is_curved) for is_curved in (False, True) for size in asked.rows]
    studies += [Study(ROWS_WITH_LEVELS, levels=asked.levels)] if asked.levels else []
    print(
        "| Confounding | Rows | `estimate` | DoubleML | Times as fast | Our memory | Its memory "
        f"| Our estimate of {EFFECT:g} | Its estimate |\n|---|{'--:|' * 8}"
    )
    for study in studies:
        print(race(study), flush=True)


if __name__ == "__main__":
    main()
