"""Records programs on tests/gpu_stand_in, where PyTorch's real CUDA build runs with no GPU."""

import contextlib
import json
import os
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest
from recorded import PROGRAMS, record

RUNNER = Path(__file__).parents[1] / "gpu_stand_in/run"
HEADERS_ARE_MISSING = 77
MIB = 1 << 20

on_both_releases = pytest.mark.parametrize("gpu", ["new", pytest.param("old", marks=pytest.mark.heavy)], indirect=True)


class StandInGpu:
    def __init__(self, program, release):
        self.program = program
        self.is_old = release == "old"
        self.python = os.environ["LOADERSCOPE_OLD_TORCH_PYTHON"] if self.is_old else sys.executable
        self.under = (RUNNER, self.python)
        done = subprocess.run([*self.under, "true"], capture_output=True, text=True, check=False)
        if done.returncode == HEADERS_ARE_MISSING:
            pytest.skip(done.stderr)
        assert done.returncode == 0, done.stderr

    def environment(self, **variables):
        return os.environ | {"STAND_IN_LEDGER": str(self.program.scratch / "ledger")} | variables

    def record(self, *command, status=0, **variables):
        run = record(self.program, *command, under=self.under, env=self.environment(**variables))
        assert run.done.returncode == status, run.done.stderr
        return run

    def record_script(self, script, *arguments, **options):
        return self.record(self.python, PROGRAMS / script, *arguments, **options)

    def query(self, run, statement):
        path = self.program.scratch / "run.db"
        if not path.exists() or path.stat().st_mtime_ns < run.trace.stat().st_mtime_ns:
            assert self.program.call("export", run.trace, "--to", "sqlite", "-o", path).returncode in (0, 1)
        with contextlib.closing(sqlite3.connect(path)) as database:
            database.row_factory = sqlite3.Row
            return database.execute(statement).fetchall()

    def blocks(self, run, space):
        """In the order of their allocation, each with the program's innermost line and its batch's number."""
        return self.query(
            run,
            f"""SELECT blocks.*, batches.number,
                (SELECT line FROM frames WHERE stack = blocks.stack AND is_user ORDER BY depth) AS line
            FROM blocks JOIN spaces ON space = spaces.id LEFT JOIN batches ON batch = batches.id
            WHERE name = '{space}' ORDER BY blocks.id""",
        )

    def memory(self, run):
        return {space["name"]: space for space in self.program.json("info", run.trace)["memory"]}


def printed_by(run):
    return json.loads(run.done.stdout.splitlines()[-1])
