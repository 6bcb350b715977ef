"""One view of the tensors and arrays of PyTorch, NumPy and other libraries."""

from __future__ import annotations

import ctypes
import math
import re
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

from .interruptions import raise_if_from_handler


class Array(NamedTuple):
    dtype: str  # NumPy's name.
    item_bytes: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]  # In elements.
    is_contiguous: bool
    address: int  # 0 unless it is in host memory.
    is_tensor: bool
    device: str = ""  # Empty where the address says it all.

    @property
    def size_bytes(self) -> int:
        return math.prod(self.shape) * self.item_bytes

    @property
    def is_readable(self) -> bool:
        return self.address != 0 and self.is_contiguous

    def read(self, offset_bytes: int, count: int) -> bytes:
        return ctypes.string_at(self.address + offset_bytes, count)


_dtype_names: dict[Any, str] = {}


def _name_of(dtype: Any) -> str:
    if (name := _dtype_names.get(dtype)) is None:
        name = _dtype_names[dtype] = str(dtype).removeprefix("torch.")
    return name


def dense_strides(shape: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


def _of_tensorflow(value: Any) -> Array:
    shape, dtype = tuple(value.shape), value.dtype
    device = ":".join(value.backing_device.lower().split(":")[-2:]).replace("cpu:0", "cpu")
    is_readable = device == "cpu" and re.fullmatch(r"bool|(u?int|float|complex)(8|16|32|64|128)", dtype.name)
    # Unlike numpy(), a memoryview makes no copy.
    address = sys.modules["numpy"].asarray(memoryview(value)).ctypes.data if is_readable else 0
    item_bytes = 1 if dtype.name == "string" else dtype.size
    return Array(dtype.name, item_bytes, shape, dense_strides(shape), True, address, False, device)


def _of_oneflow(value: Any) -> Array:
    """Its operators run later, on threads of their own, so the memory is not to be read."""
    layout = tuple(value.shape), tuple(value.stride()), value.is_contiguous()
    device = str(value.device).replace("cpu:0", "cpu") if value.is_local else value.placement.type
    return Array(str(value.dtype).removeprefix("oneflow."), value.element_size(), *layout, 0, False, device)


# By the name of the type, and its package.
_OTHERS: dict[str, tuple[str, Callable[[Any], Array]]] = {
    "Array": (__package__, lambda value: value),
    "EagerTensor": ("tensorflow.", _of_tensorflow),
    "Tensor": ("oneflow", _of_oneflow),
}


def as_array(value: Any) -> Array | None:
    """Holds no reference, so it is good only while the caller keeps the value."""
    torch, numpy = sys.modules.get("torch"), sys.modules.get("numpy")
    if torch and issubclass(type(value), torch.Tensor):
        # Subclasses and modes would see these calls.
        with torch._C.DisableTorchFunction():
            try:
                address = value.data_ptr() if value.is_cpu else 0
                layout = tuple(value.shape), value.stride(), value.is_contiguous()
                device = "" if address else str(value.device)
            except RuntimeError as error:  # Sparse, nested or fake.
                raise_if_from_handler(error)
                return None
            return Array(_name_of(value.dtype), value.element_size(), *layout, address, True, device)
    if numpy and issubclass(type(value), numpy.ndarray) and value.dtype.kind in "biufc":
        # To touch a mapped file is to read it.
        address = 0 if issubclass(type(value), numpy.memmap) else value.ctypes.data
        strides = tuple(stride // value.itemsize for stride in value.strides)
        return Array(
            _name_of(value.dtype), value.itemsize, value.shape, strides, value.flags.c_contiguous, address, False
        )
    other = _OTHERS.get(type(value).__name__)
    return other[1](value) if other and type(value).__module__.startswith(other[0]) else None
