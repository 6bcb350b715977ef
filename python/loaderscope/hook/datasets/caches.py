"""Notices a container of the dataset that fills in a worker which ends with the epoch."""

from __future__ import annotations

import functools
from typing import Any

from .. import events, log
from ..inspection.objects import attributes, function_behind, is_a
from ..inspection.reachable import nearby
from .loading_code import LoadingCode, names_in

_LEAST_SAMPLES = 24
_LEAST_SLOTS = 64
_MAX_SLOTS = 1 << 20
_LEAST_LRU_SIZE = 1024
_LRU_CACHE = type(functools.lru_cache(len))


def _items_in(value: Any) -> int | None:
    """None for what is no cache."""
    if is_a(value, dict):
        return dict.__len__(value)
    if type(value) is _LRU_CACHE:
        counts = value.cache_info()
        # A small one is meant to serve only the samples that come close together.
        return counts.currsize if (counts.maxsize or _LEAST_LRU_SIZE) >= _LEAST_LRU_SIZE else None
    is_slots = type(value) is list and _LEAST_SLOTS <= len(value) <= _MAX_SLOTS
    return (
        sum(item is not None for item in value)
        if is_slots and any(one is None for one in value[:_LEAST_SLOTS])
        else None
    )


class CacheWatch:
    """It looks after the first batch, by when a dataset has made its containers, and once more a little later."""

    def __init__(self, loader: int, epoch: int, dataset: Any) -> None:
        self.loader_id = loader
        self.is_done = False
        self._epoch = epoch
        self._dataset = dataset
        self._containers: list[tuple[str, Any, int]] | None = None
        self._samples = 0

    def note_batch(self, samples: int) -> None:
        if self._containers is None:
            found = ((path, value, _items_in(value)) for path, value in nearby("dataset", self._dataset))
            self._containers = [(path, value, items) for path, value, items in found if items is not None]
            return
        self._samples += samples
        self.is_done = self._samples >= _LEAST_SAMPLES
        for path, container, before in self._containers if self.is_done else ():
            if 2 * (added := (_items_in(container) or 0) - before) >= self._samples:
                return self._report(path, container, added)

    def _report(self, path: str, container: Any, added: int) -> None:
        place = LoadingCode({"dataset": self._dataset}).store_into(names_in(path)[-1])
        if type(container) is _LRU_CACHE and (function := function_behind(attributes(container).get("__wrapped__"))):
            place = function.__code__.co_filename, function.__qualname__, function.__code__.co_firstlineno
        filled = events.cache_filled(
            loader=self.loader_id, epoch=self._epoch, path=path, items=added, samples=self._samples
        )
        log.sink.write_at(filled, [place] if place else [])
