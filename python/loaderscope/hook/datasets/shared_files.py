"""Notices that forked workers read through a descriptor of their parent's, whose offset then moves by itself."""

from __future__ import annotations

import contextlib
import fcntl
import io
import os
import stat
from typing import Any

from .. import events, log
from ..inspection.reachable import Walk

Offsets = dict[tuple[int, int], int]  # By descriptor and inode.


def read_offsets() -> Offsets:
    """Of the plain files that are open for reading alone."""
    offsets = {}
    for descriptor in map(int, os.listdir("/proc/self/fd")):
        with contextlib.suppress(OSError):
            status = os.fstat(descriptor)
            if stat.S_ISREG(status.st_mode) and fcntl.fcntl(descriptor, fcntl.F_GETFL) & os.O_ACCMODE == os.O_RDONLY:
                offsets[descriptor, status.st_ino] = os.lseek(descriptor, 0, os.SEEK_CUR)
    return offsets


def _descriptor_of(value: Any) -> int | None:
    if type(value) in (io.FileIO, io.BufferedReader, io.TextIOWrapper):
        with contextlib.suppress(ValueError, OSError):  # It is closed, or in memory.
            return value.fileno()
    return None


def report_moved(loader: int, at_fork: Offsets, at_wait: Offsets, dataset: Any) -> None:
    """`at_wait` is from when the loop began to wait for its first batch. Before that it may have read too."""
    now = read_offsets()
    moved = [file for file, offset in at_fork.items() if now.get(file, offset) != offset]
    held = {_descriptor_of(value) for _, value in Walk({"dataset": dataset})} if moved else set()
    for file in sorted(moved, key=lambda file: file[0] not in held):
        if file[0] in held or at_wait.get(file) != now[file]:
            path = os.readlink(f"/proc/self/fd/{file[0]}")
            log.sink.write(
                events.file_offset_moved(loader=loader, descriptor=file[0], file=path, is_sure=file[0] in held)
            )
            return
