"""The training loop's side of any loader: its epochs, its waits and the batches that it receives."""

from __future__ import annotations

import functools
import os
import sys
import time
import weakref
from typing import Any, NamedTuple

from .. import events, log, undoing
from ..batches import previews
from ..batches.about import about_batch, about_dataset
from ..batches.classes import ClassCounter
from ..batches.fields import Fields
from ..batches.layouts import describe_received
from ..census import taking as census
from ..events import Repetition
from ..faults import BATCHES, CLASSES, LAYOUTS, MODEL, PREVIEWS, TOKENS
from ..inspection.numeric import aside
from ..model.feeds import Feed, Fetched, Progress
from ..model.places import places_of
from ..model.training import training
from ..sink import Frame
from . import failed_steps, ranks, takers, unrecorded

# Enough to see whether anything reads ahead.
_BATCHES_TRACED = 8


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
    how_to_pass_slow_batches: str = ""
    dataset_number: int = 0
    part_hash: int = 0


class EpochPlan(NamedTuple):
    """See EpochBegan."""

    batches: int | None = None
    samples: int | None = None
    sampler_epoch: int | None = None
    is_evaluation: bool = False
    is_fresh_start: bool = False


class Loader:
    declared = 0  # In this process.

    def __init__(self, settings: Settings, made_at: tuple[Frame, ...], is_for_all_ranks: bool = False) -> None:
        Loader.declared += 1
        self.id: int = log.sink.new_ids(1)
        self.feed = Feed(self.id)
        self.classes: ClassCounter | None = ClassCounter(self.id, settings.workers)
        self.settings = settings
        self.epochs = 0
        self.next_number = 0
        self._about_dataset: dict[str, Any] | None = None
        self._made_at = made_at
        self._sample_lists: set[str] = set()
        self._rank, self.world_size = (0, 1) if is_for_all_ranks else ranks.rank_and_world_size()
        log.sink.add_loader(self.id, self._rank)
        log.sink.write(events.source_declared(evidence=events.Evidence.EXCEPTIONS | events.Evidence.INPUTS))
        self._declare()

    @property
    def is_idle(self) -> bool:
        return all(epoch.has_ended for epoch in list(_open_epochs) if epoch.loader is self)

    def fields_of(self, batch: Any, samples: int | None, keeps_values: bool = False) -> Fields:
        """A batch may have fewer samples than were asked for, so what was a list of samples before is one again."""
        fields = Fields(batch, samples, self._sample_lists, keeps_values)
        self._sample_lists.update(fields.lists)
        return fields

    def note_dataset(self, size: int | None, number: int = 0) -> None:
        """A dataset may grow, shrink or be replaced, and its length may be seen only once an epoch is under way."""
        known = self.settings
        self.settings = known._replace(
            dataset_size=known.dataset_size if size is None else size, dataset_number=number or known.dataset_number
        )
        if self.settings != known:
            self._declare()

    def hand_over(self, batch: int, data: Any, samples: int | None, dataset: Any, is_held: bool) -> None:
        self._about_dataset = self._about_dataset or about_dataset(dataset)
        fields = self.fields_of(data, samples, True)
        about = TOKENS.run(self.id, aside, about_batch, fields, self.feed.inputs) or {}
        previews.hand_over(batch, fields, is_held, self._about_dataset | about)

    def _declare(self) -> None:
        created = events.loader_created(
            loader=self.id, rank=self._rank, world_size=self.world_size, **self.settings._asdict()
        )
        log.sink.write_at(created, self._made_at)


class Epoch:
    """One pass over a loader. Each wait() is followed by receive(), stop_waiting() or end()."""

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
        self._progress = Progress(self.number)
        self._promised_batches = promise.batches
        self._batches = 0
        self._wait_began_ns = 0
        loader.epochs += 1
        loader.next_number += promise.batches or 0
        log.sink.write_here(
            events.epoch_began(loader=loader.id, epoch=self.number, optimizers=training.optimizers, **promise._asdict())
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

    def give_way(self, promise: EpochPlan) -> Epoch:
        """To the next, in the middle of a wait."""
        self.end(True)
        following = Epoch(self.loader, promise)
        following._wait_began_ns = self._wait_began_ns
        return following

    def waited_ns(self) -> int:
        return time.monotonic_ns() - self._wait_began_ns

    @BATCHES.guarded_method
    def wait(self, earlier_ns: int = 0) -> None:
        """`earlier_ns` was spent on this batch before it was asked for."""
        self.loader.feed.ask(self._progress)
        log.sink.write_here(self._wait_began)
        self._wait_began_ns = time.monotonic_ns() - earlier_ns

    @BATCHES.guarded_method
    def stop_waiting(self) -> None:
        log.sink.write(events.wait_ended(loader=self.loader_id))

    @BATCHES.guarded_method
    def receive(
        self,
        batch: int,
        position: int,
        data: Any,
        samples: int | None,
        is_copy: bool = False,
        dataset: Any = None,
        collate: Any = None,
    ) -> None:
        """The loader gives `data`. `samples` is how many were asked for, if that is known.

        A copy is not in the memory that it was loaded into. This returns once a window lets the program go on.
        """
        fetch_ns, loader, feed = self.waited_ns(), self.loader, self.loader.feed
        Epoch.deliveries += 1
        self._batches += 1
        number = self.first_batch_number + position
        loader.next_number = max(loader.next_number, number + 1)
        found: list[Fields] = []

        def fields() -> Fields:
            if not found:
                found.append(loader.fields_of(data, samples))
            return found[0]

        if loader.classes:
            CLASSES.run(loader.id, loader.classes.add, fields)

        taker = takers.find_taker()
        failed_steps.note_fetch(batch, weakref.ref(self), taker, feed)
        if self._batches == 1 and not feed.given and not feed.waiting():
            feed.is_ahead = taker.may_read_ahead and training.optimizers > 0
        feed.inputs.receive(batch, fields, [collate, dataset], feed.is_ahead)
        if is_copy:
            LAYOUTS.run(loader.id, lambda: describe_received(loader.id, batch, fields()))
        show = functools.partial(PREVIEWS.run, loader.id, loader.hand_over, batch, data, samples, dataset)
        fetched = Fetched(batch, number, loader.id, self._progress, fetch_ns, show, ranks.dispatching.count_batch())
        if feed.is_ahead and not log.sink.is_watched():  # Only a window is worth keeping the batch for.
            fetched.show = None
            if log.sink.wants_values(False):
                show(False)
        may_be_ahead = feed.is_ahead or self._batches <= _BATCHES_TRACED or (feed.unused and feed.given)
        if may_be_ahead and "torch.multiprocessing.reductions" in sys.modules:
            fetched.places = MODEL.run(loader.id, places_of, data) or []
        training.note_fetch(loader.id, feed)
        feed.receive(fetched)

    @BATCHES.guarded_method
    def end(self, complete: bool) -> None:
        if self.has_ended or not self.is_ours:
            return
        self.has_ended = self._progress.has_ended = True
        # A trainer that knows the loader's length does not ask for one batch more.
        self._progress.is_complete = complete or 0 < self._batches == self._promised_batches
        self.loader.feed.end_epoch(self._progress)
        if self.loader.classes and self._batches > 1:
            CLASSES.run(self.loader_id, self.loader.classes.report)
        before, now = self._collectives, ranks.collectives()
        collectives = None if before is None or now is None or now < before else now - before
        log.sink.write_here(
            events.epoch_ended(
                loader=self.loader_id,
                epoch=self.number,
                complete=self._progress.is_complete,
                collectives=collectives,
                is_joined=ranks.is_joined(),
                batches=self._batches,
            )
        )


_open_epochs: weakref.WeakSet[Epoch] = weakref.WeakSet()


def finish(error: BaseException | None) -> None:
    """As the process's work ends, with that exception if any."""
    if error is not None:
        census.note_failure(error)
    failed_steps.report(error)
    for epoch in list(_open_epochs):
        epoch.end(False)
    MODEL.run(0, training.close)


undoing.at_exit(lambda: finish(getattr(sys, "last_value", None)))
