"""Encodes events' fields, as core/base/wire/records.h describes. The generated `events` module is made of these."""

from __future__ import annotations

import functools
from collections.abc import Iterable

Event = tuple[int, bytes]  # Its kind's number, and its fields.


def utf8(value: str) -> bytes:
    return value.encode(errors="replace")


def encode_new_number(value: int) -> bytes:
    coded = bytearray()
    while value >= 128:
        coded.append(value & 127 | 128)
        value >>= 7
    coded.append(value)
    return bytes(coded)


# Most numbers are flags, or ids that several events in a row name, and a look-up takes no call in Python.
encode_number = functools.lru_cache(maxsize=256)(encode_new_number)


def encode_optional(value: int | None) -> bytes:
    return encode_number(0 if value is None else value + 1)


def encode_group(fields: bytes) -> bytes:
    return encode_number(len(fields)) + fields


@functools.lru_cache(maxsize=256)
def encode_text(value: str) -> bytes:
    return encode_group(utf8(value)) if value else b"\0"


def encode_list(items: Iterable[bytes]) -> bytes:
    coded = list(items)
    return encode_number(len(coded)) + b"".join(coded)


@functools.lru_cache(maxsize=1024)
def encode_shape(extents: tuple[int, ...]) -> bytes:
    return encode_list(encode_number(2 * extent if extent >= 0 else -2 * extent - 1) for extent in extents)
