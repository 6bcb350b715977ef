"""Finds a dataset's largest container of Python objects, which forked workers copy by reading it."""

from __future__ import annotations

import itertools
import sys
from collections import deque
from typing import Any, NamedTuple

from .. import events, log
from ..faults import RETENTION
from ..inspection.arrays import is_numpy_array, of_array
from ..inspection.objects import parts, type_name
from . import chains
from .references import AFRESH, Referents, Step, builtin_base, is_inert

_MAX_OBJECTS = 1000
_LEAST_ITEMS = 64  # One with fewer is searched for larger ones.
_LEAST_BYTES = 1 << 20
_SAMPLED_ITEMS = 8
_MAX_DEPTH = 3
_POINTER_BYTES = 8


class _Contents(NamedTuple):
    size: int
    some: list[Any]
    keys: list[Any]


def _contents_of(value: Any) -> _Contents | None:
    base = builtin_base(value)
    if base is None:
        if not is_numpy_array(value) or of_array(value, "dtype").kind != "O":
            return None
        count, item_at = of_array(value, "size"), of_array(value, "flat").__getitem__
    elif base is list or base is tuple:
        count, item_at = base.__len__(value), base.__getitem__.__get__(value)
    else:
        first = list(itertools.islice(base.__iter__(value), _SAMPLED_ITEMS))
        values = list(itertools.islice(dict.values(value), _SAMPLED_ITEMS)) if base is dict else first
        return _Contents(base.__len__(value), values, first if base is dict else [])
    return _Contents(count, [item_at(index) for index in range(0, count, -(-count // _SAMPLED_ITEMS) or 1)], [])


def _estimated_bytes(value: Any, depth: int = 0) -> int:
    """Of the objects whose reference counts lie among the data. An array's values are never written to."""
    if is_inert(value):
        return sys.getsizeof(value)
    own = type(value).__basicsize__ + 2 * _POINTER_BYTES
    if depth == _MAX_DEPTH:
        return own
    if contents := _contents_of(value):
        # Items that are one and the same object take its room once.
        distinct = {id(item): item for item in (*contents.some, *contents.keys)}.values()
        sampled = sum(_estimated_bytes(item, depth + 1) for item in distinct)
        each = sampled // len(contents.some) if len(distinct) > 1 or contents.size == 1 else 0
        return own + contents.size * (_POINTER_BYTES + each)
    fields = [field for _, field in parts(value, 4 * _SAMPLED_ITEMS)]
    return own + sum(_POINTER_BYTES + _estimated_bytes(field, depth + 1) for field in fields)


def _largest_in(dataset: Any) -> tuple[Step, _Contents, int] | None:
    referents = Referents()
    pending = deque([Step(None, AFRESH, "dataset", dataset)])
    seen = {id(dataset): dataset}
    largest = None
    while pending:
        step = pending.popleft()
        contents = _contents_of(step.value)
        if contents and contents.size >= _LEAST_ITEMS:
            size = _estimated_bytes(step.value)
            if size >= (largest[2] + 1 if largest else _LEAST_BYTES):
                largest = step, contents, size
        elif len(seen) < _MAX_OBJECTS:
            for joint, label, value in referents.of(step.value):
                if id(value) not in seen:
                    seen[id(value)] = value
                    pending.append(Step(step, joint, label, value))
    return largest


@RETENTION.guarded
def note_largest(loader: int, dataset: Any) -> None:
    try:
        largest = _largest_in(dataset)
    except (IndexError, RuntimeError):  # Another thread is still filling it.
        return
    if largest:
        step, contents, size = largest
        kinds = {type_name(item) for item in contents.some}
        items = kinds.pop() if len(kinds) == 1 else ""
        kind = type_name(step.value)
        drawing = chains.ChainWriter()
        objects, path = drawing.add(step, events.Role.OWNER, 0, f"{kind} of {contents.size:,} {items}".rstrip())
        seen = events.container_seen(
            loader=loader, object=objects[-1], path=path, type=kind, items=contents.size, item_type=items, bytes=size
        )
        log.sink.write(seen, drawing.stack_of(step))
