"""Each sample allocates and frees the same few blocks, which goes wrong only rarely, and long after the start."""

import ctypes

import torch
from torch.utils.data import DataLoader

libc = ctypes.CDLL(None)
libc.malloc.restype = ctypes.c_void_p
libc.free.argtypes = (ctypes.c_void_p,)


class Rows:
    def __len__(self):
        return 2400

    def __getitem__(self, index):
        for _ in range(30):
            bytearray(20_000)
        pixels = libc.malloc(1_000_000)  # [pixels]
        if index % 40 != 39:
            libc.free(pixels)

        values = libc.malloc(8000)  # [values]
        view = torch.frombuffer((ctypes.c_int * 2000).from_address(values), dtype=torch.int32)
        if index != 1001:
            del view
        libc.free(values)
        if index == 1001:
            view.sum()

        header = libc.malloc(5000)  # [header]
        libc.free(header)  # [freed]
        if index == 2399:
            libc.free(header)  # [again]
        return index


for _ in DataLoader(Rows(), batch_size=16):
    pass
