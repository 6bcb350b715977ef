"""Stands between PyTorch's fetchers and the dataset. The program's own code never sees these objects."""

from __future__ import annotations

import functools
import operator
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

from . import log
from .arrays import as_array
from .hashes import hash_bytes
from .loading import COLLATE, READ, Loading, Name
from .log import UNKNOWN
from .objects import function_of
from .patching import hide_hook_from

_MAX_KEY = 200
_MAX_INDEX = 1 << 62


class Share(NamedTuple):
    """What a fetcher is told about its epoch."""

    loader: int
    epoch: int
    first_batch: int  # The ids of the others follow, by their position in the epoch.
    first_number: int
    workers: int
    hashes_content: bool


def batch_at(first_batch: int, position: int) -> int:
    return first_batch + 2 * position


def _as_index(key: Any) -> int | None:
    try:
        index = operator.index(key)
    except TypeError:
        return None
    return index if 0 <= index < _MAX_INDEX else None


@log.guarded
def _as_keys(key: Any) -> list[Any] | None:
    """Where a sampler gives a whole batch's indices as one key."""
    if type(key) in (list, range):
        return list(key)
    array = as_array(key)
    return key.tolist() if array and len(array.shape) == 1 else None


def _look_through_subsets(dataset: Any) -> tuple[Any, list[Any]]:
    """The dataset beneath, and the indices of each Subset on the way there."""
    subset = sys.modules["torch.utils.data.dataset"].Subset
    tables = []
    while isinstance(dataset, subset) and all(
        getattr(type(dataset), name, None) is getattr(subset, name, None) for name in ("__getitem__", "__getitems__")
    ):
        tables.append(dataset.indices)
        dataset = dataset.dataset
    return dataset, tables


class _OneByOne:
    """Has a Subset load batches of one, so that each sample is timed and a traceback stays as it would be."""

    def __init__(self, subset: Any) -> None:
        self._subset = subset

    def __getitem__(self, key: Any) -> Any:
        return self._subset.__getitems__([key])[0]


class _Source:
    def __init__(self, loading: Loading, worker: int, workers: int) -> None:
        self.asked_for: list[int] = []
        self._loading = loading
        self._turn = worker - workers
        self._workers = workers

    def _next_turn(self) -> int:
        self._turn += self._workers
        return self._turn


class _Indexed(_Source):
    def __init__(self, dataset: Any, is_batched: bool, *source: Any) -> None:
        super().__init__(*source)
        self._dataset = dataset
        self._is_batched = is_batched
        beneath, self._tables = _look_through_subsets(dataset)
        self._loads_many = bool(getattr(beneath, "__getitems__", None))
        if is_batched and not self._loads_many and getattr(dataset, "__getitems__", None):
            self._dataset = _OneByOne(dataset)
        self._loading.locate(READ, function_of(beneath, "__getitems__" if self._loads_many else "__getitem__"))

    @property
    def __getitems__(self) -> Callable[[Any], Any] | None:
        if type(self._dataset) is _OneByOne:
            return lambda keys: [self[key] for key in keys]
        return self._load_batch if self._loads_many else None

    def _name(self, key: Any) -> Name:
        asked = index = _as_index(key)
        try:
            for table in self._tables if index is not None else ():
                index = _as_index(table[index])
        except (IndexError, TypeError):  # The Subset is about to say so.
            index = None
        if asked is not None:
            return Name(asked) if index is None or not self._tables else Name(index, asked)
        text = log.utf8(key if type(key) is str else repr(key))
        return Name(self._next_turn(), hash_bytes(text), text[:_MAX_KEY].decode(errors="ignore").encode())

    @log.guarded
    def _names(self, keys: Any) -> list[Name]:
        return [self._name(key) for key in keys]

    def __getitem__(self, key: Any) -> Any:
        sample, asked, text = key, UNKNOWN, None
        if type(key) is not int or self._tables or not 0 <= key < _MAX_INDEX:
            if not self._is_batched and (keys := _as_keys(key)) is not None:
                return self._load_together(self._dataset.__getitem__, key, keys)
            sample, asked, text = (self._names([key]) or [Name(0)])[0]
        self.asked_for.append(sample)
        log.stage(READ, sample)
        try:
            value = self._dataset[key]
        except BaseException as error:
            self._loading.note_failure(error, [Name(sample, asked, text)])
            raise
        self._loading.note_sample(sample, asked, text, value)
        return value

    def _load_batch(self, keys: Any) -> Any:
        # An iterator of keys can be read only once.
        return self._load_together(self._dataset.__getitems__, keys, keys if hasattr(keys, "__len__") else [])

    def _load_together(self, load: Callable[[Any], Any], argument: Any, keys: Any) -> Any:
        names = self._names(keys) or []
        self.asked_for += [name.sample for name in names]
        log.stage(READ, UNKNOWN)
        try:
            values = load(argument)
        except BaseException as error:
            self._loading.note_failure(error, names)
            raise
        self._loading.note_samples(names, values)
        return values


class _Streamed(_Source):
    def __init__(self, dataset: Any, stream: Any, *source: Any) -> None:
        super().__init__(*source)
        self._stream = self._loading.generators.stream = stream
        self._loading.locate(READ, function_of(stream, "__next__") or function_of(dataset, "__iter__"))

    def __next__(self) -> Any:
        sample = self._next_turn()
        log.stage(READ, sample)
        try:
            value = next(self._stream)
        except StopIteration:
            raise
        except BaseException as error:
            self._loading.note_failure(error, [Name(sample)])
            raise
        self.asked_for.append(sample)
        self._loading.note_sample(sample, UNKNOWN, None, value)
        return value


class RecordedFetcher:
    def __init__(self, fetcher: Any, share: Share) -> None:
        data = sys.modules["torch.utils.data"]
        self._fetcher = fetcher
        self._share = share
        self.position = -1  # In the epoch, of the last batch fetched.
        may_pad = fetcher.auto_collation and fetcher.collate_fn is not data.default_collate
        worker = data.get_worker_info().id if share.workers else None
        roots = {"dataset": fetcher.dataset, "collate_fn": fetcher.collate_fn}
        self._loading = loading = Loading(share.loader, share.epoch, worker, share.hashes_content, roots)
        loading.locate(COLLATE, fetcher.collate_fn)

        source = loading, worker or 0, max(share.workers, 1)
        self._source: _Source
        if hasattr(fetcher, "dataset_iter"):
            self._source = fetcher.dataset_iter = _Streamed(fetcher.dataset, fetcher.dataset_iter, *source)
        else:
            self._source = fetcher.dataset = _Indexed(fetcher.dataset, fetcher.auto_collation, *source)
        asked_for = self._source.asked_for if fetcher.auto_collation else ()
        fetcher.collate_fn = functools.partial(loading.collate, fetcher.collate_fn, asked_for, may_pad)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._fetcher, name)

    @log.guarded
    def _begin(self, caller: Any) -> None:
        # Only PyTorch's worker loop knows which of the epoch's batches it was given.
        self.position = caller.f_locals["idx"] if self._share.workers else self.position + 1
        share = self._share
        self._loading.begin_batch(batch_at(share.first_batch, self.position), share.first_number + self.position)

    def fetch(self, keys: Any) -> Any:
        self._source.asked_for.clear()
        self._begin(sys._getframe(1))
        try:
            batch = self._fetcher.fetch(keys)
        except BaseException as error:
            self._loading.end_batch(False)
            hide_hook_from(error)
            raise
        self._loading.end_batch(True)
        return batch
