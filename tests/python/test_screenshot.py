import subprocess
import sys
import time

import numpy as np
import pytest
from PIL import Image
from program import write_rows


@pytest.fixture
def red_then_green(tmp_path):
    (tmp_path / "pictures/only").mkdir(parents=True)
    for index in range(8):
        Image.new("RGB", (64, 48), "#ff0000" if index < 4 else "#00ff00").save(tmp_path / f"pictures/only/{index}.png")
    return tmp_path / "pictures"


def draw(program, dataset, *options):
    output = program.scratch / "window.png"
    done = program.call("screenshot", dataset, "-o", output, "--step-ms", 0, "--epochs", 1, *options)
    assert done.returncode == 0, done.stderr
    return np.asarray(Image.open(output).convert("RGB"))


def pixels_of(picture, colour):
    return (picture == colour).all(axis=2).sum()


def test_draws_the_chosen_batch_with_no_display(program, red_then_green, monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    picture = draw(program, red_then_green, "--workspace", "batches", "--batch-size", 4, "--batch", 1)
    assert picture.shape == (960, 1600, 3)
    assert pixels_of(picture, (0, 255, 0)) > 4000
    assert pixels_of(picture, (255, 0, 0)) == 0


@pytest.mark.parametrize("workspace", ["data", "batches", "memory", "ownership"])
def test_size_and_theme_apply_to_every_workspace(program, red_then_green, workspace):
    picture = draw(program, red_then_green, "--workspace", workspace, "--size", "1280x720", "--theme", "light")
    assert picture.shape == (720, 1280, 3)
    assert np.median(picture) > 200


def test_what_cannot_be_drawn_is_refused(program, tmp_path):
    rows = write_rows(tmp_path / "rows.npy", 4)
    before = rows.read_bytes()
    quick = ("--step-ms", 0, "--epochs", 1)
    assert "absent" in program.refusal("screenshot", tmp_path / "absent", "-o", tmp_path / "a.png")
    assert "no batch 9" in program.refusal("screenshot", rows, *quick, "--batch", 9, "-o", tmp_path / "a.png")
    assert "would replace" in program.refusal("screenshot", rows, *quick, "-o", rows)
    assert rows.read_bytes() == before
    assert not (tmp_path / "a.png").exists()


def test_a_held_program_is_run_to_the_batch_and_then_let_go(program, tmp_path):
    loop = """
import loaderscope, pathlib, time
pathlib.Path("started").touch()
for _ in loaderscope.watch([[number] for number in range(8)]):
    time.sleep(0.1)
"""
    command = program.command("record", "--paused", "-o", "run.lstrace", "--", sys.executable, "-c", loop)
    recording = subprocess.Popen(command, cwd=tmp_path)
    try:
        while not (tmp_path / "started").exists():
            assert recording.poll() is None
            time.sleep(0.05)
        done = program.call("screenshot", tmp_path / "run.lstrace", "--batch", 5, "-o", tmp_path / "a.png")
        assert done.returncode == 0, done.stderr
        assert recording.wait(timeout=60) == 0
    finally:
        recording.terminate()


def test_with_no_display_the_window_names_what_works(program, monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    message = program.refusal()
    assert "no display" in message
    assert "screenshot DATASET" in message
