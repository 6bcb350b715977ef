"""Puts the hook's functions in the place of a library's methods."""

from __future__ import annotations

import contextlib
import functools
import inspect
import os
from collections.abc import Callable
from types import TracebackType
from typing import Any

from . import undoing

HOOK_FOLDER = os.path.dirname(__file__)

# The program's exceptions may have a __getattribute__ or __setattr__ of their own, as a frozen dataclass has.
traceback_of: Callable[[BaseException], TracebackType | None] = vars(BaseException)["__traceback__"].__get__


def hide_hook_from(error: BaseException) -> None:
    """Takes the hook's frames out of the traceback. Before Python 3.11, a `raise` brings the outermost back."""
    kept: list[TracebackType] = []
    entry = traceback_of(error)
    while entry:
        if not entry.tb_frame.f_code.co_filename.startswith(HOOK_FOLDER):
            kept.append(entry)
        entry = entry.tb_next
    for outer, inner in zip(kept, [*kept[1:], None]):
        outer.tb_next = inner
    BaseException.with_traceback(error, kept[0] if kept else None)


def put_in_place(owner: Any, name: str, method: Callable[..., Any]) -> None:
    """Makes `method` look like the one that it replaces."""
    original = getattr(owner, name)
    functools.update_wrapper(method, original)
    # getfullargspec, by which DALI sorts a pipeline's arguments, does not look through wrappers.
    with contextlib.suppress(ValueError):  # Most built-in methods have no signature.
        vars(method)["__signature__"] = inspect.signature(original)
    undoing.set_attribute(owner, name, staticmethod(method) if type(vars(owner).get(name)) is staticmethod else method)


def replace_method(owner: Any, name: str, replacement: Callable[..., Any]) -> None:
    """`replacement` gets the original as its first argument."""
    original = getattr(owner, name)

    def method(*arguments: Any, **options: Any) -> Any:
        try:
            return replacement(original, *arguments, **options)
        except BaseException as error:
            hide_hook_from(error)
            raise

    put_in_place(owner, name, method)
