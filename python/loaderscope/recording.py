"""What `loaderscope.record` gives. app/cli/block_command.cpp has the recorder's side, and the protocol."""

from __future__ import annotations

import contextlib
import ctypes
import importlib
import importlib.util
import itertools
import json
import linecache
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .launcher import installation_folder

_HOOK = "loaderscope.hook"
_MFD_CLOEXEC = 1
_numbers = itertools.count(1)


def _shell() -> Any:
    """IPython's, if this is a notebook or its terminal."""
    return sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None


def _cells() -> Iterator[dict[str, str]]:
    if not (shell := _shell()):
        return
    label_of = getattr(shell.compile, "format_code_name", lambda _: None)
    for file, entry in list(linecache.cache.items()):
        if len(entry) == 4 and ((label := label_of(file)) or file.startswith("<ipython-input")):
            yield {"file": file, "name": " ".join(label or [file]), "text": "".join(entry[2])}


@contextlib.contextmanager
def _variables_for_children(entries: list[str]) -> Iterator[None]:
    """The library and spawned workers get them. The program's own `os.environ` does not."""
    variables = dict(entry.split("=", 1) for entry in entries)
    for name, value in variables.items():
        os.putenv(name, value)
    try:
        yield
    finally:
        for name in variables:
            if name in os.environ:
                os.putenv(name, os.environ[name])
            else:
                os.unsetenv(name)


@contextlib.contextmanager
def _fresh_hook() -> Iterator[Any]:
    """A copy of the package under a name of its own, so that nothing of one recording is left for the next."""
    name = f"{_HOOK}{next(_numbers)}"
    spec: Any = importlib.util.spec_from_file_location(
        name, installation_folder() / "libexec/loaderscope/python/loaderscope/hook/__init__.py"
    )
    hook = sys.modules[name] = sys.modules[_HOOK] = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(hook)
        yield importlib.import_module(f"{name}.late")
    finally:
        for known in list(sys.modules):
            if known in (_HOOK, name) or known.startswith(f"{name}."):
                del sys.modules[known]


@contextlib.contextmanager
def _fresh_library() -> Iterator[str]:
    """Each loaded copy serves one recorder. It is a file in memory, since /tmp often forbids running code."""
    memory = ctypes.CDLL(None, use_errno=True).memfd_create(b"libloaderscope-attach.so", _MFD_CLOEXEC)
    if memory < 0:
        raise OSError(ctypes.get_errno(), "Loaderscope could not make a copy of its library")
    with open(memory, "wb") as copy:
        copy.write((installation_folder() / "lib/libloaderscope-attach.so").read_bytes())
        copy.flush()
        # The dynamic loader would answer a path that it has seen before with the library that was there then.
        yield f"/proc/{os.getpid()}/fd/{'./' * next(_numbers)}{memory}"


class Recording:
    def __init__(self, path: str | os.PathLike[str] | None, keep_contents: bool, keep_source: bool) -> None:
        self._options = [] if path is None else [f"--output={os.fspath(path)}"]
        self._options += ["--keep-contents"] * keep_contents + ["--keep-source"] * keep_source
        self._error: BaseException | None = None
        self._open = contextlib.ExitStack()

    def __enter__(self) -> Path | None:
        if _HOOK in sys.modules and sys.modules[_HOOK].is_recording():
            print("loaderscope: this is being recorded already, so no second trace is made.", file=sys.stderr)
            return None
        with contextlib.ExitStack() as opening:
            answer = opening.enter_context(self._recorder(sys._getframe(1).f_code.co_filename))
            opening.enter_context(_variables_for_children(answer["variables"]))
            late = opening.enter_context(_fresh_hook())
            opening.callback(lambda: late.end(self._error))
            with _fresh_library() as library:
                late.begin(library)
            self._open = opening.pop_all()
        return Path(answer["trace"])

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        # The exception is not thrown into the steps, whose frames would join its traceback.
        self._error = error
        try:
            self._open.close()
        finally:
            self._error = None

    @contextlib.contextmanager
    def _recorder(self, calling_file: str) -> Iterator[dict[str, Any]]:
        command = [str(installation_folder() / "bin/loaderscope"), "record-block", *self._options]
        program = {"command": [sys.executable, *sys.argv[:1]], "file": calling_file, "cells": list(_cells())}
        owner = os.getpid()
        # In a session of its own, it is spared the interrupt that stops a cell.
        recorder: Any = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, start_new_session=True
        )
        recorder.stdin.write(json.dumps(program, ensure_ascii=False).encode(errors="replace") + b"\n")
        recorder.stdin.flush()
        answer = recorder.stdout.readline()
        if not answer.startswith(b"{"):
            raise RuntimeError((answer + self._last_words(recorder, b"")).decode(errors="replace").strip())
        try:
            yield json.loads(answer)
        finally:
            if os.getpid() == owner:  # A forked child may leave the block too.
                status = b"0" if self._error is None else b"1" if isinstance(self._error, Exception) else b"?"
                text = self._last_words(recorder, status).decode(errors="replace")
                print(text, end="", file=sys.stdout if _shell() else sys.stderr, flush=True)

    @staticmethod
    def _last_words(recorder: Any, status: bytes) -> bytes:
        with contextlib.suppress(BrokenPipeError), recorder.stdin:
            recorder.stdin.write(status)
        with recorder:
            return recorder.stdout.read()
