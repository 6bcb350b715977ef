"""Says how a batch's values are to be read: as which text, boxes or sound. See docs/contributing/trace-format.md."""

from __future__ import annotations

from typing import Any

from ..inspection.numeric import numpy, view_of
from ..inspection.objects import attributes, module_name_of, type_name
from ..inspection.reachable import nearby
from ..model.inputs import LoaderInputs
from ..pictures.pixels import box_format_of
from .fields import Fields
from .normalisation import find_normalisation

_ALBUMENTATIONS_FORMATS = {"coco": "xywh", "pascal_voc": "xyxy", "albumentations": "xyxy", "yolo": "cxcywh"}
_RATE_NAMES = ("sampling_rate", "sample_rate", "new_freq")
_LEAST_RATE = 1000  # A video's dataset uses those names for its frames.
_MAX_CLASSES = 2048
_ROLES = {"Mask": "mask", "KeyPoints": "keypoints", "BoundingBoxes": "boxes"}


def about_dataset(dataset: Any) -> dict[str, Any]:
    about: dict[str, Any] = {}
    about["mean"], about["deviation"] = find_normalisation(dataset)
    for _, value in nearby("dataset", dataset):
        stored = attributes(value)
        if type_name(value) == "BboxParams" and type(stored.get("format")) is str:
            about.setdefault("box_format", _ALBUMENTATIONS_FORMATS.get(stored["format"], ""))
        if rates := [
            stored[name] for name in _RATE_NAMES if type(stored.get(name)) is int and stored[name] >= _LEAST_RATE
        ]:
            about.setdefault("sample_rate", rates[0])
        classes = stored.get("classes")
        if type(classes) is list and len(classes) <= _MAX_CLASSES and set(map(type, classes)) == {str}:
            about.setdefault("classes", classes)
    return about


def _about_text(fields: Fields, inputs: LoaderInputs) -> dict[str, Any]:
    views = {
        name: view_of(array) for name, array in fields.arrays.items() if "int" in array.dtype or array.dtype == "bool"
    }
    numbers = {name: values for name, values in views.items() if values is not None}
    if not (sequences := inputs.sequences(numbers)):
        return {}
    about: dict[str, Any] = {
        "sequences": [{**one._asdict(), "longest": inputs.counter.longest(one)} for one in sequences]
    }
    if words := inputs.tokenizer.vocabulary():
        used = [numbers[name].ravel() for one in sequences for name in (one.ids, one.labels) if name]
        about["tokenizer"] = words.describe(numpy().unique(numpy().concatenate(used)).astype("int64").tolist())
    return about


def about_batch(fields: Fields, inputs: LoaderInputs) -> dict[str, Any]:
    """`fields` must have kept its values."""
    about = _about_text(fields, inputs) if numpy() else {}
    for name, _, value in fields.values or ():
        if (role := _ROLES.get(type_name(value))) and module_name_of(value).startswith("torchvision."):
            about.setdefault("roles", {})[name] = role
            if declared := box_format_of(value):
                about["box_format"] = declared
    return about
