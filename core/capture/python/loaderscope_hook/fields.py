"""Finds the tensors in a batch, and describes them."""

from __future__ import annotations

import array as packed
import math
import sys
from collections import UserDict
from collections.abc import Iterator, Mapping
from types import FunctionType, MethodType, ModuleType
from typing import Any

from . import log
from .arrays import DTYPES, Array, as_array, is_numpy_array, is_tensor, members, plain_number
from .log import Evidence, group, listed, number, numbers, shape, text
from .objects import ABSENT, PLAIN, PLAIN_KINDS, class_member, is_a, path_to, type_name

Extents = list[tuple[int, ...]]  # Of each sample.

MAX_DEPTH = 64
_MAX_VALUES = 1 << 20
# An object's attributes may lead out of the batch, into all that the program holds, so they use up the limit sooner.
_COST_IN_OBJECT = 64
_MAX_DESCRIBED = 64
_NEGLIGIBLE_SHARE = 0.1
_ARRAY_METHODS = ("__array__", "__dlpack__", "__cuda_array_interface__")
_NO_COLLATION, _STACK, _PAD, _LIST = range(4)
_OWNS, _ALIASES = 0, 3


class Samples(list):  # type: ignore[type-arg]
    """An array for each sample, however few they are."""

    is_contiguous = False  # They lie back to back.


def arrays_by_sample(value: Any, depth: int) -> list[Array]:
    """One array for each sample, as opposed to a few fields side by side."""
    if type(value) is not Samples and (type(value) not in (list, tuple) or len(value) <= (3 if depth else 7)):
        return []
    items: list[Array] = []
    for item in value:
        array = as_array(item)
        if not array or (items and (array.dtype, len(array.shape)) != (items[0].dtype, len(items[0].shape))):
            return []
        items.append(array)
    return items


def is_outside_batch(value: Any) -> bool:
    """A sample may refer to its dataset or a model, whose tensors are not its own."""
    dataset = getattr(sys.modules.get("torch.utils.data.dataset"), "Dataset", type)
    model = getattr(sys.modules.get("torch.nn.modules.module"), "Module", type)
    return is_a(value, type, FunctionType, MethodType, ModuleType, dataset, model)


class Fields:
    """A batch's arrays by their paths: `image`, `batch[0]`, `meta.boxes`."""

    def __init__(self, batch: Any) -> None:
        self.arrays: dict[str, Array] = {}
        self.lists: dict[str, Samples] = {}
        self.odd_numbers: dict[str, Array] = {}  # Copies of Python's floats, where any is not finite.
        self.unseen = ""  # What else it holds that may have numbers.
        self._kept: dict[int, Any] = {}  # What has been entered, and the copies.
        self._values_left = _MAX_VALUES
        self._add(batch, "", 0, 1)

    def all_arrays(self) -> Iterator[tuple[str, Array]]:
        yield from self.arrays.items()
        yield from self.odd_numbers.items()
        yield from ((name, item) for name, items in self.lists.items() for item in items)

    def _name(self, path: str) -> str:
        """Keys that are neither text nor numbers all give one path."""
        name = path or "batch"
        return f"{name} ({self._values_left})" if name in self.arrays or name in self.lists else name

    def _add_floats(self, floats: Any, path: str) -> None:
        if not math.isfinite(sum(floats)):
            copy = packed.array("d", floats)
            self._kept[id(copy)] = copy
            address, count = copy.buffer_info()
            self.odd_numbers[path or "batch"] = Array("float64", 8, (count,), (1,), True, address, False)

    def _add(self, value: Any, path: str, depth: int, cost: int) -> None:
        """The floats of an object that is no record are left out: they are its settings, such as a picture's dpi."""
        self._values_left -= cost
        kind = type(value)
        if kind in PLAIN:
            if kind is float and cost == 1:
                self._add_floats((value,), path)
        elif array := as_array(value):
            self.arrays[self._name(path)] = array
        elif kind in (list, tuple) and (kinds := set(map(type, value))) <= PLAIN_KINDS:
            if float in kinds and cost == 1:
                self._add_floats(
                    [item if type(item) is float else 0 for item in value] if len(kinds) > 1 else value, path
                )
        elif items := arrays_by_sample(value, depth):
            samples = self.lists[self._name(path)] = Samples(items)
            samples.is_contiguous = kind is Samples and value.is_contiguous
        elif kind in (dict, list, tuple):
            self._enter(value, path, depth, cost)
        elif (plain := plain_number(value)) is not None:
            self._add(plain, path, depth, cost)
        elif not is_outside_batch(value):
            self._add_object(value, path, depth, cost)

    def _add_object(self, value: Any, path: str, depth: int, cost: int) -> None:
        kind = type(value)
        numpy = sys.modules.get("numpy")
        is_container = is_a(value, dict, list, tuple, UserDict) or is_numpy_array(value)
        if is_container or class_member(kind, "__dataclass_fields__") is not ABSENT:
            self._enter(value, path, depth, cost)
        elif not (numpy and issubclass(kind, numpy.generic)) and id(value) not in self._kept:
            known = len(self.arrays) + len(self.lists)
            self._enter(value, path, depth, _COST_IN_OBJECT)
            is_array = is_tensor(value) or any(class_member(kind, name) is not ABSENT for name in _ARRAY_METHODS)
            if is_array and known == len(self.arrays) + len(self.lists):
                self.unseen = f"a {type_name(value)}, whose values cannot be read; convert it to a dense tensor"

    def _enter(self, value: Any, path: str, depth: int, cost: int) -> None:
        if id(value) in self._kept:
            return
        self._kept[id(value)] = value
        for key, part in members(value):
            if depth == MAX_DEPTH or self._values_left < 0:
                self.unseen = "more objects, or deeper ones, than are searched; have it hold only the samples' data"
                return
            self._add(part, path_to(path, key), depth + 1, cost)

    def say_what_is_unseen(self, loader: int) -> None:
        if self.unseen:
            log.miss("a batch holds " + self.unseen, Evidence.VALUES | Evidence.LAYOUTS, loader)

    def keep_largest(self, loader: int) -> None:
        """Describing a field takes far longer than searching it, and room in the trace."""
        if len(self.arrays) + len(self.lists) <= _MAX_DESCRIBED:
            return
        sizes = {name: array.size_bytes for name, array in self.arrays.items()}
        sizes |= {name: sum(item.size_bytes for item in items) for name, items in self.lists.items()}
        rest = sorted(sizes, key=sizes.__getitem__, reverse=True)[_MAX_DESCRIBED:]
        if sum(map(sizes.__getitem__, rest)) > _NEGLIGIBLE_SHARE * sum(sizes.values()):
            why = f"only the {_MAX_DESCRIBED} largest tensors of each batch were described; stack the small ones"
            log.miss(why, Evidence.LAYOUTS, loader)
        for name in rest:
            (self.arrays if name in self.arrays else self.lists).pop(name)


def _block_of(array: Array) -> int:
    """See core/wire/log.h."""
    return array.address << 1 | 1 if array.address else 0


def _placement(
    block: int, offset_bytes: int, extent: tuple[int, ...], item_bytes: int, slot_bytes: int, relation: int
) -> bytes:
    data_bytes = math.prod(extent) * item_bytes
    return group(numbers(block, offset_bytes), shape(extent), numbers(data_bytes, slot_bytes, relation))


def _write_array(
    batch: int, name: str, array: Array, collation: int, block: int, extents: Extents, layout: str = ""
) -> None:
    slot_bytes = array.size_bytes // max(len(extents), 1)
    log.write(
        log.TENSOR_DESCRIBED,
        numbers(0, batch) + text(name) + number(DTYPES.get(array.dtype, 0)),
        shape(array.shape) + shape(array.strides) + text(layout),
        numbers(collation, array.is_contiguous, block, 0),
        listed(
            _placement(block, slot * slot_bytes, extent, array.item_bytes, slot_bytes, _ALIASES)
            for slot, extent in enumerate(extents)
        ),
        text(array.device),
    )


def _write_lists(batch: int, fields: Fields, layouts: Mapping[str, str]) -> None:
    for name, items in fields.lists.items():
        log.write(
            log.TENSOR_DESCRIBED,
            numbers(0, batch) + text(name) + number(DTYPES.get(items[0].dtype, 0)),
            shape((len(items),)) + shape(()) + text(layouts.get(name, "")) + numbers(_LIST, items.is_contiguous, 0, 0),
            listed(
                _placement(_block_of(item), 0, item.shape, item.item_bytes, item.size_bytes, _OWNS) for item in items
            ),
            text(items[0].device),
        )


def describe_loaded(batch: int, fields: Fields, samples: int, is_collated: bool, padded: dict[str, Extents]) -> None:
    for name, array in fields.arrays.items():
        is_stacked = array.shape[:1] == (samples,) and (is_collated or samples > 1)
        collation = _PAD if name in padded else _STACK if is_stacked else _NO_COLLATION
        # A small block is recorded only when asked for, and an uncollated one may be the dataset's own.
        is_ours = is_collated and collation != _NO_COLLATION and array.is_tensor and array.address
        block = log.block_at(array.address) if is_ours else _block_of(array)
        _write_array(batch, name, array, collation, block, padded.get(name, []))
    _write_lists(batch, fields, {})


def describe_fed(loader: int, batch: int, data: Any, layouts: Mapping[str, str]) -> None:
    """One whose samples were not seen. Its arrays count as stacks if their first axes agree."""
    fields = Fields(data)
    fields.keep_largest(loader)
    fields.say_what_is_unseen(loader)
    counts = {array.shape[0] for array in fields.arrays.values() if array.shape} | set(map(len, fields.lists.values()))
    for name, array in fields.arrays.items():
        collation = _STACK if array.shape and len(counts) == 1 else _NO_COLLATION
        _write_array(batch, name, array, collation, _block_of(array), [], layouts.get(name, ""))
    _write_lists(batch, fields, layouts)


def describe_object(shown: int, array: Array) -> None:
    """One that is no field of a batch."""
    head = numbers(shown, 0) + text("") + number(DTYPES.get(array.dtype, 0))
    log.write(
        log.TENSOR_DESCRIBED, head, shape(array.shape), shape(array.strides), text(""), numbers(0, array.is_contiguous)
    )


def describe_received(loader: int, batch: int, data: Any) -> None:
    fields = Fields(data)
    fields.keep_largest(loader)
    for name, array in fields.arrays.items():
        _write_array(batch, name, array, _NO_COLLATION, _block_of(array), [])
    _write_lists(batch, fields, {})
