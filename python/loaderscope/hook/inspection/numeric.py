"""Looks at the program's arrays with NumPy, if the program has imported that."""

from __future__ import annotations

import struct
import sys
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from .. import log
from .arrays import Array, as_array

_REAL_TYPES = frozenset(
    ["bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64", "float16", "float32", "float64"]
)
_LARGEST_FLOAT32 = 3.4028234e38


def numpy() -> Any:
    """None if it is not there."""
    return sys.modules.get("numpy")


def view_of(array: Array | None) -> Any:
    """None unless it has real numbers in host memory. It is good only for as long as the array is."""
    np = numpy()
    if not np or not array or not array.address or array.is_mapped:
        return None
    if array.dtype == "bfloat16":
        return (view_of(array._replace(dtype="uint16")).astype("uint32") << 16).view("float32")
    if array.dtype not in _REAL_TYPES:
        return None
    interface = {
        "version": 3,
        "data": (array.address, True),
        "shape": array.shape,
        "strides": tuple(stride * array.item_bytes for stride in array.strides),
        "typestr": np.dtype(array.dtype).str,
    }
    return np.asarray(SimpleNamespace(__array_interface__=interface))


def values_of(value: Any) -> Any:
    return view_of(as_array(value))


def unrecorded(function: Callable[..., Any], *arguments: Any) -> Any:
    """Calls it with its arrays kept out of the recording."""
    log.sink.hide_allocations(1)
    try:
        return function(*arguments)
    finally:
        log.sink.hide_allocations(-1)


def aside(function: Callable[..., Any], *arguments: Any) -> Any:
    """Like unrecorded(), with its arithmetic kept out of the program's warnings too."""
    if not (np := numpy()):
        return function(*arguments)
    with np.errstate(all="ignore"):
        return unrecorded(function, *arguments)


def float_bits(number: float) -> int:
    """As events hold a float."""
    number = number * float("inf") if abs(number) > _LARGEST_FLOAT32 else number
    return int.from_bytes(struct.pack("<f", number), "little")
