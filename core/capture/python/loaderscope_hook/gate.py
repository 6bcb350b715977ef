"""Holds the training loop while a window asks for that. See core/wire/gate.h."""

from __future__ import annotations

from ctypes import c_bool, c_int64, c_uint32, c_uint64
from time import sleep

from . import keepers, log, ranks

_PAUSE_BEGAN = 7
_PAUSE_ENDED = 8
_POLL_SECONDS = 0.005

add_loader = log.native("gate_add_loader", None, c_uint64, c_uint32)
arrive = log.native("gate_arrive", c_bool, c_uint64, c_uint64, c_int64)
_holds = log.native("gate_holds", c_bool)
_note_ranks = log.native("gate_note_ranks", None, c_uint64, c_uint64)


def wait() -> None:
    """Sleeps in Python, so that the program's other threads and its signal handlers still run."""
    if timeout_seconds := ranks.collective_timeout_seconds():
        _note_ranks(ranks.rank_and_world_size()[1], int(timeout_seconds * 1e9))
    log.write_here(_PAUSE_BEGAN)
    try:
        keepers.explain_now()
        while _holds():
            sleep(_POLL_SECONDS)
    finally:
        log.write(_PAUSE_ENDED)
