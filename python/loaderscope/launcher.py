"""The `loaderscope` command that pip installs. It starts the program, which a wheel has in this package."""

import os
import signal
import sys
from pathlib import Path


def installation_folder() -> Path:
    # Under a recorder this is the copy in libexec, a few folders further down.
    for folder in Path(__file__).parents:
        if (folder / "bin/loaderscope").is_file():
            return folder
    raise RuntimeError(f"there is no Loaderscope program beside {Path(__file__).parent}; install it with pip")


def main() -> None:
    # Python ignores these, and a recorded program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    program = str(installation_folder() / "bin/loaderscope")
    os.execv(program, [program, *sys.argv[1:]])
