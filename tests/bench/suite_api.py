"""How long the daemon's sockets, API and `ctl` take to answer, with one small stream, one large, and many."""

import contextlib
import json
import random
import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path
from typing import Callable, Iterator

from harness import Bench

sys.path.append(str(Path(__file__).resolve().parents[1] / "daemon"))
from serving import Daemon, Reader, connect, wait_for  # noqa: E402

# The height and the rate of each stream, and how many there are.
LOADS = {"small": (360, 30, 1), "large": (1080, 30, 1), "many": (144, 5, 64)}
CONTAINERS = ("mpegts", "nut", "y4m")
QUICK_MS = 100  # What a person takes for at once.
SOON_MS = 500

# Only the second's values need a trial.
KERNELS = {"one pixel": "Pixel k(Pixel p, float gain) { p.r *= gain; return p; }",
           "a loop": "Pixel k(Pixel p, float gain) { for (int i = 0; i < gain; i++) p.r *= 0.9f; return p; }"}


class Stopwatch:
    def __init__(self, bench: Bench, load: str, daemon: Daemon) -> None:
        self.bench, self.load, self.daemon = bench, load, daemon

    def __call__(self, name: str, action: Callable[[int], object], most: float = QUICK_MS) -> None:
        """The first call may build programs, so it stands apart from the median of the others."""
        if not self.bench.wants(name := f"{name}, {self.load}"):
            return
        times = []
        for turn in range(8):
            start = time.perf_counter()
            action(turn)
            times.append(1000 * (time.perf_counter() - start))
            time.sleep(0.07)
        self.bench.row(name, f"the first {times[0]:.0f} ms; median", statistics.median(times[1:]),
                       most=most, unit=" ms")


def stream_table(bench: Bench, load: str) -> dict[str, object]:
    height, rate, _ = LOADS[load]
    clip = bench.made(".mp4", ["-i", bench.clip(height, 240).path, "-r", str(rate), "-preset", "veryfast"])
    return {"input": str(clip), "loop": True,
            "filters": ["mask polygon=0,0,0.3,0,0.3,0.4,0,0.4", f"lut file='{bench.cube(65)}'", "vignette", "text"]}


@contextlib.contextmanager
def serving(bench: Bench, load: str) -> Iterator[Daemon]:
    table = "".join(f"{key} = {json.dumps(value)}\n" for key, value in stream_table(bench, load).items())
    containers = "".join(f", {{ listen = '{name}.sock', format = '{name}' }}" for name in CONTAINERS)
    config = "[folders.inbox]\nwatch = 'in'\noutput = 'out'\nfilters = ['invert']\nsettle_seconds = 0.1\n" + "".join(
        f"[streams.s{i}]\n{table}outputs = [{{ listen = '{i}.sock' }}{'' if i else containers}]\n"
        for i in range(LOADS[load][2]))
    with tempfile.TemporaryDirectory() as name:
        (folder := Path(name)).joinpath("in").mkdir()
        for start in ("cold", "warm"):  # The first fills the cache of programs.
            began = time.perf_counter()
            with Daemon(folder, config, program=bench.program) as daemon:
                wait_for(lambda: all(stream["frames_out"] for stream in daemon.must("GET", "/api/streams").json()))
                if start == "warm":
                    bench.row(f"from the start to all frames, {load}", "", time.perf_counter() - began,
                              most=2, unit=" s")
                    yield daemon


def reading(timed: Stopwatch) -> None:
    daemon = timed.daemon
    for target in ("/healthz", "/metrics", "/api/status", "/api/streams/s0", "/api/filters"):
        timed(f"GET {target}", lambda _: daemon.must("GET", target))
    timed("ctl status", lambda _: daemon.ctl("status").check_returncode(), most=20)
    for picture, most in (("jpg", QUICK_MS), ("png", SOON_MS), ("jpg?width=320", QUICK_MS), ("jpg?filters=1", SOON_MS)):
        timed(f"snapshot.{picture}", lambda _: daemon.must("GET", f"/api/streams/s0/snapshot.{picture}"), most)

    def first_bytes(name: str) -> None:
        with connect(daemon.folder / f"{name}.sock") as connection:
            connection.recv(1)

    for name in ("0", *CONTAINERS):
        timed(f"a new reader of {name.replace('0', 'frames')}", lambda _: first_bytes(name), SOON_MS)


def changing(timed: Stopwatch) -> None:
    bench, daemon = timed.bench, timed.daemon
    values: dict[str, Callable[[int], object]] = {
        "polygon": lambda turn: [0, 0, 0.5, 0, 0.5, 0.1 + turn / 10], "strength": lambda turn: turn / 10,
        "angle": lambda turn: 20 + turn, "text": lambda turn: f"{turn} %T"}
    for index, (key, value) in enumerate(values.items()):
        timed(f"PATCH {key}", lambda turn: daemon.must("PATCH", f"/api/streams/s0/filters/{index}", {key: value(turn)}))
    timed("ctl set", lambda turn: daemon.ctl("set", "s0", "vignette", f"angle={turn}").check_returncode(), SOON_MS)
    timed("reload", lambda _: daemon.must("POST", "/api/reload"), SOON_MS)

    for kind, code in KERNELS.items():
        kernel = daemon.must("PUT", "/api/kernels/k", f"//! param gain float 1\n{code}".encode()).json()
        chain = daemon.must("POST", "/api/streams/s0/filters", {"filter": kernel["filter"]}).json()["filters"]
        last = f"/api/streams/s0/filters/{len(chain) - 1}"
        timed(f"PATCH a kernel of {kind}", lambda _: daemon.must("PATCH", last, {"gain": random.random()}), SOON_MS)
        daemon.must("DELETE", last)

    def add_and_remove(_: int) -> None:
        daemon.must("PUT", "/api/streams/new", {**stream_table(bench, timed.load), "outputs": [{"listen": "new.sock"}]})
        with Reader(daemon.folder / "new.sock") as reader:
            reader.live()
        daemon.must("DELETE", "/api/streams/new")

    timed("add a stream, read it, remove it", add_and_remove, 2 * SOON_MS)

    def drop_a_file(turn: int) -> None:
        shutil.copy(bench.clip(360, 30).path, daemon.folder / f"in/{turn}.mp4")
        wait_for((daemon.folder / f"out/{turn}.mp4").exists)

    timed("a second of 360p through a folder", drop_a_file, 2000)


def run(bench: Bench) -> None:
    for load in LOADS:
        with serving(bench, load) as daemon:
            for part in (reading, changing):
                part(Stopwatch(bench, load, daemon))
