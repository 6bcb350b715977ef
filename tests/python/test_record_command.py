"""`record` as a command: what it passes on, and that its trace survives."""

import os
import signal
import subprocess
import sys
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
    assert "No loader was seen" in result.done.stderr and result.report["complete"]
    assert "No findings" not in result.done.stderr + program.call("report", result.trace).stdout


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


def test_a_script_with_no_interpreter_line_runs_as_in_a_shell(program):
    script = program.scratch / "launch"
    script.write_text('echo "<$1>"; exit 3\n')
    script.chmod(0o755)
    result = record(program, script, "two words")
    assert (result.done.returncode, result.done.stdout) == (3, "<two words>\n")


def test_closed_streams_stay_closed_and_spare_the_trace(program):
    closing = ["sh", "-c", 'exec "$@" <&- >&- 2>&-', "sh"]
    count_open = "n=0; for s in 0 1 2; do [ -e /proc/$$/fd/$s ] && n=$((n + 1)); done; exit $((n + 40))"
    result = record(program, "sh", "-c", count_open, under=closing)
    assert result.done.returncode == 40 and result.report["complete"]


def test_any_signal_is_passed_on_and_leaves_the_recorder_alive(program):
    numbers = [signal.SIGALRM, signal.SIGXCPU, signal.SIGABRT, signal.SIGPIPE, signal.SIGRTMIN + 3, signal.SIGRTMAX]
    waiter = (
        "import signal; every = signal.valid_signals(); signal.pthread_sigmask(signal.SIG_BLOCK, every); print()\n"
        f"for _ in range({len(numbers)}): print(int(signal.sigwait(every)))"
    )
    command = program.command("record", "-o", "run.lstrace", "--", sys.executable, "-u", "-c", waiter)
    with subprocess.Popen(command, cwd=program.scratch, stdout=subprocess.PIPE, text=True) as recorder:
        recorder.stdout.readline()
        for number in numbers:
            recorder.send_signal(number)
            assert recorder.stdout.readline() == f"{number}\n"
    assert recorder.returncode == 0 and read_report(program, program.scratch / "run.lstrace")["complete"]


def test_a_process_that_outlives_the_first_is_named(program):
    (program.scratch / "job.sh").write_text("while [ -e job.sh ]; do read -r _ < /dev/null; sleep 0.1; done")
    result = record(program, "sh", "-c", "sh job.sh --token hidden > /dev/null 2>&1 &")
    (program.scratch / "job.sh").unlink()
    (notice,) = result.report["notices"]
    assert "`sh job.sh`" in notice and "outlived" in notice and "hidden" not in notice
    assert record(program, "sh", "-c", "sleep 0.05 & wait").report["notices"] == []


def test_processes_of_another_pid_namespace_are_recorded_but_never_taken_for_ours(program, native):
    contained = ["unshare", "--user", "--map-root-user", "--pid", "--fork"]
    if subprocess.run([*contained, "true"], check=False).returncode != 0:
        pytest.skip("this machine allows no namespaces")
    result = record(program, *contained, "sh", "-c", f"sleep 1; {native} long-run", cwd=native.parent)
    assert result.all("mismatched-free") and "PID namespace" in " ".join(result.report["notices"])
    assert (
        "descriptor-growth"
        in [entry["kind"] for entry in result.report["partly_measured"]] + result.report["not_measured"]
    )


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

    assert not list(program.scratch.glob("loaderscope-*")), "opening the trace takes over its logs"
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
    assert "have lost their stages and brief blocks" in " ".join(program.call("report", result.trace).stdout.split())


def start_python(program, code, *options):
    command = program.command("record", "-o", "run.lstrace", *options, "--", sys.executable, "-c", code)
    return subprocess.Popen(command, cwd=program.scratch, stdin=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def test_a_finding_is_printed_while_the_program_runs(program):
    code = (
        "import select, torch\n"
        "list(torch.utils.data.DataLoader([torch.tensor(float('nan' if i == 5 else i)) for i in range(16)], 4))\n"
        "exit(0 if select.select([0], [], [], 120)[0] else 9)"
    )
    with start_python(program, code) as recorder:
        assert any("[bad-sample]" in line for line in recorder.stderr)
        recorder.stdin.close()
        assert recorder.stderr.read().count("[bad-sample]") == 1 and recorder.wait() == 0


@pytest.mark.parametrize(("display", "option"), [(":99", ""), ("", " --web")])
def test_a_paused_program_is_said_to_be_waiting(program, monkeypatch, display, option):
    for name in ("WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("DISPLAY", display)
    code = "import loaderscope; list(loaderscope.watch([1, 2]))"
    with start_python(program, code, "--paused", "--timeout", 120) as recorder:
        line = recorder.stderr.readline()
        recorder.terminate()
        assert "is waiting at its first batch" in line and f"`loaderscope run.lstrace{option}`" in line


def test_the_programs_traceback_stays_in_view(program):
    code = (
        "import atexit, time\n"
        "atexit.register(time.sleep, 4)\n"
        "import torch\n"
        "class Rows(torch.utils.data.IterableDataset):\n"
        "    def __iter__(self): return (torch.tensor([float('nan' if i == 5 else i), i]) for i in range(40))\n"
        "for epoch in range(3):\n"
        "    for batch in torch.utils.data.DataLoader(Rows(), 4, num_workers=2):\n"
        "        if epoch == 2: raise ValueError('its own last words')"
    )
    result = record(program, sys.executable, "-c", code)
    assert len(result.kinds) >= 2 and "ValueError: its own last words" in result.done.stderr.splitlines()[-14:]
