"""Works out which loaders' batches each call of the model has, and follows them to the optimizer's step."""

from __future__ import annotations

import threading
from typing import Any

from .. import events, log, undoing
from .feeds import Feed, Fetched
from .inputs import GpuIndexWatch
from .losses import LossReader
from .places import inputs_in

# A step may call a model's layers one by one, and only the first of those can have the batch's own memory.
_MAX_FRUITLESS_CALLS = 8


class Training:
    """One process's model, as far as it is seen."""

    def __init__(self) -> None:
        self.optimizers = 0
        self.feeds: dict[int, Feed] = {}  # Those that may have batches which the model is yet to get.
        self.given: list[Fetched] = []  # The newest.
        self.has_called_since_backward = False  # With gradients.
        self.has_seen_backward = False
        self.losses = LossReader()
        self.indices = GpuIndexWatch()
        self._fruitless_calls = 0
        self._awaiting_backward: dict[int, list[Fetched]] = {}  # By loader.
        self._has_stepped = False  # Since the newest batch was given.
        self._in_step: tuple[int, int] | None = None  # The first and last batch.

    def note_fetch(self, loader: int, feed: Feed) -> None:
        self.feeds[loader] = feed
        self._fruitless_calls = 0
        if log.sink.uses_gpu():
            for any_feed in list(self.feeds.values()):
                any_feed.note_freed_memory()

    def note_call(self, model: Any, arguments: Any, options: dict[str, Any], has_gradients: bool) -> None:
        """`model` is None where only its backward pass is seen. Returns once a window lets the model have its batch."""
        self.has_called_since_backward |= has_gradients
        if self.feeds and self._fruitless_calls < _MAX_FRUITLESS_CALLS:
            self._fruitless_calls += 1
            self._give(model, (arguments, options), has_gradients)
        if has_gradients and self.given and not self.given[0].is_trained:
            for loader in {batch.loader for batch in self.given}:
                self._awaiting_backward[loader] = [batch for batch in self.given if batch.loader == loader]

    def _choose(self, arguments: Any, has_gradients: bool) -> tuple[list[tuple[Feed, list[Fetched]]], bool]:
        """The batches that a call is taken to have, and whether that is a guess."""
        feeds = [feed for feed in list(self.feeds.values()) if feed.unused]
        is_plain = len(feeds) == 1 and len(feeds[0].unused) == 1 and not feeds[0].is_proven
        if is_plain and not feeds[0].is_ahead:
            return [(feeds[0], list(feeds[0].unused))], True
        inputs = inputs_in(arguments) if feeds and not is_plain else []
        if traced := [(feed, behind) for feed in feeds if (behind := feed.batches_behind(inputs))]:
            fresh = [(feed, [one for one in behind if one in feed.unused]) for feed, behind in traced]
            return [(feed, batches) for feed, batches in fresh if batches], False
        due = [(feed, feed.next_in_line()) for feed in feeds if self._is_due(feed, has_gradients)]
        return [(feed, batches) for feed, batches in due if not batches[0].epoch.is_abandoned] or due, True

    def _give(self, model: Any, arguments: tuple[Any, dict[str, Any]], has_gradients: bool) -> None:
        chosen, is_guess = self._choose(arguments, has_gradients)
        if not chosen:
            return
        self.given = [batch for feed, batches in chosen for batch in feed.give(batches, is_guess)]
        self._fruitless_calls, self._has_stepped = 0, False
        for feed, batches in chosen:
            feed.inputs.give(batches[0].id, model, arguments[1] if len(chosen) == len(batches) == 1 else {})
            if log.sink.uses_gpu() and (recent := feed.inputs.recent(batches[0].id)):
                self.indices.note_batch(recent[0], feed.inputs.traits)
        for loader, feed in list(self.feeds.items()):
            if feed.unused:
                feed.drop_abandoned(but=self.given[0].epoch)
            elif not feed.is_ahead:
                del self.feeds[loader]

    def _is_due(self, feed: Feed, has_gradients: bool) -> bool:
        """Whether a call that cannot be traced to any batch is taken to have the feed's next one."""
        if not feed.is_ahead or not feed.given:
            return True
        if feed.is_traceable:
            return False
        is_done_with = feed.given.is_trained and has_gradients
        if feed.given.thread != threading.get_ident():
            return is_done_with or not (has_gradients or feed.given.is_trained)
        # A trainer that accumulates gradients asks for a whole step's batches at once.
        return feed.was_asked or (is_done_with and not self._has_stepped)

    def note_backward(self, loss: Any) -> None:
        if not self.has_called_since_backward:  # The model is a function, or is inside a compiled one.
            self.note_call(None, (), {}, True)
        self.has_called_since_backward, self.has_seen_backward = False, True
        self._fruitless_calls = 0
        batches = [batch for some in self._awaiting_backward.values() for batch in some]
        self._awaiting_backward.clear()
        # An evaluation that leaves gradients on has its last batch among them.
        batches = [batch for batch in batches if batch in self.given or not batch.epoch.has_ended]
        for batch in batches:
            batch.is_trained = True
            log.sink.write(
                events.batch_used(batch=batch.id, loader=batch.loader, epoch=batch.epoch.number, is_training=True)
            )
        if batches:
            self._in_step = (self._in_step[0] if self._in_step else batches[0].id), batches[-1].id
        self.losses.read(batches[0].id if batches else 0, loss)

    def note_step(self) -> None:
        self._has_stepped = True
        if self._in_step:
            log.sink.write_here(events.step_taken(first=self._in_step[0], last=self._in_step[1]))
            self._in_step = None

    def close(self) -> None:
        self.losses.collect()
        for feed in list(self.feeds.values()):
            feed.close()


training = Training()


def _forget_parents_batches() -> None:
    training.feeds, training.given, training.losses = {}, [], LossReader()


undoing.in_forked_child(_forget_parents_batches)
