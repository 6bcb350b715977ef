"""A training loop of 20 ms steps that notes in the file `stamps` when it got each batch. For `window_bench follow`."""

import struct
import time

import torch
from torch.utils.data import DataLoader

with open("stamps", "wb", buffering=0) as stamps:
    for _ in DataLoader(torch.zeros(1, 3, 64, 64).expand(12_000, -1, -1, -1), batch_size=16, num_workers=1):
        stamps.write(struct.pack("q", time.monotonic_ns()))
        time.sleep(0.02)
