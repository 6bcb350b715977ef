"""Lets `loaderscope record` see any Python loader. This file needs nothing else, so it can be copied as it is."""

from __future__ import annotations

import sys

# Every recorded Python imports this as it starts, and `typing` is slow to import.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypeVar

    _Loader = TypeVar("_Loader")

__all__ = ["watch"]


def watch(iterable: _Loader, name: str | None = None) -> _Loader:
    """Has each item of `iterable` recorded as a batch, and each pass over it as an epoch.

    Unless the program is being recorded, this returns `iterable` itself. Otherwise it returns a stand-in with the same
    length, attributes and items. `name` is what reports call the loader; by default, the name of its type.
    """
    hook = sys.modules.get("loaderscope.hook")
    return hook.watch(iterable, name) if hook else iterable
