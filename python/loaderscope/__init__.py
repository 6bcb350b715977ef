"""Records data loaders from inside a Python program. For `watch` alone, this file can be copied as it is."""

from __future__ import annotations

import sys

# Every recorded Python imports this as it starts, and `typing` is slow to import.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from contextlib import AbstractContextManager
    from os import PathLike
    from pathlib import Path
    from typing import TypeVar

    _Loader = TypeVar("_Loader")

__all__ = ["record", "watch"]


def record(
    path: str | PathLike[str] | None = None, *, keep_contents: bool = False, keep_source: bool = False
) -> AbstractContextManager[Path | None]:
    """Records the loaders that a `with` block iterates over into the trace at `path`, and then prints the findings.

    The block is given the trace's path. In a program that is being recorded already, it is given None, and nothing more
    is recorded. The options are those of `loaderscope record`.
    """
    from .recording import Recording

    return Recording(path, keep_contents, keep_source)


def watch(iterable: _Loader, name: str | None = None) -> _Loader:
    """Has each item of `iterable` recorded as a batch, and each pass over it as an epoch.

    Unless the program is being recorded, this returns `iterable` itself. Otherwise it returns a stand-in with the same
    length, attributes and items. `name` is what reports call the loader; by default, the name of its type.
    """
    hook = sys.modules.get("loaderscope.hook")
    return hook.watch(iterable, name) if hook else iterable
