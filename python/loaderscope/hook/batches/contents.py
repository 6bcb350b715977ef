"""Hashes each sample of a batch, so that samples are known by their values as well as by their indices."""

from __future__ import annotations

import array as packed
from collections.abc import Sequence
from typing import Any

from .. import events, log, native
from ..inspection.hashes import LEAST_TELLING_BYTES, hash_values
from .fields import WHOLE_BATCH, Fields

_MAX_ROWS = 1 << 16


def count_rows(fields: Fields) -> int:
    """How many samples a batch of unknown making seems to hold, or 0. `fields` must have kept its values."""
    counts = {array.shape[:1] for array in fields.arrays.values()}
    has_lone_number = any(slot == WHOLE_BATCH and type(value) in (int, float) for _, slot, value in fields.values or ())
    if len(counts) != 1 or fields.lists or has_lone_number or all(len(one.shape) < 2 for one in fields.arrays.values()):
        return 0
    return sum(counts.pop())


def hash_rows(fields: Fields, rows: int) -> list[int]:
    """Empty unless all that the batch stacks can be read. It takes one call for each field."""
    stacks = [array for array in fields.arrays.values() if array.shape[:1] == (rows,)]
    if (
        not stacks
        or not 0 < rows <= _MAX_ROWS
        or fields.lists
        or any(not one.address or one.is_mapped for one in stacks)
    ):
        return []
    hashes = packed.array("Q", bytes(8 * rows))
    address, _ = hashes.buffer_info()
    for array in stacks:
        native.library.hash_rows(*array.row(0).runs(), array.strides[0] * array.item_bytes, rows, address)
    return hashes.tolist()


def are_rows_telling(fields: Fields, rows: int) -> bool:
    return sum(array.size_bytes for array in fields.arrays.values()) >= rows * LEAST_TELLING_BYTES


def hash_samples(samples: Sequence[Any]) -> list[int]:
    return [hash_values(sample) for sample in samples]


def write(batch: int, hashes: list[int]) -> None:
    if any(hashes):
        log.sink.write(events.batch_hashed(batch=batch, hashes=map((0xFFFFFFFF).__and__, hashes)))
