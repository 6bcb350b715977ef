"""Train a ResNet-50 on a GPU, for a few steps after each line of input.

It answers each line with the processor time of a step: this process's, and its parent's. With an argument, it takes
that many steps without a pause instead.
"""

import json
import os
import sys
import time
from itertools import islice
from pathlib import Path

import torch
from torch.utils.data import DataLoader, TensorDataset
from torchvision.models import resnet50

SAMPLES = 1_000_000
WARM_UP_STEPS = 2  # They bring the program back into the processor's caches.
TIMED_STEPS = 5
KERNEL_SECONDS = 0.05  # A stand-in's kernels take no time.


def read_counters() -> dict[str, float]:
    fields = Path(f"/proc/{os.getppid()}/stat").read_text().rpartition(")")[2].split()
    return {
        "own": time.process_time(),
        "parent": (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK"),
        "allocations": torch.cuda.memory_stats()["allocation.all.allocated"],
    }


def main() -> None:
    pictures = TensorDataset(torch.rand(1, 3, 64, 64).expand(SAMPLES, -1, -1, -1), torch.randint(10, (SAMPLES,)))
    model = resnet50(num_classes=10).cuda()
    optimizer = torch.optim.AdamW(model.parameters())
    batches = iter(DataLoader(pictures, 32, shuffle=True, num_workers=1, pin_memory=True))

    def train(steps: int, kernel_seconds: float = KERNEL_SECONDS) -> None:
        for images, labels in islice(batches, steps):
            with torch.autocast("cuda", dtype=torch.bfloat16):
                outputs = model(images.cuda(non_blocking=True))
                loss = torch.nn.functional.cross_entropy(outputs, labels.cuda(non_blocking=True))
            loss.backward()
            optimizer.step()
            optimizer.zero_grad()
            time.sleep(kernel_seconds)

    if sys.argv[1:]:
        train(int(sys.argv[1]), 0)
        return
    for _ in sys.stdin:
        train(WARM_UP_STEPS)
        before = read_counters()
        train(TIMED_STEPS)
        each = {name: (value - before[name]) / TIMED_STEPS for name, value in read_counters().items()}
        print(json.dumps(each), flush=True)


if __name__ == "__main__":
    main()
