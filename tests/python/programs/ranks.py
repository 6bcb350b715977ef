"""Loaders on two ranks, one to a function. The ranks are forked, which saves importing PyTorch twice more."""

import contextlib
import datetime
import os
import time

import torch
import torch.distributed as dist
from loaders import Rows, Stream
from torch.distributed.algorithms import Join, Joinable, JoinHook
from torch.utils.data import DataLoader, DistributedSampler, Subset, TensorDataset, WeightedRandomSampler


def train(loader, epochs=1, step=0.0):
    for epoch in range(epochs):
        if hasattr(loader.sampler, "set_epoch"):
            loader.sampler.set_epoch(epoch)
        for _ in loader:
            dist.all_reduce(torch.ones(1))
            time.sleep(step)


def no_sampler_with_augmentation(rank):
    torch.manual_seed(rank)
    train(DataLoader(Rows(48, lambda n: torch.rand(1)), 8, shuffle=True))


def sampler_seeded_by_rank(rank):
    train(DataLoader(Rows(96), 8, sampler=DistributedSampler(range(96), seed=rank)))


def stream_sharded_by_worker_only(rank):
    train(DataLoader(Stream(96), 8, num_workers=2))


def too_many_replicas(rank):
    train(DataLoader(Rows(96), 8, sampler=DistributedSampler(range(96), num_replicas=4, rank=rank)))


def one_seed_on_every_rank(rank):
    torch.manual_seed(0)
    train(DataLoader(Rows(48, lambda n: torch.rand(1)), 8, sampler=DistributedSampler(range(48))))


def one_slow_rank(rank):
    rows = Rows(56, lambda n: time.sleep(0.04 * rank) or n)
    train(DataLoader(rows, 1, sampler=DistributedSampler(rows)), step=0.002)


def healthy_own_shards(rank):
    train(DataLoader(TensorDataset(torch.arange(96.0)[rank::2]), 8, shuffle=True), 2)
    train(DataLoader(Subset(Rows(96), range(rank, 96, 2)), 8, shuffle=True), 2)
    train(DataLoader(Rows(48, lambda n: n + 1000 * dist.get_rank()), 8, shuffle=True), 2)


def healthy_sharing(rank):
    torch.manual_seed(rank)
    train(DataLoader(Rows(48), 8, sampler=WeightedRandomSampler([1] * 48, 48)))
    train(DataLoader(Rows(48), 8, sampler=DistributedSampler(range(48), num_replicas=1, rank=0)), 2)


def healthy_look_on_one_rank(rank):
    loader = DataLoader(Rows(95), 8, sampler=DistributedSampler(range(95)))
    if rank == 0:
        next(iter(loader))
    train(loader, 3)


def healthy_uneven_evaluation(rank):
    with torch.no_grad():
        list(DataLoader(Subset(Rows(96), range(0, 40) if rank else range(40, 96)), 8))


class Steps(Joinable):
    join_device = torch.device("cpu")
    join_process_group = property(lambda self: dist.group.WORLD)

    def __init__(self):
        super().__init__()

    def join_hook(self, **options):
        return JoinHook()


def healthy_join(rank):
    with Join([steps := Steps()]):
        for _ in DataLoader(Subset(Rows(96), range(0, 40) if rank else range(40, 96)), 8, shuffle=True):
            Join.notify_join_context(steps).wait()


def uneven_shards(rank):
    for _ in DataLoader(Subset(Rows(96), range(0, 40) if rank else range(40, 96)), 8, shuffle=True):  # [uneven]
        dist.all_reduce(torch.ones(1))


def run(rank):
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    store = dist.FileStore("store", 2)
    dist.init_process_group("gloo", store=store, rank=rank, world_size=2, timeout=datetime.timedelta(minutes=5))
    for scenario in (
        no_sampler_with_augmentation,
        sampler_seeded_by_rank,
        stream_sharded_by_worker_only,
        too_many_replicas,
        one_seed_on_every_rank,
        one_slow_rank,
        healthy_own_shards,
        healthy_sharing,
        healthy_look_on_one_rank,
        healthy_uneven_evaluation,
        healthy_join,
    ):
        scenario(rank)
        dist.barrier()
    with contextlib.suppress(RuntimeError):  # The other rank has gone.
        uneven_shards(rank)
        return
    raise SystemExit(3)


if __name__ == "__main__":
    ranks = [torch.multiprocessing.get_context("fork").Process(target=run, args=(rank,)) for rank in range(2)]
    for process in ranks:
        process.start()
    for process in ranks:
        process.join()
    raise SystemExit(ranks[0].exitcode)
