"""Notes the rate of each clip that a dataset reads with soundfile, torchaudio, librosa, SciPy or wave."""

from __future__ import annotations

from typing import Any

from ..inspection.arrays import plain_number
from ..inspection.objects import attributes
from ..loaders.loading import current
from ..patching import replace_method


def _read(original: Any, /, *arguments: Any, **options: Any) -> Any:
    result = original(*arguments, **options)
    if (loading := current.loading) and type(result) is tuple and len(result) == 2:
        clip, rate = result if plain_number(result[0]) is None else result[::-1]
        loading.clips.note_read(clip, plain_number(rate))
    return result


def _read_frames(original: Any, reader: Any, /, *arguments: Any, **options: Any) -> Any:
    frames = original(reader, *arguments, **options)
    if loading := current.loading:
        stored = attributes(reader)
        loading.clips.note_frames(frames, stored.get("_sampwidth"), stored.get("_nchannels"), stored.get("_framerate"))
    return frames


def patch(module: Any) -> None:
    if module.__name__ == "wave":
        replace_method(module.Wave_read, "readframes", _read_frames)
    elif names := [name for name in ("read", "load") if name in vars(module)]:
        replace_method(module, names[0], _read)
