"""The bootstrap: redrawing people, in batches, with a progress bar and a deadline."""

import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from ..errors import InputError, OutOfTimeError
from .cells import Cells
from .columns import Floats
from .groups import Groups, group_rows

TRACE = 1e-30
"""The part of its own mass that every row keeps in every replicate.

A stratum that a replicate loses then has the sample's proportions. Discarding such replicates
instead would discard nearly all of them when there are many small strata.
"""
_DRAWS_IN_A_BATCH = 1_000_000
_MOST_ROWS_DRAWN_SINGLY = 5_000
_ROWS_FOR_A_NORMAL_SUM = 50
_SECONDS_BEFORE_THE_BAR = 1.5


@dataclass(frozen=True)
class Bootstrap:
    """The user's settings for intervals. `replicates` of None leaves the number to us."""

    confidence: float = 0.95
    replicates: int | None = None
    seed: int = 0
    progress: bool | None = None
    timeout: float | None = None
    started: float = field(default_factory=time.monotonic)

    def __post_init__(self) -> None:
        if not isinstance(self.confidence, float) or not 0.5 <= self.confidence < 1:
            raise InputError(
                f"The confidence is from 0.5 to below 1, such as 0.95, not {self.confidence!r}."
            )
        if not isinstance(self.seed, int | np.integer) or self.seed < 0:
            raise InputError(f"The seed is a whole number from 0 up, not {self.seed!r}.")
        asked = self.replicates
        if asked is not None and not (
            isinstance(asked, int | np.integer) and (asked == 0 or 50 <= asked <= 100_000)
        ):
            raise InputError(f"Ask for 50 to 100,000 replicates, or 0 for none, not {asked!r}.")

    def generator(self) -> np.random.Generator:
        return np.random.default_rng(self.seed)

    def count(self, usual: int) -> int:
        return usual if self.replicates is None else self.replicates

    def batches(self, replicates: int, draws_each: int) -> Iterator[int]:
        """The sizes of batches that fit in memory."""
        size = max(1, min(_DRAWS_IN_A_BATCH // draws_each, 250))
        wanted = self.progress
        if wanted is None:
            wanted = sys.stderr.isatty() or "ipykernel" in sys.modules
        begun, bar = time.monotonic(), ""
        try:
            for done in range(0, replicates, size):
                now = time.monotonic()
                if self.timeout is not None and now - self.started > self.timeout:
                    raise OutOfTimeError(
                        f"The bootstrap had made {done:,} of {replicates:,} replicates when the "
                        f"timeout of {self.timeout:g} seconds passed."
                    )
                if self.progress or (wanted and now - begun > _SECONDS_BEFORE_THE_BAR):
                    filled = "#" * (30 * done // replicates)
                    bar = f"Bootstrap [{filled:-<30}] {done:,} of {replicates:,}"
                    print(f"\r{bar}", end="", file=sys.stderr, flush=True)
                yield min(size, replicates - done)
        finally:
            if bar:
                print(f"\r{' ' * len(bar)}\r", end="", file=sys.stderr, flush=True)


class Resampler:
    """Redraws the people in `rows`, and totals their weight and weighted outcome by cell.

    Each person is drawn a Poisson number of times and keeps their weight. For the ratios that we
    estimate this is the usual bootstrap, and it needs no rounding of fractional counts.
    """

    def __init__(self, rows: Cells, cells: Groups, outcome: Floats | None = None) -> None:
        outcome = np.zeros(len(rows)) if outcome is None else outcome
        weight = rows.mass / rows.people
        self.observed = cells.sum(rows.mass)[:, None], cells.sum(rows.mass * outcome)[:, None]
        self._is_exact = rows.kind == "exact"

        ranks = (np.unique(values, return_inverse=True)[1] for values in (weight, outcome))
        alike = group_rows([cells.of, *ranks], len(rows))
        cell, people = cells.of[alike.first], alike.sum(rows.people)
        weight, outcome = weight[alike.first], outcome[alike.first]

        # In a large data set, a sum over many different people is drawn from its normal limit.
        is_large = np.bincount(cell, minlength=cells.count) >= _ROWS_FOR_A_NORMAL_SUM
        is_large &= alike.count > _MOST_ROWS_DRAWN_SINGLY
        self._large = np.flatnonzero(is_large)
        by_cell, single = Groups(cell, cells.count), ~is_large[cell]
        self._singles = Groups(cell[single], cells.count)
        self._people, self._weight, self._outcome = (
            values[single, None] for values in (people, weight, outcome)
        )
        mean = (self.observed[1] / self.observed[0])[:, 0]
        residual = outcome - mean[cell]
        self._mean = mean[self._large, None]
        self._moments = [
            by_cell.sum(people * weight**2 * residual**power)[self._large, None]
            for power in range(3)
        ]
        self.draws = int(single.sum()) + cells.count

    def draw(self, generator: np.random.Generator, replicates: int) -> tuple[Floats, Floats]:
        """Mass and outcome total, each with a row for a cell and a column for a replicate."""
        if self._is_exact:
            return self.observed
        drawn = generator.poisson(self._people, (len(self._people), replicates)) * self._weight
        mass, total = self._singles.sum(drawn), self._singles.sum(drawn * self._outcome)
        if len(self._large):
            squares, cross, spread = self._moments
            first, second = generator.standard_normal((2, len(self._large), replicates))
            usual = self.observed[0][self._large]
            # A log-normal factor has the right variance and cannot make a mass negative.
            log_variance = np.log1p(squares / usual**2)
            mass[self._large] = usual * np.exp(np.sqrt(log_variance) * first - log_variance / 2)
            shared = cross / np.sqrt(squares)
            noise = shared * first + np.sqrt(np.maximum(spread - shared**2, 0)) * second
            total[self._large] = mass[self._large] * (self._mean + noise / usual)
        return mass + TRACE * self.observed[0], total + TRACE * self.observed[1]
