"""Notices that delivered batches stay alive, and says which of the program's references keep them so."""

from __future__ import annotations

import sys
import threading
import weakref
from collections.abc import Iterator
from typing import Any, NamedTuple

from .. import events
from ..batches.layouts import describe_object
from ..faults import RETENTION
from ..inspection.arrays import as_array, is_numpy_array, of_array
from ..inspection.objects import PLAIN, parts
from . import chains
from .references import Step
from .search import FIRST_BUDGET, MAX_BUDGET, find, key_of, owner_of

_LEAST_KEPT_BATCHES = 10
_BATCHES_IN_USE = 2  # The loop's variables still hold these, which says nothing of what will keep them.
_MAX_WATCHED_BATCHES = 4096
_MAX_PARTS = 16
_MAX_DEPTH = 4
_OLDEST_EXPLAINED = 96
_NEWEST_EXPLAINED = 32


class Memory:
    """Refers weakly to a storage, or to an array that owns its values."""

    __slots__ = ("_array", "_storage", "is_reused", "key")

    def __init__(self, owner: Any) -> None:
        self.key = key_of(owner)
        self.is_reused = False  # A later batch lay in it too.
        self._array = weakref.ref(owner) if is_numpy_array(owner) else None
        self._storage = None if self._array else sys.modules["torch.multiprocessing.reductions"].StorageWeakRef(owner)

    def is_alive(self) -> bool:
        return not self._storage.expired() if self._storage else self._array is not None and self._array() is not None


class _Batch(NamedTuple):
    id: int
    delivery: int
    memories: list[Memory]


def _owners_in(value: Any, depth: int = 0) -> Iterator[Any]:
    if type(value) not in (list, tuple, dict) and (owner := owner_of(value)) is not None:
        yield owner
    elif depth < _MAX_DEPTH:
        for _, part in parts(value, _MAX_PARTS):
            if type(part) not in PLAIN:
                yield from _owners_in(part, depth + 1)


def _show(drawing: chains.ChainWriter, step: Step, owner: Any, batch: int = 0) -> list[int]:
    """Draws the chain, and links it to the block of `owner`'s memory."""
    if is_numpy_array(owner):
        address, size = of_array(owner, "__array_interface__")["data"][0], of_array(owner, "nbytes")
    else:
        address, size = owner.data_ptr(), owner.nbytes()
    array = as_array(step.value)
    objects, _ = drawing.add(step, events.Role.VIEW if array and array.size_bytes < size else events.Role.TENSOR, batch)
    if array:
        describe_object(objects[-1], array)
    chains.link(objects[-1], address << 1 | 1)  # See core/base/wire/log.h.
    return objects


class _Watch:
    def __init__(self) -> None:
        self._batches: list[_Batch] = []  # Oldest first.
        self._by_key: dict[int, Memory] = {}
        self._deliveries = 0
        self._sweep_at = _LEAST_KEPT_BATCHES + _BATCHES_IN_USE
        self._most_at_a_search = 0
        self._deliveries_at_last_search = 0
        self._oldest_at_last_search = 0
        self._budget = FIRST_BUDGET
        self._chains = chains.Chains()
        self._passing: list[Memory] = []  # Whose chains are true only until the loop goes on.

    def add(self, batch: int, data: Any) -> None:
        if self._chains.objects:
            for memory in [*self._passing, *(shown for shown in self._chains.objects if not shown.is_alive())]:
                self._chains.take_back(memory)
            self._passing = []
        self._deliveries += 1
        memories: list[Memory] = []
        for owner in _owners_in(data):
            known = self._by_key.get(key_of(owner))
            if known and known.is_alive():
                known.is_reused |= known not in memories
            elif len(memories) < _MAX_PARTS:
                memories.append(memory := Memory(owner))
                self._by_key[memory.key] = memory
        if memories:
            self._batches.append(_Batch(batch, self._deliveries, memories))
        if len(self._batches) >= self._sweep_at:
            self._sweep()
            if self._is_search_due():
                self._most_at_a_search = max(self._most_at_a_search, len(self._batches))
                self._deliveries_at_last_search = self._deliveries
                self._oldest_at_last_search = self._batches[0].id
                self._explain([batch for batch in self._batches if not self._is_in_use(batch)])

    def batch_among(self, values: list[Any]) -> int:
        found = {self._by_key.get(key_of(owner)) for value in values for owner in _owners_in(value)}
        own = {memory for memory in found if memory and memory.is_alive() and not memory.is_reused}
        batches = [batch.id for batch in self._batches if own.intersection(batch.memories)]
        return batches[0] if len(batches) == 1 else 0

    def explain_all(self) -> None:
        self._sweep()
        self._explain(self._batches)

    def _is_in_use(self, batch: _Batch) -> bool:
        return batch.delivery > self._deliveries - _BATCHES_IN_USE

    def _sweep(self) -> None:
        for batch in self._batches:
            batch.memories[:] = [memory for memory in batch.memories if memory.is_alive()]
        alive = [batch for batch in self._batches if batch.memories]
        del alive[_MAX_WATCHED_BATCHES // 2 : -_MAX_WATCHED_BATCHES // 2]
        self._batches = alive
        self._by_key = {memory.key: memory for batch in alive for memory in batch.memories}
        self._sweep_at = max(_LEAST_KEPT_BATCHES + _BATCHES_IN_USE, len(alive) + len(alive) // 4 + 1)

    def _is_search_due(self) -> bool:
        """Either way something has doubled, so the number of searches is logarithmic in the run's length."""
        if len(self._batches) < _LEAST_KEPT_BATCHES + _BATCHES_IN_USE:
            return False
        is_outdated = self._batches[0].id != self._oldest_at_last_search
        return len(self._batches) >= 2 * self._most_at_a_search or (
            is_outdated and self._deliveries >= 2 * self._deliveries_at_last_search
        )

    def _explain(self, batches: list[_Batch]) -> None:
        chosen = batches[:_OLDEST_EXPLAINED] + batches[_OLDEST_EXPLAINED:][-_NEWEST_EXPLAINED:]
        needed = [memory.key for batch in chosen[:1] if not self._is_in_use(batch) for memory in batch.memories]
        keys = [memory.key for batch in chosen for memory in batch.memories]
        with find(keys, needed, self._budget) as steps:
            if any(key not in steps for key in needed):
                self._budget = min(2 * self._budget, MAX_BUDGET)
            self._replace_chains(chosen, steps)

    def _replace_chains(self, batches: list[_Batch], steps: dict[int, Step]) -> None:
        for memory in list(self._chains.objects):
            self._chains.take_back(memory)
        drawing = chains.ChainWriter()
        for batch in batches:
            for memory in batch.memories:
                if step := steps.get(memory.key):
                    self._chains.keep(memory, _show(drawing, step, owner_of(step.value), batch.id))
        self._passing = [memory for batch in batches if self._is_in_use(batch) for memory in batch.memories]


_watch = _Watch()
# Never waited for: a thread that finds it taken goes without, and so does a child that was forked meanwhile.
_lock = threading.Lock()


@RETENTION.guarded
def note_delivery(batch: int, data: Any) -> None:
    if "torch.multiprocessing.reductions" in sys.modules and _lock.acquire(blocking=False):
        try:
            _watch.add(batch, data)
        finally:
            _lock.release()


def batch_among(values: list[Any]) -> int:
    """The delivered batch whose host memory these hold, or 0 unless there is exactly one."""
    return _watch.batch_among(values) if "torch.multiprocessing.reductions" in sys.modules else 0


@RETENTION.guarded
def explain_now() -> None:
    """Records what keeps each batch that is alive. For the loop's own thread, while the program is paused."""
    if "torch.multiprocessing.reductions" in sys.modules and _lock.acquire(blocking=False):
        try:
            _watch.explain_all()
        finally:
            _lock.release()
