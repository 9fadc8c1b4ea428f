"""What the tests of the Python package share."""

import io
import subprocess
import sys
from pathlib import Path
from typing import Any, Iterable

import numpy as np
import numpy.typing as npt

import pixelmill
from cameras import FFMPEG
from case import Case
from serving import PATIENCE, read_frame

Array = npt.NDArray[Any]
SMALL = "testsrc2=size=50x36:rate=20"  # Its rows are no whole number of vectors.


def noise(*shape: int) -> Array:
    return np.random.default_rng(1).integers(0, 256, shape or (36, 50, 3), np.uint8)


class ArrayCase(Case):
    def video(self, name: str, seconds: float, *arguments: str, source: str = SMALL) -> Path:
        subprocess.run([*FFMPEG, "-f", "lavfi", "-i", source, *arguments, "-t", str(seconds), self.folder / name],
                       check=True)
        return self.folder / name

    def from_run(self, path: Path, pixels: str, *arguments: str) -> list[Array]:
        """The frames that the program writes in the `frames` format."""
        done = self.pixelmill("run", path, "-o", "frames", "--overwrite", "--format", "frames", "-x",
                              f"pixels={pixels}", *arguments)
        self.assertEqual(done.returncode, 0, done.stderr)
        written = (self.folder / "frames").read_bytes()
        stream, arrays = io.BytesIO(written), []
        while stream.tell() < len(written):
            frame = read_frame(stream.read)
            arrays.append(np.frombuffer(frame.pixels, np.uint8).reshape(frame.height, frame.width, -1).squeeze())
        return arrays

    def assert_same(self, frames: Iterable[pixelmill.Frame | Array], wanted: Iterable[pixelmill.Frame | Array]) -> None:
        for number, (frame, other) in enumerate(zip(frames, wanted, strict=True)):
            np.testing.assert_array_equal(np.asarray(frame), np.asarray(other), f"frame {number}")

    def python(self, code: str, *arguments: str | Path) -> subprocess.CompletedProcess[str]:
        return subprocess.run([sys.executable, "-c", code, *arguments], cwd=self.folder, capture_output=True, text=True,
                              timeout=PATIENCE, check=False)
