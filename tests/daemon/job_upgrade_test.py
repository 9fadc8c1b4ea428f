"""Work that release 0.1.0 has finished is not done again. That release wrote each name and file used here."""

import os
import re
import shutil
import subprocess
from pathlib import Path
from unittest import mock

from case import decode
from job_case import BLUE, LOGO_FILTER, JobCase, folder_table

STORED = Path(__file__).parent / "stored_by_0.1.0"
INPUT_TIME = (1580702706, 1580702706)


class Upgrade(JobCase):
    def setUp(self) -> None:
        super().setUp()
        self.enterContext(mock.patch.dict(os.environ, TZ="UTC"))
        self.paint_pixel("in/a.ppm", tuple(b"abc"))
        os.utime(self.folder / "in/a.ppm", INPUT_TIME)

    def restore_output(self, pixel: bytes, receipt: str) -> None:
        (self.folder / "out/.pixelmill").mkdir(parents=True)
        self.paint_pixel("out/a.ppm", tuple(pixel))
        self.write(f"out/.pixelmill/{receipt}", "")

    def restore_segments(self, name: str) -> None:
        """The first and the last of three."""
        version = subprocess.run(["ffmpeg", "-version"], capture_output=True, text=True, check=True).stdout
        if not re.search(r"libavcodec +59\.", version):
            self.skipTest("segments are resumed only with the FFmpeg that wrote them, here Debian 12's")
        os.utime(shutil.copy(STORED / "long.mp4", self.folder), INPUT_TIME)
        shutil.copytree(STORED / name, self.folder / ".out.mp4.parts")

    def test_a_receipt_counts_until_the_picture_of_its_kernel_changes(self) -> None:
        self.restore_output(b"~00", "9f2c41c8354aa0b8")
        arguments = ["in", "-o", "out", "-f", LOGO_FILTER, "--fps", "5", "-x", "compression_level=1", "--duration", "3"]
        self.assertEqual(self.report_of(*arguments)["files"]["skipped"], 1)
        self.paint_pixel("logo.ppm", BLUE)
        self.assertIn("made with other settings", self.pixelmill("run", *arguments).stderr)

    def test_a_receipt_for_a_burnt_in_date_counts(self) -> None:
        self.restore_output(b"abc", "0372d14303038ca4")
        self.assertEqual(self.report_of("in", "-o", "out", "-f", "text text=%F")["files"]["skipped"], 1)

    def test_a_receipt_with_a_start_counts_unless_the_filters_now_get_more(self) -> None:
        self.restore_output(bytes([158, 157, 156]), "06461073d1a2218f")
        arguments = ["in", "-o", "out", "--start", "0.0001", "-f"]
        self.assertEqual(self.report_of(*arguments, "invert")["files"]["skipped"], 1)
        shutil.rmtree(self.folder / "out")
        self.restore_output(bytes(3), "528e33e897f74025")
        self.assertIn("made with other settings", self.pixelmill("run", *arguments, "motion").stderr)

    def test_a_folders_mark_counts_although_the_output_is_gone(self) -> None:
        (self.folder / "state/folders/inbox").mkdir(parents=True)
        self.write("state/folders/inbox/61e49090b53ac15d", '{\n  "version": 1\n}\n')
        self.wait_folder(self.serve(folder_table(more='filters = ["invert"]')), done=1)
        self.assertFalse((self.folder / "out").exists())

    def test_a_folders_receipt_counts_although_the_mark_is_gone(self) -> None:
        self.restore_output(bytes([158, 157, 156]), "2c3f2ef225877896")
        before = (self.folder / "out/a.ppm").stat()
        self.wait_folder(self.serve(folder_table(more='filters = ["invert"]')), done=1)
        self.assertEqual((self.folder / "out/a.ppm").stat().st_ctime_ns, before.st_ctime_ns)

    def test_segments_are_resumed_and_play_as_one_file(self) -> None:
        for name, chain in ("plain", "invert"), ("logo", LOGO_FILTER):
            with self.subTest(name):
                self.restore_segments(name)
                report = self.report_of("long.mp4", "-o", "out.mp4", "-f", chain, "--overwrite")
                self.assertEqual((report["frames_reused"], report["frames"]), (28, 48))
                self.assertEqual(self.frames_in("out.mp4"), 48)
                # The seven colour bars never change, so they must look the same in old and new segments.
                pixels = decode(self.folder / "out.mp4", 48)
                for frame in 19, 20, 39, 40:
                    for x in range(11, 160, 23):
                        place = 3 * (60 * 160 + x)
                        self.assert_colour(pixels[frame * 3 * 160 * 120 + place:][:3], list(pixels[place:][:3]), 4)

    def test_segments_with_an_earlier_picture_are_not_resumed(self) -> None:
        self.restore_segments("logo")
        self.paint_pixel("logo.ppm", BLUE)
        self.assertEqual(self.report_of("long.mp4", "-o", "out.mp4", "-f", LOGO_FILTER)["frames_reused"], 0)
        self.assert_colour(decode(self.folder / "out.mp4"), BLUE)
