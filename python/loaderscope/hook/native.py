"""Calls into the recorder's preloaded library. Nothing is looked up until it is first needed."""

from __future__ import annotations

import ctypes
import functools
import os
from collections.abc import Sequence
from ctypes import c_bool, c_char_p, c_int, c_int64, c_size_t, c_uint, c_uint32, c_uint64, c_void_p
from typing import Any

from .encoding import Event, utf8
from .sink import Frame, Sink


class Library:
    """None stands for the copy that is loaded already."""

    def __init__(self, path: str | None = None) -> None:
        # Unlike CDLL it keeps the interpreter's lock, which would cost more to give up than any of these calls takes.
        self._library = ctypes.PyDLL(path)

    def function(self, name: str, result: Any, *arguments: Any) -> Any:
        function = self._library["ls_hook_" + name]
        function.restype, function.argtypes = result, arguments
        return function

    def builtin(self, name: bytes) -> Any:
        """For what is called for each sample, where ctypes would take longer than the call does."""
        address = self.function("builtin", c_void_p, c_char_p)(name)
        if not address:
            raise ImportError("this Python does not export its C API")
        return ctypes.cast(address, ctypes.py_object).value

    # These only read memory. See core/capture/preload/hook_values.c and hook_mapped_files.h.

    @functools.cached_property
    def hash(self) -> Any:
        return self.function("hash", c_uint64, c_void_p, c_size_t, c_char_p, c_size_t)

    @functools.cached_property
    def hash_rows(self) -> Any:
        return self.function("hash_rows", None, c_void_p, c_size_t, c_char_p, c_size_t, c_int64, c_size_t, c_void_p)

    @functools.cached_property
    def has_non_finite(self) -> Any:
        return self.function("has_non_finite", c_bool, c_void_p, c_size_t, c_char_p, c_size_t, c_int, c_bool)

    @functools.cached_property
    def place_in_file(self) -> Any:
        return self.function("place_in_file", c_uint64, c_void_p)


library = Library()

# Each of Sink's methods that is one call, with the function's name, result and arguments.
_CALLS: dict[str, tuple[Any, ...]] = {
    "new_ids": ("new_ids", c_uint64, c_uint64),
    "begin_batch": ("batch_begin", None, c_uint64, c_uint64, c_uint32, c_uint64, c_int64),
    "resume_batch": ("resume_batch", None, c_uint64),
    "end_batch": ("batch_ready", None),
    "add_sample": ("sample_found", None, c_uint64, c_char_p, c_char_p),
    "block_at": ("block_at", c_uint64, c_void_p),
    "search_fresh_blocks": ("search_fresh_blocks", None, c_size_t, c_int),
    "are_fresh_blocks_clean": ("are_fresh_blocks_clean", c_bool, c_void_p, c_size_t),
    "queued_ns": ("queued_ns", c_int64),
    "blocked_ns": ("blocked_ns", c_int64),
    "is_watched": ("is_watched", c_bool),
    "source_of_copy": ("source_of_copy", c_uint64, c_uint64, c_void_p),
    "read_later": ("read_later", c_void_p, c_void_p, c_size_t, c_void_p),
    "add_loader": ("pause_add_loader", None, c_uint64, c_uint32),
    "set_collective_timeout": ("pause_note_ranks", None, c_uint64, c_uint64),
    "must_pause_at": ("pause_arrive", c_bool, c_uint64, c_uint64, c_int64),
    "is_paused": ("pause_holds", c_bool),
    "wants_values": ("are_values_wanted", c_bool, c_bool),
    "wants_stages": ("how_much_are_stages_wanted", c_int, c_uint64),
    "hide_allocations": ("hide_allocations", None, c_int),
    "take_values": ("hand_over_values", None, c_void_p),
    "uses_gpu": ("uses_gpu", c_bool),
    "live_gpu_bytes": ("live_gpu_bytes", c_uint64),
    "walk_objects": ("census_walk", c_void_p, c_void_p),
    "log_census": ("census_log", None, c_void_p, c_char_p, c_size_t, c_bool),
    "censuses_asked": ("censuses_asked", c_uint64),
}
_BUILTINS = {
    "begin_stage": b"stage",
    "begin_transform": b"transform",
    "end_sample": b"sample_read",
    "load_sample": b"load_sample",
}


class _Frame(ctypes.Structure):
    _fields_ = (("file", c_char_p), ("function", c_char_p), ("line", c_uint32))


class NativeSink(Sink):
    """Raises AttributeError if the library is not in this process."""

    def __init__(self) -> None:
        vars(self).update({method: library.function(*call) for method, call in _CALLS.items()})
        vars(self).update({method: library.builtin(name) for method, name in _BUILTINS.items()})
        self._log = library.function("log", None, c_uint, c_char_p, c_size_t)
        self._log_here = library.function("log_here", None, c_uint, c_char_p, c_size_t)
        self._log_at = library.function("log_at", None, c_uint, c_char_p, c_size_t, c_void_p, c_size_t)

    def write(self, event: Event, stack: Sequence[Frame] = ()) -> None:
        kind, fields = event
        if not stack:
            return self._log(kind, fields, len(fields))
        frames = (_Frame * len(stack))(*(_Frame(os.fsencode(file), utf8(name), line) for file, name, line in stack))
        return self._log_at(kind, fields, len(fields), frames, len(stack))

    def write_here(self, event: Event) -> None:
        kind, fields = event
        self._log_here(kind, fields, len(fields))
