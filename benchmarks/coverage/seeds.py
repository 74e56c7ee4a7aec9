"""How far the seed of cross-fitting moves an estimate, in standard errors, as a Markdown table.

    python -m benchmarks.coverage.seeds [--family NAME] [--seeds N] [--seed N]

One study of each scenario is analysed under many seeds. The measure is the difference of risks or
means. Scenarios that the seed cannot move, such as those answered by strata, are left out.
"""

import argparse
from functools import partial

import numpy as np
from scipy.special import ndtri

import selbias_asp as sb

from .runs import FAMILIES, scenarios_of
from .simulation import Scenario, outcomes


def differences(scenario: Scenario, seeds: int, seed: int) -> list[list[float | None]]:
    """The first difference with its limits, under each seed that gives one."""
    estimate, found = sb.estimate, []
    for own in range(seeds):
        vars(sb)["estimate"] = partial(estimate, seed=own, test_graph=False)
        (study,) = outcomes(scenario, 0, 1, seed)
        found += [each for name, each in study.measures.items() if "difference" in name][:1]
    vars(sb)["estimate"] = estimate
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--family", choices=FAMILIES, action="append")
    parser.add_argument("--seeds", type=int, default=16, help="how many seeds of cross-fitting")
    parser.add_argument("--seed", type=int, default=2012, help="of the studies")
    options = parser.parse_args()
    print("| Scenario | Standard deviation | Range |\n|---|--:|--:|")
    moves = []
    for family in options.family or ["hard", "plain"]:
        for scenario in scenarios_of(family):
            found = differences(scenario, options.seeds, options.seed)
            value, low, high = np.array(found, dtype=float).reshape(-1, 3).T
            if len(set(value)) > 1:
                error = (high - low).mean() / (2 * ndtri(0.975))
                moves.append((value.std(ddof=1) / error, np.ptp(value) / error))
                print(f"| {scenario.name} | {moves[-1][0]:.2f} | {moves[-1][1]:.2f} |", flush=True)
    if not moves:
        parser.error("The seed moves no difference of risks or means in that family.")
    for name, summary in (("Median", np.median), ("Largest", np.max)):
        print("| {} of {} | {:.2f} | {:.2f} |".format(name, len(moves), *summary(moves, axis=0)))


if __name__ == "__main__":
    main()
