"""Counts optimizers, since a new one between two epochs means that training has started over."""

from __future__ import annotations

from typing import Any

from ...patching import replace_method

made = 0


def _initialise(original: Any, /, *arguments: Any, **options: Any) -> None:
    global made
    made += 1
    original(*arguments, **options)


def patch(module: Any) -> None:
    replace_method(module.Optimizer, "__init__", _initialise)
