"""Works out which of a batch's fields are ids, and which mask and labels go with them."""

from __future__ import annotations

from typing import Any, NamedTuple

_IDS = "input_ids"
_LOSS_MASKS = ("completion_mask", "assistant_masks", "loss_mask")
_LEAST_TOKENS = 4
_LEAST_AGREEMENT = 0.95


class Sequence(NamedTuple):
    """Names of fields. Each has a row for each sequence, and all but the ids may be empty."""

    title: str
    ids: str
    mask: str = ""
    labels: str = ""
    loss_mask: str = ""
    positions: str = ""
    is_shifted: bool = False  # Each label is the next token.
    is_target: bool = False  # The ids are the labels themselves, as a decoder's are.


def agreement(ids: Any, labels: Any, lead: int) -> Any:
    """For each row, the share of its labels that are the token `lead` places on. NaN where it has none."""
    labels = labels[:, : labels.shape[1] - lead]
    counts = labels >= 0
    return ((labels == ids[:, lead:]) & counts).sum(1) / counts.sum(1)


def agreeing_rows(ids: Any, labels: Any) -> tuple[Any, Any]:
    """Those whose labels are in line with their ids, and those whose labels are one place ahead."""
    in_line = agreement(ids, labels, 0) >= _LEAST_AGREEMENT
    return in_line, (agreement(ids, labels, 1) >= _LEAST_AGREEMENT) & ~in_line


def _is_shifted(ids: Any, labels: Any) -> bool:
    in_line, ahead = agreeing_rows(ids, labels)
    return bool(ahead.sum() > in_line.sum())


def _named(ids: str, fields: dict[str, Any], is_encoder_decoder: bool) -> list[Sequence]:
    prefix = ids.removesuffix(_IDS)

    def beside(*names: str) -> str:
        found = (prefix + name for name in names if prefix + name in fields)
        return next((name for name in found if fields[name].shape == fields[ids].shape), "")

    title = prefix.rstrip("_.").rpartition(".")[2] if not prefix.startswith("batch[") else ""
    mask, labels = beside("attention_mask"), prefix + "labels"
    if labels in fields and (is_encoder_decoder or (not beside("labels") and fields[labels].max() > 1)):
        return [Sequence(title or "source", ids, mask), Sequence("target", labels, labels=labels, is_target=True)]
    labels = beside("shift_labels", "labels", "targets")
    is_shifted = bool(labels) and _is_shifted(fields[ids], fields[labels])
    return [Sequence(title, ids, mask, labels, beside(*_LOSS_MASKS), beside("position_ids"), is_shifted)]


def _unnamed(fields: dict[str, Any]) -> list[Sequence]:
    """As in `x, y = batch`. Labels are known by being the ids again."""
    ids = next((name for name, values in fields.items() if values.max() > 1), None)
    if ids is None:
        return []
    same = {name: values for name, values in fields.items() if name != ids and values.shape == fields[ids].shape}
    mask = next((name for name, values in same.items() if values.min() >= 0 and values.max() == 1), "")
    labels = next((name for name, one in same.items() if any(map(any, agreeing_rows(fields[ids], one)))), "")
    return [Sequence("", ids, mask, labels, is_shifted=bool(labels) and _is_shifted(fields[ids], fields[labels]))]


def sequences_in(numbers: dict[str, Any], has_tokenizer: bool, is_encoder_decoder: bool) -> list[Sequence]:
    """`numbers` are the fields of whole numbers. Without the usual names, only a tokenizer makes them text."""
    fields = {name: one for name, one in numbers.items() if one.ndim == 2 and one.size and one.shape[1] > 1}
    is_encoder_decoder |= any(name.endswith("decoder_" + _IDS) for name in fields)
    named = [name for name in fields if name.endswith(_IDS) and not name.endswith("decoder_" + _IDS)]
    if not named and "labels" in fields and is_encoder_decoder:
        return [Sequence("target", "labels", labels="labels", is_target=True)]  # As of speech.
    if named:
        return [sequence for ids in named for sequence in _named(ids, fields, is_encoder_decoder)]
    return (
        _unnamed({name: one for name, one in fields.items() if one.shape[1] >= _LEAST_TOKENS}) if has_tokenizer else []
    )
