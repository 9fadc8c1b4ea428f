"""Users' kernels of different kinds, in program_opencl's form, and a still picture."""

from pathlib import Path

from harness import Bench

KINDS = ["swirl", "box_window", "fractal_tint", "kuwahara", "halftone"]
# With branches, arrays, early exits and transcendentals. The vectoriser was not tuned on these.
MORE_KINDS = ["bilateral", "median", "oil_paint", "mandelbrot", "hue_shift", "ripple", "thin_edges", "dither",
              "light_rays", "cells"]


def run(bench: Bench) -> None:
    on_cpu = not bench.on_gpu
    clip = bench.clip(frames=bench.frames // 4)
    for title, kinds, least in (("geometric mean", KINDS, 12), ("geometric mean of ten more", MORE_KINDS, 10)):
        ratios = []
        for name in filter(bench.wants, kinds):
            kernel = Path(__file__).resolve().parent / "kernels" / f"{name}.cl"
            ratio, _ = bench.compare(name, clip.frames, bench.pixelmill(clip.path, [f"'{kernel}'"]),
                                     bench.ffmpeg(clip.path, bench.program_opencl(kernel)), 2 if on_cpu else None)
            ratios.append(ratio)
        bench.geometric_mean(title, ratios, least if on_cpu else None)

    if bench.wants("a 1080p PNG"):
        picture, result = bench.made(".png", ["-i", clip.path, "-frames:v", "1"]), bench.work / "result.png"
        bench.compare("a 1080p PNG", 1, bench.pixelmill(picture, [f"'{bench.kernel}'"], to=result),
                      bench.ffmpeg(picture, bench.program_opencl(bench.kernel, "rgb24"), [result]), 1)
