"""Recording and checking under real launchers, on loopback."""

import json
import os
import socket
import sqlite3
import subprocess
import sys
import time

import numpy as np
import pytest
from program import write_pictures, write_rows
from recorded import PROGRAMS, TORCHRUN, figures_of, line_of

MPIRUN = [
    "mpirun",
    "--allow-run-as-root",
    "--oversubscribe",
    "--mca",
    "oob_tcp_if_include",
    "lo",
    "--host",
    "localhost",
]
LAUNCHERS = [
    pytest.param([*MPIRUN, "-np", "3"], id="mpirun", marks=pytest.mark.heavy),
    pytest.param([*TORCHRUN, "--standalone", "--nproc-per-node=3", "--no-python"], id="torchrun"),
]


def launch(words, folder, **environment):
    return subprocess.run(
        words, cwd=folder, env=os.environ | environment, capture_output=True, text=True, timeout=300, check=False
    )


def run_ranks(program, ranks, world):
    rows = write_rows(program.scratch / "rows.npy", 96)
    for rank in ranks:
        trace = program.scratch / f"run.rank{rank}.lstrace"
        program.json("run", rows, "--batch-size", 4, "--rank", rank, "--world-size", world, "-o", trace)
    return program.scratch / "run.lstrace"


class TestMerging:
    def test_ranks_share_one_ledger_in_the_order_of_their_clocks(self, program, tmp_path):
        run = run_ranks(program, [2, 0, 1], 3)
        report = program.json("report", *sorted(tmp_path.glob("*.lstrace")))
        assert (report["batches"], report["missing_ranks"], report["findings"]) == (24, [], [])
        assert program.json("report", run) == program.json("report", tmp_path) == report
        assert program.call("export", run, "--to", "sqlite", "-o", tmp_path / "all.db").returncode == 0
        tables = sqlite3.connect(tmp_path / "all.db")
        assert [sample for (sample,) in tables.execute("SELECT sample FROM samples ORDER BY 1")] == list(range(96))
        by_time = "SELECT rank FROM batches JOIN loaders ON loader = loaders.id ORDER BY delivered_ns"
        assert [rank for (rank,) in tables.execute(by_time)] == [2] * 8 + [0] * 8 + [1] * 8

    def test_a_fault_in_the_last_of_many_ranks_to_end_is_found(self, program, tmp_path):
        rows = write_rows(tmp_path / "rows.npy", 24 * 64)
        for rank in range(23):
            trace = tmp_path / f"run.rank{rank}.lstrace"
            share = ("--rank", rank, "--world-size", 24, "--shuffle", "--seed", 1 if rank == 22 else 0)
            program.json("run", rows, "--batch-size", 8, *share, "-o", trace)
        report = program.call("report", tmp_path / "run.lstrace", "--json")
        assert "duplicate-samples" in [finding["kind"] for finding in json.loads(report.stdout)["findings"]]

    def test_missing_ranks_are_named_and_are_no_missing_samples(self, program):
        run = run_ranks(program, [0, 4], 6)
        report = program.json("report", run)
        assert (report["missing_ranks"], report["findings"]) == ([1, 2, 3, 5], [])
        assert "ranks 1–3 and 5" in program.call("report", run).stdout

    def test_a_cut_trace_is_named_and_is_no_missing_samples(self, program, tmp_path):
        run = run_ranks(program, [0, 1], 2)
        os.truncate(tmp_path / "run.rank1.lstrace", 100)
        done = program.call("report", run)
        assert done.returncode == 0 and "run.rank1.lstrace" in done.stderr
        assert "No findings in the part of the trace that could be read" in done.stdout
        assert not program.json("report", run, "--fail-on", "error", status=1)["complete"]

    def test_a_damaged_trace_is_a_problem_among_others_too(self, program, tmp_path):
        run = run_ranks(program, [0, 1], 2)
        damaged = bytearray((tmp_path / "run.rank1.lstrace").read_bytes())
        damaged[60] ^= 1
        (tmp_path / "run.rank1.lstrace").write_bytes(damaged)
        assert "run.rank1.lstrace, byte 16" in program.json("report", run, status=1)["warning"]

    def test_traces_of_two_runs_are_refused(self, program, tmp_path):
        run = run_ranks(program, [0, 1], 2)
        (tmp_path / "run.again.lstrace").write_bytes((tmp_path / "run.rank1.lstrace").read_bytes())
        assert "holds rank 1, and so does" in program.refusal("report", run)

    def test_unrelated_runs_and_what_a_larger_run_left_are_refused(self, program, tmp_path):
        for name in "ab":
            program.call("record", "-o", tmp_path / f"{name}.lstrace", "--", "true")
        assert "neither has a rank or task" in program.refusal("report", tmp_path / "a.lstrace", tmp_path / "b.lstrace")
        run_ranks(program, range(4), 4)
        run = run_ranks(program, range(2), 2)
        assert f"({tmp_path}/run.rank2.lstrace, {tmp_path}/run.rank3.lstrace)" in program.refusal("report", run)

    def test_an_older_trace_does_not_hide_a_runs_parts_in_silence(self, program, tmp_path):
        run = tmp_path / "run.lstrace"
        program.json("run", write_rows(tmp_path / "rows.npy", 9), "-o", run)
        (tmp_path / "run.mended.lstrace").write_bytes(run.read_bytes())
        assert not program.call("report", run).stderr
        run_ranks(program, [0, 1], 2)
        assert "beside it: run.rank0.lstrace, run.rank1.lstrace" in program.call("report", run).stderr

    def test_only_a_step_of_srun_renames_the_trace(self, program, tmp_path):
        record = program.command("record", "-o", "run.lstrace", "--", "true")
        launch(record, tmp_path, SLURM_PROCID="0", SLURM_NTASKS="4")
        for task in "13":
            launch(record, tmp_path, SLURM_PROCID=task, SLURM_STEP_NUM_TASKS="4")
        parts = sorted(tmp_path.glob("run.*.lstrace"))
        assert [part.name for part in parts] == ["run.rank1.lstrace", "run.rank3.lstrace"]
        assert (tmp_path / "run.lstrace").exists()
        assert program.json("report", *parts)["notices"] == ["there is no trace of the launcher's tasks 0 and 2"]
        gap = {"kind": "crash", "share": 0.5, "why": "there is no trace of the launcher's tasks 0 and 2"}
        assert gap in program.json("report", *parts)["partly_measured"]

    def test_two_nodes_of_torchrun_show_a_fault_that_neither_does_alone(self, program, tmp_path):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        nodes = []
        for node in range(2):
            options = f"--nnodes=2 --node-rank {node} --master-addr=127.0.0.1 --master-port={port}".split()
            record = program.command("record", "-o", "run.lstrace", "--", *TORCHRUN, *options)
            words = [*record, PROGRAMS / "cluster.py", "--unsharded"]
            nodes.append(subprocess.Popen(words, cwd=tmp_path, env=os.environ | {"GLOO_SOCKET_IFNAME": "lo"}))
        assert [node.wait(300) for node in nodes] == [0, 0]
        alone = program.json("report", tmp_path / "run.node1.lstrace")
        assert (alone["missing_ranks"], alone["findings"]) == ([0], [])
        together = program.json("report", tmp_path / "run.lstrace", status=1)
        assert together["findings"][0]["kind"] == "duplicate-samples"

    @pytest.mark.heavy
    def test_under_mpirun_a_crash_names_its_rank(self, program, tmp_path):
        record = program.command(
            "record", "-o", "run.lstrace", "--", sys.executable, PROGRAMS / "cluster.py", "--crash"
        )
        launch([*MPIRUN, "--mca", "orte_abort_on_non_zero_status", "0", "-np", "3", *record], tmp_path)
        report = program.json("report", tmp_path / "run.lstrace", status=1)
        (crash,) = (finding for finding in report["findings"] if finding["severity"] != "note")
        assert (crash["kind"], figures_of(crash)["Seen on"], report["batches"]) == ("crash", "rank 1", 30)
        assert crash["frames"][0]["line"] == line_of("cluster.py", "abort")


class TestDistributedCheck:
    @pytest.fixture
    def shards(self, tmp_path):
        """With a NaN, a repeat of another shard's row, a cut shard and a missing one."""
        (tmp_path / "data").mkdir()
        rng = np.random.default_rng(0)
        for shard in (0, 1, 2, 3, 5, 6, 7):
            rows = rng.random((1500 * (1 + shard), 3), np.float32)
            rows[7] = np.nan if shard == 3 else 1 if shard in (1, 6) else rows[7]
            np.save(tmp_path / f"data/rows-{shard:05}-of-00008.npy", rows)
        os.truncate(tmp_path / "data/rows-00005-of-00008.npy", 50_000)
        return tmp_path / "data"

    @pytest.mark.parametrize("launcher", LAUNCHERS)
    def test_a_check_resumes_after_a_kill_and_equals_one_process(self, program, tmp_path, shards, launcher):
        alone = program.json("check", shards, status=1)
        assert [note["kind"] for note in alone["notes"]] == ["non-finite", "duplicates", "uneven-shards"]
        check = program.command("check", shards, "--distributed", "--json")
        killed = subprocess.Popen(check, cwd=tmp_path, stdout=subprocess.DEVNULL)
        while not any(path.suffix == "" for path in tmp_path.glob("loaderscope-check/shard-*")):
            assert killed.poll() is None
            time.sleep(0.002)
        killed.kill()
        killed.wait()
        done = launch([*launcher, *check], tmp_path)
        assert json.loads(done.stdout) == alone, done.stderr
        assert "Task 0 of 3" in done.stderr and " 0 had a result" not in done.stderr

    def test_the_first_task_does_what_others_leave_and_only_changed_shards_again(self, program, tmp_path, shards):
        check = program.command("check", shards, "--distributed", "--work", tmp_path / "work")
        second = launch(check, tmp_path, PMI_RANK="1", PMI_SIZE="3")
        assert (second.returncode, second.stdout) == (0, "") and "checked 2 of 7" in second.stderr
        first = launch(check, tmp_path, PMI_RANK="0", PMI_SIZE="3")
        assert (first.returncode, first.stdout) == (1, program.call("check", shards).stdout)
        assert "checked 5 of 7" in first.stderr
        write_rows(shards / "rows-00005-of-00008.npy", 9000)
        assert "checked 1 of 7" in launch(check, tmp_path).stderr
        assert "inside the dataset" in program.refusal("check", shards, "--distributed", "--work", shards / "work")

    def test_a_mended_picture_is_checked_again(self, program, tmp_path):
        broken, sound = write_pictures(tmp_path / "data", [(20, 20)] * 2)
        os.truncate(broken, 200)
        check = ("check", tmp_path / "data", "--distributed", "--work", tmp_path / "work")
        assert program.json(*check, status=1) == program.json(*check[:2], status=1)
        broken.write_bytes(sound.read_bytes())
        assert program.json(*check) == program.json(*check[:2])
