"""Patches a library once the program has imported it. This runs in every Python, so it imports little."""

from __future__ import annotations

import importlib
import os
import sys
from importlib.machinery import PathFinder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any

_PUBLIC_PACKAGE = "loaderscope"
_FOLDER = os.path.dirname(os.path.dirname(__file__))


def is_recording() -> bool:
    try:
        from . import log
    except (ImportError, AttributeError):  # No ctypes, or no recorder in this process.
        return False
    return log.is_on


def _apply(patcher: str, library: ModuleType) -> None:
    if is_recording():
        from . import compiler, duties

        adapters = {"pytorch": duties.PYTORCH, "dali": duties.DALI, "tf_data": duties.TF_DATA}
        duty = adapters.get(patcher.rpartition(".")[2], duties.PATCHES)
        duty.run(0, lambda: importlib.import_module(patcher).patch(library))
        duties.PATCHES.run(0, compiler.hide_hook)


class _PatchingLoader:
    def __init__(self, loader: Any, patchers: list[str]) -> None:
        self._loader = loader
        self._patchers = patchers

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: Any) -> None:
        module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        for patcher in self._patchers:
            _apply(patcher, module)


class _Finder:
    def __init__(self) -> None:
        self.patchers: dict[str, list[str]] = {}

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name not in self.patchers and name != _PUBLIC_PACKAGE:
            return None
        later = (finder for finder in sys.meta_path[sys.meta_path.index(self) + 1 :] if hasattr(finder, "find_spec"))
        spec: Any = next(filter(None, (finder.find_spec(name, path, target) for finder in later)), None)
        if name == _PUBLIC_PACKAGE:
            # The program's own copy comes first, but a mere folder of that name, such as a checkout, does not.
            return spec if spec and spec.origin else PathFinder.find_spec(name, [_FOLDER])
        if spec and hasattr(spec.loader, "exec_module"):
            spec.loader = _PatchingLoader(spec.loader, self.patchers[name])
        return spec


_finder = _Finder()


def after_import(library: str, patcher: str) -> None:
    """Has the module `patcher` imported, and its patch() called with the library."""
    if _finder not in sys.meta_path:
        sys.meta_path.insert(0, _finder)
    _finder.patchers.setdefault(library, []).append(patcher)
    if library in sys.modules:
        _apply(patcher, sys.modules[library])
