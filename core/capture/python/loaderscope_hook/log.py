"""Writes events through the recorder's preloaded library. Their layouts are in core/wire/records.h."""

from __future__ import annotations

import ctypes
import functools
import os
import sys
from collections.abc import Callable, Iterable, Sequence
from ctypes import c_char_p, c_int64, c_size_t, c_uint, c_uint32, c_uint64, c_void_p
from types import FrameType
from typing import Any

SOURCE_DECLARED = 1
COUNTER_READ = 10
EVIDENCE_MISSED = 23
TENSOR_DESCRIBED = 68
LOADER_CREATED = 96
EPOCH_BEGAN = 97
EPOCH_ENDED = 98
SAMPLE_FAILED = 101
WAIT_BEGAN = 105
BATCH_DELIVERED = 106
BATCH_CONSUMED = 107
GENERATOR_SEEN = 109
WAIT_ENDED = 110
NON_FINITE_SEEN = 111
STAGE_LOCATED = 112
BATCH_UNPINNED = 1295


class Evidence:
    """See ls_evidence."""

    BATCHES = 8
    SAMPLES = 16
    TIMING = 32
    LAYOUTS = 64
    GENERATORS = 4096
    VALUES = 8192
    CONTENTS = 16384
    ALL = BATCHES | SAMPLES | TIMING | LAYOUTS | GENERATORS | VALUES | CONTENTS


_PART = 0  # See ls_extent.

UNKNOWN = -1
HASH_MASK = (1 << 62) - 1
_MAX_FRAMES = 128

Frame = tuple[str, str, int]  # File, function and line.

# Unlike CDLL it keeps the interpreter's lock, which would cost more to give up than any of these calls takes.
_library = ctypes.PyDLL(None)


class _GivenFrame(ctypes.Structure):
    _fields_ = (("file", c_char_p), ("function", c_char_p), ("line", c_uint32))


def native(name: str, result: Any, *arguments: Any) -> Any:
    function = _library["ls_hook_" + name]
    function.restype, function.argtypes = result, arguments
    return function


def _builtin(name: bytes) -> Any:
    address = native("builtin", c_void_p, c_char_p)(name)
    if not address:
        raise ImportError("this Python does not export its C API")
    return ctypes.cast(address, ctypes.py_object).value


new_ids = native("new_ids", c_uint64, c_uint64)
block_at = native("block_at", c_uint64, c_void_p)
batch_begin = native("batch_begin", None, c_uint64, c_uint64, c_uint32, c_uint64, c_int64)
batch_ready = native("batch_ready", None)
queued_ns = native("queued_ns", c_int64)
_log = native("log", None, c_uint, c_char_p, c_size_t)
_log_here = native("log_here", None, c_uint, c_char_p, c_size_t)
_log_at = native("log_at", None, c_uint, c_char_p, c_size_t, c_void_p, c_size_t)

# These are called for each sample, where ctypes would take longer than they do.
stage: Callable[[bytes | None, int], None] = _builtin(b"stage")
transform: Callable[[bytes | None], None] = _builtin(b"transform")
sample_read: Callable[[int, int, int, bytes | None], None] = _builtin(b"sample_read")

is_on: bool = new_ids(1) != 0

_SMALL_NUMBERS = [bytes([value]) for value in range(128)]


def number(value: int) -> bytes:
    if value < 128:
        return _SMALL_NUMBERS[value]
    coded = bytearray()
    while value >= 128:
        coded.append(value & 127 | 128)
        value >>= 7
    coded.append(value)
    return bytes(coded)


def numbers(*values: int) -> bytes:
    return b"".join(map(number, values))


def optional(value: int | None) -> bytes:
    return number(0 if value is None else value + 1)


def utf8(value: str) -> bytes:
    return value.encode(errors="replace")


def group(*fields: bytes) -> bytes:
    joined = b"".join(fields)
    return number(len(joined)) + joined


def text(value: str) -> bytes:
    return group(utf8(value))


def listed(items: Iterable[bytes]) -> bytes:
    coded = list(items)
    return number(len(coded)) + b"".join(coded)


@functools.lru_cache(maxsize=1024)
def shape(extents: tuple[int, ...]) -> bytes:
    return listed(number(2 * extent if extent >= 0 else -2 * extent - 1) for extent in extents)


def write(kind: int, *fields: bytes) -> None:
    joined = b"".join(fields)
    _log(kind, joined, len(joined))


def write_here(kind: int, *fields: bytes) -> None:
    """With the thread's Python stack."""
    joined = b"".join(fields)
    _log_here(kind, joined, len(joined))


def write_at(frames: Sequence[Frame], kind: int, *fields: bytes) -> None:
    """With the given stack, innermost first."""
    joined = b"".join(fields)
    given = (_GivenFrame * len(frames))(
        *(_GivenFrame(os.fsencode(file), utf8(name), line) for file, name, line in frames)
    )
    _log_at(kind, joined, len(joined), given, len(frames))


def frame_of(frame: FrameType, line: int | None) -> Frame:
    return frame.f_code.co_filename, getattr(frame.f_code, "co_qualname", frame.f_code.co_name), line or 0


def callers() -> tuple[Frame, ...]:
    frames: list[Frame] = []
    frame: FrameType | None = sys._getframe(1)
    while frame and len(frames) < _MAX_FRAMES:
        frames.append(frame_of(frame, frame.f_lineno))
        frame = frame.f_back
    return tuple(frames)


_gaps_said: set[tuple[str, int]] = set()


def miss(why: str, evidence: int, loader: int = 0) -> None:
    """Says, once in each process, that some evidence was not gathered. See EvidenceMissed."""
    if (why, loader) not in _gaps_said:
        _gaps_said.add((why, loader))
        write(EVIDENCE_MISSED, text(why), numbers(evidence, _PART, loader, 0, 0))
