"""Holds the installed program, in bin, lib and libexec beside this file, and starts it."""

import os
import signal
import sys
from pathlib import Path


def main() -> None:
    # Python ignores these, and a recorded program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    program = str(Path(__file__).parent / "bin" / "loaderscope")
    os.execv(program, [program, *sys.argv[1:]])
