"""The most that a GPU and its decoders carry, with default settings, and the CPU time that it takes."""

import contextlib
import os
import statistics
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Sequence

from harness import FFMPEG, Bench
from suite_live import RATE, SETTLING_SECONDS, Viewer

sys.path.append(str(Path(__file__).resolve().parents[1] / "daemon"))
from cameras import MediaServer  # noqa: E402
from serving import Daemon, connect, wait_for  # noqa: E402

LOOP_SECONDS = 8


@dataclass(frozen=True)
class Load:
    frames: list[int]  # That came out of each stream.
    seconds: float
    cpu_seconds: float
    delays: list[float]  # In ms, from the decoder to a reader.

    @property
    def fps(self) -> float:
        return sum(self.frames) / self.seconds

    @property
    def missing_percent(self) -> float:
        return max(0, 100 - 100 * self.fps / (RATE * len(self.frames)))


def cores_row(bench: Bench, cpu_seconds: float, seconds: float, most: float | None = None) -> None:
    bench.row("  cores busy", f"{cpu_seconds:.1f} s of CPU in {seconds:.2f} s",
              cpu_seconds / seconds, most=most, unit="")


def file_rows(bench: Bench, frames: int, least_fps: int, most_cores: int | None = None,
              least_ratio: int | None = None) -> None:
    if not bench.wants(name := f"{frames} frames through a kernel"):
        return
    clip = bench.clip(frames=frames).path
    ours = bench.pixelmill(clip, [f"'{bench.kernel}'"])
    bench.warm_up(ours)
    timing = bench.time(ours)
    bench.row(name, "whole process", frames / timing.seconds, least=least_fps, unit=" fps")
    cores_row(bench, timing.cpu_seconds, timing.seconds, most_cores)
    if least_ratio:
        theirs = bench.time_ffmpeg(bench.ffmpeg(clip, bench.program_opencl(bench.kernel)), frames)
        bench.ratio_row("  against one program_opencl", frames, timing, theirs, least_ratio)
        bench.against_best_forms_of_kernel(frames, timing)


def scaling_rows(bench: Bench, frames: int) -> None:
    """ffmpeg at its best: several processes that keep their frames on the card."""
    if not bench.wants(name := f"{frames} frames through scale"):
        return
    ours = bench.pixelmill(bench.clip(frames=frames).path, ["scale width=640"])
    bench.warm_up(ours)
    timing = bench.time(ours)
    bench.row(name, "whole process", frames / timing.seconds, unit=" fps")
    cores_row(bench, timing.cpu_seconds, timing.seconds)
    if "NVIDIA" in bench.device["name"]:
        bench.against_several(" with scale_cuda", frames, timing, lambda part: [
            *FFMPEG, "-hwaccel", "cuda", "-hwaccel_output_format", "cuda", "-i", part, "-vf", "scale_cuda=640:360",
            "-f", "null", "-"])


def cpu_seconds_of(daemon: Daemon) -> float:
    stats = [Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split() for process in daemon.processes()]
    return sum(int(fields[11]) + int(fields[12]) for fields in stats) / os.sysconf("SC_CLK_TCK")


def serve(bench: Bench, inputs: Sequence[str | Path], seconds: float, readers: int = 0, detect: bool = False,
          program: Path | None = None) -> Load:
    """Each stream runs the kernel, and downloads every frame for its socket. Or it runs `detect`, for its results.
    The first streams get a reader each."""
    chain, output = ("detect", "format = 'results'") if detect else (f"'{bench.kernel}'", "pixels = 'YU12'")
    config = "".join(f"[streams.s{i}]\ninput = '{location}'\nloop = true\nfilters = [\"{chain}\"]\n"
                     f"outputs = [{{ listen = '{i}.sock', {output} }}]\n" for i, location in enumerate(inputs))
    with (tempfile.TemporaryDirectory() as folder,
          Daemon(Path(folder), config, program=program or bench.program) as daemon):
        def sample() -> tuple[list[int], float, float]:
            now, cpu_seconds = time.monotonic(), cpu_seconds_of(daemon)
            if readers == len(inputs):
                return [len(viewer.arrivals) for viewer in viewers], now, cpu_seconds
            streams = daemon.must("GET", "/api/streams").json()
            return [stream["frames_out"] for stream in streams], now, cpu_seconds

        def measure(duration: float) -> Load:
            before = sample()
            time.sleep(duration)
            after = sample()
            return Load([b - a for a, b in zip(before[0], after[0])], after[1] - before[1], after[2] - before[2],
                        [delay for viewer in viewers for arrival, delay in viewer.arrivals if arrival > before[1]])

        wait_for(lambda: daemon.log().count(": receiving ") >= len(inputs), "every stream's first frame")
        viewers = [Viewer(connect(daemon.folder / f"{i}.sock")) for i in range(readers)]
        # What the cameras sent while the decoders started is worked off first, since it would hide missing frames.
        wait_for(lambda: measure(SETTLING_SECONDS).fps <= 1.002 * RATE * len(inputs), "the streams to catch up")
        load = measure(seconds)
        daemon.kill()  # Closing so many decoders takes the driver several seconds.
    return load


def missing_rows(bench: Bench, name: str, load: Load, most: float, most_cores: int | None = None) -> None:
    bench.row(name, f"frames missing; {load.fps:.0f} fps", load.missing_percent, most=most, unit="%")
    cores_row(bench, load.cpu_seconds, load.seconds, most_cores)


def camera_rows(bench: Bench, name: str, count: int, most_cores: int | None = None, readers: int = 0,
                detect: bool = False, baseline: Path | None = None) -> float:
    """Cameras over RTSP, from a media server that ten publishers feed. Returns the frames a second."""
    if not bench.wants(name):
        return 0
    clip = bench.clip(frames=RATE * (bench.options.seconds + 120)).path
    with contextlib.ExitStack() as stack:
        server = stack.enter_context(MediaServer(Path(stack.enter_context(tempfile.TemporaryDirectory())))).start()
        paths = [f"camera{number}" for number in range(10)]
        for path in paths:
            server.camera([*FFMPEG, "-re", "-i", str(clip)], path, ["-c", "copy"])
        wait_for(lambda: server.log.read_text().count("is publishing") >= len(paths), "the publishers")
        urls = [server.url(paths[i % len(paths)]) for i in range(count)]
        load = serve(bench, urls, bench.options.seconds, readers, detect)
        old = serve(bench, urls, bench.options.seconds, readers, detect, baseline) if baseline else None
    missing_rows(bench, name, load, 0.1, most_cores)
    if load.delays:
        bench.row("  median delay", f"to {readers} readers", statistics.median(load.delays), unit=" ms")
    if old:
        bench.row("  delay over the baseline's", f"{statistics.median(old.delays):.2f} ms",
                  statistics.median(load.delays) - statistics.median(old.delays), most=1, unit=" ms")
        bench.row("  throughput against the baseline's",
                  f"{old.fps:.0f} fps on {old.cpu_seconds / old.seconds:.1f} cores", load.fps / old.fps, least=0.95)
    return load.fps


def run(bench: Bench) -> None:
    if not bench.on_gpu:
        print("These rows need a GPU.")
        return
    file_rows(bench, 18000, least_fps=4000, most_cores=5, least_ratio=20)
    file_rows(bench, 2400, least_fps=1800)
    scaling_rows(bench, 18000)

    count, seconds = bench.options.streams, bench.options.seconds
    best_fps = camera_rows(bench, f"{count or 150} cameras", count or 150, most_cores=6, readers=2,
                           baseline=bench.options.baseline)
    camera_rows(bench, f"{count or 64} cameras, each with a reader", count or 64, readers=count or 64)
    camera_rows(bench, f"{count or 150} cameras with detect", count or 150, detect=True)

    if bench.wants(name := "200 streams, more than it carries"):
        load = serve(bench, [bench.clip(frames=RATE * 120).path] * 200, min(seconds, 10))
        bench.row(name, "in all", load.fps, least=0.95 * best_fps or None, unit=" fps")
        bench.row("  the slowest against the mean", f"{min(load.frames)} to {max(load.frames)} frames",
                  min(load.frames) / statistics.mean(load.frames), least=0.9)
        cores_row(bench, load.cpu_seconds, load.seconds)
    if bench.wants(name := f"128 streams that open again every {LOOP_SECONDS} s"):
        clip = bench.clip(frames=RATE * LOOP_SECONDS).path
        missing_rows(bench, name, serve(bench, [clip] * 128, min(seconds, 3 * LOOP_SECONDS)), most=1)
