"""Patches accelerate's dispatcher, in which the first rank loads a batch for each rank and sends it there."""

from __future__ import annotations

from typing import Any

from ..inspection.objects import attributes
from ..loaders import ranks
from ..patching import replace_method


def _initialise(original: Any, dispatcher: Any, /, *arguments: Any, **options: Any) -> None:
    with ranks.dispatching.block():
        original(dispatcher, *arguments, **options)
    ranks.dispatched_loaders.keep(attributes(dispatcher).get("base_dataloader", dispatcher), True)


def _fetch_batches(original: Any, /, *arguments: Any) -> Any:
    with ranks.dispatching.block():
        return original(*arguments)


def patch(module: Any) -> None:
    replace_method(module.DataLoaderDispatcher, "__init__", _initialise)
    replace_method(module.DataLoaderDispatcher, "_fetch_batches", _fetch_batches)
