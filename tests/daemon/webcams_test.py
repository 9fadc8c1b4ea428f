"""V4L2 cameras and virtual webcams: libav's real demuxer and muxer, over a stand-in for the driver."""

import os
import signal
import subprocess
import time
from pathlib import Path

from cameras import FFMPEG, pattern
from case import Case, decode, paint, probe, stream
from serving import PATIENCE, PROGRAM, running, stand_in, wait_for

SRGB, REC709, JPEG = 8, 3, 7  # V4L2's colorspaces. Webcams state the first, whose matrix is BT.601.
RED = (204, 0, 0)
RED_601, RED_709, RED_601_FULL = (68, 98, 218), (53, 108, 218), (61, 94, 230)
WIDE = (1280, 16)  # Untagged video of this width is otherwise taken for BT.709.
SLOW = """Pixel slow(Pixel p) {
    Pixel changed = p;
    for (int i = 0; i < 2000; ++i)
        changed.r = changed.r * 0.5f + p.r * 0.5f;
    return changed;
}
"""


def cpu_seconds(process: subprocess.Popen[bytes]) -> float:
    """Of the main thread, which opens the input."""
    fields = Path(f"/proc/{process.pid}/task/{process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


class Webcams(Case):
    def setUp(self) -> None:
        super().setUp()
        self.environment = {**stand_in("v4l2"), "V4L2_STAND_IN": str(self.folder)}

    def plug_in(self, name: str, fourcc: str = "YUYV", size: tuple[int, int] = (160, 120),
                yuv: tuple[int, int, int] = RED_601, colorspace: int = SRGB, rate: int = 20) -> None:
        (y, u, v), (width, height) = yuv, size
        frame = bytes([y, u, y, v]) * (width * height // 2)
        if fourcc == "MJPG":
            frame = subprocess.run([*FFMPEG, "-f", "lavfi", "-i", f"color=0xCC0000:{width}x{height}", "-frames:v", "1",
                                    "-f", "mjpeg", "-"], capture_output=True, check=True).stdout
        (self.folder / f"{name}.frame").write_bytes(frame)
        self.write("new", f"capture {fourcc} {width} {height} {rate} {colorspace}").rename(self.folder / name)

    def start(self, *arguments: str) -> subprocess.Popen[bytes]:
        return self.enterContext(running([PROGRAM, "-q", "run", *arguments], cwd=self.folder, env=self.environment))

    def test_a_reader_outlasts_a_camera_that_is_unplugged(self) -> None:
        # The camera is faster than the chain, so frames are always waiting when it goes.
        self.plug_in("video0", rate=500)
        self.write("slow.cl", SLOW)
        daemon = self.serve(stream("door", "/dev/video0", ["./slow.cl"]), environment=self.environment)
        reader = self.reader("door")
        for fourcc in ("YUYV", "MJPG", "YUYV"):
            self.assert_colour(reader.live().rgb(), RED)
            (self.folder / "video0").unlink()
            reader.until(lambda frame: frame.placeholder)
            self.assertRegex(daemon.stream("door")["error"], "/dev/video0.*No such")
            self.plug_in("video0", fourcc, rate=500)
        self.assert_colour(reader.live().rgb(), RED)

    def test_a_stalled_camera_times_out_and_can_be_restarted(self) -> None:
        self.plug_in("video0")
        self.plug_in("video1")
        daemon = self.serve(stream("door", "/dev/video0", more="timeout_seconds = 1") +
                            stream("yard", "/dev/video1", more="timeout_seconds = 3600"), environment=self.environment)
        for name in ("door", "yard"):
            daemon.wait_state(name, "live")
        stalls = [self.write(f"{name}.stalled", "") for name in ("video0", "video1")]
        daemon.wait_until("door", lambda status: "stopped sending" in status["error"])
        for name in ("door", "yard"):  # One waits for its first frame, and the other for its next.
            self.assertEqual(daemon.ctl("restart", name).returncode, 0)
        for stall in stalls:
            stall.unlink()
        for name in ("door", "yard"):
            self.assert_colour(self.reader(name).live().rgb(), RED)

    def test_run_waits_idly_for_a_stalled_camera_until_it_is_interrupted(self) -> None:
        self.plug_in("video0")
        self.write("video0.stalled", "")
        process = self.start("/dev/video0", "-o", "null")
        wait_for(lambda: "memfd:v4l2" in Path(f"/proc/{process.pid}/maps").read_text())
        before = cpu_seconds(process)
        time.sleep(1)
        self.assertLess(cpu_seconds(process) - before, 0.1)
        process.send_signal(signal.SIGINT)
        self.assertEqual(process.wait(PATIENCE), 130)

    def test_a_camera_is_bt601_at_any_size_unless_its_driver_says_otherwise(self) -> None:
        cameras = {"video0": (RED_601, SRGB), "video1": (RED_601, 0), "video2": (RED_709, REC709),
                   "video3": (RED_601_FULL, JPEG)}
        for name, (yuv, colorspace) in cameras.items():
            self.plug_in(name, size=WIDE, yuv=yuv, colorspace=colorspace)
        self.serve("".join(stream(name, f"/dev/{name}") for name in cameras), environment=self.environment)
        for name in cameras:
            with self.subTest(name):
                self.assert_colour(self.reader(name).live().rgb(), RED, 2)

    def test_run_records_a_camera_with_its_colours(self) -> None:
        self.plug_in("video0", size=WIDE)
        self.assertEqual(self.start("/dev/video0", "--duration", "0.5", "-o", "out.mp4").wait(PATIENCE), 0)
        self.assertEqual(probe(self.folder / "out.mp4")["streams"][0]["color_space"], "smpte170m")
        self.assert_colour(decode(self.folder / "out.mp4"), RED)

    def test_a_virtual_webcam_is_bt601_at_any_size(self) -> None:
        self.write("paint.cl", paint())
        self.write("video10", "output")
        source = self.folder / "with_audio.mkv"
        subprocess.run([*pattern("1280x16", "aac"), "-t", "0.5", "-colorspace", "bt709", source], check=True)
        self.serve(stream("door", source.name, ["./paint.cl level=0.8"], '{ device = "/dev/video10" }', "loop = true"),
                   environment=self.environment)
        area, written = WIDE[0] * WIDE[1], self.folder / "video10.written"
        wait_for(lambda: written.exists() and written.stat().st_size >= area * 3 // 2)
        frame = written.read_bytes()
        self.assert_colour([frame[0], frame[area], frame[area * 5 // 4]], RED_601, 1)

    def test_run_writes_to_a_virtual_webcam(self) -> None:
        self.write("paint.cl", paint())
        self.write("video10", "output")
        source = self.folder / "with_audio.mkv"
        subprocess.run([*pattern("1280x16", "aac"), "-frames:v", "5", "-colorspace", "bt709", source], check=True)
        self.assertEqual(self.start(source.name, "-f", "./paint.cl level=0.8", "-o", "/dev/video10").wait(PATIENCE), 0)
        area, frames = WIDE[0] * WIDE[1], (self.folder / "video10.written").read_bytes()
        self.assertEqual(len(frames), 5 * area * 3 // 2)
        self.assert_colour([frames[0], frames[area], frames[area * 5 // 4]], RED_601, 1)

    def test_a_virtual_webcam_that_fails_leaks_no_descriptor(self) -> None:
        self.write("video10", "output")
        busy = self.write("video10.busy", "")
        daemon = self.serve(stream("door", outputs='{ device = "/dev/video10" }'), environment=self.environment)
        daemon.wait_until("door", lambda status: "busy" in status["error"])
        busy.unlink()
        daemon.wait_until("door", lambda status: status["outputs"][0]["working"])
        opened = [path.resolve().name for path in Path(f"/proc/{daemon.process.pid}/fd").iterdir()]
        self.assertEqual(opened.count("video10.written"), 1)
