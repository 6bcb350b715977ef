"""All that the hook tells the recorder and asks of it."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any

Event = tuple[int, bytes]  # Its kind's number, and its encoded fields.
Frame = tuple[str, str, int]  # File, function and line.
UNKNOWN = -1


def utf8(value: str) -> bytes:
    return value.encode(errors="replace")


class Sink:
    """This one records nothing and never pauses. `NativeSink` leads to the recorder, and tests have their own."""

    def __init__(self) -> None:
        self._ids = itertools.count(1)

    def new_ids(self, count: int) -> int:
        """The first of that many, which go up in twos."""
        return next(self._ids) << 32

    def write(self, event: Event) -> None: ...

    def write_at(self, event: Event, stack: Sequence[Frame]) -> None:
        """The stack's innermost frame comes first."""

    def write_here(self, event: Event) -> None:
        """With the thread's Python stack."""

    # The recorder keeps each thread's batch, sample and stage, so that it can tag blocks and outlast SIGKILL.

    def begin_batch(self, batch: int, loader: int, epoch: int, number: int, worker: int) -> None: ...

    def resume_batch(self, batch: int) -> None:
        """Makes it the thread's own again, after a loader inside its loader has had the thread."""

    def end_batch(self) -> None: ...

    def begin_stage(self, name: bytes | None, sample: int) -> None:
        """Ends the stage before. None begins no other."""

    def begin_transform(self, name: bytes | None, transform: Any) -> Any:
        """A stage inside the current one, to which None returns. Gives `transform` back."""
        return transform

    def end_sample(self, sample: int, asked: int, content_hash: int, key: bytes | None) -> None: ...

    def load_sample(self, dataset: Any, loaded: list[int], index: int) -> Any:
        """Gives `dataset[index]`, with its Read stage and end_sample(), and then adds the index to `loaded`."""
        value = dataset[index]
        loaded.append(index)
        return value

    def add_sample(self, sample: int, file: bytes, key: bytes) -> None:
        """One that is first seen in its finished batch."""

    def block_at(self, address: int) -> int:
        """The id of the block that holds the address, which is recorded from now on however small it is."""
        return 0

    def hide_allocations(self, change: int) -> None:
        """The thread's new blocks stay out of the recording while the changes add up to more than 0."""

    def search_fresh_blocks(self, size_bytes: int, dtype: int) -> None:
        """See core/capture/preload/fresh_values.c, also for the next."""

    def are_fresh_blocks_clean(self, addresses: int, count: int) -> bool:
        return False

    def queued_ns(self) -> int:
        """For how long the thread has been ready to run with no core."""
        return UNKNOWN

    def blocked_ns(self) -> int:
        """For how long the thread has waited on locks, and so on queues and futures."""
        return 0

    # Pausing.

    def add_loader(self, loader: int, rank: int) -> None: ...

    def set_collective_timeout(self, ranks: int, timeout_ns: int) -> None: ...

    def must_pause_at(self, loader: int, batch: int, number: int) -> bool:
        return False

    def is_paused(self) -> bool:
        return False

    def is_watched(self) -> bool:
        """By a window."""
        return False

    def wants_values(self, is_paused: bool) -> bool:
        return False

    def wants_stages(self, number: int) -> int:
        """See how_much_are_stages_wanted() in core/capture/batch_values.h."""
        return 0

    def take_values(self, values: int) -> None:
        """The address of a `batch_values` of core/capture/batch_values.h."""

    # GPU memory.

    def uses_gpu(self) -> bool:
        return False

    def source_of_copy(self, address: int, times_ns: int) -> int:
        """The host address that a GPU's block was last copied from, or 0. See hook_copies.c for the times."""
        return 0

    def read_later(self, address: int, size_bytes: int, stream: int) -> int:
        """Where a few bytes of a GPU's memory will arrive, or 0. See core/capture/preload/gpu/hook_copies.c."""
        return 0

    def live_gpu_bytes(self) -> int:
        return 0

    # The census. See core/capture/census/hook_census.c.

    def walk_objects(self, request: int) -> int:
        return 0

    def log_census(self, owners: int, first_claims: bytes, size_bytes: int, with_pages: bool) -> None: ...

    def workers_growth_bytes(self) -> int:
        return 0
