"""Long after a site has earned trust, a fault comes from one that differs only in a native or an outer Python call."""

import ctypes
import sys

from torch.utils.data import DataLoader

parser = ctypes.CDLL(sys.argv[1])
libc = ctypes.CDLL(None)
libc.malloc.restype = ctypes.c_void_p
libc.free.argtypes = (ctypes.c_void_p,)


class Rows:
    def __init__(self, rare=None, freed_twice=None):
        self.rare, self.freed_twice = rare, freed_twice

    def __len__(self):
        return 300

    def __getitem__(self, index):
        parser.parse(index == self.rare)
        block = libc.malloc(6000)
        for _ in range(2 if index == self.freed_twice else 1):
            libc.free(block)
        return index


def train(rows):
    for _ in DataLoader(rows, batch_size=10):
        pass


def validate(rows):
    for _ in DataLoader(rows, batch_size=10):
        pass


train(Rows(rare=299 if sys.argv[2] == "native" else None))
validate(Rows(freed_twice=5))
