"""Time the image job on PyTorch's DataLoader, written as its tutorials write it. Prints one JSON object. Linux only."""

import argparse
import json
import multiprocessing
import os
import time
from itertools import cycle, islice
from pathlib import Path

from torch.utils.data import DataLoader
from torchvision import datasets, transforms

WARM_UP_BATCHES = 9


def cpu_seconds() -> float:
    """User and system time of this process and its workers."""
    pids = [os.getpid(), *(worker.pid for worker in multiprocessing.active_children())]
    stats = (Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split() for pid in pids)
    return sum(int(fields[11]) + int(fields[12]) for fields in stats) / os.sysconf("SC_CLK_TCK")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--workers", type=int, required=True)
    parser.add_argument("--batch-size", type=int, required=True)
    parser.add_argument("--batches", type=int, required=True, help="batches to time, after the warm-up")
    args = parser.parse_args()

    steps = [
        transforms.Resize(256),
        transforms.CenterCrop(224),
        transforms.ToTensor(),
        transforms.Normalize((0.485, 0.456, 0.406), (0.229, 0.224, 0.225)),
    ]
    dataset = datasets.ImageFolder(args.folder, transforms.Compose(steps))
    batches = iter(DataLoader(dataset, args.batch_size, sampler=cycle(range(len(dataset))), num_workers=args.workers))
    for _ in range(WARM_UP_BATCHES):
        next(batches)
    cpu, wall = cpu_seconds(), time.perf_counter()
    samples = sum(len(images) for images, _ in islice(batches, args.batches))
    cpu, wall = cpu_seconds() - cpu, time.perf_counter() - wall
    print(json.dumps({"cpu_seconds_per_sample": cpu / samples, "samples_per_second": samples / wall}))


if __name__ == "__main__":
    main()
