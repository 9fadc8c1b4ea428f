"""Outputs with codec = "copy": the camera's own packets, until a filter may change the picture."""

import subprocess
import threading
from pathlib import Path
from typing import Any

from cameras import FFMPEG, H264
from case import Case, decode, probe, stream
from eventing import MASK_BOTTOM, SEES_LAMP, EventStream, LampCase, shown_in
from serving import PATIENCE, Daemon, connect, wait_for

RTSP = ["-rtsp_transport", "tcp", "-probesize", "32"]


def frame_hashes(source: Path) -> list[str]:
    command = [*FFMPEG, "-i", str(source), "-an", "-fps_mode", "passthrough", "-f", "framemd5", "-"]
    lines = subprocess.run(command, capture_output=True, check=True, text=True, timeout=PATIENCE).stdout.splitlines()
    return [line.split()[-1] for line in lines if not line.startswith("#")]


def copying(status: Any) -> list[bool]:
    return [output["copying"] for output in status["outputs"]]


class Files(Case):
    def test_every_container_gets_the_very_frames_and_the_audio(self) -> None:
        tone = ["-f", "lavfi", "-i", "sine=duration=1.5"]
        reordered = ["-c:v", "libx264", "-g", "10", "-bf", "2"]
        sources = {"h264.mp4": reordered, "h264.ts": reordered,
                   "hevc.mkv": ["-c:v", "libx265", "-preset", "ultrafast", "-x265-params", "log-level=none"]}
        config, outputs = "", {}
        for name, encoder in sources.items():
            subprocess.run([*FFMPEG, "-f", "lavfi", "-i", "testsrc2=size=160x120:rate=20:duration=1.5", *tone,
                            *encoder, "-c:a", "aac", self.folder / name], check=True)
            outputs[name] = ["mp4", "mkv", "ts", "nut"] + ["flv"] * name.startswith("h264")
            config += stream(name.replace(".", "_"), name, outputs=", ".join(
                f'{{ record = "from_{name}/%H%M%S.{ending}", codec = "copy" }}' for ending in outputs[name]))
        daemon = self.serve(config)
        for name in sources:
            self.assertTrue(all(copying(daemon.wait_state(name.replace(".", "_"), "finished"))), daemon.log())
        self.assertEqual(daemon.stop(), 0)

        for name, endings in outputs.items():
            wanted = frame_hashes(self.folder / name)
            for ending in endings:
                with self.subTest(source=name, container=ending):
                    [recording] = self.folder.glob(f"from_{name}/*.{ending}")
                    self.assertEqual(frame_hashes(recording), wanted)
                    video, audio = probe(recording)["streams"]
                    self.assertEqual((video["codec_name"], audio["codec_name"]), (name[:4], "aac"))
                    self.assertAlmostEqual(float(video["start_time"]), float(audio["start_time"]), delta=0.15)

    def test_what_cannot_be_copied_is_encoded(self) -> None:
        self.clip("camera.mp4", 100)
        daemon = self.serve(stream("pattern", outputs='{ record = "pattern/%H%M%S.mp4", codec = "copy" }')
                            + stream("file", "camera.mp4", outputs='{ record = "file/%H%M%S.webm", codec = "copy" }',
                                     more="loop = true"))
        for name in ("pattern", "file"):
            daemon.wait_until(name, lambda status: copying(status) == [False] and status["outputs"][0]["working"])
        self.assertEqual(daemon.stop(), 0)
        self.assertEqual([probe(min(self.folder.glob(f"{name}/*")))["streams"][0]["codec_name"]
                          for name in ("pattern", "file")], ["h264", "vp8"])
        self.assertIn("webm cannot hold the input's codec", daemon.log())

    def test_refusals(self) -> None:
        self.write("lamp.cl", SEES_LAMP)
        self.write("paint.cl", "Pixel paint(Pixel p) { return p; }")
        output = '{ record = "%H%M%S.mp4", codec = "copy" }'
        for config, message in [(stream("door", filters=["./lamp.cl", MASK_BOTTOM], outputs=output), "mask can change"),
                                (stream("door", filters=["./paint.cl"], outputs=output), "paint.cl can change"),
                                (stream("yard") + stream("door", "stream:yard", outputs=output), "a stream: input")]:
            refusal = self.pixelmill("serve", "--config", self.write("wrong.toml", config))
            self.assertEqual(refusal.returncode, 2)
            self.assertRegex(refusal.stderr, rf"wrong.toml:\d+: streams.door.outputs\[0\].*{message}")

        daemon = self.serve(stream("door", filters=["invert"]))
        response = daemon.api("PATCH", "/api/streams/door", {"outputs": [{"record": "%H.mp4", "codec": "copy"}]})
        self.assertEqual(response.status, 400)
        self.assertIn("invert can change", response.json()["error"])


class Camera(LampCase):
    encoder = [*H264, "-pix_fmt", "yuv444p"]  # Which tells its packets from the daemon's encoder's.

    def save_socket(self, name: str) -> None:
        """Copies what NAME.sock sends to the file NAME, until the daemon closes it."""
        def save() -> None:
            with connection, open(self.folder / name, "wb", buffering=0) as file:
                while data := connection.recv(1 << 16):
                    file.write(data)
        connection = connect(self.folder / f"{name}.sock")
        threading.Thread(target=save).start()
        wait_for(lambda: (self.folder / name).exists() and (self.folder / name).stat().st_size)

    def pushed_pixels(self, daemon: Daemon) -> str:
        daemon.wait_until("door", lambda status: status["outputs"][2]["working"])
        try:
            return str(probe(self.server.url("pushed"), *RTSP)["streams"][0].get("pix_fmt"))
        except subprocess.CalledProcessError:  # It is connecting again.
            return ""

    def test_a_new_mask_switches_every_copy_to_encoding(self) -> None:
        daemon = self.serve(self.door(f"""
            {{ record = "events/%H%M%S.mp4", codec = "copy", when = "lit", before = 30, after = 0 }},
            {{ record = "always/%H%M%S.mp4", codec = "copy" }},
            {{ push = "{self.server.url("pushed")}", codec = "copy" }},
            {{ listen = "ts.sock", format = "mpegts", codec = "copy" }}"""))
        events = self.enterContext(EventStream(daemon.control))
        self.save_socket("ts")
        self.let_pass(daemon, 2.5)
        self.flash(events)
        self.let_pass(daemon, 1)  # The clip goes on a little after its event.
        self.assertEqual(copying(daemon.stream("door")), [True] * 4)
        wait_for(lambda: self.pushed_pixels(daemon) == "yuv444p")

        acknowledged = daemon.must("POST", "/api/streams/door/filters", {"filter": MASK_BOTTOM}).json()
        self.assertEqual(copying(acknowledged), [False] * 4)
        wait_for(lambda: len(list(self.folder.glob("always/*"))) == 2)
        self.flash(events)
        wait_for(lambda: self.pushed_pixels(daemon) == "yuv420p")
        pushed = decode(self.server.url("pushed"), before=RTSP)
        self.assertLess(pushed[3 * 90 * 160], 16)
        self.assertEqual(daemon.stop(), 0)

        copied, encoded = sorted(self.folder.glob("events/*"))
        self.assertEqual([probe(file)["streams"][0]["pix_fmt"] for file in (copied, encoded)], ["yuv444p", "yuv420p"])
        frames = shown_in(copied)
        self.assertGreaterEqual(next(frame.time for frame in frames if frame.lit) - frames[0].time, 1.5)
        self.assertEqual({frame.masked for frame in shown_in(encoded)}, {True})
        self.assertEqual([{frame.masked for frame in shown_in(file)} for file in sorted(self.folder.glob("always/*"))],
                         [{False}, {True}])
        masked = [frame.masked for frame in shown_in(self.folder / "ts")]
        self.assertEqual((masked, set(masked)), (sorted(masked), {False, True}))

        daemon.start()  # The mask is still there, beside the config's copies.
        self.assertEqual(copying(daemon.wait_state("door", "live")), [False] * 4)
        daemon.must("DELETE", "/api/streams/door/filters/1")
        daemon.wait_until("door", lambda status: all(copying(status)))
        wait_for(lambda: self.pushed_pixels(daemon) == "yuv444p")
