"""A folder of photos, beside ImageMagick and libvips."""

import shutil
from pathlib import Path

from harness import Bench, Command, output_of, time_once, time_together

WIDTH = 2000
QUALITY = 90  # Pixelmill's default.


def make_photo(bench: Bench) -> Path:
    """12 megapixels in 4:2:0, with enough noise to be the size of a phone's photo."""
    pixels = bench.made(".png", ["-f", "lavfi", "-i", "mandelbrot=size=4000x3000,noise=alls=9", "-frames:v", "1",
                                 "-pix_fmt", "rgb24", "-compression_level", "1"])
    photo = pixels.with_suffix(".jpg")
    if not photo.exists():
        output_of(["convert", pixels, "-quality", "92", "-sampling-factor", "2x2", photo])
    return photo


def run(bench: Bench) -> None:
    count: int = bench.options.photos
    name = f"{count} 12-megapixel JPEGs, scale and sharpen"
    if not bench.wants(name):
        return
    inputs, outputs = bench.empty_folder("photos"), bench.empty_folder("scaled")
    photo = make_photo(bench)
    files = [inputs / f"{number}.jpg" for number in range(count)]
    for file in files:
        shutil.copy(photo, file)

    def ours(program: Path) -> float:
        chain = [f"scale width={WIDTH}", "sharpen"]
        time_once([program, *bench.pixelmill(photo, chain, to=bench.work / "warm.jpg")[1:]])
        shutil.rmtree(outputs)
        return time_once([program, *bench.pixelmill(inputs, chain, to=f"{outputs}/")[1:]]).seconds

    our = ours(bench.program)
    if bench.options.baseline:
        earlier = ours(bench.options.baseline)
        bench.row("  against the baseline", f"{our:.1f} s, the baseline {earlier:.1f}", earlier / our, least=1)

    # The others are fastest as one process of one thread on each core.
    cores = bench.cores
    mogrify: Command = ["mogrify", "-limit", "thread", "1", "-path", outputs, "-resize", str(WIDTH), "-sharpen", "0x1",
                        "-quality", str(QUALITY)]
    their = time_together([[*mogrify, *files[core::cores]] for core in range(min(cores, count))], cores).seconds
    bench.row(name, f"{our:.1f} s, mogrify {their:.1f}", their / our, least=2)

    # No one command of libvips both scales and sharpens, so its own raw format lies between the two.
    script = (f'vips thumbnail "$1" "$2.v" {WIDTH} --height 16384 && '
              f'vips sharpen "$2.v" "$2[Q={QUALITY},subsample-mode=on]" && rm "$2.v"')
    vips = time_together([["env", "VIPS_CONCURRENCY=1", "sh", "-c", script, "sh", file, outputs / file.name]
                          for file in files], cores).seconds
    bench.row("  against vips thumbnail, vips sharpen", f"{our:.1f} s, libvips {vips:.1f}", vips / our)
