"""What the loop's own process can see of the dataset that it hands to its workers."""

from __future__ import annotations

from typing import Any

from ..faults import DATASETS
from . import pickling, shared_files
from .stale_state import WorkersCopy

_EPOCHS_WITH_FILES_WATCHED = 2


class HandOff:
    """For one set of workers, however many epochs they serve. `given` is what they get, by name."""

    def __init__(self, loader: int, epoch: int, are_kept: bool, may_share_files: bool) -> None:
        self.loader_id = loader
        self.pickled_bytes = 0  # For one worker.
        self._epoch = epoch
        self._are_kept = are_kept
        self._copy: WorkersCopy | None = None
        is_watched = may_share_files and epoch < _EPOCHS_WITH_FILES_WATCHED
        self.offsets_at_fork = DATASETS.run(loader, shared_files.read_offsets) if is_watched else None
        self._offsets_at_wait: shared_files.Offsets = {}

    @DATASETS.guarded_method
    def note_started(self, given: dict[str, Any]) -> None:
        """Pickling the dataset has by now moved its tensors to shared memory."""
        if self._are_kept:
            self._copy = WorkersCopy(self.loader_id, given)
        if self.pickled_bytes and self._epoch == 0:
            pickling.report(self.loader_id, self.pickled_bytes, given["dataset"])

    @DATASETS.guarded_method
    def note_next_epoch(self, epoch: int, given: dict[str, Any]) -> None:
        if self._copy:
            self._copy.compare(epoch, given)

    @DATASETS.guarded_method
    def begin_first_wait(self) -> None:
        self._offsets_at_wait = shared_files.read_offsets()

    @DATASETS.guarded_method
    def end_first_wait(self, dataset: Any) -> None:
        at_fork, self.offsets_at_fork = self.offsets_at_fork, None
        shared_files.report_moved(self.loader_id, at_fork or {}, self._offsets_at_wait, dataset)
