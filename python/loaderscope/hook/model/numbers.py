"""Keeps a batch's whole numbers until the model has used them. By then the batch may be on a GPU, and out of reach."""

from __future__ import annotations

import functools
import math
import sys
from typing import Any

from ..batches.fields import Fields
from ..inspection.arrays import Array, as_array, of_tensor
from ..inspection.numeric import numpy, unrecorded, view_of
from .places import inputs_in

_TYPES = ("int64", "int32", "int16", "uint16", "uint32", "bool")
_MAX_FIELDS = 12
_MAX_COPIED = 1 << 19
_MAX_SEARCHED = 1 << 24
USUALLY_IGNORED = (-100, 255)


class Numbers:
    """A copy of one field's. NumPy makes an array of it only if that is asked for, as it seldom is."""

    def __init__(self, array: Array) -> None:
        self.place = array.address, array.size_bytes
        self.is_whole = array.size_bytes <= _MAX_COPIED * array.item_bytes or len(array.shape) == 1
        self.is_matrix = self.is_whole and len(array.shape) == 2
        self._dtype, self._shape = array.dtype, array.shape
        self._bytes = b""
        if self.is_whole and array.is_contiguous:
            self._bytes = array.read(0, array.size_bytes)
        else:
            self.values = view_of(array).copy() if self.is_whole else _extremes(view_of(array))
        self.kept_bytes = len(self._bytes) or self.values.nbytes

    @functools.cached_property
    def values(self) -> Any:
        """Of a large field, such as masks, only each row's extremes."""
        return numpy().frombuffer(self._bytes, self._dtype).reshape(self._shape)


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
        is_wanted = array.dtype in _TYPES and array.shape and array.address and len(found) < _MAX_FIELDS
        if is_wanted and 0 < math.prod(array.shape) <= _MAX_SEARCHED and not array.is_mapped:
            found[name] = unrecorded(Numbers, array)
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
    return next((name for name, one in numbers.items() if one.place == place), None)
