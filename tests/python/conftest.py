"""Drives the built program, whose path is in LOADERSCOPE_PROGRAM."""

import os
from pathlib import Path

import pytest
from program import Program


@pytest.fixture
def program(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Program:
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return Program(Path(os.environ["LOADERSCOPE_PROGRAM"]).absolute(), tmp_path)
