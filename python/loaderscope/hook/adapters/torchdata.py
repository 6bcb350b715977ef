"""Patches torchdata's StatefulDataLoader. It has PyTorch's fetchers and base iterator, but a worker loop of its own."""

from __future__ import annotations

from typing import Any

from ..loaders import unrecorded
from ..patching import replace_method
from .pytorch import dataloader
from .pytorch.optimizers import load_state


def _reset(original: Any, iterator: Any, loader: Any, first_iter: bool = False, **options: Any) -> None:
    if first_iter:
        return original(iterator, loader, first_iter, **options)
    return dataloader.start_pass(loader, iterator, lambda: original(iterator, loader, first_iter, **options))


def patch(module: Any) -> None:
    loader, with_workers = module.StatefulDataLoader, module._StatefulMultiProcessingDataLoaderIter
    unrecorded.followed_loaders.append(loader)
    dataloader.follow_iterators(module._StatefulSingleProcessDataLoaderIter, with_workers)
    replace_method(loader, "__init__", dataloader.initialise_loader)
    replace_method(loader, "_get_iterator", dataloader.make_iterator)
    replace_method(loader, "load_state_dict", load_state)
    replace_method(with_workers, "_reset", _reset)
