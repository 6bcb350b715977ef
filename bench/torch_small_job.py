"""Train a small network in steps of about a millisecond, for an epoch after each line of input.

It answers each line with the processor time of a step.
"""

import json
import sys
import time

import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

STEPS_PER_EPOCH = 400


def main() -> None:
    torch.set_num_threads(1)
    rows = TensorDataset(torch.rand(32 * STEPS_PER_EPOCH, 64), torch.arange(32 * STEPS_PER_EPOCH) % 10)
    model = nn.Sequential(nn.Linear(64, 128), nn.GELU(), nn.Linear(128, 128), nn.GELU(), nn.Linear(128, 10))
    optimizer, loss_of = torch.optim.Adam(model.parameters()), nn.CrossEntropyLoss()
    loader = DataLoader(rows, 32, shuffle=True)
    for _ in sys.stdin:
        began = time.process_time()
        for features, classes in loader:
            loss_of(model(features), classes).backward()
            optimizer.step()
            optimizer.zero_grad()
        print(json.dumps({"own": (time.process_time() - began) / STEPS_PER_EPOCH}), flush=True)


if __name__ == "__main__":
    main()
