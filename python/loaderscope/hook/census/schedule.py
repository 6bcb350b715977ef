"""Decides when a process takes a census, so that all of them together cost it a hundredth of its time."""

from __future__ import annotations

import os
import time

from .. import imports, log

_TIME_PER_CENSUS_TIME = 100
# A short run whose memory keeps moving may spend this much before it has earned it.
_ADVANCE_NS = 300_000_000
_LONGEST_WALK_NS = 5_000_000_000
_SHORTEST_WALK_NS = 10_000_000
_LOOK_INTERVAL_NS = 20_000_000
_LEAST_RISE_BYTES = 8 << 20
_LEAST_RISE_IN_WORKER_BYTES = 32 << 20
_EARLY_DELIVERIES = 2  # The first step makes the gradients and the optimizer's state.


def _anonymous_bytes() -> int:
    try:
        descriptor = os.open("/proc/self/statm", os.O_RDONLY)
    except OSError:  # The program has used up its descriptors.
        return 0
    try:
        _, resident, of_files, *_ = os.read(descriptor, 256).split()
    finally:
        os.close(descriptor)
    return (int(resident) - int(of_files)) * os.sysconf("SC_PAGESIZE")


class _Level:
    """A level that only swings between what it has been before has not moved."""

    def __init__(self, least_rise_bytes: int, first_bytes: int = 0) -> None:
        self._least_rise_bytes = least_rise_bytes
        self._highest = self._now = first_bytes

    def has_moved(self, now_bytes: int) -> bool:
        self._now = now_bytes
        return self._has_fallen() or now_bytes - self._highest >= max(self._least_rise_bytes, self._highest // 50)

    def note_census(self) -> None:
        self._highest = self._now if self._has_fallen() else max(self._highest, self._now)

    def _has_fallen(self) -> bool:
        return self._highest - self._now >= max(self._least_rise_bytes, self._highest // 5)


class Schedule:
    def __init__(self, is_forked: bool = False) -> None:
        self._started_ns = time.monotonic_ns() if is_forked else imports.STARTED_NS
        self._advance_ns = 0 if is_forked else _ADVANCE_NS
        self._spent_ns = 0
        self._longest_ns = 0
        self._expected_ns = _SHORTEST_WALK_NS
        self._next_look_ns = 0
        self._host = _Level(_LEAST_RISE_IN_WORKER_BYTES, _anonymous_bytes()) if is_forked else _Level(_LEAST_RISE_BYTES)
        self._gpus = _Level(_LEAST_RISE_BYTES)
        self._asked = 0
        self._deliveries = 0
        self._refresh_at = 0
        self._next_step_at = _EARLY_DELIVERIES

    def _earned_ns(self) -> int:
        return (time.monotonic_ns() - self._started_ns) // _TIME_PER_CENSUS_TIME

    def credit_ns(self) -> int:
        return max(self._earned_ns(), self._advance_ns) - self._spent_ns

    def can_afford(self) -> bool:
        return self.credit_ns() >= self._expected_ns

    def can_afford_whole_walk(self) -> bool:
        return self.credit_ns() >= self._longest_ns

    def deadline_ns(self, is_worker: bool) -> int:
        """Every worker of every epoch would pay again for a walk that runs into debt."""
        return time.monotonic_ns() + (max(self.credit_ns(), _SHORTEST_WALK_NS) if is_worker else _LONGEST_WALK_NS)

    def has_memory_moved(self) -> bool:
        if (now_ns := time.monotonic_ns()) < self._next_look_ns:
            return False
        self._next_look_ns = now_ns + _LOOK_INTERVAL_NS
        return self._host.has_moved(_anonymous_bytes()) | self._gpus.has_moved(log.sink.live_gpu_bytes())

    def is_due_at_delivery(self) -> bool:
        self._deliveries += 1
        if self._deliveries <= _EARLY_DELIVERIES:
            self._next_look_ns = 0
            return self.has_memory_moved()
        if self.has_memory_moved() or log.sink.censuses_asked() != self._asked:
            return self.can_afford()
        # Owners may change while the total stays level. That is worth no advance, and only half of what is earned.
        return self._deliveries >= self._refresh_at and 2 * (self._spent_ns + self._expected_ns) <= self._earned_ns()

    def is_step_due(self) -> bool:
        """Whether to look inside the step that this delivery begins."""
        if self._deliveries < self._next_step_at:
            return False
        is_affordable = 2 * (self._spent_ns + 2 * self._expected_ns) <= self._earned_ns()
        if self._deliveries > _EARLY_DELIVERIES and not is_affordable:
            return False
        self._next_step_at = 16 * self._deliveries
        return True

    def note_census(self, duration_ns: int, is_cut_short: bool, is_between_steps: bool) -> None:
        self._spent_ns += duration_ns
        self._longest_ns = max(self._longest_ns, duration_ns)
        self._expected_ns = 2 * duration_ns if is_cut_short else duration_ns
        if is_between_steps:
            self._host.note_census()
            self._gpus.note_census()
            self._asked = log.sink.censuses_asked()
            self._refresh_at = 2 * self._deliveries
