"""Notes each tokenizer that the program makes with transformers, tiktoken or SentencePiece."""

from __future__ import annotations

from typing import Any

from ..faults import TOKENS
from ..patching import replace_method
from ..text.tokenizers import note_creation


def _initialise(original: Any, tokenizer: Any, /, *arguments: Any, **options: Any) -> None:
    original(tokenizer, *arguments, **options)
    TOKENS.run(0, note_creation, tokenizer)


def patch(module: Any) -> None:
    for name in ("PreTrainedTokenizerBase", "Encoding", "SentencePieceProcessor"):
        if name in vars(module):
            return replace_method(vars(module)[name], "__init__", _initialise)
