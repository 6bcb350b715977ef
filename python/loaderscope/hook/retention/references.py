"""Names what an object refers to, as the program would write it, without running the program's code."""

from __future__ import annotations

import contextlib
import dis
import gc
import itertools
import os
import sys
from collections import OrderedDict, deque
from collections.abc import Iterable, Iterator
from traceback import walk_tb
from types import (
    CellType,
    CodeType,
    FrameType,
    FunctionType,
    GeneratorType,
    GetSetDescriptorType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
)
from typing import Any

from ..inspection.arrays import is_numpy_array, of_array
from ..inspection.objects import PLAIN, is_library, is_library_file, type_name
from ..sink import Frame

# How a step's label joins the name before it.
SUFFIX, ARROW, AFRESH = range(3)  # `a.b` or `a[0]`, `a → b`, and plain `b`.

Reference = tuple[int, Any, Any]  # Joint, label and value. A label that is a number is an index.

_FIRST_ITEMS = 2048
_LAST_ITEMS = 256
_MAX_KEY_CHARACTERS = 24
_LEAST_NAMED_BYTES = 1 << 16
_OPTIMIZED = 1  # Of a function's code, as opposed to a module's or class's.
_INERT = frozenset(map(id, (*PLAIN, CodeType, ModuleType, FrameType, range, bytearray)))
_SEQUENCES = (list, tuple, deque)
_SIZED = (*_SEQUENCES, dict, set, frozenset)
_PLAIN_CONTAINERS = frozenset(map(id, (*_SIZED, OrderedDict)))
_FOLDER = os.path.dirname(__file__)


class Step:
    """One link of a chain from a variable. It holds its value, so it must not outlive the search."""

    __slots__ = ("code", "holder", "joint", "label", "remark", "value")

    def __init__(self, holder: Step | None, joint: int, label: Any, value: Any, remark: str = "") -> None:
        self.holder = holder
        self.joint = joint
        self.label = label
        self.value = value
        self.remark = remark
        self.code: CodeType | None = None  # Whose variable it is.

    def chain(self) -> list[Step]:
        steps = [self]
        while holder := steps[-1].holder:
            steps.append(holder)
        return steps[::-1]

    def name_after(self, before: str) -> str:
        if self.joint == SUFFIX:
            return f"{before}[{self.label}]" if type(self.label) is int else before + self.label
        return f"{before} → {self.label}" if self.joint == ARROW else self.label


def is_inert(value: Any) -> bool:
    """Whether there is nothing to find in it. A module is searched only as a root."""
    return id(type(value)) in _INERT


def _is_empty(value: Any) -> bool:
    """Each of a model's layers has a dozen empty dicts."""
    return id(type(value)) in _PLAIN_CONTAINERS and not value


def builtin_base(value: Any) -> Any:
    """The built-in container that it is, or None."""
    kind = type(value)
    return next(base for base in _SIZED if issubclass(kind, base)) if issubclass(kind, _SIZED) else None


def variables_of(frame: FrameType) -> list[tuple[str, Any]]:
    """Of a frame of this thread, or of a generator at rest."""
    code = frame.f_code
    if sys.version_info >= (3, 13) or not code.co_flags & _OPTIMIZED:
        return list(frame.f_locals.items()) if type(frame.f_locals).__module__ == "builtins" else []
    # Here f_locals fills a dict that stays on the frame. locals() gives the program the same one, and a debugger
    # writes it back.
    if "locals" in code.co_names or frame.f_trace is not None:
        return []
    snapshot = frame.f_locals
    variables = list(snapshot.items())
    if sys.getrefcount(snapshot) <= 3:  # The frame, this variable and the argument.
        for name in (*code.co_varnames, *code.co_cellvars, *code.co_freevars):
            snapshot.pop(name, None)
    return variables


def _key_label(key: Any) -> str:
    """Only what looks like a name or a count is shown, since a key may be a token or a sample's text."""
    for part in key if type(key) is tuple and 0 < len(key) <= 4 else (key,):
        is_name = type(part) is str and len(part) <= _MAX_KEY_CHARACTERS and part.isidentifier()
        if not (is_name or part is None or type(part) is bool or (type(part) is int and part.bit_length() <= 32)):
            return f"[<{type_name(key)}>]"
    return f"[{key!r}]"


def _ends(base: Any, value: Any, forwards: Any, backwards: Any) -> Iterable[tuple[int, Any]]:
    """The first and last items with their positions. Touching them all would be slow, and would copy shared pages."""
    size = base.__len__(value)
    last = itertools.islice(backwards, max(min(size - _FIRST_ITEMS, _LAST_ITEMS), 0))
    return [*enumerate(itertools.islice(forwards, _FIRST_ITEMS)), *zip(itertools.count(size - 1, -1), last)]


def _items(base: Any, value: Any) -> Iterator[Reference]:
    if base is dict:
        pairs = dict.items(value)
        for _, (key, item) in _ends(dict, value, iter(pairs), reversed(pairs)):
            if not is_inert(item) or (type(item) in (bytes, bytearray, str) and len(item) >= _LEAST_NAMED_BYTES):
                yield SUFFIX, _key_label(key), item
            if not is_inert(key):
                yield ARROW, "a key", key
    elif base in _SEQUENCES:
        backwards = () if base is tuple else base.__reversed__(value)
        fields = vars(type(value)).get("_fields") if base is tuple else None
        names = fields if type(fields) is tuple and len(fields) == tuple.__len__(value) else ()
        for index, item in _ends(base, value, base.__iter__(value), backwards):
            yield SUFFIX, f".{names[index]}" if names else index, item
    else:
        yield from ((ARROW, "a member", item) for _, item in _ends(base, value, base.__iter__(value), ()))


def _fields_of(value: Any, known: dict[int, list[tuple[str, Any]]]) -> Iterator[tuple[str, Any]]:
    """Its slots and its `__dict__`, through the interpreter's own descriptors."""
    kind = type(value)
    if (descriptors := known.get(id(kind))) is None:
        descriptors = known[id(kind)] = [
            (name, member)
            for base in kind.__mro__
            for name, member in vars(base).items()
            if (type(member) is MemberDescriptorType and ("__slots__" in vars(base) or name == "__dict__"))
            or (type(member) is GetSetDescriptorType and name == "__dict__")
        ]
    for name, descriptor in descriptors:
        with contextlib.suppress(AttributeError):
            yield name, descriptor.__get__(value)


def _of_function(function: FunctionType) -> Iterator[Reference]:
    code = function.__code__
    for name, cell in zip(code.co_freevars, function.__closure__ or ()):
        with contextlib.suppress(ValueError):
            yield ARROW, name, cell.cell_contents
    defaults = zip(code.co_varnames[: code.co_argcount][::-1], (function.__defaults__ or ())[::-1])
    yield from ((ARROW, name, default) for name, default in (*defaults, *(function.__kwdefaults__ or {}).items()))
    if not is_library_file(code.co_filename):
        known = function.__globals__
        yield from ((AFRESH, name, known[name]) for name in code.co_names if name in known)


class Referents:
    """For one search, since it remembers types."""

    def __init__(self) -> None:
        self._descriptors: dict[int, list[tuple[str, Any]]] = {}

    def of(self, value: Any, with_inert: bool = False) -> list[Reference]:
        try:
            parts = self._all_of(value)
            return [part for part in parts if with_inert or not (is_inert(part[2]) or _is_empty(part[2]))]
        except Exception as error:  # Another thread has changed it meanwhile, or it is not what its type says.
            if any(not frame.f_code.co_filename.startswith(_FOLDER) for frame, _ in walk_tb(error.__traceback__)):
                raise  # From one of the program's signal handlers.
            return []

    def _all_of(self, value: Any) -> Iterator[Reference]:
        kind = type(value)
        if issubclass(kind, type):
            if not is_library(value):
                yield from ((SUFFIX, f".{name}", member) for name, member in vars(value).items())
                yield from ((AFRESH, base.__name__, base) for base in value.__bases__)
            return
        named = {id(kind)}
        for name, field in _fields_of(value, self._descriptors):
            named.add(id(field))
            if name != "__dict__":
                yield SUFFIX, f".{name}", field
            elif type(field) is dict:
                for key, attribute in list(itertools.islice(field.items(), _FIRST_ITEMS)):
                    named.add(id(attribute))
                    yield SUFFIX, f".{key}" if type(key) is str else ".?", attribute
        if base := builtin_base(value):
            yield from _items(base, value)
        elif kind is FunctionType:
            yield from _of_function(value)
        elif kind is MethodType:
            yield from ((SUFFIX, ".__self__", value.__self__), (SUFFIX, ".__func__", value.__func__))
        elif is_numpy_array(value):
            yield SUFFIX, ".base", of_array(value, "base")
        elif not issubclass(kind, ModuleType):
            yield from self._hidden_in(value, named)
        if kind is not base and kind is not FunctionType:
            yield AFRESH, type_name(value), kind

    @staticmethod
    def _hidden_in(value: Any, named: set[int]) -> Iterator[Reference]:
        if type(value) is GeneratorType and not value.gi_running and value.gi_frame:
            yield from ((ARROW, name, variable) for name, variable in variables_of(value.gi_frame))
        for part in gc.get_referents(value)[:_FIRST_ITEMS]:
            if type(part) is CellType:
                yield from ((ARROW, type_name(content), content) for content in gc.get_referents(part))
            elif id(part) not in named and not (type(part) is dict and "__builtins__" in part):
                yield ARROW, type_name(part), part


_setting_lines: dict[tuple[str, int, str, bool], Frame | None] = {}


def line_that_sets(code: CodeType, name: str, is_attribute: bool) -> Frame | None:
    """Reading a function's instructions is slow, so each answer is kept."""
    key = code.co_filename, code.co_firstlineno, name, is_attribute
    if key not in _setting_lines:
        _setting_lines[key] = _find_setting_line(code, name, is_attribute)
    return _setting_lines[key]


def _find_setting_line(code: CodeType, name: str, is_attribute: bool) -> Frame | None:
    wanted = ("STORE_ATTR",) if is_attribute else ("STORE_FAST", "STORE_DEREF", "STORE_NAME", "STORE_GLOBAL")
    function = getattr(code, "co_qualname", code.co_name)
    lines = dict(dis.findlinestarts(code))
    line = code.co_firstlineno
    for instruction in dis.get_instructions(code):
        line = lines.get(instruction.offset) or line
        # Python 3.13 fuses two instructions into one, which has both names.
        names = instruction.argval if type(instruction.argval) is tuple else (instruction.argval,)
        if instruction.opname.startswith(wanted) and name in names[: instruction.opname.count("STORE")]:
            return code.co_filename, function, line
    is_argument = not is_attribute and name in code.co_varnames
    return (code.co_filename, function, code.co_firstlineno) if is_argument else None


def line_that_sets_attribute(owner: Any, name: str) -> Frame | None:
    """In the program's own methods of its class, `__init__` first."""
    for base in type(owner).__mro__:
        members = vars(base)
        for member in () if is_library(base) else (members.get("__init__"), *members.values()):
            code = member.__code__ if type(member) is FunctionType else None
            if code and name in code.co_names and (place := line_that_sets(code, name, True)):
                return place
    return None
