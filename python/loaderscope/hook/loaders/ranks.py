"""What torch.distributed says about this process."""

from __future__ import annotations

import contextlib
import os
import sys
import threading
from collections.abc import Iterator
from typing import Any

from ..patching import replace_method
from ..side_table import SideTable
from ..signal_handlers import raise_if_from_handler

_LAUNCHER_VARIABLES = (
    ("RANK", "WORLD_SIZE"),
    ("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"),
    ("PMI_RANK", "PMI_SIZE"),
    ("SLURM_PROCID", "SLURM_STEP_NUM_TASKS"),
)

_joins_entered = 0


class _Dispatching(threading.local):
    """Whether the thread is in a dispatcher, which has the first rank load for all."""

    fetched: int | None = None  # How many batches it has taken there.

    @contextlib.contextmanager
    def block(self) -> Iterator[None]:
        self.fetched = 0
        try:
            yield
        finally:
            self.fetched = None

    def count_batch(self) -> bool:
        """Whether it is for another rank."""
        if self.fetched is None:
            return False
        self.fetched += 1
        return self.fetched > 1


dispatching = _Dispatching()
dispatched_loaders: SideTable[bool] = SideTable()


def is_dispatched(loader: Any) -> bool:
    return dispatching.fetched is not None or bool(dispatched_loaders.get(loader))


def _world() -> Any:
    distributed = sys.modules.get("torch.distributed")
    is_set_up = distributed and distributed.is_available() and distributed.is_initialized()
    return distributed.group.WORLD if distributed and is_set_up else None


def rank_and_world_size() -> tuple[int, int]:
    if (world := _world()) is not None:
        return world.rank(), world.size()
    for names in _LAUNCHER_VARIABLES:
        rank, size = (os.environ.get(name, "") for name in names)
        if rank.isdigit() and size.isdigit():
            return int(rank), int(size)
    return 0, 1


def collectives() -> int | None:
    """How many the default group has begun, where its backend counts them."""
    try:
        return _world()._get_sequence_number_for_group()
    except (AttributeError, RuntimeError) as error:
        raise_if_from_handler(error)
        return None


def collective_timeout_seconds() -> float | None:
    """How long a rank waits for the others. None where there are no others."""
    world = _world()
    if world is None or world.size() < 2:
        return None
    try:
        return min(world._get_backend(kind).options._timeout for kind in world._device_types).total_seconds()
    except (AttributeError, RuntimeError, ValueError):
        return sys.modules["torch.distributed"].constants.default_pg_timeout.total_seconds()


def is_joined() -> bool:
    return _joins_entered > 0


def _count_join(change: int) -> Any:
    def call(original: Any, *arguments: Any) -> Any:
        global _joins_entered
        _joins_entered += change
        return original(*arguments)

    return call


def patch(module: Any) -> None:
    replace_method(module.Join, "__enter__", _count_join(1))
    replace_method(module.Join, "__exit__", _count_join(-1))
