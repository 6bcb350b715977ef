"""Finds a batch's fields, and records their layouts and values."""
