"""A track is one picture's way through a sample's transforms."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from ..batches.normalisation import normalisation_of
from ..events import PictureMove
from ..inspection.arrays import plain_number
from ..inspection.objects import attributes, is_library, type_name
from ..sink import Frame
from .pixels import Boxes, Picture, is_equal

READ = "Read"

Mirror = Callable[[Any], Any]
MIRRORS: tuple[Mirror, ...] = (
    lambda values: values[:, ::-1],
    lambda values: values[::-1],
    lambda values: values[::-1, ::-1],
    lambda values: values.swapaxes(0, 1),
    lambda values: values.swapaxes(0, 1)[::-1],
    lambda values: values.swapaxes(0, 1)[:, ::-1],
)
# A flip shows in the values. For the rest, a library's name for its transform says what a change means.
_CROPS = re.compile("Crop|Pad|ZoomOut")
_WARPS = re.compile("Rotat|Affine|Perspective|Elastic|Distortion")


class Step(NamedTuple):
    """A picture as a stage has left it."""

    stage: str
    picture: Picture
    move: int = PictureMove.NONE
    mirror: Mirror | None = None
    mean: tuple[float, ...] = ()  # That it has normalised with, in the units of its input.
    deviation: tuple[float, ...] = ()
    boxes: Boxes | None = None
    is_certain: bool = False  # It was told to apply every time, so the dataset may have tossed the coin itself.


class Track(NamedTuple):
    steps: list[Step]  # The first is what the transforms were given.
    stack: tuple[Frame, ...]

    @property
    def first(self) -> Picture:
        return self.steps[0].picture

    @property
    def last(self) -> Picture:
        return self.steps[-1].picture

    @property
    def moves(self) -> list[Step]:
        return [step for step in self.steps if step.move]


def _move_between(before: Picture, after: Picture, name: str) -> tuple[int, Mirror | None]:
    if is_equal(before.values, after.values):
        return PictureMove.NONE, None
    for mirror in MIRRORS:
        if is_equal(mirror(before.values), after.values):
            return PictureMove.FLIP, mirror
    if _WARPS.search(name):
        return PictureMove.WARP, None
    if _CROPS.search(name):
        return PictureMove.CROP, None
    return PictureMove.NONE if before.extent == after.extent else PictureMove.RESIZE, None


def step_of(stage: str, transform: Any, before: Picture, after: Picture, boxes: Boxes | None) -> Step:
    move, mirror = _move_between(before, after, type_name(transform) if is_library(type(transform)) else "")
    is_changed = not move and not is_equal(before.values, after.values)
    mean, deviation = normalisation_of(transform) if is_changed and "Normali" in type_name(transform) else ((), ())
    return Step(
        stage, after.kept(), move, mirror, mean, deviation, boxes, plain_number(attributes(transform).get("p")) == 1
    )
