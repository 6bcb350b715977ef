"""Records a loader of which only the loop's side can be seen: it is asked for a batch, and in time gives one."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from .. import events, log
from ..batches import contents
from ..batches.fields import Fields
from ..batches.layouts import describe_opaque
from ..events import Evidence
from ..faults import CONTENTS, FIELDS, LAYOUTS, FaultBoundary
from ..sink import UNKNOWN, Frame, utf8
from .epochs import Epoch, EpochPlan, Loader, Settings
from .loading import current

_MAX_IDLE_LOADERS = 64
_ONLY_BATCHES = "only finished batches are seen, and not the samples or generators behind them"
_BY_CONTENT = "only finished batches are seen, and not the generators behind them; samples are known by their values"


# Of loaders and iterators that an adapter records by itself, which `watch` then leaves alone.
recorded_types: list[type] = []


class OpaqueBatch(NamedTuple):
    """A batch as it is to be shown."""

    data: Any
    layouts: Mapping[str, str] = {}  # By field.
    sources: Sequence[tuple[str, str]] = ()  # Each sample's file and key, either of which may be empty.


_idle_loaders: dict[Any, Loader] = {}


class OpaqueLoader:
    """It is declared at its first batch. One that the same call makes after it has gone continues as the same."""

    def __init__(self, adapter: FaultBoundary, made_at: tuple[Frame, ...]) -> None:
        self.adapter = adapter
        self.is_unexplained = True  # Until its first batch.
        self._made_at = made_at
        self._declared: tuple[Any, Loader] | None = None

    def loader(self, settings: Callable[[], Settings]) -> Loader:
        if not self._declared or self._declared[0][0] != os.getpid():
            key = os.getpid(), settings(), self._made_at
            self._declared = key, _idle_loaders.pop(key, None) or Loader(*key[1:])
            log.sink.write(events.source_declared(evidence=Evidence.TIMING))
        return self._declared[1]

    def __del__(self, idle: dict[Any, Loader] = _idle_loaders, limit: int = _MAX_IDLE_LOADERS) -> None:
        # The module's names may be gone when Python exits.
        if self._declared:
            if len(idle) >= limit:
                idle.pop(next(iter(idle)), None)
            idle[self._declared[0]] = self._declared[1]


class OpaqueIterator:
    """An iterator over a feed. An epoch lasts from its first batch until it runs out, is ended or is dropped."""

    def __init__(self, feed: OpaqueLoader) -> None:
        self.is_waiting = False
        self.waited_ns = 0  # For the next batch, before it was asked for.
        self._feed = feed
        self._epoch: Epoch | None = None
        self._samples = 0

    def take(
        self,
        fetch: Callable[[], Any],
        settings: Callable[[], Settings],
        see: Callable[[Any], OpaqueBatch | None] = OpaqueBatch,
        end: type[BaseException] = StopIteration,
    ) -> Any:
        """Calls `fetch`, which either raises `end` or gives what `see` makes None of when there are no more."""
        adapter = self._feed.adapter
        # A loader that runs inside another's dataset is a part of that one's Read stage.
        begun = None if self.is_waiting or current.loading else adapter.run(0, self._begin, settings)
        if not begun:
            return fetch()
        loader, deliveries = begun[0].loader_id, Epoch.deliveries
        self.is_waiting = True
        try:
            batch = fetch()
        except BaseException as error:
            adapter.run(loader, self._give_up, *begun, issubclass(type(error), end))
            raise
        finally:
            self.is_waiting = False
        # One that only passes on the batches of a recorded loader hides nothing.
        adapter.run(loader, self._deliver, *begun, see, batch, deliveries == Epoch.deliveries)
        return batch

    def end_epoch(self, complete: bool) -> None:
        if self._epoch:
            self._epoch.end(complete)

    def _begin(self, settings: Callable[[], Settings]) -> tuple[Epoch, int, int]:
        if not self._epoch or self._epoch.has_ended or not self._epoch.is_ours:
            self._epoch = Epoch(self._feed.loader(settings), EpochPlan())
            self._samples = 0
        epoch, batch, number = self._epoch, log.sink.new_ids(1), self._epoch.loader.next_number
        epoch.wait(self.waited_ns)
        self.waited_ns = 0
        log.sink.begin_batch(batch, epoch.loader.id, epoch.number, number, UNKNOWN)
        return epoch, batch, number

    def _give_up(self, epoch: Epoch, batch: int, _: int, has_run_out: bool) -> None:
        log.sink.resume_batch(batch)
        log.sink.end_batch()
        log.sink.write(events.batch_consumed(batch=batch))
        if has_run_out:
            epoch.end(True)
        else:
            epoch.stop_waiting()

    def _deliver(
        self,
        epoch: Epoch,
        batch: int,
        number: int,
        see: Callable[[Any], OpaqueBatch | None],
        given: Any,
        is_source: bool,
    ) -> None:
        seen = see(given)
        if seen is None:
            return self._give_up(epoch, batch, number, True)
        log.sink.resume_batch(batch)
        for file, key in seen.sources:
            log.sink.add_sample(self._samples, os.fsencode(file), utf8(key))
            self._samples += 1
        loader = epoch.loader
        samples = len(seen.sources) or loader.settings.batch_size or None
        has_samples = bool(seen.sources)
        if fields := FIELDS.run(loader.id, loader.fields_of, seen.data, samples, True):
            has_samples = has_samples or CONTENTS.run(loader.id, self._add_rows, batch, fields)
            LAYOUTS.run(loader.id, describe_opaque, loader.id, batch, fields, seen.layouts)
        if self._feed.is_unexplained and is_source:
            unseen = Evidence.GENERATORS | Evidence.VALUES | Evidence.DATASET_STATE
            is_by_content = has_samples and not seen.sources
            log.miss(
                _BY_CONTENT if is_by_content else _ONLY_BATCHES,
                unseen if is_by_content else unseen | Evidence.SAMPLES,
                loader.id,
            )
        self._feed.is_unexplained = False
        del fields
        log.sink.end_batch()
        epoch.receive(batch, number - epoch.first_batch_number, seen.data, samples)

    def _add_rows(self, batch: int, fields: Fields) -> bool:
        """With no index, a sample is known by its values."""
        hashes = contents.hash_rows(fields, contents.count_rows(fields))
        for hashed in hashes:
            log.sink.end_sample(self._samples, UNKNOWN, hashed & log.HASH_MASK, None)
            self._samples += 1
        if contents.are_rows_telling(fields, len(hashes)):
            contents.write(batch, hashes)
        return bool(hashes)
