"""Reads a DataLoader's settings, and what its sampler promises."""

from __future__ import annotations

import dis
import multiprocessing
import sys
from typing import Any

from .hashes import hash_dataset
from .interruptions import raise_if_from_handler
from .loop import AT_MOST_ONCE, CUSTOM, WITH_REPLACEMENT, Promise, Settings
from .objects import attributes, code_behind, function_of
from .ranks import rank_and_world_size

_SHUFFLES = {"shuffle", "randperm", "permutation", "multinomial"}
_HAS_EFFECTS = _SHUFFLES | {"random", "choice", "randint", "iter", "__iter__", "next", "open", "glob", "listdir"}


def _is_pytorchs(value: Any) -> bool:
    return type(value).__module__.startswith("torch.utils.data")


def _layers(outer: Any) -> list[Any]:
    """A sampler or stream, and those that it wraps."""
    data = sys.modules["torch.utils.data"]
    layers = [outer]
    for layer in layers:
        for name, value in attributes(layer).items():
            is_layer = issubclass(type(value), (data.Sampler, data.IterableDataset)) or "sampler" in name
            if is_layer and hasattr(type(value), "__iter__") and len(layers) < 8:
                layers.append(value)
    return layers


def _has_pure_length(value: Any) -> bool:
    """Some count their batches by making them, which would use up random numbers or take an epoch's time."""
    for code in [] if _is_pytorchs(value) else code_behind(value, "__len__"):
        steps = list(dis.get_instructions(code))
        # Bare `self`, as in list(self).
        hands_itself_on = any(
            step.opname.startswith(("LOAD_FAST", "LOAD_DEREF"))
            and (step.argval[-1] if type(step.argval) is tuple else step.argval) == "self"
            and following.opname not in ("LOAD_ATTR", "LOAD_METHOD", "BUILD_TUPLE", "LOAD_SUPER_ATTR")
            for step, following in zip(steps, steps[1:])
        )
        if hands_itself_on or _HAS_EFFECTS.intersection(code.co_names) or any(s.opname == "STORE_ATTR" for s in steps):
            return False
    return True


def _length(value: Any) -> int | None:
    if not all(map(_has_pure_length, _layers(value))):
        return None
    try:
        return len(value)
    except Exception as error:  # Streams and samplers refuse in many ways.
        raise_if_from_handler(error)
        return None


def _shuffles(layer: Any) -> bool:
    stated = attributes(layer).get("shuffle")
    if type(stated) is bool:
        return stated
    return any(_SHUFFLES.intersection(code.co_names) for code in code_behind(layer, "__iter__"))


def _repeats(layer: Any) -> bool:
    known = attributes(layer)
    if _is_pytorchs(layer) and "data_source" in known and (known.get("_num_samples") or 0) > len(known["data_source"]):
        return True
    return known.get("replacement") is True or "Resampled" in type(layer).__name__


def _first_number(layers: list[Any], *names: str) -> int | None:
    values = (attributes(layer).get(name) for layer in layers for name in names)
    return next((value for value in values if type(value) is int and value >= 0), None)


def _is_stream(loader: Any) -> bool:
    return isinstance(loader.dataset, sys.modules["torch.utils.data"].IterableDataset)


def _order_layers(loader: Any) -> list[Any]:
    if not _is_stream(loader):
        return _layers(loader._index_sampler)
    pipeline = attributes(loader.dataset).get("pipeline")  # WebDataset's.
    return _layers(loader.dataset) + (pipeline[:1] if type(pipeline) is list else [])


def _start_method(loader: Any) -> str:
    context = loader.multiprocessing_context or multiprocessing
    return context.get_start_method(allow_none=True) or multiprocessing.get_all_start_methods()[0]


def settings_of(loader: Any) -> Settings:
    is_stream = _is_stream(loader)
    layers = _order_layers(loader)
    # A list of indices, alone or in PyTorch's sampler, may hold repeats on purpose.
    custom = [layer for layer in layers if not _is_pytorchs(layer) or "indices" in attributes(layer)]
    dataset = loader.dataset
    while type(dataset).__name__ == "Subset" and "dataset" in attributes(dataset):
        dataset = dataset.dataset
    shards = None if is_stream else _first_number(layers, "num_replicas", "world_size", "num_processes")
    batcher = attributes(layers[0]) if _is_pytorchs(layers[0]) and not is_stream else {}
    return Settings(
        name=type(dataset).__name__,
        dataset_size=_length(loader.dataset),
        batch_size=int(loader.batch_size or batcher.get("batch_size") or 0),
        workers=int(loader.num_workers),
        max_jobs=int(loader.num_workers * (loader.prefetch_factor or 0)),
        shuffle=any(map(_shuffles, layers)),
        drop_last=bool(loader.drop_last) or any(attributes(layer).get("drop_last") is True for layer in layers),
        sampler="" if is_stream else type((custom or layers[::-1])[0]).__name__,
        repetition=WITH_REPLACEMENT
        if any(map(_repeats, layers))
        else CUSTOM
        if custom and not is_stream
        else AT_MOST_ONCE,
        is_stream=is_stream,
        shard=_first_number(layers, "rank", "process_index") if shards else None,
        shards=shards,
        dataset_hash=hash_dataset(dataset, reads_arrays=rank_and_world_size()[1] > 1),
        start_method=_start_method(loader) if loader.num_workers else "",
    )


def promise_of(loader: Any, is_fresh_start: bool) -> Promise:
    layers = _order_layers(loader)
    if _is_stream(loader):
        batches, samples = None, _length(loader.dataset)
    else:
        outer = layers[0]
        batches = _length(outer)
        is_plain_batcher = function_of(outer, "__iter__") is sys.modules["torch.utils.data"].BatchSampler.__iter__
        samples = _length(outer.sampler) if is_plain_batcher else None if loader.batch_sampler is outer else batches
    is_evaluation = not sys.modules["torch"].is_grad_enabled()
    return Promise(batches, samples, _first_number(layers, "epoch"), is_evaluation, is_fresh_start)
