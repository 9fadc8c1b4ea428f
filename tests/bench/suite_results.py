"""Filters that measure: their cost beside decoding alone, and how well `detect` detects."""

import json
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy

from harness import FFMPEG, Bench, Command, output_of
from suite_live import SETTLING_SECONDS, Cameras
from suite_shared import cpu_seconds

sys.path.append(str(Path(__file__).resolve().parents[1] / "daemon"))
from scenes import CLOCK_AREA, DISTURBANCES, Walker, backdrop, write_scene  # noqa: E402
from serving import Daemon, running  # noqa: E402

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


def watching_a_camera(bench: Bench) -> None:
    """Each program watches the same 1080p30 camera at the same time, and records its packets on motion."""
    if not shutil.which("motion"):  # ./dev does not install it, since its package starts a service.
        print("The rows for a camera need Debian's package `motion`.")
        return
    with Cameras(bench) as cameras, tempfile.TemporaryDirectory() as name:
        (folder := Path(name)).joinpath("motion.conf").write_text(
            f"netcam_url {cameras.url}\nwidth 1920\nheight 1080\nframerate 30\ntarget_dir {folder}\n"
            "movie_passthrough on\npicture_output off\nwebcontrol_port 0\nstream_port 0\n")
        config = (f"[streams.door]\ninput = '{cameras.url}'\nfilters = ['detect']\n"
                  "outputs = [{ record = '%H%M%S.mp4', when = 'motion', before = 5, codec = 'copy' }]\n")
        with (Daemon(folder, config, program=bench.program) as daemon,
              running(["motion", "-n", "-c", folder / "motion.conf"], stderr=subprocess.DEVNULL) as motion,
              running([*FFMPEG, "-threads", "1", "-i", cameras.url, "-f", "null", "-"]) as decoder):
            daemon.wait_until("door", lambda status: status["state"] == "live" and status["frames_out"] > 30)
            time.sleep(2 * SETTLING_SECONDS)
            processes, seconds = (daemon.process, motion, decoder), min(20, bench.options.seconds)
            before = [cpu_seconds(process.pid) for process in processes]
            time.sleep(seconds)
            ours, theirs, decoding = ((cpu_seconds(process.pid) - start) / seconds
                                      for process, start in zip(processes, before))
    bench.row("a camera with detect and copy", f"{ours:.3f} cores, decoding {decoding:.3f}", ours / decoding, most=1.1)
    bench.row("  against the program motion", f"{theirs:.3f} cores", ours / theirs, most=1)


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
    if bench.wants("a camera with detect") and not bench.on_gpu:
        watching_a_camera(bench)
    if bench.options.highway and bench.wants("F-measure"):
        f_measure(bench, *bench.options.highway)
    if bench.wants("still scenes"):
        still_scenes(bench)
