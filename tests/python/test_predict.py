"""`predict` against a plain model of PyTorch's allocator, and against the built-in loader's own runs."""

import numpy as np
import pytest
from torch_allocator import MIB, Allocator, dump, fragmented_run, random_run

CONFS = [
    "",
    "expandable_segments:True",
    "max_split_size_mb:32",
    "roundup_power2_divisions:4",
    "expandable_segments:True,max_split_size_mb:64,roundup_power2_divisions:2",
]


@pytest.mark.parametrize("conf", CONFS)
def test_a_run_under_other_settings_is_foretold(program, tmp_path, conf):
    for seed in range(4):
        recorded = dump(random_run(seed, empties=False).snapshot(), tmp_path / "run.pickle")
        truth = random_run(seed, empties=False, conf=conf)
        told = program.json("predict", recorded, "--alloc-conf", conf)
        assert (told["segment_allocs"], told["peak_reserved_bytes"]) == (truth.maps, truth.peak_reserved)
        assert not told["out_of_memory"]


@pytest.mark.parametrize("conf", CONFS)
def test_retries_failures_and_addresses_are_reproduced(program, tmp_path, conf):
    for seed in range(4):
        truth = random_run(seed, conf=conf, capacity=200 * MIB)
        told = program.json("predict", dump(truth.snapshot(), tmp_path / "run.pickle"), "--capacity", truth.capacity)
        (device,) = told["devices"]
        assert truth.failures > 0
        assert (told["segment_allocs"], told["peak_reserved_bytes"]) == (truth.maps, truth.peak_reserved)
        assert (told["retries"], told["out_of_memory"]) == (truth.retries, True)
        assert device["failure"] == device["recorded"]["failure"]
        assert device["recorded"]["segment_allocs"] == truth.maps
        assert device["placed_as_recorded"] == device["allocations"] == truth.allocations


def test_a_record_that_starts_mid_run_goes_on_from_its_layout(program, tmp_path):
    for seed in range(4):
        truth = random_run(seed, max_entries=400)
        (device,) = program.json("predict", dump(truth.snapshot(), tmp_path / "run.pickle"))["devices"]
        assert device["placed_as_recorded"] == device["allocations"] > 0
        assert device["segment_allocs"] == sum(event["action"] == "segment_alloc" for event in truth.trace)
        assert "mid-run" in device["caveats"][0]


def test_a_model_that_misses_says_so(program, tmp_path):
    snapshot = random_run(0, conf="roundup_power2_divisions:2").snapshot()
    del snapshot["allocator_settings"]
    assert "these figures are estimates" in program.call("predict", dump(snapshot, tmp_path / "a.pickle")).stdout


def test_a_private_pool_lends_nothing_and_is_never_released(program, tmp_path):
    allocator = Allocator()
    allocator.free(allocator.alloc(100 * MIB, pool=(0, 1)))
    allocator.alloc(100 * MIB, line=17)
    path = dump(allocator.snapshot(), tmp_path / "a.pickle")
    assert program.json("predict", path)["peak_reserved_bytes"] == 200 * MIB
    (device,) = program.json("predict", path, "--capacity", "150MiB")["devices"]
    assert device["failure"]["frame"]["line"] == 17


def test_settings_are_shown_side_by_side_in_the_capacity_that_a_failure_reveals(program, tmp_path):
    lines = program.call("predict", dump(fragmented_run().snapshot(), tmp_path / "a.pickle")).stdout.splitlines()
    assert "1.1 GiB" in lines[0]
    assert "asking for 300 MiB at train.py:40" in next(line for line in lines if "default settings" in line)
    assert "gets past the failure" in next(line for line in lines if "expandable_segments:True" in line)


def test_wrong_options_are_named(program, tmp_path):
    path = dump(random_run(0, steps=5).snapshot(), tmp_path / "a.pickle")
    assert "True or False" in program.refusal("predict", path, "--alloc-conf", "expandable_segments:true")
    assert '"max_split"' in program.refusal("predict", path, "--alloc-conf", "max_split:128")
    assert "--capacity" in program.refusal("predict", path, "--capacity", "lots")


def test_the_loaders_needs_are_what_it_takes(program, tmp_path):
    rows = tmp_path / "rows.npy"
    np.save(rows, np.zeros((36, 3 * MIB // 4), np.uint8))
    options = ("--batch-size", 4, "--workers", 2, "--prefetch", 3, "--pin-memory")
    needs = program.json("predict", rows, *options)
    assert needs["peak_reserved_bytes"] == 20 * MIB
    assert needs["pinned"]["peak_reserved_bytes"] == 7 * 4 * MIB
    assert program.json("predict", rows, *options, "--capacity", "19MiB")["out_of_memory"]

    program.json("run", rows, *options, "--device", "simulated", "-o", tmp_path / "run.lstrace")
    assert program.json("predict", tmp_path / "run.lstrace")["peak_reserved_bytes"] == 20 * MIB
    program.json("run", rows, "--device", "cpu", "-o", tmp_path / "run.lstrace")
    assert "no requests for GPU memory" in program.refusal("predict", tmp_path / "run.lstrace")
