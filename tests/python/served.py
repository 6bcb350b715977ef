"""Starts the window with --web, and works it through a real browser."""

import contextlib
import io
import re
import shutil
import socket
import subprocess
import threading
import time
from dataclasses import dataclass

import numpy as np
from PIL import Image


@dataclass
class Served:
    process: subprocess.Popen
    port: int
    token: str

    def address(self, port=None, prefix="/"):
        return f"http://localhost:{port or self.port}{prefix}#{self.token}"


@contextlib.contextmanager
def serving(command, **options):
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as process:
        try:
            process.stdout.readline()
            port, token = re.search(r"localhost:(\d+)/#(\w+)", process.stdout.readline()).groups()
            yield Served(process, int(port), token)
        finally:
            process.terminate()


def wait_until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return result


class Tunnel:
    """Forwards a port of its own, as ssh does, and can be cut."""

    def __init__(self, port):
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._ends = []
        self.port = self._listener.getsockname()[1]
        self.is_up = True
        self.passed_bytes = 0
        threading.Thread(target=self._accept, args=(port,), daemon=True).start()

    def cut(self):
        self.is_up = False
        for end in self._ends:
            with contextlib.suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    def _accept(self, port):
        while near := self._listener.accept()[0]:
            with contextlib.suppress(OSError):
                if self.is_up:
                    self._ends += [near, far := socket.create_connection(("127.0.0.1", port))]
                    for ends in ((near, far), (far, near)):
                        threading.Thread(target=self._pass, args=ends, daemon=True).start()
                    continue
            near.close()

    def _pass(self, source, target):
        with contextlib.suppress(OSError):
            while data := source.recv(1 << 16):
                self.passed_bytes += len(data)
                target.sendall(data)
            target.shutdown(socket.SHUT_WR)


@contextlib.contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


def open_page(browser, address, width=1280, height=720, **options):
    options = {"color_scheme": "dark", "permissions": ["clipboard-read", "clipboard-write"]} | options
    page = browser.new_context(viewport={"width": width, "height": height}, **options).new_page()
    page.goto(address)
    return page


def screen_of(page):
    return np.asarray(Image.open(io.BytesIO(page.screenshot())).convert("RGB"))


def still_screen_of(page):
    """Once it shows something, and has not changed for a second."""
    screens = []

    def is_still():
        page.wait_for_timeout(350)
        screens[:] = [*screens[-3:], screen_of(page)]
        return len(screens) == 4 and screens[0].std() > 5 and all(np.array_equal(screens[0], one) for one in screens)

    wait_until(is_still)
    return screens[-1]
