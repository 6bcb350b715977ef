"""Spares the search of a batch's largest field, where its samples were searched as they were made.

See core/capture/preload/fresh_values.h.
"""

from __future__ import annotations

import array as packed
import itertools
import operator
import sys
from typing import Any, NamedTuple

from .. import log
from ..inspection.arrays import DTYPES, Array, as_array
from ..inspection.objects import parts, path_to

_LEAST_SAMPLE_BYTES = 64 << 10


class FreshField(NamedTuple):
    """A field that PyTorch's default collation stacks from one tensor of each sample."""

    name: str
    key: Any  # Of that tensor in a sample.
    tensor: Array
    dtype: Any

    def begin_batch(self) -> None:
        log.sink.search_fresh_blocks(self.tensor.size_bytes, DTYPES[self.tensor.dtype])

    def is_clean_in(self, samples: list[Any]) -> bool:
        torch = sys.modules["torch"]
        base = torch.Tensor.__base__
        if not {tuple, list, dict}.issuperset(map(type, samples)):
            return False
        try:
            tensors = list(map(operator.getitem, samples, itertools.repeat(self.key)))
            with torch._C.DisableTorchFunction():
                if set(map(type, tensors)) != {type(tensors[0])} or not as_array(tensors[0]):
                    return False
                dtypes = set(map(base.dtype.__get__, tensors))
                addresses = list(map(getattr(base, "const_data_ptr", base.data_ptr), tensors))
        except (LookupError, TypeError, RuntimeError):  # These samples are unlike those of the batch before.
            return False
        by_slot = packed.array("Q", addresses)
        return dtypes == {self.dtype} and log.sink.are_fresh_blocks_clean(*by_slot.buffer_info())


def fresh_field_of(sample: Any) -> FreshField | None:
    found = [
        FreshField(path_to("", key), key, array, getattr(sys.modules["torch"], array.dtype))
        for key, part in (parts(sample, 16) if type(sample) in (tuple, list, dict) else ())
        if (array := as_array(part)) and array.is_tensor and array.size_bytes >= _LEAST_SAMPLE_BYTES
        if array.dtype in ("float16", "bfloat16", "float32", "float64")
    ]
    return max(found, key=lambda field: field.tensor.size_bytes, default=None)
