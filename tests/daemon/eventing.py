"""A camera with a lamp to switch, a kernel that sees the lamp, and the receivers of events."""

import contextlib
import http.server
import json
import queue
import shutil
import ssl
import subprocess
import threading
import time
import unittest
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable, Iterator, Sequence

from cameras import FFMPEG, H264, MediaServer
from case import Case, probe, stream
from serving import PATIENCE, Daemon, accepts, connect, free_port, running, wait_for

MOSQUITTO = shutil.which("mosquitto") or "/usr/sbin/mosquitto"

SEES_LAMP = """//! result lit float
__kernel void lamp(__read_only image2d_t source, __global float *lit) {
    if (get_global_id(0) == 0 && get_global_id(1) == 0)
        *lit = read_imagef(source, (int2)(8, 8)).x > 0.5f ? 2.0f : 0.0f;
}
"""
MASK_BOTTOM = "mask polygon=0,0.5,1,0.5,1,1,0,1"


class LampCamera(contextlib.AbstractContextManager["LampCamera"]):
    """Publishes 160x120 at 20 frames a second. The upper half is the lamp, and the lower half is white."""

    def __init__(self, server: MediaServer, encoder: Sequence[str] = H264) -> None:
        self.lit = False
        self.lit_at = 0.0  # When the latest run of lit frames began to be sent.
        self.stopping = threading.Event()
        self.process = subprocess.Popen(
            [*FFMPEG, "-f", "rawvideo", "-pix_fmt", "gray", "-s", "160x120", "-r", "20", "-probesize", "32",
             "-i", "-", *encoder, "-f", "rtsp", "-rtsp_transport", "tcp", server.url()],
            stdin=subprocess.PIPE, stderr=subprocess.DEVNULL, bufsize=0)
        self.thread = threading.Thread(target=self.send)
        self.thread.start()

    def __exit__(self, *_: object) -> None:
        self.stopping.set()
        with self.process:
            self.process.kill()
            self.thread.join()

    def send(self) -> None:
        assert self.process.stdin
        due, was_lit = time.monotonic(), False
        with contextlib.suppress(BrokenPipeError):
            while not self.stopping.wait(max(0, (due := due + 0.05) - time.monotonic())):
                lit = self.lit
                if lit and not was_lit:
                    self.lit_at = time.time()
                was_lit = lit
                self.process.stdin.write(bytes([255 * lit]) * 9600 + b"\xff" * 9600)


@dataclass(frozen=True)
class Shown:
    time: float
    lit: bool
    masked: bool


def shown_in(source: Path | bytes) -> list[Shown]:
    """The frames of a recording of the camera, or of a picture."""
    data = source if isinstance(source, bytes) else None
    command = [*FFMPEG, "-i", "-" if isinstance(source, bytes) else str(source), "-an", "-fps_mode", "passthrough",
               "-f", "rawvideo", "-pix_fmt", "gray", "-"]
    pixels = subprocess.run(command, input=data, capture_output=True, check=True, timeout=PATIENCE).stdout
    starts = range(0, len(pixels), 19200)
    times = [0.0] * len(starts)
    if isinstance(source, Path):
        frames = probe(source, "-select_streams", "v", "-show_entries", "frame=pts_time")["frames"]
        times = [float(frame["pts_time"]) for frame in frames]
    return [Shown(when, pixels[at + 30 * 160] > 128, pixels[at + 90 * 160] < 128) for at, when in zip(starts, times)]


class Broker(contextlib.AbstractContextManager["Broker"]):
    """Mosquitto. Tests subscribe at `open_port`. `port` is for the daemon, and has the settings `lines`."""

    def __init__(self, folder: Path, lines: str = "allow_anonymous true") -> None:
        if not Path(MOSQUITTO).exists():
            raise unittest.SkipTest("Mosquitto is not installed")
        self.port, self.open_port, self.config = free_port(), free_port(), folder / "mosquitto.conf"
        # Without `user`, a broker that root starts becomes a user who cannot read the folder.
        self.config.write_text(f"user root\nper_listener_settings true\nlistener {self.port} 127.0.0.1\n{lines}\n"
                               f"listener {self.open_port} 127.0.0.1\nallow_anonymous true\n")
        self.processes = contextlib.ExitStack()

    def __exit__(self, *_: object) -> None:
        self.kill()

    def start(self) -> "Broker":
        self.process = self.processes.enter_context(running([MOSQUITTO, "-c", self.config], stderr=subprocess.DEVNULL))
        wait_for(lambda: accepts(self.open_port), "Mosquitto")
        return self

    def kill(self) -> None:
        self.processes.close()

    def subscribe(self) -> "Subscriber":
        """To every topic, until the broker is killed. Returns once the subscription holds."""
        address = ["-h", "127.0.0.1", "-p", str(self.open_port)]
        subprocess.run(["mosquitto_pub", *address, "-r", "-t", "subscribed", "-m", "yes"], check=True)
        subscriber = Subscriber(self.processes.enter_context(
            running(["mosquitto_sub", *address, "-t", "#", "-F", "%t %x"], stdout=subprocess.PIPE)))
        subscriber.wait("subscribed", b"yes")
        return subscriber


class Subscriber:
    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        self.messages: list[tuple[str, bytes, float]] = []  # Each with the time of its arrival.
        threading.Thread(target=self.read, args=[process.stdout], daemon=True).start()

    def read(self, lines: Iterator[bytes]) -> None:
        with contextlib.suppress(ValueError):  # The pipe has been closed.
            for line in lines:
                topic, _, payload = line.decode().rstrip("\n").rpartition(" ")
                self.messages.append((topic, bytes.fromhex(payload), time.time()))

    def payloads(self, topic: str) -> list[bytes]:
        return [payload for name, payload, _ in self.messages if name == topic]

    def latest(self) -> dict[str, bytes]:
        return {topic: payload for topic, payload, _ in self.messages}

    def wait(self, topic: str, payload: bytes) -> None:
        wait_for(lambda: self.latest().get(topic) == payload, f"{payload!r} at {topic}")


@contextlib.contextmanager
def hook_server(answer: Callable[[str], int] = lambda path: 200,
                tls: ssl.SSLContext | None = None) -> Iterator[tuple[int, "queue.Queue[tuple[str, Any]]"]]:
    """Gives its port, and the path and JSON of each request. `answer` gives the status for a path."""
    posts: "queue.Queue[tuple[str, Any]]" = queue.Queue()

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            body = self.rfile.read(int(self.headers["Content-Length"]))
            if self.headers["Content-Type"] == "application/json":
                posts.put((self.path, json.loads(body)))
            self.send_response(answer(self.path))
            self.send_header("Content-Length", "0")
            self.end_headers()

        def log_message(self, *_: object) -> None:
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        try:
            yield server.server_port, posts
        finally:
            server.shutdown()


class EventStream(contextlib.AbstractContextManager["EventStream"]):
    """Reads /api/events."""

    def __init__(self, address: Path | int, query: str = "", headers: str = "") -> None:
        with connect(address) as connection:
            connection.sendall(f"GET /api/events{query} HTTP/1.1\r\nHost: x\r\n{headers}\r\n".encode())
            self.file = connection.makefile("rb")
        self.header = b"".join(iter(self.file.readline, b"\r\n")).decode()
        self.last_id = ""

    def __exit__(self, *_: object) -> None:
        self.file.close()

    def next(self) -> Any:
        deadline = time.monotonic() + PATIENCE
        while (line := self.file.readline().decode()) and time.monotonic() < deadline:
            field, _, value = line.rstrip("\n").partition(": ")
            if field == "id":
                self.last_id = value
            if field == "data":
                return json.loads(value)
        raise TimeoutError("no event has come")


def stored(daemon: Daemon, query: str = "") -> list[dict[str, Any]]:
    return list(daemon.must("GET", f"/api/stored-events{query}").json())


class LampCase(Case):
    """Its stream `door` reads the lamp camera from MediaMTX."""

    encoder: Sequence[str] = H264

    def setUp(self) -> None:
        super().setUp()
        self.write("lamp.cl", SEES_LAMP)
        self.server = self.enterContext(MediaServer(self.folder)).start()
        self.camera = self.enterContext(LampCamera(self.server, self.encoder))

    def door(self, outputs: str, name: str = "door", more: str = "") -> str:
        return stream(name, self.server.url(), ["./lamp.cl"], outputs, more)

    def let_pass(self, daemon: Daemon, seconds: float, name: str = "door") -> None:
        """Waits until the stream has filtered that much of the camera's time."""
        frames = daemon.wait_state(name, "live")["frames_out"] + 20 * seconds
        daemon.wait_until(name, lambda status: status["frames_out"] >= frames)

    def flash(self, events: EventStream) -> Any:
        """Raises an event, and returns the message of its end."""
        self.camera.lit = True
        self.assertTrue(events.next()["active"])
        self.camera.lit = False
        return events.next()
