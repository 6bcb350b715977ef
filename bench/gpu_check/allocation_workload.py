"""Put seeded requests to PyTorch's CUDA allocator on two streams, and dump its snapshot."""

import argparse
import contextlib
import random

import torch

MIB = 1 << 20


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output")
    parser.add_argument("--limited", action="store_true", help="allow 400 MiB, and empty the cache now and then")
    args = parser.parse_args()
    torch.cuda.memory._record_memory_history("all", stacks="python")
    if args.limited:
        torch.cuda.set_per_process_memory_fraction(400 * MIB / torch.cuda.get_device_properties(0).total_memory)
    rng = random.Random(1)
    streams = [torch.cuda.default_stream(), torch.cuda.Stream()]
    live: list[torch.Tensor] = []
    for _ in range(3000):
        choice = rng.random()
        if choice < 0.01 and args.limited:
            torch.cuda.empty_cache()
        elif choice < 0.48 and live:
            del live[rng.randrange(len(live))]
        else:
            size = rng.randint(1, rng.choice([4096, 2 * MIB, 30 * MIB, 90 * MIB]))
            with torch.cuda.stream(rng.choice(streams)), contextlib.suppress(torch.cuda.OutOfMemoryError):
                live.append(torch.empty(size, dtype=torch.uint8, device="cuda"))
    torch.cuda.memory._dump_snapshot(args.output)


if __name__ == "__main__":
    main()
