"""The order of samples, against PyTorch's own samplers."""

import random
from pathlib import Path

import numpy as np
import pytest
import torch
from program import Program, write_rows
from torch.utils.data import BatchSampler, DistributedSampler, TensorDataset


@pytest.mark.parametrize("case", range(25))
def test_order_is_distributed_samplers(program: Program, tmp_path: Path, case: int) -> None:
    rng = random.Random(case)
    count, batch_size, world = rng.choice([1, 2, rng.randint(3, 200)]), rng.randint(1, 12), rng.randint(1, 5)
    rank, seed, shuffle, drop_last = rng.randrange(world), rng.randrange(2**40), rng.random() < 0.7, rng.random() < 0.4
    sampler: DistributedSampler[int] = DistributedSampler(TensorDataset(torch.zeros(count)), world, rank, shuffle, seed)
    expected: list[list[int]] = []
    for epoch in range(3):
        sampler.set_epoch(epoch)
        expected += BatchSampler(sampler, batch_size, drop_last)

    options = ["--batch-size", batch_size, "--workers", rng.randint(0, 3), "--epochs", 3, "--seed", seed]
    options += ["--rank", rank, "--world-size", world, *["--shuffle"] * shuffle, *["--drop-last"] * drop_last]
    result = program.json("run", write_rows(tmp_path / "rows.npy", count), "--list-batches", *options)
    assert result["order"] == expected
    assert (result["batches"], result["samples"]) == (len(expected), sum(map(len, expected)))


@pytest.mark.parametrize("device", ["cpu", "simulated"])
def test_batches_are_counted_through_epochs(program: Program, tmp_path: Path, device: str) -> None:
    rows = write_rows(tmp_path / "rows.npy", 10)
    options = ("--batch-size", 4, "--epochs", 2, "--shuffle", "--seed", 7, "--pin-memory", "--device", device)
    order = torch.randperm(10, generator=torch.Generator().manual_seed(8)).numpy()
    np.testing.assert_array_equal(program.batch(rows, *options, number=4)["data"], np.load(rows)[order[4:8]])
