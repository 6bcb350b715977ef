"""Copies a batch's values, when a window or the trace wants them. See core/capture/batch_values.h."""

from __future__ import annotations

import contextlib
import ctypes
import itertools
import json
import struct
import sys
from collections.abc import Iterable, Sequence
from ctypes import POINTER, c_bool, c_char_p, c_int64, c_size_t, c_uint64, c_void_p
from typing import Any

from .. import log
from ..inspection.arrays import Array, as_array, is_numpy_array, of_array, of_tensor
from ..sink import utf8
from .fields import Fields

Leaf = tuple[str, int, Any]  # A name, a slot and a value.

_MAX_TENSORS = 4096
_MAX_TEXT = 4096
_MAX_DEVICE_BYTES = 256 << 20


class _Tensor(ctypes.Structure):
    _fields_ = (
        *((name, c_char_p) for name in ("name", "dtype", "device")),
        ("data", c_void_p),
        *((name, c_uint64) for name in ("item_bytes", "rank")),
        *((name, POINTER(c_int64)) for name in ("shape", "strides", "data_strides")),
        *((name, c_uint64) for name in ("storage", "storage_bytes", "storage_offset")),
        ("slot", c_int64),
    )


class _Batch(ctypes.Structure):
    _fields_ = (
        ("batch", c_uint64),
        ("is_held", c_bool),
        ("is_of_stages", c_bool),
        *((name, c_char_p) for name in ("mean", "deviation", "about")),
        ("count", c_size_t),
        ("tensors", POINTER(_Tensor)),
    )


def _longs(values: Sequence[int]) -> Any:
    return (c_int64 * len(values))(*values)


class _Copier:
    def __init__(self, is_held: bool) -> None:
        self._is_held = is_held
        self._device_bytes_left = _MAX_DEVICE_BYTES if is_held else 0
        self._temporaries: list[Any] = []

    def describe(self, name: str, slot: int, value: Any) -> _Tensor:
        tensor = _Tensor(name=utf8(name), slot=slot)
        array = as_array(value)
        if not array:
            array = self._array_of_plain(value)
        tensor.dtype, tensor.item_bytes, tensor.rank = utf8(array.dtype), array.item_bytes, len(array.shape)
        tensor.device = utf8(array.device or "cpu")
        tensor.shape, tensor.strides = _longs(array.shape), _longs(array.strides)
        self._point_at(tensor, array)
        if array.is_tensor:
            self._add_torch(tensor, array, value)
        elif is_numpy_array(value):
            self._add_numpy(tensor, value)
        if not self._is_held and array.is_mapped:
            tensor.data = None
        return tensor

    def _array_of_plain(self, value: Any) -> Array:
        if type(value) is float or (type(value) is int and value.bit_length() < 64):
            dtype, data = (
                ("float64", struct.pack("d", value)) if type(value) is float else ("int64", struct.pack("q", value))
            )
            array = Array(dtype, len(data), (), (), True, 0, False)
        else:
            data = value[:_MAX_TEXT] if type(value) is bytes else utf8(str(value)[:_MAX_TEXT])
            array = Array("string", 1, (len(data),), (1,), True, 0, False)
        self._temporaries.append(data)
        return array._replace(address=ctypes.cast(c_char_p(data), c_void_p).value or 0)

    @staticmethod
    def _point_at(tensor: _Tensor, array: Array) -> None:
        tensor.data = array.address
        tensor.data_strides = _longs([stride * array.item_bytes for stride in array.strides])

    def _add_torch(self, tensor: _Tensor, array: Array, value: Any) -> None:
        torch = sys.modules["torch"]
        # A meta tensor has nothing to copy from.
        with torch._C.DisableTorchFunction(), contextlib.suppress(RuntimeError):
            storage = of_tensor(value, "untyped_storage")()
            tensor.storage, tensor.storage_bytes = storage.data_ptr(), storage.nbytes()
            tensor.storage_offset = of_tensor(value, "storage_offset")()
            if not of_tensor(value, "is_cpu") and 0 < array.size_bytes <= self._device_bytes_left:
                self._device_bytes_left -= array.size_bytes
                with torch._C._DisableTorchDispatch():
                    self._temporaries.append(of_tensor(of_tensor(value, "detach")(), "cpu")())
                self._point_at(tensor, as_array(self._temporaries[-1]) or array)

    @staticmethod
    def _add_numpy(tensor: _Tensor, value: Any) -> None:
        owner = value
        while is_numpy_array(base := of_array(owner, "base")):
            owner = base
        start, address = (of_array(array, "__array_interface__")["data"][0] for array in (owner, value))
        if of_array(owner, "flags").forc:
            tensor.storage, tensor.storage_bytes = start, of_array(owner, "nbytes")
            tensor.storage_offset = max(address - start, 0) // tensor.item_bytes
        tensor.data_strides = _longs(of_array(value, "strides"))
        if not of_array(value, "dtype").isnative:
            tensor.data = None


def _hand_over(batch: int, leaves: Iterable[Leaf], is_held: bool, is_of_stages: bool, about: dict[str, Any]) -> None:
    copier = _Copier(is_held)
    found = [copier.describe(*leaf) for leaf in itertools.islice(leaves, _MAX_TENSORS)]
    mean, deviation = (" ".join(map(repr, about.pop(name, ()))).encode() for name in ("mean", "deviation"))
    tensors = (_Tensor * len(found))(*found)
    values = _Batch(batch, is_held, is_of_stages, mean, deviation, json.dumps(about).encode(), len(found), tensors)
    log.sink.take_values(ctypes.addressof(values))


def hand_over(batch: int, fields: Fields, is_held: bool, about: dict[str, Any]) -> None:
    """Only a batch that is held is copied from a GPU or a mapped file, since that waits for them."""
    shown = (leaf for leaf in fields.values or () if leaf[2] is not None and type(leaf[2]) is not complex)
    _hand_over(batch, shown, is_held, False, about)


def hand_over_stages(batch: int, pictures: Iterable[Leaf], about: dict[str, Any]) -> None:
    _hand_over(batch, pictures, True, True, about)
