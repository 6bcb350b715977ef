"""Reads the bytecode that loads a dataset's samples, to tell which names that reads and writes."""

from __future__ import annotations

import dis
from collections.abc import Iterator
from types import CodeType, FunctionType
from typing import Any

from ..inspection.objects import PLAIN_KINDS, code_behind, nested_code
from ..inspection.reachable import Walk
from ..sink import Frame

_ENTRIES = ("__getitem__", "__getitems__", "__iter__", "__next__", "__call__", "forward")
_ADDING_METHODS = ("setdefault", "update", "add")


def _lines_of(code: CodeType) -> Iterator[tuple[int, dis.Instruction]]:
    starts = dict(dis.findlinestarts(code))
    line = code.co_firstlineno
    for instruction in dis.get_instructions(code):
        line = starts.get(instruction.offset) or line
        yield line, instruction


class LoadingCode:
    """That of the methods by which samples are loaded, transformed and collated, in all that `roots` reach."""

    def __init__(self, roots: dict[str, Any]) -> None:
        self.read: set[str] = set()
        self.written: set[str] = set()
        self._stores: dict[str, Frame] = {}  # By the name of a container that is stored into.
        found: dict[CodeType, None] = {}
        for path, value in Walk(roots):
            if type(value) is FunctionType:
                # A method counts only where loading names it, which code_behind() sees to.
                is_method = "." in value.__qualname__.rpartition("<locals>.")[2] and path.endswith(value.__name__)
                found.update({} if is_method else dict.fromkeys(nested_code(value.__code__)))
            elif type(value) not in PLAIN_KINDS:
                found.update({code: None for entry in _ENTRIES for code in code_behind(value, entry)})
        for code in found:
            self._add(code)

    def _add(self, code: CodeType) -> None:
        named: list[str] = []  # On the current line.
        last_line = 0
        for line, instruction in _lines_of(code):
            named, last_line = named if line == last_line else [], line
            name = instruction.argval if type(instruction.argval) is str else None
            if instruction.opname == "STORE_SUBSCR" or name in _ADDING_METHODS:
                for container in named[-3:]:
                    self._stores.setdefault(
                        container, (code.co_filename, getattr(code, "co_qualname", code.co_name), line)
                    )
            elif name and instruction.opname in ("STORE_ATTR", "STORE_GLOBAL"):
                self.written.add(name)
            elif name and instruction.opname.startswith("LOAD_") and "FAST" not in instruction.opname:
                self.read.add(name)
                named.append(name)

    def store_into(self, name: str) -> Frame | None:
        return self._stores.get(name)


def names_in(path: str) -> list[str]:
    """`dataset.steps[0].size` has `dataset`, `steps` and `size`."""
    return [part.partition("[")[0] for part in path.split(".")]
