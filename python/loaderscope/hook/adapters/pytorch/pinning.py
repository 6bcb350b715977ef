"""Times the copying of each batch to pinned memory."""

from __future__ import annotations

import threading
import time
from typing import Any

from ... import events, log


class _Pinning(threading.local):
    is_inside = False  # PyTorch's function calls itself for each part of a batch.


_pinning = _Pinning()
# By the id of the pinned batch, since the pinning thread does not know which of the recording's batches that is.
_durations_ns: dict[int, int] = {}
_MAX_UNDELIVERED = 4096


def pin(original: Any, /, *arguments: Any, **options: Any) -> Any:
    if _pinning.is_inside:
        return original(*arguments, **options)
    _pinning.is_inside, began_ns = True, time.monotonic_ns()
    try:
        pinned = original(*arguments, **options)
    finally:
        _pinning.is_inside = False
    if len(_durations_ns) >= _MAX_UNDELIVERED:
        _durations_ns.clear()
    _durations_ns[id(pinned)] = time.monotonic_ns() - began_ns
    return pinned


def note_delivery(batch: int, pinned: Any) -> None:
    if duration_ns := _durations_ns.pop(id(pinned), 0):
        log.sink.write(events.batch_pinned(batch=batch, duration_ns=duration_ns))
