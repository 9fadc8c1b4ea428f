"""HTTP connections: many at once, slow ones, and those whose token is replaced."""

import contextlib
import http.client
import io
import json
import os
import resource
import select
import signal
import socket
import time

from case import PATTERN, Case, stream
from serving import PATIENCE, Response, connect, free_port, request, wait_for

LIVE = "/api/streams/door/live.mjpeg"


def next_part(viewer: io.BufferedIOBase) -> bytes:
    """The next picture of an MJPEG stream, or nothing at its end."""
    if not viewer.readline():
        return b""
    length = int(http.client.parse_headers(viewer)["Content-Length"])
    return viewer.read(length + 2)[:-2]


class Connections(Case):
    def setUp(self) -> None:
        super().setUp()
        _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, 4096), most))
        self.port = free_port()
        self.write("token", "control")
        self.write("view", "view")
        self.config = (f'[http]\nlisten = ":{self.port}"\ntoken_file = "token"\nview_token_file = "view"\n' +
                       stream("door") + stream("slow", more="fps = 0.01"))
        self.daemon = self.serve(self.config)

    def call(self, method: str, target: str, token: str = "control") -> Response:
        return request(self.port, method, target, headers={"Authorization": f"Bearer {token}"})

    def send(self, method: str, target: str, token: str, body: bytes = b"", length: int | None = None) -> socket.socket:
        """Opens a connection and sends a request, without waiting for the answer."""
        connection = self.enterContext(connect(self.port))
        connection.sendall(f"{method} {target} HTTP/1.1\r\nAuthorization: Bearer {token}\r\n"
                           f"Content-Length: {length or len(body)}\r\n\r\n".encode() + body)
        return connection

    def answer(self, connection: socket.socket) -> http.client.HTTPResponse:
        response = self.enterContext(http.client.HTTPResponse(connection))
        response.begin()
        return response

    def viewer(self, token: str, target: str = LIVE) -> http.client.HTTPResponse:
        response = self.answer(self.send("GET", target, token))
        self.assertEqual(response.status, 200)
        return response

    def assert_status_answers(self) -> None:
        for target in ("/healthz", "/api/status", "/metrics"):
            self.assertEqual(self.call("GET", target, "view").status, 200)

    def assert_ends(self, viewer: http.client.HTTPResponse) -> None:
        deadline = time.monotonic() + PATIENCE
        with contextlib.suppress(ConnectionResetError):
            while viewer.read1():
                self.assertLess(time.monotonic(), deadline, "pictures keep coming")

    def test_viewers_and_idle_connections_leave_room_for_health_and_status(self) -> None:
        self.assertTrue(next_part(first := self.viewer("view")))
        threads = self.daemon.usage()["threads"]
        # These wait for frames that come every 100 s, and must hold up nobody.
        waiting = [self.viewer("view", "/api/streams/slow/live.mjpeg") for _ in range(127)]
        viewers = [self.viewer("view", LIVE + "?fps=1") for _ in range(128)]
        for viewer in viewers:
            self.assertEqual(next_part(viewer)[:2], b"\xff\xd8")
        self.assert_status_answers()
        self.assertLess(self.daemon.usage()["threads"], threads + 20)

        refused = self.call("GET", LIVE)
        self.assertEqual(refused.status, 503)
        self.assertIn("256 viewers", refused.json()["error"])
        self.assertEqual(self.call("POST", "/api/streams/door/restart").status, 200)
        self.assertEqual(self.daemon.api("GET", "/api/streams/door/snapshot.jpg").status, 200)

        idle = [self.enterContext(connect(self.port)) for _ in range(300)]
        self.assert_status_answers()
        self.assertEqual(idle[0].recv(1), b"")
        self.assertLess(self.daemon.usage()["descriptors"], 512 + 50)
        self.assertTrue(next_part(first) and waiting)

    def test_changes_that_hang_hold_up_neither_status_nor_pictures(self) -> None:
        # A reload reads the config, which is now a pipe that nobody writes to.
        self.daemon.config.unlink()
        os.mkfifo(self.daemon.config)
        try:
            changes = [self.send("POST", "/api/reload", "control") for _ in range(129)]
            refused = wait_for(lambda: select.select(changes, [], [], 0)[0])
            self.assertEqual([self.answer(change).status for change in refused], [503])
            self.assert_status_answers()
            self.assertEqual(self.call("GET", "/api/streams/door/snapshot.jpg").status, 200)
            self.assertTrue(next_part(self.viewer("view")))
        finally:
            with open(self.daemon.config, "w"):  # This lets the reload go on.
                self.daemon.config.unlink()
                self.daemon.configure(self.config)

    def test_replacing_a_token_ends_the_connections_that_it_opened(self) -> None:
        viewer, controller = self.viewer("view"), self.viewer("control")
        waiting = self.viewer("view", "/api/streams/slow/live.mjpeg")
        kept = self.send("GET", "/api/status", "view")
        self.answer(kept).read()
        self.assertEqual(self.call("POST", "/api/reload").status, 200)
        for _ in range(10):
            self.assertTrue(next_part(viewer))

        self.write("view", "new-view")
        self.daemon.process.send_signal(signal.SIGHUP)
        self.assert_ends(viewer)
        self.assert_ends(waiting)
        kept.settimeout(5)  # Less than an idle connection is kept.
        self.assertEqual(kept.recv(1), b"")
        for _ in range(10):
            self.assertTrue(next_part(controller))

        # The token was right when this request began.
        body = json.dumps({"input": PATTERN}).encode()
        begun = self.send("PUT", "/api/streams/late", "control", body[:-1], len(body))
        self.assertEqual(self.call("GET", "/healthz").status, 200)
        self.write("token", "new-control")
        self.assertEqual(self.call("POST", "/api/reload").status, 200)
        self.assert_ends(controller)
        with contextlib.suppress(ConnectionError):
            begun.sendall(body[-1:])
            self.assertNotIn(b" 201 ", begun.recv(100))
        self.assertEqual(self.call("GET", "/api/streams/late", "new-control").status, 404)

    def test_a_body_without_the_right_token_is_refused_before_it_arrives(self) -> None:
        for token, status in (("wrong", 401), ("view", 403)):
            self.assertEqual(self.answer(self.send("PUT", "/api/kernels/a", token, length=1 << 20)).status, status)

    def test_a_connection_takes_several_requests_and_viewers_end_with_their_stream(self) -> None:
        link = self.enterContext(contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port)))
        link.sock = connection = connect(self.port)
        for method, target in (("HEAD", "/"), ("GET", "/api/streams/door/snapshot.png"), ("POST", "/api/reload")):
            link.request(method, target, headers={"Authorization": "Bearer control"})
            response = link.getresponse()
            self.assertEqual((response.status, bool(response.read()), link.sock), (200, method != "HEAD", connection))

        viewer, other = self.viewer("view"), self.viewer("view", "/api/streams/slow/live.mjpeg")
        self.assertEqual(self.call("DELETE", "/api/streams/door").status, 204)
        self.assert_ends(viewer)
        self.assertEqual(self.daemon.stop(), 0)
        self.assert_ends(other)
