"""A client of the daemon's HTTP API, for detectors."""

import http.client
import json
import os
import socket
import threading
import urllib.parse

import numpy.typing as npt

from ._arguments import Location, box_array, nanoseconds
from ._closing import Closing
from ._errors import Error, UsageError
from ._frame import Frame


class SocketFileConnection(http.client.HTTPConnection):
    def __init__(self, path: str, timeout: float) -> None:
        super().__init__("localhost", timeout=timeout)
        self.path = path

    def connect(self) -> None:
        self.sock = socket.socket(socket.AF_UNIX)
        self.sock.settimeout(self.timeout)
        self.sock.connect(self.path)


class Client(Closing):
    """Posts boxes to the daemon's streams. It keeps its connection open.

    Args:
        address: The control socket's file, or a URL such as "http://127.0.0.1:8790".
        key: A key with the scope `boxes`, or the token. The control socket needs none.
        timeout: In seconds, for each request.
    """

    def __init__(self, address: Location, key: str | None = None, *, timeout: float = 10) -> None:
        self._address, self._timeout = os.fspath(address), timeout
        self._url = urllib.parse.urlsplit(self._address) if "://" in self._address else None
        if self._url and (self._url.scheme not in ("http", "https") or not self._url.hostname or "@" in self._address):
            raise UsageError("the daemon's URL is http://HOST:PORT or https://HOST:PORT; give a secret as key=")
        self._name = f"{self._url.scheme}://{self._url.netloc}" if self._url else self._address
        self._headers = {"Content-Type": "application/json"}
        if key is not None:
            if not (key := key.strip()).isprintable() or not key.isascii():
                raise UsageError("the key holds characters that no key has")
            self._headers["Authorization"] = f"Bearer {key}"
        self._connection: http.client.HTTPConnection | None = None
        self._owner, self._lock = os.getpid(), threading.Lock()
        super().__init__()

    def post_boxes(self, stream: str, frame: Frame | float, boxes: npt.ArrayLike) -> None:
        """Tells a stream with `mask boxes=posted` what to hide in one frame.

        Args:
            stream: Its name.
            frame: The frame as it was read from that stream's source, or its time in seconds.
            boxes: A list of [x, y, width, height], in fractions of the picture. An empty one uncovers the frame.
        """
        pts = frame.pts if isinstance(frame, Frame) else nanoseconds(frame)
        body = json.dumps({"pts": pts, "boxes": box_array(boxes).tolist()}).encode()
        status, answer = self._post(f"/api/streams/{urllib.parse.quote(stream, safe='')}/boxes", body)
        if status // 100 == 2:
            return
        try:
            message = json.loads(answer)["error"]
        except (ValueError, LookupError, TypeError):
            message = f"{self._name} answers with the status {status}"
        raise (UsageError if status == 400 else Error)(message)

    def _post(self, route: str, body: bytes) -> tuple[int, bytes]:
        if self._owner != os.getpid():  # The connection and the lock are the parent's.
            self._connection, self._owner, self._lock = None, os.getpid(), threading.Lock()
        with self._lock:
            while True:
                kept, self._connection = self._connection, None
                connection = kept or self._new_connection()
                try:
                    connection.request("POST", (self._url.path.rstrip("/") if self._url else "") + route, body,
                                       self._headers)
                    response = connection.getresponse()
                    answer = response.read()
                except (OSError, http.client.HTTPException) as error:
                    connection.close()
                    # The daemon closes idle connections. Boxes that arrive twice do no harm.
                    if kept and not isinstance(error, TimeoutError):
                        continue
                    raise Error(f"cannot reach {self._name}: {error}") from None
                self._connection = connection
                return response.status, answer

    def _new_connection(self) -> http.client.HTTPConnection:
        if not self._url:
            return SocketFileConnection(self._address, self._timeout)
        if self._url.scheme == "https":
            return http.client.HTTPSConnection(self._url.netloc, timeout=self._timeout)
        return http.client.HTTPConnection(self._url.netloc, timeout=self._timeout)

    def close(self) -> None:
        """Closes the connection. A later request opens another."""
        if connection := self._connection:
            self._connection = None
            connection.close()
