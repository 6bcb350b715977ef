"""Stands between one of PyTorch's fetchers and its dataset. The program's own code never sees these objects."""

from __future__ import annotations

import functools
import itertools
import operator
import sys
from collections import deque
from collections.abc import Callable
from typing import Any

from ... import log
from ...batches import contents
from ...batches.fields import Fields
from ...datasets.drift import DriftWatch
from ...faults import CONTENTS, DATASETS, SAMPLES
from ...inspection.objects import ABSENT, attributes, class_member, function_of
from ...loaders.keys import MAX_INDEX, Name, as_index, as_keys, name_by_key, nameless
from ...loaders.loading import READ, Loading
from ...sink import UNKNOWN

_MAX_CHANNELS = 4
_SUBSET_MEMBERS = ("__getitem__", "__getitems__", "__getattribute__", "dataset", "indices")


def _subset_class() -> Any:
    return sys.modules["torch.utils.data.dataset"].Subset


def _is_plain_subset(dataset: Any) -> bool:
    kind, subset = type(dataset), _subset_class()
    return kind is subset or all(class_member(kind, name) is class_member(subset, name) for name in _SUBSET_MEMBERS)


def _are_indices(keys: Any) -> bool:
    return type(keys) is list and set(map(type, keys)) == {int} and min(keys) >= 0 and max(keys) < MAX_INDEX


class Source:
    def __init__(self, loading: Loading, worker: int, workers: int) -> None:
        self.asked_for: list[int] = []
        self.loader_id = loading.loader_id
        self._loading = loading
        self._turn = worker - workers
        self._workers = workers

    def end_routine(self, values: Any, error: BaseException | None = None) -> None: ...

    def _next_turn(self) -> int:
        self._turn += self._workers
        return self._turn


class _Indices:
    """Stands for those of the outermost Subset, to learn what its sampler asked for."""

    def __init__(self, indices: Any, source: Indexed) -> None:
        self._indices = indices
        self._source = source

    def __getitem__(self, key: Any) -> Any:
        self._source.outer_keys.append(key)
        try:
            return self._indices[key]
        except BaseException as error:
            self._source.note_bad_key(error, key)
            raise


class _Routine:
    """Loads a batch whose samples need only be timed.

    No Python of the hook's runs for each sample. A picture empties the caches, after which every line is slow.
    """

    __slots__ = ("__getitem__", "_source")

    def __init__(self, source: Indexed, load: Callable[[int], Any]) -> None:
        self._source = source
        self.__getitem__ = load

    @property
    def __getitems__(self) -> Any:
        if load := self._source.__getitems__:
            self._source.routine_keys = None
        return load


class Indexed(Source):
    """It asks of the dataset exactly what it is asked."""

    def __init__(
        self, loading: Loading, worker: int, workers: int, make_drift_watch: Callable[[Any], DriftWatch] | None
    ) -> None:
        super().__init__(loading, worker, workers)
        self.outer_keys: deque[Any] = deque()  # Those that a Subset has looked up, and is yet to load.
        self._dataset: Any = ABSENT
        self.routine_keys: list[int] | None = None  # Until all are loaded.
        self._is_batched = True
        self._make_drift_watch = make_drift_watch
        self._drift: DriftWatch | None = None

    def stand_for(self, dataset: Any, is_batched: bool, keys: Any) -> Any:
        """For one batch. Each Subset on the way is copied, so that its own code leads to this object."""
        self.outer_keys.clear()
        self._is_batched = is_batched
        all_indices = []
        while dataset is not self._dataset and _is_plain_subset(dataset):
            all_indices.append(attributes(dataset)["indices"])
            dataset = attributes(dataset)["dataset"]
        if dataset is not self._dataset:
            self._dataset = dataset
            loads_many = function_of(dataset, "__getitems__") if is_batched else None
            self._loading.locate(READ, loads_many or function_of(dataset, "__getitem__"), dataset)
            if self._make_drift_watch:
                self._drift = DATASETS.run(self.loader_id, self._make_drift_watch, dataset)
        if self._drift:
            DATASETS.run(self.loader_id, self._drift.note_next_batch)
        is_routine = is_batched and not all_indices and self._loading.is_routine and _are_indices(keys)
        if is_routine and not (self._drift and self._drift.wants_any(keys)):
            self.routine_keys = keys
            return _Routine(self, functools.partial(log.sink.load_sample, dataset, self.asked_for))
        outer: Any = self
        for indices in reversed(all_indices):
            subset = object.__new__(_subset_class())
            subset.dataset, subset.indices = outer, indices
            outer = subset
        if all_indices:
            outer.indices = _Indices(outer.indices, self)
        return outer

    @SAMPLES.guarded_method
    def end_routine(self, values: Any, error: BaseException | None = None) -> None:
        """Once the batch's samples are loaded, or one has failed."""
        keys, self.routine_keys = self.routine_keys, None
        if keys and error:
            self._loading.note_failure(error, [Name(key) for key in keys[len(self.asked_for) :][:1]])
        elif keys:
            is_loaded = map(operator.is_not, values, itertools.repeat(None))
            self._loading.note_routine(list(itertools.compress(keys, is_loaded)))

    def _name(self, key: Any, outer_key: Any) -> Name:
        index = as_index(key)
        asked = None if outer_key is ABSENT else as_index(outer_key)
        if asked is not None:
            return Name(asked) if index is None else Name(index, asked)
        return name_by_key(self.loader_id, self._next_turn(), key) if index is None else Name(index)

    @SAMPLES.guarded_method
    def _next_name(self, key: Any) -> Name | list[Name]:
        """Several, where a sampler gives a whole batch's indices as one key."""
        if not self._is_batched and (keys := as_keys(key)) is not None:
            return self._names(keys)
        return self._name(key, self.outer_keys.popleft() if self.outer_keys else ABSENT)

    def _names(self, keys: list[Any]) -> list[Name]:
        outer_keys = list(self.outer_keys)
        if len(outer_keys) == 1:
            outer_keys = as_keys(outer_keys[0]) or outer_keys
        return list(map(self._name, keys, outer_keys if len(outer_keys) == len(keys) else [ABSENT] * len(keys)))

    @SAMPLES.guarded_method
    def names_of_batch(self, keys: Any) -> list[Name] | None:
        readable = list(keys) if type(keys) is tuple else as_keys(keys)
        return None if readable is None else self._names(readable)

    @SAMPLES.guarded_method
    def note_bad_key(self, error: BaseException, key: Any) -> None:
        self._loading.note_failure(error, [self._name(key, ABSENT)])

    def __getitem__(self, key: Any) -> Any:
        sample, asked, text = key, UNKNOWN, None
        if type(key) is not int or self.outer_keys or not 0 <= key < MAX_INDEX:
            name = self._next_name(key) or Name(self._next_turn())
            if isinstance(name, list):
                return self.load_together(functools.partial(operator.getitem, self._dataset), key, name)
            sample, asked, text = name
        self.asked_for.append(sample)
        drift = self._drift
        visit = DATASETS.run(self.loader_id, drift.begin, sample) if drift and drift.wants(sample) else None
        self._loading.probing.begin_sample()
        log.sink.begin_stage(READ, sample)
        try:
            value = self._dataset[key]
        except BaseException as error:
            self._loading.note_failure(error, [Name(sample, asked, text)])
            raise
        self._loading.note_sample(sample, asked, text, value)
        if drift and visit:
            DATASETS.run(self.loader_id, drift.end, visit)
        return value

    @property
    def __getitems__(self) -> Any:
        load = self._dataset.__getitems__
        return (lambda keys: self.load_together(load, keys, self.names_of_batch(keys))) if callable(load) else load

    def load_together(self, load: Callable[[Any], Any], keys: Any, names: list[Name] | None) -> Any:
        self._loading.probing.begin_sample(is_whole_batch=True)
        log.sink.begin_stage(READ, UNKNOWN)
        try:
            values = load(keys)
        except BaseException as error:
            self._loading.note_failure(error, names or self._nameless(keys, 1) or [])
            raise
        if names is None:
            names = self._nameless(keys, len(values) if type(values) is list else 1) or []
        self.asked_for += [name.sample for name in names]
        self._loading.note_samples(names, values)
        return values

    @SAMPLES.guarded_method
    def _nameless(self, keys: Any, count: int) -> list[Name]:
        return [nameless(self.loader_id, self._next_turn(), keys) for _ in range(count)]


class Streamed(Source):
    _stream: Any = ABSENT

    _may_be_batches = False

    def stand_for(self, dataset: Any, stream: Any, is_batched: bool) -> Streamed:
        if stream is not self._stream:
            self._may_be_batches = not is_batched
            self._stream = self._loading.generators.stream = stream
            self._loading.locate(READ, function_of(stream, "__next__") or function_of(dataset, "__iter__"), dataset)
        return self

    def __next__(self) -> Any:
        sample = self._next_turn()
        self._loading.probing.begin_sample()
        log.sink.begin_stage(READ, sample)
        try:
            value = next(self._stream)
        except StopIteration:
            raise
        except BaseException as error:
            self._loading.note_failure(error, [Name(sample)])
            raise
        self.asked_for.append(sample)
        if self._may_be_batches and (hashes := CONTENTS.run(self.loader_id, self._hash_rows, value)):
            self._loading.note_rows([sample, *(self._next_turn() for _ in hashes[1:])], hashes)
        else:
            self._may_be_batches = False
            self._loading.note_sample(sample, UNKNOWN, None, value)
        return value

    def _hash_rows(self, value: Any) -> list[int]:
        """Empty unless the stream has made a batch itself. One array with a short first axis is rather a picture."""
        fields = Fields(value, None, keeps_values=True)
        rows = contents.count_rows(fields)
        ranks = [len(array.shape) for array in fields.arrays.values()]
        is_picture = self._turn < self._workers and ranks == [3] and rows <= _MAX_CHANNELS
        return [] if is_picture else contents.hash_rows(fields, rows)

    def names_of_batch(self, keys: Any) -> list[Name]:
        return [Name(self._next_turn()) for _ in (keys if type(keys) is list else [keys])]
