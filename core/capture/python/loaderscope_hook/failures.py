"""Says which sample an exception was about."""

from __future__ import annotations

import os
import traceback
from collections import Counter
from collections.abc import Sequence
from pathlib import PurePath
from typing import Any

from . import log
from .arrays import as_array
from .objects import PLAIN, parts, path_to

_THREAD_PROBED = 15
_MAX_MESSAGE = 400


def _frames_of(error: BaseException) -> list[Any]:
    """Innermost first, each with its line."""
    return list(traceback.walk_tb(error.__traceback__))[::-1]


def _stack_of(error: BaseException) -> list[log.Frame]:
    return [*(log.frame_of(frame, line) for frame, line in _frames_of(error)), *log.callers()]


def _message_of(error: BaseException) -> str:
    lines = traceback.format_exception_only(type(error), error)
    return " ".join(lines[0].split())[:_MAX_MESSAGE].rstrip(".")


def _file_of(error: BaseException) -> str:
    """The file that the error names, or else the nearest one that a variable does."""
    if isinstance(error, OSError) and isinstance(error.filename, (str, PurePath)):
        return str(error.filename)
    for frame, _ in _frames_of(error):
        for value in frame.f_locals.values() if frame.f_locals is not frame.f_globals else ():
            if issubclass(type(value), (str, PurePath)) and os.path.isfile(value):
                return str(value)
    return ""


def _write(error: BaseException, batch: int, samples: Sequence[int], key: str, message: str, fix: str) -> None:
    log.write_at(
        _stack_of(error),
        log.SAMPLE_FAILED,
        log.numbers(batch, samples[0]) + log.text(_file_of(error)) + log.optional(None),
        log.text(message) + log.text(fix) + log.text(key),
        log.listed(map(log.number, samples[1:])),
    )


def report_failed_read(error: BaseException, batch: int, samples: Sequence[int], key: str) -> None:
    """One call was to load all of `samples`."""
    for frame, _ in _frames_of(error) if len(samples) > 1 else ():
        code = frame.f_code
        if code.co_name == "__getitem__" and code.co_argcount == 2:
            index = frame.f_locals.get(code.co_varnames[1])
            if type(index) is int and index in samples:
                samples = [index]
    _write(error, batch, samples, key, _message_of(error), "")


def report_exit(error: SystemExit, batch: int, sample: int | None) -> None:
    """Where the process ends, nothing is left of the stack that asked for that."""
    log.write_at(_stack_of(error), _THREAD_PROBED, log.number(batch), log.optional(sample))


def _add_forms(value: Any, path: str, depth: int, forms: dict[str, str]) -> None:
    name = path.replace("batch", "sample", 1) if path.startswith("batch[") else path or "the sample"
    if array := as_array(value):
        forms[name] = f"{array.dtype} {list(array.shape)}"
        return
    kind = type(value)
    forms[name] = "None" if value is None else "a number" if kind in (int, float, bool) else kind.__name__
    if kind in (list, tuple):
        forms[name] += f" of {len(value)}"
    if kind not in PLAIN and depth < 3:
        for key, part in parts(value, 32):
            _add_forms(part, path_to(path, key), depth + 1, forms)


def report_failed_collation(error: BaseException, batch: int, samples: Sequence[int], values: Sequence[Any]) -> None:
    """Blames the samples that differ from most in a part's shape or type, or else all of them."""
    described: list[dict[str, str]] = [{} for _ in values]
    for value, forms in zip(values, described):
        _add_forms(value, "", 0, forms)
    message = _message_of(error)
    for name in dict.fromkeys(name for forms in described for name in forms) if len(values) == len(samples) else ():
        column = [forms.get(name, "absent") for forms in described]
        usual, count = Counter(column).most_common(1)[0]
        if len(column) / 2 < count < len(column):
            for sample, form in zip(samples, column):
                if form != usual:
                    cause = f"{name} is {form} where the rest of its batch have {usual}, so collation fails: {message}"
                    _write(error, batch, [sample], "", cause, "convert it to the usual shape and type, or exclude it")
            return
    fix = "give the samples one shape and type, or pass a collate_fn that pads them"
    _write(error, batch, samples, "", f"the batch cannot be collated: {message}", fix)
