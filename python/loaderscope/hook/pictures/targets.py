"""Says whether a sample's mask or boxes have moved with its picture."""

from __future__ import annotations

from typing import Any, NamedTuple

from ..events import PictureMove
from ..inspection.numeric import numpy
from .pixels import Boxes, Picture, is_equal
from .tracks import MIRRORS, READ, Step, Track

_FITTED_SIDE = 128
_LEAST_FIT = 0.1
_CLEARLY_BETTER = 4
_LEAST_BLIND_FIT = 0.25
_CLEARLY_BETTER_BLIND = 8
_LEAST_RESIZE = 1.1
_CENTRED_WITHIN = 0.03


class Check(NamedTuple):
    step: Step  # That moved the picture.
    is_unmoved: bool
    is_inferred: bool = False


def _fit(picture: Picture, mask: Any) -> float:
    """How much of the picture's variance the mask's areas explain."""
    np = numpy()
    every = max(picture.extent) // _FITTED_SIDE + 1
    grey = picture.values[::every, ::every].mean(2, dtype="float64").ravel()
    areas = np.unique(mask[::every, ::every], return_inverse=True)[1].ravel()
    sizes = np.bincount(areas)
    means = np.bincount(areas, grey) / sizes
    return float((sizes * (means - grey.mean()) ** 2).sum() / (len(grey) * grey.var()))


def _check_by_fit(track: Track, mask: Any) -> Check | None:
    """For a target that was not seen before the transforms. Only a flip can be tried on it afterwards."""
    flips = [step for step in track.moves if step.mirror]
    if not flips or mask.shape[:2] != track.last.extent:
        return None
    mirrored = mask
    for step in flips:
        mirrored = step.mirror(mirrored) if step.mirror else mirrored
    if mirrored.shape != mask.shape:
        return None
    as_given, if_moved = _fit(track.last, mask), _fit(track.last, mirrored)
    if max(as_given, if_moved) > max(_LEAST_FIT, _CLEARLY_BETTER * min(as_given, if_moved)):
        return Check(flips[0], if_moved > as_given, is_inferred=True)
    return None


def _check_blindly(picture: Picture, mask: Any) -> Check | None:
    """Where no stage has moved the picture, the dataset's own code may have flipped it. That takes more proof."""
    if mask.shape[:2] != picture.extent:
        return None
    if_moved = max(_fit(picture, mirror(mask)) for mirror in MIRRORS[:3])
    is_unmoved = if_moved > max(_LEAST_BLIND_FIT, _CLEARLY_BETTER_BLIND * _fit(picture, mask))
    return Check(Step(READ, picture, PictureMove.FLIP), is_unmoved, is_inferred=True)


def _has_chance_moves(track: Track) -> bool:
    """Whether any of its stages could have moved it, so that the stages tell more than its looks do."""
    return any(step.move not in (PictureMove.NONE, PictureMove.RESIZE) or "Flip" in step.stage for step in track.steps)


def _covered_by(boxes: Boxes, extent: tuple[int, int]) -> Any:
    np = numpy()
    covered = np.zeros((*extent, 1), "uint8")
    for left, top, right, bottom in np.nan_to_num(boxes.values).clip(0, 1 << 20).astype(int).tolist():
        covered[top:bottom, left:right] = 1
    return covered


def check_mask(mask: Picture, own: Track | None, earlier: list[Picture], track: Track) -> Check | None:
    """`own` is the mask's track, and `earlier` what the dataset held before the transforms. None where it is unclear.

    A mask may rightly keep its size while the picture is resized.
    """
    source = own.first if own else mask
    moves = [
        step
        for step in track.moves
        if step.move != PictureMove.RESIZE and not (step.mirror and is_equal(step.mirror(source.values), source.values))
    ]
    if not moves:
        return None if _has_chance_moves(track) else _check_blindly(track.last, mask.values)
    if all(step.mirror and step.is_certain for step in moves):
        return _check_by_fit(track, mask.values)
    if own and own.first.extent == track.first.extent:
        done = {(step.move, step.mirror) for step in own.moves}
        # A small crop or turn can leave a mask's values as they were.
        tried = {step.stage.split(" ")[0] for step in own.steps}
        left_out = [
            step
            for step in moves
            if (step.move, step.mirror) not in done and (step.mirror or step.stage.split(" ")[0] not in tried)
        ]
        return Check(left_out[0], True) if left_out else Check(moves[0], False)
    if mask.extent == track.first.extent and any(is_equal(mask.values, one.values) for one in earlier):
        return Check(moves[0], True)
    return _check_by_fit(track, mask.values)


def _may_be_centred(boxes: Any, step: Step) -> bool:
    """In any of the usual formats, so that a flip would leave them as they are."""
    if step.mirror not in MIRRORS[:2]:
        return False
    axis = 0 if step.mirror is MIRRORS[0] else 1
    side = 1 if boxes.max() <= 1 else step.picture.extent[1 - axis]
    first, second = boxes[:, axis], boxes[:, axis + 2]
    centres = ((first + second) / 2, first + second / 2, first)
    return any((abs(centre / side - 0.5) < _CENTRED_WITHIN).all() for centre in centres)


def _would_move(boxes: Any, step: Step, source: Picture) -> bool:
    if step.move != PictureMove.RESIZE:
        return not _may_be_centred(boxes, step)
    factors = [max(old / new, new / old) for old, new in zip(source.extent, step.picture.extent)]
    return bool(boxes.max() > 1) and max(factors) >= _LEAST_RESIZE


def _check_resize(boxes: Boxes, track: Track, step: Step) -> Check:
    """The dataset may have scaled the boxes beforehand, so they must also fit the old picture and not the new."""
    if boxes.values.max() > _LEAST_RESIZE * max(track.last.extent):
        return Check(step, True)
    old, new = (_fit(picture, _covered_by(boxes, picture.extent)) for picture in (track.first, track.last))
    return Check(step, old > max(_LEAST_FIT, _CLEARLY_BETTER * new))


def check_boxes(boxes: Boxes, earlier: list[Boxes], track: Track) -> Check | None:
    """Like check_mask()."""
    moves = [step for step in track.moves if _would_move(boxes.values, step, track.first)]
    if not moves:
        return None if _has_chance_moves(track) else _check_blindly(track.last, _covered_by(boxes, track.last.extent))
    is_foreseen = all(step.mirror and step.is_certain for step in moves)
    if not boxes.format and not is_foreseen and any(is_equal(boxes.values, one.values) for one in earlier):
        step = min(moves, key=lambda step: step.move == PictureMove.RESIZE)
        return _check_resize(boxes, track, step) if step.move == PictureMove.RESIZE else Check(step, True)
    if boxes.format or (not is_foreseen and any(step.boxes for step in moves)):
        return Check(moves[0], False)
    return _check_by_fit(track, _covered_by(boxes, track.last.extent))
