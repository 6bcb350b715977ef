"""What `cmake --install` gives, moved elsewhere."""

import os
import re
import subprocess
import tomllib
from pathlib import Path

import pytest
from program import Program

SOURCE = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    build = Path(os.environ["LOADERSCOPE_PROGRAM"]).absolute().parents[1]
    subprocess.run(["cmake", "--install", build, "--prefix", folder / "first"], check=True, capture_output=True)
    # As a wheel is: what lies under that name is otherwise taken for a library's code.
    (folder / "site-packages").mkdir()
    return (folder / "first").rename(folder / "site-packages/moved here")


def test_it_works_where_it_is_moved_and_needs_nothing_of_the_build(installed):
    subprocess.run([SOURCE / "scripts/try-installed", installed / "bin/loaderscope"], check=True)
    for file in (
        *installed.glob("libexec/loaderscope/*-reader"),
        installed / "libexec/loaderscope/examples/missing-part",
    ):
        libraries = subprocess.check_output(["ldd", file], text=True)
        assert not re.search(r"not found|\.cache|/build/", libraries), libraries


def test_the_manual_page_and_the_completion_know_every_command(installed):
    def complete(*words):
        script = 'source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _loaderscope; echo "${COMPREPLY[@]}"'
        completion = installed / "share/bash-completion/completions/loaderscope"
        command = ["bash", "-c", script, completion, installed / "bin/loaderscope", *words]
        return subprocess.check_output(command, text=True).split()

    in_manual = re.findall(r"^\.TP\n\.BI? ([a-z]+)", (installed / "share/man/man1/loaderscope.1").read_text(), re.M)
    assert sorted(complete("")) == sorted(in_manual) and "record" in in_manual
    assert complete("report", "x", "--f") == ["--fail-on"]
    assert complete("export", "--to", "") == ["perfetto", "sqlite", "dot"]


def test_what_is_missing_is_named_with_the_way_to_get_it(installed, tmp_path):
    subprocess.run(["cp", "-al", installed, tmp_path / "less"], check=True)
    (tmp_path / "less/bin/loaderscope-gui").unlink()
    (tmp_path / "less/libexec/loaderscope/hdf5-reader").unlink()
    program = Program(tmp_path / "less/bin/loaderscope", tmp_path)
    version = tomllib.loads((SOURCE / "pyproject.toml").read_text())["project"]["version"]
    assert re.match(rf"loaderscope {version}\nWith: recorder.*Without: window.*HDF5", program.call("--version").stdout)
    checks = {check["name"]: check for check in program.json("doctor")["checks"]}
    assert checks["LMDB"]["found"] and checks["Python"]["found"] and "libhdf5-dev" in checks["HDF5"]["fix"]
    assert "wheel" in program.refusal(tmp_path)
