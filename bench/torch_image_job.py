"""Time the image job on PyTorch's DataLoader, written as its tutorials write it. Prints one JSON object. Linux only."""

import argparse
import json
import multiprocessing
import os
import sys
import time
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import torch
from torch.utils.data import DataLoader

WARM_UP_BATCHES = 9


def cpu_seconds(with_parent: bool) -> float:
    """User and system time of this process and its workers."""
    pids = [os.getpid(), *(worker.pid for worker in multiprocessing.active_children())]
    if with_parent:
        pids.append(os.getppid())
    stats = (Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split() for pid in pids)
    return sum(int(fields[11]) + int(fields[12]) for fields in stats) / os.sysconf("SC_CLK_TCK")


def wait_for_rest(with_parent: bool) -> None:
    """Until the workers have filled their queues and a recorder has caught up, so that no work is half counted."""
    before = -1.0
    while (now := cpu_seconds(with_parent)) - before > 0.025:
        before = now
        time.sleep(0.3)


def keep_to_core(number: int) -> None:
    cores = sorted(os.sched_getaffinity(0))
    os.sched_setaffinity(0, {cores[number % len(cores)]})


def pictures_in(folder: Path) -> Any:
    from torchvision import datasets, transforms

    steps = [
        transforms.Resize(256),
        transforms.CenterCrop(224),
        transforms.ToTensor(),
        transforms.Normalize((0.485, 0.456, 0.406), (0.229, 0.224, 0.225)),
    ]
    return datasets.ImageFolder(folder, transforms.Compose(steps))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?", help="without it, samples are numbers that take no work")
    parser.add_argument("--workers", type=int, required=True)
    parser.add_argument("--batch-size", type=int, required=True)
    parser.add_argument("--batches", type=int, required=True, help="batches to time, after the warm-up")
    parser.add_argument("--warm-up", type=int, default=WARM_UP_BATCHES, help="batches before those")
    parser.add_argument("--with-parent", action="store_true", help="count the parent process, a recorder, too")
    parser.add_argument("--at-rest", action="store_true", help="start and end with full queues; this spoils the rate")
    parser.add_argument("--on-cue", action="store_true", help="once warm, print a line and wait for the input to end")
    parser.add_argument("--pinned", action="store_true", help="keep each worker to a core of its own")
    parser.add_argument("--device", choices=("cpu", "cuda"), default="cpu", help="cuda pins and copies each batch")
    args = parser.parse_args()
    on_gpu = args.device == "cuda"

    dataset = pictures_in(args.folder) if args.folder else [(number, 0) for number in range(2000)]
    order = cycle(range(len(dataset)))
    if args.pinned and args.workers == 0:
        keep_to_core(0)
    loader = DataLoader(
        dataset,
        args.batch_size,
        sampler=order,
        num_workers=args.workers,
        pin_memory=on_gpu,
        worker_init_fn=keep_to_core if args.pinned else None,
    )
    batches = (images.cuda(non_blocking=True) if on_gpu else images for images, _ in loader)
    for _ in range(args.warm_up):
        next(batches)
    if args.at_rest:
        wait_for_rest(args.with_parent)
    if args.on_cue:
        print(flush=True)
        sys.stdin.read()
    cpu, wall = cpu_seconds(args.with_parent), time.perf_counter()
    samples = sum(len(images) for images in islice(batches, args.batches))
    if on_gpu:
        torch.cuda.synchronize()
    wall = time.perf_counter() - wall
    if args.at_rest:
        wait_for_rest(args.with_parent)
    cpu = cpu_seconds(args.with_parent) - cpu
    print(json.dumps({"cpu_seconds_per_sample": cpu / samples, "samples_per_second": samples / wall}))


if __name__ == "__main__":
    main()
