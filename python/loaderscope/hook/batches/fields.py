"""Finds the tensors in a batch, and describes them."""

from __future__ import annotations

import array as packed
import math
import sys
from collections import UserDict
from collections.abc import Collection, Iterator
from types import FunctionType, MethodType, ModuleType
from typing import Any

from .. import log
from ..events import Evidence
from ..inspection.arrays import Array, as_array, is_numpy_array, is_tensor, members, plain_number
from ..inspection.objects import ABSENT, PLAIN_KINDS, class_member, is_a, parts, path_to, type_name

Extents = list[tuple[int, ...]]  # Of each sample.

MAX_DEPTH = 64
_MAX_VALUES = 1 << 20
# An object's attributes may lead out of the batch, into all that the program holds, so they use up the limit sooner.
_COST_IN_OBJECT = 64
_MAX_DESCRIBED = 64
_LEAST_PICTURE_SIDE = 16
_NEGLIGIBLE_SHARE = 0.1
_ARRAY_METHODS = ("__array__", "__dlpack__", "__cuda_array_interface__")
WHOLE_BATCH = -1  # In the place of a slot.


class Samples(list):  # type: ignore[type-arg]
    """An array for each sample, however few they are."""

    is_contiguous = False  # They lie back to back.


def is_outside_batch(value: Any) -> bool:
    """A sample may refer to its dataset or a model, whose tensors are not its own."""
    dataset = getattr(sys.modules.get("torch.utils.data.dataset"), "Dataset", type)
    model = getattr(sys.modules.get("torch.nn.modules.module"), "Module", type)
    return is_a(value, type, FunctionType, MethodType, ModuleType, dataset, model)


def _kind_of(value: Any) -> Any:
    array = as_array(value)
    return (array.dtype, len(array.shape)) if array else type(value)


def _shapes_in(record: dict[Any, Any]) -> list[Any]:
    return [array and array.shape for array in map(as_array, record.values())]


def _is_of_one_sample(array: Array) -> bool:
    """A batch may have as many samples as a picture has channels, or as each sample has boxes."""
    is_picture = len(array.shape) == 3 and array.shape[0] in (1, 3) and min(array.shape[1:]) >= _LEAST_PICTURE_SIDE
    is_boxes = array.shape[1:] == (4,) and array.dtype != "uint8"
    return (is_picture or is_boxes) and ("float" in array.dtype or array.dtype == "uint8")


class Fields:
    """A batch's arrays by their paths: `image`, `batch[0]`, `meta.boxes`."""

    def __init__(
        self, batch: Any, samples: int | None, sample_lists: Collection[str] = (), keeps_values: bool = False
    ) -> None:
        """`samples` is their number, if the loader knows it. `sample_lists` are paths that held one array for each."""
        self._samples = samples
        self._sample_lists = sample_lists
        # Each array, text and number, with its path and slot.
        self.values: list[tuple[str, int, Any]] | None = [] if keeps_values else None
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

    def _keep_values(self, name: str, values: Any, by_slot: bool) -> None:
        if self.values is not None:
            self.values += ((name or "batch", slot if by_slot else WHOLE_BATCH, one) for slot, one in enumerate(values))

    def _is_too_short_for_samples(self, value: Any, path: str) -> bool:
        """Most batches are such a list of a few fields, which is spared the questions below."""
        is_short = 0 < len(value) < (self._samples or 0) and type(value[0]) not in PLAIN_KINDS
        return is_short and (path or "batch") not in self._sample_lists

    def _arrays_by_sample(self, value: Any, path: str) -> list[Array]:
        """Empty unless it has one array for each sample, as opposed to a few fields side by side."""
        is_known = type(value) is Samples or (path or "batch") in self._sample_lists
        if type(value) not in (Samples, list, tuple) or not (is_known or self._samples in (None, len(value))):
            return []
        items: list[Array] = []
        for item in value:
            array = as_array(item)
            if not array or (items and (array.dtype, len(array.shape)) != (items[0].dtype, len(items[0].shape))):
                return []
            items.append(array)
        # Stacked fields all have the number of samples as their first axis.
        first_axes = {item.shape[:1] for item in items}
        are_stacks = len(first_axes) == 1 if self._samples is None else first_axes == {(self._samples,)}
        are_stacks = are_stacks and (self._samples is None or not all(map(_is_of_one_sample, items)))
        is_lone_field = len(items) == 1 and (self._samples != 1 or not path)
        return items if is_known or not (are_stacks or is_lone_field) else []

    def _columns_by_sample(self, value: Any) -> dict[Any, Samples]:
        """Empty unless it has one record for each sample, as a list of dicts has. Each of their keys is a field."""
        if type(value) not in (Samples, list, tuple) or not value or len(set(map(type, value))) > 1:
            return {}
        is_dict = is_a(value[0], dict, UserDict)
        is_counted = type(value) is Samples or self._samples == len(value) or (self._samples is None and is_dict)
        if not is_counted or not (is_dict or is_a(value[0], tuple, list)) or id(value[0]) in self._kept:
            return {}
        records = [dict(parts(record, _MAX_DESCRIBED + 1)) for record in value]
        if len(records[0]) > _MAX_DESCRIBED or any(record.keys() != records[0].keys() for record in records):
            return {}
        if not is_dict and type(value) is not Samples and self._are_fields(records):
            return {}
        if type(value) is not Samples and len(value) > 1 and self._are_stacks(records):
            return {}
        self._kept[id(value[0])] = value[0]
        return {key: Samples(record[key] for record in records) for key in records[0]}

    def _are_fields(self, rows: list[dict[Any, Any]]) -> bool:
        """Whether each has one thing of a kind for each sample, as in `tuple(zip(*samples))`."""
        return all(len(row) == self._samples and len(set(map(_kind_of, row.values()))) == 1 for row in rows)

    def _are_stacks(self, records: list[dict[Any, Any]]) -> bool:
        """Whether each is a whole batch, as two views of the same samples are."""
        arrays = [array for record in records for array in map(as_array, record.values()) if array]
        shapes = {array.shape[:1] for array in arrays}
        is_uniform = all(_shapes_in(record) == _shapes_in(records[0]) for record in records)
        return (
            self._samples is not None
            and shapes == {(self._samples,)}
            and is_uniform
            and not any(map(_is_of_one_sample, arrays))
        )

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
        if kind in PLAIN_KINDS:
            self._keep_values(path, (value,), False)
            if kind is float and cost == 1:
                self._add_floats((value,), path)
        elif kind is dict or (kind in (list, tuple) and self._is_too_short_for_samples(value, path)):
            self._enter(value, path, depth, cost)
        elif array := as_array(value):
            name = self._name(path)
            self.arrays[name] = array
            self._keep_values(name, (value,), False)
        elif kind in (list, tuple, Samples) and (kinds := set(map(type, value))) <= PLAIN_KINDS:
            self._keep_values(path, value, True)
            if float in kinds and cost == 1:
                self._add_floats(
                    [item if type(item) is float else 0 for item in value] if len(kinds) > 1 else value, path
                )
        elif items := self._arrays_by_sample(value, path):
            name = self._name(path)
            samples = self.lists[name] = Samples(items)
            self._keep_values(name, value, True)
            samples.is_contiguous = kind is Samples and value.is_contiguous
        elif columns := self._columns_by_sample(value):
            for key, column in columns.items():
                self._add(column, path_to(path, key), depth + 1, cost)
        elif kind in (list, tuple, Samples):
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
