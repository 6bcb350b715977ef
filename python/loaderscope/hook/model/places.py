"""Traces the model's inputs to a batch by their memory, also through a copy to a GPU."""

from __future__ import annotations

import ctypes
import itertools
import sys
import time
from collections.abc import Iterator
from typing import Any, NamedTuple

from .. import log
from ..inspection.arrays import as_array, of_tensor
from ..inspection.objects import PLAIN_KINDS, parts
from ..retention.retained_batches import Memory
from ..retention.search import owner_of, storage_on_gpu

_MAX_PARTS = 16
_MAX_DEPTH = 4
_TwoTimes = ctypes.c_int64 * 2


class Input(NamedTuple):
    """One of the model's arrays."""

    address: int
    source: int = 0  # The host address that it was copied from, and when.
    copied_ns: int = 0
    earlier_copy_ns: int = 0  # When something was last copied from there before that.


class Place:
    """Where one of a batch's arrays lies. It does not keep that alive."""

    __slots__ = ("_addresses", "_fetched_ns", "_freed_by_ns", "_memory")

    def __init__(self, start: int, size_bytes: int, owner: Any) -> None:
        self._addresses = range(start, start + size_bytes)
        self._memory = Memory(owner)
        self._fetched_ns = time.monotonic_ns()
        self._freed_by_ns = 0

    def note_if_freed(self) -> None:
        """Nothing tells us when the array is freed, so this keeps the time at which it was first found gone."""
        if not self._freed_by_ns and not self._memory.is_alive():
            self._freed_by_ns = time.monotonic_ns()

    def holds(self, one: Input) -> bool:
        """Memory that a batch has given up may be anyone's by now, so only the first copy from it is trusted."""
        if not self._freed_by_ns:
            is_copy = one.source in self._addresses and self._fetched_ns <= one.copied_ns
            return is_copy or one.address in self._addresses
        is_first_copy = one.earlier_copy_ns < self._fetched_ns <= one.copied_ns <= self._freed_by_ns
        return is_first_copy and one.source in self._addresses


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
    return [Place(start, size, owner) for start, size, owner, _ in found if owner is not None]


def inputs_in(arguments: Any) -> list[Input]:
    inputs = []
    for address, _, owner, is_on_gpu in itertools.islice(_arrays_in(arguments, -1), _MAX_PARTS):
        times_ns = _TwoTimes()
        source = log.sink.source_of_copy(owner.data_ptr(), ctypes.addressof(times_ns)) if is_on_gpu else 0
        inputs.append(Input(address, source, times_ns[0], times_ns[1]))
    return inputs
