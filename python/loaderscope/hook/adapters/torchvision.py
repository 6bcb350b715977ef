"""Times each transform of torchvision's Compose.

This runs for each sample, just after a picture has emptied the caches, so it makes as few calls as it can.
"""

from __future__ import annotations

import contextlib
import functools
import weakref
from collections.abc import Iterator, Sequence
from types import FunctionType
from typing import Any

from .. import log, torch_compile
from ..encoding import utf8
from ..faults import STAGES
from ..inspection.objects import type_name
from ..loaders.loading import Loading, current
from ..patching import hide_hook_from, put_in_place

_MAX_COMPOSES = 64


@STAGES.guarded
def _name_stages(loading: Loading, transforms: Sequence[Any]) -> list[bytes]:
    stages = []
    for transform in transforms:
        name = transform.__name__ if type(transform) is FunctionType else type_name(transform)
        if name not in loading.transform_stages:
            loading.transform_stages[name] = utf8(name)
            loading.locate(utf8(name), transform)
        stages.append(loading.transform_stages[name])
    if len(loading.stages_of_composes) < _MAX_COMPOSES:
        key = tuple(map(id, transforms))
        # A dataset may make new transforms for each sample, which then take the old ones' addresses.
        forget = functools.partial(loading.stages_of_composes.pop, key)
        with contextlib.suppress(TypeError):  # Some callables have no weak references.
            loading.stages_of_composes[key] = stages, [weakref.ref(transform, forget) for transform in transforms]
    return stages


class _TimedCompose:
    """Stands for a Compose in its own method, so that the program's object is left as it is."""

    __slots__ = ("_compose", "transforms")
    _compose: Any
    transforms: Iterator[Any]

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "_compose"), name)


def patch(module: Any) -> None:
    name = "forward" if "forward" in vars(module.Compose) else "__call__"
    original = getattr(module.Compose, name)

    compiler_callback, begin_transform = torch_compile.callback_reader(), log.sink.begin_transform

    def apply(compose: Any, /, *inputs: Any, **options: Any) -> Any:
        # Inside a compiled function the transforms are one graph, which counts as the dataset's own code.
        loading = current.loading if compiler_callback() is None else None
        transforms = vars(compose).get("transforms") if loading else None
        stages = None
        if loading and transforms and type(transforms) in (list, tuple):
            known = loading.stages_of_composes.get(tuple(map(id, transforms)))
            stages = known[0] if known else _name_stages(loading, transforms)
        try:
            if not stages or not transforms:
                return original(compose, *inputs, **options)
            timed = _TimedCompose()
            timed._compose, timed.transforms = compose, map(begin_transform, stages, transforms)
            return original(timed, *inputs, **options)
        except BaseException as error:
            hide_hook_from(error)
            raise
        finally:
            if stages:
                begin_transform(None, None)

    put_in_place(module.Compose, name, apply)
    torch_compile.trace_instead(apply, original)
