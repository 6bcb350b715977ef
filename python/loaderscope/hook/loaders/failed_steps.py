"""Says which batch the model had when an exception ended the program.

Python keeps an uncaught exception in `sys.last_value`, and its traceback keeps the
variables of each call that it left, so they are looked at as the program exits.
"""

from __future__ import annotations

import dis
import os
from types import FrameType
from typing import Any, NamedTuple

from .. import events, log
from ..faults import EXCEPTIONS, INDICES
from ..inspection.numeric import aside
from ..inspection.objects import is_a
from ..model import indices
from ..model.feeds import Feed, Fetched
from ..model.training import training
from ..patching import traceback_of
from ..retention import retained_batches
from ..retention.references import variables_of
from .failures import CUDA_ERROR, frames_of, message_of
from .takers import Taker

_HAS_ARGS_OR_KWARGS = (0x04, 0x08)


class _Taken(NamedTuple):
    """The newest batch to leave a loader."""

    batch: int
    epoch: Any
    taker: Taker
    feed: Feed
    process: int


_newest: _Taken | None = None
_raised_in_model = 0  # The id of an exception.


def note_fetch(batch: int, epoch: Any, taker: Taker, feed: Feed) -> None:
    """`epoch` is a weak reference, since an epoch ends when its iterator goes."""
    global _newest
    _newest = _Taken(batch, epoch, taker, feed, os.getpid())


def newest_batch() -> tuple[int, int] | None:
    """Its loader and its id."""
    return (_newest.feed.inputs.loader_id, _newest.batch) if _newest else None


def note_failure_in_model(error: BaseException) -> None:
    global _raised_in_model
    _raised_in_model = id(error)


def _arguments_of(frame: FrameType) -> list[Any]:
    code = frame.f_code
    count = code.co_argcount + code.co_kwonlyargcount + sum(bool(code.co_flags & flag) for flag in _HAS_ARGS_OR_KWARGS)
    return [value for name, value in variables_of(frame) if name in code.co_varnames[:count] and name != "self"]


def _is_in_step(taken: _Taken, offset: int | None) -> bool:
    """`offset` is where the exception left the function that took the batch, if it passed through that."""
    taker = taken.taker
    taking = next((step for step in dis.get_instructions(taker.code) if step.offset == taker.offset), None)
    if offset is not None and taking and taking.opname == "FOR_ITER":
        return taker.offset < offset < int(taking.argval)
    epoch = taken.epoch()
    return epoch is not None and not epoch.has_ended


def _batch_of_model(error: BaseException, taken: _Taken, in_arguments: int) -> Fetched | None:
    """Where batches are read ahead. The failing call may have been about to give the model its next one."""
    if waiting := [batch for batch in taken.feed.waiting() if batch.id == in_arguments]:
        return taken.feed.give(waiting, is_guess=False, may_pause=False)[0]
    return training.given[0] if _raised_in_model == id(error) and training.given else None


def _show_values(feed: Feed) -> None:
    if feed.show_again and log.sink.wants_values(True):
        feed.show_again(True)


def _explain_indices(message: str, calls: list[Any], feed: Feed, batch: int) -> None:
    recent = feed.inputs.recent(batch)
    if "device-side assert" in message and feed.inputs.traits:
        indices.explain_assertion(calls, recent, feed.inputs.traits)
    elif recent:
        indices.explain_refusal(calls, recent)


@EXCEPTIONS.guarded
def report(error: BaseException | None) -> None:
    """Call it at exit, before the open epochs are ended."""
    if error is not None:
        # The recorder then prints nothing below the traceback. See app/cli/record_command.cpp.
        failed_process = events.attribute(name="last-traceback-process", value=str(os.getpid()))
        log.sink.write(events.source_declared(attributes=[failed_process]))
    if not _newest or _newest.process != os.getpid() or not is_a(error, Exception):
        return
    assert error is not None
    taker, feed = _newest.taker, _newest.feed
    entry, offset = traceback_of(error), None
    while entry:
        offset = entry.tb_lasti if entry.tb_frame.f_code is taker.code else offset
        entry = entry.tb_next
    if offset == taker.offset and _raised_in_model != id(error):  # The loader itself failed.
        return
    calls = frames_of(error)
    given = next(filter(None, (retained_batches.batch_among(_arguments_of(frame)) for frame, _ in calls)), 0)
    had = _batch_of_model(error, _newest, given) if feed.is_ahead else None
    given = given or (had.id if had and not had.is_guess else 0)
    is_loop_seen = offset is not None and taker.is_direct
    if not _is_in_step(_newest, offset) and (is_loop_seen or not (given or had)):
        return
    message = message_of(error)
    is_from_kernel = CUDA_ERROR in message
    is_in_order = not feed.is_ahead and (taker.is_direct or feed.given is not None)
    # A kernel's failure surfaces anywhere after the model's call, but cannot be that of a batch which is still waiting.
    is_in_order |= is_from_kernel and feed.given is not None and not feed.given.is_guess
    batch = given or (had.id if had else feed.given.id if feed.is_ahead and feed.given else _newest.batch)
    INDICES.run(0, aside, _explain_indices, message, calls, feed, batch)
    failed = events.step_failed(
        message=message,
        batch=batch,
        is_argument=bool(given),
        may_be_ahead=not given and not is_in_order,
        is_from_kernel=is_from_kernel,
    )
    _show_values(feed)
    log.sink.write_at(failed, [log.frame_of(frame, line) for frame, line in calls])
