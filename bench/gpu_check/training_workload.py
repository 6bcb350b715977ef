"""A small training loop on a GPU, with the faults that its arguments name: gpu-growth, pageable-transfer."""

import sys
import time

import torch
from torch.utils.data import DataLoader, TensorDataset


def main() -> None:
    faults = sys.argv[1:]
    images = torch.rand(1, 3, 224, 224).expand(32 * 80, -1, -1, -1)
    loader = DataLoader(TensorDataset(images), 32, num_workers=2, pin_memory="pageable-transfer" not in faults)
    model = torch.nn.Conv2d(3, 8, 3, stride=4).cuda()
    optimiser = torch.optim.SGD(model.parameters(), lr=0.01)
    kept = []
    for (batch,) in loader:
        on_gpu = batch.to("cuda", non_blocking=loader.pin_memory)
        optimiser.zero_grad()
        model(on_gpu).square().mean().backward()
        optimiser.step()
        if "gpu-growth" in faults:
            kept.append(on_gpu)
        time.sleep(0.005)


if __name__ == "__main__":
    main()
