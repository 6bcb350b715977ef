"""Names the loaders that are recognised but not followed, so that a report does not pass over them in silence."""

from __future__ import annotations

from typing import Any

from .. import log
from ..faults import FaultBoundary
from ..loaders import unrecorded
from ..loaders.loading import current
from ..patching import replace_method

_ADAPTER = FaultBoundary("the naming of loaders that are not followed", log.LOADER_EVIDENCE)


def _iterate(original: Any, loader: Any) -> Any:
    if not current.loading:
        _ADAPTER.run(0, unrecorded.note_iteration, loader)
    return original(loader)


def patch(module: Any) -> None:
    for name in {"Loader", "DataLoader2"}.intersection(vars(module)):
        replace_method(vars(module)[name], "__iter__", _iterate)
