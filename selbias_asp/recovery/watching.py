"""A deadline that also shows a long search to be alive."""

import math
import time
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, Self, TypeVar

from ..deadline import Deadline
from ..progress import progress_bar

if TYPE_CHECKING:
    from tqdm import tqdm

Awaited = TypeVar("Awaited")
# Loading the progress bar takes longer than most verdicts.
_SECONDS_WITHOUT_A_BAR = 0.5


class Watch(Deadline):
    """Every search checks its deadline as it goes, so each check can move the bar.

    The bar shows only inside `waiting`, so that it never mixes with what the caller prints.
    """

    def __init__(self, title: str, timeout: float | None) -> None:
        super().__init__(timeout)
        self._title, self._stack, self._quiet_until = title, ExitStack(), math.inf
        self._bar: tqdm[Any] | None = None

    def check(self) -> None:
        super().check()
        if self._bar is not None:
            self._bar.update()
        elif time.monotonic() > self._quiet_until:
            self._bar = self._stack.enter_context(progress_bar(self._title, None))
            # No total is known, and the steps differ too much in size for a rate.
            self._bar.bar_format, self._bar.miniters = "{desc}: {elapsed}", 1
            self._bar.dynamic_miniters = False

    @contextmanager
    def waiting(self) -> Iterator[Self]:
        self._quiet_until = time.monotonic() + _SECONDS_WITHOUT_A_BAR
        try:
            with self._stack:
                yield self
        finally:
            self._bar, self._quiet_until = None, math.inf

    def each(self, items: Iterable[Awaited]) -> Iterator[Awaited]:
        """The items of a lazy search, with a bar during any long wait for the next."""
        rest = iter(items)
        while True:
            with self.waiting():
                found = list(islice(rest, 1))
            if not found:
                return
            yield found[0]

    def at_first(self, items: Iterable[Awaited]) -> Iterator[Awaited]:
        """As `each`, for the first item only: the rest come too fast to be watched one by one."""
        rest = iter(items)
        return chain(islice(self.each(rest), 1), rest)


def watched(title: str, timeout: float | None) -> AbstractContextManager[Deadline]:
    return Watch(title, timeout).waiting()
