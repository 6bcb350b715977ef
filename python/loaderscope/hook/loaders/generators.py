"""Follows the random generators that an epoch's first samples draw from."""

from __future__ import annotations

import functools
import itertools
import pickle
import random
import sys
import zlib
from collections.abc import Callable
from types import GeneratorType
from typing import Any

from .. import events, log
from ..events import Evidence
from ..faults import GENERATORS
from ..inspection.arrays import as_array
from ..inspection.objects import PLAIN_KINDS, function_of
from ..inspection.reachable import MAX_OBJECTS, Walk
from ..retention.references import variables_of

_MAX_GENERATORS = 64
_SAMPLES_WATCHED = 32
_SAMPLES_WITH_ALL_WATCHED = 4
_BATCHES_WATCHED = 8
_SEED_BYTES = 8


def _torch_state(generator: Any) -> int:
    state = generator.get_state()
    array = as_array(state)
    # It begins with the seed, of which the CPU's generator ignores the upper half.
    skipped = _SEED_BYTES if generator.device.type == "cpu" else 0
    return zlib.crc32(array.read(skipped, array.size_bytes - skipped)) if array else 0


def _state_reader(value: Any) -> Callable[[], int] | None:
    kind = type(value)
    if issubclass(kind, random.Random) and not issubclass(kind, random.SystemRandom):
        return lambda: hash(random.Random.getstate(value)[1])
    if kind is getattr(sys.modules.get("torch"), "Generator", None):
        return functools.partial(_torch_state, value)
    if numpy_random := sys.modules.get("numpy.random"):
        if kind is numpy_random.Generator:
            return lambda: zlib.crc32(pickle.dumps(value.bit_generator.state))
        if kind is numpy_random.RandomState:
            return lambda: zlib.crc32(pickle.dumps(value.get_state(legacy=False)))
    return None


def _find(loader: int, roots: dict[str, Any]) -> tuple[dict[str, Callable[[], int]], list[str]]:
    """Also gives the paths of what has Albumentations' way to seed its generators."""
    walk = Walk(roots, is_end=_state_reader)
    objects = [(path, value) for path, value in walk if type(value) not in PLAIN_KINDS]
    seedable = [
        path for path, value in objects if path.startswith("dataset.") and function_of(value, "set_random_seed")
    ]
    found = {path: reader for path, value in objects if (reader := _state_reader(value))}
    if walk.is_cut_short or len(found) > _MAX_GENERATORS:
        why = f"the search for random generators stopped at {MAX_OBJECTS:,} objects or {_MAX_GENERATORS} generators"
        log.miss(why, Evidence.GENERATORS, loader)
    return dict(itertools.islice(found.items(), _MAX_GENERATORS)), seedable


def _global_generators() -> dict[str, Any]:
    return {
        "Python's random": getattr(random.random, "__self__", None),
        "PyTorch's global generator": getattr(sys.modules.get("torch"), "default_generator", None),
        "NumPy's global generator": getattr(sys.modules.get("numpy.random.mtrand"), "_rand", None),
    }


class GeneratorWatch:
    """For one worker and epoch. It begins after the first sample, by when a dataset has made and seeded its own."""

    def __init__(self, loader: int, epoch: int, worker: int | None, roots: dict[str, Any]) -> None:
        self.loader_id = loader
        self.stream: Any = None
        self.samples_left = _SAMPLES_WATCHED
        self.batches_left = _BATCHES_WATCHED
        self._epoch = epoch
        self._worker = worker
        self._roots = roots
        self._readers: dict[str, Callable[[], int]] = {}
        self._seedable: list[str] = []
        self._locals: set[str] = set()
        self._drawn: set[str] = set()
        self._states: dict[str, int] = {}

    @GENERATORS.guarded_method
    def skip_draws(self) -> None:
        """What the training loop drew between two batches is not the dataset's doing."""
        self._states = {name: read() for name, read in self._readers.items()}

    def note_sample(self) -> None:
        """A state is slow to read, so one that the first few samples leave alone is read only after batches."""
        self.samples_left -= 1
        self._note_draws(self.samples_left >= _SAMPLES_WATCHED - _SAMPLES_WITH_ALL_WATCHED)

    def note_batch(self) -> None:
        self.batches_left -= 1
        self._note_draws(True)

    @GENERATORS.guarded_method
    def _note_draws(self, reads_all: bool) -> None:
        if not self._readers:
            self._begin()
        for name in self._readers if reads_all else self._drawn:
            state = self._readers[name]()
            if state != self._states.get(name, state):
                self._drawn.add(name)
                log.sink.write(
                    events.generator_seen(
                        name=name,
                        loader=self.loader_id,
                        epoch=self._epoch,
                        worker=self._worker,
                        state_hash=state & log.HASH_MASK,
                        is_local=name in self._locals,
                        seeding_method=next(
                            (f"{path}.set_random_seed" for path in self._seedable if name.startswith(f"{path}.")), ""
                        ),
                    )
                )
            self._states[name] = state

    def _begin(self) -> None:
        self._readers, self._seedable = _find(self.loader_id, {**_global_generators(), **self._roots})
        frame = self.stream.gi_frame if type(self.stream) is GeneratorType else None
        for name, value in variables_of(frame) if frame else ():
            if reader := _state_reader(value):
                self._locals.add(label := f"{name} in {self.stream.__qualname__}")
                self._readers[label] = reader
