"""Reads the loss. One on a GPU is copied behind the work that is queued there, and picked up once it has arrived."""

from __future__ import annotations

import ctypes
import struct
import sys
import weakref
from collections import deque
from typing import Any

from .. import events, log
from ..inspection.arrays import as_array, of_tensor
from ..inspection.numeric import float_bits

_FORMATS = {"float16": "<e", "bfloat16": "<f", "float32": "<f", "float64": "<d"}
_MAX_UNDER_WAY = 256  # Half of the slots in core/capture/preload/gpu/hook_copies.c.


def _write(batch: int, dtype: str, raw: bytes) -> None:
    (loss,) = struct.unpack(_FORMATS[dtype], b"\0\0" + raw if dtype == "bfloat16" else raw)
    log.sink.write(events.loss_seen(batch=batch, bits=float_bits(loss)))


def _read_later(loss: Any, item_bytes: int) -> int:
    torch = sys.modules["torch"]
    with torch._C.DisableTorchFunction():
        if not of_tensor(loss, "is_cuda") or (device := of_tensor(loss, "get_device")()) != torch._C._cuda_getDevice():
            return 0
        return log.sink.read_later(
            of_tensor(loss, "data_ptr")(), item_bytes, torch._C._cuda_getCurrentRawStream(device)
        )


class LossReader:
    def __init__(self) -> None:
        self._under_way: deque[tuple[int, str, int, int]] = deque()  # Batch, type, address and size.
        self._unscaled: tuple[weakref.ref[Any], Any] | None = None

    def note_scaling(self, loss: Any, scaled: Any) -> None:
        """A GradScaler's factor changes as training goes, and would show as jumps in the loss."""
        if as_array(loss) and as_array(scaled):
            # The scaled one's graph holds all that the other's does, so that may live as long.
            self._unscaled = weakref.ref(scaled, self._forget_unscaled), loss

    def _forget_unscaled(self, _: Any) -> None:
        self._unscaled = None

    def read(self, batch: int, loss: Any) -> None:
        unscaled, self._unscaled = self._unscaled, None
        if self._under_way:
            self.collect()
        if unscaled and unscaled[0]() is loss:
            loss = unscaled[1]
        array = as_array(loss) if batch else None
        if not array or array.dtype not in _FORMATS or array.size_bytes != array.item_bytes:
            return
        if array.address:
            _write(batch, array.dtype, array.read(0, array.item_bytes))
        elif len(self._under_way) < _MAX_UNDER_WAY and (address := _read_later(loss, array.item_bytes)):
            self._under_way.append((batch, array.dtype, address, array.item_bytes))

    def collect(self) -> None:
        """One that keeps all its bits set, although a later one has arrived, is a NaN of that form."""
        raws = [ctypes.string_at(address, size) for _, _, address, size in self._under_way]
        while raws and raws[-1].count(0xFF) == len(raws[-1]):
            raws.pop()
        for raw in raws:
            _write(*self._under_way.popleft()[:2], raw)
