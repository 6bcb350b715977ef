"""Reads a DataLoader's settings, and what its sampler promises."""

from __future__ import annotations

import itertools
import multiprocessing
import sys
from types import FunctionType
from typing import Any

from ...events import Repetition
from ...inspection.arrays import plain_number
from ...inspection.hashes import hash_bytes, hash_dataset
from ...inspection.lengths import forget_length, told_length
from ...inspection.objects import (
    ABSENT,
    attributes,
    class_member,
    code_behind,
    function_of,
    is_a,
    module_name_of,
    type_name,
)
from ...inspection.static_evaluation import predicted_attribute, predicted_length
from ...loaders.epochs import EpochPlan, Settings
from ...loaders.ranks import rank_and_world_size
from ...side_table import SideTable
from ...sink import utf8

_SHUFFLES = {"shuffle", "randperm", "permutation", "multinomial"}
_MAX_LAYERS = 16
# Their samplers only shard, skip or pass on what another gives.
_PLAIN_SAMPLERS = ("torch.", "torchdata.", "accelerate.", "lightning", "pytorch_lightning.", "builtins", "numpy")

_dataset_numbers: SideTable[int] = SideTable()
_datasets_numbered = itertools.count(1)


def _is_pytorchs(value: Any) -> bool:
    return module_name_of(value).startswith(("torch.utils.data", "torchdata.stateful_dataloader"))


def _layers(outer: Any) -> list[Any]:
    """A sampler or stream, and those that it wraps."""
    data = sys.modules["torch.utils.data"]
    layers = [outer]
    for layer in layers:
        for name, value in attributes(layer).items():
            is_layer = is_a(value, data.Sampler, data.IterableDataset) or "sampler" in name or "ex_iterable" in name
            if is_layer and class_member(type(value), "__iter__") is not ABSENT and len(layers) < _MAX_LAYERS:
                layers.append(value)
    return layers


def length_of(value: Any) -> int | None:
    """What len() would give, or else what it gave the program since the last epoch."""
    length = predicted_length(value)
    return told_length(value) if length is None else length


def _setting(owner: Any, name: str) -> Any:
    """Where only the owner's code could tell, what it stores under that name."""
    value = predicted_attribute(owner, name)
    return attributes(owner).get(name) if value is None else value


def _count(owner: Any, name: str) -> int:
    return int(plain_number(_setting(owner, name)) or 0)


def dataset_of(loader: Any) -> Any:
    return _setting(loader, "dataset")


def _shuffles(layer: Any) -> bool:
    stated = attributes(layer).get("shuffle")
    if type(stated) is bool:
        return stated
    if any(word in type_name(layer) for word in ("RandomSampler", "Shuffled", "detshuffle")):
        return True
    if type(stage := attributes(layer).get("f")) is FunctionType and "shuffle" in stage.__name__:  # WebDataset's.
        return True
    return any(_SHUFFLES.intersection(code.co_names) for code in code_behind(layer, "__iter__"))


def _repeats(layer: Any) -> bool:
    known = attributes(layer)
    if _is_pytorchs(layer) and "data_source" in known:
        size = length_of(known["data_source"])
        if _count(layer, "_num_samples") > (size or 0):
            return True
    return known.get("replacement") is True or "Resampled" in type_name(layer)


def _first_number(layers: list[Any], *names: str) -> int | None:
    values = (attributes(layer).get(name) for layer in layers for name in names)
    return next((value for value in values if type(value) is int and value >= 0), None)


def _is_stream(loader: Any) -> bool:
    return _count(loader, "_dataset_kind") == sys.modules["torch.utils.data.dataloader"]._DatasetKind.Iterable


def index_sampler_of(loader: Any) -> Any:
    found = (_setting(loader, name) for name in ("_index_sampler", "batch_sampler", "sampler"))
    return next((sampler for sampler in found if sampler is not None), None)


def _order_layers(loader: Any) -> list[Any]:
    if not _is_stream(loader):
        return _layers(index_sampler_of(loader))
    pipeline = attributes(dataset_of(loader)).get("pipeline")  # WebDataset's.
    return _layers(dataset_of(loader)) + (pipeline[:_MAX_LAYERS] if type(pipeline) is list else [])


def _start_method(loader: Any) -> str:
    context = _setting(loader, "multiprocessing_context") or multiprocessing
    return context.get_start_method(allow_none=True) or multiprocessing.get_all_start_methods()[0]


def workers_of(loader: Any) -> int:
    return _count(loader, "num_workers")


def keeps_workers(loader: Any) -> bool:
    return bool(workers_of(loader) and _count(loader, "persistent_workers"))


def orders_by_own_rule(loader: Any) -> bool:
    """Such a sampler may group classes on purpose."""
    layers = () if _is_stream(loader) else _order_layers(loader)
    return not all(module_name_of(layer).startswith(_PLAIN_SAMPLERS) for layer in layers)


def _whole_dataset_of(loader: Any) -> Any:
    dataset = dataset_of(loader)
    while type_name(dataset) == "Subset" and "dataset" in attributes(dataset):
        dataset = attributes(dataset)["dataset"]
    return dataset


def dataset_number_of(loader: Any) -> int:
    dataset = _whole_dataset_of(loader)
    # A Trainer makes a new object of a Hugging Face table for each evaluation.
    if type(fingerprint := attributes(dataset).get("_fingerprint")) is str:
        return hash_bytes(utf8(fingerprint))
    if not type(dataset).__weakrefoffset__:  # A list.
        return 0
    return _dataset_numbers.get(dataset) or _dataset_numbers.keep(dataset, next(_datasets_numbered))


def settings_of(loader: Any) -> Settings:
    is_stream = _is_stream(loader)
    layers = _order_layers(loader)
    # A list of indices, alone or in PyTorch's sampler, may hold repeats on purpose.
    custom = [layer for layer in layers if not _is_pytorchs(layer) or "indices" in attributes(layer)]
    dataset = _whole_dataset_of(loader)
    shards = None if is_stream else _first_number(layers, "num_replicas", "world_size", "num_processes")
    batcher = layers[0] if _is_pytorchs(layers[0]) and not is_stream else None
    workers = workers_of(loader)
    return Settings(
        name=type_name(dataset),
        dataset_size=length_of(dataset_of(loader)),
        batch_size=_count(loader, "batch_size") or _count(batcher, "batch_size"),
        workers=workers,
        max_jobs=workers * _count(loader, "prefetch_factor"),
        shuffle=any(map(_shuffles, layers)),
        drop_last=bool(_count(loader, "drop_last"))
        or any(attributes(layer).get("drop_last") is True for layer in layers),
        sampler="" if is_stream else type_name((custom or layers[::-1])[0]),
        repetition=Repetition.WITH_REPLACEMENT
        if any(map(_repeats, layers))
        else Repetition.CUSTOM
        if custom and not is_stream
        else Repetition.AT_MOST_ONCE,
        is_stream=is_stream,
        shard=_first_number(layers, "rank", "process_index") if shards else None,
        shards=shards,
        dataset_hash=hash_dataset(dataset, reads_arrays=rank_and_world_size()[1] > 1),
        start_method=_start_method(loader) if workers else "",
        how_to_pass_slow_batches="set in_order=False if the order of batches does not matter"
        if workers > 1 and attributes(loader).get("in_order") is True
        else "",
    )


def batches_per_round(loader: Any) -> int:
    """Of a subclass that keeps its workers by means of an endless sampler, and counts out each epoch. Otherwise 0."""
    has_own_loop = class_member(type(loader), "__iter__") is not sys.modules["torch.utils.data"].DataLoader.__iter__
    if not has_own_loop or _is_stream(loader) or attributes(loader).get("in_order") is False:
        return 0
    is_endless = class_member(type(index_sampler_of(loader)), "__len__") is ABSENT
    return (predicted_length(loader) or 0) if is_endless else 0


def _samples_promised_by(sampler: Any) -> int | None:
    """PyTorch's own samplers ask the dataset again as they begin, so what they once said may be out of date."""
    return predicted_length(sampler) if _is_pytorchs(sampler) else length_of(sampler)


def plan_of(loader: Any, is_fresh_start: bool) -> EpochPlan:
    layers = _order_layers(loader)
    outer = layers[0]
    batches = samples = None
    if _is_stream(loader):
        samples = length_of(outer)
    else:
        batches = batches_per_round(loader) or length_of(outer)
        if function_of(outer, "__iter__") is sys.modules["torch.utils.data"].BatchSampler.__iter__:
            samples = _samples_promised_by(_setting(outer, "sampler"))
        elif _setting(loader, "batch_sampler") is not outer:
            samples = _samples_promised_by(outer)
    for value in (dataset_of(loader), *layers):
        forget_length(value)
    is_evaluation = not sys.modules["torch"].is_grad_enabled()
    return EpochPlan(batches, samples, _first_number(layers, "epoch"), is_evaluation, is_fresh_start)
