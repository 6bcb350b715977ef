"""Calls into the recorder's preloaded library. Nothing is looked up until it is first needed."""

from __future__ import annotations

import ctypes
import functools
import os
from collections.abc import Sequence
from ctypes import c_char_p, c_uint32, c_void_p
from typing import Any

from .sink import Event, Frame, Sink, utf8


class Library:
    """None stands for the copy that is loaded already."""

    def __init__(self, path: str | None = None) -> None:
        # Unlike CDLL it keeps the interpreter's lock, which the library needs to make a function.
        self._library = ctypes.PyDLL(path)

    def builtin(self, name: str) -> Any:
        """One of those in core/capture/preload/hook_builtins.c."""
        make = self._library["ls_hook_builtin"]
        make.restype = c_void_p
        if not (address := make(name.encode())):
            raise ImportError("this Python does not export its C API")
        return ctypes.cast(address, ctypes.py_object).value

    def function(self, name: str, parameters: str, result: str) -> Any:
        """A C function as a built-in one, with a letter for each type.

        A parameter is a number or an address (n), or bytes or None (b). The result is unsigned (n), signed (s), an int
        (i), a flag (f) or nothing (-).
        """
        address = ctypes.cast(self._library["ls_hook_" + name], c_void_p).value
        return self._wrap(address, (result + parameters).encode())

    @functools.cached_property
    def _wrap(self) -> Any:
        return self.builtin("wrap")

    @functools.cached_property
    def encode(self) -> Any:
        return self.builtin("encode")

    @functools.cached_property
    def hash_integers(self) -> Any:
        return self.builtin("hash_integers")

    # These only read memory. See core/capture/preload/hook_values.c and hook_mapped_files.h.

    @functools.cached_property
    def hash(self) -> Any:
        return self.function("hash", "nnbn", "n")

    @functools.cached_property
    def hash_bytes(self) -> Any:
        return self.function("hash", "bnbn", "n")

    @functools.cached_property
    def hash_rows(self) -> Any:
        return self.function("hash_rows", "nnbnnnn", "-")

    @functools.cached_property
    def has_non_finite(self) -> Any:
        return self.function("has_non_finite", "nnbnnn", "f")

    @functools.cached_property
    def place_in_file(self) -> Any:
        return self.function("place_in_file", "n", "n")


library = Library()

# Each of Sink's methods that is one call, with the function's name, parameters and result.
_CALLS = {
    "new_ids": ("new_ids", "n", "n"),
    "begin_batch": ("batch_begin", "nnnnn", "-"),
    "resume_batch": ("resume_batch", "n", "-"),
    "end_batch": ("batch_ready", "", "-"),
    "begin_stage": ("pass_to_stage", "bn", "-"),
    "end_sample": ("end_sample", "nnnb", "-"),
    "add_sample": ("sample_found", "nbb", "-"),
    "block_at": ("block_at", "n", "n"),
    "search_fresh_blocks": ("search_fresh_blocks", "nn", "-"),
    "are_fresh_blocks_clean": ("are_fresh_blocks_clean", "nn", "f"),
    "queued_ns": ("queued_ns", "", "s"),
    "blocked_ns": ("blocked_ns", "", "s"),
    "is_watched": ("is_watched", "", "f"),
    "source_of_copy": ("source_of_copy", "nn", "n"),
    "read_later": ("read_later", "nnn", "n"),
    "add_loader": ("pause_add_loader", "nn", "-"),
    "set_collective_timeout": ("pause_note_ranks", "nn", "-"),
    "must_pause_at": ("pause_arrive", "nnn", "f"),
    "is_paused": ("pause_holds", "", "f"),
    "wants_values": ("are_values_wanted", "n", "f"),
    "wants_stages": ("how_much_are_stages_wanted", "n", "i"),
    "hide_allocations": ("hide_allocations", "n", "-"),
    "take_values": ("hand_over_values", "n", "-"),
    "uses_gpu": ("uses_gpu", "", "f"),
    "live_gpu_bytes": ("live_gpu_bytes", "", "n"),
    "walk_objects": ("census_walk", "n", "n"),
    "log_census": ("census_log", "nbnn", "-"),
    "workers_growth_bytes": ("workers_growth_bytes", "", "n"),
}
_BUILTINS = ("write", "write_here", "begin_transform", "load_sample")


class _Frame(ctypes.Structure):
    _fields_ = (("file", c_char_p), ("function", c_char_p), ("line", c_uint32))


class NativeSink(Sink):
    """Raises AttributeError if the library is not in this process."""

    def __init__(self) -> None:
        vars(self).update({method: library.function(*call) for method, call in _CALLS.items()})
        vars(self).update({method: library.builtin(method) for method in _BUILTINS})
        self._log_at = library.function("log_at", "nbnnn", "-")

    def write_at(self, event: Event, stack: Sequence[Frame]) -> None:
        if not stack:
            return self.write(event)
        kind, fields = event
        frames = (_Frame * len(stack))(*(_Frame(os.fsencode(file), utf8(name), line) for file, name, line in stack))
        return self._log_at(kind, fields, len(fields), ctypes.addressof(frames), len(stack))
