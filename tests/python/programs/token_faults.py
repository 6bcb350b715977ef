"""Language models that are fed wrongly, each in a function of its own. With "mended", their fixes and look-alikes."""

import sys

import torch
from made_tokenizers import of_transformers, sentence
from torch.utils.data import DataLoader
from transformers import (
    BertConfig,
    BertForMaskedLM,
    DataCollatorForLanguageModeling,
    DataCollatorForSeq2Seq,
    GPT2Config,
    GPT2LMHeadModel,
    T5Config,
    T5ForConditionalGeneration,
)

MENDED = "mended" in sys.argv
DEVICE = "cuda" if "gpu" in sys.argv else "cpu"
TOKENIZER = of_transformers()
START, STOP, PAD, TURN = TOKENIZER.convert_tokens_to_ids(["<s>", "</s>", "<pad>", "<turn>"])
PADDING = DataCollatorForSeq2Seq(TOKENIZER)
TEXTS = [TOKENIZER.encode(sentence(number)) for number in range(64)]


def causal_model(size=None):
    return GPT2LMHeadModel(GPT2Config(vocab_size=size or len(TOKENIZER), n_embd=8, n_layer=1, n_head=1))


def train(loader, model=None, step=lambda model, batch: model(**batch).loss):
    model = (model or causal_model()).to(DEVICE)
    optimizer = torch.optim.SGD(model.parameters(), 0.01)
    for batch in loader:
        step(model, {name: values.to(DEVICE) for name, values in batch.items()}).backward()
        optimizer.step()


def rows_of(sequences):
    return [{"input_ids": ids, "labels": ids} for ids in sequences]


def cuts_its_answers():
    rows = []
    for number, text in enumerate(TEXTS):
        prompt = (text * 20)[:90] if number % 4 == 1 else text[:30]
        answer = [*TEXTS[0][:3], STOP]
        prompt = prompt[:44] if MENDED else prompt
        rows.append({"input_ids": (prompt + answer)[:48], "labels": ([-100] * len(prompt) + answer)[:48]})
    train(DataLoader(rows, 4, collate_fn=PADDING))


def pads_with_its_stop_token():
    tokenizer = TOKENIZER if MENDED else of_transformers(pad_token="</s>")
    rows = [{"input_ids": [*text, STOP]} for text in TEXTS]
    train(DataLoader(rows, 4, collate_fn=DataCollatorForLanguageModeling(tokenizer, mlm=False)))


def appends_no_stop_token():
    train(DataLoader(rows_of([*text, *[STOP] * MENDED] for text in TEXTS), 4, collate_fn=PADDING))


def starts_twice():
    train(DataLoader(rows_of([*[START] * (2 - MENDED), *text, STOP] for text in TEXTS), 4, collate_fn=PADDING))


def shifts_its_labels():
    stream = torch.tensor([token for text in TEXTS for token in (*text, STOP)])
    blocks = stream[: 17 * 48].view(-1, 17)
    train(DataLoader([{"input_ids": one[:-1], "labels": one[:-1] if MENDED else one[1:]} for one in blocks], 4))


def makes_labels_of_its_padding():
    def step(model, batch):
        ids = batch["input_ids"]
        return model(**batch, labels=ids.masked_fill(batch["attention_mask"] == 0, -100) if MENDED else ids).loss

    rows = [{"input_ids": [*text, STOP]} for text in TEXTS]
    train(DataLoader(rows, 4, collate_fn=lambda some: TOKENIZER.pad(some, return_tensors="pt")), step=step)


def translator():
    sizes = {"d_model": 8, "d_kv": 4, "d_ff": 8, "num_layers": 1, "num_heads": 1}
    return T5ForConditionalGeneration(
        T5Config(vocab_size=len(TOKENIZER), **sizes, decoder_start_token_id=PAD, pad_token_id=PAD)
    )


def trains_its_targets_padding():
    rows = [{"input_ids": one, "labels": [*other, STOP]} for one, other in zip(TEXTS, TEXTS[::-1], strict=True)]
    collate = DataCollatorForSeq2Seq(TOKENIZER, label_pad_token_id=-100 if MENDED else PAD)
    train(DataLoader(rows, 4, collate_fn=collate), translator())


def masks_tokens():
    config = BertConfig(
        vocab_size=len(TOKENIZER), hidden_size=8, num_hidden_layers=1, num_attention_heads=1, intermediate_size=8
    )
    rows = [{"input_ids": [*text[:7], STOP]} for text in TEXTS]
    train(DataLoader(rows, 8, collate_fn=DataCollatorForLanguageModeling(TOKENIZER)), BertForMaskedLM(config))


def ends_its_turns():
    train(DataLoader(rows_of([*text, TURN, *TOKENIZER.encode("\n")] for text in TEXTS), 4, collate_fn=PADDING))


def mends_its_labels_in_the_step():
    def step(model, batch):
        batch["labels"][batch["attention_mask"] == 0] = -100
        return model(**batch).loss

    collate = DataCollatorForSeq2Seq(TOKENIZER, label_pad_token_id=PAD)
    train(DataLoader(rows_of([*text, STOP] for text in TEXTS), 4, collate_fn=collate), step=step)


def works_out_its_own_loss():
    def step(model, batch):
        scores = model(input_ids=batch["input_ids"]).logits
        return torch.nn.functional.cross_entropy(scores.flatten(0, 1), batch["labels"].flatten())

    blocks = torch.tensor([token for text in TEXTS for token in text][: 17 * 48]).view(-1, 17)
    train(DataLoader([{"input_ids": one[:-1], "labels": one[1:]} for one in blocks], 4), step=step)


def has_an_id_too_many():
    rows = rows_of([*text, *[len(TOKENIZER)] * (number == 42), STOP] for number, text in enumerate(TEXTS))
    train(DataLoader(rows, 4, collate_fn=PADDING), causal_model(len(TOKENIZER) + MENDED))


def has_a_class_too_many():
    rows = [{"values": torch.rand(5), "label": 3 if number == 21 else number % 3} for number in range(32)]
    loss = torch.nn.CrossEntropyLoss()
    train(DataLoader(rows, 4), torch.nn.Linear(5, 3), lambda model, batch: loss(model(batch["values"]), batch["label"]))


def runs_past_its_positions():
    config = GPT2Config(vocab_size=len(TOKENIZER), n_positions=8, n_embd=8, n_layer=1, n_head=1)
    train(
        DataLoader(rows_of([8, 9, 10, 20, 21, 22, 23, 24, 25, STOP] for _ in range(4)), 4, collate_fn=PADDING),
        GPT2LMHeadModel(config),
    )


torch.manual_seed(0)
torch.set_num_threads(1)
FAULTS = [
    cuts_its_answers,
    pads_with_its_stop_token,
    appends_no_stop_token,
    starts_twice,
    shifts_its_labels,
    makes_labels_of_its_padding,
    trains_its_targets_padding,
]
LOOK_ALIKES = [masks_tokens, ends_its_turns, mends_its_labels_in_the_step, works_out_its_own_loss, has_an_id_too_many]
for job in [globals()[name] for name in sys.argv[1:] if name in globals()] or FAULTS + LOOK_ALIKES * MENDED:
    job()
