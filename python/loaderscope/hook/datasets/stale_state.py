"""Notices that the program has changed a dataset of which persistent workers keep their own copies."""

from __future__ import annotations

import sys
from types import FunctionType
from typing import Any

from .. import events, log, native
from ..inspection.arrays import as_array, is_numpy_array, of_array, of_tensor, plain_number
from ..inspection.objects import PLAIN_KINDS, is_a, is_library, parts, plain_text, type_name
from ..inspection.reachable import Walk
from .loading_code import LoadingCode, names_in

_COMPARED_ITEMS = 8


def _is_shared(value: Any) -> bool:
    while is_numpy_array(value):
        if of_array(value, "base") is None:
            return False
        value = of_array(value, "base")
    if not is_a(value, sys.modules["torch"].Tensor):
        return True  # It may be any buffer.
    with sys.modules["torch"]._C.DisableTorchFunction():
        return of_tensor(value, "untyped_storage")().is_shared()


def _state_of(value: Any, looks_inside: bool = True) -> Any:
    """Objects that are made anew with the same settings have the same."""
    if type(value) in PLAIN_KINDS:
        return value if value == value else "nan"
    if array := as_array(value):
        return array.shape, native.library.hash(*array.runs()) if array.address and not _is_shared(value) else 0
    if type(value) in (list, tuple, dict, set) and looks_inside:
        return len(value), [_state_of(part, False) for _, part in parts(value, _COMPARED_ITEMS)]
    if type(value) is FunctionType:
        return value.__code__
    return type_name(value), plain_number(value), plain_text(value), value if type(value) is range else None


class WorkersCopy:
    """What the dataset and the collator held when the workers were started."""

    def __init__(self, loader: int, roots: dict[str, Any]) -> None:
        self.loader_id = loader
        self._states = self._read(roots)

    @staticmethod
    def _read(roots: dict[str, Any]) -> dict[str, Any]:
        stream = sys.modules["torch.utils.data"].IterableDataset
        found = list(Walk(roots))
        # A library's stream keeps counts of its own, and has its ways to get those to its workers.
        libraries = {path for path, value in found if is_a(value, stream) and is_library(type(value))}
        return {path: _state_of(value) for path, value in found if path.rpartition(".")[0] not in libraries}

    def compare(self, epoch: int, roots: dict[str, Any]) -> None:
        before, self._states = self._states, self._read(roots)
        changed = [path for path, state in self._states.items() if before.get(path, state) != state]
        # What hides a class's attribute has no path before it is set.
        defaults = {names[1]: state for path, state in before.items() if len(names := names_in(path)) == 2}
        changed += [
            path
            for path, state in self._states.items()
            if path not in before and len(names := names_in(path)) == 2 and defaults.get(names[1], state) != state
        ]
        code = LoadingCode(roots) if changed else None
        for path in changed:
            names = names_in(path)[1:] or names_in(path)
            # What loading itself writes is a cache or a handle, which each worker has for itself.
            if code and all(
                name in code.read and name not in code.written and not code.store_into(name) for name in names
            ):
                log.sink.write_here(events.dataset_changed(loader=self.loader_id, epoch=epoch, path=path))
                return
