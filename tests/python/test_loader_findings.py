"""The findings of the built-in loader on real files, and their look-alikes."""

from pathlib import Path

import numpy as np
import pytest
from program import Program, write_ofrecord, write_rows

LENGTHS = [500 if index % 8 == 0 else 10 + index % 5 for index in range(240)]


def write_tokens(folder: Path, lengths: list[int]) -> Path:
    return write_ofrecord(folder, [{"tokens": [0] * length} for length in lengths])


def test_padding_waste_is_the_same_live_and_stored(program: Program, tmp_path: Path) -> None:
    trace = tmp_path / "run.lstrace"
    live = program.json("run", write_tokens(tmp_path / "data", LENGTHS), "--batch-size", 8, "-o", trace, status=1)
    assert live["findings"][0]["kind"] == "padding-waste"
    assert f"{1 - np.mean(LENGTHS) / 500:.0%}" in live["findings"][0]["title"]
    assert program.json("report", trace, status=1)["findings"] == live["findings"]


@pytest.mark.parametrize(("lengths", "collate"), [(sorted(LENGTHS), "auto"), (LENGTHS, "list"), ([500] * 240, "pad")])
def test_buckets_lists_and_real_zeros_are_no_waste(
    program: Program, tmp_path: Path, lengths: list[int], collate: str
) -> None:
    result = program.json("run", write_tokens(tmp_path / "data", lengths), "--batch-size", 8, "--collate", collate)
    assert "padding-waste" not in result["not_measured"]


def test_a_gpu_that_just_fits_is_no_finding(program: Program, tmp_path: Path) -> None:
    np.save(tmp_path / "wide.npy", np.zeros((12, 1 << 20), np.float32))
    options = ("--batch-size", 4, "--device", "simulated", "--gpu-capacity", "20MiB")
    assert "gpu-out-of-memory" not in program.json("run", tmp_path / "wide.npy", *options)["not_measured"]


def test_ranks_of_a_stream_take_whole_shards_and_miss_nothing(program: Program, tmp_path: Path) -> None:
    (data := tmp_path / "data").mkdir()
    for shard, rows in enumerate([9, 8, 3]):
        write_rows(data / f"rows-{shard}.npy", rows)
    options = ("--batch-size", 2, "--world-size", 2, "--list-batches", "--shuffle-buffer", 4)
    orders = [program.json("run", data, *options, "--rank", rank)["order"] for rank in range(2)]
    assert [sorted(np.concatenate(order)) for order in orders] == [list(range(17)), [17, 18, 19]]
    assert "only 3 shards" in program.refusal("run", data, "--stream", "--world-size", 4)
    assert "shuffle buffer is 0" in program.refusal("run", data, "--shuffle-buffer", 0)
