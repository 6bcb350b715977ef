"""Uses tensors over freed memory in ways that a protected copy could spoil. The argument picks some."""

import ctypes
import os
import signal
import socket
import sys
import threading

import torch

BYTES = 1000
SYS_PWRITE = 18
libc = ctypes.CDLL(None)
libc.malloc.restype = libc.fopen.restype = ctypes.c_void_p


def dangling(size=BYTES):
    block = libc.malloc(size)
    tensor = torch.frombuffer((ctypes.c_char * size).from_address(block), dtype=torch.uint8)
    libc.free(ctypes.c_void_p(block))
    # This takes the same block again, so that an unrecorded run can write to it and survive.
    libc.malloc(size)
    return tensor


def system_calls():
    file = os.open("bytes", os.O_RDWR | os.O_CREAT)
    stream = ctypes.c_void_p(libc.fopen(b"bytes", b"r+"))
    libc.setbuf(stream, None)
    near, far = socket.socketpair()
    size, start = ctypes.c_size_t(BYTES), ctypes.c_long(0)
    calls = {
        "write": lambda data: os.write(file, data),  # [write]
        "pwrite": lambda data: os.pwrite(file, data, 0),
        "writev": lambda data: os.writev(file, [b"header", data]),
        "pwritev": lambda data: os.pwritev(file, [data], 0),
        "preadv": lambda data: os.preadv(file, [data], 0),
        "read": lambda data: open("bytes", "rb", buffering=0).readinto(data),  # noqa: SIM115
        "send": near.send,
        "recv": far.recv_into,
        "sendmsg": lambda data: near.sendmsg([data]),
        "recvmsg": lambda data: far.recvmsg_into([data])[0],
        "fwrite": lambda data: libc.fwrite(data, 1, size, stream),
        "fread": lambda data: libc.fseek(stream, start, 0) + libc.fread(data, 1, size, stream),
        "syscall": lambda data: libc.syscall(SYS_PWRITE, file, data, size, start),
    }
    for name, call in calls.items():
        tensor = dangling()
        data = (ctypes.c_char * BYTES).from_address(tensor.data_ptr())
        print(name, call(data))


def blocked_signals():
    def read():
        print("reads", len(dangling().tolist()), signal.SIGSEGV in signal.pthread_sigmask(signal.SIG_BLOCK, []))

    before = signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
    thread = threading.Thread(target=read)
    thread.start()
    thread.join()
    read()
    signal.pthread_sigmask(signal.SIG_SETMASK, before)
    read()


def too_many():
    kept = [dangling(64) for _ in range(4097)]
    kept.clear()
    signal.signal(signal.SIGSEGV, signal.SIG_IGN)
    print("reads", len(dangling().tolist()))


for scenario in sys.argv[1:]:
    globals()[scenario]()
