"""Fine-tunes with the Trainer. The file `given` has two lines for each row: its text, and what it trains."""

import torch
from made_tokenizers import of_transformers, sentence
from transformers import DataCollatorForSeq2Seq, GPT2Config, GPT2LMHeadModel, Trainer, TrainingArguments

tokenizer = of_transformers()
rows = []
for number in range(32):
    prompt = tokenizer.encode(f"<s>You read the harbour's notes.<turn>{sentence(number)}<turn>")
    answer = tokenizer.encode(f"{sentence(100 + number, 2, 4)}</s>")
    rows.append({"input_ids": prompt + answer, "labels": [-100] * len(prompt) + answer})


def note(_module, _arguments, inputs):
    with open("given", "a", encoding="utf-8") as given:
        for ids, mask, labels in zip(inputs["input_ids"], inputs["attention_mask"], inputs["labels"], strict=True):
            print(tokenizer.decode(ids[mask == 1]), tokenizer.decode(ids[labels != -100]), sep="\n", file=given)


torch.set_num_threads(1)
model = GPT2LMHeadModel(GPT2Config(vocab_size=len(tokenizer), n_embd=8, n_layer=1, n_head=1))
model.register_forward_pre_hook(note, with_kwargs=True)
settings = TrainingArguments(
    "checkpoints", per_device_train_batch_size=3, gradient_accumulation_steps=2, num_train_epochs=1, use_cpu=True
)
Trainer(model, settings, DataCollatorForSeq2Seq(tokenizer), rows).train()
