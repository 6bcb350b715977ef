"""Notices writes into what a dataset keeps of its samples.

A cache is written to once. Only a sample that changes again, starting from what the first change left, has drifted.
"""

from __future__ import annotations

from typing import Any, NamedTuple

from .. import events, log, native
from ..inspection.arrays import as_array
from ..inspection.hashes import LEAST_TELLING_BYTES, hash_values
from ..inspection.reachable import nearby

_WATCHED_SAMPLES = 16
_MAX_STORES = 8
_LEAST_ITEMS = 8

_States = list[tuple[int, int]]  # For each store, the identity and the hash of its item.

# By loader and sample: the path of each store that has changed, and what that was left with.
_changes: dict[int, dict[int, dict[str, tuple[int, int]]]] = {}


def _state_in(store: Any, index: int) -> tuple[int, int]:
    if type(store) is dict or type(store) is list:
        item = store.get(index) if type(store) is dict else store[index] if index < len(store) else None
        return id(item), hash_values(item)
    array = as_array(store)
    if not array or not array.address or index >= array.shape[0]:
        return 0, 0
    row = array.row(index)
    return row.address, native.library.hash(*row.runs()) if row.size_bytes >= LEAST_TELLING_BYTES else 0


def _may_hold_samples(value: Any) -> bool:
    if type(value) is dict:
        return not value or type(next(iter(value))) is int
    if type(value) is list:
        return len(value) >= _LEAST_ITEMS
    array = as_array(value)
    return array is not None and len(array.shape) > 1 and array.shape[0] >= _LEAST_ITEMS


class _Visit(NamedTuple):
    sample: int
    states: _States


class DriftWatch:
    """For one epoch, in a process that keeps the dataset for the next. It follows the first samples of the first."""

    def __init__(self, loader: int, is_handed_out: bool, dataset: Any) -> None:
        """`is_handed_out` if the program's own collator or its loop gets the dataset's samples themselves."""
        self.loader_id = loader
        self._watched = _changes.setdefault(loader, {})
        found = [(path, value) for path, value in nearby("dataset", dataset) if _may_hold_samples(value)]
        # A transform that is a module has a dozen empty dicts.
        self._stores = sorted(found, key=lambda store: type(store[1]) is dict and not store[1])[:_MAX_STORES]
        self._handed_out: list[_Visit] | None = [] if is_handed_out else None

    def wants(self, sample: int) -> bool:
        return sample in self._watched or len(self._watched) < _WATCHED_SAMPLES

    def wants_any(self, samples: list[int]) -> bool:
        return len(self._watched) < _WATCHED_SAMPLES or not self._watched.keys().isdisjoint(samples)

    def begin(self, sample: int) -> _Visit:
        self._watched.setdefault(sample, {})
        return _Visit(sample, [_state_in(store, sample) for _, store in self._stores])

    def end(self, visit: _Visit) -> None:
        loaded = self._compare(visit, True)
        if self._handed_out is not None:
            self._handed_out.append(loaded)

    def note_next_batch(self) -> None:
        while self._handed_out:
            self._compare(self._handed_out.pop(), False)

    def _compare(self, visit: _Visit, is_in_loading: bool) -> _Visit:
        now = self.begin(visit.sample)
        changes = self._watched[visit.sample]
        for (path, _), before, after in zip(self._stores, visit.states, now.states):
            if before[0] != after[0] or before[1] in (0, after[1]):
                continue
            if changes.get(f"{path} {is_in_loading}") == before:
                drifted = events.sample_drifted(
                    loader=self.loader_id, sample=visit.sample, path=path, is_in_loading=is_in_loading
                )
                log.sink.write(drifted)
            changes[f"{path} {is_in_loading}"] = after
        return now
