"""Makes a stage of each transform of torchvision's Compose, which timm uses too.

This runs for each sample, just after a picture has emptied the caches, so it makes as few calls as it can.
"""

from __future__ import annotations

import functools
from collections.abc import Iterable
from typing import Any

from .. import log, torch_compile
from ..inspection.objects import attributes
from ..loaders.loading import current
from ..loaders.transforms import note_listing, settled_stages
from ..patching import hide_hook_from, put_in_place, replace_method

_MAX_SETTLED = 4


class _StandIn:
    """For a Compose in its own method, so that the program's object is left as it is."""

    __slots__ = ("compose", "transforms")
    compose: Any
    transforms: Iterable[Any]


class _ForwardingStandIn(_StandIn):
    __slots__ = ()

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "compose"), name)


def initialise_compose(original: Any, compose: Any, /, *arguments: Any, **options: Any) -> None:
    original(compose, *arguments, **options)
    if current.loading is None:
        note_listing(attributes(compose).get("transforms"))


def patch(module: Any) -> None:
    name = "forward" if "forward" in vars(module.Compose) else "__call__"
    original = getattr(module.Compose, name)
    compiler_callback, begin_transform = torch_compile.callback_reader(), log.sink.begin_transform
    make_stand_in = _StandIn if set(original.__code__.co_names) <= {"transforms", "len"} else _ForwardingStandIn

    def stages_of(compose: Any, stand_in: _StandIn) -> list[bytes] | None:
        # Inside a compiled function the transforms are one graph, which counts as the dataset's own code.
        loading = current.loading if compiler_callback() is None else None
        transforms = stand_in.transforms
        if not loading or (type(transforms) is not list and type(transforms) is not tuple):
            return None
        known = loading.stages.of_lists.get(tuple(map(id, transforms)))
        stages: list[bytes] | None = known[0] if known else loading.stages.name_list(transforms)
        if stages and loading.probing.probe:
            run = loading.probing.run
            stand_in.transforms = [functools.partial(run, *pair, pair[1]) for pair in zip(stages, transforms)]
        elif stages:
            stand_in.transforms = map(begin_transform, stages, transforms)
            if known and len(settled_stages) < _MAX_SETTLED and loading.is_routine:
                settled_stages[id(compose)] = transforms, stages, compose
        return stages

    def apply(compose: Any, /, *inputs: Any, **options: Any) -> Any:
        settled = settled_stages.get(id(compose))
        stages: list[bytes] | None = None
        try:
            if settled is None and (compiler_callback() is not None or current.loading is None):
                return original(compose, *inputs, **options)
            stand_in = make_stand_in()
            stand_in.compose = compose
            transforms = compose.transforms
            if settled is not None and settled[0] is transforms and len(transforms) == len(settled[1]):
                stages = settled[1]
                stand_in.transforms = map(begin_transform, stages, transforms)
            else:
                stand_in.transforms = transforms
                stages = stages_of(compose, stand_in)
            return original(stand_in, *inputs, **options)
        except BaseException as error:
            hide_hook_from(error)
            raise
        finally:
            if stages:
                begin_transform(None, None)

    put_in_place(module.Compose, name, apply)
    torch_compile.trace_instead(apply, original)
    replace_method(module.Compose, "__init__", initialise_compose)
