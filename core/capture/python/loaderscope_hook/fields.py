"""Finds the tensors in a batch, and describes them."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

from . import log
from .arrays import Array, as_array
from .log import group, listed, number, numbers, shape, text
from .objects import PLAIN, parts, path_to

Extents = list[tuple[int, ...]]  # Of each sample.

MAX_FIELDS = 32
MAX_DEPTH = 4
_NO_COLLATION, _STACK, _PAD, _LIST = range(4)
_OWNS, _ALIASES = 0, 3
_DTYPE_NAMES = "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 float32 float64 complex64 complex128"
_DTYPES = {name: code for code, name in enumerate(_DTYPE_NAMES.split(), start=1)} | {"string": 16}


class Samples(list):  # type: ignore[type-arg]
    """An array for each sample, however few they are."""

    is_contiguous = False  # They lie back to back.


def arrays_by_sample(value: Any, depth: int) -> list[Array]:
    """One array for each sample, as opposed to a few fields side by side."""
    if type(value) is not Samples and (type(value) not in (list, tuple) or len(value) <= (3 if depth else 7)):
        return []
    items: list[Array] = []
    for item in value:
        array = as_array(item)
        if not array or (items and (array.dtype, len(array.shape)) != (items[0].dtype, len(items[0].shape))):
            return []
        items.append(array)
    return items


class Fields:
    """A batch's arrays by their paths: `image`, `batch[0]`, `meta.boxes`."""

    def __init__(self, batch: Any) -> None:
        self.arrays: dict[str, Array] = {}
        self.lists: dict[str, Samples] = {}
        self._add(batch, "", 0)

    def _add(self, value: Any, path: str, depth: int) -> None:
        if type(value) in PLAIN or len(self.arrays) + len(self.lists) >= MAX_FIELDS:
            return
        if array := as_array(value):
            self.arrays[path or "batch"] = array
        elif items := arrays_by_sample(value, depth):
            self.lists[path or "batch"] = Samples(items)
            self.lists[path or "batch"].is_contiguous = type(value) is Samples and value.is_contiguous
        elif depth < MAX_DEPTH:
            for key, part in parts(value, MAX_FIELDS):
                self._add(part, path_to(path, key), depth + 1)


def _block_of(array: Array) -> int:
    """See core/wire/log.h."""
    return array.address << 1 | 1 if array.address else 0


def _placement(
    block: int, offset_bytes: int, extent: tuple[int, ...], item_bytes: int, slot_bytes: int, relation: int
) -> bytes:
    data_bytes = math.prod(extent) * item_bytes
    return group(numbers(block, offset_bytes), shape(extent), numbers(data_bytes, slot_bytes, relation))


def _write_array(
    batch: int, name: str, array: Array, collation: int, block: int, extents: Extents, layout: str = ""
) -> None:
    slot_bytes = array.size_bytes // max(len(extents), 1)
    log.write(
        log.TENSOR_DESCRIBED,
        numbers(0, batch) + text(name) + number(_DTYPES.get(array.dtype, 0)),
        shape(array.shape) + shape(array.strides) + text(layout),
        numbers(collation, array.is_contiguous, block, 0),
        listed(
            _placement(block, slot * slot_bytes, extent, array.item_bytes, slot_bytes, _ALIASES)
            for slot, extent in enumerate(extents)
        ),
        text(array.device),
    )


def _write_lists(batch: int, fields: Fields, layouts: Mapping[str, str]) -> None:
    for name, items in fields.lists.items():
        log.write(
            log.TENSOR_DESCRIBED,
            numbers(0, batch) + text(name) + number(_DTYPES.get(items[0].dtype, 0)),
            shape((len(items),)) + shape(()) + text(layouts.get(name, "")) + numbers(_LIST, items.is_contiguous, 0, 0),
            listed(
                _placement(_block_of(item), 0, item.shape, item.item_bytes, item.size_bytes, _OWNS) for item in items
            ),
            text(items[0].device),
        )


def describe_loaded(batch: int, fields: Fields, samples: int, is_collated: bool, padded: dict[str, Extents]) -> None:
    for name, array in fields.arrays.items():
        is_stacked = array.shape[:1] == (samples,) and (is_collated or samples > 1)
        collation = _PAD if name in padded else _STACK if is_stacked else _NO_COLLATION
        # A small block is recorded only when asked for, and an uncollated one may be the dataset's own.
        is_ours = is_collated and collation != _NO_COLLATION and array.is_tensor and array.address
        block = log.block_at(array.address) if is_ours else _block_of(array)
        _write_array(batch, name, array, collation, block, padded.get(name, []))
    _write_lists(batch, fields, {})


def describe_fed(batch: int, data: Any, layouts: Mapping[str, str]) -> None:
    """One whose samples were not seen. Its arrays count as stacks if their first axes agree."""
    fields = Fields(data)
    counts = {array.shape[0] for array in fields.arrays.values() if array.shape} | set(map(len, fields.lists.values()))
    for name, array in fields.arrays.items():
        collation = _STACK if array.shape and len(counts) == 1 else _NO_COLLATION
        _write_array(batch, name, array, collation, _block_of(array), [], layouts.get(name, ""))
    _write_lists(batch, fields, layouts)


def describe_object(shown: int, array: Array) -> None:
    """One that is no field of a batch."""
    head = numbers(shown, 0) + text("") + number(_DTYPES.get(array.dtype, 0))
    log.write(
        log.TENSOR_DESCRIBED, head, shape(array.shape), shape(array.strides), text(""), numbers(0, array.is_contiguous)
    )


def describe_received(batch: int, data: Any) -> None:
    fields = Fields(data)
    for name, array in fields.arrays.items():
        _write_array(batch, name, array, _NO_COLLATION, _block_of(array), [])
    _write_lists(batch, fields, {})
