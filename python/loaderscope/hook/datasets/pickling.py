"""Says how much of a dataset is pickled for a worker that is not forked."""

from __future__ import annotations

from typing import Any

from .. import events, log
from ..inspection.arrays import is_numpy_array, of_array
from ..inspection.objects import type_name
from ..inspection.reachable import Walk

_LEAST_EXPLAINED_BYTES = 16 << 20
_BYTES_PER_ITEM = 64  # A guess, which only picks the largest part.


def _pickled_bytes(value: Any) -> int:
    """A tensor goes by shared memory."""
    if is_numpy_array(value):
        return of_array(value, "nbytes")
    if type(value) in (bytes, bytearray, str):
        return len(value)
    return len(value) * _BYTES_PER_ITEM if type(value) in (list, tuple, dict, set) else 0


def report(loader: int, size_bytes: int, dataset: Any) -> None:
    path = kind = ""
    if size_bytes >= _LEAST_EXPLAINED_BYTES:
        where, largest = max(Walk({"dataset": dataset}), key=lambda found: _pickled_bytes(found[1]))
        if _pickled_bytes(largest) >= size_bytes // 16:
            path, kind = where, type_name(largest)
    log.sink.write(events.dataset_pickled(loader=loader, bytes=size_bytes, path=path, type=kind))
