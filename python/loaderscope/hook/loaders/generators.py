"""Follows the random generators that an epoch's first samples draw from."""

from __future__ import annotations

import contextlib
import functools
import pickle
import random
import sys
import zlib
from collections import OrderedDict, deque
from collections.abc import Callable, Iterator
from types import FunctionType, GeneratorType, MethodType
from typing import Any

from .. import events, log
from ..events import Evidence
from ..faults import GENERATORS
from ..inspection.arrays import as_array
from ..inspection.objects import PLAIN, attributes, is_library, parts, path_to
from ..retention.references import variables_of

_MAX_OBJECTS = 2000
_MAX_PARTS = 64
_MAX_GENERATORS = 64
_SAMPLES_WATCHED = 32
_SAMPLES_WITH_ALL_WATCHED = 4
_BATCHES_WATCHED = 8


def _torch_state(generator: Any) -> int:
    state = generator.get_state()
    array = as_array(state)
    return zlib.crc32(array.read(0, array.size_bytes)) if array else 0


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


def _reachable_from(path: str, value: Any) -> Iterator[tuple[str, Any]]:
    kind = type(value)
    if kind is FunctionType:
        if is_library(value):
            return
        code = value.__code__
        yield from ((name, value.__globals__[name]) for name in code.co_names if name in value.__globals__)
        yield from ((f"a default of {value.__name__}", default) for default in value.__defaults__ or ())
        for name, cell in zip(code.co_freevars, value.__closure__ or ()):
            with contextlib.suppress(ValueError):
                yield name, cell.cell_contents
    elif kind is MethodType:
        yield from ((path, value.__self__), (path, value.__func__))
    elif kind is functools.partial:
        yield from ((path, part) for part in (value.func, *value.args, *value.keywords.values()))
    else:
        is_container = issubclass(kind, (list, tuple, dict))
        found = parts(value, _MAX_PARTS if is_container else None)
        if len(found) < _MAX_PARTS or not is_container:  # A long one holds data.
            yield from ((path_to(path, key), part) for key, part in found)
        for base in kind.__mro__ if attributes(value) or not is_library(kind) else ():
            if not is_library(base):
                yield from ((f"{base.__name__}.{name}", member) for name, member in vars(base).items())


def _may_hold_any(value: Any) -> bool:
    """Each torch.nn.Module has a dozen empty containers, which would use up the search."""
    return bool(value) if type(value) in (dict, OrderedDict, list, tuple, set) else type(value) not in PLAIN


def _find(loader: int, roots: dict[str, Any]) -> dict[str, Callable[[], int]]:
    found: dict[str, Callable[[], int]] = {}
    pending = deque(roots.items())
    seen: set[int] = set()
    while pending:
        path, value = pending.popleft()
        if id(value) in seen:
            continue
        if len(seen) == _MAX_OBJECTS or len(found) == _MAX_GENERATORS:
            why = (
                f"the search for random generators stopped at {_MAX_OBJECTS:,} objects or {_MAX_GENERATORS} generators"
            )
            log.miss(why, Evidence.GENERATORS, loader)
            break
        seen.add(id(value))
        if reader := _state_reader(value):
            found[path] = reader
        else:
            pending += (part for part in _reachable_from(path, value) if _may_hold_any(part[1]))
    return found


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
                    )
                )
            self._states[name] = state

    def _begin(self) -> None:
        self._readers = _find(self.loader_id, {**_global_generators(), **self._roots})
        frame = self.stream.gi_frame if type(self.stream) is GeneratorType else None
        for name, value in variables_of(frame) if frame else ():
            if reader := _state_reader(value):
                self._locals.add(label := f"{name} in {self.stream.__qualname__}")
                self._readers[label] = reader
