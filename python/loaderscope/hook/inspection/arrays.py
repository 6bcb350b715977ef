"""One view of the tensors and arrays of PyTorch, NumPy and other libraries. No code of a subclass is run."""

from __future__ import annotations

import ctypes
import functools
import math
import re
import struct
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

from .. import events, native
from ..signal_handlers import raise_if_from_handler
from .objects import class_member, is_library, parts, type_name

_DTYPE_NAMES = """bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 float32 float64 complex64 complex128
    bytes string bfloat16 float8_e4m3fn float8_e4m3fnuz float8_e5m2 float8_e5m2fnuz float8_e8m0fnu"""
_CODES = {name.replace("_", "").lower(): code for name, code in vars(events.DType).items() if name.isupper()}
DTYPES: dict[str, int] = {name: _CODES[name.replace("_", "")] for name in _DTYPE_NAMES.split()}
_STRUCT_CODES = dict(zip(DTYPES, "?bhiqBHIQefd"))
_STORED_AS = {"qint8": "int8", "quint8": "uint8", "qint32": "int32"}
_PACKED = ("quint4x2", "quint2x4")  # Their shapes count more elements than they have bytes.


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
    def is_mapped(self) -> bool:
        """To touch such memory is to read a file, which may be slow, or cut short."""
        return native.library.place_in_file(self.address) != 0

    @property
    def is_readable(self) -> bool:
        """By read()."""
        return self.address != 0 and self.is_contiguous and not self.is_mapped

    def read(self, offset_bytes: int, count: int) -> bytes:
        return ctypes.string_at(self.address + offset_bytes, count)

    def row(self, index: int) -> Array:
        address = self.address + index * self.strides[0] * self.item_bytes
        return Array(self.dtype, self.item_bytes, self.shape[1:], self.strides[1:], self.is_contiguous, address, False)

    def runs(self) -> tuple[int, int, bytes, int]:
        """Its memory and no more, as the first arguments of the functions in core/capture/preload/hook_values.c."""
        if self.is_contiguous or 0 in self.shape:
            return self.address, self.size_bytes, b"", 0
        run_bytes, axes = self.item_bytes, []
        for stride, extent in sorted(zip(self.strides, self.shape)):
            if stride * self.item_bytes == run_bytes:
                run_bytes *= extent
            elif stride != 0 and extent > 1:
                axes.append(struct.pack("qq", extent, stride * self.item_bytes))
        return self.address, run_bytes, b"".join(axes), len(axes)

    def numbers(self) -> list[Any]:
        """Empty if they cannot be read."""
        code = _STRUCT_CODES.get(self.dtype)
        if not code or not self.address or self.is_mapped:
            return []
        if self.is_contiguous:
            return list(struct.unpack(f"{math.prod(self.shape)}{code}", self.read(0, self.size_bytes)))
        rows = (self.row(index)._replace(is_contiguous=len(self.shape) == 1) for index in range(self.shape[0]))
        return [number for row in rows for number in row.numbers()]


@functools.lru_cache(maxsize=256)
def _name_of(dtype: Any) -> str:
    name = str(dtype).removeprefix("torch.")
    return _STORED_AS.get(name, name)


def dense_strides(shape: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


def is_numpy_array(value: Any) -> bool:
    array = getattr(sys.modules.get("numpy"), "ndarray", None)
    return array is not None and issubclass(type(value), array)


def is_tensor(value: Any) -> bool:
    tensor = getattr(sys.modules.get("torch"), "Tensor", None)
    return tensor is not None and issubclass(type(value), tensor)


def of_array(array: Any, name: str) -> Any:
    """An attribute as ndarray defines it, whatever a subclass does."""
    return vars(sys.modules["numpy"].ndarray)[name].__get__(array)


def of_tensor(tensor: Any, name: str) -> Any:
    """An attribute as PyTorch's C++ class defines it. Use it under DisableTorchFunction."""
    return getattr(sys.modules["torch"].Tensor.__base__, name).__get__(tensor)


def is_wrapper(tensor: Any) -> bool:
    """Whether it is of a subclass that answers in Python even for its shape, as a jagged or distributed one is."""
    kind, plain = type(tensor), sys.modules["torch"].Tensor
    return kind is not plain and class_member(kind, "__torch_dispatch__") is not class_member(
        plain, "__torch_dispatch__"
    )


def plain_number(value: Any) -> Any:
    """The bool, int or float that a number of Python's or NumPy's stands for. None for other values."""
    kind = type(value)
    if kind is int or kind is float or kind is bool:
        return value
    if issubclass(kind, (int, float)):
        return int.__int__(value) if issubclass(kind, int) else float.__float__(value)
    numpy = sys.modules.get("numpy")
    if numpy and issubclass(kind, (numpy.integer, numpy.floating, numpy.bool_)) and is_library(kind):
        return float(value) if issubclass(kind, numpy.floating) else value.item()
    return None


@functools.cache
def _tensor_reader(torch: Any) -> Callable[[Any], Array | None]:
    """Every step describes several tensors, so PyTorch's functions are looked up once."""
    plain, base, unwatched = torch.Tensor, torch.Tensor.__base__, torch._C.DisableTorchFunction
    dtype_of, device_of, layout_of = base.dtype.__get__, base.device.__get__, base.layout.__get__
    is_nested, is_cpu, strided = base.is_nested.__get__, base.is_cpu.__get__, torch.strided
    shape_of, strides_of, is_contiguous, item_bytes_of = (
        base.shape.__get__,
        base.stride,
        base.is_contiguous,
        base.element_size,
    )
    # data_ptr() would copy a tensor that shares its memory until it is written to.
    address_of = getattr(base, "const_data_ptr", base.data_ptr)

    def read(value: Any) -> Array | None:
        # Subclasses and modes would see these calls.
        with unwatched():
            if (type(value) is not plain and is_wrapper(value)) or is_nested(value) or layout_of(value) is not strided:
                return None
            dtype = _name_of(dtype_of(value))
            try:
                address = address_of(value) if is_cpu(value) and dtype not in _PACKED else 0
                layout = tuple(shape_of(value)), strides_of(value), is_contiguous(value)
            except RuntimeError as error:  # It has no storage, as inside vmap.
                raise_if_from_handler(error)
                return None
            return Array(dtype, item_bytes_of(value), *layout, address, True, "" if address else str(device_of(value)))

    return read


def _of_numpy(value: Any, numpy: Any) -> Array | None:
    if type(value) is not numpy.ndarray:
        value = numpy.ndarray.view(value, numpy.ndarray)
    dtype, item_bytes = _name_of(value.dtype), value.itemsize
    if value.dtype.kind not in "biufc" and dtype not in DTYPES:
        return None
    is_contiguous = value.flags.c_contiguous
    # Such as one field of packed records.
    is_askew = not is_contiguous and any(stride % item_bytes for stride in value.strides)
    strides = tuple(stride // item_bytes for stride in value.strides)
    return Array(dtype, item_bytes, value.shape, strides, is_contiguous, 0 if is_askew else value.ctypes.data, False)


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
    "Array": (__name__, lambda value: value),
    "EagerTensor": ("tensorflow.", _of_tensorflow),
    "Tensor": ("oneflow", _of_oneflow),
}


def as_array(value: Any) -> Array | None:
    """Holds no reference, so it is good only while the caller keeps the value."""
    if (torch := sys.modules.get("torch")) and issubclass(type(value), torch.Tensor):
        return _tensor_reader(torch)(value)
    if (numpy := sys.modules.get("numpy")) and issubclass(type(value), numpy.ndarray):
        return _of_numpy(value, numpy)
    other = _OTHERS.get(type_name(value))
    return other[1](value) if other and type(value).__module__.startswith(other[0]) else None


def shape_of(value: Any) -> tuple[int, ...] | None:
    """Also of an array of strings or objects."""
    if is_numpy_array(value):
        return of_array(value, "shape")
    array = as_array(value)
    return array.shape if array else None


# The methods that give the dense tensors behind each of PyTorch's layouts.
_DENSE_PARTS = {
    "strided": ("values",),  # Nested.
    "sparse_coo": ("_indices", "_values"),
    **dict.fromkeys(("sparse_csr", "sparse_bsr"), ("crow_indices", "col_indices", "values")),
    **dict.fromkeys(("sparse_csc", "sparse_bsc"), ("ccol_indices", "row_indices", "values")),
}


def _dense_parts(tensor: Any) -> list[tuple[str, Any]]:
    """They are views, so their memory lasts as long as the tensor."""
    if is_wrapper(tensor):
        return [(name.lstrip("_"), part) for name, part in parts(tensor) if is_tensor(part)]
    torch = sys.modules["torch"]
    with torch._C.DisableTorchFunction(), torch._C._DisableTorchDispatch():
        try:
            methods = _DENSE_PARTS.get(_name_of(of_tensor(tensor, "layout")), ())
            return [(name.lstrip("_"), of_tensor(tensor, name)()) for name in methods]
        except RuntimeError as error:
            raise_if_from_handler(error)
            return []


def members(value: Any) -> list[tuple[Any, Any]]:
    """Like parts(), for what is no Array. A sparse or jagged tensor gives the dense ones that it is made of."""
    if type(value) in (list, tuple):  # Most batches are, and parts() has many questions to ask first.
        return list(enumerate(value))
    if is_tensor(value):
        return _dense_parts(value)
    if is_numpy_array(value):
        plain = sys.modules["numpy"].ndarray.view(value, sys.modules["numpy"].ndarray)
        if plain.dtype.kind == "O":
            return list(enumerate(plain.flat))
        return [(name, plain[name]) for name in plain.dtype.names or ()]
    return parts(value)
