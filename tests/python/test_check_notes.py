"""What `check` notes beyond damage, and how it stops."""

import json
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
from PIL import Image
from program import Program, write_pictures


def test_notes_do_not_change_the_status(program: Program, tmp_path: Path) -> None:
    rows = np.arange(60, dtype=np.float16).reshape(20, 3)
    rows[4, 1], rows[6, 0], rows[9] = np.nan, -np.inf, rows[2]
    np.save(tmp_path / "rows.npy", rows)
    result = program.json("check", tmp_path / "rows.npy")
    assert result["problems"] == []
    noted = [(note["kind"], note["samples"]) for note in result["notes"]]
    assert noted == [("non-finite", [4]), ("non-finite", [6]), ("duplicates", [9])]
    assert "no problems, 3 notes" in program.call("check", tmp_path / "rows.npy").stdout


def test_a_cmyk_picture_is_noted_with_its_file(program: Program, tmp_path: Path) -> None:
    paths = write_pictures(tmp_path / "data", [(8, 8), (9, 8), (8, 9), (9, 9)], "jpg")
    assert program.json("check", tmp_path / "data")["notes"] == []
    Image.new("CMYK", (8, 8)).save(paths[2])
    [note] = program.json("check", tmp_path / "data")["notes"]
    assert (note["kind"], note["field"], note["file"], note["samples"]) == ("odd-colours", "image", str(paths[2]), [2])
    assert "CMYK" in note["message"]


def catches(process: int, number: int) -> bool:
    mask = Path(f"/proc/{process}/status").read_text().partition("SigCgt:")[2].split()[0]
    return bool(int(mask, 16) >> (number - 1) & 1)


def test_an_interrupted_check_says_how_far_it_came(program: Program, tmp_path: Path) -> None:
    # Sparse, so it takes no room.
    np.lib.format.open_memmap(tmp_path / "long.npy", "w+", np.uint8, (10**9,))
    with subprocess.Popen(program.command("check", tmp_path / "long.npy", "--json"), stdout=subprocess.PIPE) as child:
        while child.poll() is None and not catches(child.pid, signal.SIGTERM):
            time.sleep(0.01)
        child.send_signal(signal.SIGTERM)
        result = json.loads(child.communicate(timeout=60)[0])
    assert child.returncode == 128 + signal.SIGTERM
    assert result["interrupted"]
    assert result["samples"] < 10**9
