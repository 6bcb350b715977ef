"""Programs give the same output bare and recorded."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from program import Program
from recorded import PROGRAMS, record, record_unchanged

SOURCE = PROGRAMS / "unchanged.py"
CASES = re.findall(r"@case\ndef (\w+)", SOURCE.read_text())


def lines_by_case(output):
    return dict(line.split(" ", 1) for line in output.splitlines())


@pytest.fixture(scope="module")
def bare(tmp_path_factory):
    return lines_by_case(
        subprocess.check_output([sys.executable, SOURCE], cwd=tmp_path_factory.mktemp("bare"), text=True)
    )


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    program = Program(Path(os.environ["LOADERSCOPE_PROGRAM"]).absolute(), tmp_path_factory.mktemp("recorded"))
    return record(program, sys.executable, SOURCE, options=["--keep-contents"])


@pytest.mark.parametrize("case", CASES)
def test_the_program_gets_and_runs_the_same(bare, recorded, case):
    assert lines_by_case(recorded.done.stdout).get(case) == bare[case], recorded.done.stderr


def test_profilers_see_the_same_modules_and_optimizers(program):
    run = record_unchanged(program, sys.executable, PROGRAMS / "profiled.py")
    assert "nn.Module: Linear_0" in run.done.stdout and "optimizers: 3" in run.done.stdout
    assert run.report["batches"] == 12


def test_the_hook_was_at_work_throughout(recorded):
    assert recorded.report["batches"] > 90
    assert [notice for notice in recorded.report["notices"] if "a fault in Loaderscope" in notice] == []
