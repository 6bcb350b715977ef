"""Makes a stage of each of albumentations' transforms, however it is composed."""

from __future__ import annotations

import functools
from typing import Any

from .. import log
from ..loaders.loading import current
from ..patching import replace_method
from .torchvision import initialise_compose


def _apply(original: Any, transform: Any, /, *arguments: Any, **data: Any) -> Any:
    loading = current.loading
    known = loading.stages.of_lists.get((id(transform),)) if loading else None
    stages = known[0] if known else loading.stages.name_list([transform]) if loading else None
    if not loading or not stages:
        return original(transform, *arguments, **data)
    try:
        if loading.probing.probe:
            return loading.probing.run(stages[0], transform, functools.partial(original, transform), *arguments, **data)
        return original(log.sink.begin_transform(stages[0], transform), *arguments, **data)
    finally:
        log.sink.begin_transform(None, None)


def patch(module: Any) -> None:
    """Takes the module of transforms, or that of their compositions."""
    if "Compose" in vars(module):
        replace_method(module.Compose, "__init__", initialise_compose)
    else:
        replace_method(module.BasicTransform, "__call__", _apply)
