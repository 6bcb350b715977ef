"""Each sample wraps a new array in a tensor. The argument says whether it is copied, returned, or too long."""

import ctypes
import sys

import numpy
import torch
from torch.utils.data import DataLoader

libc = ctypes.CDLL(None)
libc.malloc.restype = ctypes.c_void_p


class Rows:
    def __len__(self):
        return 640

    def __getitem__(self, index):
        if sys.argv[1] == "overlong" and index == 600:
            memory = (ctypes.c_char * 200).from_address(libc.malloc(100))
            torch.frombuffer(memory, dtype=torch.uint8)  # [overlong]
        view = torch.from_numpy(numpy.zeros(2000))
        return view if sys.argv[1] == "returned" else view.clone()


for _ in DataLoader(Rows(), batch_size=16):
    pass
