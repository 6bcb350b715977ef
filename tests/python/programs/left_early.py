"""The loop leaves while a worker is still loading ahead, and the program then removes the worker's files."""

import multiprocessing
import sys
import tempfile
import time
from pathlib import Path

from torch.utils.data import DataLoader

is_removed = multiprocessing.Event()
has_failed = multiprocessing.Event()


class Files:
    def __init__(self, folder):
        self.folder = Path(folder)
        (self.folder / "number").write_text("1")

    def __len__(self):
        return 8

    def __getitem__(self, index):
        if index > 0:
            is_removed.wait()
            has_failed.set()
        return int((self.folder / "number").read_text())


try:
    with tempfile.TemporaryDirectory() as folder:
        batches = iter(DataLoader(Files(folder), num_workers=1, multiprocessing_context="fork"))
        next(batches)
        if sys.argv[1] == "dies":
            raise ArithmeticError
finally:
    is_removed.set()
    has_failed.wait()
    time.sleep(0.2)
if sys.argv[1] == "goes-on":
    next(batches)
