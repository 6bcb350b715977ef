"""Small tokenizers of each library, trained on the spot."""

import io
import os
import random

os.environ.update(HF_HUB_OFFLINE="1", HF_HUB_DISABLE_TELEMETRY="1", TOKENIZERS_PARALLELISM="false")

import tokenizers
from tokenizers import decoders, models, pre_tokenizers, trainers

WORDS = [
    "the",
    "ferry",
    "leaves",
    "at",
    "nine",
    "and",
    "größer",
    "boats",
    "wait",
    "for",
    "🙂",
    "high",
    "water",
    "near",
    "港",
    "old",
    "piers",
]
SPECIAL = ["<s>", "</s>", "<pad>", "<unk>", "<mask>", "<turn>"]


def sentence(number, least=4, most=12):
    chance = random.Random(number)
    return f"Note {number}, {' '.join(chance.choices(WORDS, k=chance.randint(least, most)))}."


# The vocabularies lack the rarer characters, which therefore take several tokens.
CORPUS = [sentence(number).replace("🙂", "").replace("港", "") for number in range(200)]


def trained(kind):
    options = {"special_tokens": SPECIAL, "show_progress": False, "vocab_size": 340}
    if kind == "bytes":
        made = tokenizers.Tokenizer(models.BPE())
        made.pre_tokenizer, made.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
        trainer = trainers.BpeTrainer(initial_alphabet=pre_tokenizers.ByteLevel.alphabet(), **options)
    elif kind == "wordpiece":
        made = tokenizers.Tokenizer(models.WordPiece(unk_token="<unk>"))
        made.pre_tokenizer, made.decoder = pre_tokenizers.BertPreTokenizer(), decoders.WordPiece()
        trainer = trainers.WordPieceTrainer(**options | {"vocab_size": 90})
    else:
        made = tokenizers.Tokenizer(models.Unigram())
        made.pre_tokenizer, made.decoder = pre_tokenizers.Metaspace(), decoders.Metaspace()
        trainer = trainers.UnigramTrainer(unk_token="<unk>", **options)
    made.train_from_iterator(CORPUS, trainer)
    return made


def of_transformers(kind="bytes", **tokens):
    from transformers import PreTrainedTokenizerFast

    named = {"bos_token": "<s>", "eos_token": "</s>", "pad_token": "<pad>", "mask_token": "<mask>"} | tokens
    return PreTrainedTokenizerFast(tokenizer_object=trained(kind), **named)


def of_tiktoken():
    import tiktoken

    tokens = [*(bytes([byte]) for byte in range(256)), b"th", b"the", b" the", "ö".encode()]
    ranks = {token: rank for rank, token in enumerate(tokens)}
    return tiktoken.Encoding("tiny", pat_str=r" ?\S+", mergeable_ranks=ranks, special_tokens={"<|endoftext|>": 260})


def of_sentencepiece():
    import sentencepiece

    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(CORPUS), model_writer=model, vocab_size=310, byte_fallback=True, minloglevel=2
    )
    return sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
