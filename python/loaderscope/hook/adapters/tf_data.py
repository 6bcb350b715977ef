"""Patches tf.data's datasets and iterators. Only what runs eagerly can be seen."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any

from .. import log
from ..faults import FaultBoundary
from ..inspection.objects import attributes, is_library
from ..loaders.epochs import Settings
from ..loaders.opaque import OpaqueBatch, OpaqueIterator, OpaqueLoader, recorded_types
from ..patching import replace_method
from ..side_table import SideTable

_ADAPTER = FaultBoundary("the recording of tf.data", log.LOADER_EVIDENCE)

_MAX_STEPS = 256

_feeds: SideTable[OpaqueLoader] = SideTable()
_readers: SideTable[OpaqueIterator] = SideTable()


def _is_eager() -> bool:
    return sys.modules["tensorflow.python.eager.context"].executing_eagerly()


def _settings(dataset: Any) -> Settings:
    """It is named after the dataset that its chain begins with."""
    chain = [] if dataset is None else [dataset]
    while chain and len(chain) < _MAX_STEPS and is_library(type(chain[-1])) and (inputs := chain[-1]._inputs()):
        chain.append(inputs[0])
    sizes: list[Any] = [attributes(step).get("_batch_size") for step in chain]
    batch_size = next((int(size) for size in sizes if hasattr(size, "numpy")), 0)
    name = type(chain[-1]).__name__.lstrip("_").removesuffix("V2") if chain else "Iterator"
    return Settings(
        name,
        batch_size=max(batch_size, 0),
        is_stream=True,
        library="tf.data",
        how_to_load_more_at_once=(
            "give map() and interleave() num_parallel_calls=tf.data.AUTOTUNE, and end with prefetch()"
        ),
    )


@_ADAPTER.guarded
def _note_dataset(dataset: Any) -> OpaqueLoader:
    return _feeds.keep(dataset, OpaqueLoader(_ADAPTER, log.callers()))


def _explain_if_in_graph() -> None:
    why = (
        "tf.data is read inside a TensorFlow graph, such as a tf.function or Keras's loop, where its batches cannot be "
        "seen; to record them, take them in a Python loop, or call tf.config.run_functions_eagerly(True)"
    )
    if not _is_eager():
        log.miss(why, log.LOADER_EVIDENCE)


@_ADAPTER.guarded
def _reader_of(iterator: Any) -> OpaqueIterator | None:
    if not _is_eager():
        _explain_if_in_graph()
        return None
    if reader := _readers.get(iterator):
        return reader
    dataset = attributes(iterator).get("_dataset")
    feed = _feeds.get(dataset) or (OpaqueLoader(_ADAPTER, log.callers()) if dataset is None else _note_dataset(dataset))
    return _readers.keep(iterator, OpaqueIterator(feed))


def _initialise_dataset(original: Any, /, self: Any, *arguments: Any, **options: Any) -> None:
    original(self, *arguments, **options)
    _note_dataset(self)


def _taking(see: Callable[[Any], OpaqueBatch | None]) -> Callable[..., Any]:
    def take(original: Any, iterator: Any) -> Any:
        if not (reader := _reader_of(iterator)):
            return original(iterator)
        return reader.take(
            lambda: original(iterator),
            lambda: _settings(attributes(iterator).get("_dataset")),
            see,
            sys.modules["tensorflow.python.framework.errors"].OutOfRangeError,
        )

    return take


def _see_optional(optional: Any) -> OpaqueBatch | None:
    return OpaqueBatch(optional.get_value()) if optional.has_value() else None


def _reduce(original: Any, /, *arguments: Any, **options: Any) -> Any:
    """A `for` over a dataset in a tf.function becomes this."""
    _ADAPTER.run(0, _explain_if_in_graph)
    return original(*arguments, **options)


def patch(module: Any) -> None:
    if module.__name__.endswith("dataset_ops"):
        replace_method(module.DatasetV2, "__init__", _initialise_dataset)
        replace_method(module.DatasetV2, "reduce", _reduce)
        recorded_types.extend(vars(module)[name] for name in ("DatasetV2", "NumpyIterator") if name in vars(module))
    else:
        replace_method(module.OwnedIterator, "_next_internal", _taking(OpaqueBatch))
        replace_method(module.OwnedIterator, "get_next_as_optional", _taking(_see_optional))
        recorded_types.append(module.OwnedIterator)
