"""Which line is slow, where a running job stands, and what other settings would gain."""

import os
import subprocess
import sys
import time

import pytest
from recorded import PROGRAMS, TORCHRUN, figures_of, line_of, record

SLOW = PROGRAMS / "slow_lines.py"


def hot_line(run, label):
    (line,) = (
        line for line in run.report["hot_lines"] if (line["file"], line["line"]) == (str(SLOW), line_of(SLOW, label))
    )
    return line


def cited_lines(finding):
    return [frame["line"] for frame in finding["frames"] if frame["role"].endswith("of the time")]


@pytest.mark.parametrize("workers", [0, 2])
def test_lines_have_their_share_of_elapsed_time_and_what_they_waited_for(program, workers):
    run = record(program, sys.executable, SLOW, "mixed", workers)
    sleep, counting = hot_line(run, "sleep"), hot_line(run, "counting")
    assert sleep["share"] > counting["share"] > 0.05
    assert sleep["split"]["io"] > 0.5
    assert counting["split"]["computing"] + counting["split"]["core"] > 0.9
    assert cited_lines(run.only("input-stall"))[0] == sleep["line"]
    assert f"{SLOW}:{sleep['line']}, in " in program.call("report", run.trace).stdout


@pytest.mark.parametrize(
    "version", ["", *(pytest.param(f"3.{minor}", marks=pytest.mark.heavy) for minor in range(9, 15))]
)
def test_each_pythons_stacks_are_read(program, version):
    folder = os.environ.get("LOADERSCOPE_PYTHONS_FOLDER")
    run = record(program, f"{folder}/python{version}/bin/python" if version else sys.executable, SLOW, "plain")
    assert hot_line(run, "plain sleep")["share"] > hot_line(run, "counting")["share"] > 0.03
    assert hot_line(run, "counting")["function"] == "count_for"


def test_waiting_for_the_interpreters_lock_is_told_from_sleeping(program):
    run = record(program, sys.executable, SLOW, "lock")
    assert hot_line(run, "gives up the lock")["split"]["interpreter_lock"] > 0.5


def test_a_straggler_names_its_line(program):
    finding = record(program, sys.executable, SLOW, "one-slow", 1).only("straggler")
    assert sorted(finding["samples"]) == [150, 290]
    assert cited_lines(finding) == [line_of(SLOW, "slow sample")]


LIBRARY = """
import time, torch
class Shards(torch.utils.data.IterableDataset):
    def __iter__(self):
        for index in range(400):
            time.sleep(0.6 * (index in (150, 290)))
            yield index
"""


@pytest.mark.parametrize(
    ("case", "cause"), [("collector", "garbage collector"), ("imports", "is imported"), ("stream", "opens a shard")]
)
def test_a_librarys_pause_is_not_blamed_on_a_sample(program, case, cause):
    (program.scratch / "site-packages").mkdir()
    (program.scratch / "site-packages/shards.py").write_text(LIBRARY)
    finding = record(program, sys.executable, SLOW, case).only("straggler")
    assert (finding["severity"], finding["samples"]) == ("note", [])
    assert cause in finding["message"]


def ask_where(program, launcher, markers):
    """Lets the job go on once it has answered, in JSON and in words."""
    trace, gate = program.scratch / "run.lstrace", program.scratch / "gate"
    os.mkfifo(gate)
    words = program.command("record", "-o", trace, "--", *launcher, SLOW, "stuck", 2)
    with subprocess.Popen(words, cwd=program.scratch, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as job:
        try:
            while not all((program.scratch / marker).exists() for marker in markers):
                assert job.poll() is None
                time.sleep(0.05)
            time.sleep(0.5)
            answers = program.json("where", trace)["threads"], program.call("where", trace).stdout
        finally:
            if job.poll() is None:
                gate.write_text("x" * len(markers))
    assert job.returncode == 0
    assert "no program is being recorded" in program.refusal("where", trace)
    return answers


def test_a_running_job_says_where_it_stands_and_then_goes_on(program):
    (loop, _, stuck), said = ask_where(program, [sys.executable], ["stuck"])
    assert line_of(SLOW, "loop") in [frame["line"] for frame in loop["frames"] if frame["is_user"]]
    assert (stuck["worker"], stuck["batch"], stuck["sample"], stuck["activity"]) == (1, 5, 21, "waiting for I/O")
    assert stuck["frames"][0]["line"] == line_of(SLOW, "stuck")
    assert "loading batch 5, sample 21, in Read" in said


def test_each_rank_and_each_of_its_workers_says_where_it_stands(program):
    threads, _ = ask_where(program, [*TORCHRUN, "--standalone", "--nproc-per-node=2"], ["stuck0", "stuck1"])
    assert [(one["rank"], one["worker"]) for one in threads] == [
        (rank, worker) for rank in (0, 1) for worker in (None, 0, 1)
    ]
    assert [one["sample"] for one in threads if one["worker"] == 1] == [21, 21]


def test_a_stall_gives_the_setting_that_ends_it(program):
    run = record(program, sys.executable, SLOW, "waiting")
    predicted = {workers: program.json("predict", run.trace, "--workers", workers) for workers in (0, 2, 32)}
    seconds = {workers: answer["seconds_per_batch"] for workers, answer in predicted.items()}
    assert seconds[0] == predicted[2]["recorded"]["seconds_per_batch"]
    assert seconds[0] > 1.5 * seconds[2] > 1.5 * seconds[32] > 1.5 * 0.005  # No batch is quicker than its step.
    assert predicted[32]["more_memory_bytes"] == pytest.approx(16 * predicted[2]["more_memory_bytes"], rel=0.001)
    assert any("saturates" in unknown for unknown in predicted[32]["unknowns"])

    finding, advised = run.only("input-stall"), predicted[2]["cheapest"]["workers"]
    assert 2 < advised < 32
    assert f"num_workers={advised}" in finding["fix"]
    assert figures_of(finding)["Workers needed"].startswith(f"{advised} workers")
    assert "--workers goes from" in program.refusal("predict", run.trace, "--workers", 5000)


def test_pinning_is_timed_and_a_gpu_is_named_as_a_limit(program, gpu):
    run = gpu.record_script(SLOW.name, "gpu")
    assert figures_of(run.only("input-stall"))["Pinning"].endswith("ms per batch")
    assert any("GPU" in unknown for unknown in program.json("predict", run.trace, "--workers", 4)["unknowns"])


def test_the_gpus_own_work_limits_what_workers_gain(program, gpu):
    run = gpu.record_script(SLOW.name, "slow-gpu", STAND_IN_BUSY_PERCENT="50")
    finding, answer = run.only("input-stall"), program.json("predict", run.trace, "--workers", 16)
    assert (finding["severity"], figures_of(finding)["GPU busy"]) == ("warning", "50%")
    assert answer["recorded"]["seconds_per_batch"] / answer["seconds_per_batch"] == pytest.approx(2, rel=0.1)
    assert answer["cheapest"]["workers"] <= 3


def test_waiting_while_the_gpu_works_is_no_loss(gpu):
    finding = gpu.record_script(SLOW.name, "slow-gpu", STAND_IN_BUSY_PERCENT="95").only("input-stall")
    assert finding["severity"] == "note"
    assert "no work for only 5%" in finding["message"] and finding["fix"].startswith("none is needed")


def test_a_loader_whose_work_was_not_seen_gets_no_prediction(program):
    run = record(program, sys.executable, SLOW, "plain")
    assert "record a PyTorch DataLoader" in program.refusal("predict", run.trace, "--workers", 2)
