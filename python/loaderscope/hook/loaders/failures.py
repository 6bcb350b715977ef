"""Says which sample an exception was about."""

from __future__ import annotations

import os
import traceback
from collections import Counter
from collections.abc import Sequence
from types import WrapperDescriptorType
from typing import Any

from .. import events, log
from ..inspection.arrays import as_array
from ..inspection.objects import PLAIN, class_member, parts, path_to, plain_text, type_name
from ..patching import traceback_of
from ..privacy import without_secrets, without_url_secrets
from ..sink import Frame

CUDA_ERROR = "CUDA error: "
_MAX_MESSAGE = 400


def frames_of(error: BaseException) -> list[Any]:
    """Innermost first, each with its line."""
    return list(traceback.walk_tb(traceback_of(error)))[::-1]


def _stack_of(error: BaseException) -> list[Frame]:
    return [*(log.frame_of(frame, line) for frame, line in frames_of(error)), *log.callers()]


def _is_plain(value: Any, depth: int = 0) -> bool:
    if type(value) in (tuple, list) and depth < 3:
        return all(_is_plain(item, depth + 1) for item in value)
    return type(value) in PLAIN or (plain_text(value) is not None and not issubclass(type(value), str))


def _files_named_by(error: BaseException) -> list[Any]:
    names = ("filename", "filename2") if issubclass(type(error), OSError) else ()
    return [vars(OSError)[name].__get__(error) for name in names]


def _text_of(error: BaseException) -> str:
    """A class's own __str__ is the program's code, as is that of an argument. The first argument then has to do."""
    arguments = vars(BaseException)["args"].__get__(error)
    method = class_member(type(error), "__str__")
    if type(method) is WrapperDescriptorType and _is_plain([*arguments, *_files_named_by(error)]):
        return method(error)
    return (plain_text(arguments[0]) or "") if arguments else ""


def message_of(error: BaseException) -> str:
    module = type(error).__module__
    name = type_name(error) if module in ("builtins", "__main__") else f"{module}.{type_name(error)}"
    text = _text_of(error)[: 8 * _MAX_MESSAGE]
    # PyTorch follows that line with the same general advice every time.
    text = text.partition("\n")[0] if text.startswith(CUDA_ERROR) else text
    text = without_secrets(" ".join(text.split()))
    return (f"{name}: {text}" if text else name)[:_MAX_MESSAGE].rstrip(".")


def _file_of(error: BaseException) -> str:
    """The file that the error names, or else the nearest one that a variable does."""
    if named := next(map(plain_text, _files_named_by(error)), None):
        return without_url_secrets(named)
    for frame, _ in frames_of(error):
        for value in frame.f_locals.values() if frame.f_locals is not frame.f_globals else ():
            if (path := plain_text(value)) and os.path.isfile(path):
                return path
    return ""


def _write(error: BaseException, batch: int, samples: Sequence[int], key: str, message: str, fix: str) -> None:
    failed = events.sample_failed(
        batch=batch, sample=samples[0], file=_file_of(error), message=message, fix=fix, key=key, suspects=samples[1:]
    )
    log.sink.write_at(failed, _stack_of(error))


def report_failed_read(error: BaseException, batch: int, samples: Sequence[int], key: str) -> None:
    """One call was to load all of `samples`."""
    for frame, _ in frames_of(error) if len(samples) > 1 else ():
        code = frame.f_code
        if code.co_name == "__getitem__" and code.co_argcount == 2:
            index = frame.f_locals.get(code.co_varnames[1])
            if type(index) is int and index in samples:
                samples = [index]
    _write(error, batch, samples, key, message_of(error), "")


def report_exit(error: BaseException, batch: int, sample: int | None) -> None:
    """Where the process ends, nothing is left of the stack that asked for that."""
    log.sink.write_at(events.thread_probed(batch=batch, sample=sample), _stack_of(error))


def _add_forms(value: Any, path: str, depth: int, forms: dict[str, str]) -> None:
    name = path.replace("batch", "sample", 1) if path.startswith("batch[") else path or "the sample"
    if array := as_array(value):
        forms[name] = f"{array.dtype} {list(array.shape)}"
        return
    kind = type(value)
    forms[name] = "None" if value is None else "a number" if kind in (int, float, bool) else type_name(value)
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
    message = message_of(error)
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
