"""What it costs to filter in workers, and what a `stream:NAME` child costs beside its parent."""

import re
import statistics
import tempfile
import time
from pathlib import Path

from harness import Bench
from suite_live import RATE, Cameras, Viewer
from suite_shared import cpu_seconds

# suite_live has put this on the path.
from serving import Daemon, connect, wait_for

SETTLING_FRAMES = RATE


def camera_table(bench: Bench, name: str, url: str) -> str:
    return (f"[streams.{name}]\ninput = '{url}'\nfilters = [\"'{bench.kernel}'\"]\n"
            f"outputs = [{{ listen = '{name}.sock', pixels = 'YU12' }}]\n")


def one_camera(bench: Bench, program: Path, url: str) -> tuple[float, float]:
    """In ms: the median delay from decoder to reader, and the CPU time of all processes for each frame."""
    with (tempfile.TemporaryDirectory() as folder,
          Daemon(Path(folder), camera_table(bench, "door", url), program=program) as daemon):
        viewer = Viewer(connect(daemon.folder / "door.sock"))
        wait_for(lambda: len(viewer.arrivals) > SETTLING_FRAMES, "the first frames")
        first, before = len(viewer.arrivals), cpu_seconds(daemon.process.pid)
        time.sleep(min(4, bench.options.seconds))
        delays = [delay for _, delay in viewer.arrivals[first:]]
        return statistics.median(delays), 1000 * (cpu_seconds(daemon.process.pid) - before) / len(delays)


def boundary_rows(bench: Bench, url: str) -> None:
    """CPU time for each frame decides how many cameras a CPU carries. For a GPU, see the suite `capacity`."""
    programs = [bench.program, *filter(None, [bench.options.baseline])]
    runs = [[one_camera(bench, program, url) for program in programs] for _ in range(bench.options.runs)]
    (delay, cpu), *baseline = ((min(ms for ms, _ in own), min(ms for _, ms in own)) for own in zip(*runs))
    bench.row("workers: median delay", "a kernel at 1080p, as YU12", delay, unit=" ms")
    bench.row("workers: CPU time for each frame", "of all processes", cpu, unit=" ms")
    for old_delay, old_cpu in baseline:
        bench.row("  delay over the baseline's", f"{old_delay:.2f} ms", delay - old_delay, most=1, unit=" ms")
        bench.row("  throughput against the baseline's", f"{old_cpu:.2f} ms a frame", old_cpu / cpu, least=0.95)


def children_rows(bench: Bench, url: str) -> None:
    count, seconds = bench.options.streams or (48 if bench.on_gpu else 1), min(10, bench.options.seconds)
    config = "".join(camera_table(bench, f"s{i}", url) + f"[streams.c{i}]\ninput = 'stream:s{i}'\n"
                     f"filters = ['scale height=360']\noutputs = [{{ listen = 'c{i}.sock', pixels = 'YU12' }}]\n"
                     for i in range(count))
    with tempfile.TemporaryDirectory() as folder, Daemon(Path(folder), config, program=bench.program) as daemon:
        viewers = [Viewer(connect(daemon.folder / f"c{i}.sock")) for i in range(count)]

        def sample() -> tuple[int, float]:
            metrics = daemon.must("GET", "/metrics").body.decode()
            return (sum(len(viewer.arrivals) for viewer in viewers),
                    sum(map(float, re.findall(r'stream="c\d+",stage="upload"} (.*)', metrics))))

        wait_for(lambda: all(len(viewer.arrivals) > SETTLING_FRAMES for viewer in viewers), "the first frames")
        before = sample()
        time.sleep(seconds)
        frames, uploading = (later - earlier for earlier, later in zip(before, sample()))
    bench.row(f"children at 360p: frames missing of {count}", f"{seconds} s",
              max(0, 100 - 100 * frames / (count * RATE * seconds)), most=0.5 if bench.on_gpu else None, unit="%")
    bench.row("children at 360p: time spent uploading", "all together", uploading, most=0.001, unit=" s")


def run(bench: Bench) -> None:
    with Cameras(bench) as cameras:
        if bench.wants("workers"):
            boundary_rows(bench, cameras.url)
        if bench.wants("children"):
            children_rows(bench, cameras.url)
