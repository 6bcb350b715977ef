"""Follows one loader's batches from `next()` to the model.

A plain loop gets a batch as it leaves the loader, so that is its delivery. Where something reads ahead, as a trainer
or a prefetching thread does, the delivery waits until the model is called with the batch.
"""

from __future__ import annotations

import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field

from .. import events, log
from ..census import taking as census
from ..events import Evidence
from ..loaders import pausing
from .inputs import LoaderInputs
from .places import Input, Place

_MAX_DELIVERED_AND_UNUSED = 64
_MAX_AHEAD_UNPROVEN = 256
_MAX_AHEAD = 2048
# What reads ahead soon comes back for the next batch. A loop that takes longer works on them, with no model.
_MAX_IDLE_NS = 1_000_000_000
_LEAST_IDLE_BATCHES = 3
_JUST_IN_TIME_NS = 5_000_000
_UNTIMED_WAITS_TO_MENTION = 10


@dataclass
class Progress:
    """Of one epoch. Its batches hold this and not the epoch, which ends when its iterator goes."""

    number: int
    has_ended: bool = False
    is_complete: bool = False
    has_reached_model: bool = False

    @property
    def is_abandoned(self) -> bool:
        return self.has_ended and not self.is_complete


@dataclass(eq=False)
class Fetched:
    """A batch that has left its loader."""

    id: int
    number: int
    loader: int
    epoch: Progress
    fetch_ns: int
    show: Callable[[bool], None] | None  # Hands over its values. It is told whether the loop is held.
    is_companion: bool  # It was fetched for another rank, along with the one before.
    places: list[Place] = field(default_factory=list)
    time_ns: int = field(default_factory=time.monotonic_ns)
    thread: int = field(default_factory=threading.get_ident)
    is_delivered: bool = False
    is_guess: bool = False
    is_trained: bool = False


class Feed:
    """One thread may fetch while another uses, so `unused` is only copied whole and changed at its ends."""

    def __init__(self, loader: int) -> None:
        self.unused: deque[Fetched] = deque()  # By the model.
        self.inputs = LoaderInputs(loader)
        self.is_ahead = False
        self.is_proven = False  # The model has been given one batch while a later one had been fetched.
        self.is_traceable = False
        self.was_asked = False  # Since the model was last given a batch.
        self.given: Fetched | None = None
        self.show_again: Callable[[bool], None] | None = None  # Under a window, kept in case the newest step fails.
        self._loader = loader
        self._in_use: dict[int, list[int]] = {}  # By epoch.
        self._waited_ns = 0
        self._blocked_ns = 0
        self._delivered_ns = 0
        self._untimed_waits = 0
        self._model_thread = 0
        self._lag: int | None = None

    def waiting(self) -> list[Fetched]:
        return [one for one in list(self.unused) if not one.is_delivered]

    def ask(self, epoch: Progress) -> None:
        """The loader is asked for a batch."""
        self.show_again = None
        if not self.is_ahead:
            return self._finish_step(epoch.number)
        was_asked, self.was_asked = self.was_asked, True
        unused = list(self.unused)
        idle_ns = time.monotonic_ns() - unused[0].time_ns - self._waited_ns if unused else 0
        is_idle = not self.is_proven and len(unused) >= _LEAST_IDLE_BATCHES and idle_ns > _MAX_IDLE_NS
        if is_idle or len(unused) > (_MAX_AHEAD if self.is_proven else _MAX_AHEAD_UNPROVEN):
            self.is_ahead, self._waited_ns = False, 0
            for batch in self.waiting():
                self._finish_steps()
                self._deliver(batch, batch.fetch_ns, may_pause=False)
            self._finish_steps()
        elif not was_asked and self.given and self.given.thread == self._model_thread:
            self._keep_lag(unused)
            self._finish_steps()

    def _keep_lag(self, unused: list[Fetched]) -> None:
        """Where batches can only be counted, a wrapper that joins several would leave ever more of them behind."""
        self._lag = len(unused) if self._lag is None else self._lag
        if not self.is_traceable and len(unused) > self._lag:
            self._pass_over(unused[: len(unused) - self._lag])

    def receive(self, batch: Fetched) -> None:
        """Unless it is read ahead, this returns once a window lets the loop have it."""
        self.unused.append(batch)
        if self.is_ahead:
            self._waited_ns += batch.fetch_ns
            log.sink.write(events.wait_ended(loader=self._loader))
            return
        if len(self.unused) > _MAX_DELIVERED_AND_UNUSED:
            self.unused.popleft()
        self._deliver(batch, batch.fetch_ns)

    def _finish_step(self, epoch: int) -> None:
        for batch in self._in_use.pop(epoch, ()):
            log.sink.write(events.batch_consumed(batch=batch))

    def _finish_steps(self) -> None:
        for number in list(self._in_use):
            self._finish_step(number)

    def end_epoch(self, epoch: Progress) -> None:
        if not self.is_ahead:
            self._finish_step(epoch.number)
            if epoch.is_complete:
                self._pass_over([batch for batch in list(self.unused) if batch.epoch is epoch])

    def note_freed_memory(self) -> None:
        """So that what is later copied from the same addresses is not taken for these batches."""
        for batch in self._known():
            for place in batch.places:
                place.note_if_freed()

    def _known(self) -> list[Fetched]:
        return [*filter(None, [self.given]), *list(self.unused)]

    def batches_behind(self, inputs: list[Input]) -> list[Fetched]:
        """An input that several batches share, such as a reused buffer, says nothing."""
        self.note_freed_memory()
        known = self._known()
        found = []
        for one in inputs:
            behind = [batch for batch in known if any(place.holds(one) for place in batch.places)]
            # A reused buffer held the newest of its batches when it was copied to a GPU.
            found += behind[-1:] if len(behind) == 1 or one.source else []
        return [batch for batch in known if batch in found]

    def next_in_line(self) -> list[Fetched]:
        unused = list(self.unused)
        current = [batch for batch in unused if not batch.epoch.is_abandoned]
        current = current or [batch for batch in unused if batch.epoch is unused[-1].epoch]
        return current[:1] if self.is_ahead else current

    def give(self, batches: list[Fetched], is_guess: bool, may_pause: bool = True) -> list[Fetched]:
        """The model is called with these. Gives them with their companions."""
        unused = list(self.unused)
        later = unused[unused.index(batches[-1]) + 1 :]
        while later and later[0].is_companion:
            batches = [*batches, later.pop(0)]
        self._model_thread = threading.get_ident()
        self.is_proven |= bool(later) or batches[0].thread != self._model_thread
        self.is_traceable |= not is_guess
        self.was_asked = False
        if self.is_ahead:
            self._finish_steps()
        if earlier := unused[: unused.index(batches[-1])]:
            self._pass_over([batch for batch in earlier if batch not in batches])
        for batch in batches:
            self.unused.remove(batch)
            batch.epoch.has_reached_model = True
            if not batch.is_delivered:
                batch.is_guess = is_guess and bool(later)
                self._deliver(batch, self._take_wait(batch), may_pause and not batch.is_companion)
            log.sink.write(events.batch_used(batch=batch.id, loader=self._loader, epoch=batch.epoch.number))
        self.given = batches[0]
        self.is_ahead = self.is_proven
        return batches

    def drop_abandoned(self, but: Progress | None = None) -> None:
        self._pass_over([one for one in list(self.unused) if one.epoch.is_abandoned and one.epoch is not but])

    def close(self) -> None:
        self._pass_over(list(self.unused))
        self._finish_steps()

    def _pass_over(self, batches: list[Fetched]) -> None:
        """The model was not seen to get them. The program may have used them otherwise, unless it left their epoch."""
        for batch in batches:
            self.unused.remove(batch)
            if batch.is_delivered:
                continue
            if not (batch.epoch.is_abandoned and batch.epoch.has_reached_model):
                self._deliver(batch, self._take_wait(batch), may_pause=False)
                self._in_use[batch.epoch.number].remove(batch.id)
            log.sink.write(events.batch_consumed(batch=batch.id))

    def _take_wait(self, batch: Fetched) -> int:
        """How long this thread has waited for data since the last delivery."""
        waited_ns, self._waited_ns = self._waited_ns, 0
        if batch.thread == threading.get_ident():
            return waited_ns
        blocked_before_ns, self._blocked_ns = self._blocked_ns, log.sink.blocked_ns()
        if not self._delivered_ns or batch.time_ns < self._delivered_ns:  # It was ready in time.
            return 0
        is_just_in_time = time.monotonic_ns() - batch.time_ns < _JUST_IN_TIME_NS
        self._untimed_waits += is_just_in_time and self._blocked_ns == blocked_before_ns
        if self._untimed_waits == _UNTIMED_WAITS_TO_MENTION:
            why = "the loop seems to poll for another thread's batches, so its waits were not timed; use a queue.Queue"
            log.miss(why, Evidence.TIMING, self._loader)
        return self._blocked_ns - blocked_before_ns

    def _deliver(self, batch: Fetched, wait_ns: int, may_pause: bool = True) -> None:
        batch.is_delivered = True
        self._in_use.setdefault(batch.epoch.number, []).append(batch.id)
        is_held = may_pause and log.sink.must_pause_at(self._loader, batch.id, batch.number)
        if batch.show and log.sink.wants_values(is_held):
            batch.show(is_held)
        self.show_again = batch.show if not is_held and log.sink.is_watched() else None
        batch.show = None
        census.note_delivery()
        fetch_ns = None if wait_ns == batch.fetch_ns else batch.fetch_ns
        log.sink.write_here(
            events.batch_delivered(
                batch=batch.id,
                wait_ns=wait_ns,
                fetch_ns=fetch_ns,
                is_guess=batch.is_guess,
                process_cpu_ns=time.process_time_ns(),
            )
        )
        if is_held:
            pausing.wait()
        self._delivered_ns = time.monotonic_ns()
