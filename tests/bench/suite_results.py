"""Filters that measure: their cost beside decoding alone, and how well `detect` detects."""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy

from harness import FFMPEG, Bench, Command, output_of

sys.path.append(str(Path(__file__).resolve().parents[1] / "daemon"))
from scenes import CLOCK_AREA, DISTURBANCES, Walker, backdrop, write_scene  # noqa: E402

STILL_SECONDS = 600


def costs(bench: Bench) -> None:
    clip = bench.clip(frames=3 * bench.frames)
    decoding = bench.time(bench.pixelmill(clip.path, []))
    histogram = f"'{Path(__file__).resolve().parent / 'kernels/histogram.cl'}'"
    for name, text in (("a histogram", histogram), ("stats", "stats"), ("detect", "detect")):
        bench.warm_up(command := bench.pixelmill(clip.path, [text], "--results", bench.work / "results.jsonl"))
        timing = bench.time(command)
        figures = (f"{clip.frames / timing.seconds:.0f} fps, decoding {clip.frames / decoding.seconds:.0f}; "
                   f"CPU {timing.cpu_seconds:.1f} s, {decoding.cpu_seconds:.1f} s")
        if name == "detect":
            bench.row("detect: CPU beside decoding", figures, timing.cpu_seconds / decoding.cpu_seconds, most=1.1)
        else:
            bench.row(f"{name}: speed beside decoding", figures, decoding.seconds / timing.seconds,
                      least=0.9 if text == histogram else None)


def still_scenes(bench: Bench) -> None:
    """Each disturbance has a scene of its own. A walker enters once the time is up and the light is on."""
    walker = Walker(start=STILL_SECONDS + 2.6)
    for seed, (name, disturbance) in enumerate(DISTURBANCES.items(), 100):
        path = bench.work / f"still scene with {name}.mp4"
        if not path.exists():
            write_scene(bench.work / "partial.mp4", backdrop(256, 144, seed), disturbance, walker.start + 1, 10,
                        walker).rename(path)
        lines = output_of(bench.pixelmill(path, [f"detect ignore={CLOCK_AREA}"], "--quiet", "--results", "-"))
        delays = [line["time"] - walker.start for line in map(json.loads, lines.splitlines()) if line["motion"]]
        caught = min((delay for delay in delays if delay > -0.01), default=float("inf"))
        bench.row(f"{name}: false frames", "in ten minutes", sum(delay < -0.01 for delay in delays), most=0, unit="")
        bench.row("  a walker is caught after", "", round(abs(caught), 2), most=0.5, unit=" s")


def scored_levels(command: Command) -> Any:
    """Of the `highway` sequence, whose first 469 frames have no labels."""
    return numpy.frombuffer(subprocess.check_output(command), numpy.uint8)[469 * 320 * 240:]


def f_measure(bench: Bench, video: Path, labels: Path) -> None:
    truth = scored_levels([*FFMPEG, "-i", labels, "-pix_fmt", "gray", "-f", "rawvideo", "-"])
    found = scored_levels(bench.pixelmill(video, ["detect show=mask"], "--quiet", "--format", "rawvideo", "--codec",
                                          "rawvideo", "-x", "pix_fmt=gray", to="-")) > 127
    right = numpy.count_nonzero(found & (truth == 255))
    precision = right / (right + numpy.count_nonzero(found & (truth <= 50)))
    recall = right / numpy.count_nonzero(truth == 255)
    bench.row("detect: F-measure on highway", f"precision {precision:.3f}, recall {recall:.3f}",
              2 * precision * recall / (precision + recall), least=0.9, unit="")


def run(bench: Bench) -> None:
    if bench.wants("beside decoding"):
        costs(bench)
    if bench.options.highway and bench.wants("F-measure"):
        f_measure(bench, *bench.options.highway)
    if bench.wants("still scenes"):
        still_scenes(bench)
