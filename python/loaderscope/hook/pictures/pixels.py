"""Finds the pictures and boxes in a sample, or in what a transform takes or gives."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from typing import Any, NamedTuple

from ..batches.fields import is_outside_batch
from ..inspection.arrays import as_array, plain_number
from ..inspection.numeric import numpy, values_of, view_of
from ..inspection.objects import PLAIN_KINDS, attributes, is_a, parts, path_to

_LEAST_SIDE = 8
_MAX_VALUES = 48 << 20
_MAX_CHANNELS = 4
_MAX_PARTS = 24
_MAX_DEPTH = 3
_MAX_BOXES = 1024


class Picture(NamedTuple):
    dtype: str
    shape: tuple[int, ...]  # As the program has it.
    values: Any  # By row, column and channel.

    @property
    def extent(self) -> tuple[int, int]:
        return self.values.shape[0], self.values.shape[1]

    def kept(self) -> Picture:
        return self._replace(values=self.values.copy(order="K"))


class Boxes(NamedTuple):
    values: Any  # A copy, with four columns.
    format: str  # Empty unless their type gives it.


def is_equal(one: Any, other: Any) -> bool:
    """Whatever their types."""
    return one.shape == other.shape and bool((one[::7] == other[::7]).all() and (one == other).all())


def is_pillow_image(value: Any) -> bool:
    kind = getattr(sys.modules.get("PIL.Image"), "Image", None)
    return kind is not None and is_a(value, kind)


def _pixels_of_pillow(image: Any) -> Any:
    """None until the program has had it decoded."""
    stored = attributes(image)
    core: Any = stored.get("_im", stored.get("im"))
    if type(core).__name__ != "ImagingCore" or stored.get("tile") or core.size[0] * core.size[1] > _MAX_VALUES // 3:
        return None
    return numpy().asarray(sys.modules["PIL.Image"].Image()._new(core))


def picture_of(value: Any) -> Picture | None:
    """Of a clip, its first frame. It may be a view."""
    array = as_array(value)
    values = _pixels_of_pillow(value) if is_pillow_image(value) else view_of(array)
    if values is None or not 2 <= values.ndim <= 4 or not 0 < values.size <= _MAX_VALUES:
        return None
    dtype, shape = array.dtype if array else str(values.dtype), values.shape
    if values.ndim == 4:
        values = values[:, 0] if shape[0] <= _MAX_CHANNELS < min(shape[1], shape[3]) else values[0]
    if values.ndim == 2:
        values = values[:, :, None]
    elif values.shape[2] > _MAX_CHANNELS and (values.shape[0] <= _MAX_CHANNELS or (array and array.is_tensor)):
        values = values.transpose(1, 2, 0)
    values = values.view("uint8") if values.dtype == bool and array else values
    return Picture(dtype, shape, values) if min(values.shape[:2]) >= _LEAST_SIDE else None


def box_format_of(value: Any) -> str:
    """Of torchvision's BoundingBoxes."""
    name = attributes(attributes(value).get("format")).get("_name_")
    return name.lower() if name in ("XYXY", "XYWH", "CXCYWH") else ""


def _rows_of(value: Any) -> Any:
    if type(value) not in (list, tuple) or not 0 < len(value) <= _MAX_BOXES:
        return None
    rows = [list(map(plain_number, row[:4])) if type(row) in (list, tuple) else [] for row in value]
    return numpy().array(rows) if all(len(row) == 4 and None not in row for row in rows) else None


def boxes_of(path: str, value: Any, extent: tuple[int, int]) -> Boxes | None:
    """Four numbers can be many things, so they must have the type, the name, or corners in a picture of that extent."""
    values = values_of(value) if as_array(value) else _rows_of(value)
    if values is None or values.ndim not in (1, 2) or not 0 < values.size <= 6 * _MAX_BOXES:
        return None
    values = values.reshape(-1, values.shape[-1]).astype("float32")
    declared = box_format_of(value)
    if declared or "box" in path.lower():
        return Boxes(values[:, :4], declared) if 4 <= values.shape[1] <= 6 else None
    if values.shape[1] != 4:
        return None
    near, far = values[:, :2], values[:, 2:]
    are_corners = (near >= 0).all() and (far > near + 2).all() and (far <= extent[::-1]).all()
    return Boxes(values, "") if are_corners else None


def leaves_of(value: Any, path: str = "", depth: int = 0) -> Iterator[tuple[str, Any]]:
    """All that may be a picture or boxes, with its path."""
    if type(value) in PLAIN_KINDS:
        return
    if as_array(value) or is_pillow_image(value) or _rows_of(value) is not None:
        yield path.replace("batch[", "sample[", 1) or "the sample", value
    elif depth < _MAX_DEPTH and not is_outside_batch(value):
        for key, part in parts(value, _MAX_PARTS):
            yield from leaves_of(part, path_to(path, key), depth + 1)


def pictures_in(value: Any) -> dict[str, Picture]:
    return {path: picture for path, leaf in leaves_of(value) if (picture := picture_of(leaf))}


def boxes_in(value: Any, extent: tuple[int, int]) -> dict[str, Boxes]:
    return {path: boxes for path, leaf in leaves_of(value) if (boxes := boxes_of(path, leaf, extent))}
