"""The Python package beside OpenCV, PyAV and NumPy, and its memory."""

import json
import sys
from pathlib import Path

from harness import Bench, output_of


def measured(bench: Bench, *arguments: str | Path) -> list[float]:
    command = ["env", f"PYTHONPATH={bench.program.parent / 'python'}", sys.executable,
               str(Path(__file__).with_name("python_work.py")), *arguments]
    return list(json.loads(output_of(command)))


def letterbox(bench: Bench) -> None:
    if bench.on_gpu:
        clip = bench.clip(frames=15 * bench.frames)
        rate, = measured(bench, "ours", clip.path)
        bench.row("letterbox: a long file", f"{clip.frames} frames", rate, least=3000, unit=" fps")
        return
    clip = bench.clip(frames=2 * bench.frames)
    decoding = clip.frames / bench.time(bench.pixelmill(clip.path, [])).seconds
    (opencv,), (pyav,) = measured(bench, "opencv", clip.path), measured(bench, "pyav", clip.path)
    for method in ("bicubic", "area"):
        rate, = measured(bench, "ours", clip.path, f"method={method}")
        if rate >= 0.9 * decoding:  # Either target will do.
            bench.row(f"letterbox, {method}: beside decoding", f"{rate:.0f} fps, decoding {decoding:.0f}",
                      rate / decoding, least=0.9)
        figures = f"{rate:.0f} fps, OpenCV {opencv:.0f}, PyAV {pyav:.0f}, decoding {decoding:.0f}"
        bench.row(f"letterbox, {method}", figures, rate / max(opencv, pyav),
                  least=1.4 if rate < 0.9 * decoding else None)


def chains(bench: Bench) -> None:
    whole, empty = measured(bench, "overhead")
    bench.row("Chain: a call that copies 360p", f"{1000 * empty:.3f} ms for 16x16", 1000 * whole, most=0.3, unit=" ms")
    ours, numpy, opencv = (1000 * seconds for seconds in measured(bench, "bilateral", bench.clip().path))
    bench.row("Chain: a 5x5 bilateral kernel at 1080p", f"{ours:.1f} ms, NumPy {numpy:.0f}, OpenCV {opencv:.1f}",
              numpy / ours, least=10)


def memory(bench: Bench) -> None:
    short = bench.made(".mp4", ["-f", "lavfi", "-i", "testsrc2=size=160x120:rate=20:duration=1"])
    long = bench.made(".mp4", ["-stream_loop", "4999", "-i", short, "-c", "copy"])
    for name, work in (("100,000 frames", ("many_frames", str(long), "100000")),
                       ("1,000 files, half read", ("many_files", str(short), "1000"))):
        early, late = measured(bench, *work)
        bench.row(f"memory: {name}", f"{early:.1f} MiB after a fifth, then {late:.1f}", late - early, most=5,
                  unit=" MiB")


def run(bench: Bench) -> None:
    for name, rows in (("letterbox", letterbox), ("Chain", chains), ("memory", memory)):
        if bench.wants(name):
            rows(bench)
