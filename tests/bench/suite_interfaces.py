"""The same chains through the command line, Python and the daemon, to show where one interface costs more.

Each gives RGB, and the figure is the CPU time for each frame. That of `run` includes its start. A row's value is
the highest cost against the lowest.
"""

import json
import tempfile
import time
from pathlib import Path

from harness import Bench, time_once
from suite_python import measured
from suite_shaders import network
from suite_shared import cpu_seconds

# suite_shared has put these on the path.
from borrowing import Borrower
from serving import HEADER, Daemon

SIZES = ((360, 240), (1080, 60))  # The height, and how many frames.
LIVE_SECONDS = 1.5


def chains(bench: Bench, height: int, frames: int) -> dict[str, list[str]]:
    folder, kernels = bench.empty_folder("interfaces"), Path(__file__).resolve().parent / "kernels"
    second = bench.clip(height, 4 * frames).path
    (folder / "look.chain").write_text("adjust saturation=1.3\nvignette\n")
    (folder / "film.srt").write_text("1\n00:00:00,000 --> 00:10:00,000\nA line of subtitles\n")
    (folder / "boxes.jsonl").write_text("".join(
        json.dumps({"index": index, "boxes": [[index % 50 / 100, 0.2, 0.2, 0.3]]}) + "\n" for index in range(10_000)))
    if not (shader := bench.work / "one_layer.glsl").exists():
        shader.write_text(network(1))
    return {"a user's kernel": [f"'{kernels}/swirl.cl'"],
            "a user's histogram": [f"'{kernels}/histogram.cl'"],
            "a shader": [f"'{shader}'"],
            "stats": ["stats"],
            "detect": ["detect"],
            "mask from boxes": [f"mask boxes='{folder}/boxes.jsonl' style=blur"],
            "subtitles": [f"subtitles file='{folder}/film.srt'"],
            "scale with fit": ["scale width=320 height=320 fit=pad"],
            "keying over video": [f"chromakey background='{second}'"],
            "grid": [f"grid with='{second}'"],
            "keyframes and from": ["adjust saturation=0@0;2@60 from=0.1"],
            "a preset": [f"@{folder}/look.chain"],
            "deinterlace at field rate": ["deinterlace rate=field order=top"],
            "ivtc": ["ivtc"],
            "stabilize": ["stabilize"]}


def through_run(bench: Bench, clip: Path, chain: list[str]) -> float:
    command = bench.pixelmill(clip, chain, "--format", "frames", "-x", "pixels=RGB3", to="-")
    bench.warm_up(command)
    return time_once(command).cpu_seconds


def through_daemon(daemon: Daemon, clip: Path, chain: list[str]) -> float:
    """The CPU seconds for each frame that goes through the chain, while a reader takes them from shared memory."""
    daemon.must("PUT", "/api/streams/door", {"input": str(clip), "filters": chain, "outputs": [
        {"listen": "door.sock", "format": "shared", "pixels": "RGB3"}]})
    with Borrower(daemon.folder / "door.sock") as reader:
        def read_for(seconds: float) -> tuple[float, int]:
            end = None
            while end is None or time.monotonic() < end:
                loan = reader.borrow()
                reader.give_back(loan)
                if end is None and not HEADER.unpack(loan.header)[8] & 1:
                    end = time.monotonic() + seconds
            return cpu_seconds(daemon.process.pid), daemon.stream("door")["frames_in"]

        (cpu_before, before), (cpu_after, after) = read_for(LIVE_SECONDS / 3), read_for(LIVE_SECONDS)
    daemon.must("DELETE", "/api/streams/door")
    return (cpu_after - cpu_before) / (after - before)


def run(bench: Bench) -> None:
    for height, frames in SIZES:
        clip, long_clip = bench.clip(height, frames).path, bench.clip(height, 3600).path
        for name, chain in chains(bench, height, frames).items():
            if not bench.wants(row := f"{name}, {height}p"):
                continue
            costs = [through_run(bench, clip, chain) / frames, measured(bench, "cpu_of", clip, *chain)[0] / frames]
            with tempfile.TemporaryDirectory() as folder, Daemon(Path(folder), "", program=bench.program) as daemon:
                costs.append(through_daemon(daemon, long_clip, chain))
            figures = "run {:.2f} ms, Python {:.2f}, daemon {:.2f}".format(*(1000 * cost for cost in costs))
            bench.row(row, figures, max(costs) / min(costs))
