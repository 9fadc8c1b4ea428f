"""The path of a frame: a kernel, a chain, the ring alone, and memory."""

import json
from functools import partial

from harness import Bench, output_of, time_once

FOUR_FILTERS = ["adjust contrast=1.1 saturation=1.3", "lut file='{cube}'", "sharpen", "vignette"]
FFMPEG_FOUR_FILTERS = "eq=contrast=1.1:saturation=1.3,lut3d='{cube}',unsharp,vignette=dither=0,format=yuv420p"


def ring(bench: Bench) -> None:
    for name, size in (("1080p", ["1920", "1080"]), ("4K", ["3840", "2160"])):
        if bench.wants(f"the ring alone, {name}"):
            result = json.loads(output_of([bench.options.programs / "ring_bench", bench.kernel, *size]))
            ours, bus = result["ring_fps"], result["bus_fps"]
            bench.row(f"the ring alone, {name}", f"{ours:.0f} fps, bare transfers {bus:.0f}", ours / bus, least=0.8)
            bench.row(f"  sum of event times over busy time, {name}", f"{result['timed_fps']:.0f} fps while timed",
                      result["overlap"])


def run(bench: Bench) -> None:
    clip, cube = bench.clip(), bench.cube()
    on_cpu = not bench.on_gpu
    chain = [text.format(cube=cube) for text in FOUR_FILTERS]
    rows = [
        ("a program_opencl kernel", [f"'{bench.kernel}'"], bench.program_opencl(bench.kernel), 5 if on_cpu else 3),
        ("adjust, lut, sharpen, vignette", chain, FFMPEG_FOUR_FILTERS.format(cube=cube), 3 if on_cpu else None),
        ("adjust, against decoding alone", chain[:1], "null", 0.7 if on_cpu else None),
    ]
    for name, filters, graph, least in rows:
        if bench.wants(name):
            _, ours = bench.compare(name, clip.frames, bench.pixelmill(clip.path, filters),
                                    bench.ffmpeg(clip.path, graph), least)
            if "program_opencl" in graph:
                bench.against_best_forms_of_kernel(clip.frames, ours)
            elif filters == chain:
                bench.against_several("", clip.frames, ours, partial(bench.ffmpeg, graph=graph))

    if bench.wants("lut, 10 bits"):
        deep = bench.clip(deep=True)
        bench.compare("lut, 10 bits", deep.frames, bench.pixelmill(deep.path, chain[1:2]),
                      bench.ffmpeg(deep.path, f"lut3d='{cube}',format=yuv420p10le"), 2)

    if bench.on_gpu:
        ring(bench)
    elif bench.wants("memory"):
        command = bench.pixelmill(clip.path, chain)
        bench.warm_up(command)
        bench.row("memory of one 1080p stream", "peak resident", time_once(command).peak_mib, most=300, unit=" MiB")
