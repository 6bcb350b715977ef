"""Finds how much of a batch's fields is data: from the samples that went in, or from a mask."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from ..inspection.arrays import Array, as_array
from ..inspection.objects import PLAIN, parts, path_to
from .fields import Extents, is_outside_batch

_MAX_PARTS = 64  # As many as are described.
_MAX_DEPTH = 4


def _add_extents(value: Any, path: str, depth: int, found: dict[str, Extents]) -> None:
    if type(value) in PLAIN:
        return
    if type(value) is list and (not value or type(value[0]) in (int, float)):
        found.setdefault(path or "batch", []).append((len(value),))
    elif array := as_array(value):
        found.setdefault(path or "batch", []).append(array.shape)
    elif depth < _MAX_DEPTH and not is_outside_batch(value):
        for key, part in parts(value, _MAX_PARTS):
            _add_extents(part, path_to(path, key), depth + 1, found)


def extents_of(samples: Sequence[Any]) -> dict[str, Extents]:
    """Of each part that all of them have. Take them before collation, which may pad in place."""
    found: dict[str, Extents] = {}
    for sample in samples:
        _add_extents(sample, "", 0, found)
    return {path: extents for path, extents in found.items() if len(extents) == len(samples)}


def _is_constant(data: bytes, item_bytes: int) -> bool:
    return data[item_bytes:] == data[:-item_bytes]


def _fits(extents: Extents, slot: tuple[int, ...]) -> bool:
    return all(len(extent) == len(slot) and all(map(int.__le__, extent, slot)) for extent in extents)


def _looks_padded(array: Array, extents: Extents) -> bool:
    """Whether its smallest sample has a run of one value at either end, which a resized one has not."""
    if not array.is_readable or array.shape[0] != len(extents):
        return True
    slot = min(range(len(extents)), key=lambda at: math.prod(extents[at]))
    slot_bytes = array.size_bytes // len(extents)
    # Half, for padding on both sides.
    run_bytes = min((array.shape[-1] - extents[slot][-1]) // 2 or array.shape[-1], 64) * array.item_bytes
    if array.shape[-1] - extents[slot][-1] == 1:
        return True
    starts = (slot * slot_bytes, (slot + 1) * slot_bytes - run_bytes)
    return any(_is_constant(array.read(start, run_bytes), array.item_bytes) for start in starts)


def _source_of(name: str, array: Array, inputs: dict[str, Extents], count: int) -> Extents | None:
    """The part of the samples that the field was made of: the one of its name, else the largest that fits."""
    for axis in range(min(len(array.shape), 2)):  # pad_sequence puts the batch's axis second.
        slot = array.shape[:axis] + array.shape[axis + 1 :]
        if array.shape[axis] != count or not slot:
            continue
        if name in inputs and _fits(inputs[name], slot):
            return inputs[name]
        ragged = [extents for extents in inputs.values() if len(set(extents)) > 1 or extents[0] == slot]
        if fitting := [extents for extents in ragged if _fits(extents, slot)]:
            return max(fitting, key=lambda extents: sum(map(math.prod, extents)))
    return None


def _spans_of_ones(mask: Array) -> list[tuple[int, int]] | None:
    """None unless each row is one run of ones, at its start or its end."""
    rows, width = mask.shape
    spans = []
    for row in range(rows):
        flags = mask.read(row * width * mask.item_bytes, width * mask.item_bytes)[:: mask.item_bytes]
        ones = flags.count(1)
        start = 0 if flags[0] else width - ones
        if ones == 0 or flags.count(0) != width - ones or flags.count(1, start, start + ones) != ones:
            return None
        spans.append((start, start + ones))
    return spans


def _is_constant_outside(array: Array, spans: list[tuple[int, int]]) -> bool:
    row_bytes = array.size_bytes // len(spans)
    step_bytes = row_bytes // array.shape[1]
    row = min(range(len(spans)), key=lambda at: spans[at][1] - spans[at][0])
    start, end = (0, spans[row][0]) if spans[row][0] else (spans[row][1], array.shape[1])
    return _is_constant(array.read(row * row_bytes + start * step_bytes, (end - start) * step_bytes), array.item_bytes)


def _padding_by_mask(arrays: dict[str, Array]) -> dict[str, Extents]:
    readable = {name: array for name, array in arrays.items() if len(array.shape) >= 2 and array.is_readable}
    padded: dict[str, Extents] = {}
    for mask in readable.values():
        if len(mask.shape) != 2 or "float" in mask.dtype or mask.size_bytes == 0:
            continue
        masked = {
            name: array for name, array in readable.items() if array is not mask and array.shape[:2] == mask.shape
        }
        spans = _spans_of_ones(mask) if masked else None
        if not spans or all(end - start == mask.shape[1] for start, end in spans):
            continue
        for name, array in masked.items():
            if name not in padded and _is_constant_outside(array, spans):
                padded[name] = [(end - start, *array.shape[2:]) for start, end in spans]
        if padded:
            break
    return padded


def find_padding(arrays: dict[str, Array], inputs: dict[str, Extents], count: int) -> dict[str, Extents]:
    """Each padded field's samples, as large as they are without it."""
    padded = {}
    for name, array in arrays.items() if inputs else ():
        extents = _source_of(name, array, inputs, count)
        if extents and sum(map(math.prod, extents)) < math.prod(array.shape) and _looks_padded(array, extents):
            padded[name] = extents
    return padded or _padding_by_mask(arrays)
