"""The `loaderscope` command that pip installs. It starts the program, which a wheel has in this package."""

import os
import signal
import sys
from pathlib import Path


def main() -> None:
    # Python ignores these, and a recorded program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    # Under a recorder this is the copy in libexec, a few folders further down.
    program = str(next(path for folder in Path(__file__).parents if (path := folder / "bin/loaderscope").is_file()))
    os.execv(program, [program, *sys.argv[1:]])
