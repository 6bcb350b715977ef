"""Puts requests to PyTorch's CUDA allocator. The argument names the function to run, which prints JSON."""

import contextlib
import ctypes
import json
import os
import random
import signal
import sys
import threading

import torch

MIB = 1 << 20


def take(size, device="cuda"):
    return torch.empty(size, dtype=torch.uint8, device=device)  # [take]


def keep_own_history():
    torch.cuda.memory._record_memory_history(stacks="python", max_entries=1_000_000)


def own_history():
    events = torch.cuda.memory._snapshot()["device_traces"][0]
    stats = torch.cuda.memory_stats()
    return {
        "allocations": [[one["addr"], one["size"], one["stream"]] for one in events if one["action"] == "alloc"],
        "failures": stats["num_ooms"],
        "retries": stats["num_alloc_retries"],
        "reserved": stats["reserved_bytes.all.current"],
        "peak_reserved": stats["reserved_bytes.all.peak"],
    }


def at_random():
    """On two streams, with failures, emptyings, blocks that wait for a stream, and snapshots of its own."""
    keep_own_history()
    rng = random.Random(int(sys.argv[2]))
    streams = [torch.cuda.default_stream(), torch.cuda.Stream()]
    live = []
    for _ in range(1500):
        choice = rng.random()
        if choice < 0.01:
            torch.cuda.empty_cache()
        elif choice < 0.013:
            torch.cuda.memory._snapshot()
        elif choice < 0.05 and live:
            rng.choice(live).record_stream(rng.choice(streams))
        elif choice < 0.5 and live:
            del live[rng.randrange(len(live))]
        else:
            size = rng.randint(0, rng.choice([600, 2 * MIB, 30 * MIB, 90 * MIB]))
            with torch.cuda.stream(rng.choice(streams)), contextlib.suppress(torch.cuda.OutOfMemoryError):
                live.append(take(size))
    globals()["live"] = live
    return own_history()


def at_random_on_a_full_gpu():
    """Another library has left 500 MiB, so that the refusals are the driver's own."""
    take(1).fill_(1)
    torch.cuda.empty_cache()
    runtime = ctypes.CDLL(f"libcudart.so.{torch.version.cuda.split('.')[0]}")
    size = ctypes.c_size_t(torch.cuda.mem_get_info()[0] - 500 * MIB)
    assert runtime.cudaMalloc(ctypes.byref(ctypes.c_void_p()), size) == 0
    return at_random()


def equal_gaps():
    """Which of the equal free blocks is taken decides which segments can be given back."""
    keep_own_history()
    for _ in range(3):
        blocks = [take(4 * MIB) for _ in range(20)]
        del blocks[2::5]
        blocks.append(take(4 * MIB))
        del blocks[:4]
        large = take(18 * MIB)
        del blocks, large
    return own_history()


def emptied_twice():
    keep_own_history()
    kept, _ = take(400 * MIB), take(100 * MIB).numel()
    torch.cuda.empty_cache()
    del kept
    torch.cuda.empty_cache()
    take(450 * MIB)
    return own_history()


def collects_garbage():
    keep_own_history()
    torch.cuda.set_per_process_memory_fraction(0.5)
    for size in range(100, 400, 20):
        take(size * MIB)
    return own_history()


def cache_turned_off():
    kept = [take(1)]
    torch.cuda.memory.caching_allocator_enable(False)
    kept.append(take(300 * MIB))
    return 0


def private_pool():
    keep_own_history()
    take(1)
    pool = torch.cuda.MemPool()
    with torch.cuda.use_mem_pool(pool):
        take(100 * MIB)
    torch.cuda.empty_cache()
    kept = take(60 * MIB)
    del pool
    torch.cuda.empty_cache()
    take(70 * MIB)
    del kept
    return own_history()


def killed_after_failure():
    weights = take(80 * MIB)
    try:
        torch.empty(40 * MIB, dtype=torch.uint8, device="cuda")  # [fails]
    finally:
        os.kill(os.getpid(), signal.SIGKILL)
    return weights


def uneven():
    replicas = [take(30 * MIB, f"cuda:{index}") for index in range(3)]
    gathered = [take(30 * MIB, "cuda:1") for _ in replicas]
    return gathered


def unchanged():
    """What recording could disturb."""
    facts = {"started_early": torch.cuda.is_initialized(), "to": type(torch.Tensor.to).__name__}
    facts["threads"] = [thread.name for thread in threading.enumerate()]
    model = torch.nn.Linear(64, 64).cuda()
    torch.optim.AdamW(model.parameters())
    facts["history"] = len(torch.cuda.memory._snapshot()["device_traces"][0])
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CPU], profile_memory=True) as profile:
        kept = take(4096)
    facts["profiled_bytes"] = sum(
        event.nbytes() for event in profile.profiler.kineto_results.events() if event.name() == "[memory]"
    )
    os.environ["STAND_IN_BUSY"] = "1"
    values = torch.arange(MIB, dtype=torch.int32)
    facts["copied"] = torch.equal(values.cuda().cpu(), values) and torch.equal(values.pin_memory(), values)
    # It launches a kernel, and so looks at the runtime's last error.
    kept.fill_(1)
    return facts


print(json.dumps(globals()[sys.argv[1]]()))
