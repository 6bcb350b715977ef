"""Finds the samples whose ids or classes an embedding or a loss has no place for. See IndexRefused."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from .. import events, log
from ..inspection.arrays import as_array, plain_number
from ..inspection.numeric import numpy, values_of
from ..retention.references import variables_of
from ..sink import Frame
from .numbers import USUALLY_IGNORED, Numbers
from .traits import Traits, rows_of

_EMBEDDINGS = ("embedding", "embedding_bag")
_LOSSES = ("cross_entropy", "nll_loss")


class Limit(NamedTuple):
    count: int  # type: ignore[assignment]
    is_class: bool
    ignored: tuple[int, ...] = ()

    def refuses(self, values: Any) -> Any:
        return ((values < 0) | (values >= self.count)) & ~numpy().isin(values, self.ignored)


class Received(NamedTuple):
    loader: int
    batch: int
    numbers: dict[str, Numbers]


def report(batch: Received, field: str, limit: Limit, stack: Sequence[Frame], is_inferred: bool = False) -> bool:
    """Gives whether the field has anything out of range."""
    values = batch.numbers[field].values
    is_refused = limit.refuses(values)
    if not is_refused.any():
        return False
    refused = events.index_refused(
        loader=batch.loader,
        batch=batch.batch,
        field=field,
        rows=len(values),
        bad_rows=is_refused.reshape(len(values), -1).any(1).nonzero()[0].tolist(),
        indices=(int(values[is_refused].min()), int(values[is_refused].max())),
        limit=limit.count,
        is_class=limit.is_class,
        is_inferred=is_inferred,
    )
    log.sink.write_at(refused, stack)
    return True


def limit_of_loss(scores: Any, ignored: Any) -> Limit | None:
    array = as_array(scores)
    if not array or not array.shape:
        return None
    return Limit(array.shape[min(1, len(array.shape) - 1)], True, (plain_number(ignored),))


def _refusal_in(frame: Any) -> tuple[Any, Limit] | None:
    code = frame.f_code
    if not code.co_filename.endswith("torch/nn/functional.py") or code.co_name not in _EMBEDDINGS + _LOSSES:
        return None
    given = dict(variables_of(frame))
    if code.co_name in _LOSSES:
        values, limit = values_of(given.get("target")), limit_of_loss(given.get("input"), given.get("ignore_index"))
    else:
        weight = as_array(given.get("weight"))
        values, limit = values_of(given.get("input")), Limit(weight.shape[0], False) if weight else None
    return (values, limit) if values is not None and limit and values.dtype.kind in "iu" else None


def explain_refusal(calls: list[Any], recent: Sequence[Received]) -> None:
    """`calls` are an exception's, innermost first. `recent` has the likeliest batch first."""
    np = numpy()
    if not calls or not (refusal := _refusal_in(calls[0][0])):
        return
    given, limit = refusal
    refused = given[limit.refuses(given)]
    stack = [log.frame_of(frame, line) for frame, line in calls]
    for batch in recent if refused.size else ():
        for field, numbers in batch.numbers.items():
            # Positions that run past their embedding may equal some of the ids by chance.
            needed = given[given >= 0] if numbers.is_whole and not limit.is_class else refused[refused == refused.max()]
            if np.isin([*needed.ravel(), refused.max()], numbers.values).all() and report(batch, field, limit, stack):
                return


def explain_assertion(calls: list[Any], recent: Sequence[Received], traits: Traits) -> None:
    """A GPU does not say which call has asserted, so the model's layers give the limits."""
    stack = [log.frame_of(frame, line) for frame, line in calls]
    for batch in recent:
        names = [name for name, one in batch.numbers.items() if one.values.dtype != bool and "mask" not in name]
        ids = [name for name in names if name.endswith("input_ids")]
        targets = [name for name in names if name.endswith(("label", "labels", "target"))] or names[-1:] * (not ids)
        limits = [(name, Limit(rows_of(traits.embedding()), False)) for name in ids]
        limits += [(name, Limit(rows_of(traits.last_layer()), True, (-1, *USUALLY_IGNORED))) for name in targets]
        if any(limit.count > 1 and report(batch, name, limit, stack, is_inferred=True) for name, limit in limits):
            return
