"""Compare the built-in loader with PyTorch's on ImageNet's evaluation pipeline, and watch its memory over ten epochs.

The job: read in file order, decode, resize to 256, crop to 224, normalise, and stack 64 samples on 2 workers.
The contenders take turns, so that a change in the machine's load falls on both. PyTorch is timed after its start-up
and nine batches; Loaderscope's time includes everything.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from make_pictures import make_pictures

LOADER_OPTIONS = ("--batch-size", 64, "--workers", 2)
TRANSFORMS = ("--resize", 256, "--crop", 224, "--normalize")
MIB = 1 << 20


def figures_of(*command: object) -> dict[str, Any]:
    done = subprocess.run([str(word) for word in command], stdout=subprocess.PIPE, text=True, check=False)
    # Loaderscope exits with 1 when it has findings, which do not spoil the figures.
    if done.returncode not in (0, 1) or not done.stdout:
        sys.exit(f"{command[0]} failed with status {done.returncode}")
    return dict(json.loads(done.stdout))


def run_loaderscope(program: Path, pictures: Path, epochs: int) -> dict[str, Any]:
    options = (*LOADER_OPTIONS, *TRANSFORMS, "--device", "cpu", "--epochs", epochs, "--json")
    return figures_of(program, "run", pictures, *options)


def run_pytorch(pictures: Path, batches: int) -> dict[str, Any]:
    script = Path(__file__).with_name("torch_image_job.py")
    return figures_of(sys.executable, script, pictures, *LOADER_OPTIONS, "--batches", batches)


def spread(runs: list[dict[str, Any]], key: str, scale: float, digits: int) -> str:
    values = [run[key] * scale for run in runs]
    return f"{statistics.median(values):.{digits}f} ({min(values):.{digits}f} to {max(values):.{digits}f})"


def compare(program: Path, pictures: Path, rounds: int, epochs: int) -> None:
    ours, theirs = [], []
    for number in range(rounds):
        print(f"round {number + 1} of {rounds}", file=sys.stderr)
        ours.append(run_loaderscope(program, pictures, epochs))
        theirs.append(run_pytorch(pictures, ours[-1]["batches"]))
    print(f"{'median (range)':<16}{'CPU ms per sample':<24}samples per second")
    for name, runs in (("Loaderscope", ours), ("PyTorch, stock", theirs)):
        cpu, rate = spread(runs, "cpu_seconds_per_sample", 1000, 2), spread(runs, "samples_per_second", 1, 0)
        print(f"{name:<16}{cpu:<24}{rate}")


def watch_memory(program: Path, pictures: Path) -> None:
    levels = run_loaderscope(program, pictures, 10)["epoch_memory_bytes"]
    print("Resident MiB after each epoch:", *(round(level / MIB) for level in levels))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("program", type=lambda text: Path(text).absolute(), help="an optimised loaderscope")
    parser.add_argument("--pictures", type=Path, help="an image folder; by default 2,000 pictures are generated")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--epochs", type=int, default=2, help="per round")
    args = parser.parse_args()
    if not args.program.is_file():
        parser.error(f"{args.program} is not built")
    if args.rounds < 1:
        parser.error("--rounds must be at least 1")

    with tempfile.TemporaryDirectory() as scratch:
        pictures = args.pictures or Path(scratch)
        if not args.pictures:
            make_pictures(pictures, 2000)
        compare(args.program, pictures, args.rounds, args.epochs)
        watch_memory(args.program, pictures)


if __name__ == "__main__":
    main()
