"""Network cameras that stop, change or start late, and those that give snapshots or no timestamps."""

import contextlib
import http.server
import itertools
import random
import signal
import subprocess
import threading
import time
from typing import Callable, Iterator

from cameras import FFMPEG, H264, MediaServer, pattern
from case import Case, probe, stream
from serving import wait_for

TS_PACKET, VIDEO_PID = 188, 0x100


class Reply(http.server.BaseHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        pass

    def begin(self, headers: dict[str, str]) -> None:
        self.send_response(200)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def repeat(self, content: Callable[[], bytes], rate: float) -> None:
        """Sends the content at this rate until the reader leaves."""
        due = time.monotonic()
        while True:
            self.wfile.write(content())
            due += 1 / rate
            time.sleep(max(0, due - time.monotonic()))


@contextlib.contextmanager
def http_camera(answer: Callable[[Reply], None]) -> Iterator[str]:
    """Yields the address of a server on loopback."""
    class Handler(Reply):
        def do_GET(self) -> None:
            with contextlib.suppress(ConnectionError):
                answer(self)

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def encoded(*arguments: str) -> bytes:
    """A quarter of a second of the usual pattern, with a tone where the format holds one."""
    inputs = ["-f", "lavfi", "-i", "testsrc2=size=160x120:rate=20", "-f", "lavfi", "-i", "sine=sample_rate=48000"]
    return subprocess.run([*FFMPEG, *inputs, "-t", "0.25", *arguments, "-"], capture_output=True, check=True).stdout


def without_video(transport_stream: bytes) -> bytes:
    packets = (transport_stream[start:start + TS_PACKET] for start in range(0, len(transport_stream), TS_PACKET))
    return b"".join(packet for packet in packets if int.from_bytes(packet[1:3]) & 0x1FFF != VIDEO_PID)


class Stalls(Case):
    def transport_stream_camera(self) -> str:
        """It sends `self.content` four times a second, within one connection."""
        def answer(reply: Reply) -> None:
            reply.begin({"Content-Type": "video/mp2t"})
            reply.repeat(lambda: self.content, 4)

        self.content = encoded(*H264, "-f", "mpegts")
        return self.enterContext(http_camera(answer)) + "/live.ts"

    def test_a_camera_whose_audio_goes_on_without_its_video_is_down(self) -> None:
        daemon = self.serve(stream("door", self.transport_stream_camera(), more="timeout_seconds = 2"))
        reader = self.reader("door")
        reader.live()
        whole, self.content = self.content, without_video(self.content)
        self.assertIn("audio or data, but no video", daemon.wait_state("door", "down")["error"])
        reader.until(lambda frame: frame.placeholder)
        self.content = whole
        reader.live()

    def test_a_camera_that_changes_its_codec_comes_back_with_the_new_one(self) -> None:
        daemon = self.serve(stream("door", self.transport_stream_camera(), more="timeout_seconds = 2"))
        reader = self.reader("door")
        reader.live()
        for width, codec in ((96, ["-c:v", "libx265", "-preset", "ultrafast"]), (160, H264)):
            self.content = encoded(*codec, "-s", f"{width}x120", "-f", "mpegts")
            reader.until(lambda frame: frame.width == width and not frame.placeholder)
        self.assertIn("the codec has changed", daemon.log())

    def test_a_frozen_rtsp_camera_is_down_after_one_timeout(self) -> None:
        server = self.enterContext(MediaServer(self.folder)).start()
        server.camera()
        daemon = self.serve(stream("door", server.url(), more="timeout_seconds = 4"))
        self.reader("door").live()
        server.process.send_signal(signal.SIGSTOP)
        frozen = time.monotonic()
        self.assertIn("stopped sending", daemon.wait_state("door", "down")["error"])
        self.assertLess(time.monotonic() - frozen, 7.5)

    def test_a_camera_may_take_long_for_its_first_keyframe(self) -> None:
        server = self.enterContext(MediaServer(self.folder)).start()
        server.camera(pattern(), encoder=[*H264, "-g", str(25 * 20)])
        wait_for(lambda: "is publishing" in server.log.read_text())
        time.sleep(0.5)  # The first keyframe has passed.
        url = self.transport_stream_camera()
        whole, self.content = self.content, encoded(*H264, "-bsf:v", "noise=drop=key", "-f", "mpegts")
        daemon = self.serve(stream("rtsp", server.url()) + stream("mpegts", url))
        time.sleep(22)
        self.assertEqual(daemon.stream("mpegts")["state"], "connecting")
        self.content = whole
        for name in ("rtsp", "mpegts"):
            self.assertEqual(daemon.wait_state(name, "live")["reconnects"], 0, daemon.log())


class Jpeg(Case):
    def setUp(self) -> None:
        super().setUp()
        self.picture = encoded("-frames:v", "1", "-f", "mjpeg")

    def test_a_snapshot_is_polled_at_the_streams_rate(self) -> None:
        # A long comment stands for a real camera's size: libav then goes by the name, not by the content.
        comment = b"\xff\xfe" + (60_002).to_bytes(2) + random.Random(1).randbytes(60_000).replace(b"\xff", b"\0")
        picture = self.picture[:2] + comment + self.picture[2:]
        fetches: dict[str, list[float]] = {}

        def answer(reply: Reply) -> None:
            fetches.setdefault(reply.path, []).append(time.monotonic())
            reply.begin({} if "unsized" in reply.path else {"Content-Length": str(len(picture))})
            reply.wfile.write(picture)

        camera = self.enterContext(http_camera(answer))
        streams = {"plain": ("/plain.jpg", "", 1), "looped": ("/looped.jpg", "fps = 2\nloop = true", 2),
                   "unsized": ("/unsized.jpg", "fps = 4", 4), "script": ("/unsized.cgi?channel=1", "fps = 4", 4)}
        daemon = self.serve("".join(stream(name, camera + path, more=more)
                                    for name, (path, more, _) in streams.items()))
        for name, (path, _, rate) in streams.items():
            with self.subTest(name):
                reader = self.reader(name)
                self.assertEqual(reader.live().width, 160)
                frames = reader.take(3)
                self.assertFalse(any(frame.placeholder for frame in frames))
                steps = [(later.time_ns - earlier.time_ns) * rate / 1e9 for earlier, later in zip(frames, frames[1:])]
                self.assertEqual(steps, [max(1, round(step)) for step in steps])  # A busy machine may miss a turn.
                self.assertLessEqual(len(fetches[path]), (time.monotonic() - fetches[path][0]) * rate + 3)
                status = daemon.stream(name)
                self.assertEqual((status["state"], status["reconnects"]), ("live", 0))

    def test_polling_follows_a_new_rate_and_outlasts_a_camera_that_hangs(self) -> None:
        awake = threading.Event()
        awake.set()
        self.addCleanup(awake.set)

        def answer(reply: Reply) -> None:
            awake.wait()
            reply.begin({"Content-Length": str(len(self.picture))})
            reply.wfile.write(self.picture)

        url = self.enterContext(http_camera(answer)) + "/snapshot.jpg"
        daemon = self.serve(stream("door", url, more="timeout_seconds = 1\nfps = 0.001"))
        daemon.wait_state("door", "live")
        self.assertEqual(daemon.reload(stream("door", url, more="timeout_seconds = 1\nfps = 10")).status, 200)
        daemon.wait_until("door", lambda status: status["frames_in"] > 5)
        awake.clear()
        self.assertIn("does not answer", daemon.wait_state("door", "down")["error"])
        awake.set()
        daemon.wait_state("door", "live")

    def test_a_stream_that_once_ended_after_one_picture_is_not_polled_for_ever(self) -> None:
        connections = itertools.count()

        def answer(reply: Reply) -> None:
            reply.begin({})
            if next(connections) == 0:
                reply.wfile.write(self.picture)
            else:
                reply.repeat(lambda: self.picture, 20)

        daemon = self.serve(stream("door", self.enterContext(http_camera(answer))))
        daemon.wait_until("door", lambda status: status["frames_in"] > 10)
        self.assertLess(next(connections), 6)

    def test_run_records_a_camera_without_timestamps_at_its_own_speed(self) -> None:
        part = b"--edge\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%s\r\n" % (len(self.picture),
                                                                                            self.picture)

        def answer(reply: Reply) -> None:
            _, kind, rate = reply.path.split("/")
            multipart = kind == "multipart"
            reply.begin({"Content-Type": "multipart/x-mixed-replace; boundary=edge"} if multipart else {})
            reply.repeat(lambda: part if multipart else self.picture, int(rate))

        camera = self.enterContext(http_camera(answer))
        for kind, rate in (("multipart", 5), ("bare", 5), ("multipart", 60)):
            with self.subTest(kind=kind, rate=rate):
                name = f"{kind}{rate}.mp4"

                def median_step() -> float:
                    result = self.pixelmill("run", f"{camera}/{kind}/{rate}", "--duration", "2", "-o", name,
                                            "--overwrite")
                    self.assertEqual(result.returncode, 0, result.stderr)
                    packets = probe(self.folder / name, "-show_packets")["packets"]
                    times = sorted(float(packet["pts_time"]) for packet in packets)
                    steps = sorted(later - earlier for earlier, later in zip(times, times[1:]))
                    return steps[len(steps) // 2] if steps else 0

                # The times are the wall clock's, so a run that a busy machine has held up is repeated.
                wait_for(lambda: abs(median_step() * rate - 1) < 0.25, "a recording at the camera's speed")
