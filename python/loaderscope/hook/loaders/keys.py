"""Names samples by the keys that a sampler gives, without running the keys' code."""

from __future__ import annotations

from typing import Any, NamedTuple

from .. import log
from ..events import Evidence
from ..inspection.arrays import as_array, plain_number
from ..inspection.hashes import hash_bytes, hash_key
from ..inspection.objects import is_a, plain_text, type_name
from ..privacy import without_url_secrets
from ..sink import UNKNOWN, utf8

MAX_INDEX = 1 << 62
_MAX_KEY_BYTES = 200
_MAX_SHOWN_PARTS = 8


class Name(NamedTuple):
    """What a sample is known by. See SampleRead."""

    sample: int
    asked: int = UNKNOWN
    key: bytes | None = None


def as_index(key: Any) -> int | None:
    index = key if type(key) is int else plain_number(key)
    if index is None and (array := as_array(key)) and array.size_bytes == array.item_bytes:
        index = next(iter(array.numbers()), None)
    return index if type(index) is int and 0 <= index < MAX_INDEX else None


def as_keys(keys: Any) -> list[Any] | None:
    """A whole batch's keys. None for what cannot be read without using it up, or running its code."""
    if type(keys) in (list, range):
        return list(keys)
    array = as_array(keys)
    return array.numbers() or None if array and len(array.shape) == 1 else None


def _shown(key: Any, is_part: bool = False) -> str:
    """A key may be a whole record, of which only the type is shown."""
    if (text := plain_text(key)) is not None:
        return repr(text) if is_part else text
    if (number := plain_number(key)) is not None:
        return repr(number)
    if is_a(key, tuple) and not is_part and tuple.__len__(key) <= _MAX_SHOWN_PARTS:
        return f"({', '.join(_shown(part, True) for part in tuple.__iter__(key))})"
    return "None" if key is None else f"<{type_name(key)}>"


def name_by_key(loader: int, sample: int, key: Any) -> Name:
    """For a key that is no index."""
    identity = hash_key(key)
    if identity is None:
        return nameless(loader, sample, key)
    shown = utf8(without_url_secrets(_shown(key)))
    return Name(sample, identity, shown[:_MAX_KEY_BYTES].decode(errors="ignore").encode())


def nameless(loader: int, sample: int, key: Any) -> Name:
    """It is taken to differ from every other."""
    kind = type_name(key)
    why = f"keys of type {kind} cannot be read without running their code; have the sampler give numbers or strings"
    log.miss(why, Evidence.SAMPLES, loader)
    return Name(sample, hash_bytes(log.sink.new_ids(1).to_bytes(8, "little")), utf8(f"<{kind}>"))
