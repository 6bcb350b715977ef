"""Keeps every batch of its workers, and then breaks the hook."""

import itertools
import sys

import torch
from torch.utils.data import DataLoader

loader = DataLoader(torch.arange(1000.0), batch_size=10, num_workers=1)
forever = itertools.cycle(loader)
total = sum(next(forever).sum().item() for _ in range(150))  # [received]

sys.modules["loaderscope.hook.batches.fields"].Fields.__init__ = None
for workers in (0, 1):
    total += sum(batch.sum().item() for batch in DataLoader(torch.arange(100.0), 10, num_workers=workers))
print(total)
