"""--dataset: a user's own dataset object, in a process of its own."""

import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from everyday import notes_of, sha256_of, write, write_picture
from PIL import Image


@pytest.fixture
def own(tmp_path, monkeypatch):
    """Writes the module, and gives the options that open `make` in it."""
    monkeypatch.chdir(tmp_path)

    def options(source):
        write(tmp_path / "mine.py", source)
        return "--dataset", "mine:make", "--python", sys.executable

    return options


def test_torchvisions_dataset_works_in_every_command(program, own, tmp_path):
    paths = [write_picture(tmp_path / f"pets/{name}/a.png", seed=seed) for seed, name in enumerate(["cat", "dog"])]
    dataset = own("from torchvision.datasets import ImageFolder\nprint('noise')\nmake = lambda: ImageFolder('pets')\n")
    info = program.json("info", *dataset)
    assert (info["format"], info["samples"], info["classes"]) == ("python", 2, ["cat", "dog"])
    assert "1 (dog)" in program.call("sample", *dataset, 1).stdout
    batch = program.batch(*dataset, "--batch-size", 2, "--workers", 2, "-o", "run.lstrace")
    np.testing.assert_array_equal(batch["input"], [np.asarray(Image.open(path)) for path in paths])
    assert batch["label"].tolist() == [0, 1]


def test_values_become_fields(program, own):
    dataset = own("""
import collections, dataclasses, pathlib, random
import numpy as np, torch
Point = collections.namedtuple("Point", "x y")
Box = dataclasses.make_dataclass("Box", ["sides"])
class make:
    def __len__(self): return 3
    def __getitem__(self, index):
        return dict(
            ids=[[1, 2], [3, 4]], mixed=[1, 2.5], ragged=[[1], [2, 3]], flag=True, words=["a", "é"], blob=b"\\0\\1",
            nothing=None, point=Point(1, 2.0), box=Box([]), path=pathlib.Path("a/b"), huge=2**70, thing=object(),
            turned=np.arange(6, dtype=">i2").reshape(2, 3).T, names=np.array(["x", "y"]), scalar=np.float32(2),
            half=torch.ones(2, dtype=torch.bfloat16, requires_grad=True),
            drawn=[random.random(), np.random.rand(), torch.rand(()).item()],
        )
""")
    sample = program.json("sample", 2, *dataset)
    fields = sample["fields"]
    assert fields.pop("drawn") == program.json("sample", 2, *dataset)["fields"]["drawn"]
    assert fields["turned"]["sha256"] == sha256_of(np.array([0, 3, 1, 4, 2, 5], "<i2"))
    assert sample["nulls"] == ["nothing"]
    assert {name: f"{field['dtype']} {field['shape']} {field['preview']}" for name, field in fields.items()} == {
        "ids": "int64 [2, 2] [1, 2, 3, 4]",
        "mixed": "float64 [2] [1, 2.5]",
        "ragged.0": "int64 [1] [1]",
        "ragged.1": "int64 [2] [2, 3]",
        "flag": "bool [] true",
        "words": 'string [2] ["a", "é"]',
        "blob": "bytes [] 00 01",
        "point.x": "int64 [] 1",
        "point.y": "float64 [] 2",
        "box.sides": "int64 [0] []",
        "path": 'string [] "a/b"',
        "huge": f'string [] "{2**70}"',
        "thing": 'string [] "<object>"',
        "turned": "int16 [3, 2] [0, 3, 1, 4, 2, 5]",
        "names": 'string [2] ["x", "y"]',
        "scalar": "float32 [] 2",
        "half": "float32 [2] [1, 1]",
    }


def test_an_exception_a_crash_and_a_hang_are_each_one_problem_with_its_line(program, own):
    dataset = own("""import ctypes, os, time
class make:
    def __len__(self): return 9
    def __getitem__(self, index):
        if index == 1: raise KeyError("caption")
        if index == 3: ctypes.string_at(0)
        if index == 5: time.sleep(1000)
        if index == 7: os._exit(3)
        return [index, 1]
""")
    report = program.json("check", *dataset, "--dataset-timeout", 5, status=1)
    problems = {problem["sample"]: problem["message"] for problem in report["problems"]}
    assert report["samples"] == 9 and list(problems) == [1, 3, 5, 7]
    assert "KeyError: 'caption'" in problems[1] and "mine.py:5 in __getitem__" in problems[1]
    assert "signal 11" in problems[3] and "mine.py:6 in __getitem__" in problems[3]
    assert "hangs" in problems[5] and "mine.py:7 in __getitem__" in problems[5]
    assert "status 3" in problems[7]


def test_an_iterable_is_read_up_to_a_count_or_its_failure(program, own):
    dataset = own("""import itertools
def broken():
    yield from ({"n": [n, n]} for n in range(4))
    raise OSError("the link is down")
make = lambda: {"test": broken(), "train": ({"n": n} for n in itertools.count())}
""")
    assert "after its first 50 samples" in notes_of(program, *dataset, "--max-samples", 50)
    batch = program.batch(*dataset, "--max-samples", 50, "--batch-size", 50, "--shuffle")
    assert sorted(batch["n"]) == list(range(50)) != list(batch["n"])
    report = program.json("check", *dataset, "--split", "test", status=1)
    assert report["samples"] == 4 and "the link is down" in report["problems"][0]["message"]
    assert "choose one of test, train" in program.refusal("info", *dataset, "--split", "val")


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("import absent_package", "--python"),
        ("def make(): pass", "gives None, not a dataset"),
        ("def make(size): pass", "missing 1 required"),
        ("def make(): raise SystemExit(2)", "SystemExit"),
        ("import os\ndef make(): os.abort()", "mine.py:2 in make"),
    ],
)
def test_a_dataset_that_cannot_be_made_is_refused_with_the_cause(program, own, source, words):
    assert words in program.refusal("info", *own(source))


def test_no_file_and_no_other_option_runs_the_code(program, own, tmp_path):
    dataset = own("open('ran', 'w').close()\nmake = [[1, 2], [3, 4]]\n")
    program.json("run", *dataset, "-o", "run.lstrace")
    (tmp_path / "ran").unlink()
    assert program.call("screenshot", "run.lstrace", "--workspace", "data", "-o", "a.png").returncode == 0
    for words in (["mine:make"], ["mine.py"], ["mine:make", "--format", "python"], [*dataset, "mine.py"]):
        program.refusal("info", *words)
    program.refusal("check", *dataset, "--distributed")
    assert not (tmp_path / "ran").exists()


def test_the_reader_does_not_outlive_a_killed_command(program, own, tmp_path):
    dataset = own("import os\ndef make():\n    print(os.getpid(), flush=True)\n    while True: pass\n")
    with subprocess.Popen(program.command("info", *dataset), stderr=subprocess.PIPE) as command:
        state = Path(f"/proc/{int(command.stderr.readline())}/cmdline")
        command.send_signal(signal.SIGKILL)
    deadline = time.monotonic() + 30
    while state.exists() and state.read_bytes():
        assert time.monotonic() < deadline
        time.sleep(0.05)
