"""The training loop's side of any loader: its epochs, its waits and the batches that it receives."""

from __future__ import annotations

import atexit
import os
import time
import weakref
from typing import Any, NamedTuple

from . import contents, gate, gpu_keepers, log, ranks, unrecorded
from .duties import BATCHES, LAYOUTS, PREVIEWS
from .fields import describe_received
from .log import number, numbers, optional, text
from .normalisation import Normalisation, find_normalisation

AT_MOST_ONCE, WITH_REPLACEMENT, CUSTOM = range(3)


class Settings(NamedTuple):
    """See LoaderCreated."""

    name: str
    dataset_size: int | None = None
    batch_size: int = 0
    workers: int = 0
    max_jobs: int = 0
    shuffle: bool = False
    drop_last: bool = False
    sampler: str = ""
    repetition: int = AT_MOST_ONCE
    is_stream: bool = False
    shard: int | None = None
    shards: int | None = None
    dataset_hash: int = 0
    start_method: str = ""
    library: str = ""


class Promise(NamedTuple):
    """See EpochBegan."""

    batches: int | None = None
    samples: int | None = None
    sampler_epoch: int | None = None
    is_evaluation: bool = False
    is_fresh_start: bool = False


class Loader:
    def __init__(self, settings: Settings, made_at: tuple[log.Frame, ...]) -> None:
        self.id: int = log.new_ids(1)
        self.settings = settings
        self.epochs = 0
        self.next_number = 0
        self.normalisation: Normalisation | None = None
        self._made_at = made_at
        self._rank, self.world_size = ranks.rank_and_world_size()
        gate.add_loader(self.id, self._rank)
        self._declare()

    def note_size(self, dataset_size: int | None) -> None:
        """A dataset may grow or shrink, and its length may be seen only once an epoch is under way."""
        if dataset_size not in (None, self.settings.dataset_size):
            self.settings = self.settings._replace(dataset_size=dataset_size)
            self._declare()

    def _declare(self) -> None:
        settings = self.settings
        log.write_at(
            self._made_at,
            log.LOADER_CREATED,
            number(self.id) + text(settings.name) + optional(settings.dataset_size),
            numbers(settings.batch_size, settings.workers, settings.max_jobs, settings.shuffle, settings.drop_last),
            numbers(self._rank, self.world_size) + optional(None),
            text(settings.sampler) + numbers(settings.repetition, settings.is_stream),
            optional(settings.shard) + optional(settings.shards),
            number(settings.dataset_hash) + text(settings.start_method) + text(settings.library),
        )


class Epoch:
    """One pass over a loader. Each wait() is followed by deliver(), stop_waiting() or end()."""

    deliveries = 0  # Of all of them.

    def __init__(self, loader: Loader, promise: Promise) -> None:
        self.has_ended = True  # For __del__, should this fail.
        self.loader = loader
        self.loader_id = loader.id
        self.number = loader.epochs
        self.first_batch_number = loader.next_number
        self._coded_loader = number(loader.id)
        self._process = os.getpid()
        self._collectives = ranks.collectives()
        self._in_use = 0
        self._wait_began_ns = 0
        loader.epochs += 1
        loader.next_number += promise.batches or 0
        log.write_here(
            log.EPOCH_BEGAN,
            numbers(loader.id, self.number),
            optional(promise.batches) + optional(promise.samples) + optional(promise.sampler_epoch),
            numbers(promise.is_evaluation, promise.is_fresh_start),
        )
        self.has_ended = False
        _open_epochs.add(self)
        unrecorded.name_suspects()

    def __del__(self) -> None:
        if not self.has_ended:
            self.end(False)

    @property
    def is_ours(self) -> bool:
        """A forked child has a copy of its parent's epochs, which is not the child's to report on."""
        return self._process == os.getpid()

    def waited_ns(self) -> int:
        return time.monotonic_ns() - self._wait_began_ns

    @BATCHES.guarded_method
    def wait(self, earlier_ns: int = 0) -> None:
        """`earlier_ns` was spent on this batch before it was asked for."""
        self._finish_step()
        log.write_here(log.WAIT_BEGAN, self._coded_loader)
        self._wait_began_ns = time.monotonic_ns() - earlier_ns

    @BATCHES.guarded_method
    def stop_waiting(self) -> None:
        log.write(log.WAIT_ENDED, self._coded_loader)

    @BATCHES.guarded_method
    def deliver(self, batch: int, position: int, data: Any, is_copy: bool = False, dataset: Any = None) -> None:
        """Returns once a window lets the loop have `data`. A copy is not in the memory that it was loaded into."""
        wait_ns = self.waited_ns()
        Epoch.deliveries += 1
        if is_copy:
            LAYOUTS.run(self.loader_id, describe_received, self.loader_id, batch, data)
        self._in_use = batch
        self.loader.next_number = max(self.loader.next_number, self.first_batch_number + position + 1)
        is_held = gate.arrive(self.loader.id, batch, self.first_batch_number + position)
        if contents.are_wanted(is_held):
            PREVIEWS.run(self.loader_id, self._hand_over, batch, data, is_held, dataset)
        log.write_here(log.BATCH_DELIVERED, numbers(batch, wait_ns))
        gpu_keepers.note_delivery()
        if is_held:
            gate.wait()

    @BATCHES.guarded_method
    def end(self, complete: bool) -> None:
        if self.has_ended or not self.is_ours:
            return
        self.has_ended = True
        self._finish_step()
        before, now = self._collectives, ranks.collectives()
        collectives = None if before is None or now is None or now < before else now - before
        log.write_here(
            log.EPOCH_ENDED,
            numbers(self.loader.id, self.number, complete) + optional(collectives) + number(ranks.is_joined()),
        )

    def _hand_over(self, batch: int, data: Any, is_held: bool, dataset: Any) -> None:
        self.loader.normalisation = self.loader.normalisation or find_normalisation(dataset)
        contents.hand_over(batch, data, is_held, self.loader.normalisation)

    def _finish_step(self) -> None:
        if self._in_use:
            log.write(log.BATCH_CONSUMED, number(self._in_use))
            self._in_use = 0


_open_epochs: weakref.WeakSet[Epoch] = weakref.WeakSet()


@atexit.register
def _end_open_epochs() -> None:
    for epoch in list(_open_epochs):
        epoch.end(False)
