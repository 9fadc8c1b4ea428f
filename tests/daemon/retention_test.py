"""Recordings go on, and stay within their limits, whatever happens to their lists and their old files."""

import os
import shlex
import subprocess
import time
from pathlib import Path

from case import Case, stream
from faulty import CRASH, faulty_stream
from serving import PROGRAM, Daemon, wait_for

NAMESPACE = ["unshare", "--map-root-user", "--mount"]


def recording(pattern: str, limit: str = "") -> str:
    return f'{{ record = "{pattern}", segment_seconds = 1{limit and ", "}{limit} }}'


class Retention(Case):
    def files(self, folder: str = "rec") -> list[Path]:
        return sorted(self.folder.glob(f"{folder}/**/*.mkv"))

    def record(self, config: str, count: int, folder: str = "rec") -> list[Path]:
        """Runs a daemon until it has made so many files."""
        with Daemon(self.folder, config):
            wait_for(lambda: len(self.files(folder)) > count)
        return self.files(folder)

    def serve_after(self, mounts: str, config: str) -> Daemon:
        """Runs shell lines and then the daemon, in a mount namespace of their own."""
        if subprocess.run([*NAMESPACE, "true"], check=False).returncode != 0:
            self.skipTest("no mount namespace can be made")
        lines = f'set -e; cd {self.folder}; {mounts}; exec {PROGRAM} "$@"'
        script = self.write("serve.sh", f'#!/bin/sh\nexec {shlex.join([*NAMESPACE, "sh", "-c", lines])} sh "$@"\n')
        script.chmod(0o755)
        return self.enterContext(Daemon(self.folder, config, program=script))

    def test_a_full_state_disk_stops_neither_the_disabling_of_a_kernel_nor_a_recording(self) -> None:
        daemon = self.serve_after(
            "mkdir state; mount -t tmpfs -o size=16k none state; ! cat /dev/zero > state/old.mkv",
            "device = 'cpu'\n" + stream("door", outputs=recording("rec/%s.mkv", "keep_megabytes = 0.01")) +
            faulty_stream(self.folder, "guilty", CRASH))
        daemon.wait_state("guilty", "disabled")
        first = wait_for(self.files)[0]
        wait_for(lambda: not first.exists(), "the limit to hold without a stored list")
        self.assertEqual(daemon.stream("door")["error"], "")
        self.assertIn("No space left on device; the recording goes on", daemon.log())

        state = Path(f"/proc/{daemon.process.pid}/root{self.folder}/state")
        (state / "old.mkv").unlink()  # No worker may hold on to its space.
        wait_for(lambda: list(state.glob("recordings/*.list")), "the list to be stored")

    def test_a_file_that_cannot_be_deleted_or_is_dated_in_the_future_holds_up_no_other(self) -> None:
        stuck, future, *old = self.record(stream("door", outputs=recording("rec/%s.mkv")), 2)
        for file, hours in ((stuck, -3), (future, 10000), *((file, -2) for file in old)):
            os.utime(file, (time.time() + hours * 3600,) * 2)
        daemon = self.serve_after(f"mount --bind {stuck} {stuck}",
                                  stream("door", outputs=recording("rec/%s.mkv", "keep_hours = 1")))
        wait_for(lambda: len(set(self.files()) - {stuck, future, *old}) >= 3)
        self.assertEqual([file for file in (stuck, future, *old) if file.exists()], [stuck])
        self.assertEqual(daemon.log().count("cannot remove old recordings"), 1)

    def test_files_of_an_earlier_pattern_go_by_their_own_limits_and_their_dated_folders_with_them(self) -> None:
        self.record(stream("door", outputs=", ".join([
            recording("hours/%s/at/%S.mkv", "keep_hours = 1"), recording("size/%s.mkv", "keep_megabytes = 0.15"),
            recording("long/%s.mkv", "keep_hours = 720"), recording("archive/%s.mkv")])), 1, "hours")
        for file in self.folder.glob("**/*.mkv"):
            os.utime(file, (time.time() - 7200,) * 2)
        kept = self.files("long") + self.files("archive")
        self.assertGreaterEqual(min(len(self.files(name)) for name in ("size", "long", "archive")), 1)

        self.serve(stream("door", outputs=recording("rec/%s.mkv", "keep_hours = 0.5")))
        wait_for(lambda: not self.files("size") and not list((self.folder / "hours").iterdir()))
        self.assertEqual(self.files("long") + self.files("archive"), kept)

    def test_a_list_that_version_1_wrote_is_continued(self) -> None:
        for folder in ("rec", "state/recordings"):
            (self.folder / folder).mkdir(parents=True)
        ours, foreign = self.write("rec/1.mkv", "old"), self.write("rec/2.mkv", "old")
        for file in (ours, foreign):
            os.utime(file, (0, 0))
        # Its last entry was cut short by a full disk, and happens to name a file.
        self.write("state/recordings/door-7de6e6bba1dc13f2.list", f"{ours}\0{foreign}")
        self.serve(stream("door", outputs=recording("rec/%s.mkv", "keep_hours = 1")))
        wait_for(lambda: not ours.exists() and len(self.files()) > 3)
        self.assertTrue(foreign.exists())
