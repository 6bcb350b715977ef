"""Finds the sequences of tokens in a batch, their tokenizer, and what is trained."""
