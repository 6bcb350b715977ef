"""Faults whose fix is a library's own setting. `mended` applies it as the finding words it."""

import os
import sys
import time

import numpy as np
import torch
from torch.utils.data import DataLoader, Dataset, get_worker_info

MENDED = "mended" in sys.argv


class OneSlow(Dataset):
    def __len__(self):
        return 120

    def __getitem__(self, index):
        time.sleep(1 if index == 30 else 0)
        return index


def slow_sample():
    for _ in DataLoader(OneSlow(), num_workers=2, in_order=not MENDED):
        time.sleep(0.02)


class Augmented(Dataset):
    def __init__(self):
        os.environ["NO_ALBUMENTATIONS_UPDATE"] = "1"
        import albumentations

        self.steps = albumentations.Compose([albumentations.RandomCrop(8, 8)])

    def __len__(self):
        return 64

    def __getitem__(self, index):
        return self.steps(image=np.arange(1024, dtype="f").reshape(32, 32))["image"].copy()


def seed(worker):
    get_worker_info().dataset.steps.set_random_seed(torch.initial_seed() % 2**32)


def augmented():
    for _ in DataLoader(Augmented(), 4, num_workers=2, worker_init_fn=seed if MENDED else None):
        pass


def shuffled_shards():
    import webdataset

    with webdataset.ShardWriter("shard-%d.tar", maxcount=16, verbose=0) as shards:
        for index in range(64):
            shards.write({"__key__": str(index), "npy": np.full(8, index)})
    stream = webdataset.WebDataset("shard-{0..3}.tar", shardshuffle=False).shuffle(20, seed=None if MENDED else 1)
    loader = DataLoader(stream.decode().to_tuple("npy").batched(4), None)
    for _ in range(3):
        list(loader)


globals()[sys.argv[1]]()
