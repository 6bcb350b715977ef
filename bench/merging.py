"""Makes a trace for each of many ranks with the built-in loader, and times the report on all of them."""

import argparse
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

BATCH_SIZE = 32


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=lambda text: str(Path(text).absolute()), help="an optimised loaderscope")
    parser.add_argument("--ranks", type=int, default=512)
    parser.add_argument("--batches", type=int, default=50, help="for each rank")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        rows = Path(scratch) / "rows.npy"
        np.save(rows, np.arange(args.ranks * args.batches * BATCH_SIZE * 2, dtype=np.float32).reshape(-1, 2))
        for rank in range(args.ranks):
            options = (
                f"--rank {rank} --world-size {args.ranks} --batch-size {BATCH_SIZE} --workers 2 --shuffle --device cpu"
            )
            trace = Path(scratch) / f"run.rank{rank}.lstrace"
            subprocess.run([args.program, "run", rows, *options.split(), "-o", trace], capture_output=True, check=False)

        started = time.perf_counter()
        process = subprocess.Popen([args.program, "report", scratch, "--json"], stdout=subprocess.PIPE)
        report = json.loads(process.stdout.read() if process.stdout else "")
        usage = os.wait4(process.pid, 0)[2]
        print(
            f"{args.ranks} ranks, {report['batches']:,} batches, {report['events']:,} events: "
            f"{time.perf_counter() - started:.1f} s, {usage.ru_maxrss >> 10} MiB; "
            f"missing ranks {report['missing_ranks']}, findings {[finding['kind'] for finding in report['findings']]}"
        )


if __name__ == "__main__":
    main()
