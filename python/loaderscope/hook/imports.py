"""Patches a library once the program has imported it. This runs in every Python, so it imports little."""

from __future__ import annotations

import importlib
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any

STARTED_NS = time.monotonic_ns()  # About when this Python did.
is_late = False  # The program has run unrecorded before the hook came.
_is_recording: bool | None = None


def is_recording() -> bool:
    """The first call connects the hook to the recorder."""
    global _is_recording
    if _is_recording is None:
        try:
            from . import log, native

            log.sink = native.NativeSink()
            _is_recording = log.sink.new_ids(1) != 0
        except (ImportError, AttributeError):  # No ctypes, or no recorder in this process.
            _is_recording = False
    return _is_recording


def _apply(patcher: str, library: ModuleType) -> None:
    if is_recording():
        from . import faults, log, torch_compile

        boundary = faults.FaultBoundary(f"the patching of {library.__name__}", log.LOADER_EVIDENCE)
        boundary.run(0, lambda: importlib.import_module(patcher).patch(library))
        faults.COMPILER.run(0, torch_compile.hide_hook)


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
        if name not in self.patchers:
            return None
        later = (finder for finder in sys.meta_path[sys.meta_path.index(self) + 1 :] if hasattr(finder, "find_spec"))
        spec: Any = next(filter(None, (finder.find_spec(name, path, target) for finder in later)), None)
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


def stop_patching() -> None:
    if _finder in sys.meta_path:
        sys.meta_path.remove(_finder)
