"""What loaderscope.watch() gives in a recorded program: a stand-in that records each pass over the iterable."""

from __future__ import annotations

import copy
import functools
import sys
from collections.abc import Callable
from types import GeneratorType
from typing import Any

from .. import log
from ..faults import FaultBoundary
from ..inspection.objects import ABSENT, attributes, class_member, is_a, type_name
from ..inspection.static_evaluation import predicted_attribute
from ..loaders import unrecorded
from ..loaders.epochs import Settings
from ..loaders.opaque import OpaqueIterator, OpaqueLoader, recorded_types
from ..patching import hide_hook_from

_ADAPTER = FaultBoundary("the recording of what `watch` is given", log.LOADER_EVIDENCE)

# Python looks these up on the type, so a stand-in has exactly those that its iterable has.
_SPECIAL = [
    "__len__",
    "__length_hint__",
    "__getitem__",
    "__setitem__",
    "__delitem__",
    "__contains__",
    "__reversed__",
    "__bool__",
    "__call__",
    "__enter__",
    "__exit__",
    "__aiter__",
    "__anext__",
    "__repr__",
    "__str__",
    "__eq__",
    "__hash__",
    "__dir__",
]


class _Watch:
    def __init__(self, target: Any, feed: OpaqueLoader, settings: Settings) -> None:
        self.target = target
        self.feed = feed
        self.settings = settings
        self.reader = OpaqueIterator(feed)


def _watch_of(stand_in: Any) -> _Watch:
    return object.__getattribute__(stand_in, "_loaderscope")


def _unseen(method: Callable[..., Any]) -> Callable[..., Any]:
    def call(*arguments: Any, **options: Any) -> Any:
        try:
            return method(*arguments, **options)
        except BaseException as error:
            hide_hook_from(error)
            raise

    return call


def _inside(step: Callable[[Any], Any], target: Any) -> Any:
    unrecorded.watching.depth += 1
    try:
        return step(target)
    finally:
        unrecorded.watching.depth -= 1


class _StandIn:
    __slots__ = ("__weakref__", "_loaderscope")

    @_unseen
    def __getattribute__(self, name: str) -> Any:
        is_ours = name in ("__iter__", "__next__", "__reduce_ex__", "__enter__") and hasattr(type(self), name)
        return object.__getattribute__(self, name) if is_ours else getattr(_watch_of(self).target, name)

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(_watch_of(self).target, name, value)

    def __delattr__(self, name: str) -> None:
        delattr(_watch_of(self).target, name)

    def __reduce_ex__(self, _: Any) -> Any:
        """A copy or pickle is of the iterable alone, so it loads in a Python without the hook."""
        return copy.copy, (_watch_of(self).target,)

    @_unseen
    def __iter__(self) -> Any:
        watch = _watch_of(self)
        iterator = _inside(iter, watch.target)
        return self if iterator is watch.target else _stand_in(_Watch(iterator, watch.feed, watch.settings))


def _next(stand_in: Any) -> Any:
    watch = _watch_of(stand_in)
    return watch.reader.take(lambda: _inside(next, watch.target), lambda: watch.settings)


def _forwarding(name: str) -> Callable[..., Any]:
    def call(stand_in: Any, /, *arguments: Any, **options: Any) -> Any:
        target = _watch_of(stand_in).target
        result = getattr(target, name)(*arguments, **options)
        return stand_in if name == "__enter__" and result is target else result

    return _unseen(call)


@functools.lru_cache(maxsize=64)
def _class_for(kind: Any) -> Any:
    def has(name: str) -> bool:
        return any(vars(base).get(name) is not None for base in kind.__mro__)

    members = {name: _forwarding(name) for name in _SPECIAL if has(name)}
    if has("__next__"):
        members["__next__"] = _unseen(_next)
    return type(kind.__name__, (_StandIn,), {**members, "__slots__": ()})


def _stand_in(watch: _Watch) -> Any:
    kind: Any = type(watch.target)
    stand_in = _class_for(kind)()
    object.__setattr__(stand_in, "_loaderscope", watch)
    return stand_in


def _is_recorded_already(iterable: Any) -> bool:
    if is_a(iterable, *recorded_types):
        return True
    # The iterators that the hook follows carry its attribute.
    torch = sys.modules.get("torch.utils.data.dataloader")
    if torch and is_a(iterable, torch.DataLoader):
        makers = (vars(known)["_get_iterator"] for known in (torch.DataLoader, *unrecorded.followed_loaders))
        return class_member(type(iterable), "_get_iterator") in makers and not unrecorded.has_own_loop(iterable)
    return is_a(iterable, _StandIn) or "_loaderscope" in attributes(iterable)


@_ADAPTER.guarded
def stand_in_for(iterable: Any, name: object) -> Any:
    """None if the iterable is to be used as it is."""
    if _is_recorded_already(iterable) or all(
        class_member(type(iterable), n) is ABSENT for n in ("__iter__", "__getitem__")
    ):
        return None
    unrecorded.clear(iterable)
    own_name = iterable.__name__ if type(iterable) is GeneratorType else type_name(iterable)
    size = predicted_attribute(iterable, "batch_size")
    batch_size = size if type(size) is int and size > 0 else 0
    settings = Settings(str(name or own_name), batch_size=batch_size, is_stream=True, library="watch")
    callers = log.callers()
    # The first is the hook's, and the second the public function.
    outside = [at for at, (_, function, _) in enumerate(callers) if function == "watch"][1] + 1
    return _stand_in(_Watch(iterable, OpaqueLoader(_ADAPTER, callers[outside:]), settings))
