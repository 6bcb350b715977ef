"""Times each transform of torchvision's Compose."""

from __future__ import annotations

from collections.abc import Iterator
from types import FunctionType
from typing import Any

from . import log
from .loading import Loading, current
from .patching import replace_method


@log.guarded
def _begin(loading: Loading, transform: Any) -> None:
    name = log.utf8(transform.__name__ if type(transform) is FunctionType else type(transform).__name__)
    loading.locate(name, transform)
    log.stage(name, loading.sample)


class _TimedCompose:
    """Stands for a Compose in its own method, so that the program's object is left as it is."""

    def __init__(self, compose: Any, loading: Loading) -> None:
        self._compose = compose
        self._loading = loading

    def __getattr__(self, name: str) -> Any:
        return getattr(self._compose, name)

    @property
    def transforms(self) -> Iterator[Any]:
        for transform in self._compose.transforms:
            _begin(self._loading, transform)
            yield transform


def _apply(original: Any, compose: Any, /, *inputs: Any, **options: Any) -> Any:
    loading = current.loading
    if not loading:
        return original(compose, *inputs, **options)
    try:
        return original(_TimedCompose(compose, loading), *inputs, **options)
    finally:
        log.stage(loading.outer_stage, loading.sample)


def patch(module: Any) -> None:
    replace_method(module.Compose, "forward" if "forward" in vars(module.Compose) else "__call__", _apply)
