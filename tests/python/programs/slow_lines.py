"""Loaders whose time goes to known lines. The `plain` case needs no other package."""

import gc
import importlib
import json
import os
import sys
import threading
import time
from pathlib import Path

import loaderscope


def count_for(seconds):
    until = time.thread_time() + seconds
    while time.thread_time() < until: pass  # fmt: skip  # noqa: E701  # [counting]


def plain():
    def batches():
        for number in range(60):
            time.sleep(0.02)  # [plain sleep]
            count_for(0.005)
            yield [number]

    for _ in loaderscope.watch(batches()):
        pass


class Rows:
    def __init__(self, case):
        self.case = case

    def __len__(self):
        return 400

    def __getitem__(self, index):
        if self.case == "mixed":
            time.sleep(0.004)  # [sleep]
            count_for(0.001)
        elif self.case == "waiting":
            time.sleep(0.005)  # [remote read]
        elif self.case == "remote":
            time.sleep(0.01)
        elif self.case == "one-slow" and index in (150, 290):
            time.sleep(0.6)  # [slow sample]
        elif self.case == "collector" and index in (150, 290):
            gc.collect()
        elif self.case == "imports" and index in (150, 290):
            Path(f"slow_{index}.py").write_text("import time; time.sleep(0.6)")
            importlib.invalidate_caches()
            importlib.import_module(f"slow_{index}")
        elif self.case == "stuck" and index == 21:
            Path("stuck" + os.environ.get("RANK", "")).touch()
            os.read(os.open("gate", os.O_RDWR), 1)  # [stuck]
        elif self.case == "lock":
            time.sleep(0.0001)  # [gives up the lock]
        return index


def spin():
    while True:
        pass


def load(case, workers="0"):
    from torch.utils.data import DataLoader

    if "RANK" in os.environ:
        import torch.distributed

        torch.distributed.init_process_group("gloo")
    sys.path.append(".")
    if case == "lock":
        threading.Thread(target=spin, daemon=True).start()
    many = []
    if case == "collector":
        gc.disable()
        many += ([] for _ in range(3_000_000))
        gc.enable()
        gc.collect()
    ends = []
    for _ in DataLoader(Rows(case), batch_size=4, num_workers=int(workers)):  # [loop]
        time.sleep(0.005)
        ends.append(time.perf_counter())
        if case == "collector":
            gc.collect(1)
    print(json.dumps({"seconds_per_batch": (ends[-1] - ends[11]) / (len(ends) - 12)}))


def stream():
    sys.path.append("site-packages")
    import shards
    import torch

    for _ in torch.utils.data.DataLoader(shards.Shards(), batch_size=4):
        time.sleep(0.005)


def feed_gpu():
    import torch

    frames = [torch.zeros(2 << 20)] * 200
    for batch in torch.utils.data.DataLoader(frames, batch_size=4, pin_memory=True):
        batch.cuda(non_blocking=True)
        time.sleep(0.002)


def feed_gpu_slowly():
    import torch

    for batch in torch.utils.data.DataLoader(Rows("remote"), batch_size=4, pin_memory=True):
        batch.cuda(non_blocking=True)
        time.sleep(0.002)


if __name__ == "__main__":
    {"plain": plain, "stream": stream, "gpu": feed_gpu, "slow-gpu": feed_gpu_slowly}.get(
        sys.argv[1], lambda: load(*sys.argv[1:])
    )()
