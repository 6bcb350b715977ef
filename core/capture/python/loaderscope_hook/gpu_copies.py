"""Times the training loop's copies to a GPU, and notes which block each batch's tensors are copied to."""

from __future__ import annotations

import sys
import threading
import time
from typing import Any, NamedTuple

from . import gpu_history, log
from .fields import Fields
from .interruptions import raise_if_from_handler
from .log import guarded, numbers, text
from .patching import replace_method

_GPU_COPIED = 1282
_LEAST_TIMED_BYTES = 1 << 20


class _Received(NamedTuple):
    batch: int
    spans: list[tuple[int, int, str]]  # Each field's address, size and name.
    why_pageable: str


class _Copy(NamedTuple):
    size: int
    is_pinned: bool
    is_timed: bool
    batch: int
    field: str
    why_pageable: str
    began_ns: int


class _Thread(threading.local):
    is_copying = False  # A __torch_function__ comes back through the same method.


_thread = _Thread()
_received: _Received | None = None


@guarded
def note_delivery(batch: int, data: Any, was_pinned: bool) -> None:
    """Only addresses are kept, so that the batch lives no longer for it."""
    global _received
    if gpu_history.history:
        fields = Fields(data)
        arrays = [*fields.arrays.items(), *((name, item) for name, items in fields.lists.items() for item in items)]
        unpinnable = f"the DataLoader could not pin it inside a batch of type {type(data).__name__}"
        why_pageable = unpinnable if was_pinned else "its DataLoader has pin_memory=False"
        _received = _Received(batch, [(array.address, array.size_bytes, name) for name, array in arrays], why_pageable)


def _destination(torch: Any, method: str, arguments: tuple[Any, ...], options: dict[str, Any]) -> tuple[Any, bool]:
    """The GPU that the call names, or None, and whether it is told not to block."""
    if method == "cuda":
        device = arguments[0] if arguments else options.get("device")
        return "cuda" if device is None else device, bool(options.get("non_blocking", arguments[1:2] == (True,)))
    try:
        known = {name: value for name, value in options.items() if name != "copy"}
        device, _, non_blocking, _ = torch._C._nn._parse_to(*arguments, **known)
    except (TypeError, RuntimeError) as error:  # The call itself says what is wrong.
        raise_if_from_handler(error)
        return None, False
    return device if device is not None and device.type == "cuda" else None, non_blocking


@guarded
def _before(torch: Any, method: str, tensor: Any, arguments: tuple[Any, ...], options: dict[str, Any]) -> _Copy | None:
    if not (_received and gpu_history.history and gpu_history.history.is_running):
        return None
    device, non_blocking = _destination(torch, method, arguments, options)
    if device is None or tensor.layout != torch.strided or tensor.is_nested:
        return None
    try:
        address, size = tensor.data_ptr(), tensor.numel() * tensor.element_size()
    except RuntimeError as error:  # Inside torch.func, a tensor has no storage.
        raise_if_from_handler(error)
        return None
    field = next((name for start, length, name in _received.spans if start <= address < start + length), None)
    if field is None and size < _LEAST_TIMED_BYTES:
        return None
    is_pinned, is_timed = tensor.is_pinned(), False
    if not is_pinned and size >= _LEAST_TIMED_BYTES:
        # A blocking copy waits for earlier kernels anyway. Another is timed only if there are none.
        stream = torch.cuda.current_stream(device)
        if not non_blocking:
            stream.synchronize()
        is_timed = not non_blocking or stream.query()
    why = "it was made in the loop, after any pinning" if field is None else _received.why_pageable
    batch = 0 if field is None else _received.batch
    return _Copy(size, is_pinned, is_timed, batch, field or "", "" if is_pinned else why, time.monotonic_ns())


@guarded
def _after(copy: _Copy, result: Any) -> None:
    span_ns = time.monotonic_ns() - copy.began_ns
    if gpu_history.history:
        gpu_history.history.declare(result.device.index)
    log.write_here(
        _GPU_COPIED,
        numbers(result.device.index, result.data_ptr(), result.numel() * result.element_size(), span_ns),
        numbers(copy.size, span_ns if copy.is_timed else 0, copy.is_pinned, copy.batch),
        text(copy.field) + text(copy.why_pageable),
    )


def _move(original: Any, tensor: Any, /, *arguments: Any, **options: Any) -> Any:
    if _received is None:
        return original(tensor, *arguments, **options)
    torch: Any = sys.modules["torch"]
    if torch.compiler.is_compiling() or type(tensor) is not torch.Tensor or not tensor.is_cpu or _thread.is_copying:
        return original(tensor, *arguments, **options)
    copy = _before(torch, original.__name__, tensor, arguments, options)
    _thread.is_copying = True
    try:
        result = original(tensor, *arguments, **options)
    finally:
        _thread.is_copying = False
    if copy:
        _after(copy, result)
    return result


def patch(module: Any) -> None:
    """At once, since other modules of PyTorch keep these methods in tables that they look them up in."""
    if gpu_history.is_wanted():
        for name in ("to", "cuda"):
            replace_method(module.Tensor, name, _move)
