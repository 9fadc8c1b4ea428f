"""Times Pixelmill beside ffmpeg, as whole processes, and holds the results against the targets."""

import argparse
import importlib
import sys
from pathlib import Path

from harness import Bench

HERE = Path(__file__).resolve().parent
SUITES = sorted(path.stem.removeprefix("suite_") for path in HERE.glob("suite_*.py"))


def main() -> int:
    build = HERE.parents[1] / "build"
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("clip", nargs="?", type=Path, help="1080p video; without it, a generated one")
    parser.add_argument("--suite", action="append", choices=SUITES, help="run these suites alone")
    parser.add_argument("--only", default="", metavar="REGEX", help="run the rows whose names match")
    parser.add_argument("--frames", type=int, help="loop or cut the clip to this (240 on a CPU, 2400 on a GPU)")
    parser.add_argument("--runs", type=int, default=3, help="take the best of up to this many runs")
    parser.add_argument("--patience", type=float, default=10, metavar="SECONDS",
                        help="stop ffmpeg after this long, and count the rest at its pace")
    parser.add_argument("--quick", action="store_true", help="short for --frames 120 --runs 1 --patience 1")
    parser.add_argument("--crf", type=int, default=18, help="for the long files and batches that go to x264")
    parser.add_argument("--kernel", type=Path, default=HERE / "kernels/cross_sharpen.cl",
                        help="the kernel, in program_opencl's form, for the rows that run one")
    parser.add_argument("--streams", type=int, help="how many live streams to run at once (2 on a CPU, 48 on a GPU)")
    parser.add_argument("--seconds", type=int, default=60, help="for how long to run them")
    parser.add_argument("--photos", type=int, default=200, help="how many photos to filter in a batch")
    parser.add_argument("--baseline", type=Path, metavar="PROGRAM",
                        help="another pixelmill, such as the last release, for photos, workers and cameras")
    parser.add_argument("--highway", type=Path, nargs=2, metavar=("VIDEO", "LABELS"),
                        help="that sequence of changedetection.net and its labels, as videos, to score detect on")
    parser.add_argument("--shaders", type=Path, metavar="FOLDER", help="mpv shaders that double the size, to time")
    parser.add_argument("--placebo", default="ffmpeg", metavar="PROGRAM",
                        help="the ffmpeg whose libplacebo filter runs them too; Debian 12's drops their results")
    parser.add_argument("--intel", type=Path, metavar="FOLDER",
                        help="time the kernels on Intel's runtime too; `./dev test-drivers` puts it in "
                             "build/intel-opencl")
    parser.add_argument("--programs", type=Path, default=build, help="the folder that holds pixelmill")
    parser.add_argument("--work", type=Path, default=build / "bench", help="the folder for clips and outputs")
    if parser.parse_args().quick:
        parser.set_defaults(frames=120, runs=1, patience=1)
    options = parser.parse_args()

    bench = Bench(options)
    for name in options.suite or SUITES:
        print(f"\n## {name}\n", flush=True)
        importlib.import_module(f"suite_{name}").run(bench)
    print(f"\nMissed: {'; '.join(bench.missed)}" if bench.missed else "\nEvery target is met.")
    return 1 if bench.missed else 0


if __name__ == "__main__":
    sys.exit(main())
