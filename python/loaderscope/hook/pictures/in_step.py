"""Looks at what a Normalize is given when the training step, and not the dataset, calls it."""

from __future__ import annotations

from collections import Counter
from typing import Any

from .. import events, log
from ..batches.normalisation import normalisation_of
from ..inspection.numeric import numpy
from ..inspection.objects import type_name
from .pixels import picture_of
from .probe import describe_step
from .tracks import READ, Step

_CALLS_LOOKED_AT = 8

_calls: Counter[int] = Counter()  # By loader.


def note_normalising(transform: Any, pictures: Any, loader: int, batch: int) -> None:
    """Only the first picture of a batch in host memory is read."""
    _calls[loader] += 1
    picture = picture_of(pictures) if _calls[loader] <= _CALLS_LOOKED_AT else None
    mean, deviation = normalisation_of(transform) if picture else ((), ())
    if picture and len(mean) in (1, picture.values.shape[2]):
        made = picture._replace(values=(picture.values - numpy().array(mean)) / deviation)
        steps = Step(READ, picture), Step(type_name(transform), made, mean=mean, deviation=deviation)
        log.sink.write_here(events.picture_probed(loader=loader, batch=batch, stages=map(describe_step, steps)))
