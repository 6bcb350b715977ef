"""Times the copying of each batch to pinned memory."""

from __future__ import annotations

import threading
import time
from typing import Any

from ... import events, log


class _Pinning(threading.local):
    is_inside = False  # PyTorch's function calls itself for each part of a batch.


_pinning = _Pinning()


def pin(original: Any, /, *arguments: Any, **options: Any) -> Any:
    if _pinning.is_inside:
        return original(*arguments, **options)
    _pinning.is_inside, began_ns = True, time.monotonic_ns()
    try:
        pinned = original(*arguments, **options)
    finally:
        _pinning.is_inside = False
    log.sink.write(events.batch_pinned(duration_ns=time.monotonic_ns() - began_ns))
    return pinned
