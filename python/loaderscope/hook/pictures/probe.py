"""Looks at one sample before and after each of its transforms."""

from __future__ import annotations

import sys
from types import FrameType
from typing import Any

from .. import events, log
from ..inspection.numeric import float_bits, numpy
from ..inspection.objects import is_library_file
from ..patching import HOOK_FOLDER
from ..retention.references import variables_of
from . import masks, targets
from .pixels import Boxes, Picture, boxes_in, is_equal, is_pillow_image, leaves_of, picture_of, pictures_in
from .tracks import READ, Step, Track, step_of

_MAX_STEPS = 32
_MAX_CALLERS = 3
_MAX_MASK_BYTES = 16 << 20
_SPREAD_VALUES = 1 << 14


def range_of(picture: Picture) -> tuple[float, float]:
    """Without NaN."""
    np = numpy()
    return float(np.fmin.reduce(picture.values, None)), float(np.fmax.reduce(picture.values, None))


def describe_step(step: Step) -> bytes:
    picture = step.picture
    lowest, highest = range_of(picture)
    every = int((picture.values.size / _SPREAD_VALUES) ** 0.5) + 1
    reach = max((abs(mean) + 2 * abs(deviation) for mean, deviation in zip(step.mean, step.deviation)), default=0)
    return events.stage_values(
        stage=step.stage,
        dtype=picture.dtype,
        shape=picture.shape,
        lowest_bits=float_bits(lowest),
        highest_bits=float_bits(highest),
        deviation_bits=float_bits(float(picture.values[::every, ::every].std(dtype="float64"))),
        normal_mean_bits=float_bits(sum(step.mean) / max(len(step.mean), 1)),
        normal_reach_bits=float_bits(reach),
    )


def _own_variables() -> dict[str, Any]:
    """Of the program's functions that have called the transforms."""
    found: dict[str, Any] = {}
    frame: FrameType | None = sys._getframe()
    callers = 0
    while frame and callers < _MAX_CALLERS and not frame.f_code.co_filename.endswith("_utils/fetch.py"):
        file = frame.f_code.co_filename
        if not file.startswith(HOOK_FOLDER) and not is_library_file(file):
            found |= {f"{name} {callers}": value for name, value in variables_of(frame) if name != "self"}
            callers += 1
        frame = frame.f_back
    return found


class SampleProbe:
    """It copies what it sees, since a transform may work in place."""

    def __init__(self, max_tracks: int) -> None:
        self.tracks: list[Track] = []
        self.remarks: dict[tuple[int, str], str] = {}  # By a track's id and a stage.
        self._max_tracks = max_tracks
        self._earlier_masks: list[Any] = []  # Pictures, and Pillow's images that are yet to be decoded.
        self._earlier_boxes: list[Boxes] = []
        self._has_looked_around = False

    def _track_of(self, value: Any) -> Track | None:
        """It goes by values, so it outlasts a conversion between two lists of transforms."""
        if not (picture := picture_of(value)):
            return None
        known = next((track for track in self.tracks if is_equal(track.last.values, picture.values)), None)
        if known or len(self.tracks) == self._max_tracks:
            return known
        self.tracks.append(Track([Step(READ, picture.kept())], log.callers()))
        return self.tracks[-1]

    def _look_around(self, inputs: Any) -> None:
        self._has_looked_around = True
        around = {"given": inputs, **_own_variables()}
        for name, held in around.items():
            for _, leaf in leaves_of(held):
                picture = picture_of(leaf)
                if picture and picture.values.shape[2] == 1 and picture.values.nbytes <= _MAX_MASK_BYTES:
                    self._earlier_masks.append(picture.kept())
                elif not picture and is_pillow_image(leaf):
                    self._earlier_masks.append(leaf)
            self._earlier_boxes += boxes_in({name: held}, (1 << 16, 1 << 16)).values()

    def before(self, inputs: Any) -> list[Any]:
        """Gives what after() needs: each picture's track, or an image that the transform has yet to decode."""
        if not self._has_looked_around:
            self._look_around(inputs)
        found = [(leaf, self._track_of(leaf)) for _, leaf in leaves_of(inputs)]
        entered = [track or leaf for leaf, track in found if track or is_pillow_image(leaf)]
        return [self._first_boxes(inputs, entered), *entered]

    @staticmethod
    def _first_boxes(value: Any, entered: list[Any]) -> Boxes | None:
        extent = entered[0].last.extent if entered and type(entered[0]) is Track else (1 << 16, 1 << 16)
        return next(iter(boxes_in(value, extent).values()), None)

    def after(self, stage: str, transform: Any, entered: list[Any], outputs: Any) -> None:
        given_boxes, *pictures = entered
        tracks = [one if type(one) is Track else self._track_of(one) for one in pictures]
        boxes = self._first_boxes(outputs, [])
        for track, picture in zip(tracks, pictures_in(outputs).values()):
            if track and len(track.steps) < _MAX_STEPS:
                if len(track.steps) == 1:
                    track.steps[0] = track.steps[0]._replace(boxes=given_boxes)
                track.steps.append(step_of(stage, transform, track.last, picture, boxes))
            given_boxes = boxes = None

    def join(self, sample: Any, is_sure: bool) -> dict[str, tuple[Picture, Track | None]]:
        """The sample's pictures, each with the track that led to it. A track gains what the dataset did after it.

        Unless it `is_sure` that the transforms worked on this very sample, only equal values count.
        """
        pictures = pictures_in(sample)
        left = list(self.tracks)
        found: dict[str, Track] = {}
        for needs_equal in (True, False) if is_sure else (True,):
            for path, picture in pictures.items():
                for at, track in enumerate(left if path not in found else ()):
                    last = track.last.values
                    if is_equal(last, picture.values) if needs_equal else last.shape == picture.values.shape:
                        found[path] = left.pop(at)
                        if not needs_equal or picture.dtype != track.last.dtype:
                            track.steps.append(Step(READ, picture.kept()))
                        break
        if not is_sure:
            self.tracks = list(found.values())
        return {path: (picture, found.get(path)) for path, picture in pictures.items()}

    def report_ranges(self, loader: int, batch: int, sample: int | None, joined: dict[str, Any]) -> None:
        largest, own = max(joined.values(), key=lambda pair: pair[0].values.size, default=(None, None))
        if largest and not own:
            own = Track([Step(READ, largest)], ())
        for track in [*self.tracks, *([own] if own and not own.stack else [])]:
            stages = map(describe_step, track.steps)
            probed = events.picture_probed(
                loader=loader, batch=batch, sample=sample, stages=stages, is_largest_of_sample=track is own
            )
            log.sink.write_at(probed, track.stack)

    def report_targets(self, loader: int, batch: int, sample: int, value: Any, joined: dict[str, Any]) -> None:
        found_masks = {path: pair for path, pair in joined.items() if masks.is_mask(pair[0])}
        others = [pair for path, pair in joined.items() if path not in found_masks]
        if not others:
            return
        picture, track = max(others, key=lambda pair: pair[0].values.size)
        where: dict[str, Any] = {"loader": loader, "batch": batch, "sample": sample}
        for path, (mask, own) in found_masks.items():
            if "int" in mask.dtype:
                blend = masks.find_blend(mask, own) or masks.Blend("", 0, 0)
                checked = events.mask_checked(
                    **where, field=path, stage=blend.stage, classes=blend.classes, added_classes=blend.added
                )
                log.sink.write_at(checked, own.stack if own else ())
                if blend.added:
                    self.remarks[id(own), blend.stage] = f"{blend.added} new values"
        track = track or Track([Step(READ, picture)], ())
        earlier = [one if type(one) is Picture else picture_of(one) for one in self._earlier_masks]
        checks = {
            (path, False): targets.check_mask(mask, own, list(filter(None, earlier)), track)
            for path, (mask, own) in found_masks.items()
        }
        extent = max(picture.extent[0], track.first.extent[0]), max(picture.extent[1], track.first.extent[1])
        for path, boxes in boxes_in(value, extent).items():
            checks[path, True] = targets.check_boxes(boxes, self._earlier_boxes, track)
            if track.steps[-1].boxes is None:
                track.steps[-1] = track.steps[-1]._replace(boxes=boxes)
        for (path, is_boxes), check in checks.items():
            if check:
                checked = events.target_checked(
                    **where,
                    field=path,
                    is_boxes=is_boxes,
                    stage=check.step.stage,
                    move=check.step.move,
                    is_unmoved=check.is_unmoved,
                    is_inferred=check.is_inferred,
                )
                log.sink.write_at(checked, track.stack)
            if check and check.is_unmoved:
                self.remarks[id(track), check.step.stage] = f"{'boxes' if is_boxes else 'mask'} did not move"
