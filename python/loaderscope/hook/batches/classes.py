"""Counts how well the classes are mixed in a loader's batches. Only the counts leave the process."""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Callable

from .. import events, log
from .fields import Fields

_LEAST_ROWS = 4
_MAX_FIELDS = 4
_MAX_CLASSES = 1 << 15
_FIRST_REPORT = 16
# After the first batches, a run of a few is counted now and then.
_ALL_COUNTED, _PERIOD, _RUN = 256, 512, 16


class _Tally:
    def __init__(self, workers: int) -> None:
        self.samples: Counter[int] = Counter()
        self.batches = self.distinct = self.continuing = self.as_long_as_batch = 0
        self._recent: deque[set[int]] = deque(maxlen=max(workers, 1))  # Workers take turns.

    def add(self, labels: list[int], widths: set[int]) -> None:
        present = set(labels)
        self.samples.update(labels)
        self.batches += 1
        self.distinct += len(present)
        self.continuing += any(labels[0] in earlier for earlier in self._recent)
        self.as_long_as_batch += max(present) in widths
        self._recent.append(present)

    @property
    def holds_lengths(self) -> bool:
        """Samples are grouped by those on purpose."""
        return 10 * self.as_long_as_batch >= 9 * self.batches

    def mean_if_shuffled(self) -> float:
        total = sum(self.samples.values())
        return sum(1 - (1 - count / total) ** (total / self.batches) for count in self.samples.values())


class ClassCounter:
    """Any field with one whole number for each sample may be its class."""

    def __init__(self, loader: int, workers: int) -> None:
        self.loader_id = loader
        self._workers = workers
        self._batches = 0
        self._tallies: dict[str, _Tally] = {}

    def add(self, fields_of: Callable[[], Fields]) -> None:
        self._batches += 1
        is_first = self._batches == 1
        if not (self._tallies or is_first) or (self._batches > _ALL_COUNTED and self._batches % _PERIOD >= _RUN):
            return
        arrays = fields_of().arrays
        widths = {extent for array in arrays.values() for extent in array.shape[1:]}
        for name, array in arrays.items():
            is_column = "int" in array.dtype and array.shape[1:] in ((), (1,)) and array.shape >= (_LEAST_ROWS,)
            if is_first and is_column and len(self._tallies) < _MAX_FIELDS:
                self._tallies[name] = _Tally(self._workers)
            if is_column and (tally := self._tallies.get(name)) and (labels := array.numbers()):
                tally.add(labels, widths)
                if len(tally.samples) > _MAX_CLASSES:
                    del self._tallies[name]
        if self._batches >= _FIRST_REPORT and self._batches & (self._batches - 1) == 0:
            self.report()

    def report(self) -> None:
        for name, tally in self._tallies.items():
            if tally.batches >= _FIRST_REPORT and not tally.holds_lengths:
                counted = events.classes_counted(
                    loader=self.loader_id,
                    field=name,
                    batches=tally.batches,
                    classes=len(tally.samples),
                    mean_in_batch=round(100 * tally.distinct / tally.batches),
                    mean_if_shuffled=round(100 * tally.mean_if_shuffled()),
                    continuing_batches=tally.continuing,
                )
                log.sink.write(counted)
