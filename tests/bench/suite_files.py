"""Long files in segments, and batches."""

import shutil
import time
from pathlib import Path

from harness import Bench, Command, time_once
from suite_core import FFMPEG_FOUR_FILTERS, FOUR_FILTERS

X264 = ("-c:v", "libx264", "-preset", "veryfast", "-crf", "18")


def long_files(bench: Bench, label: str, height: int, frames: int) -> None:
    cube, out = bench.cube(), bench.work / "out.mp4"
    kernel, graph = [f"'{bench.kernel}'"], bench.program_opencl(bench.kernel)
    rows: list[tuple[str, list[str], str, Path | None, float]] = [
        ("a kernel", kernel, graph, None, 10),
        ("a kernel, to x264", kernel, graph, out, 2),
        ("four filters, to x264", [text.format(cube=cube) for text in FOUR_FILTERS],
         FFMPEG_FOUR_FILTERS.format(cube=cube), out, 5),
    ]
    for work, filters, their_graph, output, least in rows:
        if bench.wants(name := f"long {label}: {work}"):
            clip = bench.clip(height, frames // 2 if output and height > 1080 else frames)
            to: Command = [*X264, output] if output else ["-f", "null", "-"]
            bench.compare(name, clip.frames, bench.pixelmill(clip.path, filters, to=output or "null"),
                          bench.ffmpeg(clip.path, their_graph, to), least if bench.on_gpu else None)


def short_clips(bench: Bench, height: int, count: int = 200, timed_for_ffmpeg: int = 10) -> None:
    name = f"{count} one-second clips, {height}p, to x264"
    if not bench.wants(name):
        return
    inputs, outputs = bench.work / "clips", bench.work / "filtered"
    for folder in (inputs, outputs):
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
    second = bench.clip(height, 30).path
    for number in range(count):
        shutil.copy(second, inputs / f"{number}.mp4")

    filters = [f"'{bench.kernel}'"]
    theirs = bench.ffmpeg(second, bench.program_opencl(bench.kernel), (*X264, outputs / "ffmpeg.mp4"))
    bench.warm_up(bench.pixelmill(second, filters))
    bench.warm_up(theirs)
    start = time.perf_counter()
    for _ in range(timed_for_ffmpeg):
        time_once(theirs)
    their = (time.perf_counter() - start) * count / timed_for_ffmpeg
    our = time_once(bench.pixelmill(inputs, filters, to=outputs)).seconds
    bench.row(name, f"{our:.1f} s, ffmpeg {their:.1f}", their / our, least=5)


def memory_over_length(bench: Bench) -> None:
    name = "memory of a file ten times as long"
    if bench.wants(name):
        commands = [bench.pixelmill(bench.clip(360, frames).path, ["adjust saturation=1.3"], "--jobs", "2",
                                    to=bench.work / "out.mp4") for frames in (1200, 12000)]
        bench.warm_up(commands[0])
        short, long = (time_once(command).peak_mib for command in commands)
        bench.row(name, f"{long:.0f} MiB, against {short:.0f}", long / short, most=1.1)


def run(bench: Bench) -> None:
    if bench.on_gpu:
        long_files(bench, "1080p", 1080, 9000)
        long_files(bench, "4K", 2160, 4800)
    else:
        long_files(bench, "1080p", 1080, 1200)
        short_clips(bench, 360)
        memory_over_length(bench)
