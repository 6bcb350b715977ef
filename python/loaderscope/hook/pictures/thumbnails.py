"""Keeps small pictures of a batch's samples after each stage. See docs/contributing/trace-format.md."""

from __future__ import annotations

from typing import Any

from ..batches import previews
from ..inspection.numeric import numpy
from . import masks
from .probe import SampleProbe, range_of
from .tracks import Step

_LONGEST_SIDE = 128
_MAX_BYTES = 32 << 20


def _levels_of(step: Step, scaling: Step | None, is_mask: bool) -> Any:
    """From 0 to 255. `scaling` is the stage that has normalised it, which is undone."""
    np = numpy()
    values = step.picture.values
    every = -(-max(values.shape[:2]) // _LONGEST_SIDE)
    values = values[::every, ::every, : 3 if values.shape[2] >= 3 else 1]
    if values.dtype == "uint8" or (is_mask and "int" in step.picture.dtype):
        return values.astype("uint8")
    values = np.nan_to_num(values.astype("float32"))
    if scaling and len(scaling.mean) in (1, values.shape[2]):
        values = values * np.array(scaling.deviation) + np.array(scaling.mean)
    lowest, highest = float(values.min()), float(values.max())
    if lowest < -0.01 or highest > 255.5:
        return ((values - lowest) * (255 / max(highest - lowest, 1e-30))).astype("uint8")
    return (values * (255 if highest <= 1.01 else 1)).clip(0, 255).round().astype("uint8")


class Thumbnails:
    def __init__(self) -> None:
        self._pictures: list[tuple[str, int, Any]] = []
        self._about: list[dict[str, Any]] = []
        self._bytes = 0

    @property
    def is_full(self) -> bool:
        return self._bytes >= _MAX_BYTES

    def add(self, slot: int, probe: SampleProbe, tracks: Any) -> None:
        for number, track in enumerate(tracks):
            is_mask = masks.is_mask(track.first)
            scaling = None
            boxes = track.steps[0].boxes
            for step in track.steps:
                scaling, boxes = step if step.mean else scaling, step.boxes or boxes
                levels = _levels_of(step, scaling, is_mask)
                self._bytes += levels.nbytes
                self._pictures.append((step.stage, slot, levels))
                self._about.append(
                    {
                        "track": number,
                        "dtype": step.picture.dtype,
                        "shape": step.picture.shape,
                        "extent": step.picture.extent,
                        "range": "{:.3g} to {:.3g}".format(*range_of(step.picture)).replace("e+0", "e"),
                        "is_mask": is_mask and "int" in step.picture.dtype,
                        "boxes": numpy().nan_to_num(boxes.values).tolist() if boxes else [],
                        "box_format": boxes.format if boxes else "",
                        "remark": probe.remarks.get((id(track), step.stage), ""),
                    }
                )

    def hand_over(self, batch: int) -> None:
        if self._pictures:
            previews.hand_over_stages(batch, self._pictures, {"stages": self._about})
