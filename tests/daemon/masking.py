"""A white camera, masks for its two halves, and ways to tell what a picture shows."""

import subprocess
from pathlib import Path

from cameras import FFMPEG
from case import Case, decode, stream
from serving import Daemon, Reader

LEFT = "mask polygon=0,0,0.5,0,0.5,1,0,1"
RIGHT = "mask polygon=0.5,0,1,0,1,1,0.5,1"
# It holds each frame back until it has seen the next, and mixes in the one before.
HOLDS_BACK = "deinterlace order=top"


def door(*filters: str, outputs: str = "", more: str = "") -> str:
    return stream("door", "white.mkv", filters, outputs, f"loop = true\n{more}")


def hidden(pixels: bytes, pixel_bytes: int) -> set[str]:
    """The masks that a 160x120 picture is behind. It looks at both fields."""
    def dark(x: int) -> bool:
        return all(pixels[(y * 160 + x) * pixel_bytes] < 16 for y in (60, 61))
    return {mask for mask, x in ((LEFT, 40), (RIGHT, 120)) if dark(x)}


def hidden_from_new_reader(socket: Path) -> set[str]:
    """In the very first picture of the camera that a reader gets."""
    with Reader(socket) as reader:
        return hidden(reader.live().pixels, 4)


def hidden_in_snapshot(daemon: Daemon, name: str, query: str = "") -> set[str]:
    return hidden(decode(daemon.must("GET", f"/api/streams/{name}/snapshot.png{query}").body), 3)


class MaskCase(Case):
    def setUp(self) -> None:
        super().setUp()
        subprocess.run([*FFMPEG, "-f", "lavfi", "-i", "color=white:size=160x120:rate=20:duration=30",
                        "-preset", "ultrafast", self.folder / "white.mkv"], check=True)
