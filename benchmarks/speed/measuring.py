"""Times one job: here, or in a process of its own, to cap it and read its memory."""

import multiprocessing
import re
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

_REPEAT_FOR_SECONDS = 2.0


class DisagreementError(Exception):
    """Two contestants gave different answers."""


def require_same(what: str, *answers: object) -> None:
    """Contestants that were capped or skipped give None, and have no say."""
    given = [answer for answer in answers if answer is not None]
    if any(answer != given[0] for answer in given):
        raise DisagreementError(f"The contestants disagree on {what}.")


@dataclass(frozen=True)
class Timing:
    """`seconds` is None for a run that was capped or skipped, and `remark` then says which."""

    seconds: float | None
    answer: Any = None
    megabytes: float | None = None
    remark: str = ""
    runs: Sequence[float] = ()
    """The seconds of each run, of which `seconds` is the least."""

    def of_first(self, count: int) -> "Timing":
        return Timing(min(self.runs[:count])) if self.runs else self

    def __str__(self) -> str:
        if self.seconds is None:
            return self.remark
        seconds = float(f"{self.seconds:.3g}")
        return f"{seconds:g} s" if seconds >= 1 else f"{seconds * 1000:g} ms"


def cpu_timing(job: Callable[[], Any], repeats: int = 1) -> Timing:
    """The least processor time of a few runs in this process."""
    seconds = []
    for _ in range(repeats):
        answer, start = None, time.process_time()
        answer = job()
        seconds.append(time.process_time() - start)
    return Timing(min(seconds), answer, runs=seconds)


@dataclass(frozen=True)
class Stopwatch:
    cap: float
    repeats: int

    def __call__(self, job: Callable[[], Any], answer: Callable[[], Any] | None = None) -> Timing:
        """The best of a few runs. The job's value is the answer, unless `answer` works one out.

        Memory is the growth of the peak resident size during the first run.
        """
        context = multiprocessing.get_context("fork")
        receiver, sender = context.Pipe(duplex=False)
        process = context.Process(target=self._run, args=(job, answer, sender))
        process.start()
        sender.close()
        try:
            if not receiver.poll(self.cap):
                return Timing(None, remark=f"over {self.cap:g} s")
            receiver.recv()
            timing: Timing = receiver.recv()
            return timing
        finally:
            process.kill()
            process.join()

    def _run(
        self, job: Callable[[], Any], answer: Callable[[], Any] | None, sender: Connection
    ) -> None:
        before = _megabytes("VmRSS")
        start = time.perf_counter()
        value = job()
        seconds = [time.perf_counter() - start]
        peak = _megabytes("VmHWM")
        sender.send("within the cap")
        while len(seconds) < self.repeats and sum(seconds) < _REPEAT_FOR_SECONDS:
            start = time.perf_counter()
            job()
            seconds.append(time.perf_counter() - start)
        growth = None if before is None or peak is None else peak - before
        sender.send(Timing(min(seconds), answer() if answer else value, growth))


def _megabytes(field: str) -> float | None:
    """A memory figure of this process, on Linux."""
    status = Path("/proc/self/status")
    found = re.search(rf"{field}:\s*(\d+)", status.read_text()) if status.exists() else None
    return int(found[1]) / 1024 if found else None
