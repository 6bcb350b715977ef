"""Looks for NaN and infinity in collated batches."""

from __future__ import annotations

import time
from collections.abc import Sequence

from . import log
from .arrays import Array
from .fields import Fields

# The exponent bits of each number in a word of 64.
_EXPONENTS = {
    "float16": 0x7C007C007C007C00,
    "bfloat16": 0x7F807F807F807F80,
    "float32": 0x7F8000007F800000,
    "float64": 0x7FF0000000000000,
}
_RUN_BYTES = 64
_ALWAYS_WHOLE_BYTES = 256 << 10
_SPOT_CHECK_STEP_BYTES = 16 << 10
_FREE_SECONDS = 0.05
_SHARE_OF_CPU = 0.001

_spent_seconds = 0.0


def _scan(batch: int, name: str, array: Array, samples: Sequence[int]) -> None:
    global _spent_seconds
    exponents = _EXPONENTS.get(array.dtype)
    if not exponents or not array.is_readable:
        return
    total_bytes = array.size_bytes
    if total_bytes <= _ALWAYS_WHOLE_BYTES:
        is_flawed = log.has_non_finite(array.address, total_bytes, _RUN_BYTES, exponents)
    else:
        began = time.process_time()
        can_scan_all = _spent_seconds < max(_FREE_SECONDS, _SHARE_OF_CPU * began)
        step_bytes = _RUN_BYTES if can_scan_all else _SPOT_CHECK_STEP_BYTES
        is_flawed = log.has_non_finite(array.address, total_bytes, step_bytes, exponents)
        _spent_seconds += time.process_time() - began
    slot_bytes = total_bytes // len(samples)
    for slot, sample in enumerate(samples if is_flawed else ()):
        start = array.address + slot * slot_bytes
        if log.has_non_finite(start, slot_bytes, _RUN_BYTES, exponents):
            is_nan = log.has_nan(start, slot_bytes, array.item_bytes, exponents)
            log.write(log.NON_FINITE_SEEN, log.numbers(batch, sample), log.text(name), log.number(is_nan))


def check_values(batch: int, fields: Fields, samples: Sequence[int]) -> None:
    """`samples` are in the order of the batch's slots."""
    for name, array in fields.arrays.items():
        if len(samples) == 1 or (samples and array.shape[:1] == (len(samples),)):
            _scan(batch, name, array, samples)
    for name, items in fields.lists.items():
        for sample, item in zip(samples, items) if len(items) == len(samples) else ():
            _scan(batch, name, item, [sample])
