"""The precision to which figures are written, for judging whether one is the sum of others."""

import numpy as np

from ...text.messages import spelt
from ..columns import Floats

ROUNDING = 0.005
"""The share by which a published total may differ from the sum of its parts."""
_MOST_DECIMALS = 6


def step_of(values: Floats) -> float:
    """The largest step that all the values are multiples of: 10 for 20 and 50, 0.1 for 2.3."""
    for decimals in range(_MOST_DECIMALS + 1):
        scaled = values * 10**decimals
        whole = np.rint(scaled)
        if (np.abs(scaled - whole) < 1e-6).all() and (np.abs(whole) < 2**53).all():
            return max(int(np.gcd.reduce(whole.astype(np.int64))), 1) / 10.0**decimals
    return 10.0**-_MOST_DECIMALS


def last_place(values: Floats) -> float:
    """The unit of the last decimal that is written, which is 1 for whole numbers."""
    return 2 * half_place(step_of(values))


def half_place(value: float) -> float:
    """The most by which rounding to its last decimal can have moved a number."""
    scaled = [float(value) * 10**decimals for decimals in range(_MOST_DECIMALS)]
    is_whole = [abs(each - round(each)) < 1e-7 for each in scaled]
    return 10.0 ** -[*is_whole, True].index(True) / 2


def not_repeated_option(*columns: str) -> str:
    """The option by which a user says that what was seen in these columns is a coincidence."""
    return spelt(
        " ".join(f'--not-repeated "{column}"' for column in columns),
        f"not_repeated={list(columns)!r}",
    )
