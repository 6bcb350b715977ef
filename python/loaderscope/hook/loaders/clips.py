"""Says whether a clip of sound is in its sample as it was read. See ClipRead."""

from __future__ import annotations

from collections import Counter
from typing import Any, NamedTuple

from .. import events, log
from ..batches.fields import Fields
from ..events import ClipFate
from ..faults import SOUND
from ..inspection.arrays import plain_number
from ..inspection.numeric import aside, numpy, values_of, view_of
from ..sink import Frame

_CHECKED_OF_EACH_RATE = 16
_MAX_RATES = 16
_MAX_FRAMES = 1 << 24
_RUN = 128
_LEAST_TURNS = 3
_TRIES = 8


def _channels_of(values: Any) -> list[Any]:
    if values.ndim == 1:
        return [values]
    rows = values if values.shape[0] < values.shape[1] else values.T
    return [rows[0], rows.mean(0)] if len(rows) > 1 else [rows[0]]


def _slopes(wave: Any) -> bytes:
    """Where it rises. That outlasts a change of gain, offset or type, but not of rate."""
    return (wave[1:_MAX_FRAMES] > wave[: min(len(wave), _MAX_FRAMES) - 1]).tobytes()


def _holds_part_of(delivered: Any, slopes: list[bytes]) -> bool:
    for wave in _channels_of(delivered):
        for start in range(0, len(wave) - _RUN, max(len(wave) // _TRIES, 1)):
            run = _slopes(wave[start : start + _RUN + 1])
            if run.count(b"\0\1") >= _LEAST_TURNS and any(run in whole for whole in slopes):
                return True
    return False


class _Clip(NamedTuple):
    rate: int
    frames: int
    slopes: list[bytes]  # Empty unless it is to be checked.
    stack: tuple[Frame, ...]


class ClipWatch:
    """For one worker and epoch. Of a sample that reads several clips, the last counts."""

    def __init__(self, loader: int) -> None:
        self.loader_id = loader
        self.clip: _Clip | None = None
        self.has_heard = False
        self._checked: Counter[int] = Counter()
        self._fates: dict[int, int] = {}

    @SOUND.guarded_method
    def note_read(self, clip: Any, rate: Any) -> None:
        if type(rate) is int and rate > 0:
            aside(self._note, values_of(clip), rate)

    @SOUND.guarded_method
    def note_frames(self, frames: bytes, width: Any, channels: Any, rate: Any) -> None:
        if (np := numpy()) and width in (2, 4) and len(frames) % (width * channels) == 0:
            aside(self._note, np.frombuffer(frames, f"i{width}").reshape(-1, channels), rate)

    def _note(self, values: Any, rate: int) -> None:
        if values is None or values.ndim not in (1, 2) or max(values.shape) <= _RUN:
            return
        self.has_heard = True
        is_checked = self._checked[rate] < _CHECKED_OF_EACH_RATE and len(self._checked) < _MAX_RATES
        slopes = list(map(_slopes, _channels_of(values))) if is_checked else []
        self.clip = _Clip(rate, max(values.shape), slopes, log.callers() if is_checked else ())

    @SOUND.guarded_method
    def end_sample(self, batch: int, sample: int, value: Any) -> None:
        clip, self.clip = self.clip, None
        if not clip:
            return
        delivered = 0
        if clip.slopes:
            self._checked[clip.rate] += 1
            self._fates[clip.rate], delivered = aside(self._check, clip, value)
        read = events.clip_read(
            loader=self.loader_id,
            batch=batch,
            sample=sample,
            rate=clip.rate,
            frames=clip.frames,
            delivered_values=delivered,
            fate=self._fates.get(clip.rate, ClipFate.CHANGED),
            is_checked=bool(clip.slopes),
        )
        log.sink.write_at(read, clip.stack)

    @staticmethod
    def _check(clip: _Clip, sample: Any) -> tuple[int, int]:
        fields = Fields(sample, 1, keeps_values=True)
        arrays = [values for _, array in fields.all_arrays() if (values := view_of(array)) is not None]
        numbers = [plain_number(value) for _, _, value in fields.values or ()]
        largest = max((values.size for values in arrays), default=0)
        if clip.rate in numbers or any(values.size == 1 and values.item() == clip.rate for values in arrays):
            return ClipFate.RATE_PASSED, largest
        waves = [values.squeeze() for values in arrays if values.size > _RUN]
        is_as_read = any(_holds_part_of(wave, clip.slopes) for wave in waves if wave.ndim <= 2)
        return ClipFate.AS_READ if is_as_read else ClipFate.CHANGED, largest
