"""Run every check and benchmark of Loaderscope that needs a real GPU, and print a table.

`scripts/gpu-check` packs this file with the program. What lacks a GPU, or PyTorch, is skipped. The status is 1 if a
check fails.
"""

import argparse
import contextlib
import importlib.util
import json
import os
import pickle
import random
import sqlite3
import statistics
import struct
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
TRANSFORMS = ("--resize", 256, "--crop", 224, "--normalize")
ALLOC_CONFS = ("", "expandable_segments:True", "max_split_size_mb:64", "roundup_power2_divisions:4")
TARGET_SPEED_UP = 2
TARGET_ERROR = 0.15
TARGET_COST = 0.03
TRAINING_BATCHES = 80
BLOCKS = "blocks JOIN spaces ON space = spaces.id"


class Skipped(Exception):
    pass


class Failed(Exception):
    pass


def require(holds: bool, otherwise: str) -> None:
    if not holds:
        raise Failed(otherwise)


def output_of(*command: object, statuses: tuple[int, ...] = (0,), **variables: str) -> str:
    words = [str(word) for word in command]
    done = subprocess.run(words, capture_output=True, text=True, env=os.environ | variables, timeout=900, check=False)
    lines = [line for line in done.stderr.splitlines() if line.strip() and not line.startswith("  fix")]
    require(done.returncode in statuses, lines[-1] if lines else f"status {done.returncode}")
    return done.stdout


def run_bare(script: object, *arguments: object, **environment: str) -> str:
    return output_of(sys.executable, HERE / str(script), *arguments, statuses=(0,), **environment)


def step_in(output: str) -> float:
    """The seconds that paced_training.py has printed."""
    return float(json.loads(output.splitlines()[-1])["seconds"])


def write_bitmap(path: Path, height: int, width: int, rng: random.Random) -> None:
    pixels = rng.randbytes((width * 3 + 3) // 4 * 4 * height)
    header = struct.pack("<2sI4xIIiiHH24x", b"BM", 54 + len(pixels), 54, 40, width, height, 1, 24)
    path.write_bytes(header + pixels)


@dataclass
class Checks:
    scratch: Path
    device: str
    workers: int

    def call(self, *words: object, statuses: tuple[int, ...] = (0, 1), **variables: str) -> str:
        variables["LD_LIBRARY_PATH"] = f"{HERE / 'needed'}:{os.environ.get('LD_LIBRARY_PATH', '')}".rstrip(":")
        variables["XDG_CACHE_HOME"] = str(self.scratch)
        return output_of(HERE / "bin/loaderscope", *words, statuses=statuses, **variables)

    def figures(self, *words: object) -> Any:
        return json.loads(self.call(*words, "--json"))

    @cached_property
    def noise(self) -> Path:
        """More pictures than one launch of the kernel takes, some smaller than the crop."""
        rng = random.Random(1)
        (self.scratch / "noise/only").mkdir(parents=True)
        for index in range(100):
            write_bitmap(self.scratch / f"noise/only/{index:03}.bmp", rng.randint(8, 120), rng.randint(8, 120), rng)
        return self.scratch / "noise"

    @cached_property
    def why_no_gpu(self) -> str | None:
        self.figures("info", self.noise)
        try:
            self.figures("run", self.noise, "--device", self.device)
        except Failed as failure:
            return str(failure).removeprefix("error: ")
        return None

    @cached_property
    def why_no_torch(self) -> str | None:
        try:
            output_of(sys.executable, "-c", "import torch; assert torch.cuda.is_available(), 'it sees no GPU'")
        except Failed as failure:
            return f"PyTorch: {failure}"
        return None

    def need_gpu(self) -> None:
        if self.why_no_gpu:
            raise Skipped("no GPU")

    def need_torch(self, *modules: str) -> None:
        if self.device == "simulated":
            raise Skipped("PyTorch cannot use a simulated GPU")
        if missing := [module for module in modules if not importlib.util.find_spec(module)]:
            raise Skipped(f"this Python lacks {', '.join(missing)}")
        if self.why_no_torch:
            raise Skipped(self.why_no_torch)

    def same_batch_as_on_cpu(self, *options: object) -> str:
        self.need_gpu()
        batches = []
        on_gpu = ("--device", self.device, "--transform-on", "gpu" if "--normalize" in options else "cpu")
        for place in (on_gpu, ("--device", "cpu")):
            saved = self.scratch / "batch.npz"
            common = ("--batch-size", 100, "--workers", 2, "--epochs", 3, "--save-batch", 2, saved)
            self.figures("run", self.noise, *options, *place, *common)
            with zipfile.ZipFile(saved) as arrays:
                batches.append({name: arrays.read(name) for name in arrays.namelist()})
        require(batches[0] == batches[1], "the batch differs from the CPU's")
        return f"{sum(map(len, batches[0].values())):,} bytes equal the CPU's"

    def full_gpu(self) -> str:
        self.need_gpu()
        huge = ("--crop", 16384, "--normalize", "--transform-on", "gpu", "--batch-size", 100)
        findings = self.figures("run", self.noise, *huge, "--device", self.device)["findings"]
        require("gpu-out-of-memory" in [finding["kind"] for finding in findings], "there is no finding")
        return "a batch of 300 GiB is a finding"

    def snapshot(self, conf: str, *limit: str) -> Path:
        path = self.scratch / "snapshot.pickle"
        run_bare("allocation_workload.py", path, *limit, PYTORCH_CUDA_ALLOC_CONF=conf)
        return path

    def placement(self, conf: str) -> str:
        self.need_torch()
        (gpu,) = self.figures("predict", self.snapshot(conf, "--limited"))["devices"]
        result = f"{gpu['placed_as_recorded']:,} of {gpu['allocations']:,} on their addresses"
        require(gpu["recorded"]["out_of_memory"], "the workload never ran out of memory")
        require(gpu["placed_as_recorded"] == gpu["allocations"], result)
        return f"{result}, {gpu['recorded']['retries']} retries"

    def foretold(self, conf: str) -> str:
        self.need_torch()
        told = self.figures("predict", self.snapshot(""), "--alloc-conf", conf)["peak_reserved_bytes"]
        real = self.figures("predict", self.snapshot(conf))["devices"][0]["recorded"]["peak_reserved_bytes"]
        result = f"peak {told >> 20} MiB foretold, {real >> 20} MiB real"
        require(abs(told - real) <= real / 20, result)
        return result

    def record(self, script: object, *arguments: object, **variables: str) -> tuple[Path, str]:
        """Gives the trace, and what the program has printed."""
        self.need_torch()
        trace = self.scratch / "recorded.lstrace"
        program = (
            "env",
            f"LD_LIBRARY_PATH={os.environ.get('LD_LIBRARY_PATH', '')}",
            sys.executable,
            HERE / str(script),
        )
        return trace, self.call("record", "-o", trace, "--", *program, *arguments, statuses=(0,), **variables)

    def query(self, trace: Path, statement: str) -> list[Any]:
        self.call("export", trace, "--to", "sqlite", "-o", self.scratch / "recorded.db")
        with contextlib.closing(sqlite3.connect(self.scratch / "recorded.db")) as database:
            return [row[0] for row in database.execute(statement)]

    def every_request(self, conf: str) -> str:
        snapshot = self.scratch / "snapshot.pickle"
        trace, _ = self.record("allocation_workload.py", snapshot, "--limited", PYTORCH_CUDA_ALLOC_CONF=conf)
        theirs = [
            one["addr"] for one in pickle.loads(snapshot.read_bytes())["device_traces"][0] if one["action"] == "alloc"
        ]
        ours = self.query(trace, f"SELECT address FROM {BLOCKS} WHERE name = 'GPU 0' ORDER BY blocks.id")
        require(ours == theirs, f"{len(ours):,} blocks differ from the {len(theirs):,} in PyTorch's history")
        recorded, told = (self.figures("predict", run)["devices"][0]["recorded"] for run in (trace, snapshot))
        for figure in ("segment_allocs", "peak_reserved_bytes"):
            require(
                recorded[figure] == told[figure], f"{figure} is {recorded[figure]:,}, and PyTorch's {told[figure]:,}"
            )
        return f"{len(ours):,} blocks and {told['segment_allocs']:,} segments are as in PyTorch's history"

    def batches_and_lines(self) -> str:
        trace, _ = self.record("training_workload.py")
        for space in ("GPU 0", "Pinned"):
            (count,) = self.query(trace, f"SELECT count(DISTINCT batch) FROM {BLOCKS} WHERE name = '{space}'")
            require(count == TRAINING_BATCHES, f"{count} of {TRAINING_BATCHES} batches have a block in {space}")
        lineless = "stack NOT IN (SELECT stack FROM frames WHERE is_user)"
        (count,) = self.query(trace, f"SELECT count(*) FROM {BLOCKS} WHERE name = 'GPU 0' AND {lineless}")
        require(count == 0, f"{count} blocks have no line of the program's")
        twice = f"address IN (SELECT address FROM {BLOCKS} WHERE name = 'Pinned') AND freed_ns IS NULL"
        (count,) = self.query(trace, f"SELECT count(*) FROM {BLOCKS} WHERE name = 'Shared memory' AND {twice}")
        require(count == 0, f"{count} pinned blocks also count as shared memory")
        return "every batch has its pinned and GPU blocks, and every block its line"

    def recorded(self, *faults: str) -> str:
        trace, _ = self.record("training_workload.py", *faults)
        report = self.figures("report", trace)
        is_named = any(finding["title"].endswith("kept by kept") for finding in report["findings"])
        require(is_named == ("gpu-growth" in faults), "the variable that keeps the memory is not named")
        for kind in ("gpu-growth", "pageable-transfer"):
            require(kind not in report["not_measured"], f"{kind}: {report['not_measured_reasons'].get(kind)}")
            found = any(finding["kind"] == kind and finding["severity"] != "note" for finding in report["findings"])
            require(found == (kind in faults), f"{kind} is {'' if found else 'not '}reported")
        gpus = [space for space in self.figures("info", trace)["memory"] if space["reserved_bytes"] and "uuid" in space]
        require(bool(gpus) and all("device_used_bytes" in gpu for gpu in gpus), "NVML's figures were not matched")
        return f"{', '.join(faults) or 'no GPU finding'}; NVML matched by UUID"

    @cached_property
    def pictures(self) -> Path:
        self.need_gpu()
        self.need_torch("torchvision", "numpy", "PIL")
        run_bare("make_pictures.py", self.scratch / "pictures", "--samples", 2000)
        return self.scratch / "pictures"

    def paced_job(self, job: str, workers: int) -> tuple[object, ...]:
        return "paced_training.py", job, "--pictures", self.pictures, "--workers", workers

    def prediction(self) -> str:
        trace, _ = self.record(*self.paced_job("resnet", 2))
        told = self.figures("predict", trace, "--workers", 2 * self.workers)["seconds_per_batch"]
        real = step_in(run_bare(*self.paced_job("resnet", 2 * self.workers)))
        result = f"{1000 * told:.1f} ms a batch foretold, {1000 * real:.1f} ms real"
        require(abs(told - real) <= TARGET_ERROR * real, result)
        return result

    def cost(self, job: str, *modules: str) -> str:
        words = self.paced_job(job, 2 * self.workers)
        self.need_torch(*modules)
        pairs = [(step_in(run_bare(*words)), step_in(self.record(*words)[1])) for _ in range(3)]
        added = statistics.median(recorded / bare - 1 for bare, recorded in pairs)
        result = f"{added:+.1%} on a step of {1000 * pairs[0][0]:.1f} ms"
        require(added <= TARGET_COST, f"{result}; the target is {TARGET_COST:.0%}")
        return result

    def speed(self) -> str:
        pictures = self.pictures
        options = ("--batch-size", 64, "--workers", self.workers, "--device", self.device)
        ours, theirs = [], []
        for _ in range(3):
            # Loaderscope's time includes starting CUDA, and PyTorch's does not.
            run = self.figures("run", pictures, *options, *TRANSFORMS, "--epochs", 5 * self.workers)
            ours.append(run["samples_per_second"])
            printed = run_bare("torch_image_job.py", pictures, *options, "--batches", 50 * self.workers)
            theirs.append(json.loads(printed)["samples_per_second"])
        rate, their_rate = statistics.median(ours), statistics.median(theirs)
        result = f"{rate:,.0f} against {their_rate:,.0f} samples/s: {rate / their_rate:.2f} times"
        require(rate >= TARGET_SPEED_UP * their_rate, f"{result}; the target is {TARGET_SPEED_UP}")
        return result

    def each(self) -> Iterator[tuple[str, Callable[[], str]]]:
        kernel = ("--crop", 33, "--flip", "--normalize")
        yield "copies from pageable memory", self.same_batch_as_on_cpu
        yield "copies from pinned memory", partial(self.same_batch_as_on_cpu, "--pin-memory")
        yield "the kernel", partial(self.same_batch_as_on_cpu, "--resize", 40, *kernel)
        yield "the kernel, without resizing", partial(self.same_batch_as_on_cpu, *kernel)
        yield "a full GPU", self.full_gpu
        for conf in ALLOC_CONFS:
            yield f"the model, {conf or 'default settings'}", partial(self.placement, conf)
        for conf in ALLOC_CONFS[1:]:
            yield f"predict, {conf}", partial(self.foretold, conf)
        for conf in ALLOC_CONFS[:2]:
            yield f"record, {conf or 'default settings'}", partial(self.every_request, conf)
        yield "record, batches and lines", self.batches_and_lines
        yield "record, a sound program", self.recorded
        yield "record, a faulty program", partial(self.recorded, "gpu-growth", "pageable-transfer")
        yield f"workers foretold, from 2 to {2 * self.workers}", self.prediction
        yield "cost, a ResNet-50", partial(self.cost, "resnet")
        yield "cost, a Llama under Trainer", partial(self.cost, "llama", "transformers", "accelerate")
        yield f"speed against PyTorch, {self.workers} workers", self.speed

    def outcome_of(self, check: Callable[[], str]) -> tuple[str, str]:
        try:
            return "passed", check()
        except Skipped as reason:
            return "skipped", str(reason)
        except (Failed, subprocess.TimeoutExpired) as reason:
            return "FAILED", str(reason)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--device", choices=("cuda", "simulated"), default="cuda", help="simulated tries the checks")
    parser.add_argument("--workers", type=int, default=min(4, os.cpu_count() or 1), help="of both loaders")
    parser.add_argument("--only", default="", metavar="TEXT", help="the checks whose names begin so")
    args = parser.parse_args()
    results = []
    with tempfile.TemporaryDirectory() as scratch:
        checks = Checks(Path(scratch), args.device, args.workers)
        for name, check in checks.each():
            if not name.startswith(args.only):
                continue
            result, detail = checks.outcome_of(check)
            results.append(result)
            print(f"{name:<42}{result:<9}{detail}", flush=True)
        print("\n" + ", ".join(f"{results.count(kind)} {kind.lower()}" for kind in ("passed", "FAILED", "skipped")))
        if "skipped" in results and checks.why_no_gpu:
            print(checks.why_no_gpu)
    sys.exit(int("FAILED" in results))


if __name__ == "__main__":
    main()
