"""Findings about a real PyTorch program's processes: their deaths, hangs, pages, descriptors and shared memory."""

import os
import signal
import subprocess
import sys
import time
from functools import partial

import pytest
from recorded import PROGRAMS, Run, line_of, lines_by_role, read_report, record

SCRIPT = PROGRAMS / "failing_workers.py"
line = partial(line_of, SCRIPT.name)


def test_dead_copying_and_blocked_workers_are_each_named(program):
    trace = program.scratch / "run.lstrace"
    command = program.command("record", "-o", trace, "--", sys.executable, SCRIPT, "fail")
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, start_new_session=True) as recorder:
        try:
            assert recorder.stdout.readline() == "blocking\n"
            time.sleep(8)
            os.killpg(recorder.pid, signal.SIGINT)
            recorder.wait(120)
        finally:
            if recorder.poll() is None:
                os.killpg(recorder.pid, signal.SIGKILL)
    result = Run(subprocess.CompletedProcess(command, recorder.returncode), trace, read_report(program, trace))

    crashed, killed = result.all("worker-died")
    assert ("SIGSEGV" in crashed["title"], crashed["samples"]) == (True, [13])
    assert lines_by_role(crashed)["Died"] == line("crash")
    assert ("SIGKILL" in killed["title"], killed["samples"]) == (True, [21])
    assert "no kill for want of memory" in killed["message"]

    assert result.all("copy-on-write-growth")
    hang = result.only("hang")
    assert (hang["samples"], lines_by_role(hang)["Blocked"]) == ([30], line("block"))
    assert "sleeps" in hang["message"] and not result.all("crash")


def test_a_leak_that_ends_with_its_workers_and_their_exits_are_named(program):
    result = record(program, sys.executable, SCRIPT, "leave")
    assert lines_by_role(result.only("leak"))["Allocated"] == line("leak")
    deaths = [(finding["samples"], lines_by_role(finding)["Died"]) for finding in result.all("worker-died")]
    assert deaths == [([9], line("give-up")), ([17], line("give-up-in-c"))]


def test_kept_batches_come_before_the_descriptors_and_shared_memory_that_they_hold(program):
    result = record(program, sys.executable, SCRIPT, "hoard")
    causes = {finding["kind"]: finding.get("cause") for finding in result.report["findings"]}
    assert causes["descriptor-growth"] == causes["shared-memory-pressure"] == "retained-batches"
    assert list(causes).index("retained-batches") < list(causes).index("descriptor-growth")
    assert lines_by_role(result.only("descriptor-growth"))["Received"] == line("loop")
    assert "as a result of retained-batches" in result.done.stderr
    assert not {"descriptor-growth", "shared-memory-pressure", "leak"} & set(result.kinds)
    assert "detach().clone()" in result.only("retained-batches")["fix"]


def test_a_full_shared_memory_mount_is_named(program):
    small_mount = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs -o size=12m tmpfs /dev/shm && exec "$@"', "sh"]
    if subprocess.run([*small_mount, "true"], capture_output=True, check=False).returncode != 0:
        pytest.skip("this user cannot make a mount namespace")
    result = record(program, sys.executable, SCRIPT, "hoard", under=small_mount, options=["--timeout", "40"])
    finding = result.only("shared-memory-pressure")
    assert finding["severity"] == "error" and "--shm-size" in finding["fix"]
