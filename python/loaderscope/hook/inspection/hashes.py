"""Hashes that agree between processes. Equal values have equal ones, however little of a large array is read."""

from __future__ import annotations

import marshal
import sys
import zlib
from collections import UserDict
from typing import Any

from .. import log, native
from ..sink import utf8
from .arrays import as_array, is_numpy_array, is_tensor, members, plain_number
from .objects import ABSENT, PLAIN_KINDS, attributes, class_member, is_a, parts, plain_text, type_name

LEAST_TELLING_BYTES = 16  # Smaller samples are often equal by chance.
_MAX_DEPTH = 32
_MAX_PARTS = 1 << 14
_MAX_PART_ITEMS = 1 << 20
_DATASET_DEPTH = 4
_DATASET_PARTS = 64


def hash_bytes(data: bytes) -> int:
    return native.library.hash_bytes(data, len(data), b"", 0) & log.HASH_MASK


def _hash_leaf(value: Any) -> int | None:
    kind = type(value)
    if kind is int or kind is bool:
        return hash((value, value < 0))
    if kind is float:
        return hash(value) if value == value else 0
    if kind is bytes:
        return hash_bytes(value)
    if value is None or kind is range or kind is complex:
        return hash_bytes(utf8(str(value)))
    if (text := plain_text(value)) is not None:
        return hash_bytes(utf8(text))
    if array := as_array(value):
        return native.library.hash(*array.runs()) if array.address or 0 in array.shape else None
    if (number := plain_number(value)) is not None:
        return _hash_leaf(number)
    numpy = sys.modules.get("numpy")
    if numpy and is_numpy_array(value) and (plain := numpy.ndarray.view(value, numpy.ndarray)).dtype.kind in "SUMm":
        return native.library.hash(plain.ctypes.data, plain.nbytes, b"", 0) if plain.flags.c_contiguous else None
    return hash_bytes(numpy.generic.tobytes(value)) if numpy and issubclass(kind, numpy.generic) else None


def _is_record(value: Any) -> bool:
    if is_a(value, dict, list, tuple, UserDict) or is_tensor(value) or is_numpy_array(value):
        return True
    return any(class_member(type(value), name) is not ABSENT for name in ("__dataclass_fields__", "keys"))


class _Hasher:
    def __init__(self, reads_objects: bool) -> None:
        self.obstacle = ""  # The type of what could not be read.
        self.size_bytes = 0  # Roughly, of what has been read.
        self._reads_objects = reads_objects
        self._parts_left = _MAX_PARTS

    def hash(self, value: Any, depth: int = 0) -> int | None:
        kind = type(value)
        if kind not in (dict, tuple):
            whole = self._hash_plain_list(value) if kind is list else self._hash_one(value)
            if whole is not None:
                return whole
        found = members(value) if depth < _MAX_DEPTH and (self._reads_objects or _is_record(value)) else []
        self._parts_left -= len(found)
        if self._parts_left < 0 or not (found or kind in (dict, tuple)):
            self.obstacle = type_name(value)
            return None
        hashes = []
        for _, part in found:
            hashes.append(hashed := self.hash(part, depth + 1))
            if hashed is None:
                return None
        return hash(tuple(hashes))

    def _hash_one(self, value: Any) -> int | None:
        array = None if type(value) in PLAIN_KINDS else as_array(value)
        if (leaf := _hash_leaf(array or value)) is not None:
            self.size_bytes += array.size_bytes if array else len(value) if type(value) in (str, bytes) else 4
        return leaf

    def _hash_plain_list(self, items: list[Any]) -> int | None:
        hashed: int | None = native.library.hash_integers(items)
        if hashed is not None:
            self.size_bytes += 4 * len(items)
        elif PLAIN_KINDS.issuperset(map(type, items)):
            coded = marshal.dumps(items, 2)  # Later versions depend on reference counts.
            self.size_bytes += len(coded)
            hashed = hash_bytes(coded)
        return hashed


def hash_key(key: Any) -> int | None:
    hashed = _Hasher(True).hash(key)
    return None if hashed is None else hashed & log.HASH_MASK


def hash_content(sample: Any) -> int | str:
    """If a part of it cannot be read, that part's type instead, since what remains may be a mere label."""
    if type(sample) is dict and "__key__" in sample:  # WebDataset's name for it outlasts augmentation.
        sample = sample["__key__"], sample.get("__url__")
    hasher = _Hasher(False)
    hashed = hasher.hash(sample)
    return hasher.obstacle if hashed is None else hashed & log.HASH_MASK


def hash_values(sample: Any) -> int:
    """0 if it cannot be read, or is too small to be told from others by them."""
    hasher = _Hasher(False)
    hashed = hasher.hash(sample)
    return 0 if hashed is None or hasher.size_bytes < LEAST_TELLING_BYTES else hashed & log.HASH_MASK


def _path_in(item: Any) -> str:
    return plain_text(item[0] if type(item) is tuple and item else item) or ""


def hash_part(dataset: Any, size: int) -> int:
    """Tells which part of the data it has. See LoaderCreated."""
    for name, items in attributes(dataset).items() if size <= _MAX_PART_ITEMS else ():
        if type(items) not in (list, range) or len(items) != size:
            continue
        if name == "indices" and type(items[0]) is int:
            return sum(hash((item, 0)) for item in items if type(item) is int) & log.HASH_MASK
        # Each machine may have the files in a folder of its own.
        if _path_in(items[0]):
            return sum(zlib.crc32(utf8(_path_in(item).rpartition("/")[2])) for item in items)
    return 0


def hash_dataset(dataset: Any, reads_arrays: bool) -> int:
    """Of its settings, and the start of its lists."""
    hashes, level = [], [dataset]
    for _ in range(_DATASET_DEPTH):
        below: list[Any] = []
        for value in level[: _DATASET_PARTS * 4]:
            array = as_array(value)
            # Ranks on other machines know a mapped file by another place.
            is_by_shape = array and (not reads_arrays or array.is_mapped)
            if (leaf := hash(array.shape) if array and is_by_shape else _hash_leaf(value)) is not None:
                hashes.append(leaf)
                continue
            hashes.append(len(value) if type(value) in (list, tuple, dict) else hash_bytes(utf8(type_name(value))))
            below += [part for _, part in parts(value, 8 if type(value) is list else _DATASET_PARTS)]
        level = below
    return hash(tuple(hashes)) & log.HASH_MASK
