"""Patches torch.utils.data.DataLoader and its iterators."""

from __future__ import annotations

import contextlib
import functools
import sys
import threading
import weakref
from collections import OrderedDict
from collections.abc import Callable
from typing import Any

from . import containers, gpu_keepers, keepers, log, optimizers
from .fetchers import RecordedFetcher, Share, batch_at
from .loading import current
from .log import guarded
from .loop import Epoch, Loader
from .patching import replace_method
from .references import type_name
from .sampling import promise_of, settings_of

_IDS_PER_EPOCH = 1 << 28
_EPOCHS_OF_PERSISTENT_WORKERS = 1 << 16
_MAX_REMEMBERED_LOADERS = 64


class _Lineage:
    """A DataLoader and those that replace it, made by the same call with the same settings."""

    def __init__(self, loader: Loader) -> None:
        self.loader = loader
        self.holder: Callable[[], Any] = lambda: None
        self._dataset: Callable[[], Any] = lambda: None
        self._optimizers = 0

    def starts_afresh(self, dataset: Any) -> bool:
        is_fresh = self._optimizers != optimizers.made
        self._optimizers = optimizers.made
        with contextlib.suppress(TypeError):  # A list has no weak references.
            previous, self._dataset = self._dataset, weakref.ref(dataset)
            is_fresh |= previous() is not dataset
        return is_fresh


class _Pass:
    """What is kept on an iterator."""

    def __init__(self, epoch: Epoch, share: Share, batches: int) -> None:
        self.epoch = epoch
        self.share = share
        self.batches = batches  # Promised, or 0.
        self.last_received = 0
        self.is_waiting = False


class _Carrier(functools.partial):  # type: ignore[type-arg]
    """Calls a collate function, and has an attribute for the fetchers. It unpickles in a Python without the hook."""

    loaderscope: Any

    def __reduce__(self) -> Any:
        # multiprocessing would pickle a plain partial without its attributes.
        return functools.partial, *super().__reduce__()[1:]


class _Starting(threading.local):
    next_pass: _Pass | None = None


_starting = _Starting()
# By id, since a subclass need not be hashable. Attributes would show in the program's copies and pickles.
_made_at: dict[int, tuple[log.Frame, ...]] = {}
_lineage_of: dict[int, _Lineage] = {}
_lineages: OrderedDict[Any, _Lineage] = OrderedDict()


def _forget(key: int) -> None:
    _made_at.pop(key, None)
    _lineage_of.pop(key, None)


@guarded
def _note_creation(loader: Any) -> None:
    _made_at[id(loader)] = log.callers()
    weakref.finalize(loader, _forget, id(loader)).atexit = False


def _lineage(loader: Any) -> _Lineage:
    """A loader is declared when it is first used, by when its rank is known."""
    if known := _lineage_of.get(id(loader)):
        return known
    if id(loader) not in _made_at:  # A copy.
        _note_creation(loader)
    key = settings_of(loader), _made_at[id(loader)]
    lineage = _lineages.get(key)
    if not lineage or lineage.holder() is not None:
        log.write(log.SOURCE_DECLARED, log.text(""), log.text(""), log.number(log.EVIDENCE_GENERATORS))
        lineage = _lineages[key] = _Lineage(Loader(*key))
        if key[0].start_method == "fork":
            containers.note_largest(lineage.loader.id, loader.dataset)
        if len(_lineages) > _MAX_REMEMBERED_LOADERS:
            _lineages.popitem(last=False)
    lineage.holder = weakref.ref(loader)
    _lineage_of[id(loader)] = lineage
    return lineage


def _following(share: Share, batches: int) -> Share:
    """Persistent workers are not told of a new epoch's details, so both sides work them out."""
    first_batch = batch_at(share.first_batch, _IDS_PER_EPOCH)
    return share._replace(epoch=share.epoch + 1, first_batch=first_batch, first_number=share.first_number + batches)


def _pass_of(iterator: Any) -> _Pass | None:
    return getattr(iterator, "_loaderscope", None)


def _undelivered(iterator: Any, running: _Pass) -> list[int]:
    return [batch_at(running.share.first_batch, position) for position in getattr(iterator, "_task_info", ())]


@guarded
def _drop(batches: list[int]) -> None:
    """Only once their workers are done with them."""
    for batch in batches:
        log.write(log.BATCH_CONSUMED, log.number(batch))


@guarded
def _note_start_up(queued_before_ns: int) -> None:
    queued_ns = max(log.queued_ns() - queued_before_ns, 0)
    log.write(log.COUNTER_READ, log.text("start-up-queued-ns"), log.numbers(0, queued_ns))


@guarded
def _begin_pass(loader: Any, previous: _Pass | None) -> _Pass:
    lineage = _lineage(loader)
    if previous:
        previous.epoch.end(False)
    promise = promise_of(loader, lineage.starts_afresh(loader.dataset))
    epoch = Epoch(lineage.loader, promise)
    if previous:
        return _Pass(epoch, _following(previous.share, previous.batches), previous.batches)
    settings = lineage.loader.settings
    first_batch = log.new_ids(_IDS_PER_EPOCH * (_EPOCHS_OF_PERSISTENT_WORKERS if loader.persistent_workers else 1))
    hashes_content = settings.is_stream or lineage.loader.world_size > 1
    workers = int(loader.num_workers)
    share = Share(lineage.loader.id, epoch.number, first_batch, epoch.first_batch_number, workers, hashes_content)
    batches = promise.batches or -(-(promise.samples or 0) // max(settings.batch_size, 1))
    return _Pass(epoch, share, batches)


@guarded
def _attach(iterator: Any, running: _Pass) -> None:
    carrier = _Carrier(iterator._collate_fn)
    carrier.loaderscope = iterator._collate_fn, tuple(running.share), running.batches
    iterator._collate_fn = carrier
    iterator._loaderscope = running


@guarded
def _record_fetcher(fetcher: Any, carrier: Any) -> RecordedFetcher:
    function, fields, batches = carrier.loaderscope
    share = Share(*fields)
    carrier.loaderscope = function, tuple(_following(share, batches)), batches
    if share.workers:
        _note_start_up(0)
    return RecordedFetcher(fetcher, share)


@guarded
def _deliver(iterator: Any, running: _Pass, batch: Any) -> None:
    if running.share.workers:
        position = iterator._rcvd_idx - 1 if getattr(iterator, "_in_order", True) else running.last_received
    else:
        position = iterator._dataset_fetcher.position
    is_copied = bool(running.share.workers or iterator._pin_memory)
    running.epoch.deliver(batch_at(running.share.first_batch, position), position, batch, is_copied, iterator._dataset)
    if gpu_keepers.uses_gpu():
        unpinnable = f"the DataLoader could not pin it inside a batch of type {type_name(batch)}"
        log.write(
            log.BATCH_UNPINNED, log.text(unpinnable if iterator._pin_memory else "its DataLoader has pin_memory=False")
        )
    keepers.note_delivery(batch_at(running.share.first_batch, position), batch)


def _initialise_loader(original: Any, /, self: Any, *arguments: Any, **options: Any) -> None:
    original(self, *arguments, **options)
    _note_creation(self)


def _iterate(original: Any, loader: Any) -> Any:
    kept = getattr(loader, "_iterator", None)
    previous = _pass_of(kept)
    # A loader that runs inside another's dataset is a part of that one's Read stage.
    if current.loading or (kept is not None and not previous):
        return original(loader)
    abandoned = _undelivered(kept, previous) if previous else []
    running = _begin_pass(loader, previous)
    if not running:
        return original(loader)
    if previous and kept is not None:
        kept._loaderscope = running
    else:
        _starting.next_pass = running
    running.epoch.wait()
    queued_ns = log.queued_ns()
    try:
        return original(loader)
    finally:
        _note_start_up(queued_ns)
        _starting.next_pass = None
        running.epoch.stop_waiting()
        _drop(abandoned)


def _initialise_iterator(original: Any, /, self: Any, *arguments: Any, **options: Any) -> None:
    running, _starting.next_pass = _starting.next_pass, None
    original(self, *arguments, **options)
    # Another library's iterator has workers of its own making.
    if running and type(self).__module__ == original.__module__:
        _attach(self, running)


def _create_fetcher(
    original: Any, kind: Any, dataset: Any, auto_collation: Any, collate_fn: Any, drop_last: Any
) -> Any:
    if type(collate_fn) not in (_Carrier, functools.partial) or not hasattr(collate_fn, "loaderscope"):
        return original(kind, dataset, auto_collation, collate_fn, drop_last)
    fetcher = original(kind, dataset, auto_collation, collate_fn.loaderscope[0], drop_last)
    return _record_fetcher(fetcher, collate_fn) or fetcher


def _next(original: Any, iterator: Any) -> Any:
    running = _pass_of(iterator)
    if not running or running.epoch.has_ended:
        return original(iterator)
    running.epoch.wait()
    running.is_waiting = True
    try:
        batch = original(iterator)
    except StopIteration:
        running.epoch.end(True)
        raise
    except BaseException:
        if 0 < iterator._timeout <= running.epoch.waited_ns() / 1e9:
            running.epoch.end(False)
        else:
            running.epoch.stop_waiting()
        raise
    finally:
        running.is_waiting = False
    _deliver(iterator, running, batch)
    return batch


def _get_data(original: Any, iterator: Any) -> Any:
    received = original(iterator)
    if running := _pass_of(iterator):
        running.last_received = received[0]
    return received


def _shut_down_workers(original: Any, iterator: Any) -> None:
    running = None if sys.is_finalizing() else _pass_of(iterator)
    if not running or running.is_waiting or iterator._shutdown or not running.epoch.is_ours:
        return original(iterator)
    running.epoch.wait()
    try:
        return original(iterator)
    finally:
        running.epoch.stop_waiting()
        _drop(_undelivered(iterator, running))
        running.epoch.end(False)


def patch(module: Any) -> None:
    replacements = (
        (module.DataLoader, "__init__", _initialise_loader),
        (module._BaseDataLoaderIter, "__init__", _initialise_iterator),
        (module._BaseDataLoaderIter, "__next__", _next),
        (module._DatasetKind, "create_fetcher", _create_fetcher),
        (module._MultiProcessingDataLoaderIter, "_get_data", _get_data),
        (module._MultiProcessingDataLoaderIter, "_shutdown_workers", _shut_down_workers),
        (module.DataLoader, "__iter__", _iterate),
    )
    for owner, name, replacement in replacements:
        replace_method(owner, name, replacement)
