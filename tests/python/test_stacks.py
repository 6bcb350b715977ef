"""A block's stack is its own, whatever was at the same addresses before."""

import contextlib
import os
import platform
import re
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest
from recorded import PROGRAMS, compile_program, line_of, record

FIRST_BYTES = 100_000
IS_READABLE = """
import sys, sysconfig
print((3, 9) <= sys.version_info < (3, 15) and sys.version_info.releaselevel in ("candidate", "final")
      and not any(map(sysconfig.get_config_var, ["Py_GIL_DISABLED", "Py_TRACE_REFS"])))
"""


def stacks_of_blocks(program, run, count):
    """Of the blocks whose sizes count up from FIRST_BYTES. Each frame is a function, a file's name and a line."""
    program.call("export", run.trace, "--to", "sqlite", "-o", program.scratch / "run.db")
    query = "SELECT function, file, line FROM blocks JOIN frames USING (stack) WHERE bytes = ? ORDER BY depth"
    with contextlib.closing(sqlite3.connect(program.scratch / "run.db")) as database:
        return [
            [(function, Path(file or "").name, line) for function, file, line in database.execute(query, [size])]
            for size in range(FIRST_BYTES, FIRST_BYTES + count)
        ]


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the libraries are in x86-64's assembly")
def test_a_library_is_not_walked_as_the_one_that_it_replaced(program):
    def library(frame_bytes):
        folder = program.scratch / str(frame_bytes)
        folder.mkdir()
        return compile_program("reloaded", folder, f"-DRELAY_FRAME_BYTES={frame_bytes}", libraries=["-shared"])

    shown, hidden = library(16), library(32)
    run = record(program, compile_program("reloaded", program.scratch, libraries=["-ldl"]), shown, hidden, shown)
    assert len(set(run.done.stdout.split())) == 1, "the libraries were not loaded at one address"
    functions = [[frame[0] for frame in stack] for stack in stacks_of_blocks(program, run, 3)]
    whole, shortened = ["allocate", "pass_on", "relay", "main"], ["allocate", "pass_on", "main"]
    assert [names[: names.index("main") + 1] for names in functions] == [whole, shortened, whole]


def test_a_function_is_named_however_far_from_its_start(program):
    run = record(program, compile_program("long_function", program.scratch))
    assert [[frame[0] for frame in stack] for stack in stacks_of_blocks(program, run, 2)] == [["sprawl", "main"]] * 2


def pythons():
    """This one, each that is on the PATH under a name like python3.13t, and each version that the manual claims."""
    found = {Path(sys.executable).resolve().name: sys.executable}
    for folder in map(Path, os.get_exec_path()):
        for path in folder.glob("python3.*"):
            if re.fullmatch(r"python3\.\d+[td]*", path.name):
                found.setdefault(path.name, str(path))
    claimed = [
        pytest.param(
            Path(os.environ.get("LOADERSCOPE_PYTHONS_FOLDER", "/none"), name, "bin/python"),
            id=f"conda-{name}",
            marks=pytest.mark.heavy,
        )
        for name in (f"python3.{minor}" for minor in range(9, 15))
    ]
    return [pytest.param(path, id=name) for name, path in sorted(found.items())] + claimed


@pytest.fixture(params=pythons())
def python(request):
    if not os.path.exists(request.param) or subprocess.run([request.param, "-c", ""], check=False).returncode != 0:
        pytest.skip("that Python does not start")
    return request.param


def test_each_python_can_import_all_of_the_hook(program, python):
    script = """
import importlib, pkgutil, sys
if sys.version_info >= (3, 9):
    from loaderscope import hook
    for module in pkgutil.walk_packages(hook.__path__, "loaderscope.hook."):
        importlib.import_module(module.name)
"""
    done = record(program, python, "-c", script).done
    assert done.returncode == 0, done.stderr


def test_lengths_are_predicted_from_each_pythons_bytecode(program, python):
    if subprocess.run([python, "-c", "import sys; sys.exit(sys.version_info < (3, 9))"], check=False).returncode != 0:
        pytest.skip("the hook leaves that Python alone")
    done = record(program, python, PROGRAMS / "predicted_lengths.py").done
    assert (done.returncode, done.stdout) == (0, "18 known, 10 unknown\n"), done.stderr


def test_python_lines_are_right_or_said_to_be_missing(program, python):
    asked = subprocess.run([python, "-c", IS_READABLE], capture_output=True, text=True, check=True)
    run = record(program, python, PROGRAMS / "passing_code.py")
    stacks = stacks_of_blocks(program, run, 8)
    lines = [[frame for frame in stack if frame[1].endswith(".py")][:2] for stack in stacks]
    said = [notice for notice in run.report["notices"] if "no Python lines" in notice]
    if asked.stdout.strip() == "True":
        caller = ("run", "passing_code.py", line_of("passing_code.py", "exec"))
        assert lines == [[("<module>", f"cell{cell}.py", cell + 1), caller] for cell in range(8)]
        assert not said
    else:
        assert all(stacks) and not any(lines)
        assert len(said) == 1


@pytest.mark.parametrize("own", ["", "other,outer"])
def test_a_block_in_a_librarys_import_has_only_the_line_of_the_package(program, python, own):
    if subprocess.run([python, "-c", IS_READABLE], capture_output=True, text=True, check=True).stdout != "True\n":
        pytest.skip("that Python's frames are not read")
    make = f"import ctypes\ndef make(number): return ctypes.CDLL(None).malloc({FIRST_BYTES} + number)\n"
    files = {
        "site-packages/outer/__init__.py": "\n\nimport inner\n",
        "site-packages/inner.py": make + "make(0)\nimport __main__\n__main__.call_back()\n",
        "main.py": make + "def call_back(): make(1)\nimport outer\nouter.inner.make(2)\n",
    }
    for name, text in files.items():
        (program.scratch / name).parent.mkdir(parents=True, exist_ok=True)
        (program.scratch / name).write_text(text)
    variables = {"PYTHONPATH": str(program.scratch / "site-packages"), "LOADERSCOPE_OWN_PACKAGES": own}
    run = record(program, python, "main.py", env=os.environ | variables)
    imported, called_back, later = (
        [frame[1:] for frame in stack if frame[1].endswith(".py")] for stack in stacks_of_blocks(program, run, 3)
    )
    assert imported == [("inner.py", 3)] * bool(own) + [("__init__.py", 3), ("main.py", 4)]
    assert called_back[:3] == [("main.py", 2), ("main.py", 3), ("inner.py", 5)]
    assert later == [("inner.py", 2), ("main.py", 5)]
