"""Trains on a GPU, with the faults and habits that its arguments name."""

import json
import os
import sys
import time

import torch
from torch import nn
from torch.utils.checkpoint import checkpoint
from torch.utils.data import DataLoader, Dataset

chosen = set(sys.argv[1:])
STEPS, WIDTH = 64, 65536


class Rows(Dataset):
    def __len__(self):
        return STEPS * 8

    def __getitem__(self, index):
        return {"values": torch.full((WIDTH,), float(index)), "label": index % 10}


class Meter:
    def __init__(self):
        self.history = {"train": [], "other": []}  # [history]


def looking_ahead(batches):
    batches = iter(batches)
    current = next(batches)
    for following in batches:
        yield current
        current = following
    yield current


def main():
    model = nn.Sequential(nn.Linear(WIDTH, 16), nn.GELU(), nn.Linear(16, 10)).cuda()
    optimizer = torch.optim.AdamW(model.parameters())
    loader = DataLoader(Rows(), 8, num_workers=int("workers" in chosen), pin_memory="pinned" in chosen)
    meter, kept, total = Meter(), [], 0
    for step, batch in enumerate(looking_ahead(loader) if "looks-ahead" in chosen else loader):
        if "busy" in chosen and step > 3:
            os.environ["STAND_IN_BUSY"] = "1"
        values = batch["values"].to("cuda", non_blocking=True)  # [copies]
        labels = batch["label"].cuda()
        outputs = checkpoint(model, values, use_reentrant=False) if "checkpoints" in chosen else model(values)
        nn.functional.cross_entropy(outputs, labels).backward()  # [backward]
        if "accumulates" not in chosen or step % 8 == 7:
            optimizer.step()
            optimizer.zero_grad()
        if "keeps-graphs" in chosen:
            meter.history["train"].append(model(values.repeat(4, 1)).sum())  # [grows]
        if "sums-graphs" in chosen:
            total = total + model(values.repeat(4, 1)).sum()
        if "leaks-natively" in chosen:
            torch.cuda.caching_allocator_alloc(4 << 20)
            kept.append(outputs.detach().sum())
        if "pins-segments" in chosen:
            torch.empty(64 << 20, dtype=torch.uint8, device="cuda")
            kept.append(torch.empty(33 << 20, dtype=torch.uint8, device="cuda"))
        if "keeps-copies" in chosen:
            kept.append(values)
        if "keeps-batches" in chosen:
            kept.append(batch)
        if "pageable" not in chosen:
            time.sleep(0.01)


main()
print(json.dumps(torch.cuda.memory_stats()["allocation.all.allocated"]))
