"""Records what one of PyTorch's fetchers does. The fetcher keeps its own dataset and collate function."""

from __future__ import annotations

import functools
import sys
from types import FrameType
from typing import Any, NamedTuple

from ... import log
from ...census import taking as census
from ...datasets.caches import CacheWatch
from ...datasets.drift import DriftWatch
from ...faults import BATCHES, DATASETS
from ...loaders.loading import COLLATE, READ, Loading
from ...patching import hide_hook_from
from ...sink import UNKNOWN
from . import modules
from .sources import Indexed, Streamed

_EPOCHS_WITH_STATE_WATCHED = 4


class EpochShare(NamedTuple):
    """What a fetcher is told about its epoch."""

    loader: int
    epoch: int
    first_batch: int  # The ids of the others follow, by their position in the epoch.
    first_number: int
    workers: int
    is_stream: bool
    has_ranks: bool
    are_workers_kept: bool
    batches_per_round: int  # Where one iterator serves all epochs, and otherwise 0.


def batch_at(first_batch: int, position: int) -> int:
    return first_batch + 2 * position


class Fetching:
    """It does not hold its fetcher, which has to die when it would without the hook."""

    def __init__(self, fetcher: Any, share: EpochShare) -> None:
        data = sys.modules["torch.utils.data"]
        self.loader_id = share.loader
        self.position = -1  # In the epoch, of the last batch fetched.
        self._share = share
        self._default_collate = data.default_collate
        worker = data.get_worker_info().id if share.workers else None
        roots = {"dataset": fetcher.dataset, "collate_fn": fetcher.collate_fn}
        self._loading = Loading(share.loader, share.epoch, worker, share.is_stream, share.has_ranks, roots)
        self._loading.locate(COLLATE, fetcher.collate_fn, fetcher.collate_fn)
        is_watched = not share.is_stream and share.epoch < _EPOCHS_WITH_STATE_WATCHED
        is_short_lived = bool(share.workers) and not share.are_workers_kept
        self._caches = CacheWatch(share.loader, share.epoch, fetcher.dataset) if is_watched and is_short_lived else None
        is_handed_out = fetcher.collate_fn is not self._default_collate if fetcher.auto_collation else not share.workers
        drift = (
            functools.partial(DriftWatch, share.loader, is_handed_out) if is_watched and not is_short_lived else None
        )
        turns = self._loading, worker or 0, share.workers or 1
        self._source: Any = Streamed(*turns) if share.is_stream else Indexed(*turns, drift)

    @BATCHES.guarded_method
    def _begin(self, fetcher: Any, kind: Any, keys: Any, caller: FrameType) -> Any:
        """Gives what is to fetch. PyTorch's own code gets a copy of the fetcher, which leads it through the hook."""
        # Only PyTorch's worker loop knows which of the epoch's batches it was given.
        self.position = caller.f_locals["idx"] if self._share.workers else self.position + 1
        share, source = self._share, self._source
        source.asked_for.clear()
        rounds = self.position // share.batches_per_round if share.batches_per_round else 0
        self._loading.begin_batch(
            batch_at(share.first_batch, self.position), share.first_number + self.position, share.epoch + rounds
        )
        if share.workers:
            modules.watch_worker(self._loading.probing.is_wanted)
        view = fetcher
        if getattr(kind.fetch, "__globals__", None) is vars(sys.modules[kind.__module__]):
            view = object.__new__(kind)
            vars(view).update(vars(fetcher))
            if share.is_stream:
                view.dataset_iter = source.stand_for(fetcher.dataset, fetcher.dataset_iter, fetcher.auto_collation)
            else:
                view.dataset = source.stand_for(fetcher.dataset, fetcher.auto_collation, keys)
            asked_for = source.asked_for if fetcher.auto_collation else ()
            is_custom = fetcher.auto_collation and fetcher.collate_fn is not self._default_collate
            view.collate_fn = functools.partial(self._collate, fetcher.collate_fn, asked_for, is_custom)
        return view

    def _collate(self, function: Any, asked_for: Any, is_custom: bool, data: Any) -> Any:
        self._source.end_routine(data)
        return self._loading.collate(function, asked_for, is_custom, data)

    def _fetch_whole(self, fetcher: Any, kind: Any, keys: Any) -> Any:
        """The program has put a method of its own in the place of PyTorch's, so only the finished batch is seen."""
        names = self._source.names_of_batch(keys if fetcher.auto_collation else [keys]) or []
        log.sink.begin_stage(READ, UNKNOWN)
        try:
            batch = kind.fetch(fetcher, keys)
        except StopIteration:
            raise
        except BaseException as error:
            self._loading.note_failure(error, names)
            raise
        self._loading.note_samples(names, None)
        self._loading.describe(batch, {}, fetcher.auto_collation, [])
        return batch

    def fetch(self, fetcher: Any, kind: Any, keys: Any, caller: FrameType) -> Any:
        if self._share.workers:
            census.note_batch_in_worker(self.loader_id, fetcher.dataset)
        view = self._begin(fetcher, kind, keys, caller)
        if view is None:
            return kind.fetch(fetcher, keys)
        is_made = False
        try:
            batch = self._fetch_whole(fetcher, kind, keys) if view is fetcher else kind.fetch(view, keys)
            is_made = True
            if self._caches and not self._caches.is_done:
                DATASETS.run(self.loader_id, self._caches.note_batch, self._loading.samples_in_batch)
            return batch
        except BaseException as error:
            self._source.end_routine(None, error)
            raise
        finally:
            if self._share.is_stream:
                fetcher.ended = view.ended
            self._loading.end_batch(is_made)


_recorded_kinds: dict[type, type] = {}


def _subclass_of(kind: Any) -> type:
    def fetch(fetcher: Any, possibly_batched_index: Any) -> Any:
        try:
            return fetcher._loaderscope.fetch(fetcher, kind, possibly_batched_index, sys._getframe(1))
        except BaseException as error:
            hide_hook_from(error)
            raise

    return type(kind.__name__, (kind,), {"fetch": fetch, "__module__": kind.__module__})


def record(fetcher: Any, share: EpochShare) -> None:
    fetcher._loaderscope = Fetching(fetcher, share)
    kind = type(fetcher)
    fetcher.__class__ = _recorded_kinds.get(kind) or _recorded_kinds.setdefault(kind, _subclass_of(kind))
