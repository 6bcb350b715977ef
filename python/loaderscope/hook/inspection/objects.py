"""Looks into the program's objects without running their code."""

from __future__ import annotations

import contextlib
import functools
import itertools
import os
import sys
from collections import UserDict
from collections.abc import Iterator
from pathlib import PurePath
from types import CodeType, FunctionType, GetSetDescriptorType, MemberDescriptorType, MethodType, ModuleType
from typing import Any

PLAIN = (type(None), bool, int, float, complex, str, bytes)
PLAIN_KINDS = frozenset(PLAIN)
ABSENT: Any = object()
# See core/sources/record/launch/own_packages.h.
_OWN_PACKAGES = tuple(filter(None, os.environ.get("LOADERSCOPE_OWN_PACKAGES", "").split(",")))

# A metaclass may answer for these too.
_name_of_class = vars(type)["__name__"].__get__
_module_of_class = vars(type)["__module__"].__get__
_bases_of = vars(type)["__mro__"].__get__
_members_of = vars(type)["__dict__"].__get__


def type_name(value: Any) -> str:
    return _name_of_class(type(value))


def module_name_of(value: Any) -> str:
    """Of its class."""
    name = _module_of_class(type(value))
    return name if type(name) is str else ""


def is_a(value: Any, *bases: type) -> bool:
    """By inheritance alone. isinstance() would ask the value for its class, and an abstract base its subclasses."""
    return any(map(type.__subclasscheck__, bases, itertools.repeat(type(value))))


def class_member(kind: type, name: str) -> Any:
    """As the class or one of its bases defines it, or else ABSENT."""
    for base in _bases_of(kind):
        if name in (defined := _members_of(base)):
            return defined[name]
    return ABSENT


def plain_text(value: Any) -> str | None:
    """Of a string or a path. None for other values."""
    if issubclass(type(value), str):
        return str.__str__(value)
    is_path = is_a(value, PurePath) and type(value).__module__.partition(".")[0] == "pathlib"
    return str(value) if is_path else None


def attributes(value: Any) -> dict[str, Any]:
    """Those that it stores, in its `__dict__` and its slots."""
    kind = type(value)
    if issubclass(kind, (*PLAIN, type, ModuleType)):
        return {}
    stored = class_member(kind, "__dict__")
    found = stored.__get__(value) if type(stored) in (GetSetDescriptorType, MemberDescriptorType) else None
    found = found if type(found) is dict else {}
    for defined in map(_members_of, _bases_of(kind)):
        for name, member in defined.items() if defined.get("__slots__", ABSENT) is not ABSENT else ():
            if type(member) is MemberDescriptorType:
                with contextlib.suppress(AttributeError):
                    found = {**found, name: member.__get__(value)}
    return found


def parts(value: Any, limit: int | None = None) -> list[tuple[Any, Any]]:
    """The first items of a container with their keys or positions, or else an object's attributes with their names."""
    kind = type(value)
    items: Any
    if issubclass(kind, dict):
        items = dict.items(value)
    elif issubclass(kind, tuple):
        names = ABSENT if kind is tuple else class_member(kind, "_fields")
        items = zip(names, tuple.__iter__(value)) if type(names) is tuple else enumerate(tuple.__iter__(value))
    elif issubclass(kind, list):
        items = enumerate(list.__iter__(value))
    elif is_a(value, UserDict):
        return parts(attributes(value).get("data"), limit)
    else:
        items = attributes(value).items()
    return list(itertools.islice(items, limit))


def path_to(path: str, key: Any) -> str:
    if type(key) is str:
        return f"{path}.{key}" if path else key
    return f"{path or 'batch'}[{key if type(key) is int else '?'}]"


def is_library_file(file: str) -> bool:
    if any(f"-packages/{name}/" in file or file.endswith(f"-packages/{name}.py") for name in _OWN_PACKAGES):
        return False
    return "/lib/python3" in file or "-packages/" in file or file.startswith("<frozen")


def is_library(code_owner: Any) -> bool:
    """Of a function or class."""
    name = code_owner.__module__ if type(code_owner) is FunctionType else _module_of_class(code_owner)
    module = sys.modules.get(name) if type(name) is str else None
    file = globals_of(module).get("__file__")
    return name != "__main__" and (type(file) is not str or is_library_file(file))


def globals_of(module: Any) -> dict[str, Any]:
    """Empty for what is no module. Asking a lazy one for an attribute would import it."""
    return vars(ModuleType)["__dict__"].__get__(module) if issubclass(type(module), ModuleType) else {}


def function_of(owner: Any, name: str) -> FunctionType | None:
    """The Python function behind a method or property."""
    member = class_member(type(owner), name)
    function = member.fget if type(member) is property else member
    return function if type(function) is FunctionType else None


def function_behind(callee: Any) -> FunctionType | None:
    while type(callee) is functools.partial:
        callee = callee.func
    callee = callee.__func__ if type(callee) is MethodType else callee
    if type(callee) is FunctionType:
        return callee
    return function_of(callee, "forward") or function_of(callee, "__call__")


def nested_code(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if type(constant) is CodeType:
            yield from nested_code(constant)


def code_behind(owner: Any, method: str) -> list[CodeType]:
    """Of the method, and of the owner's other methods that it names."""
    found: list[CodeType] = []
    pending, seen = [method], {method}
    while pending:
        function = function_of(owner, pending.pop())
        while (
            function and type(wrapped := vars(function).get("__wrapped__")) is FunctionType and wrapped is not function
        ):
            function = wrapped
        for code in nested_code(function.__code__) if function else ():
            found.append(code)
            pending += [name for name in code.co_names if name not in seen]
            seen.update(code.co_names)
    return found
