"""Notes the lengths that the program itself asks for, since the hook never calls a `__len__`."""

from __future__ import annotations

from typing import Any

from .. import undoing
from ..faults import SAMPLES
from ..patching import hide_hook_from
from ..side_table import SideTable

_told: SideTable[int] = SideTable()


@SAMPLES.guarded
def note_length(value: Any, length: int) -> None:
    if type(value).__weakrefoffset__:
        _told.keep(value, length)


def told_length(value: Any) -> int | None:
    """What it last answered, unless that has been forgotten."""
    return _told.get(value)


def forget_length(value: Any) -> None:
    """Once it has served an epoch, since the next may have another."""
    _told.drop(value)


def observed_len(value: Any, /) -> int:
    """Takes the place of len() in the modules of PyTorch's samplers."""
    try:
        length = len(value)
    except BaseException as error:
        hide_hook_from(error)
        raise
    if type(value) is not list:
        note_length(value, length)
    return length


def patch(module: Any) -> None:
    undoing.set_attribute(module, "len", observed_len)
