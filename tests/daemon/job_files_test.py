"""A result comes from one version of each file that its job reads."""

import contextlib
import fcntl
import os
import re
import shutil
import subprocess
from pathlib import Path
from typing import Callable
from unittest import mock

from case import decode, stream
from job_case import BLUE, LOGO_FILTER, RED, JobCase
from serving import PATIENCE, PROGRAM, running, wait_for

THREE_SEGMENTS = ("-r", "2", "-g", "20", "-sc_threshold", "0")


class JobFiles(JobCase):
    def setUp(self) -> None:
        super().setUp()
        self.clip("long.mp4", 48, *THREE_SEGMENTS)
        self.parts = self.folder / ".out.mp4.parts"

    def start(self, *arguments: str) -> subprocess.Popen[bytes]:
        return self.enterContext(running([PROGRAM, "run", *arguments], cwd=self.folder, stderr=subprocess.PIPE))

    def run_segments_with(self, change: Callable[[], object], *arguments: str) -> subprocess.Popen[bytes]:
        """Makes the change when one segment is done. A pipe in place of the next one holds the run until then."""
        self.report_of(*arguments, "--shard", "0/3")
        gate = next(self.parts.glob("*/*.segment")).with_name("000000020-20.segment")
        os.mkfifo(gate)
        run = self.start(*arguments)

        def open_gate() -> int | None:
            with contextlib.suppress(OSError):
                return os.open(gate, os.O_WRONLY | os.O_NONBLOCK)
            return None
        writer = wait_for(open_gate, "the run to look at its segments")
        change()
        gate.unlink()
        os.close(writer)
        return run

    def run_one_pass_with(self, change: Callable[[], object], source: str) -> subprocess.Popen[bytes]:
        """Makes the change when the input is open. The lock beside the output holds the run until then."""
        self.parts.mkdir()
        with open(self.parts / "lock", "wb") as lock:
            fcntl.lockf(lock, fcntl.LOCK_EX)
            run = self.start(source, "-o", "out.mp4")
            waiter = re.compile(f"-> .*:{os.fstat(lock.fileno()).st_ino} ")
            wait_for(lambda: waiter.search(Path("/proc/locks").read_text()), "the run to wait for the lock")
            change()
        return run

    def assert_refused(self, run: subprocess.Popen[bytes], name: str) -> None:
        errors = run.communicate(timeout=PATIENCE)[1].decode()
        self.assertEqual(run.returncode, 1, errors)
        self.assertIn(f"{name} was changed, replaced or removed", errors)
        self.assertFalse((self.folder / "out.mp4").exists())

    def test_an_input_that_is_replaced_between_segments_gives_no_output(self) -> None:
        source, first = self.folder / "long.mp4", self.folder / "first.mp4"
        shutil.copy2(source, first)
        ways: list[Callable[[Path, Path], object]] = [shutil.copyfile, os.rename]
        for replace in ways:
            with self.subTest(replace.__name__):
                other = self.clip("other.mp4", 48, *THREE_SEGMENTS, "-vf", "negate", "-y")
                run = self.run_segments_with(lambda: replace(other, source), "long.mp4", "-o", "out.mp4")
                self.assert_refused(run, "long.mp4")
                shutil.copy2(first, source)
        # No segment of the other file has been kept under the first one's fingerprint.
        self.assertEqual(self.report_of("long.mp4", "-o", "out.mp4")["frames_reused"], 20)

    def test_a_picture_that_changes_between_segments_gives_no_output(self) -> None:
        run = self.run_segments_with(lambda: self.paint_pixel("logo.ppm", BLUE),
                                     "long.mp4", "-o", "out.mp4", "-f", LOGO_FILTER)
        self.assert_refused(run, "logo.ppm")

    def test_an_input_that_is_overwritten_during_one_pass_gives_no_output(self) -> None:
        source, other = self.clip("short.ts"), self.clip("other.ts", 10, "-vf", "negate")
        self.assert_refused(self.run_one_pass_with(lambda: shutil.copyfile(other, source), "short.ts"), "short.ts")

    def test_an_input_may_grow_and_be_moved_during_one_pass(self) -> None:
        whole = self.clip("whole.ts", 100).read_bytes()
        cut = len(whole) // 2 // 188 * 188
        source = self.folder / "growing.ts"
        source.write_bytes(whole[:cut])

        def grow() -> None:
            with open(source, "ab") as file:
                file.write(whole[cut:])
        changes: list[Callable[[], None]] = [grow, source.unlink]
        for change in changes:
            with self.subTest(change.__name__):
                self.assertEqual(self.run_one_pass_with(change, source.name).wait(PATIENCE), 0)
                self.assertGreater(self.frames_in("out.mp4"), 30)
                (self.folder / "out.mp4").unlink()

    def test_segments_and_finished_outputs_depend_on_an_undeclared_picture(self) -> None:
        self.clip("in/a.mp4")
        self.report_of("in", "-o", "out", "-f", LOGO_FILTER)
        self.report_of("long.mp4", "-o", "out.mp4", "-f", LOGO_FILTER, "--shard", "0/3")
        self.paint_pixel("logo.ppm", BLUE)
        self.assertEqual(self.report_of("in", "-o", "out", "-f", LOGO_FILTER, "--overwrite")["files"]["filtered"], 1)
        self.report_of("long.mp4", "-o", "out.mp4", "-f", LOGO_FILTER)
        self.assert_colour(decode(self.folder / "out.mp4"), BLUE)

    def test_a_stream_follows_an_undeclared_picture(self) -> None:
        self.serve(stream("a", filters=[LOGO_FILTER], outputs='{ listen = "a.sock", pixels = "RGBA" }'))
        reader = self.reader("a")
        self.assert_colour(reader.live().rgb(), RED)
        # The daemon reads each chain again just after its start, so only a second change shows that it watches.
        for colour in BLUE, RED:
            self.paint_pixel("logo.ppm", colour)
            reader.until(lambda frame: abs(frame.rgb()[2] - colour[2]) < 8)

    def test_shards_share_only_segments_that_show_the_same_text(self) -> None:
        for text, zone, source, reused in (("%F", "JST-9", "long.mp4", 0), ("%F", "UTC0", "./long.mp4", 20),
                                           ("%T", "JST-9", "long.mp4", 20), ("{name}", "UTC", "./long.mp4", 0)):
            with self.subTest(text=text, zone=zone):
                arguments = "-o", "out.mp4", "--overwrite", "-f", f"text text={text}"
                with mock.patch.dict(os.environ, TZ="UTC"):
                    self.report_of("long.mp4", *arguments, "--shard", "0/3")
                with mock.patch.dict(os.environ, TZ=zone):
                    self.assertEqual(self.report_of(source, *arguments)["frames_reused"], reused)
