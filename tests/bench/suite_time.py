"""Spans, keyframes and the preview sheet."""

from harness import Bench


def against(bench: Bench, name: str, timed: list[str], fixed: list[str]) -> None:
    if not bench.wants(name):
        return
    clip = bench.clip()
    ours, plain = (bench.time(bench.pixelmill(clip.path, chain)).seconds for chain in (timed, fixed))
    bench.row(name, f"{clip.frames / ours:.1f} fps, against {clip.frames / plain:.1f}", plain / ours)


def run(bench: Bench) -> None:
    if bench.wants(name := "a preview sheet"):
        sheet = bench.empty_folder("preview") / "sheet.png"
        timing = bench.time([bench.program, "preview", bench.clip().path, "-o", sheet, "--overwrite",
                             "-f", "adjust contrast=1.2", "-f", "sharpen"])
        bench.row(name, "four times of the clip", timing.seconds, most=1.5, unit=" s")
    against(bench, "keyframes, against a fixed value", ["adjust gamma='1.1@0;1.3@2:00'"], ["adjust gamma=1.2"])
    against(bench, "outside a span, against no filter", ["denoise from=1:00:00"], [])
