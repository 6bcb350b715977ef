"""Patches torch.multiprocessing.spawn, whose children catch the exceptions that end them."""

from __future__ import annotations

from typing import Any

from ...loaders import epochs
from ...patching import hide_hook_from, replace_method


def _run_child(original: Any, function: Any, /, *arguments: Any) -> None:
    def run(*given: Any) -> None:
        try:
            function(*given)
        except BaseException as error:
            hide_hook_from(error)
            epochs.finish(error)
            raise
        epochs.finish(None)

    original(run, *arguments)


def patch(module: Any) -> None:
    replace_method(module, "_wrap", _run_child)
