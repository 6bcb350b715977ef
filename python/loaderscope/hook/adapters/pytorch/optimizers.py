"""Patches backward(), GradScaler and the base class of optimizers."""

from __future__ import annotations

from typing import Any

from ... import torch_compile
from ...census import taking as census
from ...faults import MODEL
from ...model import checkpoints
from ...model.training import training
from ...patching import replace_method
from .modules import run_backward


def note_creation(optimizer: Any) -> None:
    """A new optimizer between two epochs means that training has started over."""
    training.optimizers += 1
    census.note_optimizer(optimizer)


def _initialise(original: Any, /, *arguments: Any, **options: Any) -> None:
    original(*arguments, **options)
    note_creation(arguments[0])


def _end_step(original: Any, optimizer: Any) -> None:
    """PyTorch calls this empty method after every optimizer's step, as a mark for its profiler."""
    original(optimizer)
    MODEL.run(0, training.note_step)
    census.note_update()


def _scale(original: Any, scaler: Any, outputs: Any) -> Any:
    scaled = original(scaler, outputs)
    if scaled is not outputs:
        MODEL.run(0, training.losses.note_scaling, outputs, scaled)
    return scaled


def load_state(original: Any, owner: Any, state_dict: Any) -> Any:
    checkpoints.note_restored(state_dict)
    return original(owner, state_dict)


def patch(torch: Any) -> None:
    replacements = (
        (torch.optim.Optimizer, "__init__", _initialise),
        (torch.optim.Optimizer, "_optimizer_step_code", _end_step),
        (torch.optim.Optimizer, "load_state_dict", load_state),
        (getattr(torch.amp, "GradScaler", torch.cuda.amp.GradScaler), "scale", _scale),
        (torch.autograd, "backward", run_backward),
    )
    for owner, name, replacement in replacements:
        original = getattr(owner, name)
        replace_method(owner, name, replacement)
        torch_compile.trace_instead(getattr(owner, name), original)
