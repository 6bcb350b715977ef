"""Hands the events of PyTorch's CUDA allocator to the recorder, as small snapshots. See docs/snapshots.md."""

from __future__ import annotations

import atexit
import importlib
import os
import pickle
import sys
import threading
import time
from typing import Any

from . import gate, log
from .interruptions import raise_if_from_handler
from .log import listed, number, numbers, optional, text

_GPU_SEEN = 1280
_GPU_PIECE = 1281
_EVIDENCE = 2 | 1 << 20  # GPU memory, and transfers.

_RING_EVENTS = 20_000
_POLL_SECONDS = 0.05
_PIECE_SECONDS = 0.5
_WATCHED_PIECE_SECONDS = 0.1
# Copying the ring holds the interpreter's lock, so it is followed by a rest that many times as long.
_REST_FACTOR = 9
_TAIL_EVENTS = 8
# Other threads may add this many events between the copying of the ring and the mark that the copy leaves in it.
_RACING_EVENTS = 64

Tail = list[tuple[Any, ...]]


def _tail_of(events: list[dict[str, Any]], end: int) -> Tail:
    """Times are left out, since each copy converts them afresh."""
    return [(event["action"], event.get("addr"), event["size"]) for event in events[max(0, end - _TAIL_EVENTS) : end]]


def first_new(events: list[dict[str, Any]], seen: Tail) -> int | None:
    """Where the events after those seen start, or None if the ring has lost that place."""
    if not seen:
        return 0 if len(events) < _RING_EVENTS else None
    for mark in range(len(events) - 1, -1, -1):
        if events[mark]["action"] == "snapshot":
            for end in range(mark + 1, max(0, mark - _RACING_EVENTS), -1):
                tail = _tail_of(events, end)
                if tail == seen[-len(tail) :]:
                    return end
    return None


class History:
    def __init__(self, torch: Any) -> None:
        self._cuda = torch.cuda
        self._process = os.getpid()
        self._lock = threading.RLock()
        self._seen: dict[int, Tail] = {}
        self._pieces = 0
        self._is_over = False

    @property
    def is_running(self) -> bool:
        return not self._is_over and self._process == os.getpid()

    def start(self, native: Any) -> None:
        log.write(_GPU_PIECE, optional(time.monotonic_ns()))
        try:
            self._cuda.memory._record_memory_history("all", stacks="python", max_entries=_RING_EVENTS)
            if attach := getattr(native, "_cuda_attach_out_of_memory_observer", None):
                attach(lambda *_: self.hand_over())
            atexit.register(self.hand_over)
            threading.Thread(target=self._watch, name="loaderscope-gpu", daemon=True).start()
        except Exception as error:
            self._give_up(error)

    def declare(self, device: int) -> None:
        if device not in self._seen:
            with self._lock:
                if device not in self._seen:
                    properties = self._cuda.get_device_properties(device)
                    uuid = f"GPU-{properties.uuid}" if hasattr(properties, "uuid") else ""
                    log.write(_GPU_SEEN, number(device), text(uuid), number(properties.total_memory))
                    self._seen[device] = []

    def hand_over(self) -> None:
        if self.is_running:
            with self._lock:
                try:
                    self._write_piece()
                except Exception as error:
                    self._give_up(error)

    def _give_up(self, error: Exception) -> None:
        self._is_over = True
        cause = f"PyTorch gave no history of GPU memory ({type(error).__name__}: {error})"
        log.write(log.NOTICE_GIVEN, text(cause), number(_EVIDENCE))
        log.write(_GPU_PIECE, optional(None))
        raise_if_from_handler(error)

    def _event_count(self) -> int:
        """Roughly, from the allocator's own totals."""
        count = 0
        for device in range(self._cuda.device_count()):
            if stats := self._cuda.memory_stats_as_nested_dict(device):
                blocks, segments = stats["allocation"]["all"], stats["segment"]["all"]
                count += blocks["allocated"] + 2 * blocks["freed"] + segments["allocated"] + segments["freed"]
                count += stats.get("num_device_free", 0)
        return count

    def _watch(self) -> None:
        handed_count, handed_at = 0, time.monotonic()
        try:
            while self.is_running:
                time.sleep(_POLL_SECONDS)
                now_ns, count = time.monotonic_ns(), self._event_count()
                began = time.monotonic()
                piece_seconds = _WATCHED_PIECE_SECONDS if gate.is_watched() else _PIECE_SECONDS
                if count - handed_count < _RING_EVENTS // 2 and began - handed_at < piece_seconds:
                    continue
                if count == handed_count:
                    self._announce(now_ns, "", [])
                else:
                    self.hand_over()
                handed_count, handed_at = count, time.monotonic()
                time.sleep(_REST_FACTOR * (handed_at - began))
        except Exception as error:
            self._give_up(error)

    def _write_piece(self) -> None:
        covered_ns = time.monotonic_ns()
        snapshot = self._cuda.memory._snapshot()
        in_use = {segment["device"] for segment in snapshot["segments"]}
        traces, gaps = [], []
        for device, events in enumerate(snapshot["device_traces"]):
            if device in in_use or any(event["action"] != "snapshot" for event in events):
                self.declare(device)
                start = first_new(events, self._seen[device])
                # With no events at all the program has turned history off, and only its segments tell.
                if start is None or not events:
                    gaps.append(device)
                self._seen[device] = _tail_of(events, len(events))
                traces.append(events[start or 0 :])
            else:
                traces.append([])
        piece = {"segments": snapshot["segments"], "device_traces": traces}
        piece["allocator_settings"] = snapshot.get("allocator_settings")
        self._pieces += 1
        name = f"gpu-{self._process}-{self._pieces}.pickle"
        with open(os.path.join(_log_folder, name), "wb") as file:
            pickle.dump(piece, file, 4)
        self._announce(covered_ns, name, gaps)

    def _announce(self, covered_ns: int, file: str, gaps: list[int]) -> None:
        stats: dict[str, int] = getattr(self._cuda, "host_memory_stats", dict)()
        # Releases that have an "active" figure call all that is pinned "allocated".
        names = ("active", "allocated") if "active_bytes.current" in stats else ("allocated", "reserved")
        pinned = (
            optional(max(0, stats[key]) if key in stats else None) for key in map("{}_bytes.current".format, names)
        )
        log.write(_GPU_PIECE, optional(covered_ns), text(file), listed(map(numbers, gaps)), *pinned)


_log_folder = os.environ.get("LOADERSCOPE_LOG_FOLDER", "")
history: History | None = None


def is_wanted() -> bool:
    version = importlib.import_module("torch.version")
    return bool(version.cuda or version.hip) and os.environ.get("LOADERSCOPE_GPU") != "0"


@log.guarded
def _start() -> None:
    global history
    torch: Any = sys.modules["torch"]
    if torch.utils.data.get_worker_info() is None:
        history = History(torch)
        history.start(torch._C)


def patch(module: Any) -> None:
    """Turning history on would start CUDA, so it waits until the program does that."""
    if is_wanted():
        module._lazy_call(_start)
