"""Gives a loop that has no loader its batches: each is what the model is called with after a backward pass."""

from __future__ import annotations

from typing import Any

from .. import log
from ..events import Evidence
from ..faults import MODEL
from ..model.training import training
from . import unrecorded
from .epochs import Loader, Settings
from .opaque import OpaqueIterator, OpaqueLoader

_SETTINGS = Settings("the model's inputs", is_stream=True, library="model")
_UNTIMED = (
    "no loader was seen, so the time that inputs take to make is not known; pass them through `loaderscope.watch`"
)

_inputs: tuple[OpaqueLoader, OpaqueIterator] | None = None
_first_module = 0


def note_call(module: Any, arguments: tuple[Any, ...], options: dict[str, Any]) -> None:
    global _inputs, _first_module
    if unrecorded.has_seen_dataloader or Loader.declared > (1 if _inputs else 0):
        return
    # A loop that never runs a backward pass has begun another step when it comes back to its first module.
    if training.has_called_since_backward and (training.has_seen_backward or id(module) != _first_module):
        return
    _first_module = id(module)
    if not _inputs:
        loader = OpaqueLoader(MODEL, log.callers())
        _inputs = loader, OpaqueIterator(loader)
        log.miss(_UNTIMED, Evidence.TIMING, loader.loader(lambda: _SETTINGS).id)
    inputs = {f"input {at}": value for at, value in enumerate(arguments)} | options
    _inputs[1].take(lambda: inputs, lambda: _SETTINGS)
