"""One time limit, shared by all the steps of a call."""

import math
import time

from .errors import OutOfTimeError, QueryError


class Deadline:
    def __init__(self, timeout: float | None = None) -> None:
        if timeout is not None and not (isinstance(timeout, int | float) and timeout >= 0):
            raise QueryError(f"The timeout is a number of seconds, 0 or more, not {timeout!r}.")
        self.timeout = timeout
        self._end = math.inf if timeout is None else time.monotonic() + timeout

    def remaining(self) -> float | None:
        return None if self.timeout is None else max(0.0, self._end - time.monotonic())

    def check(self) -> None:
        if time.monotonic() >= self._end:
            raise OutOfTimeError(
                "Ran out of time. The search is unfinished, so this is neither a yes nor a no."
            )
