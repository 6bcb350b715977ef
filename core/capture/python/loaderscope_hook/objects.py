"""Looks into the program's objects without running their code."""

from __future__ import annotations

import contextlib
import functools
import inspect
import itertools
import sys
from collections import UserDict
from collections.abc import Iterator
from types import CodeType, FunctionType, MemberDescriptorType, MethodType, ModuleType
from typing import Any

PLAIN = (type(None), bool, int, float, complex, str, bytes)


def attributes(value: Any) -> dict[str, Any]:
    kind = type(value)
    if issubclass(kind, (*PLAIN, type, ModuleType)):
        return {}
    with contextlib.suppress(AttributeError):
        return object.__getattribute__(value, "__dict__")
    found = {}
    for name, member in vars(kind).items() if "__slots__" in vars(kind) else ():
        if type(member) is MemberDescriptorType:
            with contextlib.suppress(AttributeError):
                found[name] = member.__get__(value)
    return found


def parts(value: Any, limit: int) -> list[tuple[Any, Any]]:
    """The first items of a container with their keys or positions, or else an object's attributes with their names."""
    kind = type(value)
    items: Any
    if issubclass(kind, dict):
        items = dict.items(value)
    elif issubclass(kind, tuple):
        names = getattr(kind, "_fields", None)
        items = zip(names, tuple.__iter__(value)) if names else enumerate(tuple.__iter__(value))
    elif issubclass(kind, list):
        items = enumerate(list.__iter__(value))
    elif issubclass(kind, UserDict):
        items = attributes(value).get("data", {}).items()
    else:
        items = attributes(value).items()
    return list(itertools.islice(items, limit))


def path_to(path: str, key: Any) -> str:
    if type(key) is str:
        return f"{path}.{key}" if path else key
    return f"{path or 'batch'}[{key if type(key) is int else '?'}]"


def is_library_file(file: str) -> bool:
    return "/lib/python3" in file or "-packages/" in file or file.startswith("<frozen")


def is_library(code_owner: Any) -> bool:
    """Of a function or class."""
    name = getattr(code_owner, "__module__", None)
    module = sys.modules.get(name) if type(name) is str else None
    file = globals_of(module).get("__file__")
    return name != "__main__" and (type(file) is not str or is_library_file(file))


def globals_of(module: Any) -> dict[str, Any]:
    """Empty for what is no module. Asking a lazy one for an attribute would import it."""
    return vars(ModuleType)["__dict__"].__get__(module) if issubclass(type(module), ModuleType) else {}


def function_of(owner: Any, name: str) -> FunctionType | None:
    """The Python function behind a method or property."""
    member = inspect.getattr_static(type(owner), name, None)
    function = member.fget if type(member) is property else member
    return function if type(function) is FunctionType else None


def function_behind(callee: Any) -> FunctionType | None:
    while type(callee) is functools.partial:
        callee = callee.func
    callee = callee.__func__ if type(callee) is MethodType else callee
    if type(callee) is FunctionType:
        return callee
    return function_of(callee, "forward") or function_of(callee, "__call__")


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if type(constant) is CodeType:
            yield from _nested(constant)


def code_behind(owner: Any, method: str) -> list[CodeType]:
    """Of the method, and of the owner's other methods that it names."""
    found: list[CodeType] = []
    pending, seen = [method], {method}
    while pending:
        function = function_of(owner, pending.pop())
        for code in _nested(function.__code__) if function else ():
            found.append(code)
            pending += [name for name in code.co_names if name not in seen]
            seen.update(code.co_names)
    return found
