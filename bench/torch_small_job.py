"""Train a small network in steps of under a millisecond, and print the processor time of one after the first epochs."""

import argparse
import json
import time

import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

STEPS_PER_EPOCH = 400


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--epochs", type=int, required=True, help="to time, after two that are not")
    args = parser.parse_args()
    torch.set_num_threads(1)
    rows = TensorDataset(torch.rand(32 * STEPS_PER_EPOCH, 64), torch.arange(32 * STEPS_PER_EPOCH) % 10)
    model = nn.Sequential(nn.Linear(64, 128), nn.GELU(), nn.Linear(128, 128), nn.GELU(), nn.Linear(128, 10))
    optimizer, loss_of = torch.optim.Adam(model.parameters()), nn.CrossEntropyLoss()
    loader = DataLoader(rows, 32, shuffle=True)
    ends = []
    for _ in range(2 + args.epochs):
        for features, classes in loader:
            loss_of(model(features), classes).backward()
            optimizer.step()
            optimizer.zero_grad()
        ends.append(time.process_time())
    steps = args.epochs * STEPS_PER_EPOCH
    print(json.dumps({"steps": steps, "cpu_seconds_per_step": (ends[-1] - ends[1]) / steps}))


if __name__ == "__main__":
    main()
