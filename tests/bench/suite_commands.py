"""The command line's other features, each on something small and something large, beside ffmpeg's way."""

import shlex
import shutil
from pathlib import Path

from harness import FFMPEG, Bench, Command, time_once

ADJUST, EQ = "adjust contrast=1.1 saturation=1.3", "eq=contrast=1.1:saturation=1.3"
X264 = "-c:v libx264 -preset veryfast -crf 18"
# The height, and how many frames.
SIZES = {"small": (360, 30), "large": (1080, 240)}


class Race:
    """Times two lines for the shell, in a folder of their own. Both make the same change to the picture."""

    def __init__(self, bench: Bench, size: str) -> None:
        self.bench, self.size = bench, size
        self.height, self.frames = SIZES[size]
        self.folder = bench.work / "commands"
        self.clip = bench.clip(self.height, self.frames).path

    def line(self, text: str) -> Command:
        words = {"program": self.bench.program, "clip": self.clip, "adjust": ADJUST, "eq": EQ}
        setup = "".join(f"{name}={shlex.quote(str(word))}; " for name, word in words.items())
        return ["bash", "-euo", "pipefail", "-c", f"cd {shlex.quote(str(self.folder))}; {setup}"
                f'run() {{ "$program" run --overwrite "$@"; }}; ff() {{ {" ".join(FFMPEG)} "$@"; }}; {text}']

    def __call__(self, name: str, ours: str, theirs: str, first: str = "true") -> None:
        if not self.bench.wants(name := f"{name}, {self.size}"):
            return
        shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir()
        time_once(self.line(f"{first}; {ours}"))
        our, their = (self.bench.time(self.line(text)).seconds for text in (ours, theirs))
        self.bench.row(name, f"{our:.2f} s, ffmpeg {their:.2f}", their / our,
                       least=0.9 if self.size == "small" else None)


def outputs(race: Race) -> None:
    def to(name: str, ours: str, theirs: str, seconds: float = 60) -> None:
        race(f"to {name}", f'run "$clip" -f "$adjust" --duration {seconds} {ours}',
             f'ff -t {seconds} -i "$clip" -vf "$eq"{theirs}')

    to("H.264", "-o out.mp4", f" {X264} -movflags faststart out.mp4", 4)
    to("VP9", "-o out.webm", " -crf 22 -b:v 0 -cpu-used 5 -row-mt 1 out.webm", 1)
    to("FFV1", "-o out.mkv --codec ffv1", " -c:v ffv1 -g 1 out.mkv", 2)
    to("ProRes", "-o out.mov --codec prores", " -c:v prores out.mov", 2)
    to("GIF", "-o out.gif", "',split[a][b];[a]palettegen=stats_mode=single[p];"
                            "[b][p]paletteuse=new=1:dither=bayer:bayer_scale=4' out.gif", 0.5)
    to("numbered PNGs", "-o %04d.png", " %04d.png", 1)
    to("numbered JPEGs", "-o %04d.jpg", " -q:v 2 %04d.jpg")
    to("RGBA in a pipe", "-o - --format rgba | cat >/dev/null", " -pix_fmt rgba -f rawvideo - | cat >/dev/null")


def inputs(race: Race) -> None:
    null = '-vf "$eq" -f null -'
    race("from a pipe", 'cat in.ts | run - -f "$adjust" -o null', f"cat in.ts | ff -i - {null}",
         'ff -i "$clip" -c copy in.ts')
    race("from numbered JPEGs", 'run %04d.jpg -f "$adjust" -o null', f"ff -i %04d.jpg {null}",
         'ff -i "$clip" -q:v 2 %04d.jpg')
    race("frames in and out", 'cat in.frames | run - -o - --input-format frames --format frames -f "$adjust" | '
         "cat >/dev/null", 'cat in.nut | ff -i - -vf "$eq" -c:v rawvideo -f nut - | cat >/dev/null',
         'run "$clip" -o in.frames --format frames -x pixels=YU12; ff -i "$clip" -c:v rawvideo in.nut')
    race("--fps 5", 'run "$clip" --fps 5 -f "$adjust" -o null', 'ff -i "$clip" -vf "fps=5,$eq" -f null -')
    race("a second from deep in a file", 'run in.mp4 --start 99.5 --duration 1 -f "$adjust" -o null',
         f"ff -ss 99.5 -t 1 -i in.mp4 {null}", 'ff -stream_loop -1 -i "$clip" -t 120 -c copy in.mp4')
    race("with sound to convert", 'run in.mkv -f "scale width=160" -o out.mp4',
         f"ff -i in.mkv -vf scale=160:-2 {X264} -b:a 576k out.mp4",
         'ff -i "$clip" -f lavfi -i anoisesrc -ac 6 -shortest -c:v copy -c:a flac in.mkv')


def pictures(race: Race) -> None:
    count = race.frames // 3
    for kind, quality in (("jpg", "-q:v 2"), ("png", "")):
        race(f"one {kind}", f'run in.{kind} -f "$adjust" -o out.{kind}',
             f'ff -i in.{kind} -vf "$eq" {quality} out.{kind}',
             f'ff -i "$clip" -frames:v 1 -vf scale=-2:{race.height ** 2 // 360} {quality} in.{kind}')
    race("a folder of JPEGs", 'rm -rf out; run in -f "$adjust" -o out/',
         'for file in in/*; do ff -i $file -vf "$eq" -q:v 2 out/${file#in/}; done',
         f'mkdir in; ff -i "$clip" -frames:v {count} -q:v 2 in/%04d.jpg')


def settings(race: Race, cube: Path) -> None:
    """Filters far from their defaults."""
    def filtered(name: str, ours: str, theirs: str, seconds: float = 1) -> None:
        race(name, f'run "$clip" --duration {seconds} -o null -f {shlex.quote(ours)}',
             f'ff -t {seconds} -i "$clip" -vf {shlex.quote(theirs)},format=yuv420p -f null -')

    filtered("a LUT of 65 points", f"lut file='{cube}'", f"lut3d='{cube}'")
    filtered("median 11x11", "median radius=5", "median=5", 0.4)
    filtered("convolve 7x7", "convolve weights=" + ",".join(["1"] * 49),
             "convolution=" + ":".join([" ".join(["1"] * 49)] * 3))
    filtered("sharpen, wide", "sharpen sigma=5", "unsharp=23:3")
    filtered("scale to 64 pixels", "scale width=64", "scale=64:-2", 4)


def run(bench: Bench) -> None:
    for size in SIZES:
        race = Race(bench, size)
        outputs(race)
        inputs(race)
        pictures(race)
        settings(race, bench.cube(65))
