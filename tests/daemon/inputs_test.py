"""Cameras come, go, freeze and change, and the readers stay."""

import base64
import json
import signal
import socket
import subprocess
import time

from cameras import H264, MediaServer, pattern, supported
from case import Case, QuietFiles, stream
from serving import free_port, running, wait_for

PASSWORD = "s3cr3t p@/?#%41&+'\"é"


class GuardedFiles(QuietFiles):
    """It takes a password with a colon, which MediaMTX does not."""

    def do_GET(self) -> None:
        if self.headers["Authorization"] == "Basic " + base64.b64encode(f"viewer:{PASSWORD}:".encode()).decode():
            return super().do_GET()
        self.send_response(401)
        self.send_header("WWW-Authenticate", 'Basic realm="camera"')
        self.end_headers()


class Inputs(Case):
    def test_a_reader_outlasts_a_camera_that_is_absent_dies_freezes_and_changes_size(self) -> None:
        server = self.enterContext(MediaServer(self.folder))
        daemon = self.serve(stream("door", server.url(), ["invert"], more="timeout_seconds = 1"))
        reader = self.reader("door")
        frames = reader.take(1)
        self.assertTrue(frames[0].placeholder)
        self.assertIn("Connection refused", daemon.stream("door")["error"])

        def comes_back(width: int) -> None:
            frames.extend(reader.until(lambda frame: not frame.placeholder))
            self.assertEqual(frames[-1].width, width)
            frames.extend(reader.take(5))

        server.start().camera()
        comes_back(160)
        server.kill()
        frames += reader.until(lambda frame: frame.placeholder)
        server.start().camera(pattern("96x64"))
        comes_back(96)
        server.process.send_signal(signal.SIGSTOP)
        frames += reader.until(lambda frame: frame.placeholder)
        self.assertIn("stopped sending", daemon.stream("door")["error"])
        server.process.send_signal(signal.SIGCONT)
        comes_back(96)

        self.assert_in_order(frames)
        for before, frame in zip(frames, frames[1:]):
            if before.placeholder and not frame.placeholder and frame.sequence == before.sequence + 1:
                self.assertTrue(frame.after_break)
        self.assertGreaterEqual(daemon.stream("door")["reconnects"], 3)

    def test_any_password_works_and_is_shown_nowhere(self) -> None:
        server = self.enterContext(MediaServer(self.folder, PASSWORD)).start()
        server.camera()
        self.write("password", PASSWORD + "\r\n")
        self.clip("clip.ts")
        daemon = self.serve(
            stream("http", f"http://127.0.0.1:{self.serve_folder(GuardedFiles)}/clip.ts",
                   more=f'username = "viewer"\npassword = {json.dumps(PASSWORD + ":")}\nloop = true') +
            stream("right", server.url(), more='username = "viewer"\npassword_file = "password"') +
            stream("wrong", server.url(), more='username = "viewer"\npassword = "s3cr3t-not"') +
            stream("inline", server.url().replace("//", "//viewer:s3cr3t-url@")), "--verbose")
        for name in ("right", "http"):
            self.assertEqual(self.reader(name).live().width, 160)
        for name in ("wrong", "inline"):
            daemon.wait_until(name, lambda status: "wrong user name or password" in status["error"])
        targets = ["/metrics", "/api/status", *(f"/api/streams/{name}{part}" for name in ("right", "wrong", "inline")
                                                for part in ("", "/config.toml"))]
        for target in targets:
            self.assertNotIn(b"s3cr3t", daemon.must("GET", target).body)
        self.assertNotIn("s3cr3t", daemon.log())

    def test_every_protocol_delivers_frames(self) -> None:
        server = self.enterContext(MediaServer(self.folder)).start()
        server.camera()
        self.enterContext(running([*pattern(), *H264, "-hls_time", "0.5", self.folder / "live.m3u8"]))
        mjpeg = f"http://127.0.0.1:{free_port()}/video"
        self.enterContext(running([*pattern(), "-f", "mpjpeg", "-listen", "1", mjpeg], stderr=subprocess.DEVNULL))
        wait_for((self.folder / "live.m3u8").exists)

        inputs = supported({"rtmp": f"rtmp://127.0.0.1:{server.rtmp}/camera",
                            "srt": f"srt://127.0.0.1:{server.srt}?streamid=read:camera",
                            "hls": f"http://127.0.0.1:{self.serve_folder()}/live.m3u8", "mjpeg": mjpeg})
        self.serve("".join(stream(name, url) for name, url in inputs.items()) +
                   stream("udp", server.url(), more='transport = "udp"'))
        for name in [*inputs, "udp"]:
            with self.subTest(name):
                reader = self.reader(name)
                self.assertEqual(reader.live().width, 160)
                self.assert_in_order(reader.take(3))

    def test_a_file_plays_at_its_own_pace_and_ends_or_repeats(self) -> None:
        self.clip("clip.mp4")
        daemon = self.serve(stream("once", "clip.mp4") + stream("again", "clip.mp4", more="loop = true"))
        reader = self.reader("again")
        reader.live()
        frames = reader.take(25)
        self.assert_in_order(frames)
        self.assertFalse(any(frame.placeholder for frame in frames))
        self.assertGreater(frames[-1].decoded_ns - frames[0].decoded_ns, 1e9)
        self.assertEqual(daemon.wait_state("once", "finished")["frames_in"], 10)
        wait_for(lambda: not (self.folder / "once.sock").exists())
        daemon.must("POST", "/api/streams/once/restart")
        daemon.wait_until("once", lambda status: status["frames_in"] == 20)

    def test_a_view_gets_the_filtered_frames_of_its_parent(self) -> None:
        daemon = self.serve(stream("main", filters=["adjust brightness=1 contrast=0 saturation=0"]) +
                            stream("a_view", "stream:main", ["invert"], more="fps = 5"))
        reader = self.reader("a_view")
        self.assertEqual(reader.live().rgb(), (0, 0, 0))
        first, *_, last = reader.take(4)
        self.assertGreater(last.time_ns - first.time_ns, 0.5e9)
        self.assertIn("a_view reads main", daemon.api("DELETE", "/api/streams/main").json()["error"])

    def test_sigterm_does_not_wait_for_a_camera_that_never_answers(self) -> None:
        silent = self.enterContext(socket.create_server(("127.0.0.1", 0)))
        daemon = self.serve(stream("door", f"rtsp://127.0.0.1:{silent.getsockname()[1]}/camera"))
        self.enterContext(silent.accept()[0])
        start = time.monotonic()
        self.assertEqual(daemon.stop(), 0)
        self.assertLess(time.monotonic() - start, 3)
        self.assertNotIn("abandoned", daemon.log())
