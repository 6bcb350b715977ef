"""Counts what a batch's rows train. See TokensCounted."""

from __future__ import annotations

from typing import Any

from .. import events, log
from ..events import TextTask
from ..inspection.numeric import numpy
from .sequences import Sequence, agreeing_rows
from .tokenizers import Vocabulary

# A template may close its end of turn with a line break or two.
_STOP_WITHIN = 4
_LEAST_CAUSAL_SHARE = 0.9
_LEAST_ROWS_ALIKE = 2


def _rows(flags: Any) -> list[int]:
    return flags.nonzero()[0].tolist()


def _last_places(flags: Any) -> Any:
    return flags.shape[1] - 1 - flags[:, ::-1].argmax(1)


def _attended(sequence: Sequence, fields: dict[str, Any], words: Vocabulary | None) -> Any:
    ids = fields[sequence.ids]
    if sequence.mask:
        return fields[sequence.mask] != 0
    if words and words.padding is not None and words.padding not in (words.stop, words.start):
        return (ids != words.padding) & (ids >= 0)
    return ids >= 0


def _doubled_starts(sequence: Sequence, ids: Any, attended: Any, words: Vocabulary) -> list[int]:
    np = numpy()
    is_also_padding = words.start in (words.padding, words.stop)
    if words.start is None or sequence.is_target or ids.shape[1] < 3 or (is_also_padding and not sequence.mask):
        return []
    places = np.minimum(attended.argmax(1)[:, None] + np.arange(3), ids.shape[1] - 1)
    is_start = np.take_along_axis(ids, places, 1) == words.start
    return _rows(is_start[:, 0] & is_start[:, 1] & ~(is_start[:, 2] & is_also_padding) & (attended.sum(1) > 2))


def _count_stops(ids: Any, labels: Any, attended: Any, is_whole: Any, words: Vocabulary) -> dict[str, Any]:
    np = numpy()
    trained = labels >= 0
    last = _last_places(trained)
    ending = np.take_along_axis(labels, np.maximum(last[:, None] - np.arange(_STOP_WITHIN), 0), 1)
    stops = [one for one in words.special if one != words.padding]
    is_stopped = np.isin(ending, stops).any(1) | (labels == words.stop).any(1)
    # A stop token that is there shows that the row was not cut.
    has_stop = ids[np.arange(len(ids)), _last_places(attended)] == words.stop
    is_whole = (is_whole | has_stop | is_stopped) & trained.any(1)
    unstopped = is_whole & ~is_stopped
    endings = set(ending[unstopped, 0].tolist())
    token = words.token_of(endings.pop()) if len(endings) == 1 and unstopped.sum() >= _LEAST_ROWS_ALIKE else None
    return {
        "whole_rows": int(is_whole.sum()),
        "unstopped": _rows(unstopped),
        "masked_stops": int((unstopped & has_stop).sum()),
        "own_endings": int(unstopped.sum()) if token and not token.endswith((".", "!", "?")) else 0,
    }


class TokenCounter:
    """For one loader."""

    def __init__(self, loader: int) -> None:
        self._loader = loader
        self._longest: dict[str, int] = {}

    def longest(self, sequence: Sequence) -> int:
        return self._longest.get(sequence.ids, 0)

    def count(
        self,
        batch: int,
        sequence: Sequence,
        fields: dict[str, Any],
        words: Vocabulary | None,
        model: int | None,
        takes_labels: bool,
    ) -> None:
        """`model` is the task that the model's class is for, where that is known."""
        np = numpy()
        ids, attended = fields[sequence.ids], _attended(sequence, fields, words)
        lengths = attended.sum(1)
        longest = self._longest[sequence.ids] = max(self.longest(sequence), int(lengths.max()))
        labels = fields[sequence.labels].astype("int64") if sequence.labels else None
        if labels is None and sequence.loss_mask:
            labels = np.where(fields[sequence.loss_mask] != 0, ids.astype("int64"), -1)
        counts: dict[str, Any] = {"doubled_starts": _doubled_starts(sequence, ids, attended, words) if words else []}
        if labels is not None:
            in_line, ahead = agreeing_rows(ids, labels)
            labelled = (labels >= 0).any(1).sum()
            is_causal = (in_line | ahead).sum() >= _LEAST_CAUSAL_SHARE * labelled > 0
            if sequence.is_target:
                counts["task"] = TextTask.ENCODER_DECODER if model == TextTask.ENCODER_DECODER else TextTask.OTHER
            elif model == TextTask.CAUSAL or (model is None and is_causal):
                counts["task"] = TextTask.CAUSAL
                counts["shifted"] = _rows(ahead) if not sequence.labels.endswith("shift_labels") else []
            on_padding = ((labels >= 0) & ~attended).sum(1)
            # A row's first token is never predicted, unless the labels are ahead already.
            first = 0 if sequence.is_target or sequence.is_shifted else 1
            untrained = ~(labels[:, first:] >= 0).any(1) & (lengths > 1)
            counts |= {
                "untrained": _rows(untrained),
                "cut_untrained": int((untrained & (lengths == longest)).sum()),
                "labels": int((labels >= 0).sum()),
                "labels_on_padding": int(on_padding.sum()),
                "training_padding": _rows(on_padding > 1),  # One may stand for the stop token.
            }
            if words and words.stop is not None:
                counts |= _count_stops(ids, labels, attended, lengths < longest, words)
        counted = events.tokens_counted(
            loader=self._loader,
            batch=batch,
            rows=len(ids),
            does_model_take_labels=takes_labels,
            has_tokenizer=words is not None,
            longest=longest,
            **counts,
        )
        log.sink.write(counted)
