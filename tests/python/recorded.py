"""Builds and records the programs in programs/, and reads their reports."""

import importlib.util
import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

PROGRAMS = Path(__file__).parent / "programs"
# These depend on how busy the machine is.
OF_TIMING = {"input-stall", "straggler", "thread-oversubscription", "worker-restart-cost"}
TORCHRUN = [sys.executable, "-m", "torch.distributed.run", "--local-addr=127.0.0.1"]
LIBTORCHES = ["wheel", pytest.param("debian", marks=pytest.mark.heavy)]


def needs_oneflow(test):
    is_missing = "LOADERSCOPE_ONEFLOW_PYTHON" not in os.environ
    return pytest.mark.heavy(pytest.mark.skipif(is_missing, reason="OneFlow needs Python 3.10 or older")(test))


def compile_program(name, folder, *flags, libraries=()):
    """Compiles in `folder` by a relative path, so that ccache's result is right for any checkout."""
    shutil.copy(PROGRAMS / f"{name}.cpp", folder)
    compiler = ["ccache", "g++", "-w", "-g1", "-O1", f"-fdebug-prefix-map={folder}=."]
    subprocess.run([*compiler, *flags, "-c", f"{name}.cpp"], cwd=folder, check=True)
    subprocess.run(["g++", f"{name}.o", "-o", name, "-pthread", *libraries], cwd=folder, check=True)
    return folder / name


def compile_with_libtorch(name, folder, which, headers=None, more=()):
    """Against PyTorch's wheel, or Debian's libtorch 1.13."""
    root = Path(importlib.util.find_spec("torch").origin).parent if which == "wheel" else Path("/usr")
    flags = [f"-I{root}/include/torch/csrc/api/include", "-O0"]
    libraries = [*more, "-ltorch_cpu", "-lc10"]
    if which == "wheel":
        flags += ["-std=c++20", f"-I{root}/include"]
        libraries += [f"-L{root}/lib", f"-Wl,-rpath,{root}/lib", "-Wl,--allow-shlib-undefined"]
    if headers:
        shutil.copytree(headers, folder / "include")
        flags.append("-Iinclude")
    return compile_program(name, folder, *flags, libraries=libraries)


def line_of(file, label):
    lines = (PROGRAMS / file).read_text().splitlines()
    (number,) = (number for number, line in enumerate(lines, 1) if line.endswith(f"[{label}]"))
    return number


@dataclass
class Run:
    done: subprocess.CompletedProcess
    trace: Path
    report: dict

    @property
    def kinds(self):
        return sorted({finding["kind"] for finding in self.report["findings"] if finding["severity"] != "note"})

    @property
    def partly_measured(self):
        return {entry["kind"] for entry in self.report["partly_measured"]}

    def all(self, kind):
        return [finding for finding in self.report["findings"] if finding["kind"] == kind]

    def only(self, kind):
        found = self.all(kind)
        assert len(found) == 1, self.done.stderr
        return found[0]


def lines_by_role(finding):
    return {frame["role"]: frame["line"] for frame in reversed(finding["frames"])}


def figures_of(finding):
    return {figure["label"]: figure["value"] for figure in finding["figures"]}


def read_report(program, trace):
    return json.loads(program.call("report", trace, "--json").stdout)


def record(program, *command, options=(), under=(), **how):
    trace = program.scratch / "run.lstrace"
    words = [*map(str, under), *program.command("record", "-o", trace, *options, "--", *command)]
    how.setdefault("cwd", program.scratch)
    done = subprocess.run(words, capture_output=True, text=True, timeout=600, check=False, **how)
    return Run(done, trace, read_report(program, trace))


def record_unchanged(program, *command, **how):
    """Also runs it bare, and checks that the output and the status are the same."""
    how.setdefault("cwd", program.scratch)
    bare = subprocess.run([*map(str, command)], capture_output=True, text=True, timeout=600, check=False, **how)
    run = record(program, *command, **how)
    assert (run.done.stdout, run.done.returncode) == (bare.stdout, bare.returncode), run.done.stderr
    return run
