"""What the tests of files, batches and watched folders share."""

import json
from typing import Any

from case import Case, probe
from serving import Daemon, wait_for

# It paints the left edge in the colour of a picture that no `//!` line declares.
LOGO_KERNEL = """\
__kernel void logo(__read_only image2d_t src, __write_only image2d_t dst, __read_only image2d_t logo) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(dst, at, at.x < 16 ? read_imagef(logo, (int2)(0, 0)) : read_imagef(src, at));
}
"""
LOGO_FILTER = "./logo.cl logo=logo.ppm"
RED, BLUE = (126, 48, 48), (48, 48, 126)


def folder_table(name: str = "inbox", watch: str = "in", output: str = "out", more: str = "") -> str:
    return f'[folders.{name}]\nwatch = "{watch}"\noutput = "{output}"\nsettle_seconds = 0.1\n{more}\n'


class JobCase(Case):
    def setUp(self) -> None:
        super().setUp()
        (self.folder / "in").mkdir()
        self.write("logo.cl", LOGO_KERNEL)
        self.paint_pixel("logo.ppm", RED)

    def paint_pixel(self, name: str, colour: tuple[int, ...]) -> None:
        (self.folder / name).write_bytes(b"P6\n1 1\n255\n" + bytes(colour))

    def report_of(self, *arguments: str) -> Any:
        """Of a `run` that must succeed."""
        result = self.pixelmill("run", *arguments, "--report", "report.json")
        self.assertEqual(result.returncode, 0, result.stderr)
        return json.loads((self.folder / "report.json").read_text())

    def frames_in(self, name: str) -> int:
        return int(probe(self.folder / name, "-count_frames")["streams"][0]["nb_read_frames"])

    def wait_folder(self, daemon: Daemon, name: str = "inbox", **wanted: object) -> Any:
        wanted["name"] = name

        def reached() -> Any:
            folders = daemon.must("GET", "/api/status").json()["folders"]
            return next((status for status in folders if wanted.items() <= status.items()), None)
        try:
            return wait_for(reached)
        except TimeoutError:
            raise TimeoutError(f"{wanted}: {daemon.must('GET', '/api/status').body!r}\n{daemon.log()}") from None
