"""Traces the model's inputs to a batch by their memory, also through a copy to a GPU."""

from __future__ import annotations

import ctypes
import itertools
import sys
from collections.abc import Iterator
from typing import Any, NamedTuple

from .. import log
from ..inspection.arrays import as_array, of_tensor
from ..inspection.objects import PLAIN_KINDS, parts
from ..retention.retained_batches import Memory
from ..retention.search import owner_of, storage_on_gpu

_MAX_PARTS = 16
_MAX_DEPTH = 4


class Place(NamedTuple):
    """Where one of a batch's arrays lies. It does not keep that alive."""

    start: int
    end: int
    memory: Memory


class Input(NamedTuple):
    """One of the model's arrays."""

    address: int
    source: int = 0  # The host address that it was copied from, and when.
    copied_ns: int = 0

    def is_from(self, places: list[Place], fetched_ns: int) -> bool:
        """Memory that a batch has given up may be anyone's by now."""
        return any(
            (start <= self.address < end and memory.is_alive())
            or (start <= self.source < end and fetched_ns <= self.copied_ns)
            for start, end, memory in places
        )


def _arrays_in(value: Any, depth: int = 0) -> Iterator[tuple[int, int, Any, bool]]:
    """The address, size and owner of each, and whether it is on a GPU."""
    if array := as_array(value):
        if array.address:
            yield array.address, array.size_bytes, owner_of(value), False
        elif (storage := storage_on_gpu(value)) is not None:
            with sys.modules["torch"]._C.DisableTorchFunction():
                offset_bytes = of_tensor(value, "storage_offset")() * array.item_bytes
            yield storage.data_ptr() + offset_bytes, array.size_bytes, storage, True
    elif depth < _MAX_DEPTH:
        for _, part in parts(value, _MAX_PARTS):
            if type(part) not in PLAIN_KINDS:
                yield from _arrays_in(part, depth + 1)


def places_of(batch: Any) -> list[Place]:
    found = itertools.islice(_arrays_in(batch), _MAX_PARTS)
    return [Place(start, start + size, Memory(owner)) for start, size, owner, _ in found if owner is not None]


def inputs_in(arguments: Any) -> list[Input]:
    inputs = []
    for address, _, owner, is_on_gpu in itertools.islice(_arrays_in(arguments, -1), _MAX_PARTS):
        copied_ns = ctypes.c_int64()
        source = log.sink.source_of_copy(owner.data_ptr(), ctypes.addressof(copied_ns)) if is_on_gpu else 0
        inputs.append(Input(address, source, copied_ns.value))
    return inputs
