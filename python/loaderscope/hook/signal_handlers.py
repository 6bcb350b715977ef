"""Tells the program's exceptions from the hook's own.

A signal's handler can run anywhere, so inside the hook too, and raising from one is how time limits are set and how
PyTorch reports a dead worker.
"""

from __future__ import annotations

import os
import signal
from types import FrameType

from .inspection.objects import function_behind

_FOLDER = os.path.dirname(__file__)


def _is_handler(frame: FrameType, interrupted: FrameType) -> bool:
    """One that has already put another in its place is known by its argument: the frame that it interrupted."""
    for value in frame.f_locals.values():
        if value is interrupted or (type(value) is tuple and any(item is interrupted for item in value[-2:])):
            return True
    functions = (function_behind(signal.getsignal(kind)) for kind in signal.valid_signals())
    return any(function and function.__code__ is frame.f_code for function in functions)


def raise_if_from_handler(error: Exception) -> None:
    """For each place where the hook catches an exception."""
    entry = error.__traceback__
    while entry and entry.tb_next:
        caller, entry = entry.tb_frame, entry.tb_next
        if not entry.tb_frame.f_code.co_filename.startswith(_FOLDER) and _is_handler(entry.tb_frame, caller):
            raise error
