"""Users' kernels of different kinds, in program_opencl's form, and a still picture."""

import os
from pathlib import Path
from unittest import mock

from harness import Bench, Command, Timing

KINDS = ["swirl", "box_window", "fractal_tint", "kuwahara", "halftone"]
# With branches, arrays, early exits and transcendentals. The vectoriser was not tuned on these.
MORE_KINDS = ["colour_splash", "crt", "kaleidoscope", "fog", "tilt_shift", "nearer_neighbour", "glass_ring", "thermal",
              "local_entropy", "ascii_art"]


def on_intel(bench: Bench, frames: int, ours: Command, theirs: Command, timing: Timing) -> None:
    """Sets `timing` beside both programs on Intel's runtime for CPUs, which has a vectoriser of its own."""
    folder = bench.options.intel.resolve()
    variables = {"OCL_ICD_VENDORS": f"{folder}/etc/OpenCL/vendors", "LD_PRELOAD": f"{folder}/lib/libstdc++.so.6"}
    with mock.patch.dict(os.environ, variables):
        for command in (theirs, ours):
            name = f"  against {Path(command[0]).name} on Intel's runtime"
            try:
                bench.warm_up(command)
                other = bench.time(ours) if command is ours else bench.time_ffmpeg(theirs, frames)
                bench.row(name, f"{frames / other.seconds:.1f} fps there", other.seconds / timing.seconds)
            except RuntimeError:
                print(f"{name:<44} it fails there")


def run(bench: Bench) -> None:
    on_cpu = not bench.on_gpu
    clip = bench.clip(frames=bench.frames // 4)
    for title, kinds, least in (("geometric mean", KINDS, 12), ("geometric mean of ten more", MORE_KINDS, 10)):
        ratios = []
        for name in filter(bench.wants, kinds):
            kernel = Path(__file__).resolve().parent / "kernels" / f"{name}.cl"
            ours = bench.pixelmill(clip.path, [f"'{kernel}'"])
            theirs = bench.ffmpeg(clip.path, bench.program_opencl(kernel))
            ratio, timing = bench.compare(name, clip.frames, ours, theirs, 2 if on_cpu else None)
            ratios.append(ratio)
            if on_cpu and bench.options.intel:
                on_intel(bench, clip.frames, ours, theirs, timing)
        bench.geometric_mean(title, ratios, least if on_cpu else None)

    if bench.wants("a 1080p PNG"):
        picture, result = bench.made(".png", ["-i", clip.path, "-frames:v", "1"]), bench.work / "result.png"
        bench.compare("a 1080p PNG", 1, bench.pixelmill(picture, [f"'{bench.kernel}'"], to=result),
                      bench.ffmpeg(picture, bench.program_opencl(bench.kernel, "rgb24"), [result]), 1)
