"""Answers torch.cuda's calls from the plain model of the allocator, so that a program can be recorded with no GPU.

That runs the hook's and the recorder's own code on real PyTorch, but proves nothing about PyTorch's side on a GPU.
"""

import sys
import threading
import time
import traceback
import weakref
from types import SimpleNamespace

import torch
from torch.overrides import TorchFunctionMode
from torch_allocator import Allocator, OutOfMemory

UUID = "00000000-0000-0000-0000-000000000001"  # The second GPU of tests/device/fake_nvml.c.


class DeviceTensor:
    device = torch.device("cuda", 0)

    def __init__(self, gpu, size):
        stack = traceback.walk_stack(sys._getframe())
        frames = [{"filename": f.f_code.co_filename, "line": line, "name": f.f_code.co_name} for f, line in stack]
        try:
            block = gpu.alloc(size, frames=[frame for frame in frames if frame["filename"] != __file__])
        except OutOfMemory:
            for observer in gpu.observers:
                observer(0, size, gpu.capacity, 0)
            raise
        self.data_ptr, self.numel, self.element_size = lambda: block.address, lambda: size, lambda: 1
        weakref.finalize(self, gpu.free, block).atexit = False


class Copies(TorchFunctionMode):
    def __init__(self, gpu):
        super().__init__()
        self.gpu = gpu

    def __torch_function__(self, function, types, arguments=(), options=None):
        name = getattr(function, "__name__", "")
        if name == "is_pinned":
            return self.gpu.batches_are_pinned
        if name == "cuda" or (name == "to" and arguments[1:2] == ("cuda",)):
            copy = DeviceTensor(self.gpu, arguments[0].nbytes)
            time.sleep(0 if self.gpu.batches_are_pinned else 0.005)
            return copy
        return function(*arguments, **(options or {}))


class Gpu(Allocator):
    def __init__(self, batches_are_pinned=False, **options):
        super().__init__(max_entries=0, **options)
        self.batches_are_pinned = batches_are_pinned
        self.observers = []
        self.frees = 0
        self.lock = threading.RLock()

    def clock_us(self):
        return time.time_ns() // 1000

    def alloc(self, *arguments, **options):
        with self.lock:
            return super().alloc(*arguments, **options)

    def free(self, block):
        with self.lock:
            self.frees += 1
            super().free(block)

    def empty(self, size):
        return DeviceTensor(self, size)

    def record_history(self, enabled, stacks, max_entries):
        self.trace = type(self.trace)(maxlen=max_entries)

    def take_snapshot(self):
        with self.lock:
            snapshot = self.snapshot()
            self.record("snapshot", 0, 0, 0, [])
            return snapshot

    def start(self):
        """As the program's first use of CUDA does, runs the calls that were put off."""
        cuda = torch.cuda
        cuda.device_count = lambda: 1
        cuda.get_device_properties = lambda device: SimpleNamespace(uuid=UUID, total_memory=self.capacity)
        cuda.current_stream = lambda device: SimpleNamespace(synchronize=lambda: None, query=lambda: True)
        cuda.host_memory_stats = lambda: {"active_bytes.current": 1 << 20, "allocated_bytes.current": 4 << 20}
        cuda.memory_stats_as_nested_dict = lambda device: {
            "allocation": {"all": {"allocated": self.allocations, "freed": self.frees}},
            "segment": {"all": {"allocated": self.maps, "freed": 0}},
        }
        cuda.memory._record_memory_history = self.record_history
        cuda.memory._snapshot = self.take_snapshot
        torch._C._cuda_attach_out_of_memory_observer = self.observers.append
        for call, _ in cuda._queued_calls:
            if call.__module__.startswith("loaderscope_hook"):
                call()
        Copies(self).__enter__()
        return self
