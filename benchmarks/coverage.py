"""How often `estimate`'s 95% intervals hold the truth, and how long a million rows take.

python benchmarks/coverage.py [coverage | timing] [--runs N] [--only WORDS]
"""

import argparse
import resource
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.special import expit

from selbias_asp.estimation.cells import UnmatchedError
from selbias_asp.estimation.estimate import estimate
from selbias_asp.estimation.values import Estimate
from selbias_asp.graph import SelectionGraph
from selbias_asp.query import Effect, OddsRatio

Z_95 = 1.959964


def graph(arrows: str) -> SelectionGraph:
    """From pairs of one-letter names: "XY YS" is X → Y → S."""
    edges = [(pair[0], pair[1]) for pair in arrows.split()]
    return SelectionGraph(edges, exposure="X", outcome="Y", selected="S")


CONFOUNDED = graph("WX WY XY WS XS")


@dataclass(frozen=True)
class World:
    """W confounds X and Y; W and X decide selection. W is uniform on `levels` values in ±1."""

    levels: int = 3
    baseline: float = -1.0
    continuous_outcome: bool = False
    modification: float = 0.5

    @property
    def grid(self) -> Any:
        return np.linspace(-1, 1, self.levels)

    def mean(self, x: Any, w: Any) -> Any:
        linear = self.baseline + 0.7 * x + w + self.modification * x * w
        return linear if self.continuous_outcome else expit(linear)

    def cohort(self, rng: Generator, size: int) -> pd.DataFrame:
        w = rng.choice(self.grid, size)
        x = rng.binomial(1, expit(0.6 * w))
        mean = self.mean(x, w)
        y = mean + rng.gamma(4, 0.5, size) - 2 if self.continuous_outcome else rng.binomial(1, mean)
        return pd.DataFrame(
            {"W": w, "X": x, "Y": y, "S": rng.binomial(1, expit(0.7 * w + 0.5 * x))}
        )

    def volunteers(self, rng: Generator, size: int) -> pd.DataFrame:
        return self.cohort(rng, 3 * size).query("S == 1").head(size).drop(columns="S")

    def census(self) -> dict[str, Any]:
        return {"population": pd.DataFrame({"W": self.grid, "n": 1000}), "population_count": "n"}

    def truth(self) -> dict[str, float]:
        one, zero = (float(self.mean(x, self.grid).mean()) for x in (1, 0))
        if self.continuous_outcome:
            return {"mean_exposed": one, "mean_difference": one - zero}
        return {"risk_exposed": one, "risk_difference": one - zero, "risk_ratio": one / zero}


@dataclass(frozen=True)
class Scenario:
    run: Callable[[Generator], Estimate]
    truth: dict[str, float] = field(default_factory=dict)


def with_census(world: World, size: int) -> Scenario:
    def run(rng: Generator) -> Estimate:
        return estimate(CONFOUNDED, Effect(), world.volunteers(rng, size), **world.census())

    return Scenario(run, world.truth())


def with_survey(world: World, size: int, survey: int, **options: Any) -> Scenario:
    def run(rng: Generator) -> Estimate:
        people = world.cohort(rng, survey)[["W"]]
        return estimate(
            CONFOUNDED, Effect(), world.volunteers(rng, size), population=people, **options
        )

    return Scenario(run, world.truth())


def with_weights(world: World, size: int) -> Scenario:
    """Non-cases are subsampled at unequal rates, which the weights undo."""

    def run(rng: Generator) -> Estimate:
        rows = world.volunteers(rng, size)
        chance = np.where(rows.Y == 1, 0.8, rng.uniform(0.1, 0.4, len(rows)))
        rows = rows.assign(weight=1000 / chance)[rng.random(len(rows)) < chance]
        return estimate(CONFOUNDED, Effect(), rows, weights="weight", **world.census())

    return Scenario(run, world.truth())


def followed_up(world: World, size: int, **options: Any) -> Scenario:
    def run(rng: Generator) -> Estimate:
        rows = world.cohort(rng, size)
        rows = rows.assign(Y=rows.Y.where(rows.S == 1))
        return estimate(CONFOUNDED, Effect(), rows, selection="S == 1", **options)

    return Scenario(run, world.truth())


def with_prevalence(each: int) -> Scenario:
    one, zero, exposed = 0.03, 0.01, 0.3
    prevalence = exposed * one + (1 - exposed) * zero
    table = pd.DataFrame({"Y": [1, 0], "p": [prevalence, 1 - prevalence]})

    def run(rng: Generator) -> Estimate:
        a = rng.binomial(each, exposed * one / prevalence)
        b = rng.binomial(each, exposed * (1 - one) / (1 - prevalence))
        rows = pd.DataFrame({"X": [1, 1, 0, 0], "Y": [1, 0, 1, 0], "n": [a, b, each - a, each - b]})
        return estimate(graph("XY YS"), Effect(), rows, "n", None, table, "p")

    return Scenario(run, {"risk_exposed": one, "risk_difference": one - zero, "risk_ratio": 3})


def confounded_case_control(world: World, cases: int, controls: int) -> Scenario:
    cells = pd.MultiIndex.from_product([world.grid, [0, 1], [0, 1]], names=[*"WXY"]).to_frame(False)
    exposed, risk = expit(0.6 * cells.W), world.mean(cells.X, cells.W)
    cells["n"] = np.where(cells.X, exposed, 1 - exposed) * np.where(cells.Y, risk, 1 - risk)
    table = cells.groupby("Y").n.sum()

    def run(rng: Generator) -> Estimate:
        sizes = np.where(cells.Y, cases, controls)
        rows = cells.assign(n=rng.poisson(sizes * cells.n / cells.Y.map(table)))
        return estimate(graph("WX WY XY YS"), Effect(), rows, "n", None, table.reset_index(), "n")

    return Scenario(run, world.truth())


def case_control(
    strata: int, cases: int, controls: int, groups: int = 0, weighted: bool = False
) -> Scenario:
    """An odds ratio of 2.5 in every stratum of W, and with `groups`, at every level of C."""
    arrows = "XY XW WS YS" + (" CX CY" if groups else "")

    def run(rng: Generator) -> Estimate:
        w = np.repeat(np.arange(strata), cases + controls)
        y = np.tile(np.arange(cases + controls) < cases, strata).astype(int)
        x = rng.binomial(1, expit(np.linspace(-1.5, 0.5, strata)[w] + np.log(2.5) * y))
        rows = pd.DataFrame({"W": w, "X": x, "Y": y, "C": w % max(groups, 1)})
        query = OddsRatio(given="C" if groups else ())
        if not weighted:
            return estimate(graph(arrows), query, rows)
        chance = np.where(x * y == 1, 0.9, rng.uniform(0.2, 0.6, len(x)))
        rows = rows.assign(weight=1 / chance)[rng.random(len(x)) < chance]
        return estimate(graph(arrows), query, rows, weights="weight")

    return Scenario(run, {"odds_ratio": 2.5})


SMOOTH = World(levels=1001, continuous_outcome=True)
SCENARIOS = {
    "Census, 1,000 volunteers": with_census(World(), 1000),
    "Census, 100 volunteers": with_census(World(), 100),
    "Census, rare outcome (about 12 cases)": with_census(World(baseline=-5.5), 1000),
    "Census, 30 strata, 600 volunteers": with_census(World(levels=30), 600),
    "Census, skewed continuous outcome, 200": with_census(World(continuous_outcome=True), 200),
    "Survey of 150 as the population": with_survey(World(), 3000, 150),
    "Sampling weights, about 900 rows": with_weights(World(), 2000),
    "Cohort of 1,000 as its own population": followed_up(World(), 1000),
    "Case-control with prevalence, 200 + 200": with_prevalence(200),
    "The same with a confounder, 200 + 200": confounded_case_control(World(3, -7), 200, 200),
    "Weighting, cohort of 600": followed_up(SMOOTH, 600, replicates=200),
    "Weighting, cohort of 6,000 (linearised)": followed_up(SMOOTH, 6000),
    "Weighting, 5,000 and a survey of 500 (linearised)": with_survey(SMOOTH, 5000, 500),
    "Odds ratio, 4 strata of 200": case_control(4, 100, 100),
    "Odds ratio, 20 strata of 16": case_control(20, 6, 10),
    "Odds ratio, 150 matched pairs in 3 groups": case_control(150, 1, 1, groups=3),
    "Odds ratio, 4 strata, sampling weights": case_control(4, 200, 200, weighted=True),
}


def simulate(scenario: Scenario, runs: int, seed: int = 2012) -> dict[str, float]:
    """The share of runs in which each interval covers, each test rejects, and we refuse."""
    rng = np.random.default_rng(seed)
    outcomes: dict[str, list[bool]] = {}
    for _ in range(runs):
        try:
            found = scenario.run(rng)
        except UnmatchedError:
            outcomes.setdefault("refused", []).append(True)
            continue
        outcomes.setdefault("refused", []).append(False)
        for name, truth in scenario.truth.items():
            low, high = found.measures[name].low, found.measures[name].high
            covers = low is not None and high is not None and low <= truth <= high
            outcomes.setdefault(name, []).append(covers)
        for test in found.homogeneity:
            if test.p_value is not None:
                name = f"rejects across {', '.join(test.across)}"
                outcomes.setdefault(name, []).append(test.p_value < 0.05)
    return {name: float(np.mean(each)) for name, each in outcomes.items()}


def million_rows() -> Iterator[tuple[str, SelectionGraph, pd.DataFrame, dict[str, Any]]]:
    rng, size = np.random.default_rng(2012), 1_000_000
    cohort = {"selection": "S == 1"}
    yield "Census, binary outcome", CONFOUNDED, World().volunteers(rng, size), World().census()
    yield "Cohort, continuous outcome", CONFOUNDED, World(3, 0, True).cohort(rng, size), cohort
    yield "Cohort, 10,000 strata", CONFOUNDED, World(10_000).cohort(rng, size), cohort
    rows = SMOOTH.cohort(rng, size)
    others = {name: rng.normal(size=size).round(3) for name in "ABCD"}
    wide = graph("WX WY XY WS XS " + " ".join(f"{n}X {n}Y {n}S" for n in others))
    yield "Cohort, weighting on 5 continuous covariates", wide, rows.assign(**others), cohort


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["coverage", "timing"], nargs="?", default="coverage")
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--only", default="", help="run what has these words in its title")
    options = parser.parse_args()
    if options.what == "coverage":
        print(f"{options.runs:,} runs: ±{Z_95 * np.sqrt(0.95 * 0.05 / options.runs):.1%} by chance")
        for title, scenario in SCENARIOS.items():
            if options.only in title:
                shares = simulate(scenario, options.runs).items()
                print(f"{title}: {', '.join(f'{n} {x:.1%}' for n, x in shares if x)}", flush=True)
        return
    with tempfile.TemporaryDirectory() as folder:
        for title, model, rows, arguments in million_rows():
            if options.only not in title:
                continue
            rows.to_csv(path := Path(folder, "rows.csv"), index=False)
            for kind, data in (("frame", rows), ("CSV", path)):
                start = time.process_time()
                estimate(model, Effect(), data, **arguments)
                peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
                seconds = time.process_time() - start
                print(f"{title}, {kind}: {seconds:.1f} s of CPU, peak so far {peak:,.0f} MB")


if __name__ == "__main__":
    main()
