"""Gives a loop that has no loader its batches: each is what the model is called with after a backward pass."""

from __future__ import annotations

from typing import Any

from .. import log
from ..events import Evidence
from ..faults import MODEL
from . import unrecorded
from .epochs import Loader, Settings
from .opaque import OpaqueIterator, OpaqueLoader

_SETTINGS = Settings("the model's inputs", is_stream=True, library="model")
_UNTIMED = (
    "no loader was seen, so the time that inputs take to make is not known; pass them through `loaderscope.watch`"
)

_inputs: tuple[OpaqueLoader, OpaqueIterator] | None = None


def note_call(arguments: tuple[Any, ...], options: dict[str, Any]) -> None:
    global _inputs
    if unrecorded.has_seen_dataloader or Loader.declared > (1 if _inputs else 0):
        return
    if not _inputs:
        loader = OpaqueLoader(MODEL, log.callers())
        _inputs = loader, OpaqueIterator(loader)
        log.miss(_UNTIMED, Evidence.TIMING, loader.loader(lambda: _SETTINGS).id)
    inputs = {f"input {at}": value for at, value in enumerate(arguments)} | options
    _inputs[1].take(lambda: inputs, lambda: _SETTINGS)
