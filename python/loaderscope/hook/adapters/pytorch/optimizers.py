"""Patches backward(), GradScaler and the base class of optimizers."""

from __future__ import annotations

from typing import Any

from ... import torch_compile
from ...census import taking as census
from ...faults import MODEL
from ...model import checkpoints
from ...model.training import training
from ...patching import put_in_place, replace_method
from .modules import run_backward


def note_creation(optimizer: Any) -> None:
    """A new optimizer between two epochs means that training has started over."""
    training.optimizers += 1
    census.note_optimizer(optimizer)


def _initialise(original: Any, /, *arguments: Any, **options: Any) -> None:
    original(*arguments, **options)
    note_creation(arguments[0])


def _patch_end_of_step(optimizer_class: Any) -> None:
    """PyTorch calls an empty method after every optimizer's step, as a mark for its profiler.

    The profiler knows that by its code, and reads its `self`. It would crash on the code that replace_method() shares.
    """
    original = optimizer_class._optimizer_step_code

    def end_step(self: Any) -> None:
        original(self)
        MODEL.run(0, training.note_step)
        census.note_update()

    put_in_place(optimizer_class, "_optimizer_step_code", end_step)
    torch_compile.trace_instead(end_step, original)


def _scale(original: Any, scaler: Any, outputs: Any) -> Any:
    scaled = original(scaler, outputs)
    if scaled is not outputs:
        MODEL.run(0, training.losses.note_scaling, outputs, scaled)
    return scaled


def load_state(original: Any, owner: Any, state_dict: Any) -> Any:
    checkpoints.note_restored(state_dict)
    return original(owner, state_dict)


def patch(torch: Any) -> None:
    _patch_end_of_step(torch.optim.Optimizer)
    replacements = (
        (torch.optim.Optimizer, "__init__", _initialise),
        (torch.optim.Optimizer, "load_state_dict", load_state),
        (getattr(torch.amp, "GradScaler", torch.cuda.amp.GradScaler), "scale", _scale),
        (torch.autograd, "backward", run_backward),
    )
    for owner, name, replacement in replacements:
        original = getattr(owner, name)
        replace_method(owner, name, replacement)
        torch_compile.trace_instead(getattr(owner, name), original)
