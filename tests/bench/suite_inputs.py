"""Several inputs: a mosaic, and keying over a video."""

import shutil
from pathlib import Path

from harness import FFMPEG, Bench, Command, time_together


def copies(bench: Bench, source: Path, count: int) -> list[Path]:
    """Under names of their own, since a file that is named twice is decoded once."""
    folder = bench.empty_folder("inputs")
    return [Path(shutil.copy(source, folder / f"{number}.mp4")) for number in range(count)]


def ffmpeg_graph(sources: list[Path], graph: str) -> Command:
    inputs = [word for source in sources for word in ("-i", str(source))]
    return [*FFMPEG, *inputs, "-filter_complex", graph, "-f", "null", "-"]


def mosaic(bench: Bench, columns: int) -> None:
    count = columns**2
    if not bench.wants(name := f"mosaic of {count}, against xstack"):
        return
    clip = bench.clip(frames=bench.frames // 4 if bench.on_gpu else bench.frames)
    sources = copies(bench, clip.path, count)
    ours = bench.pixelmill(sources[0], ["grid " + " ".join(f"with='{source}'" for source in sources[1:])])
    scaled = "".join(f"[{number}]scale=iw/{columns}:ih/{columns}[cell{number}];" for number in range(count))
    cells = "".join(f"[cell{number}]" for number in range(count))
    theirs = ffmpeg_graph(sources, f"{scaled}{cells}xstack=grid={columns}x{columns}")
    _, timing = bench.compare(name, clip.frames, ours, theirs)

    threads = str(max(1, 2 * bench.cores // count))
    decoders = [[*FFMPEG, "-threads", threads, "-i", str(source), "-f", "null", "-"] for source in sources]
    alone = min((time_together(decoders, count) for _ in range(2)), key=lambda each: each.seconds)
    bench.ratio_row("  against decoding them alone", clip.frames, timing, alone, least=0.85)


def keying(bench: Bench) -> None:
    if not bench.wants(name := "keying over video"):
        return
    background = bench.clip()
    # The clip, at half its size, moves in front of a green screen with some noise.
    screen = bench.made(".mp4", [
        "-i", background.path, "-f", "lavfi", "-i", "color=0x00b140:size=1920x1080:rate=30,noise=alls=4:allf=t",
        "-filter_complex", "[0]scale=960:540[subject];[1][subject]overlay=x=400+100*t:y=400", "-frames:v", "60",
        "-c:v", "libx264", "-preset", "veryfast", "-b:v", "6M", "-g", "60"])
    screen = bench.made(".mp4", ["-stream_loop", "-1", "-i", screen, "-frames:v", str(background.frames), "-c", "copy"])
    ours = bench.pixelmill(screen, [f"chromakey color=#00b140 background='{background.path}'"])
    theirs = ffmpeg_graph([screen, background.path], "[0]chromakey=0x00b140:0.2:0.08[keyed];[1][keyed]overlay")
    bench.compare(name, background.frames, ours, theirs, least=3)


def run(bench: Bench) -> None:
    mosaic(bench, 4 if bench.on_gpu else 2)
    keying(bench)
