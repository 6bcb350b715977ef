"""Imports the hook as it is built, with its generated module, and has it write to a list."""

import os
import sys
from pathlib import Path

import pytest

BUILD = Path(os.environ["LOADERSCOPE_PROGRAM"]).absolute().parents[1]
sys.path.insert(0, str(BUILD / "libexec/loaderscope/python"))

from loaderscope.hook import events, imports, log, native  # noqa: E402
from loaderscope.hook.sink import Sink  # noqa: E402


class ListSink(Sink):
    def __init__(self):
        super().__init__()
        self.events = []

    def write(self, event, stack=()):
        self.events.append(event)

    write_at = write_here = write

    def of_kind(self, writer):
        return [event for event in self.events if event[0] == writer()[0]]

    def order_of(self, *writers):
        names = {writer()[0]: writer.__name__ for writer in writers}
        return [names[kind] for kind, _ in self.events if kind in names]

    @property
    def gaps(self):
        return [fields.decode(errors="replace") for _, fields in self.of_kind(events.evidence_missed)]


@pytest.fixture(autouse=True)
def sink(monkeypatch):
    monkeypatch.setattr(native, "library", native.Library(str(BUILD / "lib/libloaderscope-preload.so")))
    monkeypatch.setattr(imports, "_is_recording", True)
    monkeypatch.setattr(log, "_gaps_said", set())
    monkeypatch.setattr(log, "sink", ListSink())
    return log.sink
