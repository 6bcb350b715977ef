"""Walks what a dataset or a function reaches through attributes, closures and the globals of the program's own code."""

from __future__ import annotations

import contextlib
import functools
from collections import OrderedDict, deque
from collections.abc import Callable, Iterator
from types import FunctionType, MethodType
from typing import Any

from .objects import PLAIN_KINDS, attributes, function_of, is_library, module_name_of, parts, path_to

MAX_OBJECTS = 2000
_MAX_PARTS = 64
_NEARBY_OBJECTS = 200
# These lead to all that the process holds, and to none of its data.
_PLUMBING = ("logging", "threading", "multiprocessing", "queue", "concurrent")


def _leads_from(path: str, value: Any) -> Iterator[tuple[str, Any]]:
    kind = type(value)
    if kind is FunctionType:
        if is_library(value):
            return
        code = value.__code__
        yield from ((name, value.__globals__[name]) for name in code.co_names if name in value.__globals__)
        yield from ((f"a default of {value.__name__}", default) for default in value.__defaults__ or ())
        for name, cell in zip(code.co_freevars, value.__closure__ or ()):
            with contextlib.suppress(ValueError):
                yield name, cell.cell_contents
    elif kind is MethodType:
        yield from ((path, value.__self__), (path, value.__func__))
    elif kind is functools.partial:
        yield from ((path, part) for part in (value.func, *value.args, *value.keywords.values()))
    else:
        is_container = issubclass(kind, (list, tuple, dict))
        found = parts(value, _MAX_PARTS if is_container else None)
        if len(found) < _MAX_PARTS or not is_container:  # A long one holds data.
            yield from ((path_to(path, key), part) for key, part in found)
        for base in kind.__mro__ if attributes(value) or not is_library(kind) else ():
            if not is_library(base):
                yield from ((f"{base.__name__}.{name}", member) for name, member in vars(base).items())


def _may_hold_any(value: Any) -> bool:
    """Each torch.nn.Module has a dozen empty containers, which would use up the search."""
    return bool(value) if type(value) in (dict, OrderedDict, list, tuple, set) else type(value) not in PLAIN_KINDS


class Walk:
    """Gives each value with its path, the nearest first. It does not go into those that `is_end` picks."""

    def __init__(
        self, roots: dict[str, Any], limit: int = MAX_OBJECTS, is_end: Callable[[Any], Any] = lambda _: False
    ) -> None:
        self.is_cut_short = False
        self._roots = roots
        self._limit = limit
        self._is_end = is_end

    def __iter__(self) -> Iterator[tuple[str, Any]]:
        pending = deque(self._roots.items())
        seen: set[int] = set()
        while pending:
            path, value = pending.popleft()
            if not _may_hold_any(value):
                yield path, value
            elif id(value) not in seen:
                if len(seen) == self._limit:
                    self.is_cut_short = True
                    return
                seen.add(id(value))
                yield path, value
                if not self._is_end(value) and module_name_of(value).partition(".")[0] not in _PLUMBING:
                    pending += _leads_from(path, value)


def nearby(name: str, root: Any) -> Walk:
    return Walk({name: root}, _NEARBY_OBJECTS)


def own_function_in(wrapper: Any) -> FunctionType | None:
    """The nearest of the program's own functions that a library's dataset or collator may call."""
    methods = ("__getitems__", "__getitem__", "__iter__", "forward", "__call__")
    for path, value in nearby("wrapper", wrapper):
        found = [value] if type(value) is FunctionType else [function_of(value, name) for name in methods]
        # Each transform of a Compose is a stage of its own.
        if "transforms[" not in path and (own := [one for one in found if one and not is_library(one)]):
            return own[0]
    return None
