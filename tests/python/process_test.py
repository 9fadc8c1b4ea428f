"""The package as a guest in a Python process: signals, threads, forks, output and memory."""

import importlib.util
import os
import re
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pixelmill
from array_case import ArrayCase
from serving import PATIENCE, running, wait_for

FORK = """
import os, sys, numpy, pixelmill

def in_child(work):
    if (child := os.fork()) == 0:
        try:
            print(work())
        except pixelmill.Error as error:
            print("spawn" in str(error))
        sys.exit()
    assert os.waitpid(child, 0)[1] == 0

in_child(lambda: len(list(pixelmill.open("in.mp4"))))
video, chain, out = pixelmill.open("in.mp4"), pixelmill.Chain("invert"), pixelmill.Writer("out.mp4")
out.write(frame := next(video))
for work in (lambda: next(video), lambda: chain(frame), lambda: out.write(frame), lambda: pixelmill.open("in.mp4")):
    in_child(work)
out.close()
print(len(list(video)), len(pixelmill.open("out.mp4")))
"""

LEFT_OPEN = """
import threading, pixelmill

def read_for_ever():
    try:
        for frame in pixelmill.open("test:size=50x36,duration=inf"):
            started.set()
    except pixelmill.UsageError:  # It is closed at exit.
        pass

started = threading.Event()
threading.Thread(target=read_for_ever, daemon=True).start()
started.wait()
video = pixelmill.open("in.mp4")
out = pixelmill.Writer("out.mp4", "scale width=49 height=35")
out.write(next(video))
"""


def resident_mib() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") / 2**20


class Process(ArrayCase):
    def test_ctrl_c_ends_a_wait_for_an_input(self) -> None:
        os.mkfifo(pipe := self.folder / "pipe")
        clip = self.video("in.nut", 8, "-c:v", "libx264").read_bytes()
        code = f"import pixelmill\nfor frame in pixelmill.open('{pipe}'): print(frame.index, flush=True)"
        for stage, sent in (("opening", b""), ("reading", clip[:-100])):
            with (self.subTest(stage),
                  running([sys.executable, "-c", code], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process,
                  open(pipe, "wb", buffering=0) as camera):
                camera.write(sent)
                while sent and process.stdout and int(process.stdout.readline()) < 140:
                    pass
                process.send_signal(signal.SIGINT)
                self.assertIn(b"KeyboardInterrupt", process.communicate(timeout=PATIENCE)[1])

    def test_other_threads_run_while_it_waits(self) -> None:
        os.mkfifo(pipe := self.folder / "pipe")
        clip, counts = self.video("in.nut", 0.5).read_bytes(), list[int]()
        reader = threading.Thread(target=lambda: counts.append(sum(1 for _ in pixelmill.open(pipe))), daemon=True)
        reader.start()
        pipe.write_bytes(clip)
        reader.join(PATIENCE)
        self.assertEqual(counts, [10])

    def test_a_fork_works_or_says_why_not(self) -> None:
        self.video("in.mp4", 2)
        done = self.python(FORK)
        self.assertEqual((done.stdout.split(), done.stderr), (["40", "True", "True", "True", "True", "39", "1"], ""))

    def test_it_exits_silently_with_everything_left_open(self) -> None:
        self.video("in.mp4", 2)
        done = self.python(LEFT_OPEN)
        self.assertEqual((done.returncode, done.stdout, done.stderr), (0, "", ""))
        self.assertEqual(len(pixelmill.open(self.folder / "out.mp4")), 1)

    def test_messages_go_to_logging(self) -> None:
        path = self.video("in.mov", 0.05, "-c:v", "png", "-pix_fmt", "rgba")
        with self.assertLogs("pixelmill", "WARNING") as log:
            list(pixelmill.open(path))
        self.assertEqual(len(re.findall("leaving out the alpha", "".join(log.output))), 1)

    def test_it_lives_beside_opencv(self) -> None:
        if not importlib.util.find_spec("cv2"):
            self.skipTest("OpenCV is not installed")
        self.video("in.mp4", 0.5)
        for modules in ("cv2, pixelmill", "pixelmill, cv2"):
            done = self.python(f"import {modules}\ntheirs = cv2.VideoCapture('in.mp4')\n"
                               "print(sum(cv2.PSNR(theirs.read()[1], frame.array) > 15\n"
                               "          for frame in pixelmill.open('in.mp4', pixels='bgr')))")
            self.assertEqual((done.stdout, done.stderr), ("10\n", ""))

    def test_dropped_readers_leave_nothing_behind(self) -> None:
        path = self.video("in.mp4", 2)

        def usage_after(files: int) -> tuple[int, int]:
            for _ in range(files):
                for frame in pixelmill.open(path):
                    if frame.index == 3:
                        break
            return len(os.listdir("/proc/self/task")), len(os.listdir("/proc/self/fd"))

        before, memory = usage_after(20), resident_mib()
        usage_after(60)
        wait_for(lambda: all(now <= then for now, then in zip(usage_after(0), before)), "the threads to end")
        self.assertLess(resident_mib() - memory, 8)
