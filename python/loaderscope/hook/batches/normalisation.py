"""Finds what a dataset normalises its pictures with, so that a window can undo that."""

from __future__ import annotations

from collections import deque
from typing import Any

from ..inspection.arrays import as_array, plain_number
from ..inspection.objects import PLAIN, attributes, parts

Normalisation = tuple[tuple[float, ...], tuple[float, ...]]  # Means and deviations, by channel.

_MAX_OBJECTS = 500
_MAX_PARTS = 48
_MAX_CHANNELS = 4
# As torchvision and Albumentations name them, and as Hugging Face's processors do.
_NAMES = (("mean", "std"), ("image_mean", "image_std"))


def _numbers(value: Any) -> tuple[float, ...]:
    if (array := as_array(value)) and array.size_bytes <= _MAX_CHANNELS * array.item_bytes:
        value = array.numbers()
    items = value if type(value) in (list, tuple) else [value]
    found = [plain_number(item) for item in items[: _MAX_CHANNELS + 1]]
    return tuple(map(float, found)) if len(found) <= _MAX_CHANNELS and None not in found else ()


def _stated_by(value: Any) -> Normalisation:
    members = attributes(value)
    for mean_name, deviation_name in _NAMES:
        mean, deviation = _numbers(members.get(mean_name)), _numbers(members.get(deviation_name))
        if mean and len(mean) == len(deviation):
            return mean, deviation
    return (), ()


def normalisation_of(transform: Any) -> Normalisation:
    """In the units of its input, which albumentations first divides by a maximum."""
    members = attributes(transform)
    mean, deviation = _stated_by(transform) if members.get("normalization", "standard") == "standard" else ((), ())
    white = plain_number(members.get("max_pixel_value")) or 1
    return tuple(one * white for one in mean), tuple(one * white for one in deviation)


def find_normalisation(source: Any) -> Normalisation:
    """Empty if there is none in what `source` holds."""
    pending = deque([source])
    seen: set[int] = set()
    while pending and len(seen) < _MAX_OBJECTS:
        value = pending.popleft()
        if id(value) in seen:
            continue
        seen.add(id(value))
        if (stated := _stated_by(value))[0]:
            return stated
        found = parts(value, _MAX_PARTS)
        if attributes(value) or len(found) < _MAX_PARTS:  # A long list holds data.
            pending += (part for _, part in found if type(part) not in PLAIN)
    return (), ()
