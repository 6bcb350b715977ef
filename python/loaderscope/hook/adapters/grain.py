"""Records the last stage of a Grain pipeline: the iterator that the program itself asks for."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from typing import Any

from .. import log
from ..faults import FaultBoundary
from ..inspection.objects import attributes, is_a, type_name
from ..loaders.epochs import Settings
from ..loaders.opaque import OpaqueIterator, OpaqueLoader, recorded_types
from ..patching import replace_method
from ..side_table import SideTable
from ..sink import Frame

_ADAPTER = FaultBoundary("the recording of Grain's pipelines", log.LOADER_EVIDENCE)
_MAX_STAGES = 64

_made_at: SideTable[tuple[Frame, ...]] = SideTable()
_loaders: SideTable[OpaqueLoader] = SideTable()
_readers: SideTable[tuple[OpaqueIterator, Settings]] = SideTable()
_patched: set[tuple[type, str]] = set()
_own_types: list[type] = []


def _stages_of(pipeline: Any) -> list[Any]:
    """From the last to the sources. A DataLoader has a sampler, a source and operations instead."""
    stages = [pipeline]
    for stage in stages:
        stored = attributes(stage)
        found = [*stored.get("_parents", ()), *stored.get("_operations", ())]
        found += [stored[name] for name in ("_source", "_data_source", "_sampler") if name in stored]
        stages += found[: _MAX_STAGES - len(stages)]
    return stages


def _settings_of(pipeline: Any) -> Settings:
    stages = _stages_of(pipeline)
    stored = [attributes(stage) for stage in stages]
    sources = (one[name] for one in stored for name in ("_source", "_data_source") if name in one)
    sizes = (one.get(name) for one in stored for name in ("_batch_size", "batch_size"))
    return Settings(
        type_name(next(sources, pipeline)),
        batch_size=next((size for size in sizes if type(size) is int), 0),
        shuffle=any("Shuffle" in type_name(stage) for stage in stages)
        or any(one.get("_shuffle") is True for one in stored),
        is_stream=True,
        library="Grain",
        how_to_load_more_at_once="raise num_threads in ReadOptions, or end the pipeline with mp_prefetch()",
    )


def _is_inside_grain() -> bool:
    """Its stages iterate over one another, also in threads and processes of their own."""
    frame = sys._getframe().f_back
    while frame:
        if str(frame.f_globals.get("__name__")).startswith("grain."):
            return True
        code = frame.f_code
        if code.co_name in ("__iter__", "__next__", "__init__") and is_a(frame.f_locals.get("self"), *_own_types):
            return True
        frame = frame.f_back
    return False


def _patch_once(kind: type, name: str, replacement: Any) -> None:
    owner = next((base for base in kind.__mro__ if name in vars(base)), None)
    if owner and (owner, name) not in _patched and not getattr(vars(owner)[name], "__isabstractmethod__", False):
        _patched.add((owner, name))
        replace_method(owner, name, replacement)


@_ADAPTER.guarded
def _follow(pipeline: Any, iterator: Any) -> None:
    if is_a(iterator, *_own_types) and not _is_inside_grain():
        loader = _loaders.get(pipeline) or OpaqueLoader(_ADAPTER, _made_at.get(pipeline) or log.callers())
        _readers.keep(iterator, (OpaqueIterator(_loaders.keep(pipeline, loader)), _settings_of(pipeline)))
        _patch_once(type(iterator), "__next__", _next)


def _next(original: Any, iterator: Any) -> Any:
    if not (followed := _readers.get(iterator)):
        return original(iterator)
    return followed[0].take(lambda: original(iterator), lambda: followed[1])


def _iterate(original: Any, pipeline: Any) -> Any:
    iterator = original(pipeline)
    _follow(pipeline, iterator)
    return iterator


@_ADAPTER.guarded
def _note_creation(pipeline: Any) -> None:
    _made_at.keep(pipeline, log.callers())
    _patch_once(type(pipeline), "__iter__", _iterate)


def _initialise(original: Any, pipeline: Any, /, *arguments: Any, **options: Any) -> None:
    original(pipeline, *arguments, **options)
    _note_creation(pipeline)


def _classes_in(module: Any, *names: str) -> Iterator[type]:
    return (vars(module)[name] for name in names if name in vars(module))


def patch(module: Any) -> None:
    """Takes the module of datasets, or that of the older DataLoader."""
    pipelines = list(_classes_in(module, "MapDataset", "IterDataset", "DataLoader"))
    for kind in pipelines:
        replace_method(kind, "__init__", _initialise)
    _own_types.extend([*pipelines, *_classes_in(module, "DatasetIterator", "DataLoaderIterator")])
    recorded_types.extend(_own_types)
