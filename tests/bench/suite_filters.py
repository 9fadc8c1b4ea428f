"""Every built-in filter beside the fastest of ffmpeg's that do the same work, at three sizes."""

import json
import re
import statistics
from dataclasses import dataclass
from pathlib import Path

from harness import FFMPEG, Bench, Clip, output_of

# The height, and how many times the usual number of frames it gets.
SIZES = {"360p": (360, 8.0), "1080p": (1080, 1.0), "4K": (2160, 0.5)}
MASK = "mask polygon=0,0,0.3,0,0.3,0.4,0,0.4"
DRAWBOX = "drawbox=0:0:iw*0.3:ih*0.4:black:fill"
CAPPED_BY_DECODING = ("lut", "sharpen", "vignette")


def opencl(graph: str, pixels: str = "yuv420p") -> str:
    return f"format={pixels},hwupload,{graph},hwdownload,format={pixels}"


@dataclass(frozen=True)
class Row:
    ours: str
    rivals: list[str]  # Those that use OpenCL run on a GPU alone: on a CPU they are always the slower.
    variant: str = ""
    share: float = 1  # Of the frames, where Pixelmill too would take long.
    hdr: bool = False
    then: tuple[str, ...] = ()  # Further filters of the chain.

    @property
    def name(self) -> str:
        filters = ", ".join(text.split()[0] for text in (self.ours, *self.then))
        return f"{filters} {self.variant}".strip()


@dataclass(frozen=True)
class Decoding:
    """ffmpeg with no filter."""
    fps: float
    noise: float  # How far the slowest of several such measurements fell below the fastest, as a fraction.


def colour_rows(cube: Path) -> list[Row]:
    return [
        Row("copy", ["null"]),
        Row("invert", ["negate"]),
        Row("adjust contrast=1.1 saturation=1.3", ["eq=contrast=1.1:saturation=1.3"]),
        Row(f"lut file='{cube}'", [f"lut3d='{cube}'"]),
        Row("vignette", ["vignette=dither=0"]),
        Row("grayscale", ["hue=s=0", "lutyuv=u=128:v=128"]),
        Row("threshold", ["lutyuv=y='if(gte(val,126),235,16)':u=128:v=128"]),
        Row("fill color=red", ["lutyuv=y=63:u=102:v=240"]),
        Row("offset color=60,20,0", ["lutrgb=r=val+60:g=val+20"]),
        Row("chromakey", ["chromakey=0x00ff00:0.2:0.08", opencl("colorkey_opencl=0x00ff00:0.2:0.08", "rgba")]),
        Row("tonemap", ["zscale=t=linear:npl=203,format=gbrpf32le,zscale=p=bt709,tonemap=mobius,"
                        "zscale=t=bt709:m=bt709:r=tv",
                        opencl("tonemap_opencl=mobius:t=bt709:m=bt709:p=bt709:format=p010", "p010")],
            hdr=True),
    ]


def detail_rows(on_gpu: bool) -> list[Row]:
    emboss = "-2 -1 0 -1 1 1 0 1 2"
    return [
        Row("blur", ["gblur=2"], "2"),
        Row("blur sigma=30", ["gblur=30"], "30"),
        Row("sharpen", ["unsharp", opencl("unsharp_opencl")]),
        Row(f"convolve weights={emboss.replace(' ', ',')}",
            [f"convolution={emboss}:{emboss}:{emboss}", opencl(f"convolution_opencl={emboss}:{emboss}:{emboss}")]),
        Row("edges", ["sobel=planes=1", opencl("sobel_opencl=planes=1")]),
        Row("median", ["median", "removegrain=4"], "3x3"),
        Row("median radius=2", ["median=2"], "5x5", share=0.5),
        Row("denoise strength=7 patch=7 search=15", ["nlmeans=6:7:7:15:15", opencl("nlmeans_opencl=6:7:7:15:15")],
            share=1 / 20 if on_gpu else 1 / 60),
        Row("tdenoise strength=7", ["hqdn3d=14:20:18:27"]),
        Row("motion", ["tblend=all_mode=difference"]),
        Row("deinterlace order=top", ["bwdif=send_frame:tff"]),
    ]


def geometry_rows(width: int, height: int) -> list[Row]:
    return [
        Row(f"scale width={width // 3 // 2 * 2}", [f"scale={width // 3 // 2 * 2}:-2:flags=bicubic"], "to a third"),
        Row(f"scale width={width * 3 // 2} method=lanczos", [f"scale={width * 3 // 2}:-2:flags=lanczos"], "up"),
        Row(f"crop width={width // 2} height={height // 2}", ["crop=iw/2:ih/2"]),
        Row(f"pad height={height * 4 // 3}", ["pad=iw:ih*4/3:-1:-1"]),
        Row("flip", ["hflip"]),
        Row("rotate angle=90", ["transpose=clock", opencl("transpose_opencl=clock")], "90"),
        Row("rotate angle=10", ["rotate=10*PI/180"], "10"),
        Row("dewarp yaw=20", [f"v360=fisheye:flat:linear:ih_fov=320:iv_fov=180:yaw=20:h_fov=90:v_fov=58.7:"
                              f"w={width}:h={height}"]),
    ]


def camera_rows(height: int, logo: Path, subtitles: Path) -> list[Row]:
    drawtext = f"drawtext=text='%{{pts\\:hms}}':fontsize={height // 24}:fontcolor=white:box=1:boxcolor=black@0.6"
    third = height * 16 // 9 // 6 * 2
    return [
        Row(MASK, [DRAWBOX], "solid"),
        Row(f"{MASK} style=pixelate",
            ["split[all][part];[part]crop=iw*0.3:ih*0.4:0:0,pixelize=96:96[cells];[all][cells]overlay"], "pixelated"),
        Row("text", [drawtext]),
        Row(MASK, [f"{DRAWBOX},{drawtext},scale={third}:-2:flags=bicubic"], then=("text", f"scale width={third}")),
        Row(f"subtitles file='{subtitles}'", [f"subtitles='{subtitles}'"]),
        Row(f"overlay file='{logo}'", [f"movie='{logo}'[logo];[in][logo]overlay"]),
    ]


def rows_for(bench: Bench, height: int) -> list[Row]:
    logo = bench.made(".png", ["-f", "lavfi", "-i", f"testsrc2=size={height // 3}x{height // 6}:alpha=160,format=rgba",
                               "-frames:v", "1"])
    subtitles = bench.work / "line.srt"
    subtitles.write_text("1\n00:00:00,000 --> 09:00:00,000\nOne line that stays on the picture\n")
    return [*colour_rows(bench.cube()), *detail_rows(bench.on_gpu), *geometry_rows(height * 16 // 9, height),
            *camera_rows(height, logo, subtitles)]


def clip_for(bench: Bench, row: Row, height: int, frames: float) -> Clip:
    clip = bench.clip(height, max(round(frames * row.share), 2), deep=row.hdr)
    if not row.hdr:
        return clip
    tags = "h264_metadata=colour_primaries=9:transfer_characteristics=16:matrix_coefficients=9"
    tagged = bench.made(".h264", ["-i", clip.path, "-c", "copy", "-bsf:v", f"h264_mp4toannexb,{tags}"])
    return Clip(tagged, clip.frames)


def fps_of_ffmpeg(bench: Bench, clip: Clip, graph: str) -> float:
    command = bench.ffmpeg(clip.path, graph)
    if "hwupload" in graph:
        bench.warm_up(command)
    return clip.frames / bench.time_ffmpeg(command, clip.frames).seconds


def time_decoding(bench: Bench, clip: Clip) -> Decoding:
    rates = [fps_of_ffmpeg(bench, clip, "null") for _ in range(4)]
    return Decoding(statistics.median(rates), 1 - min(rates) / max(rates))


def time_row(bench: Bench, name: str, row: Row, clip: Clip, decoding: Decoding) -> tuple[float, float]:
    """Returns how many times faster Pixelmill is, and ffmpeg's frames per second."""
    graphs = [graph for graph in row.rivals if bench.on_gpu or "hwupload" not in graph]
    least = 1 - decoding.noise
    if bench.on_gpu and row.name == "denoise":
        graphs, least = graphs[1:], 10
    # Pixelmill hands on the source's pixel format, so ffmpeg must too.
    formats = "yuv420p10le|p010" if row.hdr else "yuv420p|yuva420p"
    theirs = max(fps_of_ffmpeg(bench, clip, f"{graph},format={formats}") for graph in graphs)

    command = bench.pixelmill(clip.path, [row.ours, *row.then])
    bench.warm_up(command)
    ours = clip.frames / bench.time(command).seconds
    figures = f"{ours:.1f} fps, ffmpeg {theirs:.1f}"
    if row.then:  # A camera's chain.
        least = min(1.3, 0.95 * decoding.fps / theirs)
        figures += f"; {ours / decoding.fps:.0%} of decoding"
    elif not bench.on_gpu and min(ours, theirs) >= decoding.fps * (1 - decoding.noise):
        figures += "; both wait for decoding"
    return bench.row(name, figures, ours / theirs, least=round(least, 2)), theirs


def compare_psnr(bench: Bench, row: Row, frames: int) -> None:
    """At the settings that are timed, which suit this noise best."""
    clean = bench.made(".y4m", ["-i", bench.clip().path, "-frames:v", str(frames)])
    noisy = bench.made(".y4m", ["-i", clean, "-vf", "noise=alls=12:allf=t"])
    result = bench.work / "denoised.y4m"
    output_of(bench.pixelmill(noisy, [row.ours], to=result))

    def psnr(film: Path, graph: str = "null") -> float:
        lines = output_of([*FFMPEG, "-i", film, "-i", clean, "-lavfi", f"[0]{graph}[a];[a][1]psnr=stats_file=-",
                           "-f", "null", "-"])
        return statistics.mean(map(float, re.findall(r"psnr_avg:(\S+)", lines)))

    ours, theirs = psnr(result), psnr(noisy, row.rivals[0])
    bench.row(f"{row.name}, PSNR", f"{psnr(noisy):.1f} dB to {ours:.1f}, ffmpeg {theirs:.1f}", ours - theirs,
              least=-0.5, unit=" dB")


def require_a_row_for_each_filter(bench: Bench) -> None:
    filters = {entry["name"] for entry in json.loads(output_of([bench.program, "filters", "--json"]))}
    filters -= {"detect", "stats", "grid", "ivtc", "stabilize"}  # Other suites time these.
    if missing := filters - {row.name.split()[0] for row in rows_for(bench, 360)}:
        raise RuntimeError(f"no row times {', '.join(sorted(missing))}")


def run(bench: Bench) -> None:
    require_a_row_for_each_filter(bench)
    for row in detail_rows(bench.on_gpu):
        if row.name.endswith("denoise") and bench.wants(f"{row.name}, PSNR"):
            compare_psnr(bench, row, 2 if row.name == "denoise" else 24)

    heavy, capped = [], []
    for size, (height, share) in SIZES.items():
        rows = [row for row in rows_for(bench, height) if bench.wants(f"{row.name}, {size}")]
        if not rows:
            continue
        decoding = time_decoding(bench, bench.clip(height, round(bench.frames * share)))
        print(f"decoding alone, {size}: {decoding.fps:.1f} fps, with a noise of {decoding.noise:.0%}", flush=True)
        for row in rows:
            clip = clip_for(bench, row, height, bench.frames * share)
            ratio, theirs = time_row(bench, f"{row.name}, {size}", row, clip, decoding)
            if theirs < decoding.fps / 2:
                heavy.append(ratio)
            if row.name in CAPPED_BY_DECODING:
                capped.append(ratio)

    bench.geometric_mean("where ffmpeg is under half of decoding", heavy, None if bench.on_gpu else 2)
    bench.geometric_mean(", ".join(CAPPED_BY_DECODING), capped, None if bench.on_gpu else 1.7)
