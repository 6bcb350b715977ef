"""Builds and records the programs in programs/, and reads their reports."""

import json
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

PROGRAMS = Path(__file__).parent / "programs"


def compile_program(name, folder, *flags, libraries=()):
    """Compiles in `folder` by a relative path, so that ccache's result is right for any checkout."""
    shutil.copy(PROGRAMS / f"{name}.cpp", folder)
    compiler = ["ccache", "g++", "-w", "-g1", "-O1", f"-fdebug-prefix-map={folder}=."]
    subprocess.run([*compiler, *flags, "-c", f"{name}.cpp"], cwd=folder, check=True)
    subprocess.run(["g++", f"{name}.o", "-o", name, "-pthread", *libraries], cwd=folder, check=True)
    return folder / name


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
