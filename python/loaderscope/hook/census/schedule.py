"""Decides when a process takes a census, so that all of them together cost it a hundredth of its time."""

from __future__ import annotations

import os
import time

from .. import imports, log

_TIME_PER_CENSUS_TIME = 100
# A short run whose memory keeps growing may take a few censuses before it has earned them. Counting them, and not
# only their time, lets a slow or busy machine name the owner that grows too.
_CENSUSES_IN_ADVANCE = 4
_LEAST_ADVANCE_NS = 300_000_000
_MOST_ADVANCE_NS = 2_000_000_000
_LONGEST_WALK_NS = 5_000_000_000
_SHORTEST_WALK_NS = 10_000_000
_LOOK_INTERVAL_NS = 20_000_000
_LEAST_RISE_BYTES = 8 << 20
_LEAST_RISE_IN_WORKER_BYTES = 32 << 20
_EARLY_DELIVERIES = 2  # The first step makes the gradients and the optimizer's state.


def _resident_bytes(with_files: bool) -> int:
    try:
        descriptor = os.open("/proc/self/statm", os.O_RDONLY)
    except OSError:  # The program has used up its descriptors.
        return 0
    try:
        _, resident, of_files, *_ = os.read(descriptor, 256).split()
    finally:
        os.close(descriptor)
    return (int(resident) - (0 if with_files else int(of_files))) * os.sysconf("SC_PAGESIZE")


class _Level:
    """A level that only swings between what it has been before has not moved."""

    def __init__(self, least_rise_bytes: int, first_bytes: int = 0) -> None:
        self._least_rise_bytes = least_rise_bytes
        self._steady = self._highest = self.now = first_bytes

    def has_moved(self) -> bool:
        return self._has_fallen() or self.now - self._highest >= max(self._least_rise_bytes, self._highest // 50)

    def has_moved_far(self) -> bool:
        """However long a level rises, this is true only a few times for each doubling of its rise."""
        return self.has_moved() and self.now - self._highest >= (self._highest - self._steady) // 3

    def has_doubled_its_rise(self) -> bool:
        return self.has_moved() and self.now - self._highest >= self._highest - self._steady

    def note_census(self, is_early: bool) -> None:
        self._highest = self.now if self._has_fallen() else max(self._highest, self.now)
        self._steady = self._highest if is_early else min(self._steady, self._highest)

    def _has_fallen(self) -> bool:
        return self._highest - self.now >= max(self._least_rise_bytes, self._highest // 5)


class Schedule:
    def __init__(self, is_forked: bool = False) -> None:
        self._is_forked = is_forked
        self._started_ns = time.monotonic_ns() if is_forked else imports.STARTED_NS
        self._advance_ns = 0
        self._spent_ns = 0
        self._longest_ns = 0
        self._expected_ns = _SHORTEST_WALK_NS
        self._next_look_ns = 0
        # A forked process maps its libraries' pages again as it touches them, which is no growth.
        self._host = (
            _Level(_LEAST_RISE_IN_WORKER_BYTES, _resident_bytes(False)) if is_forked else _Level(_LEAST_RISE_BYTES)
        )
        self._gpus = _Level(_LEAST_RISE_BYTES)
        self._workers = _Level(_LEAST_RISE_IN_WORKER_BYTES)
        self._levels = self._host, self._gpus, self._workers
        self._deliveries = 0
        self._refresh_at = 0
        self._next_step_at = _EARLY_DELIVERIES

    def _earned_ns(self) -> int:
        return (time.monotonic_ns() - self._started_ns) // _TIME_PER_CENSUS_TIME

    def can_afford(self, with_advance: bool = True, censuses: int = 1) -> bool:
        """The advance counts only while it has room for that many."""
        advance_ns = self._advance_ns - (censuses - 1) * self._expected_ns if with_advance else 0
        return self._spent_ns + self._expected_ns <= max(self._earned_ns(), advance_ns)

    def can_afford_whole_walk(self) -> bool:
        return self._spent_ns + self._longest_ns <= self._earned_ns()

    def deadline_ns(self, is_worker: bool) -> int:
        """Every forked worker of every epoch would pay again for a walk that runs into debt."""
        credit_ns = max(self._earned_ns() - self._spent_ns, _SHORTEST_WALK_NS)
        return time.monotonic_ns() + (credit_ns if is_worker and self._is_forked else _LONGEST_WALK_NS)

    def _look(self) -> bool:
        """False if the last look is still fresh."""
        if (now_ns := time.monotonic_ns()) < self._next_look_ns:
            return False
        self._next_look_ns = now_ns + _LOOK_INTERVAL_NS
        self._host.now, self._gpus.now = _resident_bytes(not self._is_forked), log.sink.live_gpu_bytes()
        self._workers.now = log.sink.workers_growth_bytes()
        return True

    def _awaits_first_census(self) -> bool:
        """A forked process starts from its parent's."""
        return not self._is_forked and not self._spent_ns

    def is_due_in_worker(self) -> bool:
        return self._look() and self._host.has_moved_far() and (self._awaits_first_census() or self.can_afford())

    def is_due_at_delivery(self) -> bool:
        self._deliveries += 1
        if self._deliveries <= _EARLY_DELIVERIES:
            self._next_look_ns = 0
            return self._look()
        if not self._look():
            return False
        if any(level.has_doubled_its_rise() for level in self._levels):
            return self.can_afford()
        if any(level.has_moved_far() for level in self._levels):
            # The last few of the advance are spread wide, or they would all go on the start of a rise.
            return self.can_afford(censuses=_CENSUSES_IN_ADVANCE)
        if any(level.has_moved() for level in self._levels):
            return self.can_afford(with_advance=False)
        # Owners may change while the total stays level. That is worth only half of what is earned.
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
        is_early = self._awaits_first_census() or 0 < self._deliveries <= _EARLY_DELIVERIES
        self._spent_ns += duration_ns
        self._longest_ns = max(self._longest_ns, duration_ns)
        self._expected_ns = 2 * duration_ns if is_cut_short else duration_ns
        if is_early:
            wanted_ns = max(_LEAST_ADVANCE_NS, _CENSUSES_IN_ADVANCE * self._longest_ns)
            self._advance_ns = self._spent_ns + min(wanted_ns, _MOST_ADVANCE_NS)
        if is_between_steps:
            for level in self._levels:
                level.note_census(is_early)
            self._refresh_at = 2 * self._deliveries
