"""Measure the first sample, the index and memory for large JSON, zstd and COCO files, at a tenth and at full size.

It generates one file at a time (up to 2 GB) in a temporary folder.
"""

import argparse
import json
import random
import tempfile
from collections.abc import Callable
from pathlib import Path

import pyarrow as pa
from scale import MIB, Bench


def write_json_array(path: Path, count: int) -> None:
    """Rows of about 1,000 bytes, as a fine-tuning set has them."""
    answer = json.dumps('A line with "quotes", [brackets] and {braces}.\n' * 18)
    with path.open("w") as file:
        file.writelines(
            f'{"," if row else "["}\n  {{"instruction": "Question {row}", "input": "", "output": {answer}}}'
            for row in range(count)
        )
        file.write("\n]\n")


def write_zstd_lines(path: Path, count: int) -> None:
    with pa.CompressedOutputStream(str(path), "zstd") as file:
        for first in range(0, count, 10_000):
            rows = (
                f'{{"id":{row},"score":{random.random():.4f},"text":"abc"}}\n' for row in range(first, first + 10_000)
            )
            file.write("".join(rows).encode())


def write_coco(path: Path, count: int) -> None:
    """As COCO's training set: seven objects to an image, in no order, each with a polygon. All name one file."""
    (path.parent / "a.pgm").write_bytes(b"P5 1 1 255 a")
    polygon = [round(random.uniform(0, 640), 2) for _ in range(56)]
    pictures = [{"file_name": "a.pgm", "height": 480, "width": 640, "id": number} for number in range(count)]
    annotations = [
        {"segmentation": [polygon], "area": 1.5, "iscrowd": 0, "image_id": random.randrange(count)}
        | {"bbox": polygon[:4], "category_id": number % 80, "id": number}
        for number in range(7 * count)
    ]
    categories = [{"id": number, "name": f"class {number}"} for number in range(80)]
    path.write_text(json.dumps({"images": pictures, "annotations": annotations, "categories": categories}))


FILES: dict[str, tuple[Callable[[Path, int], None], int]] = {
    "a.json": (write_json_array, 2_000_000),
    "a.jsonl.zst": (write_zstd_lines, 10_000_000),
    "instances.json": (write_coco, 120_000),
}


def measure(program: Path, name: str, write: Callable[[Path, int], None], count: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, name)
        write(path, count)
        bench = Bench(program, Path(folder), 1)
        first = min((bench.call("sample", path, 0, cold=True) for _ in range(3)), key=lambda one: one.seconds)
        index = min((bench.counted(count, "info", path, cold=True) for _ in range(3)), key=lambda one: one.seconds)
        if first.status != 0:
            raise SystemExit(first.output)
        print(f"{name}, {count:,} samples in {path.stat().st_size / 1e6:,.0f} MB: first sample {first},", end=" ")
        print(f"index {index} in {index.peak_bytes // MIB} MiB", flush=True)
        return index.seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("program", type=lambda text: Path(text).absolute(), help="an optimised loaderscope")
    program = parser.parse_args().program
    random.seed(0)
    for name, (write, count) in FILES.items():
        tenth, whole = (measure(program, name, write, samples) for samples in (count // 10, count))
        print(f"  {whole / tenth:.1f} times the time for ten times the data")


if __name__ == "__main__":
    main()
