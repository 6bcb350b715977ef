"""Patches the calls of torch.nn.Module and backward(), to see which batch the model has.

A module's global hooks would do that too, but they slow every layer, and torch.compile would trace them.
"""

from __future__ import annotations

import functools
import sys
from typing import Any

from ... import torch_compile
from ...census import taking as census
from ...census.module_calls import module_calls as _calls
from ...faults import MODEL, PICTURES
from ...inspection.numeric import aside
from ...inspection.objects import attributes, module_name_of, type_name
from ...loaders import failed_steps, model_inputs
from ...loaders.loading import current
from ...model.training import training
from ...patching import hide_hook_from, put_in_place
from ...pictures.in_step import note_normalising

_MAX_SEARCHED_MODULES = 64

_indices = training.indices
_original_call: Any = None
_is_inside = False  # A call of the model, or a backward pass, in any thread.


def _has_parameters(module: Any) -> bool:
    """Transforms and losses are modules too."""
    pending = [module]
    for _ in range(_MAX_SEARCHED_MODULES):
        if not pending:
            return False
        stored = attributes(pending.pop())
        if stored.get("_parameters"):
            return True
        # A scripted module keeps its children in C++.
        children = stored.get("_modules", {})
        if not issubclass(type(children), dict):
            return True
        pending += reversed(dict.values(children))
    return True


@MODEL.guarded
def _note_call(module: Any, arguments: tuple[Any, ...], options: dict[str, Any]) -> bool:
    if not census.is_model(module):
        if not _has_parameters(module):
            _indices.note_layer(module, arguments)
            if type_name(module) == "Normalize" and arguments and (newest := failed_steps.newest_batch()):
                PICTURES.run(newest[0], aside, note_normalising, module, arguments[0], *newest)
            return False
        census.note_model(module)
    has_gradients = sys.modules["torch"].is_grad_enabled()
    if has_gradients and training.optimizers:
        model_inputs.note_call(module, arguments, options)
    training.note_call(module, arguments, options, has_gradients)
    return True


def _is_loose_transform(layer: Any) -> bool:
    is_torchvisions = module_name_of(layer).startswith("torchvision.transforms.")
    return is_torchvisions and type_name(layer) != "Compose" and torch_compile.callback_reader()() is None


def _call(self: Any, /, *arguments: Any, **options: Any) -> Any:
    """PyTorch's profiler knows this function by its code, and crashes unless it has a variable named `self`."""
    global _is_inside
    loading = None if _is_inside else current.loading
    is_outermost = not _is_inside and loading is None and _note_call(self, arguments, options)
    if is_outermost:
        _is_inside = True
    if _indices.embedding and _indices.embedding == id(self):
        _indices.note_layer(self, arguments)
    if count_nodes := _calls.count_nodes:
        _calls.marks.append((count_nodes(), id(self)))
    try:
        if loading and loading.probing.probe and _is_loose_transform(self):
            call = functools.partial(_original_call, self)
            return loading.probing.run_loose(loading.stages, self, call, *arguments, **options)
        return _original_call(self, *arguments, **options)
    except BaseException as error:
        if is_outermost:
            failed_steps.note_failure_in_model(error)
            census.note_failure(error)
        hide_hook_from(error)
        raise
    finally:
        if count_nodes:
            _calls.marks.append((count_nodes(), 0))
        if is_outermost:
            _is_inside = False


def patch(module: Any) -> None:
    global _original_call
    _original_call = module.Module.__call__
    put_in_place(module.Module, "__call__", _call)
    torch_compile.trace_instead(_call, _original_call)


_WATCHING_CODE = _call.__code__


def watch_worker(is_wanted: bool) -> None:
    """A worker runs no model, but many transforms are modules, so it pays for their calls only while it looks at them.

    The function stays, since torch.compile knows it.
    """
    code = _original_call.__code__
    if not code.co_freevars and set(code.co_names) <= {"_compiled_call_impl", "_call_impl"}:
        wanted = _WATCHING_CODE if is_wanted else code
        if _call.__code__ is not wanted:
            _call.__code__ = wanted


def run_backward(original: Any, /, *arguments: Any, **options: Any) -> Any:
    """A checkpointed model calls its layers again in it, and may run further backward passes."""
    global _is_inside
    if _is_inside:
        return original(*arguments, **options)
    roots = arguments[0] if arguments else options.get("tensors")
    loss = roots[0] if type(roots) in (list, tuple) and roots else roots
    MODEL.run(0, training.note_backward, loss)
    census.note_backward(loss)
    _is_inside = True
    try:
        return original(*arguments, **options)
    except BaseException as error:
        failed_steps.note_failure_in_model(error)
        census.note_failure(error)
        raise
    finally:
        _is_inside = False
