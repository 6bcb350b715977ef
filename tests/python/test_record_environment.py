"""A recording follows the programs that its program starts, whatever is done to their environment, or names them."""

import os
import re
import shutil
import subprocess
import sys

import pytest
from recorded import PROGRAMS, compile_program, figures_of, record, record_unchanged

OLDEST_GLIBC = (2, 17)


def test_every_way_of_starting_a_program_survives_a_replaced_ld_preload(program):
    result = record_unchanged(program, compile_program("launcher", program.scratch))
    assert result.done.stdout.count(": libz.so.1 libm.so.6\n") == 13
    assert figures_of(result.only("mismatched-free"))["Such releases"].startswith("13 ")
    assert result.report["notices"] == []


STARTS_TRAINING = """\
import os, subprocess, sys
print(os.environ["PYTHONPATH"], [entry for entry in sys.path if "-packages" not in entry], sys.site_ran, flush=True)
subprocess.run([sys.executable, sys.argv[1]], env=os.environ | {"PYTHONPATH": "b:a", "LD_PRELOAD": ""}, check=True)
"""


def test_a_replaced_pythonpath_keeps_its_meaning_and_the_loader_is_recorded(program):
    (program.scratch / "src").mkdir()
    (program.scratch / "src/sitecustomize.py").write_text("import sys; sys.site_ran = True")
    (program.scratch / "start.py").write_text(STARTS_TRAINING)
    script = 'unset LD_PRELOAD PYTHONPATH; exec bash -c \'export PYTHONPATH=src:$PYTHONPATH; "$@"\' - "$@"'
    result = record_unchanged(program, "sh", "-c", script, "-", sys.executable, "start.py", PROGRAMS / "unsharded.py")
    assert result.done.stdout.startswith("src: [")
    assert "duplicate-samples" in result.kinds and result.report["notices"] == []


def test_a_cleared_environment_is_left_so_and_named(program):
    result = record_unchanged(program, "env", "-i", sys.executable, "-c", "import os; print(sorted(os.environ))")
    reason = result.report["not_measured_reasons"]["duplicate-samples"]
    assert reason.startswith("python") and "environment" in reason and "LOADERSCOPE_LOG_FOLDER" in reason
    assert "double-free" in result.report["not_measured"] and "No findings" not in result.done.stderr


def test_the_advice_for_a_cleared_environment_works(program, native):
    script = 'env -i LOADERSCOPE_LOG_FOLDER="$LOADERSCOPE_LOG_FOLDER" "$0" mismatches'
    result = record(program, "sh", "-c", script, native, cwd=native.parent)
    assert result.all("mismatched-free") and result.report["notices"] == []


STARTS_TOOLS = """\
import ctypes.util, subprocess, sys
print(ctypes.util.find_library("m"), flush=True)
subprocess.run(["uname", "-s"], env={})
subprocess.run("echo a | cat", shell=True, env={"PATH": "/usr/bin:/bin"})
for command in sys.argv[1:]:
    subprocess.run(command.split(), env={})
"""


def test_only_a_child_that_might_load_data_is_named_for_its_clean_environment(program, native):
    assert record_unchanged(program, sys.executable, "-c", STARTS_TOOLS).report["notices"] == []
    (program.scratch / "train.sh").touch()
    commands = [f"nice {native} mismatches", "sh train.sh --token secret", "sh train.sh"]
    result = record_unchanged(program, sys.executable, "-c", STARTS_TOOLS, *commands)
    assert [notice.split()[0] for notice in result.report["notices"]] == ["native", "train.sh"]
    assert "double-free" in result.partly_measured


EXITS_AS_32_BIT = ".globl _start\n_start: mov $1, %eax; mov $5, %ebx; int $0x80\n"


def test_a_child_that_cannot_take_the_library_runs_as_ever_and_is_named(program):
    static = compile_program("own_operators", program.scratch, libraries=["-static"])
    narrow = ["gcc", "-m32", "-nostdlib", "-pie", "-x", "assembler", "-", "-o", "narrow"]
    subprocess.run(narrow, input=EXITS_AS_32_BIT, text=True, cwd=program.scratch, check=True)
    if not os.path.exists("/lib/ld-linux.so.2"):
        pytest.skip("32-bit programs cannot run here")
    result = record_unchanged(program, "sh", "-c", '"$0" 2>&1; ./narrow 2>&1; echo $?', static)
    assert result.done.stdout == "4 calls\n5\n"
    first, second = result.report["notices"]
    assert first.startswith("own_operators is linked statically") and "narrow is built for another" in second


@pytest.mark.skipif(os.getuid() != 0, reason="only root can change users")
def test_a_child_of_another_user_runs_as_ever_and_is_named(program):
    shutil.copy(shutil.which("id"), program.scratch)
    os.chown(program.scratch / "id", 65534, 65534)
    (program.scratch / "id").chmod(0o4755)
    script = "./id -u 2>&1; setpriv --reuid 65534 /usr/bin/python3 -c 'print(1)' 2>&1"
    first, second = record_unchanged(program, "sh", "-c", script).report["notices"]
    assert "id is set-user-ID" in first and second.startswith("python3 was started as another user")


def test_the_library_needs_nothing_of_a_new_glibc(program):
    library = program.path.parent.parent / "lib/libloaderscope-preload.so"
    listing = subprocess.run(["objdump", "-pT", library], capture_output=True, text=True, check=True).stdout
    too_new = {
        version
        for version in re.findall(r"GLIBC_([\w.]+)", listing)
        if not version[0].isdigit() or tuple(map(int, version.split(".")))[:2] > OLDEST_GLIBC
    }
    assert not too_new, [line for line in listing.splitlines() if any(version in line for version in too_new)]
    assert {"libdl.so.2", "libpthread.so.0"} <= set(re.findall(r"NEEDED +(\S+)", listing))
    assert "old_glibc" not in listing
