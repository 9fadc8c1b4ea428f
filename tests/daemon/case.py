"""What the tests of the running program share."""

import functools
import http.server
import json
import subprocess
import tempfile
import threading
import unittest
from pathlib import Path
from typing import Any, Mapping, Sequence

from cameras import FFMPEG
from serving import PATIENCE, PROGRAM, Daemon, Frame, Reader

PATTERN = "test:size=160x120,rate=20"  # One size, so that the tests share their built programs.

# It paints the picture in one shade of red, which tells a frame's kernel and parameter at a glance.
PAINT = """//! param level float 0.2 [0, 1] How red.
Pixel paint(Pixel p, float level) { return rgba(level, GREEN, 0.0f, 1.0f); }
"""


def paint(green: float = 0) -> str:
    return PAINT.replace("GREEN", f"{green:.1f}f")


def stream(name: str, source: str = PATTERN, filters: Sequence[str] = (), outputs: str = "", more: str = "") -> str:
    """A stream's table. By default its output is NAME.sock."""
    outputs = outputs or f'{{ listen = "{name}.sock" }}'
    return f"[streams.{name}]\ninput = '{source}'\nfilters = {json.dumps(filters)}\noutputs = [{outputs}]\n{more}\n"


def probe(source: str | Path, *arguments: str) -> Any:
    command = ["ffprobe", "-v", "error", "-of", "json", "-show_streams", *arguments, source]
    return json.loads(subprocess.run(command, capture_output=True, check=True, timeout=PATIENCE).stdout)


def decode(source: str | Path | bytes, count: int = 1, before: Sequence[str] = ()) -> bytes:
    """The first frames of a file, a URL or some bytes, as RGB."""
    data = source if isinstance(source, bytes) else None
    command = [*FFMPEG, *before, "-i", "-" if isinstance(source, bytes) else source, "-frames:v", str(count),
               "-f", "rawvideo", "-pix_fmt", "rgb24", "-"]
    return subprocess.run(command, input=data, capture_output=True, check=True, timeout=PATIENCE).stdout


class QuietFiles(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        pass


class Case(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def write(self, name: str, text: str) -> Path:
        (self.folder / name).write_text(text)
        return self.folder / name

    def clip(self, name: str, frames: int = 10, *arguments: str) -> Path:
        subprocess.run([*FFMPEG, "-f", "lavfi", "-i", "testsrc2=size=160x120:rate=20", "-frames:v", str(frames),
                        *arguments, self.folder / name], check=True)
        return self.folder / name

    def serve(self, config: str, *arguments: str, environment: Mapping[str, str] | None = None) -> Daemon:
        return self.enterContext(Daemon(self.folder, config, arguments, environment))

    def serve_folder(self, handler: type[QuietFiles] = QuietFiles) -> int:
        """Serves the test's folder, and returns the port."""
        server = self.enterContext(http.server.ThreadingHTTPServer(
            ("127.0.0.1", 0), functools.partial(handler, directory=str(self.folder))))
        threading.Thread(target=server.serve_forever).start()
        self.addCleanup(server.shutdown)
        return server.server_port

    def reader(self, name: str) -> Reader:
        return self.enterContext(Reader(self.folder / f"{name}.sock"))

    def pixelmill(self, *arguments: str | Path) -> subprocess.CompletedProcess[str]:
        return subprocess.run([PROGRAM, *arguments], cwd=self.folder, capture_output=True, text=True,
                              timeout=PATIENCE, check=False)

    def assert_in_order(self, frames: Sequence[Frame]) -> None:
        for earlier, later in zip(frames, frames[1:]):
            self.assertLess(earlier.time_ns, later.time_ns)
            self.assertLess(earlier.sequence, later.sequence)

    def assert_colour(self, pixel: Sequence[int], wanted: Sequence[int], tolerance: int = 6) -> None:
        self.assertLessEqual(max(abs(a - b) for a, b in zip(pixel[:3], wanted, strict=True)), tolerance,
                             f"{tuple(pixel[:3])} is not {wanted}")
