"""Run one of a few loaders under a step that sleeps, as for an accelerator, and print the seconds of a steady batch."""

import argparse
import io
import json
import time
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch.utils.data import DataLoader, Dataset

BATCHES, WARM_UP_BATCHES = 120, 24
JOBS = ("remote", "pictures", "python", "mixed", "steady")


class Samples(Dataset):
    def __init__(self, job: str) -> None:
        self.job = job
        chance = np.random.default_rng(1)
        self.waits = chance.lognormal(-5.5, 1.0, len(self))
        saved = io.BytesIO()
        Image.fromarray(chance.integers(0, 256, (48, 64, 3), np.uint8)).resize((640, 480)).save(saved, "JPEG")
        self.jpeg = saved.getvalue()
        self.line = json.dumps([{"word": f"w{number}", "score": number / 7} for number in range(3000)])

    def __len__(self) -> int:
        return 8 * BATCHES

    def __getitem__(self, index: int) -> Any:
        sample: dict[str, Any] = {"label": index}
        if self.job in ("remote", "mixed"):
            time.sleep(self.waits[index])
        if self.job in ("pictures", "mixed"):
            sample["picture"] = torch.from_numpy(np.array(Image.open(io.BytesIO(self.jpeg)).resize((224, 224))))
        if self.job in ("python", "mixed"):
            sample["scores"] = torch.tensor([len(entry["word"]) * entry["score"] for entry in json.loads(self.line)])
        if self.job == "steady":  # It computes for as long on a slow core as on a quick one.
            end = time.thread_time() + 0.003
            while time.thread_time() < end:
                sum(range(1000))
        return sample


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=JOBS)
    parser.add_argument("workers", type=int)
    args = parser.parse_args()
    torch.set_num_threads(1)
    ends = []
    for _ in DataLoader(Samples(args.job), 8, num_workers=args.workers):
        time.sleep(0.008)
        ends.append(time.perf_counter())
    print((ends[-1] - ends[WARM_UP_BATCHES - 1]) / (BATCHES - WARM_UP_BATCHES))


if __name__ == "__main__":
    main()
