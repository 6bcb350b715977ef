"""Looks at every floating number of a collated batch for NaN and infinity."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

from .. import events, log, native
from ..events import Evidence
from ..inspection.arrays import DTYPES, Array
from .fields import Fields

_REAL_PARTS = {"complex32": "float16", "complex64": "float32", "complex128": "float64"}
_FORMATS = {name: code for name, code in DTYPES.items() if "float" in name}
_FORMATS |= {name: DTYPES[part] for name, part in _REAL_PARTS.items()}
_UNKNOWN_FLOATS = ("float8", "float9", "float1", "complex", ">f", ">c", "<f", "<c")  # How their names begin.
_NO_SAMPLE = (1 << 64) - 1


class _Flaw(NamedTuple):
    slot: int
    field: str
    is_nan: bool  # Or else it is only infinity.
    address: int = 0


def _why_unreadable(array: Array) -> str:
    """Empty also where there is nothing to find."""
    if not (array.dtype in _FORMATS or array.dtype.startswith(_UNKNOWN_FLOATS)) or array.device == "meta":
        return ""
    if 0 in array.shape:
        return ""
    if not array.address and array.device not in ("", "cpu"):
        return "on a GPU were not searched for NaN and infinity; move batches there in the loop instead"
    if array.dtype not in _FORMATS or not array.address:
        return f"of type {array.dtype} were not searched for NaN and infinity, as their layout is unusual; convert them"
    if array.is_mapped:
        return "that are views of a mapped file were not searched for NaN and infinity; return a copy from the dataset"
    return ""


def _holds(array: Array, only_nan: bool = False) -> bool:
    return native.library.has_non_finite(*array.runs(), _FORMATS[array.dtype], only_nan)


def _is_flawed(array: Array) -> bool:
    return array.dtype in _FORMATS and array.address != 0 and not array.is_mapped and _holds(array)


class _Check:
    def __init__(self, loader: int, samples: int, inputs: Sequence[Any]) -> None:
        self.flaws: dict[tuple[int, str, bool], None] = {}  # In order.
        self._loader = loader
        self._samples = samples
        self._inputs = inputs

    @functools.cached_property
    def _in_inputs(self) -> list[_Flaw]:
        return [
            _Flaw(slot, name, _holds(array, True), array.address)
            for slot, sample in enumerate(self._inputs)
            for name, array in Fields(sample, 1).all_arrays()
            if _is_flawed(array)
        ]

    def _is_found_in(self, array: Array) -> bool:
        if _is_flawed(array):
            return True
        if why := _why_unreadable(array):
            log.miss("fields " + why, Evidence.VALUES, self._loader)
        return False

    def check_array(self, name: str, array: Array) -> None:
        if not self._is_found_in(array):
            return
        rows = [array] if self._samples == 1 else []
        if self._samples > 1 and array.shape[:1] == (self._samples,):
            rows = [array.row(slot) for slot in range(self._samples)]
        by_position = [_Flaw(slot, name, _holds(row, True)) for slot, row in enumerate(rows) if _holds(row)]
        self._blame(name, array, by_position)

    def check_list(self, name: str, items: Sequence[Array]) -> None:
        for slot, item in enumerate(items):
            if self._is_found_in(item):
                is_by_sample = self._samples in (1, len(items))
                self._blame(name, item, [_Flaw(slot % self._samples, name, _holds(item, True))] if is_by_sample else [])

    def _blame(self, name: str, array: Array, by_position: list[_Flaw]) -> None:
        """A collate function may sort its samples or join them end to end, so they are asked before their places."""
        if len(by_position) == self._samples:
            flaws = by_position
        elif passed_on := [flaw for flaw in self._in_inputs if flaw.address == array.address]:
            flaws = passed_on
        else:
            is_nan = _holds(array, True)
            flaws = [flaw for flaw in self._in_inputs if flaw.field == name]
            flaws = flaws or [flaw for flaw in self._in_inputs if flaw.is_nan == is_nan]
            if by_position:
                agree = len({flaw.slot for flaw in flaws}) == len(by_position)
                flaws = [flaw._replace(field=name) for flaw in flaws] if agree else by_position
            flaws = flaws or [_Flaw(-1, name, is_nan)]
        self.flaws.update(dict.fromkeys(flaw[:3] for flaw in flaws))


def check_values(
    loader: int, batch: int, fields: Fields, samples: Sequence[int], inputs: Sequence[Any], clean: str | None = None
) -> None:
    """`samples` are in the order of loading, as are `inputs` if the program's own function collated them.

    The field named `clean` has been searched already.
    """
    if not samples:
        return
    check = _Check(loader, len(samples), inputs if len(inputs) == len(samples) else ())
    for name, array in (*fields.arrays.items(), *fields.odd_numbers.items()):
        if name != clean and "int" not in array.dtype:
            check.check_array(name, array)
    for name, items in fields.lists.items():
        check.check_list(name, items)
    for slot, name, is_nan in check.flaws:
        sample = _NO_SAMPLE if slot < 0 else samples[slot]
        log.sink.write(events.non_finite_seen(batch=batch, sample=sample, field=name, is_nan=is_nan))
