"""What a model's classes and layers say about the inputs that it expects."""

from __future__ import annotations

import sys
import weakref
from collections.abc import Callable
from typing import Any, NamedTuple

from ..events import TextTask
from ..inspection.arrays import as_array
from ..inspection.objects import attributes, is_a, is_library
from ..side_table import SideTable

_MAX_MODULES = 4096


class Traits(NamedTuple):
    task: int | None  # None unless it is, or wraps, a model of transformers'.
    is_library_model: bool  # Nothing of the program's own stands between the call and that model's loss.
    embedding: Callable[[], Any]  # Of the tokens, or None.
    last_layer: Callable[[], Any]


def rows_of(layer: Any) -> int:
    """Of its weight, or 0 if that is unknown, as when it is spread over ranks."""
    weight = as_array(attributes(layer).get("_parameters", {}).get("weight"))
    return weight.shape[0] if weight and len(weight.shape) > 1 else 0


def _task_of(module: Any) -> int | None:
    names = [kind.__name__ for kind in type(module).__mro__ if str(kind.__module__).startswith("transformers.")]
    if "PreTrainedModel" not in names:
        return None
    if any(name.endswith(("ForCausalLM", "LMHeadModel")) for name in names):
        return TextTask.CAUSAL
    config = attributes(module).get("config")
    is_generative = any(name.endswith(("ForConditionalGeneration", "MTModel", "DecoderModel")) for name in names)
    if not is_generative:
        return TextTask.OTHER
    is_encoder_decoder = attributes(config).get("is_encoder_decoder", vars(type(config)).get("is_encoder_decoder"))
    return TextTask.ENCODER_DECODER if is_encoder_decoder is True else TextTask.CAUSAL


def _find(model: Any) -> Traits:
    task, is_library_model = None, True
    pending = [model]
    layers: list[Any] = []
    of_positions: set[int] = set()
    while pending and len(layers) < _MAX_MODULES:
        layers.append(module := pending.pop())
        if task is None:
            is_library_model &= is_library(type(module))
            task = _task_of(module)
        children: Any = attributes(module).get("_modules")
        if issubclass(type(children), dict):
            pending += reversed(dict.values(children))
            of_positions.update(id(child) for name, child in dict.items(children) if "pos" in name or name == "wpe")
    weighted = [layer for layer in layers if rows_of(layer)]
    embeddings = [layer for layer in weighted if is_a(layer, sys.modules["torch.nn.modules.sparse"].Embedding)]
    embedding, last = (
        max(embeddings, key=lambda layer: (id(layer) not in of_positions, rows_of(layer)), default=None),
        weighted[-1] if weighted else None,
    )
    references = [(lambda: None) if layer is None else weakref.ref(layer) for layer in (embedding, last)]
    return Traits(task, task is not None and is_library_model, *references)


_known: SideTable[Traits] = SideTable()


def traits_of(model: Any) -> Traits:
    return _known.get(model) or _known.keep(model, _find(model))
