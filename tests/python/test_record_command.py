"""`record` as a command: what it passes on, and that its trace survives."""

import os
import signal
import subprocess
import time

import pytest
from recorded import line_of, lines_by_role, read_report, record


@pytest.fixture
def start(program, native):
    started = []

    def start_scenario(scenario):
        command = program.command("record", "-o", "run.lstrace", "--", native, scenario)
        environment = {**os.environ, "TMPDIR": str(program.scratch)}
        recorder = subprocess.Popen(
            command, cwd=program.scratch, env=environment, stdout=subprocess.PIPE, text=True, start_new_session=True
        )
        started.append(recorder)
        assert recorder.stdout.readline() == "running\n"
        return recorder

    yield start_scenario
    (program.scratch / "stop").touch()
    for recorder in started:
        recorder.kill()
        recorder.communicate()


def test_input_output_arguments_and_status_pass_through(program):
    words = ["", "[a,b]", "--", "-o", "two words", "++"]
    result = record(program, "sh", "-c", 'cat; printf "<%s>" "$@"; exit 42', "sh", *words, input="fed\n")
    assert result.done.stdout == "fed\n" + "".join(f"<{word}>" for word in words)
    assert result.done.returncode == 42
    assert "No findings" in result.done.stderr and result.report["complete"]


def test_a_time_limit_gives_124(program):
    result = record(program, "sleep", "100", options=["--timeout", "0.3"])
    assert result.done.returncode == 124 and result.report["complete"]


def test_mistakes_are_refused_before_anything_is_replaced(program):
    old = record(program, "true").trace
    before = old.read_bytes()
    assert "no-such-program: cannot run it" in program.refusal("record", "-o", old, "--", "no-such-program")
    assert "then --, then the program" in program.refusal("record", "-o", old, "python", "train.py")
    assert "--timeout" in program.refusal("record", "-o", old, "--timeout", "soon", "--", "true")
    assert "1 MiB" in program.refusal("record", "-o", old, "--max-size", "1KiB", "--", "true")
    assert old.read_bytes() == before

    script = program.scratch / "train.py"
    script.write_text("print(1)")
    marker = program.scratch / "ran"
    assert "no trace" in program.refusal("record", "-o", script, "--", "touch", marker)
    assert "absent" in program.refusal("record", "-o", program.scratch / "absent/run.lstrace", "--", "touch", marker)
    assert script.read_text() == "print(1)" and not marker.exists()


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_a_signal_reaches_the_program_exactly_once(start, send):
    recorder = start("count-signals")
    send(recorder.pid, signal.SIGTERM)
    assert recorder.wait(60) == 1


def test_the_trace_opens_and_the_program_goes_on_after_the_recorder_is_killed(program, start):
    recorder = start("busy")
    trace = program.scratch / "run.lstrace"
    while not trace.exists() or read_report(program, trace)["events"] < 1000:
        time.sleep(0.05)
    recorder.kill()
    recorder.wait()
    report = read_report(program, trace)
    assert report["events"] >= 1000 and not report["complete"] and "double-free" in report["not_measured"]

    # With nobody to read its log, the program removes it and stops logging.
    deadline = time.monotonic() + 60
    while list(program.scratch.glob("loaderscope-*/*.log")):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    (program.scratch / "stop").touch()
    assert recorder.stdout.read() == "finished\n"


def test_when_the_trace_cannot_grow_the_program_goes_on_and_the_report_says_so(program, native):
    result = record(program, "prlimit", "--fsize=unlimited:", native, "long-run", under=["prlimit", "--fsize=200000:"])
    assert result.done.returncode == 0 and "File too large" in result.done.stderr
    assert result.report["events"] > 0 and "could not be written" in result.report["warning"]


def test_when_a_log_cannot_grow_nothing_is_called_clean(program, native):
    result = record(program, "prlimit", "--fsize=200000", native, "long-run")
    assert result.done.returncode == 0 and "could not write to its log" in result.done.stderr
    assert "double-free" in result.report["not_measured"]


def test_a_bounded_trace_keeps_what_was_found_in_its_middle(program, native):
    result = record(program, native, "long-run", options=["--max-size", "1MiB"], cwd=native.parent)
    assert result.trace.stat().st_size <= 1 << 20 and result.report["complete"]
    assert result.report["events"] < 600_000, "the run must be long enough to be thinned"
    assert lines_by_role(result.only("mismatched-free"))["Released"] == line_of("native.cpp", "in-the-middle")
    assert "only summed up" in " ".join(program.call("report", result.trace).stdout.split())
