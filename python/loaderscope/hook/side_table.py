"""Keeps the hook's notes on the program's objects. Attributes would show in their copies and pickles."""

from __future__ import annotations

import weakref
from typing import Any, Generic, TypeVar

Kept = TypeVar("Kept")


class SideTable(Generic[Kept]):
    """Each note lasts as long as its owner, which is never hashed or compared."""

    def __init__(self) -> None:
        self._kept: dict[int, Kept | None] = {}

    def get(self, owner: Any) -> Kept | None:
        return self._kept.get(id(owner))

    def keep(self, owner: Any, value: Kept) -> Kept:
        if id(owner) not in self._kept:
            weakref.finalize(owner, self._kept.pop, id(owner), None).atexit = False
        self._kept[id(owner)] = value
        return value

    def drop(self, owner: Any) -> None:
        if id(owner) in self._kept:
            self._kept[id(owner)] = None
