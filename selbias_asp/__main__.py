"""The command as a process of its own, which spends no time on tidying memory."""

import atexit
import gc
import os


def run() -> None:
    # Most objects here are modules' own and last to the end, so garbage is seldom looked for.
    gc.set_threshold(100_000)
    statuses: list[int] = []
    # The first handler runs last, and ends the process before Python frees every object.
    atexit.register(lambda: statuses and os._exit(statuses[0]))
    from .cli import main

    try:
        main()
    except SystemExit as end:
        # The command has flushed its output by now.
        if isinstance(end.code, int):
            statuses.append(end.code)
        raise


if __name__ == "__main__":
    run()
