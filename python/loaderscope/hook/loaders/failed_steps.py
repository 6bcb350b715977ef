"""Says which batch the model had when an exception ended the program.

Nothing is patched for this. Python keeps an uncaught exception in `sys.last_value`, and its traceback keeps the
variables of each call that it left, so they are looked at as the program exits.
"""

from __future__ import annotations

import dis
import os
import sys
from types import CodeType, FrameType
from typing import Any, NamedTuple

from .. import events, log
from ..faults import EXCEPTIONS
from ..inspection.objects import is_a
from ..patching import traceback_of
from ..retention import retained_batches
from ..retention.references import variables_of
from .failures import frames_of, message_of

_FOLDER = os.path.dirname(os.path.dirname(__file__))
_IS_GENERATOR = 0x20
_HAS_ARGS_OR_KWARGS = (0x04, 0x08)


class _Taken(NamedTuple):
    """The newest batch, and the instruction that took it."""

    batch: int
    epoch: Any
    code: CodeType
    offset: int
    is_direct: bool  # No generator stands between the loader and that instruction, so nothing reads ahead there.
    process: int


_newest: _Taken | None = None


@EXCEPTIONS.guarded
def note_delivery(batch: int, epoch: Any) -> None:
    """`epoch` is a weak reference, since an epoch ends when its iterator goes."""
    global _newest
    frame = sys._getframe()
    is_direct = True
    while frame.f_back and (frame.f_code.co_filename.startswith(_FOLDER) or frame.f_code.co_flags & _IS_GENERATOR):
        is_direct = is_direct and not frame.f_code.co_flags & _IS_GENERATOR
        frame = frame.f_back
    _newest = _Taken(batch, epoch, frame.f_code, frame.f_lasti, is_direct, os.getpid())


def _arguments_of(frame: FrameType) -> list[Any]:
    code = frame.f_code
    count = code.co_argcount + code.co_kwonlyargcount + sum(bool(code.co_flags & flag) for flag in _HAS_ARGS_OR_KWARGS)
    return [value for name, value in variables_of(frame) if name in code.co_varnames[:count] and name != "self"]


def _is_in_step(taken: _Taken, offset: int | None) -> bool:
    """`offset` is where the exception left the function that took the batch, if it passed through that."""
    taking = next((step for step in dis.get_instructions(taken.code) if step.offset == taken.offset), None)
    if offset is not None and taking and taking.opname == "FOR_ITER":
        return taken.offset < offset < int(taking.argval)
    epoch = taken.epoch()
    return epoch is not None and not epoch.has_ended


@EXCEPTIONS.guarded
def report() -> None:
    """Call it at exit, before the open epochs are ended."""
    error = getattr(sys, "last_value", None)
    if not _newest or _newest.process != os.getpid() or not is_a(error, Exception):
        return
    assert error is not None
    entry, offset = traceback_of(error), None
    while entry:
        offset = entry.tb_lasti if entry.tb_frame.f_code is _newest.code else offset
        entry = entry.tb_next
    if offset == _newest.offset:  # The loader itself failed.
        return
    calls = frames_of(error)
    given = next(filter(None, (retained_batches.batch_among(_arguments_of(frame)) for frame, _ in calls)), 0)
    is_loop_seen = offset is not None and _newest.is_direct
    if not _is_in_step(_newest, offset) and (is_loop_seen or not given):
        return
    failed = events.step_failed(
        message=message_of(error),
        batch=given or _newest.batch,
        is_argument=bool(given),
        may_be_ahead=not given and not _newest.is_direct,
    )
    log.sink.write(failed, [log.frame_of(frame, line) for frame, line in calls])
