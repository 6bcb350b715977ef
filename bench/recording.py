"""Measure what `loaderscope record` adds: to PyTorch's stock image loader, to a loader of tokens, to a sample that does
no work, to small steps, to a step on a stand-in GPU, and to a storm of allocations beside heaptrack. Figures are
processor time, the recording process included, unless their function says otherwise.

The two runs of a loader's pair go at the same time, with their workers pinned alike, since a virtual machine's cores
differ in speed from second to second. They are timed from when both have started up, whose cost is given apart.
"""

import argparse
import compileall
import contextlib
import json
import math
import os
import shutil
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from make_pictures import make_pictures

HERE = Path(__file__).parent
IMAGE_JOB = ("torch_image_job.py", "--batch-size", "64", "--at-rest", "--pinned", "--on-cue")
STAND_IN = HERE.parent / "tests/gpu_stand_in/run", sys.executable
SMALL_JOB: list[object] = [sys.executable, HERE / "torch_small_job.py"]
STEPS_PER_EPOCH = 400  # Of that job.
STEPS_IN_A_DAY = 864_000
STORM_BLOCKS = 10_000_000
# By then a recorder has caught up with the imports, and the workers' first samples have been looked at.
WARM_UP_BATCHES = 48
WARM_UP_TURNS = 5  # A recorder has by then caught up with the imports.
# Student's t for a 95% interval, by degrees of freedom.
STUDENT = {1: 12.71, 2: 4.30, 3: 3.18, 4: 2.78, 5: 2.57, 6: 2.45, 7: 2.36, 8: 2.31, 9: 2.26}


def with_interval(values: list[float]) -> str:
    half = STUDENT.get(len(values) - 1, 2.23) * statistics.stdev(values) / math.sqrt(len(values))
    return f"{statistics.mean(values):.2f} ± {half:.2f}"


def start(*command: object) -> "subprocess.Popen[bytes]":
    words = [str(word) for word in command]
    return subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)


def cue_together(*processes: "subprocess.Popen[bytes]") -> None:
    for output in filter(None, (process.stdout for process in processes)):
        output.readline()
    for cue in filter(None, (process.stdin for process in processes)):
        cue.close()


def finish(process: "subprocess.Popen[bytes]") -> tuple[bytes, float]:
    """Its output, and the processor seconds of it and all that it waited for."""
    output = process.stdout.read() if process.stdout else b""
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = status
    if status != 0:
        sys.exit(f"{process.args!r} failed")
    return output, usage.ru_utime + usage.ru_stime


def pairs(record: list[object], rounds: int, script: str, *job: object) -> list[tuple[float, float]]:
    """Seconds per sample, bare and recorded."""
    command = [sys.executable, HERE / script, *job]
    results = []
    for _ in range(rounds):
        both = start(*command), start(*record, *command, "--with-parent")
        cue_together(*both)
        bare, recorded = (json.loads(finish(process)[0])["cpu_seconds_per_sample"] for process in both)
        results.append((bare, recorded))
    return results


def measure_images(record: list[object], args: argparse.Namespace, scratch: Path) -> None:
    pictures = args.pictures or scratch / "pictures"
    if not args.pictures:
        make_pictures(pictures, 2000)
    report_share(
        "Stock image loader",
        pairs(
            record,
            args.rounds,
            *IMAGE_JOB,
            pictures,
            "--warm-up",
            args.warm_up,
            "--workers",
            2,
            "--batches",
            args.batches,
        ),
    )


def measure_tokens(record: list[object], args: argparse.Namespace, _: Path) -> None:
    report_share(
        "Token loader", pairs(record, args.rounds, "torch_token_job.py", "--batch-size", 16, "--batches", 1000)
    )


def report_share(job: str, results: list[tuple[float, float]]) -> None:
    bare_ms = 1000 * statistics.mean(bare for bare, _ in results)
    added = [100 * (recorded / bare - 1) for bare, recorded in results]
    print(f"{job}: {with_interval(added)} % more than {bare_ms:.2f} ms a sample")
    print("  by pair:", *(f"{share:.2f}" for share in added))


def measure_idle(record: list[object], args: argparse.Namespace, _: Path) -> None:
    results = pairs(record, args.rounds, *IMAGE_JOB, "--workers", 0, "--batches", 3000)
    print(f"No work: {with_interval([1e6 * (recorded - bare) for bare, recorded in results])} µs more a sample")
    asleep = [finish(start(*record, "sh", "-c", f"sleep {seconds} & sleep {seconds} & wait"))[1] for seconds in (1, 31)]
    print(f"Watching three sleeping processes: {100 * (asleep[1] - asleep[0]) / 30:.2f} % of a core")


def measure_import(record: list[object], args: argparse.Namespace, _: Path) -> None:
    """Both runs share one core, so that they meet the same changes of speed."""
    load = [sys.executable, "-c", "import time, torch; print(time.process_time())"]
    pinned = ["taskset", "--cpu-list", min(os.sched_getaffinity(0))]
    in_all, own, bare_seconds = [], [], []
    for _round in range(args.rounds):
        bare, recorded = map(finish, (start(*pinned, *load), start(*pinned, *record, *load)))
        in_all.append(recorded[1] - bare[1])
        own.append(float(recorded[0].split()[0]) - float(bare[0]))
        bare_seconds.append(bare[1])
    print(f"import torch: {with_interval(in_all)} s more than {statistics.mean(bare_seconds):.2f} s")
    print(f"  in the program's own process: {with_interval(own)} s")


def take_turns(turns: int, *commands: list[object]) -> list[list[dict[str, float]]]:
    """They take short turns, so that all meet the same changes of speed and none shares the caches."""
    processes = [start(*command) for command in commands]
    results = [[take_turn(process) for process in processes] for _ in range(turns)]
    for process in processes:
        process.communicate()
    return results


def measure_small_steps(record: list[object], args: argparse.Namespace, scratch: Path) -> None:
    """The program's own time, in epochs 2 to 9. A step's bytes are what those add to the trace."""
    trace = scratch / "run.lstrace"
    take_turns(2, [*record, *SMALL_JOB])
    short_bytes = trace.stat().st_size
    results = [pair for _ in range(args.rounds) for pair in take_turns(10, SMALL_JOB, [*record, *SMALL_JOB])[2:]]
    bare_ms = 1000 * statistics.mean(bare["own"] for bare, _ in results)
    added = [100 * (recorded["own"] / bare["own"] - 1) for bare, recorded in results]
    step_bytes = (trace.stat().st_size - short_bytes) / (8 * STEPS_PER_EPOCH)
    print(f"Small steps: {with_interval(added)} % more than {bare_ms:.2f} ms, and {step_bytes:.0f} bytes a step")


def measure_flood(record: list[object], _: argparse.Namespace, __: Path) -> None:
    """Elapsed time."""
    loop = "for _ in torch.utils.data.DataLoader(range(5_000_000), 256): pass"
    command = [sys.executable, "-c", f"import time, torch\nbegan = time.time()\n{loop}\nprint(began, time.time())"]
    for name, recorder in (("bare", []), ("recorded", record)):
        began, ended = map(float, finish(start(*recorder, *command))[0].split())
        print(
            f"Five million samples, {name}: {ended - began:.1f} s, and all has ended {time.time() - ended:.1f} s later"
        )


def measure_census(record: list[object], _: argparse.Namespace, scratch: Path) -> None:
    take_turns(62, [*record, *SMALL_JOB])
    shown = json.loads(finish(start(record[0], "show", scratch / "run.lstrace", "--batch", 0, "--json"))[0])
    print(
        "Censuses:",
        ", ".join(
            f"{1000 * one['held_up_seconds']:.0f} ms at {one['at_seconds']:.1f} s"
            for one in shown["memory"]["censuses"]
        ),
    )


def take_turn(process: "subprocess.Popen[bytes]") -> dict[str, float]:
    if not (process.stdin and process.stdout):
        raise ValueError("The process has no pipes.")
    process.stdin.write(b"\n")
    process.stdin.flush()
    return dict(json.loads(process.stdout.readline()))


def measure_gpu(record: list[object], args: argparse.Namespace, _: Path) -> None:
    job = [sys.executable, HERE / "torch_gpu_job.py"]
    results = take_turns(WARM_UP_TURNS + 10 * args.rounds, [*STAND_IN, *job], [*STAND_IN, *record, *job])[
        WARM_UP_TURNS:
    ]
    bare_ms = 1000 * statistics.mean(bare["own"] for bare, _ in results)
    added = [1000 * (recorded["own"] - bare["own"]) for bare, recorded in results]
    allocations = results[-1][0]["allocations"]
    print(f"A step with {allocations:.0f} allocations: {with_interval(added)} ms more than {bare_ms:.1f} ms")
    print(f"  the recording process: {with_interval([1000 * recorded['parent'] for _, recorded in results])} ms a step")


def measure_day(record: list[object], _: argparse.Namespace, scratch: Path) -> None:
    """A hundredth of a day at ten steps a second, within a hundredth of the default size."""
    program, trace = record[0], scratch / "run.lstrace"

    def size_after(steps: int, *options: object) -> int:
        job = sys.executable, HERE / "torch_gpu_job.py", steps
        finish(start(*STAND_IN, program, "record", "-o", trace, *options, "--", *job))
        return trace.stat().st_size

    print(f"A step of a ResNet-50: {(size_after(1200) - size_after(200)) / 1000:.0f} bytes before thinning")
    size, database = size_after(STEPS_IN_A_DAY // 100, "--max-size", (1 << 30) // 100), scratch / "run.db"
    subprocess.run([str(word) for word in (program, "export", trace, "--to", "sqlite", "-o", database)], check=False)
    with contextlib.closing(sqlite3.connect(database)) as tables:
        batches, samples = (
            tables.execute(f"SELECT count(*) FROM {name}").fetchone()[0] for name in ("batches", "samples")
        )
    print(f"{STEPS_IN_A_DAY // 100} steps: {size / (1 << 20):.1f} MiB, with {batches} batches and {samples} samples")


def measure_storm(record: list[object], _: argparse.Namespace, scratch: Path) -> None:
    storm = scratch / "alloc_storm"
    subprocess.run(["g++", "-std=c++17", "-O2", "-g", "-pthread", HERE / "alloc_storm.cpp", "-o", storm], check=True)
    capped = ["prlimit", f"--as={1_500_000 * 1024}"]
    for options in ([1], [2], [1, "--varied-sizes"]):
        command = [storm, STORM_BLOCKS, *options]
        bare = finish(start(*command))[1]
        line = f"{bare:.2f} s bare, {finish(start(*capped, *record, *command))[1] - bare:+.2f} s recorded"
        # With varied sizes heaptrack runs out of memory.
        if shutil.which("heaptrack") and len(options) == 1:
            theirs = finish(start(*capped, "heaptrack", "-o", scratch / "heaptrack", *command))[1]
            line += f", {theirs - bare:+.2f} s under heaptrack"
        print("alloc_storm", STORM_BLOCKS, *options, ":", line)


def main() -> None:
    parts: dict[str, Callable[[list[object], argparse.Namespace, Path], None]] = {
        "images": measure_images,
        "tokens": measure_tokens,
        "idle": measure_idle,
        "import": measure_import,
        "steps": measure_small_steps,
        "flood": measure_flood,
        "census": measure_census,
        "gpu": measure_gpu,
        "day": measure_day,
        "storm": measure_storm,
    }
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("program", type=lambda text: Path(text).absolute(), help="an optimised loaderscope")
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--pictures", type=Path, help="an image folder; by default 2,000 pictures are generated")
    parser.add_argument("--rounds", type=int, choices=range(2, 100), metavar="N", default=6)
    parser.add_argument("--batches", type=int, default=100, help="timed in each round of the image job")
    parser.add_argument("--warm-up", type=int, default=WARM_UP_BATCHES, help="batches before those")
    args = parser.parse_args()
    # As pip does when it installs the wheel. Under PYTHONDONTWRITEBYTECODE each run would otherwise compile the hook.
    compileall.compile_dir(args.program.parents[1] / "libexec/loaderscope/python", quiet=1)
    with tempfile.TemporaryDirectory() as scratch:
        record: list[object] = [args.program, "record", "-o", Path(scratch) / "run.lstrace", "--"]
        for name in args.only:
            parts[name](record, args, Path(scratch))


if __name__ == "__main__":
    main()
