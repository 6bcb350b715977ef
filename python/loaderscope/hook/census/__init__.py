"""Finds out which of the program's variables holds each part of its memory. See docs/reference/memory.md."""
