"""Finds the program's tokenizer, and reads its vocabulary. Only a library's own code is called."""

from __future__ import annotations

import contextlib
import json
import sys
import weakref
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from .. import log
from ..inspection.objects import attributes, globals_of, is_a, is_library, plain_text, type_name
from ..inspection.reachable import nearby

_MAX_REMEMBERED = 16
_PIECE_DECODER = {
    "type": "Sequence",
    "decoders": [
        {"type": "Replace", "pattern": {"String": "▁"}, "content": " "},
        {"type": "ByteFallback"},
        {"type": "Fuse"},
        {"type": "Strip", "content": " ", "start": 1, "stop": 0},
    ],
}
_KINDS = {
    "transformers.tokenization_utils_base": "PreTrainedTokenizerBase",
    "tiktoken.core": "Encoding",
    "sentencepiece": "SentencePieceProcessor",
    "tokenizers": "Tokenizer",
}


class Vocabulary(NamedTuple):
    name: str
    token_of: Callable[[int], str | None]
    decoder: Any  # As in tokenizer.json.
    special: frozenset[int]
    start: int | None = None
    stop: int | None = None
    padding: int | None = None
    cleans_up_spaces: bool = False

    def describe(self, ids: Iterable[int]) -> dict[str, Any]:
        """What it takes to decode these, and no more. See docs/contributing/trace-format.md."""
        tokens = {str(one): token for one in ids if 0 <= one < 1 << 31 and (token := self.token_of(one)) is not None}
        return {
            "name": self.name,
            "tokens": tokens,
            "decoder": self.decoder,
            "special": [one for one in self.special if str(one) in tokens],
            "stop": self.stop,
            "padding": self.padding,
            "cleans_up_spaces": self.cleans_up_spaces,
        }


def _of_tokenizers(backend: Any) -> Vocabulary:
    decoder = None
    with contextlib.suppress(Exception):  # One that is written in Python cannot be serialised.
        decoder = json.loads(backend.decoder.__getstate__())
    special = frozenset(one for one, token in backend.get_added_tokens_decoder().items() if token.special)
    return Vocabulary(
        "tokenizers", backend.id_to_token, decoder, special, padding=(backend.padding or {}).get("pad_id")
    )


def _of_transformers(tokenizer: Any) -> Vocabulary | None:
    stored = attributes(tokenizer)
    backend: Any = stored.get("_tokenizer")
    if type_name(backend) == "Tokenizer":
        known, id_of = _of_tokenizers(backend), backend.token_to_id
    elif is_library(type(tokenizer)):
        size, id_of = len(tokenizer), tokenizer.convert_tokens_to_ids
        known = Vocabulary(
            "",
            lambda one: tokenizer.convert_ids_to_tokens(one) if one < size else None,
            _PIECE_DECODER if "sp_model" in stored else {"type": "Fuse"},
            frozenset(tokenizer.all_special_ids),
        )
    else:
        return None
    named = stored.get("_special_tokens_map", {})
    tokens = (named.get(role, stored.get(f"_{role}")) for role in ("bos_token", "cls_token", "eos_token", "pad_token"))
    start, first, stop, padding = (None if token is None else id_of(str(token)) for token in tokens)
    is_merged = type_name(getattr(backend, "model", None)) == "BPE"
    return known._replace(
        name=(plain_text(stored.get("name_or_path")) or type_name(tokenizer)).rstrip("/").rpartition("/")[2],
        start=first if start is None else start,
        stop=stop,
        padding=padding,
        cleans_up_spaces=stored.get("clean_up_tokenization_spaces") is True and not is_merged,
    )


def _of_tiktoken(encoding: Any) -> Vocabulary:
    stored = attributes(encoding)
    special = stored["_special_tokens"]

    def token_of(one: int) -> str | None:
        try:
            return str(stored["_core_bpe"].decode_single_token_bytes(one), "latin-1")
        except KeyError:
            return None

    stop = special.get("<|endoftext|>")
    return Vocabulary(stored["name"], token_of, {"type": "Latin1"}, frozenset(special.values()), stop=stop)


def _of_sentencepiece(processor: Any) -> Vocabulary:
    kind = sys.modules["sentencepiece"].SentencePieceProcessor
    size = kind.GetPieceSize(processor)
    named = (method(processor) for method in (kind.bos_id, kind.eos_id, kind.pad_id))
    start, stop, padding = (one if one >= 0 else None for one in named)
    return Vocabulary(
        "SentencePiece",
        lambda one: kind.IdToPiece(processor, one) if one < size else None,
        _PIECE_DECODER,
        frozenset(one for one in (start, stop, padding, kind.unk_id(processor)) if one is not None),
        start,
        stop,
        padding,
    )


_READERS = dict(zip(_KINDS, (_of_transformers, _of_tiktoken, _of_sentencepiece, _of_tokenizers)))


def _library_of(value: Any) -> str:
    """Empty unless it is a tokenizer."""
    return next((module for module, kind in zip(_KINDS, loaded_kinds()) if kind and is_a(value, kind)), "")


def loaded_kinds() -> list[Any]:
    """The base classes of tokenizers, with None for each library that is not imported."""
    return [globals_of(sys.modules.get(module)).get(name) for module, name in _KINDS.items()]


_made: deque[weakref.ref[Any]] = deque(maxlen=_MAX_REMEMBERED)
_kept: Any = None


def note_creation(tokenizer: Any) -> None:
    """A script often lets go of its tokenizer once the data is encoded. That is outlasted only for showing values."""
    global _kept
    _made.append(weakref.ref(tokenizer))
    if log.sink.wants_stages(0):
        _kept = tokenizer


def _candidates(roots: Any) -> Iterator[list[Any]]:
    """The likeliest first."""
    yield [value for _, value in nearby("loader", roots)]
    yield [reference() for reference in reversed(_made)]
    yield list(globals_of(sys.modules.get("__main__")).values())


class TokenizerFinder:
    """For one loader. It does not keep the tokenizer alive."""

    def __init__(self) -> None:
        self._tokenizer: Callable[[], Any] = lambda: None
        self._searches_left = 2

    def search(self, roots: Any) -> None:
        if self._searches_left and self._tokenizer() is None:
            self._searches_left -= 1
            # One of transformers' wraps one of the others, and knows more.
            for values in _candidates(roots):
                if found := [value for value in values if _library_of(value)]:
                    return self._keep(min(found, key=lambda value: list(_KINDS).index(_library_of(value))))

    def _keep(self, tokenizer: Any) -> None:
        try:
            self._tokenizer = weakref.ref(tokenizer)
        except TypeError:
            self._tokenizer = lambda: tokenizer

    @property
    def is_found(self) -> bool:
        return self._tokenizer() is not None

    def vocabulary(self) -> Vocabulary | None:
        tokenizer = self._tokenizer()
        try:
            return None if tokenizer is None else _READERS[_library_of(tokenizer)](tokenizer)
        except RuntimeError:  # Another thread is changing it.
            return None
