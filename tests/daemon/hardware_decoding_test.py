"""Live inputs in NVDEC, whose decoder stays when an input opens again."""

import subprocess
import tempfile
import unittest
from pathlib import Path

from cameras import FFMPEG, MediaServer, pattern
from serving import Daemon, Reader, wait_for

CLIP = ["-f", "lavfi", "-i", "testsrc2=size=320x240:rate=25:duration=1", "-pix_fmt", "yuv420p", "-g", "10"]


def stream_table(name: str, location: str | Path, decoder: str) -> str:
    return (f"[streams.{name}]\ninput = '{location}'\ndecoder = '{decoder}'\nloop = true\n"
            f"outputs = [{{ listen = '{name}.sock', pixels = 'YU12' }}]\n")


class HardwareDecodingTest(unittest.TestCase):
    def setUp(self) -> None:
        probe = [*FFMPEG, "-init_hw_device", "cuda", *CLIP, "-f", "null", "-"]
        if subprocess.run(probe, capture_output=True, check=False).returncode != 0:
            self.skipTest("this machine has no NVDEC")
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def serve(self, config: str) -> Daemon:
        return self.enterContext(Daemon(self.folder, config, ["--verbose"]))

    def test_a_looping_file_gives_the_frames_that_software_does(self) -> None:
        codecs = {"h264.mp4": "libx264", "h264.ts": "libx264", "hevc.mp4": "libx265", "vp9.webm": "libvpx-vp9"}
        config = ""
        for number, (file, codec) in enumerate(codecs.items()):
            subprocess.run([*FFMPEG, *CLIP, "-c:v", codec, self.folder / file], capture_output=True, check=True)
            config += "".join(stream_table(f"{kind}{number}", file, kind) for kind in ("software", "hardware"))
        daemon = self.serve(config)

        def pictures(name: str) -> set[int]:
            daemon.wait_until(name, lambda status: status["frames_out"] > 25)
            with Reader(self.folder / f"{name}.sock") as reader:
                return {hash(frame.pixels) for frame in reader.take(60)}

        for number, file in enumerate(codecs):
            self.assertEqual(pictures(f"hardware{number}"), pictures(f"software{number}"), file)
        self.assertNotIn("software decoder", daemon.log())

    def test_a_camera_over_rtsp_stays_in_hardware_when_it_comes_back(self) -> None:
        server = self.enterContext(MediaServer(self.folder)).start()
        daemon = self.serve(stream_table("door", server.url(), "hardware"))
        for connections in (1, 2):
            camera = server.camera(pattern("320x240"))
            wait_for(lambda: daemon.log().count("door: receiving") == connections, "the camera")
            frames = daemon.stream("door")["frames_in"]
            daemon.wait_until("door", lambda status: status["frames_in"] > frames + 20)
            camera.terminate()
            daemon.wait_state("door", "down")
        self.assertNotIn("software decoder", daemon.log())
