"""Keeps the hook out of torch.compile's sight, so that a recorded program has the same graphs as a bare one.

While a compiled function runs, the compiler is offered every Python frame that begins. It is told to pass over the
hook's frames, and over all that the hook's own work calls.
"""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable, Iterator
from types import CodeType, FunctionType
from typing import Any

from .faults import FaultBoundary
from .inspection.objects import nested_code

_CACHED_FUNCTION = type(functools.cache(id))

_hidden_modules: set[str] = set()


def _frame_evaluator() -> Any:
    """It is a part of PyTorch's C++ side, so the compiler need not be imported. None without PyTorch."""
    dynamo = getattr(sys.modules.get("torch._C"), "_dynamo", None)
    return getattr(dynamo, "eval_frame", None)


def _code_in(namespace: Any, module: str) -> Iterator[CodeType]:
    for member in list(vars(namespace).values()):
        function = member.fget if type(member) is property else member
        function = function.__wrapped__ if type(function) is _CACHED_FUNCTION else function
        if type(function) is FunctionType and function.__globals__.get("__name__") == module:
            yield from nested_code(function.__code__)
        elif type(member) is type and member.__module__ == module:
            yield from _code_in(member, module)


def hide_hook() -> None:
    """Call it whenever more of the hook's modules may have been imported."""
    if not (evaluator := _frame_evaluator()):
        return
    for name, module in sys.modules.copy().items():
        if name.startswith(f"{__package__}.") and name not in _hidden_modules:
            _hidden_modules.add(name)
            for code in _code_in(module, name):
                if hasattr(evaluator, "set_code_exec_strategy"):
                    actions = evaluator._FrameAction
                    callees = actions.SKIP if name == FaultBoundary.__module__ else actions.DEFAULT
                    evaluator.set_code_exec_strategy(code, evaluator._FrameExecStrategy(actions.SKIP, callees))
                else:
                    evaluator.skip_code(code)


def callback_reader() -> Callable[[], Any]:
    """Gives a function whose result is None unless the thread is inside a compiled function."""
    evaluator = _frame_evaluator()

    def read_by_setting() -> Any:
        evaluator.set_eval_frame(callback := evaluator.set_eval_frame(None))
        return callback

    return getattr(evaluator, "get_eval_frame_callback", read_by_setting) if evaluator else lambda: None


def trace_instead(replacement: Callable[..., Any], original: Callable[..., Any]) -> None:
    """Where the compiler follows a call into `replacement`, it reads `original`."""
    vars(replacement)["_torchdynamo_inline"] = original
