"""Watches what a dataset holds, in the loop's process and in its workers."""
