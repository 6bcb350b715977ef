"""Measure opening, indexing and reading at scale, and how quickly input past a limit is refused.

It generates its data (up to 400 MiB, or a million links, at a time) in a temporary folder. Times are of whole
commands, with the files in the page cache: wall time, then processor time, which a busy machine disturbs less.
"""

import argparse
import gzip
import io
import json
import os
import pickle
import random
import resource
import shutil
import struct
import subprocess
import sys
import tarfile
import tempfile
import time
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

MIB = 1 << 20
GIB = 1 << 30
# An Example with one int64 feature, `id`.
EXAMPLE = b"\x0a\x0d\x0a\x0b\x0a\x02id\x12\x05\x1a\x03\x0a\x01\x07"


@dataclass
class Outcome:
    seconds: float
    cpu_seconds: float
    peak_bytes: int
    status: int
    output: str

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s ({self.cpu_seconds:.2f} s CPU)"


@dataclass
class Bench:
    program: Path
    folder: Path
    shrink: int

    def call(self, *words: object, cold: bool = False, limit: tuple[int, int] | None = None) -> Outcome:
        cache, peak = self.folder / "cache", self.folder / "peak"
        if cold:
            shutil.rmtree(cache, ignore_errors=True)
        # A child's peak starts at its parent's size, so the program is started by a small one.
        command = [str(word) for word in ("/usr/bin/time", "-qf%M", "-o", peak, self.program, *words)]
        before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
        done = subprocess.run(
            command,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
            env=os.environ | {"XDG_CACHE_HOME": str(cache)},
            preexec_fn=(lambda: resource.setrlimit(limit[0], (limit[1], limit[1]))) if limit else None,
        )
        seconds, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
        cpu_seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
        return Outcome(seconds, cpu_seconds, int(peak.read_text()) * 1024, done.returncode, done.stdout)

    def counted(
        self, samples: int, *words: object, cold: bool = False, limit: tuple[int, int] | None = None
    ) -> Outcome:
        """Calls a command that must report that many samples."""
        outcome = self.call(*words, "--json", cold=cold, limit=limit)
        if outcome.status != 0 or json.loads(outcome.output)["samples"] != samples:
            sys.exit(f"{words} did not find {samples} samples: {outcome.output[:500]}")
        return outcome


def masked_crc(data: bytes) -> bytes:
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ 0x82F63B78 * (crc & 1)
    crc ^= 0xFFFFFFFF
    return struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF)


def tfrecord_header(size: int) -> bytes:
    return struct.pack("<Q", size) + masked_crc(struct.pack("<Q", size))


def tfrecord(message: bytes) -> bytes:
    return tfrecord_header(len(message)) + message + masked_crc(message)


def png_chunk(kind: bytes, data: bytes) -> bytes:
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def grey_png(side: int) -> bytes:
    """Its data is that of one pixel, whatever it declares."""
    header = png_chunk(b"IHDR", struct.pack(">IIBBBBB", side, side, 8, 0, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + png_chunk(b"IDAT", zlib.compress(bytes(2))) + png_chunk(b"IEND", b"")


def write_records(root: Path, count: int, shards: int = 1) -> None:
    content = tfrecord(EXAMPLE) * (count // shards)
    for shard in range(shards):
        (root / f"data-{shard:05}-of-{shards:05}").write_bytes(content)


def write_pictures(root: Path, count: int, per_folder: int) -> None:
    """Hard links to a few files, which list as any others do."""
    for number in range(count):
        folder = root if per_folder == count else root / f"n{number // per_folder:08}"
        path = folder / f"n{number // per_folder:08}_{number}.png"
        if number % per_folder == 0:
            folder.mkdir(exist_ok=True)
        if number % 50_000 == 0:
            original = path
            original.write_bytes(grey_png(1))
        else:
            os.link(original, path)


def measure_index(bench: Bench, title: str, full_count: int, write: Callable[[Path, int], None]) -> None:
    root, indexing = bench.folder / "data", []
    for count in (full_count // bench.shrink // 10, full_count // bench.shrink):
        root.mkdir()
        write(root, count)
        first = bench.call("sample", root, 0, cold=True)
        indexing.append(bench.counted(count, "info", root, cold=True))
        reopening = bench.counted(count, "info", root)
        shutil.rmtree(root)
    if first.status != 0:
        sys.exit(first.output)
    small, large = indexing
    print(f"{count:,} {title}\n  first sample {first}, index {large}, reopening {reopening}")
    print(f"  {(large.peak_bytes - small.peak_bytes) / (0.9 * count):.1f} bytes of peak memory for each further one")
    print(f"  ten times the data took {large.cpu_seconds / small.cpu_seconds:.1f} times the processor time", flush=True)


def indexes(bench: Bench) -> None:
    measure_index(bench, "records in one file", 10_000_000, write_records)
    measure_index(bench, "records in 1,000 shards", 10_000_000, lambda root, count: write_records(root, count, 1000))


def pictures(bench: Bench) -> None:
    measure_index(bench, "pictures, 1,000 to a class", 1_000_000, lambda root, n: write_pictures(root, n, 1000))
    measure_index(bench, "pictures in one folder", 1_000_000, lambda root, n: write_pictures(root, n, n))


def compressed(bench: Bench) -> None:
    """The larger stream is twice the size of the cache of inflated data."""
    path, rng = bench.folder / "data.tar.gz", random.Random(0)
    for count in (1024 // bench.shrink, 8192 // bench.shrink):
        with tarfile.open(path, "w:gz", compresslevel=1, format=tarfile.USTAR_FORMAT) as archive:
            for number in range(count):
                member = tarfile.TarInfo(f"{number:06}.txt")
                member.size = 16384
                archive.addfile(member, io.BytesIO(rng.randbytes(member.size // 2).hex().encode()))
        run = ("run", path, "--device", "cpu", "--batch-size", 32, "--workers", 2)
        ordered, shuffled = (bench.call(*run, *order, "--json", cold=True) for order in ((), ("--shuffle",)))
        costs = [outcome.cpu_seconds * 1000 / json.loads(outcome.output)["samples"] for outcome in (ordered, shuffled)]
        print(f"{count // 64} MiB in one gzip stream: {costs[0]:.2f} ms CPU a sample in order, {costs[1]:.2f} shuffled")


def shards(bench: Bench) -> None:
    root, count = bench.folder / "shards", 10_000 // bench.shrink
    root.mkdir()
    write_records(root, count * 10, count)
    for command in (("check",), ("run", "--shuffle", "--device", "cpu", "--batch-size", 100)):
        outcome = bench.counted(count * 10, *command, root, limit=(resource.RLIMIT_NOFILE, 1024))
        print(f"`{command[0]}` on {count:,} shards within 1,024 descriptors: {outcome}")


def npy_header(descr: str, shape: str) -> bytes:
    text = f"{{'descr': {descr}, 'fortran_order': False, 'shape': {shape}}}".encode()
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(text)) + text


def zipped_zeros(size: int) -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive, archive.open("x.npy", "w") as member:
        member.write(npy_header("'|u1'", f"({size // MIB}, {MIB})"))
        for _ in range(size // MIB):
            member.write(bytes(MIB))
    return file.getvalue()


def inputs_past_limits() -> Iterator[tuple[str, str, bytes, int]]:
    """What it is, its file's name and content, and a size to extend it to with a hole."""
    yield "a record of 4 GiB", "a.tfrecord", tfrecord_header(4 * GIB), 4 * GIB + 16
    yield "a row of 8 TiB", "a.npy", npy_header("'<f8'", f"(1, {1 << 40})"), 0
    yield "a dtype nested 10,000 deep", "b.npy", npy_header("[" * 10_000 + "]" * 10_000, "(1,)"), 0
    yield "a picture of 10 billion pixels", "a.png", grey_png(100_000), 0
    member = tarfile.TarInfo("a.bin")
    member.size = 100 * GIB
    zeros = gzip.compress(bytes(64 * MIB))
    yield "100 GiB of zeros in a tar.gz", "a.tgz", gzip.compress(member.tobuf(tarfile.GNU_FORMAT)) + zeros * 1600, 0
    yield "a billion empty records in gzip", "b.tfrecord", gzip.compress(tfrecord(b"") * 1_000_000) * 1000, 0
    yield "an npz member that inflates 1,000 times", "a.npz", zipped_zeros(GIB + MIB), 0
    yield "a pickle of 100 million values", "test_batch", pickle.dumps(None, 2)[:2] + b"]" * 100_000_000, 0


def limits(bench: Bench) -> None:
    print("Refused under a 2 GiB cap on memory")
    for title, name, content, size in inputs_past_limits():
        path = bench.folder / name
        path.write_bytes(content)
        os.truncate(path, max(size, len(content)))
        outcome = bench.call("check", path, limit=(resource.RLIMIT_AS, 2 * GIB))
        if outcome.status not in (1, 2) or "not enough memory" in outcome.output:
            sys.exit(f"{title} was not refused: {outcome.output}")
        cause = outcome.output.splitlines()[0].partition(name)[2]
        print(f"  {title}: {outcome}, {outcome.peak_bytes // MIB} MiB\n    {name}{cause}", flush=True)


def main() -> None:
    parts = {part.__name__: part for part in (indexes, pictures, compressed, shards, limits)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("program", type=lambda text: Path(text).absolute(), help="an optimised loaderscope")
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--shrink", type=int, choices=(1, 10, 100), default=1, help="divide the counts by this")
    args = parser.parse_args()
    if not args.program.is_file():
        parser.error(f"{args.program} is not built")
    if not Path("/usr/bin/time").is_file():
        parser.error("GNU time is needed: apt-get install time")
    for name in args.only:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](Bench(args.program, Path(folder), args.shrink))


if __name__ == "__main__":
    main()
