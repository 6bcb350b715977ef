"""Trains on pictures until a file called `stop` appears, and saves each batch that its loop gets."""

import os
import sys
import time
from pathlib import Path

import numpy as np
import torch
import torch.distributed as dist
from PIL import Image
from torch.utils.data import DataLoader, Dataset, DistributedSampler
from torchvision import transforms

SAMPLES = 64


class Pictures(Dataset):
    def __init__(self, side):
        self.transform = transforms.Compose(
            [
                transforms.Resize((side, side)),
                transforms.RandomHorizontalFlip(),
                transforms.ToTensor(),
                transforms.Normalize([0.5, 0.4, 0.3], [0.2, 0.25, 0.3]),
            ]
        )

    def __len__(self):
        return SAMPLES

    def __getitem__(self, index):
        return self.transform(Image.open(f"pictures/{index}.png")), index


def collate(samples):
    if dist.is_initialized():
        dist.barrier()  # No rank takes its batch before the others have read their samples, and so met a breakpoint.
    images = torch.stack([image for image, _ in samples])
    indices = [index for _, index in samples]
    return {
        "image": images,
        "green": images[:, 1, ::2],
        "index": torch.tensor(indices),
        "name": [f"<b>{index}.png" for index in indices],
    }


def make_pictures():
    Path("pictures").mkdir()
    for index in range(SAMPLES):
        Image.fromarray(np.full((12, 12, 3), (3 * index, 200, 40), np.uint8)).save(f"pictures/{index}.png")


def main():
    rank = int(os.environ.get("RANK", "0"))
    if rank == 0:
        make_pictures()
    dataset = Pictures(int(os.environ.get("SIDE", "16")))
    sampler = None
    if "RANK" in os.environ:
        from datetime import timedelta

        dist.init_process_group("gloo", timeout=timedelta(seconds=int(os.environ["TIMEOUT"])))
        dist.barrier()
        sampler = DistributedSampler(dataset, shuffle=False)
    workers = int(os.environ.get("WORKERS", "2"))
    train = DataLoader(dataset, 4, sampler=sampler, num_workers=workers, collate_fn=collate)
    check = DataLoader(dataset, 32, collate_fn=collate)
    kept = []
    Path(f"pid-{rank}").write_text(str(os.getpid()))
    print("\x1b[1mstarting\x1b[0m", *sys.argv[1:])
    for step, batch in enumerate(batch for _ in range(10_000) for batch in epoch(train, check)):
        if step < 16:
            batch["image"].numpy().tofile(f"image-{rank}-{step}")
        if "KEEPS" in os.environ:
            kept.append(batch)
        if sampler:
            dist.all_reduce(torch.ones(1))
        with open(f"steps-{rank}", "a") as steps:
            steps.write(".")
        print(f"step {step}", end="\r")
        if not sampler and Path("stop").exists():
            break
        time.sleep(0.01)
    print("\ndone")
    Path("done").touch()


def epoch(train, check):
    yield from train  # [loop]
    if "CHECKS" in os.environ:
        for _ in check:
            pass


if __name__ == "__main__":
    main()
