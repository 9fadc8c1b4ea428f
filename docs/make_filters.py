"""Writes filters.md from the filter files, and filters.jpg and the README's picture from a scene that is drawn here."""

import argparse
import json
import math
import random
import subprocess
import sys
from pathlib import Path
from typing import Any

DOCS = Path(__file__).resolve().parent
WIDTH, HEIGHT, COLUMNS = 192, 108, 5
Colour = tuple[float, float, float]

INTRODUCTION = """\
<!-- ./dev docs writes this page from the //! lines in kernels/filters. -->
# Built-in filters

```sh
pixelmill run in.mp4 -o out.mp4 -f "scale width=1280" -f "sharpen amount=0.8"
```

Filters run in the order given, at 8 or 16 bits, and keep alpha. Any of them can be changed on a live stream.
A colour is a name, `#RRGGBB`, `#RRGGBBAA` or `R,G,B[,A]` up to 255. `pixelmill filters NAME` prints a filter's entry,
and each one's source is an example for [your own](kernels.md).

![A drawn scene, and what the filters make of it](filters.jpg)

The denoisers were given a noisy copy of the scene.
"""

# Each tile's label, and its filter where the example does not suit so small a picture.
TILES = {
    "before": "copy", "adjust": "adjust contrast=1.2 saturation=1.8", "grayscale": "", "invert": "",
    "threshold": "threshold level=0.6", "fill": "", "offset": "", "vignette": "",
    "chromakey": "chromakey background=purple", "blur": "blur sigma=2", "sharpen": "sharpen amount=3", "convolve": "",
    "edges": "edges", "median": "median radius=3", "motion": "", "noisy": "copy", "denoise": "denoise strength=14",
    "tdenoise": "tdenoise strength=14", "crop": "crop width=96 height=54 x=10 y=30", "scale": "scale width=96",
    "rotate": "rotate angle=10", "flip": "flip", "dewarp": "dewarp fov=110",
    "mask": "mask polygon=0.1,0.25,0.5,0.25,0.5,0.85,0.1,0.85 style=pixelate", "text": "text anchor=top-right",
}

# The README's picture. The text under it names these filters.
RESULT_CHAIN = [
    "denoise strength=14 search=11", "adjust contrast=1.1 saturation=1.3",
    "mask polygon=0.14,0.47,0.3,0.24,0.465,0.47,0.465,0.8,0.14,0.8 style=pixelate cells=8", "detect show=boxes",
]


def parameter_row(parameter: dict[str, Any]) -> str:
    values = ", ".join(parameter.get("choices", [])) or parameter["type"]
    if "range" in parameter:
        values += ", {:.10g} to {:.10g}".format(*parameter["range"])
    default = parameter.get("default")
    shown = "required" if default is None else f"`{default}`" if default else ""
    return f"| `{parameter['name']}` | {values} | {shown} | {parameter['help']} |"


def entry(item: dict[str, Any]) -> str:
    parts = [f"## {item['name']}", item["description"]]
    if item["parameters"]:
        head = ["| parameter | values | default | meaning |", "|---|---|---|---|"]
        parts.append("\n".join(head + [parameter_row(parameter) for parameter in item["parameters"]]))
    if item["results"]:
        rows = [f"| `{result['name']}` | `{result['type']}` | {result['help']} |" for result in item["results"]]
        parts.append("\n".join(["| [result](results.md) | type | meaning |", "|---|---|---|", *rows]))
    parts.append(f"`-f \"{item['example']}\"` ([source](../kernels/filters/{item['name']}.cl))")
    return "\n\n".join(parts) + "\n"


def page(filters: list[dict[str, Any]]) -> str:
    index = ", ".join(f"[{item['name']}](#{item['name']})" for item in filters) + "\n"
    return "\n".join([INTRODUCTION, index, *map(entry, filters)])


def scene(x: float, y: float, frame: int) -> Colour:
    """A house on a lawn, and a ball that rolls."""
    if math.hypot(x - 110 - 4 * frame, y - 86) < 9:
        return (220, 40, 40) if int(x + y) // 4 % 2 else (250, 250, 250)
    if 30 <= x < 86 and 50 <= y < 84:
        window = 56 <= y < 70 and 6 <= (x - 30) % 28 < 22 and (x - 30) % 14 >= 1
        return (40, 60, 100) if window else (235, 215, 175)
    if 28 + abs(x - 58) * 0.65 <= y < 50:
        return (170, 70, 50) if y % 4 < 3 else (110, 40, 30)
    if x > 100 and 60 <= y < 76 and (x % 7 < 3 or 65 <= y < 67):
        return (245, 245, 240)
    if y > 70 + 4 * math.sin(x / 25):
        return (50, 110 + y / 2, 55)
    return (255, 220, 90) if math.hypot(x - 150, y - 34) < 11 else (80 + 1.5 * y, 140 + y, 235)


def film(noise: float, zoom: int = 1) -> bytes:
    """Raw RGB frames, with four samples to a pixel."""
    grain = random.Random(1)
    levels = bytearray()
    for frame in range(6):
        for y in range(HEIGHT * zoom):
            for x in range(WIDTH * zoom):
                samples = [scene((x + dx) / zoom, (y + dy) / zoom, frame) for dx in (0.25, 0.75) for dy in (0.25, 0.75)]
                levels.extend(min(max(round(sum(channel) / 4 + grain.gauss(0, noise)), 0), 255)
                              for channel in zip(*samples))
    return bytes(levels)


def last_frame(program: Path, frames: bytes, chain: list[str], label: str, zoom: int = 1) -> bytes:
    """What the chain makes of the last frame, as RGBA with a label and a white border of two pixels."""
    width, height = WIDTH * zoom, HEIGHT * zoom
    chain = [*chain, f"pad width={width + 4} height={height + 4} color=white",
             f"text text={label} size={8 + 4 * zoom} x=2 y=2"]
    filtered = subprocess.run(
        [program, "run", "-", "--input-format", "rawvideo", "--input-option", "pixel_format=rgb24",
         "--input-option", f"video_size={width}x{height}", "-o", "-", "--format", "rgba",
         *(word for step in chain for word in ("-f", step))], check=True, input=frames, stdout=subprocess.PIPE).stdout
    return filtered[-4 * (width + 4) * (height + 4):]


def write_tiles(path: Path, tiles: list[bytes], columns: int, zoom: int = 1) -> None:
    subprocess.run(["ffmpeg", "-v", "error", "-y", "-f", "rawvideo", "-pix_fmt", "rgba", "-s",
                    f"{WIDTH * zoom + 4}x{HEIGHT * zoom + 4}", "-i", "-",
                    "-vf", f"tile={columns}x{math.ceil(len(tiles) / columns)}", "-q:v", "7", path],
                   check=True, input=b"".join(tiles))


def write_sheet(program: Path, filters: list[dict[str, Any]]) -> None:
    examples = {item["name"]: item["example"] for item in filters}
    clean, noisy = film(0), film(25)
    tiles = [last_frame(program, noisy if "nois" in label else clean, [text or examples[label]], label)
             for label, text in TILES.items()]
    write_tiles(DOCS / "filters.jpg", tiles, COLUMNS)


def write_result(program: Path) -> None:
    zoom = 2
    noisy = film(14, zoom)
    tiles = [last_frame(program, noisy, [], "before", zoom), last_frame(program, noisy, RESULT_CHAIN, "after", zoom)]
    write_tiles(DOCS / "images/result.jpg", tiles, len(tiles), zoom)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="the built pixelmill")
    parser.add_argument("--check", action="store_true", help="write nothing, and fail if the page is out of date")
    options = parser.parse_args()

    filters = json.loads(subprocess.check_output([options.program, "filters", "--json"]))
    if not options.check:
        (DOCS / "filters.md").write_text(page(filters), encoding="utf-8")
        write_sheet(options.program, filters)
        write_result(options.program)
    elif (DOCS / "filters.md").read_text(encoding="utf-8") != page(filters):
        sys.exit("docs/filters.md is out of date: run ./dev docs")


if __name__ == "__main__":
    main()
