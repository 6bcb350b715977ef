"""Names each transform's stage, and has some samples looked at before and after each."""

from __future__ import annotations

import contextlib
import functools
import time
import weakref
from collections.abc import Callable, Sequence
from types import FunctionType
from typing import Any

from .. import events, log
from ..faults import PICTURES, STAGES
from ..inspection.numeric import aside, numpy
from ..inspection.objects import attributes, function_behind, is_library, type_name
from ..inspection.reachable import own_function_in
from ..pictures.probe import SampleProbe
from ..pictures.thumbnails import Thumbnails
from ..side_table import SideTable
from ..sink import Frame, utf8

_MAX_LISTS = 64
_MAX_NAMESAKES = 8
# A transform does the same to all samples, or to a share of them by chance, so each worker's first ones tell.
_SAMPLES_JUDGED = 24
_LEAST_SAMPLES_JUDGED = 8
_EPOCHS_JUDGED = 2
_MAX_JUDGING_NS = 200_000_000
_SAMPLES_WITHOUT_PICTURES = 2
_MAX_TRACKS = 8
_MAX_TRACKS_OF_BATCH = 256
# While the program runs freely, keeping stages may take this much, and then this share of its time.
_FIRST_KEEPING_NS = 250_000_000
_KEEPING_DIVISOR = 20
_BETWEEN_STAGES = b""

# For the rest of a batch, by the id of a Compose that has run in it: its list, their stages, and itself.
settled_stages: dict[int, tuple[Any, list[bytes], Any]] = {}
_listed_at: SideTable[tuple[Frame, ...]] = SideTable()


@STAGES.guarded
def note_listing(transforms: Any) -> None:
    """The program makes a Compose of them. That line stands for a transform whose code is a library's."""
    stack = log.callers()
    for transform in transforms if type(transforms) in (list, tuple) else ():
        with contextlib.suppress(TypeError):  # Some callables have no weak references.
            _listed_at.keep(transform, stack)


class StageNames:
    """Two transforms of one name are "Resize" and "Resize 2", in the order of their first use."""

    def __init__(self, loader: int, is_first_epoch: bool, taken: Sequence[str]) -> None:
        self.loader_id = loader
        # By the ids of a list's transforms: their stages, and what drops the entry when one of them goes.
        self.of_lists: dict[tuple[int, ...], tuple[list[bytes], Any]] = {}
        self._is_first_epoch = is_first_epoch
        self._holders: dict[str, list[Callable[[], Any]]] = {name: [lambda: True] for name in taken}

    @STAGES.guarded_method
    def name_list(self, transforms: Sequence[Any]) -> list[bytes]:
        stages = list(map(self._name, transforms))
        if len(self.of_lists) < _MAX_LISTS:
            key = tuple(map(id, transforms))
            # A dataset may make new transforms for each sample, which then take the old ones' addresses.
            forget = functools.partial(self.of_lists.pop, key)
            with contextlib.suppress(TypeError):
                self.of_lists[key] = stages, [weakref.ref(transform, forget) for transform in transforms]
        return stages

    def _name(self, transform: Any) -> bytes:
        name = transform.__name__ if type(transform) is FunctionType else type_name(transform)
        if name == "Compose" and type(inner := attributes(transform).get("transforms")) is list:
            self.name_list(inner)  # So that namesakes are numbered in the order in which they run.
        holders = self._holders.setdefault(name, [])
        held = [id(holder()) for holder in holders]
        place = next((held.index(wanted) for wanted in (id(transform), id(None)) if wanted in held), len(held))
        place = min(place, _MAX_NAMESAKES - 1)
        stage = f"{name} {place + 1}" if place else name
        if place == len(holders):
            holders.append(lambda: None)
            self._locate(stage, transform)
        with contextlib.suppress(TypeError):
            holders[place] = weakref.ref(transform)
        return utf8(stage)

    def _locate(self, stage: str, transform: Any) -> None:
        function = function_behind(transform)
        stack: Sequence[Frame] = ()
        if not function or is_library(function):
            stack = (_listed_at.get(transform) or ()) if self._is_first_epoch else ()
            function = own_function_in(transform) if self._is_first_epoch and not stack else None
        if function:
            stack = [(function.__code__.co_filename, function.__qualname__, function.__code__.co_firstlineno)]
        if stack:
            log.sink.write_at(events.stage_located(loader=self.loader_id, stage=stage), stack)


class Probing:
    """Chooses the samples to look at, for one worker and epoch. Its own time belongs to no stage."""

    def __init__(self, loader: int, epoch: int, is_stream: bool) -> None:
        self.loader_id = loader
        self.probe: SampleProbe | None = None
        self._is_stream = is_stream
        self._batch = 0
        self._depth = 0  # Of stages under way.
        self._judged_left = _SAMPLES_JUDGED if epoch < _EPOCHS_JUDGED else 0
        self._barren_left = _SAMPLES_WITHOUT_PICTURES
        self._thumbnails: Thumbnails | None = None
        self._began_ns = time.monotonic_ns()
        self._credit_ns = _FIRST_KEEPING_NS if epoch == 0 else 0
        self._spent_ns = 0

    @property
    def is_wanted(self) -> bool:
        return bool(self._barren_left and (self._judged_left or self._thumbnails) and numpy())

    def begin_batch(self, batch: int, number: int) -> None:
        self._batch = batch
        if self._barren_left and (want := log.sink.wants_stages(number)):
            allowed_ns = self._credit_ns + (time.monotonic_ns() - self._began_ns) // _KEEPING_DIVISOR
            self._thumbnails = Thumbnails() if want > 1 or self._spent_ns < allowed_ns else None

    def end_batch(self) -> None:
        settled_stages.clear()
        thumbnails, self._thumbnails, self.probe = self._thumbnails, None, None
        if thumbnails:
            self._work(thumbnails.hand_over, self._batch)

    def begin_sample(self, is_whole_batch: bool = False) -> None:
        tracks = _MAX_TRACKS_OF_BATCH if is_whole_batch and self._thumbnails else _MAX_TRACKS
        self.probe = SampleProbe(tracks) if self.is_wanted else None

    def _work(self, function: Callable[..., Any], *arguments: Any) -> Any:
        began_ns = time.monotonic_ns()
        try:
            return PICTURES.run(self.loader_id, aside, function, *arguments)
        finally:
            self._spent_ns += time.monotonic_ns() - began_ns

    def run_loose(
        self, stages: StageNames, transform: Any, call: Callable[..., Any], /, *inputs: Any, **named: Any
    ) -> Any:
        """For a module that the dataset calls by itself. Most samples do not pass here, so its time stays with Read."""
        names = stages.name_list([transform]) if not self._depth else None
        if not names:
            return call(*inputs, **named)
        try:
            return self._run(names[0], None, transform, call, inputs, named)
        finally:
            log.sink.begin_transform(None, None)

    def run(self, stage: bytes, transform: Any, call: Callable[..., Any], /, *inputs: Any, **named: Any) -> Any:
        """`call` is the transform, or its bound method."""
        self._depth += 1
        try:
            return self._run(stage, stage, transform, call, inputs, named)
        finally:
            self._depth -= 1

    def _run(self, stage: bytes, timed_as: bytes | None, transform: Any, call: Any, inputs: Any, named: Any) -> Any:
        probe = self.probe
        log.sink.begin_transform(_BETWEEN_STAGES, None)
        entered = self._work(probe.before, named or inputs) if probe else None
        steps = sum(len(track.steps) for track in probe.tracks) if probe else 0
        log.sink.begin_transform(timed_as, None)
        outputs = call(*inputs, **named)
        log.sink.begin_transform(_BETWEEN_STAGES, None)
        # A list of transforms inside another has told its own steps.
        if probe and entered and steps == sum(len(track.steps) for track in probe.tracks):
            self._work(probe.after, stage.decode(), transform, entered, outputs)
        return outputs

    def end_sample(self, slot: int, samples: Sequence[int], values: Sequence[Any]) -> None:
        """Several, where one call has loaded them. `slot` is the first one's."""
        probe, self.probe = self.probe, None
        if probe and not values:  # The loader's samples cannot be told apart.
            self._barren_left = 0
        elif probe:
            self._work(self._finish, probe, slot, samples, values)

    def _finish(self, probe: SampleProbe, first_slot: int, samples: Sequence[int], values: Sequence[Any]) -> None:
        tracks, has_pictures = probe.tracks, bool(probe.tracks)
        for slot, (sample, value) in enumerate(zip(samples, values), first_slot):
            if not self.is_wanted:
                break
            probe.tracks = tracks
            joined = probe.join(value, is_sure=len(samples) == 1 and not self._is_stream)
            has_pictures |= bool(joined)
            if self._judged_left:
                self._judged_left -= 1
                probe.report_ranges(self.loader_id, self._batch, sample, joined)
            probe.report_targets(self.loader_id, self._batch, sample, value, joined)
            if self._thumbnails and not self._thumbnails.is_full:
                self._thumbnails.add(slot, probe, probe.tracks)
        self._barren_left = _SAMPLES_WITHOUT_PICTURES if has_pictures else self._barren_left - 1
        if self._spent_ns > _MAX_JUDGING_NS and self._judged_left <= _SAMPLES_JUDGED - _LEAST_SAMPLES_JUDGED:
            self._judged_left = 0
