"""One rank of a distributed run. `--unsharded` makes every rank read the same samples, and `--crash` ends rank 1."""

import os
import sys

import torch
import torch.distributed as dist
from torch.utils.data import DataLoader, DistributedSampler

if "MASTER_ADDR" in os.environ:
    dist.init_process_group("gloo")
    rank, size = dist.get_rank(), dist.get_world_size()
else:
    rank, size = int(os.environ["OMPI_COMM_WORLD_RANK"]), int(os.environ["OMPI_COMM_WORLD_SIZE"])
rows = list(range(240))
sampler = DistributedSampler(rows, size, rank, seed=rank if "--unsharded" in sys.argv else 0)
for _ in DataLoader(rows, 8, sampler=sampler):
    if dist.is_initialized():
        dist.all_reduce(torch.ones(1))
if "--crash" in sys.argv and rank == 1:
    os.abort()  # [abort]
if dist.is_initialized():
    dist.destroy_process_group()  # Otherwise its threads may abort the process as Python exits.
