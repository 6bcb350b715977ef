"""The sink that the hook writes to, and what goes with most writing: stacks, and gaps in the evidence."""

from __future__ import annotations

import sys
from types import FrameType

from . import events
from .events import Evidence
from .sink import Frame, Sink

sink = Sink()

HASH_MASK = (1 << 62) - 1
LOADER_EVIDENCE = (
    Evidence.BATCHES
    | Evidence.SAMPLES
    | Evidence.TIMING
    | Evidence.LAYOUTS
    | Evidence.GENERATORS
    | Evidence.VALUES
    | Evidence.CONTENTS
    | Evidence.MODEL
    | Evidence.DATASET_STATE
    | Evidence.INPUTS
)
_MAX_FRAMES = 128


def frame_of(frame: FrameType, line: int | None) -> Frame:
    return frame.f_code.co_filename, getattr(frame.f_code, "co_qualname", frame.f_code.co_name), line or 0


def callers() -> tuple[Frame, ...]:
    frames: list[Frame] = []
    frame: FrameType | None = sys._getframe(1)
    while frame and len(frames) < _MAX_FRAMES:
        frames.append(frame_of(frame, frame.f_lineno))
        frame = frame.f_back
    return tuple(frames)


_gaps_said: set[tuple[str, int]] = set()


def miss(why: str, evidence: int, loader: int = 0) -> None:
    """Says, once in each process, that some evidence was not gathered. See EvidenceMissed."""
    if (why, loader) not in _gaps_said:
        _gaps_said.add((why, loader))
        sink.write(events.evidence_missed(why=why, evidence=evidence, loader=loader))
