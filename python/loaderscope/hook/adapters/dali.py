"""Patches NVIDIA DALI's Pipeline, and the iterators of its plug-in for PyTorch."""

from __future__ import annotations

import math
import os
import threading
import time
from collections.abc import Callable
from typing import Any

from .. import log
from ..batches.fields import Samples
from ..faults import FaultBoundary
from ..inspection.arrays import Array, dense_strides
from ..inspection.objects import attributes
from ..loaders.epochs import Settings
from ..loaders.opaque import OpaqueBatch, OpaqueIterator, OpaqueLoader, recorded_types
from ..patching import replace_method
from ..privacy import without_url_secrets
from ..side_table import SideTable

_ADAPTER = FaultBoundary("the recording of DALI", log.LOADER_EVIDENCE)


class _Iterator:
    """What is kept beside a plug-in's iterator, whose batches are its pipelines' outputs under other names."""

    def __init__(self) -> None:
        self.reader = OpaqueIterator(OpaqueLoader(_ADAPTER, log.callers()))
        self.is_made = False  # Its constructor takes the first batch, and keeps it for the loop.
        self.layouts: list[str] = []
        self.sources: list[list[tuple[str, str]]] = []  # For each pipeline.


class _Fetching(threading.local):
    is_for_iterator = False


_fetching = _Fetching()
_pipelines: SideTable[OpaqueIterator] = SideTable()
_iterators: SideTable[_Iterator] = SideTable()


def _settings(pipelines: list[Any], name: str) -> Settings:
    batch_size = sum(pipeline.max_batch_size for pipeline in pipelines)
    return Settings(
        name,
        batch_size=batch_size,
        is_stream=True,
        library="DALI",
        how_to_load_more_at_once="raise the pipeline's num_threads or prefetch_queue_depth",
        how_to_load_more_cheaply='decode with device="mixed"',
    )


def _as_field(output: Any, device_id: int | None) -> Array | Samples:
    dtype = output.dtype.name.lower()
    dtype = "float32" if dtype == "float" else dtype
    item_bytes = int("".join(filter(str.isdigit, dtype)) or 8) // 8
    is_on_host = "GPU" not in type(output).__name__
    device = "cpu" if is_on_host else f"gpu:{device_id}"

    def array(shape: tuple[int, ...], address: int | None) -> Array:
        readable = (address or 0) if is_on_host else 0
        return Array(dtype, item_bytes, shape, dense_strides(shape), True, readable, False, device)

    shapes = [tuple(shape) for shape in output.shape()]
    if not shapes:
        return array((0,), 0)
    if output.is_dense_tensor():
        return array((len(shapes), *shapes[0]), output.data_ptr())
    addresses = [output[slot].data_ptr() or 0 for slot in range(len(shapes))]
    spans = [(start, start + math.prod(shape) * item_bytes) for start, shape in zip(addresses, shapes)]
    spans = [(start, end) for start, end in spans if start != end]
    samples = Samples(map(array, shapes, addresses))
    samples.is_contiguous = all(before[1] == after[0] for before, after in zip(spans, spans[1:]))
    return samples


def _folder_holding(key: str, pipeline: Any) -> str | None:
    """A reader names a file from its file_root, if it has one."""
    steps = attributes(pipeline).get("_ops") or ()  # A deserialised pipeline has none.
    arguments = (attributes(attributes(step).get("_op")).get("_init_args", {}) for step in steps)
    roots = [os.fspath(given["file_root"]) for given in arguments if given.get("file_root")]
    holding = {os.path.abspath(root) for root in roots or [""] if os.path.isfile(os.path.join(root, key))}
    return holding.pop() if len(holding) == 1 else None


def _sources(pipeline: Any, outputs: Any) -> list[tuple[str, str]]:
    """Readers say where each sample is from, and most operators pass that on."""
    for output in outputs:
        if len(output) and output[0].source_info():
            keys = [output[slot].source_info() for slot in range(len(output))]
            folder = _folder_holding(keys[0], pipeline)
            return [
                (os.path.normpath(os.path.join(folder, key)) if folder else "", without_url_secrets(key))
                for key in keys
            ]
    return [("", "")] * (len(outputs[0]) if outputs else 0)


def _see_outputs(pipeline: Any, outputs: Any) -> OpaqueBatch:
    names = [f"output[{position}]" for position in range(len(outputs))]
    fields = {name: _as_field(output, pipeline.device_id) for name, output in zip(names, outputs)}
    return OpaqueBatch(
        fields, {name: output.layout() for name, output in zip(names, outputs)}, _sources(pipeline, outputs)
    )


def _see_batch(iterator: Any, kept: _Iterator, batch: Any) -> OpaqueBatch:
    fields: dict[str, Any] = {}
    layouts: dict[str, str] = {}
    sources: list[tuple[str, str]] = []
    for position, (part, its_sources) in enumerate(zip(batch, kept.sources)):
        for name, layout in zip(iterator.output_map, kept.layouts):
            path = name if len(iterator._pipes) == 1 else f"batch[{position}].{name}"
            fields[path] = Samples(part[name]) if type(part[name]) is list else part[name]
            layouts[path] = layout
        sources += its_sources[: len(part[iterator.output_map[0]])]  # A last batch may be cut short.
    return OpaqueBatch(fields, layouts, sources)


@_ADAPTER.guarded
def _note_pipeline(pipeline: Any) -> None:
    _pipelines.keep(pipeline, OpaqueIterator(OpaqueLoader(_ADAPTER, log.callers())))


@_ADAPTER.guarded
def _note_iterator(iterator: Any) -> _Iterator:
    return _iterators.keep(iterator, _Iterator())


@_ADAPTER.guarded
def _note_outputs(iterator: Any, kept: _Iterator, outputs: list[Any]) -> None:
    kept.layouts = [output.layout() for output in outputs[0]]
    kept.sources = [_sources(pipeline, part) for pipeline, part in zip(iterator._pipes, outputs)]


def _initialise_pipeline(original: Any, /, self: Any, *arguments: Any, **options: Any) -> None:
    original(self, *arguments, **options)
    _note_pipeline(self)


def _take_outputs(original: Any, pipeline: Any, /, *arguments: Any, **inputs: Any) -> Any:
    reader = None if _fetching.is_for_iterator else _pipelines.get(pipeline)
    if not reader:
        return original(pipeline, *arguments, **inputs)
    return reader.take(
        lambda: original(pipeline, *arguments, **inputs),
        lambda: _settings([pipeline], type(pipeline).__name__),
        lambda outputs: _see_outputs(pipeline, outputs),
    )


def _schedule_run(original: Any, pipeline: Any) -> Any:
    """It runs the external sources, so it is a part of the wait for the next batch."""
    began_ns = time.monotonic_ns()
    result = original(pipeline)
    if (reader := _pipelines.get(pipeline)) and not reader.is_waiting:
        reader.waited_ns += time.monotonic_ns() - began_ns
    return result


def _initialise_iterator(original: Any, /, self: Any, *arguments: Any, **options: Any) -> None:
    kept = _note_iterator(self)
    original(self, *arguments, **options)
    if kept:
        kept.is_made = True


def _get_outputs(original: Any, iterator: Any) -> Any:
    """The iterators of other plug-ins are recorded as their pipelines."""
    kept = _iterators.get(iterator)
    before, _fetching.is_for_iterator = _fetching.is_for_iterator, kept is not None
    try:
        outputs = original(iterator)
    finally:
        _fetching.is_for_iterator = before
    if kept:
        _note_outputs(iterator, kept, outputs)
    return outputs


def _next(original: Any, iterator: Any) -> Any:
    kept = _iterators.get(iterator)
    if not kept or not kept.is_made:
        return original(iterator)
    return kept.reader.take(
        lambda: original(iterator),
        lambda: _settings(iterator._pipes, type(iterator).__name__),
        lambda batch: _see_batch(iterator, kept, batch),
    )


def _reset(original: Any, iterator: Any) -> None:
    """A loop that counts its steps ends an epoch with this, and never meets StopIteration."""
    taken = getattr(iterator, "_counter", 0)
    original(iterator)
    kept = _iterators.get(iterator)
    if kept and not kept.reader.is_waiting and getattr(iterator, "_counter", 0) < taken:
        kept.reader.end_epoch(iterator.size > 0)


def patch(module: Any) -> None:
    replacements: list[tuple[Any, str, Callable[..., Any]]] = []
    if module.__name__ == "nvidia.dali.pipeline":
        replacements += [(module.Pipeline, name, _take_outputs) for name in ("run", "outputs", "share_outputs")]
        replacements += [(module.Pipeline, "__init__", _initialise_pipeline)]
        replacements += [(module.Pipeline, "schedule_run", _schedule_run)]
    elif module.__name__ == "nvidia.dali.plugin.base_iterator":
        recorded_types.append(module._DaliBaseIterator)
    else:
        base = module._DaliBaseIterator
        replacements += [(base, "_get_outputs", _get_outputs), (base, "reset", _reset)]
        for kind in filter(None, (module.DALIGenericIterator, getattr(module, "DALIRaggedIterator", None))):
            replacements += [(kind, "__init__", _initialise_iterator), (kind, "__next__", _next)]
    for owner, name, replacement in replacements:
        replace_method(owner, name, replacement)
