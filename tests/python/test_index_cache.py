"""The cache of datasets' indexes stays within its size."""

import os
from pathlib import Path

from program import write_ofrecord


def test_the_entries_that_were_used_longest_ago_make_way(program, tmp_path):
    cache = Path(os.environ["XDG_CACHE_HOME"]) / "loaderscope/index-1"
    first, second = (write_ofrecord(tmp_path / name, [{"blob": bytes(1 << 20)}] * 5) for name in "ab")
    program.json("info", first)
    (used,) = cache.iterdir()
    os.utime(used, (1000, 1000))
    for age, name in enumerate(("older", "old", "recent")):
        with (cache / name).open("wb") as sparse:
            sparse.truncate(800 << 20)
        os.utime(cache / name, (2000 + age, 2000 + age))
    program.json("info", first)
    program.json("info", second)
    left = {entry.name for entry in cache.iterdir()}
    assert len(left) == 4 and {used.name, "old", "recent"} < left
