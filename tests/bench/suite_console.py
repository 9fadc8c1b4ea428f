"""The console in Chromium: from a click on Apply to the new kernel's picture, and an overview of 32 streams."""

import contextlib
import os
import random
import statistics
import sys
import tempfile
import time
from pathlib import Path
from typing import Iterator

from harness import Bench

sys.path += [str(Path(__file__).resolve().parents[1] / name) for name in ("daemon", "console")]
from browser import Browser  # noqa: E402
from serving import Daemon, free_port, wait_for  # noqa: E402

STREAMS = 32

# Each paints the picture in one colour. SALT makes the text new to every cache.
KERNELS = {
    "short form": "Pixel paint(Pixel p) { return rgba(RED, p.g * SALT, 0.0f, 1.0f); }",
    "plain OpenCL": """__kernel void paint(__read_only image2d_t src, __write_only image2d_t dst) {
        int2 at = (int2)(get_global_id(0), get_global_id(1));
        write_imagef(dst, at, (float4)(RED, read_imagef(src, at).y * SALT, 0, 1)); }""",
}

COUNT_PICTURES = """
performance.setResourceTimingBufferSize(10000);
const draw = CanvasRenderingContext2D.prototype.drawImage;
window.drawn = new Map();
CanvasRenderingContext2D.prototype.drawImage = function (...picture) {
    drawn.set(this, (drawn.get(this) ?? 0) + 1);
    draw.apply(this, picture);
};
"""


@contextlib.contextmanager
def console(bench: Bench, inputs: list[str]) -> Iterator[Browser]:
    port, token = free_port(), os.urandom(16).hex()
    config = f'[http]\nlisten = "127.0.0.1:{port}"\ntoken_file = "token"\n' + "".join(
        f'[streams.camera{number}]\ninput = "{source}"\n' for number, source in enumerate(inputs))
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "token").write_text(token)
        with Daemon(Path(folder), config, program=bench.program), Browser() as browser:
            browser.screen(1600, 2000 if len(inputs) > 1 else 900)
            browser.open(port, token)
            wait_for(lambda: len(browser.all(".showing")) == len(inputs), "all pictures")
            yield browser


def apply_kernels(bench: Bench, form: str) -> None:
    with console(bench, ["test:size=1280x720,rate=30"]) as browser:
        browser.go("#/new-kernel")
        browser.find(".preview .showing")
        seconds = []
        for red in (50, 100, 150, 200, 250):
            salt = f"{random.uniform(0.001, 0.01):.9f}f"
            browser.paste("Kernel source", KERNELS[form].replace("RED", f"{red / 255:.3f}f").replace("SALT", salt))
            start = time.monotonic()
            browser.press("Apply to camera0")
            browser.see((red, 0, 0))
            seconds.append(time.monotonic() - start)
        bench.row(f"apply to picture, {form}", f"720p; {min(seconds):.2f} to {max(seconds):.2f} s; median",
                  statistics.median(seconds), most=2.5, unit=" s")


def watch_overview(bench: Bench) -> None:
    with console(bench, ["test:size=320x180,rate=10"] * STREAMS) as browser:
        start = time.monotonic()
        browser.driver.refresh()
        wait_for(lambda: len(browser.all(".showing")) == STREAMS)
        bench.row(f"overview: load to {STREAMS} pictures", "320x180 at 10 fps", time.monotonic() - start, unit=" s")

        browser.run(COUNT_PICTURES)
        time.sleep(5)
        counts = browser.run("return [...drawn.values()]")
        bench.row("overview: the slowest tile", f"{sum(counts) / 5:.0f} pictures a second in all", min(counts) / 5,
                  least=1, unit=" fps")
        waits = browser.run("return performance.getEntriesByType('resource')"
                            ".filter(entry => entry.name.endsWith('/status')).map(entry => entry.duration)")
        bench.row("overview: the status meanwhile", f"the slowest of {len(waits)}", max(waits), most=500, unit=" ms")

        start = time.monotonic()
        browser.find(".tile").click()
        browser.find(".stage .showing")
        bench.row("overview: click to a stream's picture", "", time.monotonic() - start, most=1, unit=" s")


def run(bench: Bench) -> None:
    for form in KERNELS:
        if bench.wants(f"apply to picture, {form}"):
            apply_kernels(bench, form)
    if bench.wants("overview"):
        watch_overview(bench)
