"""ETags, If-Match, and changes to part of a stream."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

from case import PATTERN, Case, paint, stream
from serving import Response, free_port, request

DOOR = "/api/streams/door"
KERNEL = "/api/kernels/paint"


class Conditions(Case):
    def setUp(self) -> None:
        super().setUp()
        self.daemon = self.serve(stream("door", filters=["threshold"]))

    def etag(self, target: str) -> str:
        etag = self.daemon.must("GET", target).headers["ETag"]
        self.assertRegex(etag, r'^"\w+"$')
        return str(etag)

    def call(self, method: str, target: str, body: Any, etag: str, header: str = "If-Match") -> Response:
        return request(self.daemon.control, method, target, body, {header: etag})

    def test_every_change_to_a_stream_honours_if_match(self) -> None:
        stale = self.etag(DOOR)
        self.daemon.wait_until("door", lambda status: status["frames_out"] > 2)
        self.daemon.must("POST", "/api/reload")
        self.assertEqual(self.etag(DOOR), stale)
        self.daemon.must("PATCH", DOOR + "/filters/0", {"level": 0.1})
        for method, path, body in [
                ("PATCH", "/filters/0", {"level": 0.3}), ("PUT", "/filters/0", {"filter": "copy"}),
                ("POST", "/filters", {"filter": "copy"}), ("DELETE", "/filters/0", None), ("PUT", "/filters", []),
                ("PATCH", "", {"fps": 5}), ("POST", "/restart", None), ("POST", "/revert", None),
                ("PUT", "", {"input": PATTERN})]:
            with self.subTest(method=method, path=path):
                before = self.etag(DOOR)
                self.assertEqual(self.call(method, DOOR + path, body, stale).status, 412)
                self.assertEqual(self.etag(DOOR), before)
                answer = self.call(method, DOOR + path, body, f"{stale}, {before}")
                self.assertEqual((answer.status, answer.headers["ETag"]), (200, self.etag(DOOR)))
                self.assertEqual(answer.headers["ETag"] == before, path == "/restart")
        self.assertEqual(self.call("DELETE", DOOR, None, stale).status, 412)
        self.assertEqual(self.call("DELETE", DOOR, None, "*").status, 204)
        self.assertEqual(self.call("PUT", DOOR, {"input": PATTERN}, "*").status, 412)

    def test_of_changes_that_race_from_one_version_only_one_is_made(self) -> None:
        etag = self.etag(DOOR)
        with ThreadPoolExecutor(8) as pool:
            added = pool.map(lambda _: self.call("POST", DOOR + "/filters", {"filter": "copy"}, etag).status, range(8))
            self.assertEqual(sorted(added), [200] + [412] * 7)
            made = pool.map(lambda _: self.call("PUT", "/api/streams/yard", {"input": PATTERN}, "*",
                                                "If-None-Match").status, range(8))
            self.assertEqual(sorted(made), [201] + [412] * 7)
        self.assertEqual(self.daemon.stream("door")["filters"], ["threshold", "copy"])

    def test_a_kernel_honours_if_match(self) -> None:
        first = self.call("PUT", KERNEL, paint().encode(), "*", "If-None-Match").headers["ETag"]
        self.assertEqual(self.etag(KERNEL), first)
        self.assertEqual(self.call("PUT", KERNEL, paint().encode(), "*", "If-None-Match").status, 412)
        second = self.call("PUT", KERNEL, paint(green=1).encode(), first).headers["ETag"]
        self.assertEqual(self.call("PUT", KERNEL, paint().encode(), first).status, 412)
        self.assertEqual(self.call("DELETE", KERNEL, None, first).status, 412)
        self.assertEqual(self.daemon.must("GET", KERNEL).body.decode(), paint(green=1))
        self.assertEqual(self.call("DELETE", KERNEL, None, second).status, 204)

    def test_a_patch_keeps_the_keys_that_it_does_not_name(self) -> None:
        self.daemon.must("PUT", DOOR, {"input": f"rtsp://127.0.0.1:{free_port()}/main?key=first", "username": "viewer",
                                       "password": "second", "fps": 5, "filters": ["copy"]})
        before = self.etag(DOOR)
        answer = self.daemon.must("PATCH", DOOR, {"password": "third", "fps": None})
        self.assertNotEqual(answer.headers["ETag"], before)
        self.assertEqual(set(answer.json()["settings"]), {"input", "username", "password", "filters", "outputs"})
        self.assertNotRegex(answer.body, b"first|second|third")
        self.assertRegex((self.folder / "state/streams/door.json").read_text(), r"(?s)key=first.*third")
        for wrong in ({"pasword": None}, {"password": "***"}, {"input": None}, {"outputs": [{}]}, []):
            self.assertEqual(self.daemon.api("PATCH", DOOR, wrong).status, 400, wrong)
