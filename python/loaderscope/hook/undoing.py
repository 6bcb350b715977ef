"""Remembers what the hook has changed in this Python, so that a `with` block can leave it as it was."""

from __future__ import annotations

import atexit
import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_ABSENT = object()
_replaced: list[tuple[Any, str, Any, Any]] = []
_at_exit: list[Callable[[], None]] = []
_in_forked_child: list[Callable[[], None]] = []


def set_attribute(owner: Any, name: str, value: Any) -> None:
    _replaced.append((owner, name, vars(owner).get(name, _ABSENT), value))
    setattr(owner, name, value)


def at_exit(function: Callable[[], None]) -> None:
    atexit.register(function)
    _at_exit.append(function)


def in_forked_child(function: Callable[[], None]) -> None:
    _in_forked_child.append(function)


def _start_forked_child() -> None:
    for function in _in_forked_child:
        function()


# Nothing can be taken off Python's own list, which would keep the hook alive, and with it the program's last batch.
os.register_at_fork(after_in_child=_start_forked_child)


def undo_all() -> None:
    _in_forked_child.clear()
    while _at_exit:
        atexit.unregister(_at_exit.pop())
    while _replaced:
        owner, name, before, ours = _replaced.pop()
        # What the program has put there since is its own.
        if vars(owner).get(name) is not ours:
            continue
        if before is _ABSENT:
            delattr(owner, name)
        else:
            setattr(owner, name, before)
