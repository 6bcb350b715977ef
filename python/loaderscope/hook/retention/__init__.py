"""Finds the variables that keep batches and GPU blocks alive."""
