"""Long files in segments, and batches."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from harness import FFMPEG, Bench, Command, Timing, time_once, time_together
from suite_core import FFMPEG_FOUR_FILTERS, FOUR_FILTERS


def x264(bench: Bench) -> Command:
    return ["-c:v", "libx264", "-preset", "veryfast", "-crf", str(bench.options.crf)]


def encoder_alone(bench: Bench, filters: list[str], ours_fps: float) -> None:
    """The limit: one encoder on each core, fed with frames that have been filtered already."""
    raw, frames = bench.work / "filtered.y4m", 120
    time_once(bench.pixelmill(bench.clip(frames=frames).path, filters, to=raw))
    command = [*FFMPEG, "-i", raw, *x264(bench), "-threads", "1", "-f", "null", "-"]
    with ThreadPoolExecutor(bench.cores) as pool:
        fps = sum(frames / timing.seconds for timing in pool.map(time_once, [command] * bench.cores))
    bench.row("  against x264 alone", f"{fps:.1f} fps", ours_fps / fps)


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
            to: Command = [*x264(bench), output] if output else ["-f", "null", "-"]
            ours = bench.pixelmill(clip.path, filters, "-x", f"crf={bench.options.crf}", to=output or "null")
            _, timing = bench.compare(name, clip.frames, ours, bench.ffmpeg(clip.path, their_graph, to),
                                      least if bench.on_gpu else None)
            if not output:
                bench.against_best_forms_of_kernel(clip.frames, timing, height)
                continue
            theirs = partial(bench.ffmpeg, graph=their_graph, to=[*x264(bench), "-f", "null", "-"])
            bench.against_several("", clip.frames, timing, theirs, height)
            if filters == kernel and height == 1080:
                encoder_alone(bench, filters, clip.frames / timing.seconds)


def short_clips(bench: Bench, height: int, count: int = 200, timed_for_ffmpeg: int = 10) -> None:
    name = f"{count} one-second clips, {height}p, to x264"
    if not bench.wants(name):
        return
    inputs, outputs = bench.empty_folder("clips"), bench.empty_folder("filtered")
    second = bench.clip(height, 30).path
    for number in range(count):
        shutil.copy(second, inputs / f"{number}.mp4")

    filters = [f"'{bench.kernel}'"]
    bench.warm_up(bench.pixelmill(second, filters))
    ours = time_once(bench.pixelmill(inputs, filters, "-x", f"crf={bench.options.crf}", to=outputs))

    def against(row: str, processes: int, pixels: str, least: float | None = None) -> None:
        graph = bench.program_opencl(bench.kernel, pixels=pixels)
        theirs = [bench.ffmpeg(second, graph, (*x264(bench), outputs / f"ffmpeg{number}.mp4"))
                  for number in range(timed_for_ffmpeg)]
        bench.warm_up(theirs[0])
        some, scale = time_together(theirs, processes), count / timed_for_ffmpeg
        bench.ratio_row(row, 30 * count, ours, Timing(some.seconds * scale, some.cpu_seconds * scale, 0), least)

    against(name, 1, "rgba", least=5)
    against(f"  against {bench.cores} ffmpegs at a time", bench.cores, "rgba")
    against("  the same on planes", bench.cores, "yuv420p")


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
        long_files(bench, "1080p", 1080, bench.frames * 15 // 4)
        long_files(bench, "4K", 2160, bench.frames * 2)
    else:
        long_files(bench, "1080p", 1080, bench.frames * 5)
        short_clips(bench, 360)
        memory_over_length(bench)
