"""Lists the variables that a search of the program's references starts from."""

from __future__ import annotations

import os
import sys
import threading
from collections.abc import Iterable, Iterator
from types import FrameType
from typing import Any

from ..inspection.objects import globals_of, is_library_file
from ..patching import HOOK_FOLDER
from .references import AFRESH, Step, variables_of


def running_frames() -> list[FrameType]:
    """Outermost first. Before Python 3.13 another thread's variables cannot be read without a risk of changing them."""
    innermost = [sys._getframe(1)]
    if sys.version_info >= (3, 13):
        innermost += [frame for thread, frame in sys._current_frames().items() if thread != threading.get_ident()]
    frames: list[FrameType] = []
    for frame in innermost[::-1]:
        caller: FrameType | None = frame
        while caller:
            if not caller.f_code.co_filename.startswith(HOOK_FOLDER + os.sep):
                frames.append(caller)
            caller = caller.f_back
    return frames[::-1]


def variables_in(frames: Iterable[FrameType], of_libraries: bool) -> Iterator[Step]:
    for frame in frames:
        code = frame.f_code
        if is_library_file(code.co_filename) == of_libraries:
            remark = "a global" if code.co_name == "<module>" else f"a variable of {code.co_name}()"
            for name, value in variables_of(frame):
                if type(name) is str and not name.startswith("__"):
                    step = Step(None, AFRESH, name, value, remark)
                    step.code = code
                    yield step


def is_users(name: str, module: Any) -> bool:
    file = globals_of(module).get("__file__")
    return name == "__main__" or (type(file) is str and not is_library_file(file))


def globals_in(modules: dict[str, Any], of_libraries: bool) -> Iterator[Step]:
    for module_name, module in modules.copy().items():
        members = globals_of(module)
        is_hooks = type(file := members.get("__file__")) is str and file.startswith(HOOK_FOLDER)
        if is_users(module_name, module) != of_libraries and not is_hooks:
            prefix = "" if module_name == "__main__" else f"{module_name}."
            for name, value in list(members.items()):
                if type(name) is str and not name.startswith("__"):
                    yield Step(None, AFRESH, prefix + name, value, "a global")
