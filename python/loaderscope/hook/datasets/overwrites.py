"""Notices a dataset that loads each sample into the memory of the one before."""

from __future__ import annotations

from typing import Any

from .. import events, log, native
from ..batches.fields import Fields
from ..inspection.hashes import hash_content

CHECKED_SAMPLES = 4


class OverwriteWatch:
    """For the first samples of one batch. They all live until it is collated, so an address means one thing."""

    def __init__(self, loader: int) -> None:
        self.loader_id = loader
        self.samples_left = CHECKED_SAMPLES
        self._seen: dict[tuple[int, int], tuple[int, int | str]] = {}  # By address and size: a sample, and its hash.

    def note_sample(self, sample: int, value: Any) -> None:
        self.samples_left -= 1
        arrays = [array for array in Fields(value, 0).arrays.values() if array.address and array.is_contiguous]
        hashes: dict[tuple[int, int], int | str] = {
            (array.address, array.size_bytes): native.library.hash(*array.runs()) for array in arrays
        }
        if type(value) in (dict, list):
            hashes[id(value), 0] = hash_content(value)
        for place, hashed in hashes.items():
            earlier, earlier_hash = self._seen.setdefault(place, (sample, hashed))
            if earlier_hash != hashed and earlier != sample:
                log.sink.write(events.sample_overwritten(loader=self.loader_id, sample=sample, earlier=earlier))
                self.samples_left = 0
                return
