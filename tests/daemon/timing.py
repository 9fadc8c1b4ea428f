"""A short clip, and what `run` makes of its frames."""

import subprocess
from pathlib import Path

from cameras import FFMPEG
from case import Case
from serving import PATIENCE, PROGRAM

WIDTH, HEIGHT = 160, 120
DOUBLES = "deinterlace order=top rate=field"
GAIN = """__kernel void gain(__read_only image2d_t src, __write_only image2d_t dst, float gain, int shift) {
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    const float4 p = read_imagef(src, (int2)(min(at.x + shift, get_image_width(src) - 1), at.y));
    write_imagef(dst, at, (float4)(p.xyz * gain, 1.0f));
}
"""


class TimingCase(Case):
    """in.mkv has 20 frames a second for 2 s, with a keyframe every half second."""

    def setUp(self) -> None:
        super().setUp()
        self.clip("in.mkv", 40, "-preset", "ultrafast", "-g", "10")

    def marked_as_interlaced(self, order: str = "top") -> str:
        """The name of a copy of in.mkv with the same pixels."""
        subprocess.run([*FFMPEG, "-i", "in.mkv", "-vf", f"setfield={order[0]}ff", "-c:v", "ffv1", "-level", "3",
                        f"{order}.mkv"], cwd=self.folder, check=True)
        return f"{order}.mkv"

    def frames(self, *filters: str, more: str = "", source: str = "in.mkv", width: int = WIDTH,
               rgba: bool = False) -> list[bytes]:
        """As the planes of YUV 4:2:0, or as RGBA."""
        chain = [word for text in filters for word in ("-f", text)]
        command: list[str | Path] = [PROGRAM, "run", source, "-o", "-", "--format", "rgba" if rgba else "rawvideo",
                                     *chain, *more.split()]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, timeout=4 * PATIENCE, check=False)
        self.assertEqual(done.returncode, 0, done.stderr.decode())
        size = width * HEIGHT * (8 if rgba else 3) // 2
        self.assertEqual(len(done.stdout) % size, 0)
        return [done.stdout[start:start + size] for start in range(0, len(done.stdout), size)]

    def assert_frames(self, actual: list[bytes], wanted: list[bytes]) -> None:
        self.assertEqual(len(actual), len(wanted))
        self.assertEqual([number for number, frame in enumerate(actual) if frame != wanted[number]], [])

    def assert_refused(self, message: str, *arguments: str) -> None:
        done = self.pixelmill(*arguments)
        self.assertEqual(done.returncode, 2, done.stderr)
        self.assertIn(message, done.stderr)
