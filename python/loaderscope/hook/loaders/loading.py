"""The loading side of a batch, in a worker or the loop's own thread: its samples, stages and collation."""

from __future__ import annotations

import gc
import threading
from collections.abc import Callable, Sequence
from typing import Any

from .. import events, log
from ..batches import contents, padding
from ..batches.fields import Fields
from ..batches.fresh_values import FreshField, fresh_field_of
from ..batches.layouts import describe_loaded
from ..batches.non_finite import check_values
from ..datasets.overwrites import OverwriteWatch
from ..events import Evidence
from ..faults import CONTENTS, FIELDS, LAYOUTS, SAMPLES, STAGES, VALUES
from ..inspection.hashes import hash_content
from ..inspection.objects import function_behind, is_library
from ..inspection.reachable import own_function_in
from ..sink import UNKNOWN
from . import failures
from .clips import ClipWatch
from .generators import GeneratorWatch
from .keys import Name
from .transforms import Probing, StageNames

READ = b"Read"
COLLATE = b"Collate"
_EPOCHS_LOOKED_INTO = 16  # For generators and values.


class _Current(threading.local):
    loading: Loading | None = None


current = _Current()


class Loading:
    """One worker's share of an epoch. It is `current` from begin_batch() to end_batch()."""

    def __init__(
        self, loader: int, epoch: int, worker: int | None, is_stream: bool, has_ranks: bool, roots: dict[str, Any]
    ) -> None:
        """Random generators are looked for in `roots`."""
        self.batch = 0
        self.stages = StageNames(loader, epoch == 0, [READ.decode(), COLLATE.decode()])
        self.probing = Probing(loader, epoch, is_stream)
        self.clips = ClipWatch(loader)
        self.loader_id = loader
        self._epoch = epoch
        self._worker = worker
        self._is_stream = is_stream
        self._hashes_content = is_stream or has_ranks
        self._samples: list[int] = []
        self.generators = GeneratorWatch(loader, epoch, worker, roots)
        self._hashes_values = False
        self._fresh_field: FreshField | None = None
        self._has_collated = False
        self._passes_since_full = 0
        self._overwrites = OverwriteWatch(loader) if epoch == 0 else None
        if epoch >= _EPOCHS_LOOKED_INTO:
            self.generators.samples_left = self.generators.batches_left = 0

    @STAGES.guarded_method
    def locate(self, stage: bytes, callee: Any, wrapper: Any = None) -> None:
        """Where `callee` is a library's, the program's own code is looked for in `wrapper`."""
        function = function_behind(callee)
        if not function or is_library(function):
            function = own_function_in(wrapper) if wrapper is not None and self._epoch == 0 else None
        if function:
            place = function.__code__.co_filename, function.__qualname__, function.__code__.co_firstlineno
            log.sink.write_at(events.stage_located(loader=self.loader_id, stage=stage.decode()), [place])

    def begin_batch(self, batch: int, number: int, epoch: int) -> None:
        """`epoch` is a later one where an endless sampler has gone round."""
        self._hashes_values = epoch < _EPOCHS_LOOKED_INTO
        self.batch = batch
        self._passes_since_full = gc.get_count()[2]
        self._samples = []
        current.loading = self
        log.sink.begin_batch(batch, self.loader_id, epoch, number, UNKNOWN if self._worker is None else self._worker)
        self.probing.begin_batch(batch, number)
        if self._fresh_field:
            self._fresh_field.begin_batch()
        # In a worker, nothing else draws between two batches.
        if self._worker is None and (self.generators.samples_left or self.generators.batches_left):
            self.generators.skip_draws()

    def end_batch(self, is_made: bool) -> None:
        current.loading = self._overwrites = None
        log.sink.begin_stage(None, UNKNOWN)
        self.probing.end_batch()
        # A full pass of the collector resets its count of the lesser ones.
        if gc.get_count()[2] < self._passes_since_full:
            log.sink.write(events.garbage_collected(batch=self.batch))
        log.sink.end_batch()
        if not is_made:
            log.sink.write(events.batch_consumed(batch=self.batch))

    def note_sample(self, sample: int, asked: int, key: bytes | None, value: Any) -> None:
        """None is how a dataset passes over a sample, which then never reaches the loop."""
        if value is None:
            log.sink.begin_stage(None, UNKNOWN)
            return
        content = CONTENTS.run(self.loader_id, self._hash, value) if self._hashes_content else None
        log.sink.end_sample(sample, asked, UNKNOWN if content is None else content, key)
        if self.probing.probe:
            self.probing.end_sample(len(self._samples), [sample], [value])
        if self.clips.clip:
            self.clips.end_sample(self.batch, sample, value)
        self._samples.append(sample)
        if self.generators.samples_left:
            self.generators.note_sample()
            if self._overwrites and self._overwrites.samples_left:
                CONTENTS.run(self.loader_id, self._overwrites.note_sample, sample, value)

    @property
    def is_routine(self) -> bool:
        """Whether note_sample() would only record the sample."""
        return not (
            self._hashes_content or self.generators.samples_left or self.probing.is_wanted or self.clips.has_heard
        )

    def note_routine(self, samples: list[int]) -> None:
        self._samples = samples

    def note_rows(self, samples: Sequence[int], hashes: Sequence[int]) -> None:
        """For a stream's ready-made batch."""
        for sample, hashed in zip(samples, hashes):
            log.sink.end_sample(sample, UNKNOWN, hashed & log.HASH_MASK, None)
        self.probing.end_sample(0, (), ())
        self._samples += samples
        if self.generators.samples_left:
            self.generators.note_sample()

    @property
    def samples_in_batch(self) -> int:
        return len(self._samples)

    def _hash(self, value: Any) -> int | None:
        content = hash_content(value)
        if isinstance(content, int):
            return content
        if self._is_stream:  # Other samples are known by their indices.
            why = f"samples hold a {content}, which cannot be compared; yield tensors or arrays, or add a `__key__`"
            log.miss(why, Evidence.CONTENTS, self.loader_id)
        return None

    @SAMPLES.guarded_method
    def note_samples(self, names: Sequence[Name], values: Any) -> None:
        """For those that one call has loaded."""
        is_itemised = type(values) is list and len(values) == len(names)
        if self._is_stream and not is_itemised:
            log.miss("its fetcher is not PyTorch's, so samples were not compared", Evidence.CONTENTS, self.loader_id)
        first_slot = len(self._samples)
        for at, (sample, asked, key) in enumerate(names):
            if is_itemised and values[at] is None:
                continue
            is_hashed = is_itemised and self._hashes_content
            content = CONTENTS.run(self.loader_id, self._hash, values[at]) if is_hashed else None
            log.sink.end_sample(sample, asked, UNKNOWN if content is None else content, key)
            self._samples.append(sample)
        loaded = [value for value in values if value is not None] if is_itemised else []
        self.probing.end_sample(first_slot, self._samples[first_slot:], loaded)

    @SAMPLES.guarded_method
    def note_failure(self, error: BaseException, names: Sequence[Name]) -> None:
        if issubclass(type(error), Exception) and names:
            key = (names[0].key or b"").decode() if len(names) == 1 else ""
            failures.report_failed_read(error, self.batch, [name.sample for name in names], key)
        elif issubclass(type(error), SystemExit):
            failures.report_exit(error, self.batch, names[0].sample if len(names) == 1 else None)

    def collate(self, function: Callable[[Any], Any], asked_for: Sequence[int], is_custom: bool, data: Any) -> Any:
        """`asked_for` is empty unless `data` is a list of samples, and then includes those that came as None."""
        # The program's own function may sort or empty the list, and pad its samples in place.
        values = list(data) if asked_for and type(data) is list else []
        inputs = [value for value in values if value is not None] if is_custom else []
        extents = LAYOUTS.run(self.loader_id, padding.extents_of, inputs) if inputs else None
        # A row of a batch that such a function has made depends on the other rows, by its padding.
        if inputs and self._hashes_values:
            CONTENTS.run(self.loader_id, self._write_hashes, None, inputs)
        log.sink.begin_stage(COLLATE, UNKNOWN)
        try:
            batch = function(data)
        except BaseException as error:
            if issubclass(type(error), Exception) and (samples := asked_for or self._samples):
                SAMPLES.run(self.loader_id, failures.report_failed_collation, error, self.batch, samples, values)
            raise
        clean = VALUES.run(self.loader_id, self._clean_field, values) if values and not is_custom else None
        fields = self.describe(batch, extents or {}, bool(asked_for), inputs, clean)
        if fields and not inputs and self._hashes_values:
            CONTENTS.run(self.loader_id, self._write_hashes, fields, values if asked_for else [data])
        return batch

    def _clean_field(self, samples: list[Any]) -> str | None:
        """The name of a field that need not be searched."""
        field = self._fresh_field
        if not self._has_collated:
            self._has_collated, self._fresh_field = True, fresh_field_of(samples[0])
        return field.name if field and field.is_clean_in(samples) else None

    def _write_hashes(self, fields: Fields | None, samples: Sequence[Any]) -> None:
        """The rows of `fields` are far quicker to hash, but leave out any text."""
        rows = len(self._samples)
        is_by_rows = fields and contents.are_rows_telling(fields, rows)
        hashes = contents.hash_rows(fields, rows) if fields and is_by_rows else []
        contents.write(self.batch, hashes or contents.hash_samples(samples if len(samples) == rows else ()))

    def describe(
        self, batch: Any, extents: dict[str, Any], is_collated: bool, inputs: Sequence[Any], clean: str | None = None
    ) -> Fields | None:
        log.sink.begin_stage(None, UNKNOWN)
        if fields := FIELDS.run(
            self.loader_id, Fields, batch, len(self._samples) if is_collated or len(self._samples) > 1 else None
        ):
            VALUES.run(self.loader_id, check_values, self.loader_id, self.batch, fields, self._samples, inputs, clean)
            LAYOUTS.run(self.loader_id, self._describe_fields, fields, extents, is_collated)
        if self.generators.batches_left:
            self.generators.note_batch()
        return fields

    def _describe_fields(self, fields: Fields, extents: dict[str, Any], is_collated: bool) -> None:
        count = len(self._samples)
        fields.say_what_is_unseen(self.loader_id)
        fields.keep_largest(self.loader_id)
        describe_loaded(self.batch, fields, count, is_collated, padding.find_padding(fields.arrays, extents, count))
