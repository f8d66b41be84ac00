"""Lets several processes compile at once on one card, while only one is timed."""

import contextlib
import fcntl
import signal
from collections.abc import Iterator
from pathlib import Path


@contextlib.contextmanager
def turn(folder: Path | None, patience: int, alone: bool) -> Iterator[None]:
    """Shares the card with the processes that name the same `folder`, if any.

    A turn that takes more than `patience` seconds ends its process.
    """
    if folder is None:
        yield
        return
    with (folder / "queue").open("w") as queue, (folder / "card").open("w") as card:
        # No new turn at compiling starts while a process waits to be timed.
        fcntl.flock(queue, fcntl.LOCK_SH if alone else fcntl.LOCK_EX)
        if not alone:
            fcntl.flock(queue, fcntl.LOCK_UN)
        fcntl.flock(card, fcntl.LOCK_EX if alone else fcntl.LOCK_SH)
        signal.alarm(patience)
        try:
            yield
        finally:
            signal.alarm(0)
