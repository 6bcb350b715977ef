"""Allocates from code that is compiled, run and dropped, so that each takes the place of the last."""

import ctypes

malloc = ctypes.CDLL(None).malloc


def run(cell):
    exec(compile("\n" * cell + f"malloc({100_000 + cell})", f"cell{cell}.py", "exec"))  # [exec]


for cell in range(8):
    run(cell)
