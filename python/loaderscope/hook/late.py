"""Puts the hook into a Python that is running already, and takes it out again. For `loaderscope.record`."""

from __future__ import annotations

import gc
import sys

from . import imports, install, native, undoing
from .faults import CENSUS, MODEL, TOKENS
from .inspection.objects import globals_of


def begin(library: str) -> None:
    """`library` is the recorder's, of which no copy is loaded yet."""
    native.library = native.Library(library)
    imports.is_late = True
    if not imports.is_recording():
        raise RuntimeError("Loaderscope's library could not reach its recorder")
    CENSUS.leave_out()  # It accounts for the heap's blocks, which cannot be seen from here.
    install()
    _adopt_existing()


def _adopt_existing() -> None:
    """The hook otherwise learns of optimizers and tokenizers as they are made."""
    from .adapters.pytorch.optimizers import note_creation as note_optimizer
    from .text import tokenizers

    optimizer = globals_of(sys.modules.get("torch.optim.optimizer")).get("Optimizer")
    wanted = {id(kind) for kind in (optimizer, *tokenizers.loaded_kinds()) if kind}
    is_wanted: dict[int, bool] = {}
    for value in gc.get_objects():
        kind = type(value)
        if id(kind) not in is_wanted:
            is_wanted[id(kind)] = not wanted.isdisjoint(map(id, type.__getattribute__(kind, "__mro__")))
        if not is_wanted[id(kind)]:
            continue
        if optimizer and issubclass(kind, optimizer):
            MODEL.run(0, note_optimizer, value)
        else:
            TOKENS.run(0, tokenizers.note_creation, value)


def end(error: BaseException | None) -> None:
    """`error` is the exception that leaves the block, if any."""
    from .loaders import epochs, unrecorded

    try:
        epochs.finish(error)
        unrecorded.name_suspects()
    finally:
        imports.stop_patching()
        undoing.undo_all()
