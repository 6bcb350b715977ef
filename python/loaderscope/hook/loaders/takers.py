"""Says which code has called a loader's `next()`."""

from __future__ import annotations

import inspect
import sys
import threading
from types import CodeType
from typing import NamedTuple

from ..inspection.objects import is_library_file
from ..patching import HOOK_FOLDER


class Taker(NamedTuple):
    """The nearest function that is no generator, and its instruction."""

    code: CodeType
    offset: int
    is_direct: bool  # No generator stands between the loader and it.

    @property
    def may_read_ahead(self) -> bool:
        """It is no plain loop of the program's own."""
        is_wrapper = self.code.co_name == "__next__" or is_library_file(self.code.co_filename)
        return not self.is_direct or is_wrapper or threading.current_thread() is not threading.main_thread()


def find_taker() -> Taker:
    frame = sys._getframe()
    is_direct = True
    while frame.f_back:
        is_generator = frame.f_code.co_flags & inspect.CO_GENERATOR
        if not is_generator and not frame.f_code.co_filename.startswith(HOOK_FOLDER):
            break
        is_direct = is_direct and not is_generator
        frame = frame.f_back
    return Taker(frame.f_code, frame.f_lasti, is_direct)
