"""Measure how long a step takes to be painted in Chromium over a slow link, and the traffic while idle.

The link is made on loopback: 50 ms there and back, and 10 Mbit/s each way. Batches are 16 photographs, first from the
built-in loader and then from a PyTorch program that the window debugs. It needs chromium, and the Python of
`scripts/test --heavy`.
"""

import argparse
import asyncio
import os
import re
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from playwright.async_api import async_playwright

ONE_WAY_SECONDS = 0.025
BYTES_PER_SECOND = 10e6 / 8
# The window sharpens its photographs after 300 ms of rest. That is no part of the step.
REST_MS = 280
TRAINING = """
import os, pathlib, sys, torch, torchvision
pathlib.Path("process").write_text(str(os.getpid()))
from torchvision import transforms as t
dataset = torchvision.datasets.ImageFolder(sys.argv[1], t.Compose([t.RandomResizedCrop(224), t.ToTensor()]))
for epoch in range(100):
    for batch in torch.utils.data.DataLoader(dataset, batch_size=16, shuffle=True, num_workers=2):
        pass
"""
NOTE_TIMES = """
let pressed = 0;
let drawn;
window.drawings = [];
addEventListener("keydown", () => [pressed, drawings, drawn] = [performance.now(), [], null], true);
const draw = CanvasRenderingContext2D.prototype.drawImage;
CanvasRenderingContext2D.prototype.drawImage = function (...values) {
    draw.apply(this, values);
    if (values[0] !== drawn) drawings.push([0, 0]);
    drawn = values[0];
    drawings.push([performance.now() - pressed, drawings.pop()?.[1] + 1]);
};
"""


class SlowLink:
    def __init__(self, port: int) -> None:
        self._port = port
        self.passed_bytes = 0

    async def serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        far_reader, far_writer = await asyncio.open_connection("127.0.0.1", self._port)
        await asyncio.gather(self._carry(reader, far_writer), self._carry(far_reader, writer), return_exceptions=True)

    async def _carry(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        loop = asyncio.get_running_loop()
        free_at = 0.0
        while packet := await reader.read(1460):
            self.passed_bytes += len(packet)
            free_at = max(free_at, loop.time()) + len(packet) / BYTES_PER_SECOND
            loop.call_at(free_at + ONE_WAY_SECONDS, writer.write, packet)
        loop.call_at(max(free_at, loop.time()) + 2 * ONE_WAY_SECONDS, writer.close)


def moments_of(drawings: list[tuple[float, int]]) -> tuple[float, float]:
    """From each drawing's time and tiles: when the most is drawn, which is the batch, and when the window rests."""
    # What comes before the key can have been answered is still sharpening the step before.
    drawings = [drawing for drawing in drawings if drawing[0] >= 2000 * ONE_WAY_SECONDS]
    gaps = (after[0] - before[0] for before, after in zip(drawings, drawings[1:], strict=False))
    step = drawings[: next((at for at, gap in enumerate(gaps, 1) if gap > REST_MS), len(drawings))]
    return max(step, key=lambda drawing: drawing[1])[0], step[-1][0]


async def measure(port: int, token: str) -> None:
    link = SlowLink(port)
    listener = await asyncio.start_server(link.serve, "127.0.0.1", 0)
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for width, height, ratio in ((1280, 720, 1), (1920, 1000, 1), (1440, 800, 2)):
            page = await browser.new_page(viewport={"width": width, "height": height}, device_scale_factor=ratio)
            await page.add_init_script(NOTE_TIMES)
            await page.goto(f"http://localhost:{listener.sockets[0].getsockname()[1]}/#{token}")
            await asyncio.sleep(4)
            steps, before = [], link.passed_bytes
            for _ in range(15):
                await page.keyboard.press("ArrowRight")
                await asyncio.sleep(1.5)
                steps.append(moments_of(await page.evaluate("drawings")))
            await asyncio.sleep(2)
            stepped = link.passed_bytes
            await asyncio.sleep(5)
            batch, rest = map(statistics.median, zip(*steps, strict=True))
            print(
                f"{width}×{height} at {ratio}×: batch in {batch:.0f} ms, rests at {rest:.0f};",
                f"{(stepped - before) / len(steps) / 1024:.0f} KiB a step once sharp;",
                f"{link.passed_bytes - stepped} bytes in 5 idle seconds",
                flush=True,
            )
            await page.close()


def measure_window(title: str, command: list[str | Path], folder: str) -> None:
    print(title)
    environment = os.environ | {"XDG_CONFIG_HOME": folder}
    with subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.PIPE, text=True) as window:
        try:
            port, token = next(found for line in window.stdout or () for found in re.findall(r":(\d+)/#(\w+)", line))
            time.sleep(8)
            asyncio.run(measure(int(port), token))
        finally:
            window.terminate()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("program", type=lambda text: Path(text).absolute(), help="an optimised loaderscope")
    parser.add_argument("pictures", type=lambda text: Path(text).absolute(), help="as bench/make_pictures.py makes")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        loader = ["--workspace", "batches", "--batch-size", "16", "--shuffle", "--resize", "256", "--crop", "224"]
        measure_window("The built-in loader", [args.program, args.pictures, *loader, "--web"], folder)
        Path(folder, "train.py").write_text(TRAINING)
        try:
            command = [args.program, "debug", "--web", "--", sys.executable, "train.py", args.pictures]
            measure_window("A PyTorch program", command, folder)
        finally:
            # The program would run on without its window.
            os.killpg(os.getpgid(int(Path(folder, "process").read_text())), signal.SIGTERM)


if __name__ == "__main__":
    main()
