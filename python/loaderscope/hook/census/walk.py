"""Calls the native walk of the program's objects. See core/capture/census/object_walk.h."""

from __future__ import annotations

import array
import ctypes
import struct
import sys
from collections.abc import Iterable
from typing import Any, NamedTuple

from .. import log

_HOLDER = struct.Struct("PQQII")
_IS_NAMELESS, _IS_CARRIED, _IS_NOTABLE = 1, 2, 4


class _Request(ctypes.Structure):
    _fields_ = (
        ("root_lists", ctypes.py_object),
        ("known_lists", ctypes.c_uint64),
        ("modules", ctypes.py_object),
        ("shown_types", ctypes.py_object),
        ("array_type", ctypes.py_object),
        ("mapped_file_type", ctypes.py_object),
        ("found", ctypes.py_object),
        ("deadline_ns", ctypes.c_int64),
        ("may_carry", ctypes.c_bool),
        ("is_cut_short", ctypes.c_bool),
    )


class Holder(NamedTuple):
    """It holds its value, so it must not outlive the census."""

    value: Any
    size_bytes: int  # On the host, with all that it leads to.
    address: int
    parent: int  # Counted from 1; 0 for a root.
    flags: int

    @property
    def is_nameless(self) -> bool:
        """It lies somewhere in its parent, which is too large for its items to have names."""
        return bool(self.flags & _IS_NAMELESS)

    @property
    def is_carried(self) -> bool:
        return bool(self.flags & _IS_CARRIED)

    @property
    def is_notable(self) -> bool:
        return bool(self.flags & _IS_NOTABLE)


class Walk(NamedTuple):
    holders: list[Holder]
    is_cut_short: bool


def loaded_type(module: str, name: str) -> type | None:
    """None unless the program has imported it. A lazy module is not asked, since that would import it."""
    found = vars(sys.modules[module]).get(name) if sys.modules.get(module) else None
    return found if issubclass(type(found), type) else None


def walk(
    known: list[list[Any]], variables: list[list[Any]], shown_types: list[type], deadline_ns: int, may_carry: bool
) -> Walk | None:
    """None if this Python's objects cannot be read. log_claims() must follow."""
    found: list[Any] = []
    request = _Request(
        [*known, *variables],
        len(known),
        sys.modules,
        shown_types,
        loaded_type("numpy", "ndarray"),
        loaded_type("mmap", "mmap"),
        found,
        deadline_ns,
        may_carry,
    )
    if not (address := log.sink.walk_objects(ctypes.addressof(request))):
        return None
    records = _HOLDER.iter_unpack(ctypes.string_at(address, _HOLDER.size * len(found)))
    return Walk([Holder(value, *record[1:]) for value, record in zip(found, records)], request.is_cut_short)


def log_claims(owners: Iterable[int], first_claims: bytes, with_pages: bool) -> None:
    """`owners` has the number of each holder's. `first_claims` take precedence over the walk's own."""
    numbers = array.array("I", owners)
    log.sink.log_census(numbers.buffer_info()[0], first_claims, len(first_claims), with_pages)
