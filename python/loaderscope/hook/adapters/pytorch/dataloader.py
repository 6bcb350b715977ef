"""Patches torch.utils.data.DataLoader and its iterators."""

from __future__ import annotations

import contextlib
import functools
import io
import multiprocessing.reduction
import sys
import threading
import weakref
from collections import OrderedDict
from collections.abc import Callable
from typing import Any

from ... import events, imports, log
from ...census import taking as census
from ...datasets.hand_off import HandOff
from ...events import Evidence
from ...faults import BATCHES, FaultBoundary
from ...inspection.hashes import hash_part
from ...inspection.lengths import note_length, told_length
from ...inspection.objects import attributes, is_a, is_library_file, type_name
from ...loaders import ranks, unrecorded
from ...loaders.epochs import Epoch, EpochPlan, Loader
from ...loaders.loading import current
from ...model.training import training
from ...patching import HOOK_FOLDER, replace_method
from ...retention import retained_batches
from ...side_table import SideTable
from ...sink import Frame
from . import fetchers, pinning
from .fetchers import EpochShare, batch_at
from .sampling import (
    batches_per_round,
    dataset_number_of,
    dataset_of,
    index_sampler_of,
    keeps_workers,
    length_of,
    orders_by_own_rule,
    plan_of,
    settings_of,
    workers_of,
)

_ADAPTER = FaultBoundary("the recording of PyTorch's loaders", log.LOADER_EVIDENCE)

_IDS_PER_EPOCH = 1 << 28
_MAX_REMEMBERED_LOADERS = 64


class _Lineage:
    """A DataLoader and those that replace it, made by the same call with the same settings."""

    def __init__(self, loader: Loader) -> None:
        self.loader = loader
        self.holder: Callable[[], Any] = lambda: None
        self._dataset: Callable[[], Any] = lambda: None
        self._optimizers = 0

    def starts_afresh(self, dataset: Any) -> bool:
        is_fresh = self._optimizers != training.optimizers
        self._optimizers = training.optimizers
        with contextlib.suppress(TypeError):  # A list has no weak references.
            previous, self._dataset = self._dataset, weakref.ref(dataset)
            is_fresh |= previous() is not dataset
        return is_fresh


class _Pass:
    """What is kept on an iterator."""

    def __init__(self, epoch: Epoch, share: EpochShare, hand_off: HandOff) -> None:
        self.epoch = epoch
        self.share = share
        self.hand_off = hand_off
        self.has_delivered = False
        self.asked: dict[int, int] = {}  # How many samples each batch under way has, by its position.
        self.new_iterator: Any = None  # Only while that is being made.
        self.last_received = 0
        self.is_waiting = False


class _Carrier(functools.partial):  # type: ignore[type-arg]
    """Calls a collate function, and has an attribute for the fetchers. It unpickles in a Python without the hook."""

    loaderscope: Any

    def __reduce__(self) -> Any:
        # multiprocessing would pickle a plain partial without its attributes.
        return functools.partial, *super().__reduce__()[1:]


class _Starting(threading.local):
    next_pass: _Pass | None = None  # Until its iterator is made.
    running: _Pass | None = None  # Until its workers are started too.


_starting = _Starting()
_followed_iterators: list[type] = []
_made_at: SideTable[tuple[Frame, ...]] = SideTable()
_lineage_of: SideTable[_Lineage] = SideTable()
_lineages: OrderedDict[Any, _Lineage] = OrderedDict()


@_ADAPTER.guarded
def _note_creation(loader: Any) -> None:
    _made_at.keep(loader, log.callers())
    if not current.loading:
        unrecorded.note_creation(loader)


def _lineage(loader: Any) -> _Lineage:
    """A loader is declared when it is first used, by when its rank is known."""
    if known := _lineage_of.get(loader):
        return known
    unrecorded.clear(loader)
    key = settings_of(loader), _made_at.get(loader) or log.callers()  # A copy was never made.
    lineage = _lineages.get(key)
    # A trainer keeps the loader of each evaluation, and makes another for the next.
    is_remade = not key[0].shuffle and is_library_file(
        next((file for file, *_ in key[1] if not file.startswith(HOOK_FOLDER)), "")
    )
    if not lineage or (lineage.holder() is not None and not (is_remade and lineage.loader.is_idle)):
        log.sink.write(events.source_declared(evidence=Evidence.GENERATORS | Evidence.DATASET_STATE))
        settings = key[0]._replace(dataset_number=dataset_number_of(loader))
        if (settings.shards or 0) > 1 and settings.dataset_size:
            settings = settings._replace(part_hash=hash_part(dataset_of(loader), settings.dataset_size))
        lineage = _lineages[key] = _Lineage(Loader(settings, key[1], is_for_all_ranks=ranks.is_dispatched(loader)))
        if orders_by_own_rule(loader):
            lineage.loader.classes = None
        if len(_lineages) > _MAX_REMEMBERED_LOADERS:
            _lineages.popitem(last=False)
    lineage.holder = weakref.ref(loader)
    census.note_loader(loader, lineage.loader.id, dataset_of)
    return _lineage_of.keep(loader, lineage)


def _pass_of(iterator: Any) -> _Pass | None:
    try:
        running = object.__getattribute__(iterator, "_loaderscope")
    except AttributeError:
        return None
    # That of an earlier `with` block is of another copy of this class.
    return running if type(running) is _Pass else None


def _undelivered(iterator: Any, running: _Pass) -> list[int]:
    return [batch_at(running.share.first_batch, position) for position in getattr(iterator, "_task_info", ())]


@_ADAPTER.guarded
def _drop(batches: list[int]) -> None:
    """Only once their workers are done with them."""
    for batch in batches:
        log.sink.write(events.batch_consumed(batch=batch))


@_ADAPTER.guarded
def _note_start_up(queued_before_ns: int) -> None:
    queued_ns = max(log.sink.queued_ns() - queued_before_ns, 0)
    log.sink.write(events.counter_read(name="start-up-queued-ns", value=queued_ns))


@_ADAPTER.guarded
def _begin_pass(loader: Any, previous: _Pass | None) -> _Pass:
    lineage = _lineage(loader)
    if previous:
        previous.epoch.end(False)
    declared, dataset = lineage.loader, dataset_of(loader)
    declared.note_dataset(length_of(dataset), dataset_number_of(loader))
    epoch = Epoch(declared, plan_of(loader, lineage.starts_afresh(dataset)))
    share = EpochShare(
        loader=declared.id,
        epoch=epoch.number,
        first_batch=log.sink.new_ids(_IDS_PER_EPOCH),
        first_number=epoch.first_batch_number,
        workers=workers_of(loader),
        is_stream=declared.settings.is_stream,
        has_ranks=declared.world_size > 1,
        are_workers_kept=keeps_workers(loader),
        batches_per_round=batches_per_round(loader),
    )
    if previous:
        previous.hand_off.note_next_epoch(epoch.number, _given_to_workers(loader))
        return _Pass(epoch, share, previous.hand_off)
    may_share_files = share.workers > 1 and declared.settings.start_method == "fork"
    return _Pass(epoch, share, HandOff(declared.id, epoch.number, share.are_workers_kept, may_share_files))


def _given_to_workers(loader: Any) -> dict[str, Any]:
    return {"dataset": dataset_of(loader), "collate_fn": attributes(loader).get("collate_fn")}


@_ADAPTER.guarded
def _attach(iterator: Any, running: _Pass) -> None:
    carrier = _Carrier(iterator._collate_fn)
    carrier.loaderscope = iterator._collate_fn, tuple(running.share)
    iterator._collate_fn = carrier
    iterator._loaderscope = running
    running.new_iterator = iterator
    census.note_loader(iterator, running.share.loader, lambda alive: attributes(alive).get("_dataset"))


@_ADAPTER.guarded
def _detach(running: _Pass, loader: Any) -> None:
    """Once the iterator's fetcher is made, or its workers started."""
    if (iterator := running.new_iterator) is None:
        unrecorded.note_iteration(loader)
    elif type(iterator._collate_fn) is _Carrier:
        iterator._collate_fn = iterator._collate_fn.loaderscope[0]
    running.hand_off.note_started(_given_to_workers(loader))


@_ADAPTER.guarded
def _record_fetcher(fetcher: Any, first_share: Any) -> None:
    share = EpochShare(*first_share)
    if share.workers:
        frame: Any = sys._getframe()
        while frame.f_code.co_name != "_worker_loop":
            frame = frame.f_back
        # A persistent worker has just been sent the message that begins another epoch.
        if (message := frame.f_locals.get("r")) is not None:
            if not hasattr(message, "loaderscope"):
                return
            share = EpochShare(*message.loaderscope)
        _note_start_up(0)
    fetchers.record(fetcher, share)


def _deliver(iterator: Any, running: _Pass, batch: Any) -> None:
    if running.share.workers:
        position = iterator._rcvd_idx - 1 if getattr(iterator, "_in_order", True) else running.last_received
    else:
        position = iterator._dataset_fetcher._loaderscope.position
    if not running.has_delivered:  # The sampler has now asked for the dataset's length, if it ever does.
        running.has_delivered = True
        running.epoch.loader.note_dataset(told_length(iterator._dataset))
    is_copied = bool(running.share.workers or iterator._pin_memory)
    samples = running.asked.pop(position if running.share.workers else 0, None)
    batch_id = batch_at(running.share.first_batch, position)
    if running.new_iterator is not None:  # It skips what a checkpoint has had.
        running.epoch.stop_waiting()
        return _drop([batch_id])
    if per_round := running.share.batches_per_round:
        if position and position % per_round == 0:
            running.epoch = running.epoch.give_way(EpochPlan(per_round))
        position %= per_round
    if iterator._pin_memory:
        pinning.note_delivery(batch_id, batch)
    running.epoch.receive(batch_id, position, batch, samples, is_copied, iterator._dataset, iterator._collate_fn)
    if log.sink.uses_gpu():
        unpinnable = f"the DataLoader could not pin it inside a batch of type {type_name(batch)}"
        why = unpinnable if iterator._pin_memory else "its DataLoader has pin_memory=False"
        log.sink.write(events.batch_not_pinned(why=why))
    retained_batches.note_delivery(batch_id, batch)


def initialise_loader(original: Any, /, self: Any, *arguments: Any, **options: Any) -> None:
    original(self, *arguments, **options)
    _note_creation(self)


def _iterate(original: Any, loader: Any) -> Any:
    return start_pass(loader, attributes(loader).get("_iterator"), lambda: original(loader))


def make_iterator(original: Any, loader: Any) -> Any:
    """A subclass may call this without PyTorch's `__iter__`."""
    return original(loader) if _starting.next_pass else start_pass(loader, None, lambda: original(loader))


def start_pass(loader: Any, kept: Any, start: Callable[[], Any]) -> Any:
    """`start` makes an iterator, or else resets `kept`, whose workers persist."""
    previous = _pass_of(kept)
    is_fed_by_other_rank = ranks.is_dispatched(loader) and ranks.rank_and_world_size()[0] > 0
    # A loader that runs inside another's dataset is a part of that one's Read stage.
    if current.loading or (kept is not None and not previous) or is_fed_by_other_rank:
        return start()
    abandoned = _undelivered(kept, previous) if previous else []
    running = _begin_pass(loader, previous)
    if not running:
        return start()
    if previous and kept is not None:
        kept._loaderscope = running
    _starting.next_pass = _starting.running = running
    running.epoch.wait()
    queued_ns = log.sink.queued_ns()
    try:
        iterator = start()
        if not previous:
            _detach(running, loader)
        return iterator
    finally:
        _note_start_up(queued_ns)
        _starting.next_pass = _starting.running = running.new_iterator = None
        _drop(abandoned)
        running.epoch.stop_waiting()


def _measure(original: Any, loader: Any) -> Any:
    length = original(loader)
    _ADAPTER.run(0, _note_measure, loader, length)
    return length


def _note_measure(loader: Any, batches: int) -> None:
    if (samples := attributes(loader).get("_IterableDataset_len_called")) is not None:
        note_length(dataset_of(loader), samples)
    else:
        note_length(index_sampler_of(loader), batches)


def _initialise_iterator(original: Any, /, self: Any, loader: Any, *arguments: Any, **options: Any) -> None:
    running, _starting.next_pass = _starting.next_pass, None
    original(self, loader, *arguments, **options)
    # Another library's iterator has workers of its own making.
    if running and is_a(self, *_followed_iterators):
        _attach(self, running)
    elif not current.loading and not ranks.is_dispatched(loader):
        _ADAPTER.run(0, unrecorded.note_iteration, loader)


def _initialise_resumption(original: Any, /, self: Any, *arguments: Any, **options: Any) -> None:
    """Of the message that begins a persistent worker's next epoch."""
    original(self, *arguments, **options)
    if running := _starting.next_pass:
        vars(self)["loaderscope"] = tuple(running.share)


def _create_fetcher(
    original: Any, kind: Any, dataset: Any, auto_collation: Any, collate_fn: Any, drop_last: Any
) -> Any:
    if type(collate_fn) not in (_Carrier, functools.partial) or not hasattr(collate_fn, "loaderscope"):
        return original(kind, dataset, auto_collation, collate_fn, drop_last)
    function, first_share = collate_fn.loaderscope
    fetcher = original(kind, dataset, auto_collation, function, drop_last)
    _record_fetcher(fetcher, first_share)
    return fetcher


def _next(original: Any, iterator: Any) -> Any:
    running = _pass_of(iterator)
    if not running or running.epoch.has_ended:
        if not running and imports.is_late and not current.loading and is_a(iterator, *_followed_iterators):
            unrecorded.note_begun_early()
        return original(iterator)
    if running.hand_off.offsets_at_fork:
        running.hand_off.begin_first_wait()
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
        if running.hand_off.offsets_at_fork:  # Garbled bytes may be what has made the batch fail.
            running.hand_off.end_first_wait(iterator._dataset)
    BATCHES.run(running.share.loader, _deliver, iterator, running, batch)
    return batch


def _next_index(original: Any, iterator: Any) -> Any:
    keys = original(iterator)
    if (running := _pass_of(iterator)) and type(keys) is list:
        running.asked[iterator._send_idx if running.share.workers else 0] = len(keys)
    return keys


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
        _drop(_undelivered(iterator, running))
        running.epoch.stop_waiting()
        running.epoch.end(False)


def _pickle_for_worker(original: Any, value: Any, file: Any, *arguments: Any, **options: Any) -> None:
    original(value, file, *arguments, **options)
    if _starting.running and type(file) is io.BytesIO:
        _starting.running.hand_off.pickled_bytes = file.tell()


def follow_iterators(without_workers: type, with_workers: type) -> None:
    """They must use PyTorch's fetchers, and have the attributes of its iterators."""
    _followed_iterators.extend((without_workers, with_workers))
    replace_method(with_workers, "_get_data", _get_data)
    replace_method(with_workers, "_shutdown_workers", _shut_down_workers)


def patch(module: Any) -> None:
    follow_iterators(module._SingleProcessDataLoaderIter, module._MultiProcessingDataLoaderIter)
    replacements = (
        (module.DataLoader, "__init__", initialise_loader),
        (module._BaseDataLoaderIter, "__init__", _initialise_iterator),
        (module._BaseDataLoaderIter, "__next__", _next),
        (module._BaseDataLoaderIter, "_next_index", _next_index),
        (module._DatasetKind, "create_fetcher", _create_fetcher),
        (multiprocessing.reduction, "dump", _pickle_for_worker),
        (module._utils.worker._ResumeIteration, "__init__", _initialise_resumption),
        (module._utils.pin_memory, "pin_memory", pinning.pin),
        (module.DataLoader, "__len__", _measure),
        (module.DataLoader, "__iter__", _iterate),
        (module.DataLoader, "_get_iterator", make_iterator),
    )
    for owner, name, replacement in replacements:
        replace_method(owner, name, replacement)
