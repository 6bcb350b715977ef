"""Lets `loaderscope record` see any Python loader. This file needs nothing else, so it can be copied as it is."""

from __future__ import annotations

import sys
from typing import TypeVar

__all__ = ["watch"]

_Loader = TypeVar("_Loader")


def watch(iterable: _Loader, name: str | None = None) -> _Loader:
    """Has each item of `iterable` recorded as a batch, and each pass over it as an epoch.

    Unless the program is being recorded, this returns `iterable` itself. Otherwise it returns a stand-in with the same
    length, attributes and items. `name` is what reports call the loader; by default, the name of its type.
    """
    stand_in_for = getattr(sys.modules.get("loaderscope_hook"), "stand_in_for", None)
    return stand_in_for(iterable, name) if stand_in_for else iterable
