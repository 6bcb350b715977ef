"""Open a generated PyTorch memory snapshot of 1 GB, beside Python's `pickle.load` on the same file.

The file has the operations that Python's pickler writes for a training run: 400 frames, 300 stacks of them, and steps
of 1,500 allocations. Python needs several times the file's size in memory. The file is in the page cache.
"""

import argparse
import json
import random
import struct
import sys
import tempfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from scale import MIB, Bench, Outcome

BASE_ADDRESS = 0x7F00_0000_0000
SEGMENT_BYTES = 16 << 30
ALLOCATIONS_PER_STEP = 1500
WORDS = ("action", "addr", "size", "stream", "time_us", "frames", "filename", "line", "name")
ACTIONS = ("alloc", "free_requested", "free_completed")


def text(value: str) -> bytes:
    return b"\x8c" + bytes([len(value)]) + value.encode()


def number(value: int) -> bytes:
    return b"J" + struct.pack("<i", value) if value < 1 << 31 else b"\x8a\x07" + value.to_bytes(7, "little")


def recall(slot: int) -> bytes:
    return b"h" + bytes([slot]) if slot < 256 else b"j" + struct.pack("<I", slot)


KNOWN = {word: recall(slot) for slot, word in enumerate(WORDS + ACTIONS)}


def frames() -> Iterator[bytes]:
    for index in range(400):
        file = f"/project/model_{index % 40}.py" if index % 5 == 0 else f"/venv/site-packages/torch/part_{index}.py"
        values = (text(file if index % 5 < 2 else "??"), number(index), text(f"function_{index}"))
        yield b"}\x94(" + b"".join(KNOWN[key] + value for key, value in zip(WORDS[-3:], values, strict=True)) + b"u"


def events(rng: random.Random, depth: int) -> Iterator[bytes]:
    """Steps without end: each allocates its blocks back to back, and frees them in reverse."""
    stacks = [b"".join(recall(len(KNOWN) + rng.randrange(400)) for _ in range(depth)) for _ in range(300)]
    time_us = 1_700_000_000_000_000
    while True:
        blocks, address = [], BASE_ADDRESS
        for index in range(ALLOCATIONS_PER_STEP):
            size = rng.randrange(2049, 16384) * 512
            place = KNOWN["addr"] + number(address) + KNOWN["size"] + number(size) + KNOWN["stream"] + b"K\0"
            blocks.append((place + KNOWN["time_us"], KNOWN["frames"] + b"]\x94(" + stacks[index % 300] + b"eu"))
            address += size
        order = [("alloc", block) for block in blocks]
        order += [(action, block) for block in reversed(blocks) for action in ACTIONS[1:]]
        for action, (place, stack) in order:
            time_us += 20
            yield b"}\x94(" + KNOWN["action"] + KNOWN[action] + place + number(time_us) + stack


def write_snapshot(path: Path, size: int, depth: int) -> int:
    """Returns the number of allocations."""
    stream, steps = events(random.Random(1), depth), 0
    segment = (text("address"), number(BASE_ADDRESS), text("total_size"), number(SEGMENT_BYTES), text("blocks"), b"]")
    with path.open("wb") as file:

        def write_frame(*operations: bytes) -> None:
            file.write(b"\x95" + struct.pack("<Q", sum(map(len, operations))) + b"".join(operations))

        file.write(b"\x80\x04")
        write_frame(b"}(", text("segments"), b"]}(", *segment, b"ua", text("shared"), b"](")
        write_frame(*(text(word) + b"\x94" for word in KNOWN), *frames(), b"e", text("device_traces"), b"]]")
        while file.tell() < size:
            steps += 1
            for _ in range(3 * ALLOCATIONS_PER_STEP // 500):
                write_frame(b"(", *islice(stream, 500), b"e")
        write_frame(b"au.")
    return steps * ALLOCATIONS_PER_STEP


def show(label: str, outcome: Outcome) -> None:
    if outcome.status != 0:
        sys.exit(f"{label} failed: {outcome.output[:500]}")
    print(f"{label:<26}{outcome!s:<28}{outcome.peak_bytes // MIB:,} MiB", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("program", type=lambda word: Path(word).absolute(), help="an optimised loaderscope")
    parser.add_argument("--megabytes", type=int, default=1000)
    parser.add_argument("--depth", type=int, default=55, help="frames in a stack; PyTorch's default gives 40 to 170")
    parser.add_argument("--only", nargs="+", choices=("info", "report", "predict", "window", "python"))
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "snapshot.pickle")
        allocations = write_snapshot(path, args.megabytes * 1_000_000, args.depth)
        print(f"{path.stat().st_size:,} bytes, {3 * allocations:,} events, {allocations:,} allocations")
        ours, python = Bench(args.program, Path(scratch), 1), Bench(Path(sys.executable), Path(scratch), 1)
        load = "import os, pickle, sys; kept = pickle.load(open(sys.argv[1], 'rb')); os._exit(0)"
        commands: dict[str, tuple[Bench, tuple[object, ...]]] = {
            "info": (ours, ("info", path, "--json")),
            "report": (ours, ("report", path)),
            "predict": (ours, ("predict", path, "--alloc-conf", "expandable_segments:True")),
            "window": (ours, ("screenshot", path, "--workspace", "memory", "-o", Path(scratch, "window.png"))),
            "python": (python, ("-c", load, path)),
        }
        for name in args.only or commands:
            bench, words = commands[name]
            outcome = bench.call(*words)
            show("Python's pickle.load" if name == "python" else name, outcome)
            if name == "info" and json.loads(outcome.output)["allocations"] != allocations:
                sys.exit("not every allocation was kept")


if __name__ == "__main__":
    main()
