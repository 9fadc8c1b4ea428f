"""What the suites share: clips, timed processes, and rows that are held against targets.

A suite is a file named suite_NAME.py with a function `run(bench)`.
"""

import argparse
import hashlib
import json
import os
import re
import shutil
import signal
import statistics
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Callable, Iterable, Sequence

Command = Sequence[str | Path]
FFMPEG = ["ffmpeg", "-nostdin", "-v", "error", "-y"]
ENOUGH_SECONDS = 8  # A command that has run for this long in all is not repeated.
MOST_PROCESSES = 8  # Of ffmpeg, at once.


@dataclass(frozen=True)
class Timing:
    seconds: float
    cpu_seconds: float
    peak_mib: float


@dataclass(frozen=True)
class Clip:
    path: Path
    frames: int


def output_of(command: Command) -> str:
    return subprocess.run(command, check=True, text=True, stdout=subprocess.PIPE).stdout


def time_once(command: Command) -> Timing:
    with tempfile.TemporaryFile() as errors:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode != 0:
            errors.seek(0)
            raise RuntimeError(f"{' '.join(map(str, command))} failed:\n{errors.read().decode(errors='replace')}")
    return Timing(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def time_together(commands: Sequence[Command], processes: int,
                  time_one: Callable[[Command], Timing] = time_once) -> Timing:
    """Runs so many of the commands at a time."""
    start = time.perf_counter()
    with ThreadPoolExecutor(processes) as pool:
        timings = list(pool.map(time_one, commands))
    seconds = max(time.perf_counter() - start, *(timing.seconds for timing in timings))
    return Timing(seconds, sum(timing.cpu_seconds for timing in timings), sum(timing.peak_mib for timing in timings))


def kernel_name(kernel: Path) -> str:
    return str(re.findall(r"kernel\s+void\s+(\w+)", kernel.read_text())[0])


class Bench:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.work: Path = options.work
        self.work.mkdir(parents=True, exist_ok=True)
        self.program: Path = options.programs / "pixelmill"
        self.kernel: Path = options.kernel.resolve()
        self.cores = len(os.sched_getaffinity(0))
        self.missed: list[str] = []

        devices = json.loads(output_of([self.program, "devices", "--json"]))
        self.device = next(device for device in devices if device["default"])
        self.on_gpu: bool = self.device["type"] == "GPU"
        self.frames: int = options.frames or (2400 if self.on_gpu else 240)
        version = output_of(["ffmpeg", "-version"]).split()[2]
        print(f"{self.device['name']}, {self.cores} cores; ffmpeg {version}")

    def wants(self, row: str) -> bool:
        return re.search(self.options.only, row) is not None

    def empty_folder(self, name: str) -> Path:
        shutil.rmtree(self.work / name, ignore_errors=True)
        (self.work / name).mkdir()
        return self.work / name

    # Inputs. Each is made once, and kept in the work folder.

    def made(self, suffix: str, arguments: Command) -> Path:
        """The file that ffmpeg makes from these arguments."""
        words = [f"{word}{word.stat().st_mtime}" if isinstance(word, Path) else word for word in arguments]
        path = self.work / (hashlib.sha256(repr(words).encode()).hexdigest()[:16] + suffix)
        if not path.exists():
            unfinished = path.with_name("partial" + suffix)
            output_of([*FFMPEG, *arguments, unfinished])
            unfinished.rename(path)
        return path

    def clip(self, height: int = 1080, frames: int | None = None, deep: bool = False) -> Clip:
        """H.264 at 6 Mb/s for 1080p, with a keyframe every 2 s. It is looped or cut by stream copy."""
        encode = ["-an", "-c:v", "libx264", "-preset", "veryfast", "-b:v", str(6_000_000 * height**2 // 1080**2),
                  "-g", "60", "-pix_fmt", "yuv420p10le" if deep else "yuv420p"]
        source = self.options.clip or self.made(
            ".mp4", ["-f", "lavfi", "-i", "testsrc2=size=1920x1080:rate=30:duration=8,noise=alls=6:allf=t", "-c:v",
                     "libx264", "-preset", "veryfast", "-b:v", "6M", "-g", "60"])
        if height != 1080 or deep:
            source = self.made(".mp4", ["-i", source, "-frames:v", "60", "-vf", f"scale=-2:{height}", *encode])
        frames = frames or self.frames
        looped = ["-stream_loop", "-1", "-i", source, "-an", "-frames:v", str(frames), "-c", "copy"]
        return Clip(self.made(".mp4", looped), frames)

    def cube(self, points: int = 33) -> Path:
        """A look that mixes the channels."""
        path = self.work / f"look{points}.cube"
        axis = [i / (points - 1) for i in range(points)]
        lines = [f"{0.9 * r**0.9 + 0.1 * g:.6f} {0.85 * g + 0.15 * r * b:.6f} {0.8 * b**1.1 + 0.2 * g * g:.6f}\n"
                 for b in axis for g in axis for r in axis]
        path.write_text(f"LUT_3D_SIZE {points}\n" + "".join(lines))
        return path

    # Commands.

    def pixelmill(self, source: Path, filters: Iterable[str], *more: str | Path, to: str | Path = "null") -> Command:
        chain = [word for text in filters for word in ("-f", text)]
        return [self.program, "run", source, "-o", to, "--overwrite", *chain, *more]

    def ffmpeg(self, source: Path, graph: str = "null", to: Command = ("-f", "null", "-")) -> Command:
        device = ["-init_hw_device", "opencl=device:,device_type=" + ("gpu" if self.on_gpu else "cpu"),
                  "-filter_hw_device", "device"] if "hwupload" in graph else []
        return [*FFMPEG, *device, "-i", source, "-vf", graph, *to]

    @staticmethod
    def program_opencl(kernel: Path, then: str = "yuv420p", pixels: str = "rgba") -> str:
        """The graph that runs a kernel on frames of the format `pixels`."""
        return (f"format={pixels},hwupload,program_opencl=source='{kernel}':kernel={kernel_name(kernel)},"
                f"hwdownload,format={pixels},format={then}")

    def time(self, command: Command, first: Timing | None = None) -> Timing:
        """The best of several runs. The first also fills the caches of built programs."""
        timings = [first or time_once(command)]
        while len(timings) < self.options.runs and sum(timing.seconds for timing in timings) < ENOUGH_SECONDS:
            timings.append(time_once(command))
        return min(timings, key=lambda timing: timing.seconds)

    def time_ffmpeg_once(self, command: Command, frames: int) -> Timing:
        """ffmpeg keeps one pace. So a run that outlasts our patience is stopped, and the rest counts at that pace."""
        start, marks, seconds_left = time.perf_counter(), list[tuple[float, int]](), 0.0
        with subprocess.Popen([command[0], "-progress", "pipe:1", "-stats_period", "0.2", *command[1:]],
                              stdout=subprocess.PIPE, text=True) as process:
            for line in process.stdout or []:
                if line.startswith("frame=") and (done := int(line.removeprefix("frame="))):
                    marks.append((now := time.perf_counter() - start, done))
                    then, done_then = marks[len(marks) // 3]
                    if now > self.options.patience and then < now and done_then + 4 < done < frames:
                        seconds_left = (frames - done) * (now - then) / (done - done_then)
                        os.kill(process.pid, signal.SIGKILL)
                        break
            seconds = time.perf_counter() - start
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode != 0 and not seconds_left:
            raise RuntimeError(f"{' '.join(map(str, command))} failed")
        cpu_seconds = (usage.ru_utime + usage.ru_stime) * (1 + seconds_left / seconds)
        return Timing(seconds + seconds_left, cpu_seconds, usage.ru_maxrss / 1024)

    def time_ffmpeg(self, command: Command, frames: int) -> Timing:
        first = self.time_ffmpeg_once(command, frames)
        return first if first.seconds > self.options.patience else self.time(command, first)

    def warm_up(self, command: Command) -> None:
        """Runs a command on a few frames, so that building its programs is not timed."""
        words = list(command)
        time_once([*words, "--duration", "0.1"] if words[0] == self.program
                  else [*words[:-1], "-frames:v", "1", words[-1]])

    # Rows.

    def row(self, name: str, figures: str, value: float, *, least: float | None = None, most: float | None = None,
            unit: str = "x") -> float:
        met = (least is None or value >= least) and (most is None or value <= most)
        target = (f"at least {least:g}{unit}" if least is not None
                  else f"at most {most:g}{unit}" if most is not None else "")
        print(f"{name:<44} {figures:<48} {value:8.2f}{unit:<5} {target}{'' if met else ': MISSED'}", flush=True)
        if not met:
            self.missed.append(name)
        return value

    def ratio_row(self, name: str, frames: int, ours: Timing, theirs: Timing, least: float | None = None) -> float:
        figures = (f"{frames / ours.seconds:.1f} fps, ffmpeg {frames / theirs.seconds:.1f}; "
                   f"CPU {ours.cpu_seconds:.1f} s, {theirs.cpu_seconds:.1f} s")
        return self.row(name, figures, theirs.seconds / ours.seconds, least=least)

    def compare(self, name: str, frames: int, ours: Command, theirs: Command,
                least: float | None = None) -> tuple[float, Timing]:
        """Times both. Returns how many times faster Pixelmill is, and its time."""
        self.warm_up(ours)
        self.warm_up(theirs)
        timing = self.time(ours)
        return self.ratio_row(name, frames, timing, self.time_ffmpeg(theirs, frames), least), timing

    def against_several(self, form: str, frames: int, ours: Timing, theirs: Callable[[Path], Command],
                        height: int = 1080) -> None:
        """ffmpeg at its best: the work is shared among several processes. `theirs` makes a part's command."""
        processes = min(self.cores, MOST_PROCESSES)
        part = self.clip(height, frames // processes)
        self.warm_up(command := theirs(part.path))
        timing = time_together([command] * processes, processes, lambda one: self.time_ffmpeg_once(one, part.frames))
        self.ratio_row(f"  against {processes} ffmpegs{form}", frames, ours, timing)

    def against_best_forms_of_kernel(self, frames: int, ours: Timing, height: int = 1080) -> None:
        """The default kernel treats every channel alike, so ffmpeg can also run it on Y, U and V, with no RGBA."""
        for form, pixels in ((" on RGBA", "rgba"), (" on planes", "yuv420p")):
            graph = self.program_opencl(self.kernel, pixels=pixels)
            self.against_several(form, frames, ours, partial(self.ffmpeg, graph=graph), height)

    def geometric_mean(self, name: str, ratios: Sequence[float], least: float | None = None) -> None:
        if ratios:
            self.row(name, f"{len(ratios)} rows", statistics.geometric_mean(ratios), least=least)
