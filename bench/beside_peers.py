"""Runs Loaderscope and its peers in turns on the same data, and prints ratios as median (range) over the rounds.

A ratio is taken within a round, so that a change in the machine's load falls on both sides. The Python peers are timed
after their start-up and some batches; Loaderscope's figures include its own. scripts/bench installs the peers.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

HERE = Path(__file__).parent
PEERS = HERE / "peers"
IMAGE_JOB = ("--batch-size", 64, "--workers", 2, "--resize", 256, "--crop", 224, "--normalize", "--device", "cpu")
STORM_BLOCKS = 10_000_000
LEAST_CHECKED_BYTES = 1 << 30


class Done(NamedTuple):
    output: str
    cpu_seconds: float  # Of it and all that it waited for.
    seconds: float

    def figures(self) -> dict[str, Any]:
        return dict(json.loads(self.output[self.output.index("{") :]))


def run(*command: object) -> Done:
    started = time.perf_counter()
    with tempfile.TemporaryFile("w+") as errors:
        process = subprocess.Popen([str(word) for word in command], stdout=subprocess.PIPE, stderr=errors, text=True)
        output = process.stdout.read() if process.stdout else ""
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        # Loaderscope exits with 1 when it has findings, which do not spoil the figures.
        if process.returncode not in (0, 1) or (process.returncode == 1 and not output):
            errors.seek(0)
            sys.exit(f"{process.args!r} failed:\n{errors.read()[-2000:]}")
    return Done(output, usage.ru_utime + usage.ru_stime, time.perf_counter() - started)


def show(label: str, values: Iterable[float], unit: str = "") -> None:
    ordered = sorted(values)
    print(f"  {label:<58}{statistics.median(ordered):.3g}{unit} ({ordered[0]:.3g} to {ordered[-1]:.3g})", flush=True)


def image_job(args: argparse.Namespace, _: Path) -> None:
    def peer(python: object, script: str) -> Callable[[], dict[str, Any]]:
        return lambda: run(python, PEERS / script, args.data, "--batches", 62).figures()

    def ours(epochs: int = 2) -> dict[str, Any]:
        return run(args.program, "run", args.data / "imagefolder", *IMAGE_JOB, "--epochs", epochs, "--json").figures()

    peers = {
        "tuned PyTorch": peer(sys.executable, "torch_loader.py"),
        "DALI": peer(sys.executable, "dali_loader.py"),
        "tf.data": peer(args.tensorflow, "tf_loader.py"),
    }
    contenders = {"Loaderscope": ours, **peers}
    rounds = [{name: job() for name, job in contenders.items()} for _ in range(args.rounds)]
    cpu, first = "cpu_seconds_per_sample", "first_batch_seconds"
    for name in contenders:
        show(f"{name}: CPU time for a sample", (1000 * one[name][cpu] for one in rounds), " ms")
        show(f"{name}: samples a second", (one[name]["samples_per_second"] / 1000 for one in rounds), "k")
        show(f"{name}: first batch", (one[name][first] for one in rounds), " s")
        show(f"{name}: memory", (one[name]["peak_memory_bytes"] / 1e6 for one in rounds), " MB")
    best = [min(one[name][cpu] for name in peers) / one["Loaderscope"][cpu] for one in rounds]
    show("Work for a CPU second, over the best peer's", best, "×")
    show(
        "Time to the first batch, over DALI's", (one["Loaderscope"][first] / one["DALI"][first] for one in rounds), "×"
    )
    print("  Resident MiB after each of ten epochs:", *(level >> 20 for level in ours(10)["epoch_memory_bytes"]))


def checksums(args: argparse.Namespace, scratch: Path) -> None:
    for layout in ("tfrecord", "tokens"):
        # The same files under more names, since tf_scan.py too reads them again and again.
        files = sorted((args.data / layout).glob("*.tfrecord"))
        size = sum(file.stat().st_size for file in files)
        copies = LEAST_CHECKED_BYTES // size + 1
        (scratch / layout).mkdir()
        for number, file in enumerate(files * copies):
            (scratch / layout / f"{number}.tfrecord").symlink_to(file)
        check = (args.program, "check", scratch / layout, "--checksums-only")
        one_core = ("taskset", "-c", min(os.sched_getaffinity(0)))
        scan = (args.tensorflow, PEERS / "tf_scan.py", args.data, "--layout", layout)
        rounds = [(run(*scan).figures(), run(*check), run(*one_core, *check)) for _ in range(args.rounds)]
        theirs = [figures["bytes_per_cpu_second"] / 1e9 for figures, _, _ in rounds]
        ours = [size * copies / done.cpu_seconds / 1e9 for _, done, _ in rounds]
        show(f"{layout}: tf_scan.py, GB for a CPU second", theirs)
        show(f"{layout}: Loaderscope, GB for a CPU second", ours)
        show(f"{layout}: the ratio", (own / other for own, other in zip(ours, theirs, strict=True)), "×")
        show(
            f"{layout}: rate on all cores, over that on one",
            (one.seconds / every.seconds for _, every, one in rounds),
            "×",
        )


def allocations(args: argparse.Namespace, scratch: Path) -> None:
    storm, trace = scratch / "alloc_storm", scratch / "storm.lstrace"
    subprocess.run(["g++", "-std=c++17", "-O2", "-g", "-pthread", HERE / "alloc_storm.cpp", "-o", storm], check=True)
    launchers: list[tuple[object, ...]] = [
        (),
        ("prlimit", f"--as={1_500_000 * 1024}", "heaptrack", "-o", scratch / "heaptrack"),
        (args.program, "record", "-o", trace, "--"),
        (args.program, "record", "--all-allocations", "-o", trace, "--"),
    ]
    for threads in (2, 1):
        rounds = [[run(*under, storm, STORM_BLOCKS, threads) for under in launchers] for _ in range(args.rounds)]
        for measure in ("cpu_seconds", "seconds"):
            added = [[getattr(done, measure) - getattr(one[0], measure) for done in one] for one in rounds]
            label = f"{threads} threads, added {measure.replace('cpu_', 'CPU ')}"
            show(f"{label}: heaptrack", (one[1] for one in added))
            show(f"{label}: record, over heaptrack", (one[2] / one[1] for one in added), "×")
            show(f"{label}: --all-allocations, likewise", (one[3] / one[1] for one in added), "×")
        print(f"  {threads} threads: {trace.stat().st_size / (2 * STORM_BLOCKS):.2f} bytes an event on disk")

    theirs = next(scratch.glob("heaptrack.*"))
    first_picture = ("xvfb-run", "-a", "-s", "-screen 0 1920x1080x24", args.bin / "window_bench", "launch", trace)
    pairs = [(run("heaptrack_print", theirs).seconds, float(run(*first_picture).output)) for _ in range(args.rounds)]
    show("heaptrack_print", (other for other, _ in pairs), " s")
    show("From launch to the first picture of our trace", (own for _, own in pairs), " s")
    show("The ratio", (own / other for other, own in pairs), "×")


def main() -> None:
    parts = {"images": image_job, "checksums": checksums, "allocations": allocations}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("bin", type=Path, help="the folder of an optimised loaderscope and window_bench")
    parser.add_argument("--tensorflow", type=Path, required=True, help="a Python that has TensorFlow")
    parser.add_argument("--data", type=Path, required=True, help="made by make_data.py, here and now if it is absent")
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--rounds", type=int, choices=range(1, 100), metavar="N", default=5)
    args = parser.parse_args()
    args.program, args.data = args.bin / "loaderscope", args.data.absolute()
    if not args.data.exists():
        run(sys.executable, HERE / "make_data.py", args.data)
    for name in args.only:
        print(name, flush=True)
        with tempfile.TemporaryDirectory() as scratch:
            parts[name](args, Path(scratch))


if __name__ == "__main__":
    main()
