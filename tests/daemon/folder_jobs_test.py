"""Watched folders, with uploads that pause, files that are replaced, and kernels that hang."""

import contextlib
import os
import signal
import subprocess
import time
from pathlib import Path

from case import decode
from job_case import LOGO_FILTER, RED, JobCase, folder_table
from serving import Daemon, wait_for

# It passes the trial, whose pictures have other sizes, unless `hang_width` is 0.
HANGING_KERNEL = """\
__kernel void hang(__global const uchar4 *src, __global volatile uchar4 *dst, int width, int hang_width) {
    int at = get_global_id(1) * width + get_global_id(0);
    do dst[at] = src[at]; while (hang_width == 0 || width == hang_width);
}
"""
HANGS = 'filters = ["./hang.cl hang_width=160"]\n'


def process_state(pid: int) -> tuple[str, int]:
    """Its state letter and its parent. One that is gone counts as a zombie."""
    with contextlib.suppress(OSError):
        state, parent = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[:2]
        return state, int(parent)
    return "Z", 0


def child_of(parent: int, command: bytes) -> int | None:
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if process_state(int(process.name))[1] == parent and command in (process / "cmdline").read_bytes():
                return int(process.name)
    return None


def kill_and_close(pidfd: int) -> None:
    with contextlib.suppress(ProcessLookupError):
        signal.pidfd_send_signal(pidfd, signal.SIGKILL)
    os.close(pidfd)


class FolderJobs(JobCase):
    def setUp(self) -> None:
        super().setUp()
        self.write("hang.cl", HANGING_KERNEL)

    def serve_without_leases(self, **environment: str) -> Daemon:
        library = self.folder / "no_leases.so"
        subprocess.run(["cc", "-shared", "-fPIC", Path(__file__).with_name("no_leases.c"), "-o", library], check=True)
        sanitizer = os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"
        return self.serve(folder_table(),
                          environment={"LD_PRELOAD": str(library), "ASAN_OPTIONS": sanitizer, **environment})

    def test_a_kernel_that_hangs_fails_its_file_and_other_folders_go_on(self) -> None:
        self.clip("in/a.mp4")
        (self.folder / "second").mkdir()
        daemon = self.serve(folder_table(more=HANGS + "timeout_seconds = 1") + folder_table("next", "second", "done"))
        self.wait_folder(daemon, current="a.mp4")
        self.clip("second/b.mp4")
        self.assertRegex(self.wait_folder(daemon, failed=1)["error"], "a.mp4: .* timeout_seconds")
        self.wait_folder(daemon, "next", done=1)
        self.assertFalse((self.folder / "out/a.mp4").exists())

    def test_waiting_leaves_out_the_current_file_and_counts_arrivals(self) -> None:
        self.clip("in/a.mp4")
        daemon = self.serve(folder_table(more=HANGS))
        self.assertEqual(self.wait_folder(daemon, current="a.mp4")["waiting"], 0)
        self.paint_pixel("in/b.ppm", RED)
        self.paint_pixel("in/c.ppm", RED)
        self.wait_folder(daemon, current="a.mp4", waiting=2)

    def test_no_process_outlives_a_daemon_that_is_killed(self) -> None:
        self.clip("in/a.mp4")
        daemon = self.serve(folder_table(more='filters = ["./hang.cl hang_width=0"]'))
        job = wait_for(lambda: child_of(daemon.process.pid, b"--quiet"), "the job's process")
        trial = wait_for(lambda: child_of(job, b"trial"), "the trial's process")
        for child in job, trial:
            handle = os.pidfd_open(child)
            self.addCleanup(kill_and_close, handle)
            signal.pidfd_send_signal(handle, signal.SIGSTOP)  # So that it cannot end by itself.
        daemon.kill()
        wait_for(lambda: process_state(job)[0] == process_state(trial)[0] == "Z", "both to end")

    def test_uploads_that_pause_across_a_restart_end_as_whole_outputs(self) -> None:
        broken = self.clip("whole.mkv", 40, "-g", "5").read_bytes()
        # Cut between two frames, MPEG-TS looks complete.
        first, second = self.clip("first.ts", 20), self.clip("second.ts", 20, "-output_ts_offset", "1")
        (self.folder / "in/a.mkv").write_bytes(broken[:len(broken) // 2])
        (self.folder / "in/b.ts").write_bytes(first.read_bytes())
        daemon = self.serve(folder_table())
        self.wait_folder(daemon, failed=1, done=1)
        daemon.kill()
        daemon.start()
        self.assertIn("breaks off", self.wait_folder(daemon, failed=1, done=1)["error"])
        daemon.kill()
        (self.folder / "in/a.mkv").write_bytes(broken)
        (self.folder / "in/b.ts").write_bytes(first.read_bytes() + second.read_bytes())
        daemon.start()
        self.wait_folder(daemon, failed=0, done=2)
        self.assertEqual((self.frames_in("out/a.mkv"), self.frames_in("out/b.ts")), (40, 40))

    def test_another_clip_of_the_same_name_needs_overwrite(self) -> None:
        self.clip("in/a.mp4", 5)
        daemon = self.serve(folder_table())
        self.wait_folder(daemon, done=1)
        self.clip("other.mp4", 8).rename(self.folder / "in/a.mp4")
        self.assertIn("set overwrite = true", self.wait_folder(daemon, failed=1)["error"])
        self.assertEqual(self.frames_in("out/a.mp4"), 5)
        daemon.reload(folder_table(more="overwrite = true"))
        self.wait_folder(daemon, done=1)
        self.assertEqual(self.frames_in("out/a.mp4"), 8)

    def check_touch_and_open_file(self, daemon: Daemon) -> None:
        whole = self.clip("clip.mkv").read_bytes()
        with open(self.folder / "in/a.mkv", "wb", buffering=0) as upload:
            upload.write(whole[:len(whole) // 2])
            self.wait_folder(daemon, waiting=1)
            time.sleep(1.5)
            self.wait_folder(daemon, waiting=1, failed=0)
            upload.write(whole[len(whole) // 2:])
        self.wait_folder(daemon, done=1)
        # With -c, touch does not open the file, so no close follows.
        subprocess.run(["touch", "-c", "-m", "-d", "@1000000000", self.folder / "in/a.mkv"], check=True)
        wait_for(lambda: (self.folder / "out/a.mkv").stat().st_mtime == 1e9, "a new output")
        self.wait_folder(daemon, done=1, waiting=0, failed=0)

    def test_setting_a_files_time_is_not_taken_for_a_writer(self) -> None:
        self.check_touch_and_open_file(self.serve(folder_table()))

    def test_writers_are_told_from_touch_in_the_files_of_other_users(self) -> None:
        self.check_touch_and_open_file(self.serve_without_leases())

    def test_a_file_on_an_smb_share_is_taken(self) -> None:
        self.clip("in/a.mp4")
        self.wait_folder(self.serve_without_leases(SMB="1"), done=1)

    def test_a_job_keeps_its_settings_paths_and_names_on_the_way_to_its_process(self) -> None:
        name = os.fsdecode(b"caf\xe9 --fps")
        self.clip(f"in/{name}.mp4")
        more = f'filters = ["{LOGO_FILTER}"]\next = "mkv"\ncodec = "ffv1"\nfps = 10\noptions = {{ pix_fmt = "bgr0" }}'
        self.wait_folder(self.serve(folder_table(more=more)), done=1)
        output = (self.folder / f"out/{name}.mkv").rename(self.folder / "result.mkv")
        self.assertEqual(self.frames_in(output.name), 5)
        self.assert_colour(decode(output), RED, 0)

    def test_a_batch_knows_what_a_folder_has_finished(self) -> None:
        self.clip("in/a.mp4")
        self.wait_folder(self.serve(folder_table(more='filters = ["invert"]')), done=1)
        self.assertEqual(self.report_of("in", "-o", "out", "-f", "invert")["files"]["skipped"], 1)
