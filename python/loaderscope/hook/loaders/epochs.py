"""The training loop's side of any loader: its epochs, its waits and the batches that it receives."""

from __future__ import annotations

import atexit
import os
import time
import weakref
from typing import Any, NamedTuple

from .. import events, log
from ..batches import previews
from ..batches.fields import Fields
from ..batches.layouts import describe_received
from ..batches.normalisation import Normalisation, find_normalisation
from ..events import Repetition
from ..faults import BATCHES, LAYOUTS, PREVIEWS
from ..retention import retained_gpu_blocks
from ..sink import Frame
from . import failed_steps, pausing, ranks, unrecorded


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
    repetition: int = Repetition.AT_MOST_ONCE
    is_stream: bool = False
    shard: int | None = None
    shards: int | None = None
    dataset_hash: int = 0
    start_method: str = ""
    library: str = ""
    how_to_load_more_at_once: str = ""
    how_to_load_more_cheaply: str = ""


class EpochPlan(NamedTuple):
    """See EpochBegan."""

    batches: int | None = None
    samples: int | None = None
    sampler_epoch: int | None = None
    is_evaluation: bool = False
    is_fresh_start: bool = False


class Loader:
    def __init__(self, settings: Settings, made_at: tuple[Frame, ...]) -> None:
        self.id: int = log.sink.new_ids(1)
        self.settings = settings
        self.epochs = 0
        self.next_number = 0
        self.normalisation: Normalisation | None = None
        self._made_at = made_at
        self._sample_lists: set[str] = set()
        self._rank, self.world_size = ranks.rank_and_world_size()
        log.sink.add_loader(self.id, self._rank)
        log.sink.write(events.source_declared(evidence=events.Evidence.EXCEPTIONS))
        self._declare()

    def fields_of(self, batch: Any, samples: int | None, keeps_values: bool = False) -> Fields:
        """A batch may have fewer samples than were asked for, so what was a list of samples before is one again."""
        fields = Fields(batch, samples, self._sample_lists, keeps_values)
        self._sample_lists.update(fields.lists)
        return fields

    def note_size(self, dataset_size: int | None) -> None:
        """A dataset may grow or shrink, and its length may be seen only once an epoch is under way."""
        if dataset_size not in (None, self.settings.dataset_size):
            self.settings = self.settings._replace(dataset_size=dataset_size)
            self._declare()

    def _declare(self) -> None:
        created = events.loader_created(
            loader=self.id, rank=self._rank, world_size=self.world_size, **self.settings._asdict()
        )
        log.sink.write(created, self._made_at)


class Epoch:
    """One pass over a loader. Each wait() is followed by deliver(), stop_waiting() or end()."""

    deliveries = 0  # Of all of them.

    def __init__(self, loader: Loader, promise: EpochPlan) -> None:
        self.has_ended = True  # For __del__, should this fail.
        self.loader = loader
        self.loader_id = loader.id
        self.number = loader.epochs
        self.first_batch_number = loader.next_number
        self._wait_began = events.wait_began(loader=loader.id)
        self._process = os.getpid()
        self._collectives = ranks.collectives()
        self._in_use = 0
        self._wait_began_ns = 0
        loader.epochs += 1
        loader.next_number += promise.batches or 0
        log.sink.write_here(events.epoch_began(loader=loader.id, epoch=self.number, **promise._asdict()))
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
        log.sink.write_here(self._wait_began)
        self._wait_began_ns = time.monotonic_ns() - earlier_ns

    @BATCHES.guarded_method
    def stop_waiting(self) -> None:
        log.sink.write(events.wait_ended(loader=self.loader_id))

    @BATCHES.guarded_method
    def deliver(
        self, batch: int, position: int, data: Any, samples: int | None, is_copy: bool = False, dataset: Any = None
    ) -> None:
        """Returns once a window lets the loop have `data`. `samples` is how many were asked for, if that is known.

        A copy is not in the memory that it was loaded into.
        """
        wait_ns = self.waited_ns()
        Epoch.deliveries += 1
        if is_copy:
            LAYOUTS.run(
                self.loader_id, lambda: describe_received(self.loader_id, batch, self.loader.fields_of(data, samples))
            )
        self._in_use = batch
        self.loader.next_number = max(self.loader.next_number, self.first_batch_number + position + 1)
        is_held = log.sink.must_pause_at(self.loader.id, batch, self.first_batch_number + position)
        if log.sink.wants_values(is_held):
            PREVIEWS.run(self.loader_id, self._hand_over, batch, data, samples, is_held, dataset)
        log.sink.write_here(events.batch_delivered(batch=batch, wait_ns=wait_ns))
        retained_gpu_blocks.note_delivery()
        failed_steps.note_delivery(batch, weakref.ref(self))
        if is_held:
            pausing.wait()

    @BATCHES.guarded_method
    def end(self, complete: bool) -> None:
        if self.has_ended or not self.is_ours:
            return
        self.has_ended = True
        self._finish_step()
        before, now = self._collectives, ranks.collectives()
        collectives = None if before is None or now is None or now < before else now - before
        log.sink.write_here(
            events.epoch_ended(
                loader=self.loader_id,
                epoch=self.number,
                complete=complete,
                collectives=collectives,
                is_joined=ranks.is_joined(),
            )
        )

    def _hand_over(self, batch: int, data: Any, samples: int | None, is_held: bool, dataset: Any) -> None:
        self.loader.normalisation = self.loader.normalisation or find_normalisation(dataset)
        previews.hand_over(batch, self.loader.fields_of(data, samples, True), is_held, self.loader.normalisation)

    def _finish_step(self) -> None:
        if self._in_use:
            log.sink.write(events.batch_consumed(batch=self._in_use))
            self._in_use = 0


_open_epochs: weakref.WeakSet[Epoch] = weakref.WeakSet()


@atexit.register
def _end_open_epochs() -> None:
    failed_steps.report()
    for epoch in list(_open_epochs):
        epoch.end(False)
