"""Times each transform of torchvision's Compose.

This runs for each sample, just after a picture has emptied the caches, so it makes as few calls as it can.
"""

from __future__ import annotations

from collections.abc import Iterator
from types import FunctionType
from typing import Any

from .. import log, torch_compile
from ..encoding import utf8
from ..faults import STAGES
from ..loaders.loading import Loading, current
from ..patching import hide_hook_from, put_in_place


@STAGES.guarded
def _name_stage(loading: Loading, name: str, transform: Any) -> bytes:
    stage = loading.transform_stages[name] = utf8(name)
    loading.locate(stage, transform)
    return stage


class _TimedCompose:
    """Stands for a Compose in its own method, so that the program's object is left as it is."""

    __slots__ = ("_compose", "_loading")
    _compose: Any
    _loading: Loading

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "_compose"), name)

    @property
    def transforms(self) -> Iterator[Any]:
        loading = self._loading
        for transform in self._compose.transforms:
            kind = type(transform)
            name = transform.__name__ if kind is FunctionType else kind.__name__
            log.sink.begin_transform(loading.transform_stages.get(name) or _name_stage(loading, name, transform))
            yield transform


def patch(module: Any) -> None:
    name = "forward" if "forward" in vars(module.Compose) else "__call__"
    original = getattr(module.Compose, name)

    compiler_callback = torch_compile.callback_reader()

    def apply(compose: Any, /, *inputs: Any, **options: Any) -> Any:
        # Inside a compiled function the transforms are one graph, which counts as the dataset's own code.
        loading = current.loading if compiler_callback() is None else None
        try:
            if loading is None:
                return original(compose, *inputs, **options)
            timed = _TimedCompose()
            timed._compose, timed._loading = compose, loading
            return original(timed, *inputs, **options)
        except BaseException as error:
            hide_hook_from(error)
            raise
        finally:
            if loading is not None:
                log.sink.begin_transform(None)

    put_in_place(module.Compose, name, apply)
    torch_compile.trace_instead(apply, original)
