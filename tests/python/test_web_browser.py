"""The window in a real Chromium."""

import os
import re
import socket
import subprocess
import sys
import urllib.request

import numpy as np
import pytest
from everyday import write
from PIL import Image
from served import Tunnel, chromium, open_page, screen_of, serving, still_screen_of, wait_until

pytestmark = pytest.mark.heavy

COLOURS = [(200, 40, 40), (40, 200, 40), (40, 40, 200), (200, 40, 200)]
TRAINING = f"""
import pathlib, torch
pictures = torch.tensor({COLOURS}, dtype=torch.uint8).repeat_interleave(4, 0)[:, :, None, None].repeat(1, 1, 32, 32)
for number, batch in enumerate(torch.utils.data.DataLoader(pictures, batch_size=4)):
    pathlib.Path(f"trained-{{number}}").touch()
"""


@pytest.fixture(autouse=True)
def own_settings(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def browser():
    with chromium() as one:
        yield one


@pytest.fixture
def table(program, tmp_path):
    rows = write(tmp_path / "data/rows.csv", "id,word\n" + "".join(f"{row},größe-{row}\n" for row in range(500)))
    with serving(program.command(rows, "--web", "--workspace", "data", "--step-ms", 0)) as served:
        yield served


def batch_on(page):
    screen = screen_of(page)
    shown = [number for number, colour in enumerate(COLOURS) if (screen == colour).all(2).sum() > 4000]
    return shown[0] if len(shown) == 1 else None


def test_a_program_is_stepped_and_stays_paused_while_the_link_is_down(program, browser, tmp_path):
    script = write(tmp_path / "train.py", TRAINING)
    with serving(program.command("debug", "--web", "--", sys.executable, script)) as served:
        tunnel = Tunnel(served.port)
        page = open_page(browser, served.address(tunnel.port))
        wait_until(lambda: batch_on(page) == 0)
        assert served.token not in page.url
        page.keyboard.press("ArrowRight")
        wait_until(lambda: batch_on(page) == 1)

        still_screen_of(page)
        before = tunnel.passed_bytes
        page.wait_for_timeout(3000)
        assert tunnel.passed_bytes == before

        tunnel.cut()
        page.get_by_text("The connection is lost").wait_for()
        page.wait_for_timeout(3000)
        tunnel.is_up = True
        page.get_by_text("The connection is lost").wait_for(state="hidden")
        assert [path.name for path in tmp_path.glob("trained-*")] == ["trained-0"]
        page.reload()
        wait_until(lambda: batch_on(page) == 1)
        page.keyboard.press("ArrowRight")
        wait_until(lambda: batch_on(page) == 2)
    page.get_by_text("Loaderscope has ended").wait_for()


def copied_row(page):
    """Of the table's first row on screen."""
    page.evaluate("navigator.clipboard.writeText('')")
    still_screen_of(page)
    page.mouse.click(400, 166)
    page.keyboard.press("Control+c")
    return wait_until(lambda: page.evaluate("navigator.clipboard.readText()"))


def test_mouse_wheel_typing_pasting_and_copying(browser, table):
    page = open_page(browser, table.address())
    assert re.search(r"größe-0\b", copied_row(page))
    for _ in range(4):  # Qt scrolls by a page at most for each turn.
        page.mouse.wheel(0, 500)
    assert re.search(r"größe-[1-9]\d", copied_row(page))
    page.evaluate("navigator.clipboard.writeText('-321')")
    page.keyboard.press("Control+f")
    page.keyboard.type('word == "größe')
    page.keyboard.press("Control+v")
    page.keyboard.type('"\n')
    still_screen_of(page)
    assert "größe-321" in copied_row(page)


def test_a_menu_and_a_dialog_save_a_file_that_can_be_downloaded(browser, table, tmp_path):
    page = open_page(browser, table.address())
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.reload()
    plain = still_screen_of(page)
    page.mouse.click(30, 12)
    assert (still_screen_of(page) != plain)[30:400, :300].mean() > 0.2
    page.keyboard.press("s")
    still_screen_of(page)
    page.keyboard.type("kept\n")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    assert download.value.suggested_filename == "kept.lstrace"
    assert download.value.path().read_bytes() == (tmp_path / "kept.lstrace").read_bytes()
    assert all(url.removeprefix("blob:").startswith(f"http://localhost:{table.port}/") for url in asked)
    assert table.token not in "".join(asked)


@pytest.mark.parametrize("ratio", [1, 1.5, 2])
def test_each_pixel_is_the_windows_own_at_any_size_and_density(browser, table, ratio):
    page = open_page(browser, table.address(), device_scale_factor=ratio, color_scheme="light")
    for width, height in ((1280, 720), (1500, 800)):
        page.set_viewport_size({"width": width, "height": height})
        screen = still_screen_of(page)
        assert page.evaluate("[...document.querySelectorAll('canvas')].map(c => [c.height, c.width])") == [
            [*screen.shape[:2]]
        ]
        assert screen.mean() > 200 and screen[-20:, -200:].mean() > 150
        # Enlarged text would have no edge as hard as this.
        assert np.abs(np.diff(screen[: int(24 * ratio), : int(300 * ratio), 1].astype(int))).max() > 180


def test_changes_add_up_to_what_a_fresh_page_is_sent(program, browser, tmp_path):
    (tmp_path / "images/noise").mkdir(parents=True)
    random = np.random.default_rng(5)
    for number in range(48):
        Image.fromarray(random.integers(0, 256, (96, 96, 3), np.uint8)).save(tmp_path / f"images/noise/{number}.png")
    subprocess.run(program.command("run", "images", "--batch-size", 16, "-o", "run.lstrace"), check=True)
    with serving(program.command("run.lstrace", "--web", "--workspace", "batches")) as served:
        page = open_page(browser, served.address(), device_scale_factor=2)
        first = still_screen_of(page)
        for key in ("ArrowRight", "ArrowRight", "ArrowLeft"):
            page.keyboard.press(key)
        stepped = still_screen_of(page)
        assert (stepped != first).any(2).mean() > 0.03
        page.reload()
        assert (still_screen_of(page) == stepped).all()


def test_a_second_tab_takes_over_and_a_page_with_no_token_asks_for_it(browser, table):
    first = open_page(browser, table.address())
    still_screen_of(first)
    second = open_page(browser, f"http://localhost:{table.port}/")
    second.get_by_label("Token").fill(table.token)
    second.keyboard.press("Enter")
    first.get_by_role("button", name="Use it here").click()
    second.get_by_text("open in another tab").wait_for()


def test_it_works_under_jupyters_proxy(browser, table, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", "jupyter_server", f"--port={port}", "--allow-root", "--IdentityProvider.token=own"]
    folders = {f"JUPYTER_{kind}_DIR": str(tmp_path) for kind in ("CONFIG", "DATA", "RUNTIME")}

    def is_up():
        try:
            return urllib.request.urlopen(f"http://127.0.0.1:{port}/api")
        except OSError:
            return False

    with (
        (tmp_path / "log").open("w") as log,
        subprocess.Popen(command, stderr=log, env=os.environ | folders) as jupyter,
    ):
        try:
            wait_until(is_up)
            page = open_page(browser, f"http://localhost:{port}/api/status?token=own")
            page.goto(table.address(port, f"/proxy/{table.port}/"))
            assert "größe" in copied_row(page)
        finally:
            jupyter.terminate()
    assert table.token not in (tmp_path / "log").read_text()
