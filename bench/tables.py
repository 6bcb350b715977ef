"""Measure opening, indexing and reading for JSON Lines, CSV, Parquet, Arrow, HDF5 and LMDB.

It generates one file at a time (up to 350 MiB) in a temporary folder. Processor time includes the readers' processes.
"""

import argparse
import tempfile
from collections.abc import Callable
from pathlib import Path

import h5py
import lmdb
import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
from scale import MIB, Bench


def small_rows(count: int) -> pa.Table:
    ids = pa.array(np.arange(count))
    return pa.table({"id": ids, "score": np.random.default_rng(0).random(count), "text": ids.cast(pa.string())})


def write_jsonl(path: Path, count: int) -> None:
    with path.open("w") as file:
        file.writelines(f'{{"id":{row},"score":0.5,"text":"abc"}}\n' for row in range(count))


def write_arrow(path: Path, count: int) -> None:
    table = small_rows(count)
    with pa.ipc.new_stream(str(path), table.schema) as writer:
        writer.write_table(table, max_chunksize=1000)


def write_hdf5(path: Path, count: int) -> None:
    with h5py.File(path, "w") as file:
        file["id"] = np.arange(count)


def write_lmdb(path: Path, count: int) -> None:
    with lmdb.open(str(path), map_size=2**36, lock=False) as database, database.begin(write=True) as writing:
        writing.cursor().putmulti(((b"%08d" % row, b"value") for row in range(count)), append=True)


def write_token_rows(path: Path, count: int) -> None:
    tokens = np.random.default_rng(0).integers(0, 50_000, count * 512, dtype=np.int32)
    table = pa.table({"tokens": pa.ListArray.from_arrays(np.arange(count + 1) * 512, tokens)})
    pyarrow.parquet.write_table(table, path, row_group_size=count // 2)


def write_chunked_pictures(path: Path, count: int) -> None:
    with h5py.File(path, "w") as file:
        pixels = np.random.default_rng(0).integers(0, 16, (count, 32, 32, 3), dtype=np.uint8)
        file.create_dataset("image", data=pixels, compression="gzip", compression_opts=1)


LARGE_TABLES: dict[str, Callable[[Path, int], None]] = {
    "a.jsonl": write_jsonl,
    "a.csv": lambda path, count: pyarrow.csv.write_csv(small_rows(count), path),
    "a.parquet": lambda path, count: pyarrow.parquet.write_table(small_rows(count), path),
    "a.arrow": write_arrow,
    "a.h5": write_hdf5,
    "lmdb": write_lmdb,
}


def measure_opening(bench: Bench, path: Path, count: int) -> None:
    first = bench.call("sample", path, 0, cold=True)
    indexing = bench.counted(count, "info", path, cold=True)
    reopening = bench.counted(count, "info", path)
    print(f"{path.name}, {count:,} rows: first sample {first}, index {indexing} in {indexing.peak_bytes // MIB} MiB,")
    print(f"  reopening {reopening}", flush=True)


def measure_shuffling(bench: Bench, path: Path, count: int) -> None:
    run = ("run", path, "--device", "cpu", "--batch-size", 64, "--workers", 2)
    ordered, shuffled = (bench.call(*run, *order) for order in ((), ("--shuffle",)))
    print(f"{path.name}, {count:,} rows: an epoch in order {ordered}, shuffled {shuffled}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("program", type=lambda text: Path(text).absolute(), help="an optimised loaderscope")
    parser.add_argument("--shrink", type=int, choices=(1, 10, 100), default=1, help="divide the counts by this")
    args = parser.parse_args()
    jobs = [(name, write, 10_000_000, measure_opening) for name, write in LARGE_TABLES.items()]
    jobs.append(("tokens.parquet", write_token_rows, 100_000, measure_shuffling))
    jobs.append(("pictures.h5", write_chunked_pictures, 50_000, measure_shuffling))
    for name, write, count, measure in jobs:
        with tempfile.TemporaryDirectory() as folder:
            write(Path(folder, name), count // args.shrink)
            measure(Bench(args.program, Path(folder), args.shrink), Path(folder, name), count // args.shrink)


if __name__ == "__main__":
    main()
