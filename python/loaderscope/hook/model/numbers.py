"""Keeps a batch's whole numbers until the model has used them. By then the batch may be on a GPU, and out of reach."""

from __future__ import annotations

import sys
from typing import Any, NamedTuple

from ..batches.fields import Fields
from ..inspection.arrays import as_array, of_tensor
from ..inspection.numeric import numpy, view_of
from .places import inputs_in

_TYPES = ("int64", "int32", "int16", "uint16", "uint32", "bool")
_MAX_FIELDS = 12
_MAX_COPIED = 1 << 19
_MAX_SEARCHED = 1 << 24
USUALLY_IGNORED = (-100, 255)


class Numbers(NamedTuple):
    """One field's."""

    values: Any  # Of a large field, such as masks, only each row's extremes.
    is_whole: bool
    address: int
    size_bytes: int


def _extremes(values: Any) -> Any:
    """With and without the values that losses are usually told to ignore."""
    np = numpy()
    axes = tuple(range(1, values.ndim))
    lowest, highest = values.min(axes), values.max(axes)
    inner_lowest, inner_highest = lowest, highest
    if USUALLY_IGNORED[0] in lowest:
        inner_lowest = values.min(axes, where=values != USUALLY_IGNORED[0], initial=0)
    if USUALLY_IGNORED[1] in highest:
        inner_highest = values.max(axes, where=values != USUALLY_IGNORED[1], initial=0)
    return np.stack([lowest, inner_lowest, inner_highest, highest], 1)


def numbers_of(fields: Fields) -> dict[str, Numbers]:
    found: dict[str, Numbers] = {}
    for name, array in fields.arrays.items():
        values = view_of(array) if array.dtype in _TYPES and array.shape and len(found) < _MAX_FIELDS else None
        if values is not None and 0 < values.size <= _MAX_SEARCHED:
            is_whole = values.size <= _MAX_COPIED or values.ndim == 1
            found[name] = Numbers(
                values.copy() if is_whole else _extremes(values), is_whole, array.address, array.size_bytes
            )
    return found


def copied_from(tensor: Any, numbers: dict[str, Numbers]) -> str | None:
    """The field that a tensor on a GPU is an unchanged copy of."""
    array, inputs = as_array(tensor), inputs_in([tensor])
    if not array or len(inputs) != 1 or not inputs[0].source:
        return None
    torch = sys.modules["torch"]
    with torch._C.DisableTorchFunction():
        if not of_tensor(tensor, "is_inference")() and of_tensor(tensor, "_version") != 0:
            return None
    place = inputs[0].source, array.size_bytes
    return next((name for name, one in numbers.items() if (one.address, one.size_bytes) == place), None)
