"""The Python hook and the rules about loaders, on real PyTorch."""

import contextlib
import os
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest
from program import Program
from recorded import PROGRAMS, figures_of, line_of, lines_by_role, record

# A busy machine can make any loader slow, so these are looked for only where a scenario is about them.
TIMING_KINDS = {"input-stall", "straggler", "worker-restart-cost"}


def record_once(folders, name):
    program = Program(Path(os.environ["LOADERSCOPE_PROGRAM"]).absolute(), folders.mktemp("recorded"))
    return record(program, sys.executable, PROGRAMS / name)


def run_bare(folder, name, *words):
    command = [sys.executable, PROGRAMS / name, *words]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stdout


@pytest.fixture(scope="module")
def loaders(tmp_path_factory):
    run = record_once(tmp_path_factory, "loaders.py")
    assert run.done.returncode == 0 and not run.report["notices"], run.done.stderr
    return run


@pytest.fixture(scope="module")
def ranks(tmp_path_factory):
    run = record_once(tmp_path_factory, "ranks.py")
    assert run.done.returncode == 3 and not run.report["notices"], run.done.stderr
    return run


def maker_of(finding):
    return next((frame["function"] for frame in finding["frames"] if frame["role"] == "Loader made"), None)


def found(run, scenario, kind):
    (finding,) = (finding for finding in run.all(kind) if maker_of(finding) == scenario)
    assert finding["severity"] != "note", finding["message"]
    return finding


def alarms(run):
    serious = (finding for finding in run.report["findings"] if finding["severity"] != "note")
    return {(maker_of(f), f["kind"]) for f in serious if maker_of(f) and f["kind"] not in TIMING_KINDS}


def test_each_fault_is_found_and_nothing_else(loaders):
    assert alarms(loaders) == {
        ("overlapping_batches", "duplicate-samples"),
        ("unsharded_dictionaries", "duplicate-samples"),
        ("unsharded_and_augmented", "duplicate-samples"),
        ("constant_seed_in_sampler", "same-order-every-epoch"),
        ("loader_remade_with_one_seed", "same-order-every-epoch"),
        ("swallowed_errors", "missing-samples"),
        ("stream_sharded_twice", "missing-samples"),
        ("tail_dropped_before_shuffling", "missing-samples"),
        ("generator_in_a_global", "repeated-randomness"),
        ("generator_deep_in_a_module", "repeated-randomness"),
        ("workers_seeded_by_number", "repeated-randomness"),
        ("generator_copied_by_forkserver", "repeated-randomness"),
        ("padded_with_the_batch_second", "padding-waste"),
        ("padded_into_a_dataclass", "padding-waste"),
        ("padded_by_the_dataset", "padding-waste"),
        ("nan_in_two_samples", "bad-sample"),
        ("nan_in_a_spawned_worker", "bad-sample"),
        ("unreadable_file_under_subsets", "bad-sample"),
        ("one_grey_picture", "bad-sample"),
        ("absent_key", "bad-sample"),
        ("failure_in_a_batched_read", "bad-sample"),
    }


@pytest.mark.parametrize(
    ("scenario", "kind", "samples"),
    [
        ("overlapping_batches", "duplicate-samples", list(range(8, 64, 8))),
        ("swallowed_errors", "missing-samples", [5, 17, 29, 41]),
        ("tail_dropped_before_shuffling", "missing-samples", list(range(80, 85))),
        ("nan_in_two_samples", "bad-sample", [9, 40]),
        ("nan_in_a_spawned_worker", "bad-sample", [11]),
        ("unreadable_file_under_subsets", "bad-sample", [77]),
        ("one_grey_picture", "bad-sample", [21]),
        ("failure_in_a_batched_read", "bad-sample", [13]),
        ("one_slow_sample", "straggler", [45]),
    ],
)
def test_findings_name_their_samples(loaders, scenario, kind, samples):
    assert found(loaders, scenario, kind)["samples"] == samples


def test_a_failure_names_its_line_file_key_or_shape(loaders):
    unreadable = found(loaders, "unreadable_file_under_subsets", "bad-sample")
    assert (unreadable["file"], lines_by_role(unreadable)["Failed"]) == ("77.txt", line_of("loaders.py", "parse"))
    assert found(loaders, "absent_key", "bad-sample")["title"] == 'Sample "eel" cannot be loaded'
    assert "sample[0] is float32 [1, 2, 2]" in found(loaders, "one_grey_picture", "bad-sample")["message"]


def test_repeated_randomness_names_the_generator_and_who_shares_it(loaders):
    for scenario, generator, sharers in [
        ("generator_in_a_global", "JITTER", "workers 0 and 1"),
        ("workers_seeded_by_number", "Python's random", "epochs 0 and 1"),
        ("generator_copied_by_forkserver", "dataset.noise", "workers 0 and 1"),
    ]:
        message = found(loaders, scenario, "repeated-randomness")["message"]
        assert f"{generator}, which goes through the same states in {sharers}." in message


def test_padding_is_measured_exactly(loaders):
    share = 1 - sum(200 if index % 4 == 0 else 5 + index % 3 for index in range(96)) / (96 * 200)
    in_dataclass = found(loaders, "padded_into_a_dataclass", "padding-waste")
    assert in_dataclass["title"] == f'{share:.0%} of "words" is padding'
    assert lines_by_role(in_dataclass)["Collated"] == line_of("loaders.py", "pad_lists")
    assert found(loaders, "padded_with_the_batch_second", "padding-waste")["title"].startswith(f"{share:.0%}")
    assert found(loaders, "padded_by_the_dataset", "padding-waste")["title"] == '90% of "ids" is padding'


def test_a_stall_names_the_slow_transform(loaders):
    stall = found(loaders, "slow_transform", "input-stall")
    assert "mostly waiting for I/O" in stall["message"]
    assert lines_by_role(stall)["Blur"] == line_of("loaders.py", "blur")


def test_restarts_are_found_per_epoch_and_per_step(loaders):
    assert figures_of(found(loaders, "slow_start_in_every_epoch", "worker-restart-cost"))["Start method"] == "fork"
    assert "next(iter(loader))" in found(loaders, "new_iterator_for_every_step", "worker-restart-cost")["fix"]
    assert "nan_in_a_spawned_worker" not in map(maker_of, loaders.all("worker-restart-cost"))


def test_batches_and_tracebacks_are_the_same_unrecorded(loaders, tmp_path):
    slow = ("slow", "spawn", "forkserver", "every_step")
    lines = [line for line in loaders.done.stdout.splitlines() if not any(word in line for word in slow)]
    assert run_bare(tmp_path, "loaders.py", *(line.split()[0] for line in lines)).splitlines() == lines


def test_each_fault_between_ranks_is_found_and_nothing_else(ranks):
    assert alarms(ranks) == {
        ("no_sampler_with_augmentation", "duplicate-samples"),
        ("sampler_seeded_by_rank", "duplicate-samples"),
        ("stream_sharded_by_worker_only", "duplicate-samples"),
        ("too_many_replicas", "missing-samples"),
        ("one_seed_on_every_rank", "repeated-randomness"),
        ("one_slow_rank", "uneven-ranks"),
        ("uneven_shards", "uneven-ranks"),
    }


def test_uneven_ranks_name_the_rank_and_the_step(ranks):
    assert found(ranks, "one_slow_rank", "uneven-ranks")["title"] == "Rank 1 keeps the others waiting"
    uneven = found(ranks, "uneven_shards", "uneven-ranks")
    assert figures_of(uneven)["Batches"] == "6 on rank 0, 5 on rank 1"
    assert lines_by_role(uneven)["Unmatched step"] == line_of("ranks.py", "uneven")


def test_what_was_found_outlasts_a_fault_in_the_hook_and_training_goes_on(program):
    run = record(program, sys.executable, PROGRAMS / "kept_batches.py")
    assert (run.done.returncode, float(run.done.stdout)) == (
        0,
        sum(range(1000)) + sum(range(500)) + 2 * sum(range(100)),
    )
    stopped = {gap["kind"] for gap in run.report["partly_measured"] if "a fault in Loaderscope" in gap["why"]}
    assert "bad-sample" in stopped and not {"input-stall", "missing-samples"} & stopped
    assert run.report["batches"] == 120
    retained = run.only("retained-batches")
    assert retained["severity"] == "warning"
    assert lines_by_role(retained)["Received"] == line_of("kept_batches.py", "received")


def test_each_transform_of_each_sample_is_timed(program):
    run = record(program, sys.executable, PROGRAMS / "timed_transforms.py")
    assert program.call("export", run.trace, "--to", "sqlite", "-o", program.scratch / "run.db").returncode == 0
    with contextlib.closing(sqlite3.connect(program.scratch / "run.db")) as tables:
        rows = tables.execute("SELECT sample, worker, stage, duration_ns FROM stages ORDER BY rowid").fetchall()
    stages = ["Read", "Größe", "doze", "Compose", "Identity", "Read", "Normalize", "Read"]
    assert [row[:3] for row in rows if row[0] is not None] == [(n, 0, stage) for n in range(100) for stage in stages]
    assert [row[2] for row in rows if row[0] is None] == ["Collate"] * 10
    assert min(duration_ns for *_, stage, duration_ns in rows if stage == "doze") >= 2_000_000


def test_what_a_signal_handler_raises_inside_the_hook_reaches_the_program(program):
    run = record(program, sys.executable, PROGRAMS / "interrupted.py")
    kinds = ["function", "partial", "object", "method", "replaced"]
    assert (run.done.stdout.split(), run.report["notices"]) == ([kind for kind in kinds for _ in range(2)], [])


def test_patched_methods_keep_their_signatures(program):
    source = """
import inspect, torch, torchvision
loader = torch.utils.data.DataLoader
for method in loader.__init__, loader([1]).__iter__, torch.optim.Optimizer.__init__, torchvision.transforms.Compose([]):
    print(inspect.getfullargspec(method).args, inspect.signature(method))
"""
    command = [sys.executable, "-c", source]
    assert record(program, *command).done.stdout == subprocess.check_output(command, text=True)


def test_the_programs_own_sitecustomize_runs_and_its_path_is_unchanged(program, tmp_path, monkeypatch):
    (tmp_path / "site").mkdir()
    (tmp_path / "site/sitecustomize.py").write_text("print('ours')\nmark = 7\n")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    command = [sys.executable, "-c", "import sitecustomize, sys; print(sitecustomize.mark, sys.path)"]
    assert record(program, *command).done.stdout == subprocess.check_output(command, text=True)


@pytest.mark.heavy
def test_healthy_training_with_other_libraries_is_unchanged_and_raises_no_alarm(program, tmp_path):
    run = record(program, sys.executable, PROGRAMS / "libraries.py")
    assert (run.done.returncode, run.kinds, run.report["notices"]) == (0, [], []), run.done.stderr
    assert run.report["batches"] > 140
    assert run.done.stdout == run_bare(tmp_path, "libraries.py")


@pytest.mark.parametrize(("ending", "severities"), [("dies", []), ("breaks", ["note"]), ("goes-on", ["error"])])
def test_a_prefetched_sample_is_blamed_only_if_the_loop_asks_for_more(program, ending, severities):
    run = record(program, sys.executable, PROGRAMS / "left_early.py", ending)
    assert [(found["severity"], found["samples"][0]) for found in run.all("bad-sample")] == [(s, 1) for s in severities]
