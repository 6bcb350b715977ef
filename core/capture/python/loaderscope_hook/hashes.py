"""Hashes that agree between processes, and take bounded time however large their subject is."""

from __future__ import annotations

import sys
from pathlib import PurePath
from typing import Any

from . import log
from .arrays import as_array
from .objects import parts

_MAX_DEPTH = 4
_MAX_PARTS = 64


def hash_bytes(data: bytes) -> int:
    return log.hash_memory(data, len(data)) & log.HASH_MASK


def _hash_leaf(value: Any) -> int | None:
    kind = type(value)
    if kind is int or kind is bool:
        return hash((value, value < 0))
    if kind is float:
        return hash(value) if value == value else 0
    if kind is bytes:
        return hash_bytes(value)
    if value is None or kind is range or issubclass(kind, (str, PurePath)):
        return hash_bytes(log.utf8(str(value)))
    if array := as_array(value):
        if not array.address or min(array.strides, default=0) < 0:
            return None
        span = 1 + sum((extent - 1) * stride for extent, stride in zip(array.shape, array.strides))
        return log.hash_memory(array.address, 0 if 0 in array.shape else span * array.item_bytes)
    numpy = sys.modules.get("numpy")
    return hash_bytes(value.tobytes()) if numpy and issubclass(kind, numpy.generic) else None


def _hash_parts(value: Any, depth: int) -> int | None:
    if (leaf := _hash_leaf(value)) is not None:
        return leaf
    kind = type(value)
    if kind is list and value and type(value[0]) is int:
        return hash_bytes(log.utf8(repr(value[:1024])))
    is_record = issubclass(kind, (dict, list, tuple)) or hasattr(kind, "__dataclass_fields__") or hasattr(kind, "keys")
    if depth == _MAX_DEPTH or not is_record:
        return None
    hashes = tuple(_hash_parts(part, depth + 1) for _, part in parts(value, _MAX_PARTS))
    return None if None in hashes else hash(hashes)


def hash_content(sample: Any) -> int:
    """UNKNOWN if a part of it cannot be read, since what remains may be a mere label."""
    if type(sample) is dict and "__key__" in sample:  # WebDataset's name for it outlasts augmentation.
        sample = sample["__key__"], sample.get("__url__")
    hashed = _hash_parts(sample, 0)
    return log.UNKNOWN if hashed is None else hashed & log.HASH_MASK


def hash_dataset(dataset: Any, reads_arrays: bool) -> int:
    """Of its settings, and the start of its lists. An array may be a mapped file, which is best left untouched."""
    hashes, level = [], [dataset]
    for _ in range(_MAX_DEPTH):
        below: list[Any] = []
        for value in level[: _MAX_PARTS * 4]:
            array = None if reads_arrays else as_array(value)
            if (leaf := hash(array.shape) if array else _hash_leaf(value)) is not None:
                hashes.append(leaf)
                continue
            hashes.append(
                len(value) if type(value) in (list, tuple, dict) else hash_bytes(log.utf8(type(value).__name__))
            )
            below += [part for _, part in parts(value, 8 if type(value) is list else _MAX_PARTS)]
        level = below
    return hash(tuple(hashes)) & log.HASH_MASK
