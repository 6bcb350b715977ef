"""The folder that scripts/gpu-check packs runs by itself."""

import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "scripts/gpu-check"


def test_the_packed_checks_pass_on_a_simulated_gpu_and_are_skipped_without_one(program, tmp_path, monkeypatch):
    subprocess.run([SCRIPT, "--pack", tmp_path / "packed", program.path.parents[1]], check=True)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")

    def table(*options):
        command = [sys.executable, tmp_path / "packed/gpu_check.py", *options]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    assert "5 passed, 0 failed, 16 skipped" in table("--device", "simulated")
    assert "0 passed, 0 failed, 21 skipped" in table()


@pytest.mark.heavy
def test_the_checks_of_pytorch_pass_on_the_stand_in(program, gpu, tmp_path):
    subprocess.run([SCRIPT, "--pack", tmp_path / "packed", program.path.parents[1]], check=True)
    command = [*gpu.under, sys.executable, tmp_path / "packed/gpu_check.py"]
    done = subprocess.run(command, capture_output=True, text=True, env=gpu.environment(), check=False)
    assert "12 passed, 0 failed, 9 skipped" in done.stdout, done.stdout + done.stderr
