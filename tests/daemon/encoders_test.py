"""Encoders' options, and hardware encoders as far as they go without the hardware."""

import json
import subprocess

from cameras import FFMPEG
from case import PATTERN, Case, decode, probe, stream
from serving import PATIENCE, PROGRAM, stand_in, wait_for


class Quantiser(Case):
    def size(self, codec: str, option: str) -> int:
        result = self.pixelmill("run", "in.mkv", "-o", "out.mkv", "--overwrite", "--codec", codec, "-x", option)
        self.assertEqual(result.returncode, 0, result.stderr)
        return (self.folder / "out.mkv").stat().st_size

    def test_each_encoder_obeys_q(self) -> None:
        self.clip("in.mkv", 3, "-c:v", "ffv1")
        for codec in ("libx264", "libx265", "libvpx", "libvpx-vp9", "libaom-av1", "mpeg4"):
            with self.subTest(codec):
                self.assertGreater(self.size(codec, "q=3"), 1.5 * self.size(codec, "q=31"))
        self.assertEqual(self.size("libx264", "q=3"), self.size("libx264", "qp=3"))


class WrongOptions(Case):
    def test_they_are_refused_up_front_although_the_device_is_absent(self) -> None:
        for codec, option, complaint in (("h264_vaapi", 'pix_fmt = "yuv444p"', "pixel format 'yuv444p'"),
                                         ("h264_nvenc", 'pix_fmt = "nonsense"', "pixel format 'nonsense'"),
                                         ("h264_nvenc", 'preset = "nonsense"', "cannot take preset=nonsense"),
                                         ("h264_vaapi", 'pix_fmt = "nv12"', ""),
                                         ("h264_qsv", 'b = "2M"', "")):
            with self.subTest(f"{codec} {option}"):
                output = f'{{ record = "%s.mp4", codec = "{codec}", options = {{ {option} }} }}'
                config = self.write("c.toml", stream("door", outputs=output))
                result = self.pixelmill("serve", "--config", config, "--check")
                self.assertEqual(result.returncode, 2 if complaint else 0, result.stderr)
                self.assertIn(complaint, result.stderr)

    def test_one_that_an_earlier_version_stored_stops_only_its_own_output(self) -> None:
        daemon = self.serve("")
        outputs = [{"record": "%s.mp4", "codec": "h264_vaapi", "options": {"pix_fmt": "nv12"}}, {"listen": "door.sock"}]
        daemon.must("PUT", "/api/streams/door", {"input": PATTERN, "outputs": outputs})
        daemon.stop()
        for file in (self.folder / "state").rglob("*.json"):
            file.write_text(file.read_text().replace("nv12", "yuv444p"))
        daemon.start()
        daemon.wait_until("door", lambda status: "yuv444p" in status["outputs"][0]["error"])
        self.reader("door").live()
        self.assertEqual(daemon.api("GET", "/healthz").status, 200)


class V4l2Encoder(Case):
    def setUp(self) -> None:
        super().setUp()
        if b"h264_v4l2m2m" not in subprocess.run([*FFMPEG, "-encoders"], capture_output=True, check=True).stdout:
            self.skipTest("this FFmpeg has no h264_v4l2m2m")
        (self.folder / "dev").mkdir()
        self.bit_rates = self.write("dev/video-encoder", "")
        self.environment = {**stand_in("v4l2_encoder"), "STAND_IN_DEVICES": str(self.folder / "dev")}

    def packets_and_frames(self, name: str) -> tuple[int, int]:
        command = ["ffprobe", "-v", "error", "-of", "json", "-count_frames", "-count_packets", "-show_streams", name]
        result = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, timeout=PATIENCE, check=True)
        self.assertEqual(result.stderr, "")
        video = json.loads(result.stdout)["streams"][0]
        return int(video["nb_read_packets"]), int(video["nb_read_frames"])

    def test_files_have_every_frame_and_a_bit_rate_for_their_size(self) -> None:
        source = self.clip("in.mkv", 30, "-c:v", "ffv1", "-pix_fmt", "yuv420p10le")
        for name in ("out.mp4", "out.mkv", "out.ts"):
            with self.subTest(name):
                subprocess.run([PROGRAM, "run", source, "-o", name, "--codec", "h264_v4l2m2m", "--quiet"],
                               cwd=self.folder, env=self.environment, timeout=PATIENCE, check=True)
                self.assertEqual(self.packets_and_frames(name), (30, 30))
                errors = [abs(a - b) for a, b in zip(decode(self.folder / name), decode(source), strict=True)]
                self.assertLess(sum(errors) / len(errors), 5)
        self.assertEqual(set(self.bit_rates.read_text().split()), {"500000"})

    def test_every_recording_plays_by_itself(self) -> None:
        outputs = ", ".join(f'{{ record = "%s.{kind}", codec = "h264_v4l2m2m", segment_seconds = 1 }}'
                            for kind in ("mp4", "mkv", "ts"))
        daemon = self.serve(stream("door", outputs=outputs), environment=self.environment)
        wait_for(lambda: all(len(list(self.folder.glob(f"*.{kind}"))) > 2 for kind in ("mp4", "mkv", "ts")))
        daemon.stop()
        for kind in ("mp4", "mkv", "ts"):
            for recording in sorted(self.folder.glob(f"*.{kind}"))[:2]:
                packets, frames = self.packets_and_frames(recording.name)
                self.assertEqual(packets, frames, recording.name)
                self.assertEqual(probe(recording)["streams"][0]["width"], 160)
