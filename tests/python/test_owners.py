"""Holds the account of a recorded program's memory against what the program knows of itself."""

import json
import os
import re
import sys

import pytest
from recorded import PROGRAMS, figures_of, line_of, lines_by_role, record
from stand_in_gpu import MIB, on_both_releases, printed_by

OWNERS = PROGRAMS / "owners.py"


def account_of(program, run, batch=12):
    return program.json("show", run.trace, "--batch", batch)["memory"]


def bytes_of(place, role, name=""):
    return sum(owner["bytes"] for owner in place["owners"] if owner["role"] == role and name in owner["name"])


def counted_batch(memory):
    """A slower machine affords fewer censuses, so its last one is earlier."""
    return int(re.search(r"batch (\d+)", memory["note"])[1])


def record_case(program, *case, python=sys.executable, **how):
    run = record(program, python, OWNERS, *case, **how)
    assert run.done.returncode == 0, run.done.stderr
    assert "fault in Loaderscope" not in run.done.stderr
    return run, printed_by(run)


def check_total(memory, truth):
    assert sum(owner["bytes"] for owner in memory["owners"]) == memory["total_bytes"]
    # Libraries' pages are shared with whatever else runs meanwhile, so that share is not compared.
    assert memory["total_bytes"] - bytes_of(memory, "libraries") < truth["total"]
    assert bytes_of(memory, "unknown") < 0.05 * memory["total_bytes"]


def test_a_model_and_its_dataset_have_their_names_and_shared_storage_counts_once(program):
    run, truth = record_case(program, "model")
    memory = account_of(program, run)
    check_total(memory, truth)
    assert [place["name"] for place in memory["processes"]][:2] == ["Main process", "2 workers"]
    assert bytes_of(memory, "dataset", "train_set.") == pytest.approx(64 * MIB, rel=0.01)
    assert bytes_of(memory, "parameters", "model") == pytest.approx(truth["parameters"], rel=0.01)
    assert bytes_of(memory, "parameters", "model.blocks.3") == pytest.approx(truth["block"], rel=0.01)
    assert bytes_of(memory, "gradients", "model") == pytest.approx(truth["parameters"], rel=0.01)
    assert bytes_of(memory, "optimizer", "optimizer.state") == pytest.approx(truth["optimizer"], rel=0.01)
    assert "optimizer.state" in program.call("show", run.trace, "--batch", 12).stdout

    page = program.scratch / "report.html"
    program.call("report", run.trace, "--html", page)
    assert "<td>optimizer.state</td>" in page.read_text()
    compared = {entry["name"]: entry for entry in program.json("compare", run.trace, run.trace)["owners"]}
    assert compared["optimizer (optimizer)"]["after"] == pytest.approx(truth["optimizer"], rel=0.01)


@pytest.mark.parametrize(
    ("case", "role", "parts"),
    [
        ("containers", "dataset", {name: f".{name}" for name in ("annotations", "by_name", "pieces", "blob")}),
        ("pictures", "dataset", {"pictures": ".pictures"}),
        ("mapped", "files", {"table": ".table"}),
        ("arrow", "dataset", {name: f".table['{name}']" for name in ("text", "score")}),
        pytest.param(
            "frame",
            "dataset",
            {name: f".frame['{name}']" for name in ("price", "notes", "text")},
            marks=pytest.mark.heavy,
        ),
    ],
)
def test_what_a_dataset_holds_is_named_and_measured(program, case, role, parts):
    run, truth = record_case(program, case)
    memory = account_of(program, run)
    check_total(memory, truth)
    for key, name in parts.items():
        # Python rounds each small object up to 16 bytes, which tracemalloc does not count.
        assert 0.97 * truth[key] <= bytes_of(memory, role, name) <= 1.13 * truth[key], key


def test_the_census_runs_no_code_of_the_programs_and_keeps_nothing_alive(program):
    run, seen = record_case(program, "untouched")
    assert seen == {"calls": [], "alive": [False] * 3, "collects": False}
    assert bytes_of(account_of(program, run), "variables", "watched") == pytest.approx(36 * MIB, rel=0.01)


def test_pages_that_workers_copy_go_to_their_container(program):
    run, _ = record_case(program, "copied")
    finding = run.only("copy-on-write-growth")
    assert figures_of(finding)["Largest container"] == "train_set.annotations"
    copies = "train_set.annotations, copied by workers"
    early, late = (account_of(program, run, batch) for batch in (1, 100))
    assert bytes_of(early, "dataset", copies) < 20 * MIB
    assert bytes_of(late, "dataset", copies) > counted_batch(late) * MIB > 10 * MIB


@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_a_cache_that_fills_in_the_workers_has_the_datasets_name(program, start):
    run, _ = record_case(program, "cached", start)
    assert "kept by train_set.cache" in run.only("leak")["title"]
    memory = account_of(program, run, 100)
    assert bytes_of(memory, "dataset", "train_set.cache") > 0.9 * counted_batch(memory) * 4 * MIB > 32 * MIB
    assert bytes_of(memory, "unknown") < 0.1 * memory["total_bytes"]


@pytest.mark.parametrize(("case", "holder"), [("leak", "history"), ("small_leak", "log")])
def test_a_leak_names_its_holder_once_and_says_when_the_limit_is_reached(program, case, holder):
    finding = record_case(program, case)[0].only("leak")
    assert finding["title"].endswith(f"kept by {holder}")
    assert lines_by_role(finding)["Kept in"] == line_of("owners.py", holder)
    assert any(label.startswith("Until ") for label in figures_of(finding))


@on_both_releases
def test_a_gpus_account_agrees_with_pytorch(program, gpu):
    run = gpu.record_script("owners.py", "model", "cuda", STAND_IN_CONTEXT_MIB="300")
    truth, (device,) = printed_by(run), account_of(program, run)["gpus"]
    assert sum(owner["bytes"] for owner in device["owners"]) == device["total_bytes"]
    assert bytes_of(device, "parameters", "model.") == pytest.approx(truth["parameters"], rel=0.01)
    assert bytes_of(device, "gradients", "model.") == pytest.approx(truth["parameters"], rel=0.01)
    assert bytes_of(device, "gradients", "model.blocks.3") == pytest.approx(truth["block"], rel=0.01)
    assert bytes_of(device, "optimizer", "optimizer.state") == pytest.approx(truth["optimizer"], rel=0.01)
    assert bytes_of(device, "libraries", "outside the allocator") == pytest.approx(300 * MIB, rel=0.1)
    assert bytes_of(device, "unknown") < 0.01 * device["total_bytes"]
    assert bytes_of(account_of(program, run), "libraries", "CUDA's, on the host") == pytest.approx(30 * MIB, rel=0.1)


def test_an_allocator_that_grows_does_not_change_what_lies_outside_it(program, gpu):
    run = gpu.record_script("owners.py", "growing", STAND_IN_CONTEXT_MIB="300", STAND_IN_CAPACITY_MIB="16000")
    for batch in (200, 300, 400):
        (device,) = account_of(program, run, batch)["gpus"]
        assert bytes_of(device, "libraries", "outside the allocator") == 300 * MIB


def test_a_trainers_optimizer_keeps_one_name(program, gpu):
    run = gpu.record_script("owners.py", "trainer")
    accounts = [account_of(program, run, batch)["gpus"][0] for batch in (1, 2, 8)]
    names = [{owner["name"] for owner in one["owners"] if owner["role"] == "optimizer"} for one in accounts]
    assert len(names[0]) == 1 and names[0] == names[1] == names[2]


@pytest.mark.parametrize("gpu", ["new"], indirect=True)
def test_running_out_on_a_gpu_says_what_filled_it_and_which_module_saved_that(program, gpu):
    run = gpu.record_script("owners.py", "too_wide", status=1, STAND_IN_CAPACITY_MIB="500")
    finding = run.only("gpu-out-of-memory")
    assert "is activations" in finding["message"]
    assert figures_of(finding)["model"] == "128 MiB"
    page = program.scratch / "report.html"
    program.call("report", run.trace, "--html", page)
    assert "saved by model" in page.read_text()


@pytest.mark.heavy
@pytest.mark.parametrize("version", ["3.9", "3.10", "3.12", "3.13", "3.14"])
def test_each_pythons_objects_are_measured(program, version):
    python = os.path.join(os.environ["LOADERSCOPE_PYTHONS_FOLDER"], f"python{version}/bin/python")
    run = record(program, python, PROGRAMS / "plain_objects.py")
    truth, memory = json.loads(run.done.stdout), account_of(program, run, 2)
    for name, size in truth.items():
        assert 0.95 * size <= bytes_of(memory, "variables", name) <= 1.2 * size, name
