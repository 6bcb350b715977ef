"""One view of PyTorch's tensors and NumPy's arrays."""

from __future__ import annotations

import ctypes
import math
import sys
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


def as_array(value: Any) -> Array | None:
    """Holds no reference, so it is good only while the caller keeps the value."""
    torch, numpy = sys.modules.get("torch"), sys.modules.get("numpy")
    if torch and issubclass(type(value), torch.Tensor):
        # Subclasses and modes would see these calls.
        with torch._C.DisableTorchFunction():
            try:
                address = value.data_ptr() if value.is_cpu else 0
                layout = tuple(value.shape), value.stride(), value.is_contiguous()
            except RuntimeError as error:  # Sparse, nested or fake.
                raise_if_from_handler(error)
                return None
            return Array(_name_of(value.dtype), value.element_size(), *layout, address, True)
    if numpy and issubclass(type(value), numpy.ndarray) and value.dtype.kind in "biufc":
        # To touch a mapped file is to read it.
        address = 0 if issubclass(type(value), numpy.memmap) else value.ctypes.data
        strides = tuple(stride // value.itemsize for stride in value.strides)
        return Array(
            _name_of(value.dtype), value.itemsize, value.shape, strides, value.flags.c_contiguous, address, False
        )
    return None
