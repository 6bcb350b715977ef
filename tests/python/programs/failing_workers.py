"""Loaders whose workers fail in several ways, one after another. Tests find a line by the [label] in its comment."""

import contextlib
import ctypes
import os
import signal
import sys
import threading
import time

import torch
from torch.utils.data import DataLoader

lock = threading.Lock()


class Rows:
    def __init__(self, count, load):
        self.count, self.load = count, load

    def __len__(self):
        return self.count

    def __getitem__(self, index):
        return self.load(index)


def is_due(index, chosen):
    """Lets the loop take the earlier batches first. PyTorch fails in other ways if their worker dies meanwhile."""
    if index == chosen:
        time.sleep(1.5)
    return index == chosen


def crash(index):
    return ctypes.string_at(0) if is_due(index, 13) else index  # [crash]


def be_killed(index):
    return os.kill(os.getpid(), signal.SIGKILL) if is_due(index, 21) else index


def give_up(index):
    return sys.exit("unreadable") if is_due(index, 9) else index  # [give-up]


def give_up_in_c(index):
    return ctypes.CDLL(None).exit(3) if is_due(index, 17) else index  # [give-up-in-c]


def block(index):
    return lock.acquire() if index == 30 else index  # [block]


def drain(rows, pause=0.0):
    with contextlib.suppress(RuntimeError):
        for _ in DataLoader(rows, batch_size=4, num_workers=1, collate_fn=list):
            time.sleep(pause)


def fail():
    drain(Rows(64, crash))
    drain(Rows(64, be_killed))
    for _ in DataLoader(Rows(64, int), batch_size=4, num_workers=2):
        break

    names = [f"frames/{number:040}.jpeg" for number in range(1_500_000)]
    drain(Rows(500, lambda index: sum(map(len, names[index * 3000 : (index + 1) * 3000]))), pause=0.04)

    lock.acquire()
    print("blocking", flush=True)
    drain(Rows(64, block))


def leave():
    kept = []
    rows = Rows(640, lambda _: kept.append(bytearray(100_000)))  # [leak]
    for _ in range(2):
        drain(rows)
    drain(Rows(64, give_up))
    drain(Rows(64, give_up_in_c))


def hoard():
    kept = []
    for batch in DataLoader(Rows(120, lambda _: torch.ones(1 << 18)), num_workers=1):  # [loop]
        kept.append(batch)
        time.sleep(0.04)


{"fail": fail, "leave": leave, "hoard": hoard}[sys.argv[1]]()
