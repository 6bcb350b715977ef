"""The loading side of a batch, in a worker or the loop's own thread: its samples, stages and collation."""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from . import failures, log, padding
from .fields import Fields, describe_loaded
from .generators import GeneratorWatch
from .hashes import hash_content
from .log import UNKNOWN, guarded
from .objects import function_behind, is_library
from .values import check_values

READ = b"Read"
COLLATE = b"Collate"
_EPOCHS_WITH_GENERATORS = 16


class Name(NamedTuple):
    """What a sample is known by. See SampleRead."""

    sample: int
    asked: int = UNKNOWN
    key: bytes | None = None


class _Current(threading.local):
    loading: Loading | None = None


current = _Current()


class Loading:
    """One worker's share of an epoch. It is `current` from begin_batch() to end_batch()."""

    def __init__(
        self, loader: int, epoch: int, worker: int | None, hashes_content: bool, roots: dict[str, Any]
    ) -> None:
        """Random generators are looked for in `roots`."""
        self.batch = 0
        # A transform of one of these names leaves that stage located where it is.
        self.transform_stages = {stage.decode(): stage for stage in (READ, COLLATE)}
        self._loader = loader
        self._epoch = epoch
        self._worker = worker
        self._hashes_content = hashes_content
        self._samples: list[int] = []
        self.generators = GeneratorWatch(log.numbers(loader, epoch) + log.optional(worker), roots)
        if epoch >= _EPOCHS_WITH_GENERATORS:
            self.generators.samples_left = self.generators.batches_left = 0

    def locate(self, stage: bytes, callee: Any) -> None:
        if (function := function_behind(callee)) and not is_library(function):
            place = function.__code__.co_filename, function.__qualname__, function.__code__.co_firstlineno
            log.write_at([place], log.STAGE_LOCATED, log.number(self._loader), log.group(stage))

    def begin_batch(self, batch: int, number: int) -> None:
        self.batch = batch
        self._samples = []
        current.loading = self
        log.batch_begin(batch, self._loader, self._epoch, number, UNKNOWN if self._worker is None else self._worker)
        # In a worker, nothing else draws between two batches.
        if self._worker is None and (self.generators.samples_left or self.generators.batches_left):
            self.generators.skip_draws()

    def end_batch(self, is_made: bool) -> None:
        current.loading = None
        log.batch_ready()
        if not is_made:
            log.write(log.BATCH_CONSUMED, log.number(self.batch))

    def note_sample(self, sample: int, asked: int, key: bytes | None, value: Any) -> None:
        """None is how a dataset passes over a sample, which then never reaches the loop."""
        try:
            if value is None:
                log.stage(None, UNKNOWN)
                return
            log.sample_read(sample, asked, hash_content(value) if self._hashes_content and log.is_on else UNKNOWN, key)
            self._samples.append(sample)
            if self.generators.samples_left and log.is_on:
                self.generators.note_sample()
        except Exception as error:
            log.turn_off(error)

    @guarded
    def note_samples(self, names: Sequence[Name], values: Any) -> None:
        """For those that one call has loaded."""
        is_itemised = type(values) is list and len(values) == len(names)
        for at, (sample, asked, key) in enumerate(names):
            if is_itemised and values[at] is None:
                continue
            content = hash_content(values[at]) if is_itemised and self._hashes_content else UNKNOWN
            log.sample_read(sample, asked, content, key)
            self._samples.append(sample)

    @guarded
    def note_failure(self, error: BaseException, names: Sequence[Name]) -> None:
        if isinstance(error, Exception) and names:
            key = (names[0].key or b"").decode() if len(names) == 1 else ""
            failures.report_failed_read(error, self.batch, [name.sample for name in names], key)
        elif isinstance(error, SystemExit):
            failures.report_exit(error, self.batch, names[0].sample if len(names) == 1 else None)

    def collate(self, function: Callable[[Any], Any], asked_for: Sequence[int], may_pad: bool, data: Any) -> Any:
        """`asked_for` is empty unless `data` is a list of samples, and then includes those that came as None."""
        inputs = self._extents_of(data) if may_pad else None
        log.stage(COLLATE, UNKNOWN)
        try:
            batch = function(data)
        except BaseException as error:
            if isinstance(error, Exception) and (samples := asked_for or self._samples):
                values = data if asked_for and type(data) is list else []
                guarded(failures.report_failed_collation)(error, self.batch, samples, values)
            raise
        log.stage(None, UNKNOWN)
        self._describe(batch, inputs or {}, bool(asked_for))
        return batch

    @guarded
    def _extents_of(self, data: Any) -> dict[str, Any]:
        return padding.extents_of([sample for sample in data if sample is not None]) if type(data) is list else {}

    @guarded
    def _describe(self, batch: Any, inputs: dict[str, Any], is_collated: bool) -> None:
        fields = Fields(batch)
        count = len(self._samples)
        describe_loaded(self.batch, fields, count, is_collated, padding.find_padding(fields.arrays, inputs, count))
        check_values(self.batch, fields, self._samples)
        if self.generators.batches_left:
            self.generators.note_batch()
