"""Holds the training loop while a window asks for that. See core/base/wire/pause_control.h."""

from __future__ import annotations

from time import sleep

from .. import events, log
from ..census import taking as census
from ..retention import retained_batches
from . import ranks

_POLL_SECONDS = 0.005
# The search takes long in a large program. Before this the window has drawn the batch, for which it needs the cores,
# and a pause on the way to the next optimizer step is over.
_POLLS_BEFORE_SEARCH = 50


def wait() -> None:
    """Sleeps in Python, so that the program's other threads and its signal handlers still run."""
    if timeout_seconds := ranks.collective_timeout_seconds():
        log.sink.set_collective_timeout(ranks.rank_and_world_size()[1], int(timeout_seconds * 1e9))
    log.sink.write_here(events.pause_began())
    try:
        polls = 0
        while log.sink.is_paused():
            if polls == _POLLS_BEFORE_SEARCH:
                retained_batches.explain_now()
                census.note_pause()
            polls += 1
            sleep(_POLL_SECONDS)
    finally:
        log.sink.write(events.pause_ended())
