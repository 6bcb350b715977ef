"""Hold `loaderscope predict` against the pace that unrecorded runs then have, for each job of torch_paced_job.py."""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from torch_paced_job import JOBS

JOB = [sys.executable, Path(__file__).with_name("torch_paced_job.py")]


def output_of(*command: object) -> str:
    return subprocess.run([str(word) for word in command], capture_output=True, text=True, check=True).stdout


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=lambda text: Path(text).absolute(), help="an optimised loaderscope")
    parser.add_argument("--rounds", type=int, default=3, help="unrecorded runs of each setting")
    parser.add_argument("--only", nargs="+", choices=JOBS, default=JOBS)
    args = parser.parse_args()
    for job in args.only:
        with tempfile.TemporaryDirectory() as scratch:
            traces = {workers: Path(scratch, f"{workers}.lstrace") for workers in (0, 1)}
            for recorded, trace in traces.items():
                output_of(args.program, "record", "-o", trace, "--", *JOB, job, recorded)
            for workers in (0, 2, 4, 8):
                runs = [float(output_of(*JOB, job, workers)) for _ in range(args.rounds)]
                measured = statistics.median(runs)
                line = f"{job}, {workers} workers: {1000 * measured:.1f} ms a batch"
                line += f" ({min(runs) / measured - 1:+.0%} to {max(runs) / measured - 1:+.0%})"
                for recorded, trace in traces.items():
                    answer = json.loads(output_of(args.program, "predict", trace, "--workers", workers, "--json"))
                    line += f"; from {recorded}: {answer['seconds_per_batch'] / measured - 1:+.0%}"
                print(line, flush=True)


if __name__ == "__main__":
    main()
