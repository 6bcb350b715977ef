"""Patches torch.save and torch.load, to tell which checkpoint is which."""

from __future__ import annotations

import threading
from typing import Any

from ...model import checkpoints
from ...patching import replace_method


class _Saving(threading.local):
    holds_state = False


_saving = _Saving()


def _save(original: Any, saved: Any, /, *arguments: Any, **options: Any) -> Any:
    result = original(saved, *arguments, **options)
    _saving.holds_state = checkpoints.holds_state(saved)
    return result


def _close(original: Any, opener: Any, *error: Any) -> Any:
    """The archive has its id only once it is complete."""
    holds_state, _saving.holds_state = _saving.holds_state, False
    result = original(opener, *error)
    if holds_state:
        checkpoints.note_saved(opener.file_like)
    return result


def _load(original: Any, archive: Any, /, *arguments: Any, **options: Any) -> Any:
    loaded = original(archive, *arguments, **options)
    checkpoints.note_loaded(archive, loaded)
    return loaded


def patch(module: Any) -> None:
    replace_method(module, "_save", _save)
    replace_method(module, "_load", _load)
    replace_method(module._open_zipfile_writer_file, "__exit__", _close)
    replace_method(module._open_zipfile_writer_buffer, "__exit__", _close)
