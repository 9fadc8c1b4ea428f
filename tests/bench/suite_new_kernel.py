"""From the start of `run` to the first 1080p frame through a kernel that no cache has seen."""

import random
import statistics

from harness import Bench, time_once

# SALT makes the text new to every cache. Each reads its neighbours, so it cannot share a pass with the input's.
KERNELS = {
    "plain OpenCL": """__kernel void edge(__read_only image2d_t src, __write_only image2d_t dst) {
        const sampler_t clamped = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
        int2 at = (int2)(get_global_id(0), get_global_id(1));
        float4 step = fabs(read_imagef(src, clamped, at + 1) - read_imagef(src, clamped, at));
        write_imagef(dst, at, (float4)(step.xyz * SALT, 1)); }""",
    "short form": """Pixel edge(Picture src, Place at) {
        lane step = magnitude(luma(load(src, at.x + 1, at.y + 1)) - luma(load(src, at.x, at.y))) * SALT;
        return rgba(step, step, step, 1.0f); }""",
    "short form with if": """Pixel edge(Picture src, Place at) {
        Pixel p = load(src, at.x, at.y);
        if (fabs(luma(load(src, at.x + 1, at.y + 1)) - luma(p)) * SALT > 0.1f)
            p.r = 1;
        return p; }""",
}


def run(bench: Bench) -> None:
    clip = bench.clip(frames=1)
    for form, code in KERNELS.items():
        if not bench.wants(f"first frame, {form}"):
            continue
        folder = bench.empty_folder("new_kernel")
        caches = [f"{name}={folder / name}" for name in ("XDG_CACHE_HOME", "POCL_CACHE_DIR", "CUDA_CACHE_PATH")]
        timings = []
        for _ in range(4):
            (folder / "edge.cl").write_text(code.replace("SALT", f"{random.uniform(2, 3):.6f}f"))
            timings.append(time_once(["env", *caches, *bench.pixelmill(clip.path, [f"'{folder}/edge.cl'"])]))
        bench.row(f"first frame, {form}", "a new kernel; median of 3",
                  statistics.median(timing.seconds for timing in timings[1:]), most=2.5, unit=" s")
        bench.row("  with every cache empty", f"CPU {timings[0].cpu_seconds:.1f} s", timings[0].seconds, most=2.5,
                  unit=" s")
