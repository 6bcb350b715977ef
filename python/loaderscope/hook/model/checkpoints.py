"""Says when the state of an optimizer or a loader is saved, and which saved state training resumes from."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from typing import Any

from .. import events, log
from ..faults import CHECKPOINTS
from ..inspection.hashes import hash_bytes
from ..inspection.objects import is_a, parts
from ..sink import utf8

_MAX_DEPTH = 6
_MAX_PARTS = 64

# A small part of each state that was read lately, with its checkpoint. Holding the whole would keep its tensors.
_loaded: deque[tuple[Any, int]] = deque(maxlen=16)


def _mark_of(state: Any) -> Any:
    """None unless it is the state of an optimizer or of a StatefulDataLoader."""
    if not is_a(state, dict):
        return None
    if dict.__contains__(state, "_iterator_finished"):
        return state
    return dict.get(state, "param_groups") if dict.__contains__(state, "state") else None


def _marks_in(value: Any, depth: int = 0) -> Iterator[Any]:
    if (mark := _mark_of(value)) is not None:
        yield mark
    elif depth < _MAX_DEPTH and is_a(value, dict, list, tuple):
        for _, part in parts(value, _MAX_PARTS):
            yield from _marks_in(part, depth + 1)


@CHECKPOINTS.guarded
def holds_state(saved: Any) -> bool:
    return next(_marks_in(saved), None) is not None


@CHECKPOINTS.guarded
def note_saved(archive: Any) -> None:
    """`archive` is PyTorch's writer, or below its reader. It makes an id of the checksums of the file's records."""
    log.sink.write_here(events.checkpoint_saved(checkpoint=hash_bytes(utf8(archive.serialization_id()))))


@CHECKPOINTS.guarded
def note_loaded(archive: Any, loaded: Any) -> None:
    _loaded.extend((mark, hash_bytes(utf8(archive.serialization_id()))) for mark in _marks_in(loaded))


@CHECKPOINTS.guarded
def note_restored(state: Any) -> None:
    mark = _mark_of(state)
    checkpoint = next((checkpoint for known, checkpoint in _loaded if known is mark), 0)
    others = [entry for entry in _loaded if entry[0] is not mark]
    _loaded.clear()
    _loaded.extend(others)
    # A library may give an optimizer its own blank state again, to move that to a device.
    if checkpoint or (mark is not None and (mark is state or dict.get(state, "state"))):
        log.sink.write_here(events.training_resumed(checkpoint=checkpoint))
