"""Says which of PyTorch's kin of loaders go unrecorded, so that another's clean record does not speak for them."""

from __future__ import annotations

import sys
import threading
from typing import Any

from .. import log, undoing
from ..inspection.objects import class_member, code_behind, type_name


class _Watching(threading.local):
    depth = 0  # Of calls into what `watch` was given.


watching = _Watching()
has_seen_dataloader = False
# Subclasses of DataLoader with an `__iter__` of their own, which an adapter follows.
followed_loaders: list[type] = []
# The type's name, by id. Whether such a loader is ever used cannot be seen, so it is taken to be.
_suspects: dict[int, str] = {}


def has_own_loop(loader: Any) -> bool:
    """Of a DataLoader: whether its class has an `__iter__` that never leads to PyTorch's."""
    base = sys.modules["torch.utils.data.dataloader"].DataLoader
    kind = type(loader)
    if any(class_member(kind, "__iter__") is vars(known)["__iter__"] for known in (base, *followed_loaders)):
        return False
    code = (*code_behind(loader, "__iter__"), *code_behind(loader, "__init__"))
    return not any(name in part.co_names for name in ("__iter__", "_get_iterator") for part in code)


def _say(kind: str) -> None:
    why = (
        f"a {kind} has an iterator of its own, so it was not recorded; `loaderscope.watch` shows its batches and waits"
    )
    log.miss(why, log.LOADER_EVIDENCE)


def note_iteration(loader: Any) -> None:
    clear(loader)
    if not watching.depth:
        _say(type_name(loader))


def note_creation(loader: Any) -> None:
    global has_seen_dataloader
    has_seen_dataloader = True
    if id(loader) in _suspects:  # That one is gone, and was never recorded.
        _say(_suspects.pop(id(loader)))
    if has_own_loop(loader):
        _suspects[id(loader)] = type_name(loader)


def note_begun_early() -> None:
    why = (
        "an iterator or its persistent workers began before the `with` block, so it was not recorded; "
        "make its DataLoader inside the block"
    )
    log.miss(why, log.LOADER_EVIDENCE)


def clear(loader: Any) -> None:
    _suspects.pop(id(loader), None)


def name_suspects() -> None:
    """Not as they are made, since the program may go on to watch them."""
    while _suspects:
        _say(_suspects.popitem()[1])


undoing.at_exit(name_suspects)
