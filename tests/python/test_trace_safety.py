"""A recording's files: that they stay small, hold no secrets, and are never lost or mixed up."""

import contextlib
import os
import re
import signal
import sqlite3
import subprocess
import sys
import time

import pytest
from recorded import PROGRAMS, read_report, record
from trace_events import records


@pytest.fixture
def temporary(program):
    (program.scratch / "tmp").mkdir()
    return program.scratch / "tmp"


@pytest.fixture
def start(program, temporary):
    """Starts a recorder whose program prints a line when it is ready, and ends when its input does."""
    started = []

    def start_recorder(*command, trace="run.lstrace", options=(), **environment):
        recorder = subprocess.Popen(
            program.command("record", "-o", trace, *options, "--", *(command or ["sh", "-c", "echo ready; cat"])),
            cwd=program.scratch,
            env=os.environ | {"TMPDIR": str(temporary)} | environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )
        started.append(recorder)
        assert recorder.stdout.readline() == "ready\n"
        return recorder

    yield start_recorder
    for recorder in started:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(recorder.pid, signal.SIGKILL)
        recorder.wait()


def take(recorder, batches):
    print(batches, file=recorder.stdin, flush=True)
    assert recorder.stdout.readline() == "taken\n"


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def names_in(folder):
    return sorted(entry.name for entry in folder.iterdir() if entry.is_file())


def samples_in(program, trace):
    program.call("export", trace, "--to", "sqlite", "-o", program.scratch / "run.db")
    return [sample for (sample,) in sqlite3.connect(program.scratch / "run.db").execute("SELECT sample FROM samples")]


class TestLogs:
    def test_a_recorder_that_falls_behind_costs_detail_but_no_sample(self, program, start, temporary):
        recorder = start(sys.executable, PROGRAMS / "cheap_samples.py", 300_000)
        recorder.send_signal(signal.SIGSTOP)
        take(recorder, 301)
        assert sum(file.stat().st_blocks for file in temporary.rglob("*")) * 512 < 24 << 20
        recorder.send_signal(signal.SIGCONT)
        recorder.communicate("")
        report = read_report(program, program.scratch / "run.lstrace")
        assert report["batches"] == 300 and "missing-samples" not in [found["kind"] for found in report["findings"]]
        assert sorted(samples_in(program, program.scratch / "run.lstrace")) == list(range(300_000))
        shares = {entry["share"] for entry in report["partly_measured"] if "not timed" in entry["why"]}
        assert len(shares) == 1 and 0 < shares.pop() < 0.5
        assert not list(temporary.iterdir())

    def test_a_storm_of_blocks_is_left_out_and_said(self, program, start, temporary):
        storm = "print('ready', flush=True); input()\nfor _ in range(1_500_000): bytes(5000)\n"
        storm += "print('taken', flush=True); input()"
        recorder = start(sys.executable, "-c", storm)
        recorder.send_signal(signal.SIGSTOP)
        take(recorder, 0)
        assert sum(file.stat().st_blocks for file in temporary.rglob("*")) * 512 < 32 << 20
        recorder.send_signal(signal.SIGCONT)
        recorder.communicate("\n")
        report = read_report(program, program.scratch / "run.lstrace")
        assert report["findings"] == [] and "some heap blocks were left out" in " ".join(report["notices"])

    def test_the_end_of_a_killed_job_is_recovered_once_when_its_trace_is_opened(self, program, start, temporary):
        recorder = start(sys.executable, PROGRAMS / "cheap_samples.py", 100_000)
        trace = program.scratch / "run.lstrace"
        take(recorder, 3)
        wait_until(lambda: read_report(program, trace)["batches"] == 3)
        recorder.send_signal(signal.SIGSTOP)
        take(recorder, 20)
        os.killpg(recorder.pid, signal.SIGKILL)
        recorder.communicate()
        report = read_report(program, trace)
        assert (report["batches"], report["complete"]) == (23, False) and "recovered" in " ".join(report["notices"])
        assert read_report(program, trace) == report and not list(temporary.iterdir())
        samples = samples_in(program, trace)
        assert len(samples) == len(set(samples)) == 23_000

    def test_a_later_run_sweeps_orphans_into_their_traces_and_spares_live_logs(self, program, start, temporary):
        live, killed, traceless = (start(trace=f"{name}.lstrace") for name in ("live", "killed", "traceless"))
        for name, recorder in (("killed", killed), ("traceless", traceless)):
            wait_until(lambda name=name: read_report(program, program.scratch / f"{name}.lstrace")["events"] > 0)
            os.killpg(recorder.pid, signal.SIGKILL)
            recorder.communicate()
        (program.scratch / "traceless.lstrace").unlink()
        (temporary / "loaderscope-notes").mkdir()
        start().communicate("")
        assert len(list(temporary.iterdir())) == 2
        assert "recovered" in " ".join(read_report(program, program.scratch / "killed.lstrace")["notices"])
        live.communicate("")
        assert read_report(program, program.scratch / "live.lstrace")["complete"]
        assert [entry.name for entry in temporary.iterdir()] == ["loaderscope-notes"]


class TestNames:
    def test_a_trace_that_is_being_written_is_never_replaced(self, program, start):
        first, second = start(), start()
        assert "another recorder" in program.refusal(
            "record", "--exact-name", "-o", program.scratch / "run.lstrace", "--", "true"
        )
        said = second.communicate("")[1]
        assert "Saved run.lstrace." in first.communicate("")[1]
        names = names_in(program.scratch)
        assert len(names) == 2 and all(read_report(program, program.scratch / name)["complete"] for name in names)
        assert re.search(r"Saved (\S+)\. ", said)[1] in set(names) - {"run.lstrace"}

    def test_another_machines_lease_holds_until_it_is_old(self, program, start):
        lease = program.scratch / ".run.lstrace.lock"
        lease.write_text("another machine\n")
        assert "Another recorder is writing run.lstrace" in start().communicate("")[1]
        os.utime(lease, (time.time() - 600,) * 2)
        assert "Saved run.lstrace." in start().communicate("")[1] and not lease.exists()

    @pytest.mark.parametrize("variables", ["GROUP_RANK={} GROUP_WORLD_SIZE=2", "CROSS_RANK={} CROSS_SIZE=2"])
    def test_nodes_are_named_by_what_their_launcher_tells_its_ranks(self, program, start, variables):
        nodes = [start("sh", "-c", f"echo ready; read -r _; {variables.format(node)} env true") for node in (0, 1)]
        for node in nodes:
            node.communicate("\n")
        assert names_in(program.scratch) == ["run.node0.lstrace", "run.node1.lstrace"]

    @pytest.mark.parametrize(
        "clearing", ["rm -r out; mkdir out", "rm -r out", "mv out old", "rm out/*; echo mine > out/run.lstrace"]
    )
    def test_a_trace_outlives_the_clearing_of_its_folder(self, program, start, clearing):
        (program.scratch / "out").mkdir()
        recorder = start("sh", "-c", f"echo ready; read -r _; {clearing}", trace="out/run.lstrace")
        wait_until((program.scratch / "out/run.lstrace").exists)
        saved = re.search(r"Saved (\S+)\. ", recorder.communicate("\n")[1])[1]
        assert recorder.returncode == 0 and read_report(program, program.scratch / saved)["complete"]
        assert saved == "out/run.lstrace" or (program.scratch / "out/run.lstrace").read_text() == "mine\n"

    def test_a_removed_trace_is_back_before_the_program_ends(self, program, start):
        recorder, trace = start(), program.scratch / "run.lstrace"
        wait_until(trace.exists)
        trace.unlink()
        wait_until(trace.exists)
        recorder.communicate("")
        assert read_report(program, trace)["complete"] and names_in(program.scratch) == ["run.lstrace"]

    def test_a_trace_that_was_written_over_is_not_called_saved(self, program, start):
        recorder = start("sh", "-c", "echo ready; read -r _; echo oops > run.lstrace")
        wait_until((program.scratch / "run.lstrace").exists)
        said = recorder.communicate("\n")[1]
        assert "Saved" not in said and "No trace could be saved" in said


class TestSecrets:
    PROGRAM = """import ctypes, subprocess, settings
subprocess.run(["sh", "-c", "true -H 'Authorization: SECRET' x.sh"])
subprocess.run(["env", "-u", "SECRET", "KEY=SECRET.py", "true", "--key=SECRET.py", "https://u:SECRET@host/SECRET.sh"])
settings.crash(ctypes)
"""
    SETTINGS = 'TOKEN = "SECRET"\ndef crash(ctypes):\n    ctypes.string_at(0)\n'

    def record(self, program, *options):
        (program.scratch / "job.py").write_text(self.PROGRAM)
        (program.scratch / "settings.py").write_text(self.SETTINGS)
        result = record(program, "env", "A=SECRET", sys.executable, "job.py", "--token", "SECRET", options=options)
        assert "ctypes.string_at(0)" in program.call("report", result.trace).stdout
        assert result.report["title"].endswith(" job.py")
        return b"".join(payload for _, payload in records(result.trace))

    def test_only_names_and_cited_lines_are_kept(self, program):
        kept = self.record(program)
        assert b"settings.py" in kept and b"SECRET" not in kept

    def test_source_is_kept_when_asked_for_but_arguments_never(self, program):
        assert self.record(program, "--keep-source").count(b"SECRET") == (self.PROGRAM + self.SETTINGS).count("SECRET")
