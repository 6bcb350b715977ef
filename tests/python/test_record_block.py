"""`with loaderscope.record(...)`, in a script and in a notebook."""

import os
import subprocess
import sys
import time

import pytest
from recorded import OF_TIMING, PROGRAMS, line_of, read_report


def package_of(program):
    return program.path.parents[1] / "libexec/loaderscope/python"


def run(program, case):
    command = [sys.executable, PROGRAMS / "blocks.py", case, package_of(program)]
    return subprocess.run(command, cwd=program.scratch, capture_output=True, text=True, timeout=300, check=False)


def report_of(program, name="run"):
    return read_report(program, program.scratch / f"{name}.lstrace")


def faults_in(report):
    return {finding["kind"] for finding in report["findings"] if finding["severity"] != "note"} - OF_TIMING


def test_each_block_has_its_own_batches_and_leaves_python_as_it_was(program):
    done = run(program, "twice")
    assert done.returncode == 0, done.stderr
    first, second = report_of(program, "first"), report_of(program, "second")
    assert (first["batches"], faults_in(first), first["complete"]) == (8, set(), True)
    assert (second["batches"], faults_in(second)) == (20, {"duplicate-samples"})
    assert f"blocks.py:{line_of('blocks.py', 'unsharded')}" in done.stderr
    assert {"leak", "crash", "double-free", "gpu-growth"} <= set(first["not_measured"])
    assert "cannot see allocations" in done.stderr and "fault in Loaderscope" not in done.stderr


def test_the_window_gives_no_figures_for_memory_that_was_not_seen(program):
    assert run(program, "slow").returncode == 0
    options = ("--workspace", "memory", "--view", "Memory use", "-o", "a.png")
    assert "no view called" in program.refusal("screenshot", program.scratch / "run.lstrace", *options)


def test_spawned_workers_are_recorded(program):
    done = run(program, "spawned")
    report = report_of(program)
    assert (done.returncode, report["batches"], faults_in(report)) == (0, 8, set()), done.stderr
    assert "missing-samples" not in {*report["not_measured"], *(gap["kind"] for gap in report["partly_measured"])}
    assert "leak" in report["not_measured"]


def test_the_slow_line_is_found(program):
    assert run(program, "slow").returncode == 0
    assert report_of(program)["hot_lines"][0]["line"] == line_of("blocks.py", "slow")


def test_an_exception_leaves_the_block_and_is_traced_to_its_batch(program):
    done = run(program, "failing")
    assert done.returncode == 1 and "shapes cannot be multiplied" in done.stderr.splitlines()[-1]
    assert "on batch 3" in done.stderr and "recording.py" not in done.stderr
    assert "An exception ended the block" in program.call("report", program.scratch / "run.lstrace").stdout


def test_what_began_before_the_block_runs_on_and_is_not_called_clean(program):
    done = run(program, "begun_early")
    assert done.returncode == 0, done.stderr
    report = report_of(program)
    assert report["batches"] == 0 and any("began before" in notice for notice in report["notices"])


def test_watch_works_inside_and_a_second_block_there_does_nothing(program):
    done = run(program, "watched")
    assert (done.returncode, report_of(program)["batches"]) == (0, 5), done.stderr
    assert "recorded already" in done.stderr and not (program.scratch / "inner.lstrace").exists()


def test_the_trace_is_saved_when_python_is_killed(program):
    assert run(program, "killed").returncode == -9
    deadline = time.monotonic() + 60
    while not report_of(program)["complete"]:
        assert time.monotonic() < deadline
        time.sleep(0.2)
    assert report_of(program)["batches"] == 8


def test_a_trace_that_cannot_be_written_is_an_error_before_the_block_runs(program):
    done = run(program, "nowhere")
    assert (done.returncode, done.stdout) == (1, "") and "no/such" in done.stderr.split("RuntimeError: ")[-1]


@pytest.mark.heavy
def test_a_notebook_shows_findings_under_the_cell_and_frames_name_cells(program, monkeypatch):
    import nbclient
    import nbformat

    monkeypatch.setenv("XDG_CACHE_HOME", str(program.scratch / "cache"))
    monkeypatch.setenv("PATH", f"{os.path.dirname(sys.executable)}:{os.environ['PATH']}")
    sources = [
        f"import sys, torch\nsys.path.append({str(package_of(program))!r})\nimport loaderscope",
        "class Rows(torch.utils.data.Dataset):\n"
        "    token = 'not-for-sharing'\n"
        "    def __len__(self): return 16\n"
        "    def __getitem__(self, index):\n"
        "        return torch.tensor(1 / (index - 9))\n",
        "with loaderscope.record('run.lstrace'):\n    list(torch.utils.data.DataLoader(Rows(), 4, num_workers=1))",
        "print(len(list(torch.utils.data.DataLoader(range(8), 4))))",
    ]
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source) for source in sources])
    nbclient.NotebookClient(notebook, timeout=300, allow_errors=True).execute(cwd=str(program.scratch))
    shown = "".join(output.get("text", "") for output in notebook.cells[2].outputs)
    assert "[bad-sample]" in shown and "at Cell In[2]:5" in shown and "1 / (index - 9)" in shown, shown
    assert notebook.cells[2].outputs[-1].ename == "ZeroDivisionError" and notebook.cells[3].outputs[0].text == "2\n"

    trace, drawn = program.scratch / "run.lstrace", program.scratch / "run.sqlite"
    assert program.call("export", trace, "--to", "sqlite", "-o", drawn).returncode == 0
    assert b"not-for-sharing" not in drawn.read_bytes()
    assert sources[1] in [file.read_text() for file in (program.scratch / "cache/loaderscope/cells").iterdir()]
