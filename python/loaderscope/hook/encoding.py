"""Encodes events' fields, as core/base/wire/records.h describes. The generated `events` module is made of these."""

from __future__ import annotations

import functools
from collections.abc import Iterable

Event = tuple[int, bytes]  # Its kind's number, and its fields.

_SMALL_NUMBERS = [bytes([value]) for value in range(128)]


def utf8(value: str) -> bytes:
    return value.encode(errors="replace")


def encode_number(value: int) -> bytes:
    if value < 128:
        return _SMALL_NUMBERS[value]
    coded = bytearray()
    while value >= 128:
        coded.append(value & 127 | 128)
        value >>= 7
    coded.append(value)
    return bytes(coded)


def encode_optional(value: int | None) -> bytes:
    return encode_number(0 if value is None else value + 1)


def encode_group(fields: bytes) -> bytes:
    return encode_number(len(fields)) + fields


def encode_text(value: str) -> bytes:
    return encode_group(utf8(value)) if value else b"\0"


def encode_list(items: Iterable[bytes]) -> bytes:
    coded = list(items)
    return encode_number(len(coded)) + b"".join(coded)


@functools.lru_cache(maxsize=1024)
def encode_shape(extents: tuple[int, ...]) -> bytes:
    return encode_list(encode_number(2 * extent if extent >= 0 else -2 * extent - 1) for extent in extents)
