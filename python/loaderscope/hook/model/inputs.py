"""Looks at the ids and labels of each loader's batches, as the model is given them."""

from __future__ import annotations

import sys
from collections import OrderedDict
from collections.abc import Callable
from typing import Any

from .. import log
from ..batches.fields import Fields
from ..events import Evidence, TextTask
from ..faults import INDICES, TOKENS
from ..inspection.arrays import as_array
from ..inspection.numeric import aside, numpy, view_of
from ..inspection.objects import attributes, is_a
from ..text.counts import TokenCounter
from ..text.sequences import Sequence, sequences_in
from ..text.tokenizers import TokenizerFinder, Vocabulary
from . import indices
from .indices import Limit, Received
from .numbers import copied_from, numbers_of
from .traits import Traits, rows_of, traits_of

# A trainer takes a whole step's batches before it uses the first.
_MAX_KEPT_BATCHES = 512
_MAX_KEPT_BYTES = 64 << 20
_KEPT_AFTER_USE = 3  # A GPU's assertion can surface some steps late.
# After the first batches, one in a few is counted.
_ALL_COUNTED, _PERIOD = 256, 16


class LoaderInputs:
    """One thread may receive while another gives, so `_kept` is only copied whole and changed by single entries."""

    def __init__(self, loader: int) -> None:
        self.loader_id = loader
        self.tokenizer = TokenizerFinder()
        self.counter = TokenCounter(loader)
        self.traits: Traits | None = None
        self._kept: OrderedDict[int, Received] = OrderedDict()
        self._uncounted: dict[int, None] = {}
        self._batches = 0
        self._has_numbers = True

    @INDICES.guarded_method
    def receive(self, batch: int, fields_of: Callable[[], Fields], roots: Any, is_read_ahead: bool) -> None:
        """`roots` may lead to the tokenizer."""
        if not numpy():
            log.miss("NumPy is not imported, so what the model is fed was not judged", Evidence.INPUTS, self.loader_id)
            return
        if not self._has_numbers:
            return
        if not is_read_ahead:  # No model was seen to get these.
            for earlier in list(self._uncounted):
                self._count(earlier, {})
        numbers = numbers_of(fields_of())
        self._batches += 1
        self._has_numbers = bool(numbers) or self._batches > 1
        self._kept[batch] = Received(self.loader_id, batch, numbers)
        size_bytes = max(sum(one.kept_bytes for one in numbers.values()), 1)
        room = min(_MAX_KEPT_BATCHES if is_read_ahead else _KEPT_AFTER_USE + 1, _MAX_KEPT_BYTES // size_bytes + 1)
        while len(self._kept) > room:
            self._uncounted.pop(self._kept.popitem(last=False)[0], None)
        is_due = self._batches <= _ALL_COUNTED or self._batches % _PERIOD == 0
        if is_due and any(one.is_matrix for one in numbers.values()):
            self._uncounted[batch] = None
            TOKENS.run(self.loader_id, self.tokenizer.search, roots)

    def recent(self, given: int) -> list[Received]:
        """The given batch, and then those before it."""
        kept = list(self._kept.values())
        ids = [one.batch for one in kept]
        return kept[: ids.index(given) + 1 if given in ids else None][::-1]

    def give(self, batch: int, model: Any, options: dict[str, Any]) -> None:
        """The model is called with the batch, and these arguments by name."""
        has_surplus = batch in self._kept and len(self._kept) > _KEPT_AFTER_USE + 1
        for used in self.recent(batch)[_KEPT_AFTER_USE + 1 :] if has_surplus else ():
            self._kept.pop(used.batch, None)
            self._uncounted.pop(used.batch, None)
        if model is not None and batch in self._kept:
            self.traits = TOKENS.run(self.loader_id, traits_of, model)
        if batch in self._uncounted:
            self._count(batch, options)

    def sequences(self, fields: dict[str, Any]) -> list[Sequence]:
        is_encoder_decoder = self.traits is not None and self.traits.task == TextTask.ENCODER_DECODER
        return sequences_in(fields, self.tokenizer.is_found, is_encoder_decoder)

    @TOKENS.guarded_method
    def _count(self, batch: int, options: dict[str, Any]) -> None:
        self._uncounted.pop(batch, None)
        if received := self._kept.get(batch):
            aside(self._count_aside, received, options)

    def _count_aside(self, received: Received, options: dict[str, Any]) -> None:
        fields = {name: one.values for name, one in received.numbers.items() if one.is_whole}
        given = {}
        for name, value in options.items():
            if (array := as_array(value)) and ("int" in array.dtype or array.dtype == "bool"):
                given[name] = (
                    view_of(array) if array.address else fields.get(copied_from(value, received.numbers) or "")
                )
        # The step may have made or mended its own labels. What it has made on a GPU cannot be read.
        is_direct = given.get("input_ids") is not None
        if is_direct:
            kept = {
                name: one for name, one in fields.items() if "input_ids" in fields and not name.endswith("input_ids")
            }
            fields = {name: one for name, one in (kept | given).items() if one is not None}
        traits = self.traits
        takes_labels = is_direct and traits is not None and traits.is_library_model and "labels" in given
        takes_labels = (
            takes_labels
            and "shift_labels" not in options
            and ("attention_mask" in fields or "attention_mask" not in options)
        )
        words: Vocabulary | None = self.tokenizer.vocabulary()
        for sequence in self.sequences(fields):
            self.counter.count(received.batch, sequence, fields, words, traits.task if traits else None, takes_labels)


class GpuIndexWatch:
    """A GPU's kernel only asserts, and names nothing. So a copy of a batch's field is checked on the way in."""

    def __init__(self) -> None:
        self.loader_id = 0
        self.embedding = 0  # The id of one whose next call is to be looked at.
        self._batch: Received | None = None
        self._has_reported = False

    @INDICES.guarded_method
    def note_batch(self, batch: Received, traits: Traits | None) -> None:
        self._batch, self.embedding = None if self._has_reported else batch, 0
        layer = traits.embedding() if traits and self._batch else None
        if (rows := rows_of(layer)) and any(one.values.max() >= rows for one in batch.numbers.values()):
            self.embedding = id(layer)

    @INDICES.guarded_method
    def note_layer(self, layer: Any, arguments: tuple[Any, ...]) -> None:
        """For that embedding, and any module without parameters that is called outside the model."""
        if not self._batch or not arguments:
            return
        losses = sys.modules["torch.nn.modules.loss"]
        limit = Limit(rows_of(layer), False) if id(layer) == self.embedding else None
        if is_a(layer, losses.CrossEntropyLoss, losses.NLLLoss) and len(arguments) == 2:
            limit = indices.limit_of_loss(arguments[0], attributes(layer).get("ignore_index"))
        field = copied_from(arguments[-1], self._batch.numbers) if limit else None
        if limit and field and aside(indices.report, self._batch, field, limit, log.callers()):
            self._batch, self._has_reported = None, True
