"""Tells masks of classes from other pictures, and finds the values that interpolation has put into one."""

from __future__ import annotations

from typing import Any, NamedTuple

from ..inspection.numeric import numpy
from .pixels import Picture
from .tracks import READ, Track

_MAX_CLASSES = 256
_OPAQUE = 255
_LEAST_FLAT_SHARE = 0.6
_MAX_BLENDED_SHARE = 0.25
_LEAST_BETWEEN_SHARE = 0.8


class Blend(NamedTuple):
    stage: str
    classes: int
    added: int


def is_mask(picture: Picture) -> bool:
    """It is made of flat areas, of which there are at least two kinds."""
    values = picture.values
    if values.shape[2] != 1 or (values[:, 1:] == values[:, :-1]).mean() < _LEAST_FLAT_SHARE:
        return False
    return 2 <= len(numpy().unique(values)) <= _MAX_CLASSES


def _thin_values(mask: Any) -> Any:
    """Those that lie in lines and specks. A class, or what fills the corners of a rotation, covers areas."""
    np = numpy()
    corner = mask[:-1, :-1]
    is_inside = (corner == mask[1:, :-1]) & (corner == mask[:-1, 1:]) & (corner == mask[1:, 1:])
    present, position = np.unique(corner, return_inverse=True)
    position = position.ravel()
    return present[np.bincount(position, is_inside.ravel()) < 0.25 * np.bincount(position)]


def _blend_in(track: Track) -> Blend | None:
    np = numpy()
    for before, after in zip(track.steps, track.steps[1:]):
        if after.move and is_mask(before.picture):
            known = np.unique(before.picture.values)
            if len(added := np.setdiff1d(_thin_values(after.picture.values[:, :, 0]), known)):
                return Blend(after.stage, len(known), len(added))
    return None


def _blend_by_looks(mask: Any) -> Blend | None:
    """Where the dataset's own code has resized it: lines whose values lie between those on their two sides."""
    np = numpy()
    thin = _thin_values(mask)
    centre = mask[1:-1, 1:-1]
    is_thin = np.isin(centre, thin)
    if len(thin) < 2 or not is_thin.any() or is_thin.mean() > _MAX_BLENDED_SHARE:
        return None
    is_between = np.zeros_like(is_thin)
    for one, other in ((mask[:-2, 1:-1], mask[2:, 1:-1]), (mask[1:-1, :-2], mask[1:-1, 2:])):
        is_between |= (np.minimum(one, other) < centre) & (centre < np.maximum(one, other))
    if is_between[is_thin].mean() < _LEAST_BETWEEN_SHARE:
        return None
    return Blend(READ, len(np.unique(mask)) - len(thin), len(thin))


def find_blend(mask: Picture, track: Track | None) -> Blend | None:
    """`mask` is in a finished sample, and has whole numbers. `track` led to it."""
    values = mask.values[:, :, 0]
    blend = _blend_in(track) if track else None
    if mask.dtype == "uint8" and values.max() == _OPAQUE and (not blend or blend.classes == 2):
        return None  # It may be a soft mask, which the step scales.
    # The dataset may have rounded it since.
    if blend and len(numpy().unique(values)) > blend.classes:
        return blend
    return None if track and track.moves else _blend_by_looks(values)
