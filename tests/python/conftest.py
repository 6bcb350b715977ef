"""Drives the built program, whose path is in LOADERSCOPE_PROGRAM."""

import os
import signal
from pathlib import Path

import pytest
from program import Program
from recorded import compile_program
from stand_in_gpu import StandInGpu

# A shell's background job ignores Ctrl-C, and so would the programs that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def program(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Program:
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return Program(Path(os.environ["LOADERSCOPE_PROGRAM"]).absolute(), tmp_path)


@pytest.fixture
def gpu(
    program: Program, tmp_path: Path, request: pytest.FixtureRequest, monkeypatch: pytest.MonkeyPatch
) -> StandInGpu:
    # The stand-in is built once for all tests.
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path.parent / "cache"))
    return StandInGpu(program, getattr(request, "param", "new"))


@pytest.fixture(scope="session")
def native(tmp_path_factory: pytest.TempPathFactory) -> Path:
    return compile_program("native", tmp_path_factory.mktemp("native"), "-std=c++17")
