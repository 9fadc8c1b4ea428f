"""Filters that change the rate or look ahead. Their quality is measured on the clip, which should be real footage."""

import sys
from pathlib import Path

import numpy

from harness import Bench, Timing, output_of

sys.path.append(str(Path(__file__).resolve().parents[1] / "daemon"))
from footage import luma_of, poses_of, psnr, shake_in, shaky_poses, vidstab_graphs, view, write_luma  # noqa: E402

FIELDS = "deinterlace rate=field order=top"


def excerpt(bench: Bench, frames: int, graph: str = "null", rate: str = "30") -> Path:
    """The start of the clip, in 8 bits and at even times."""
    source = bench.options.clip or bench.clip().path
    return bench.made(".y4m", ["-r", rate, "-i", source, "-frames:v", str(frames), "-vf", graph, "-pix_fmt", "yuv420p"])


def filtered(bench: Bench, source: Path, text: str) -> Path:
    output_of(bench.pixelmill(source, [text], "--quiet", to=(result := bench.work / "rate.y4m")))
    return result


def deinterlacing(bench: Bench) -> None:
    if bench.wants(name := "field rate, PSNR"):
        clean = excerpt(bench, 24)
        woven = bench.made(".y4m", ["-i", clean, "-vf", "tinterlace=interleave_top"])
        truth = luma_of(clean)
        ours, theirs = (psnr(frames, truth[:len(frames)]) for frames in (luma_of(filtered(bench, woven, FIELDS)),
                                                                         luma_of(woven, "bwdif=send_field:tff")))
        bench.row(name, f"{ours:.2f} dB, bwdif {theirs:.2f}", ours - theirs, least=0.5, unit=" dB")
    if bench.wants(name := "field rate, speed"):
        clip = bench.clip()
        bench.compare(name, 2 * clip.frames, bench.pixelmill(clip.path, [FIELDS]),
                      bench.ffmpeg(clip.path, "bwdif=send_field:tff"), least=3 if bench.on_gpu else 0.8)


def inverse_telecine(bench: Bench) -> None:
    if bench.wants(name := "ivtc, frames that come back"):
        film = excerpt(bench, 24, rate="24000/1001")
        video = bench.made(".y4m", ["-i", film, "-vf", "telecine"])
        truth = luma_of(film)
        exact = sum(map(numpy.array_equal, luma_of(filtered(bench, video, "ivtc")), truth))
        bench.row(name, f"{exact} of {len(truth)} exactly", 100 * exact / len(truth), least=100, unit="%")
    if bench.wants(name := "ivtc, speed"):
        clip = bench.clip()
        bench.compare(name, clip.frames * 4 // 5, bench.pixelmill(clip.path, ["ivtc"]),
                      bench.ffmpeg(clip.path, "fieldmatch=order=tff,yadif=deint=interlaced,decimate"))


def stabilising(bench: Bench) -> None:
    detect, transform = vidstab_graphs(bench.work / "transforms")
    if bench.wants(name := "stabilize, shake that is left"):
        # Each frame is held against its own original, so the clip's camera should stand still.
        scenes = luma_of(excerpt(bench, 120, "scale='min(iw,640)':-16"))
        height, width = (side * 7 // 128 * 16 for side in scenes[0].shape)
        poses = shaky_poses(len(scenes), width)
        shaky = write_luma(bench.work / "shaky.mkv", [view(*each, width, height) for each in zip(scenes, poses)])
        luma_of(shaky, detect)
        ours, theirs = (shake_in(poses_of(frames, scenes, (0.92, 0)), width, height)
                        for frames in (luma_of(filtered(bench, shaky, "stabilize")), luma_of(shaky, transform)))
        bench.row(name, f"{shake_in(poses, width, height):.2f} px to {ours:.3f}, vidstab {theirs:.3f}", ours / theirs,
                  most=1)
    if bench.wants(name := "stabilize, speed"):
        clip, part = bench.clip(), bench.clip(frames=30)  # vidstab keeps one pace.
        bench.warm_up(command := bench.pixelmill(clip.path, ["stabilize"]))
        passes = [bench.time(bench.ffmpeg(part.path, graph)) for graph in (detect, transform)]
        scale = clip.frames / part.frames
        both = Timing(scale * sum(one.seconds for one in passes), scale * sum(one.cpu_seconds for one in passes), 0)
        bench.ratio_row(name, clip.frames, bench.time(command), both, least=3)


def run(bench: Bench) -> None:
    deinterlacing(bench)
    inverse_telecine(bench)
    stabilising(bench)
