"""Reads the program's objects without running any of their code."""
