"""A daemon with both tokens, and viewers of its endless answers."""

import contextlib
import http.client
import struct
from typing import Any, Iterator, Mapping

from masking import MaskCase
from serving import Daemon, Response, connect, free_port, request

VIEW = {"Authorization": "Bearer view"}


def read_boxes(viewer: http.client.HTTPResponse, fragments: int) -> bytes:
    """Whole MP4 boxes, up to the end of this many more fragments."""
    data = b""
    while fragments > 0:
        size, kind = struct.unpack(">I4s", head := viewer.read(8))
        data += head + viewer.read(size - 8)
        fragments -= kind == b"mdat"
    return data


class WatchCase(MaskCase):
    def start(self, streams: str) -> Daemon:
        self.port = free_port()
        self.write("token", "control")
        self.write("view", "view")
        self.http = f'[http]\nlisten = ":{self.port}"\ntoken_file = "token"\nview_token_file = "view"\n'
        return self.serve(self.http + streams)

    def get(self, target: str, headers: Mapping[str, str] | None = None) -> Response:
        return request(self.port, "GET", target, headers=headers)

    @contextlib.contextmanager
    def watching(self, target: str, headers: Mapping[str, str] | None = None) -> Iterator[Any]:
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port)) as link:
            link.sock = connect(self.port)
            link.request("GET", target, headers=dict(headers or {}))
            with link.getresponse() as viewer:
                self.assertEqual(viewer.status, 200)
                yield viewer
