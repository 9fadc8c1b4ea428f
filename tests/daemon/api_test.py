"""The API on TCP: who may do what, pictures, chains, kernels and limits."""

import os
import re
import subprocess
import tomllib
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from case import PATTERN, Case, decode, paint, stream
from serving import PROGRAM, Response, free_port, request, running

CONTROL, VIEW = "control-token", "view-token"


class Api(Case):
    def setUp(self) -> None:
        super().setUp()
        self.port = free_port()
        self.write("token", CONTROL + "\n")
        self.write("view", VIEW + "\n")
        self.write("paint.cl", paint())
        self.daemon = self.serve(f'[http]\nlisten = ":{self.port}"\ntoken_file = "token"\nview_token_file = "view"\n' +
                                 stream("door", filters=["./paint.cl"]))

    def call(self, method: str, target: str, body: Any = None, token: str = CONTROL, **headers: str) -> Response:
        return request(self.port, method, target, body, {"Authorization": f"Bearer {token}", **headers})

    def test_tokens_and_origins_decide_what_is_allowed(self) -> None:
        for target in ("/", "/healthz"):
            self.assertEqual(request(self.port, "GET", target).status, 200)
        self.assertIn("default-src 'self'", request(self.port, "GET", "/").headers["Content-Security-Policy"])
        for target in ("/metrics", "/api/streams", "/api/streams/door/snapshot.jpg", f"/api/status?token={CONTROL}"):
            self.assertEqual(request(self.port, "GET", target).status, 401)
            for token, status in (("", 401), (CONTROL[:-1], 401), (CONTROL * 2, 401), (VIEW, 200), (CONTROL, 200)):
                self.assertEqual(self.call("GET", target, token=token).status, status, (target, token))
        for method, target in (("DELETE", "/api/streams/door"), ("POST", "/api/reload"), ("GET", "/api/kernels"),
                               ("GET", "/api/streams/door/snapshot.jpg?filters=0")):
            self.assertEqual(self.call(method, target, token=VIEW).status, 403)
        self.assertNotIn("settings", self.call("GET", "/api/streams/door", token=VIEW).json())
        for origin, status in (("http://other.example", 403), ("null", 403), (f"http://127.0.0.1:{self.port}", 200)):
            self.assertEqual(self.call("POST", "/api/reload", Origin=origin).status, status)

        self.write("token", "another\n")
        self.call("POST", "/api/reload")
        self.assertEqual(self.call("GET", "/metrics").status, 401)
        self.assertEqual(self.call("GET", "/metrics", token="another").status, 200)
        self.assertNotIn(CONTROL, self.daemon.log())

    def test_the_unfiltered_picture_is_there_while_the_chain_changes(self) -> None:
        self.daemon.wait_state("door", "live")
        with ThreadPoolExecutor(1) as pool:
            changes = [pool.submit(self.call, "PATCH", "/api/streams/door/filters/0", {"level": level / 10})
                       for level in range(10)]
            while not changes[-1].done():
                self.assertEqual(self.call("GET", "/api/streams/door/snapshot.png?filters=0").status, 200)
        self.assertEqual({change.result().status for change in changes}, {200})

    def test_pictures_follow_a_change_at_once(self) -> None:
        self.reader("door").live()
        for level in (0.2, 0.8):
            self.call("PATCH", "/api/streams/door/filters/0", {"level": level})
            small = decode(self.call("GET", "/api/streams/door/snapshot.jpg?width=80").body)
            self.assertEqual(len(small), 80 * 60 * 3)
            self.assert_colour(small, (round(255 * level), 0, 0))
        unfiltered = decode(self.call("GET", "/api/streams/door/snapshot.png?filters=0").body)
        self.assertGreater(len(set(unfiltered)), 100)
        film = decode(f"http://127.0.0.1:{self.port}/api/streams/door/live.mjpeg", 3,
                      ["-headers", f"Authorization: Bearer {VIEW}\r\n", "-analyzeduration", "1", "-probesize", "32"])
        self.assert_colour(film[-3:], (204, 0, 0))

    def test_no_picture_comes_from_before_a_mask(self) -> None:
        self.daemon.must("PUT", "/api/streams/door/filters", ["mask polygon=0,0,1,0,1,1", "invert"])
        self.daemon.wait_state("door", "live")
        statuses = [self.call("GET", f"/api/streams/door/snapshot.jpg?filters={count}").status for count in range(4)]
        self.assertEqual(statuses, [409, 200, 200, 400])

    def test_a_chain_is_edited_filter_by_filter(self) -> None:
        reader, chain = self.reader("door"), "/api/streams/door/filters"
        reader.live()
        for method, target, body, filters, colour in [
                ("POST", chain, {"filter": "invert"}, ["./paint.cl", "invert"], (204, 255, 255)),
                ("PUT", chain, ["invert", "./paint.cl"], ["invert", "./paint.cl"], (51, 0, 0)),
                ("DELETE", chain + "/0", None, ["./paint.cl"], (51, 0, 0)),
                ("PATCH", chain + "/0", {"level": 1}, ["./paint.cl level=1"], (255, 0, 0))]:
            self.assertEqual(self.call(method, target, body).json()["filters"], filters)
            self.assertEqual(reader.fresh().rgb(), colour)
        entry, = self.daemon.stream("door")["chain"]
        self.assertEqual((entry["values"], entry["parameters"][0]["range"]), ({"level": "1"}, [0, 1]))
        table = tomllib.loads(self.call("GET", "/api/streams/door/config.toml").body.decode())["streams"]["door"]
        self.assertEqual(table, {"input": PATTERN, "filters": ["./paint.cl level=1"],
                                 "outputs": [{"listen": "door.sock"}]})

    def test_kernels_are_saved_and_their_errors_have_lines(self) -> None:
        reader = self.reader("door")
        self.assertEqual(self.call("PUT", "/api/kernels/mine", b"").status, 400)
        self.assertEqual(self.call("GET", "/api/kernels").json(), [])
        saved = self.call("PUT", "/api/kernels/mine", paint().encode()).json()
        self.daemon.must("PUT", "/api/streams/door/filters/0", {"filter": saved["filter"]})
        self.daemon.must("PUT", "/api/kernels/mine", paint(green=1).encode())
        self.assertEqual(reader.fresh().rgb(), (51, 255, 0))

        refusal = self.call("PUT", "/api/kernels/mine", paint().replace("level,", "levle,").encode())
        self.assertEqual((refusal.status, refusal.json()["problems"][0]["line"]), (400, 2))
        self.assertIn("levle", refusal.json()["problems"][0]["message"])
        self.assertEqual(reader.fresh().rgb(), (51, 255, 0))
        self.assertEqual(self.call("GET", "/api/kernels/mine").body.decode(), paint(green=1))
        self.assertEqual(self.call("DELETE", "/api/kernels/mine").status, 409)
        self.daemon.must("PUT", "/api/streams/door/filters", [])
        self.assertEqual(self.call("DELETE", "/api/kernels/mine").status, 204)

    def test_wrong_requests_are_refused_with_their_cause(self) -> None:
        for method, target, body, status, cause in [
                ("PUT", "/api/streams/new", b"{", 400, "not valid JSON"),
                ("PUT", "/api/streams/new", b"[" * 100_000, 400, "nested"),
                ("PUT", "/api/streams/new", {"input": PATTERN, "filter": []}, 400, "did you mean 'filters'"),
                ("PUT", "/api/streams/new", {"input": "stream:new"}, 400, "its own frames"),
                ("PUT", "/api/streams/..", {"input": PATTERN}, 400, "a name is"),
                ("PUT", "/api/kernels/..%2Fout", paint().encode(), 400, "a name is"),
                ("PUT", "/api/kernels/large", bytes(1 << 20) + b"!", 413, "limit"),
                ("PATCH", "/api/streams/door/filters/1", {}, 404, "no filter 1"),
                ("PATCH", "/api/streams/door/filters/0", {"levl": 1}, 400, "level"),
                ("GET", "/api/streams/door/snapshot.jpg?width=wide", None, 400, "width"),
                ("POST", "/api/streams", None, 405, "GET")]:
            response = self.call(method, target, body)
            self.assertEqual(response.status, status, target)
            self.assertIn(cause, response.json()["error"])
        self.assertEqual(self.call("GET", "/healthz", Padding="x" * 20_000).status, 431)

    def test_metrics_count_frames_and_readers(self) -> None:
        reader = self.reader("door")
        reader.live()
        reader.take(5)
        page = self.call("GET", "/metrics").body.decode()
        samples = {name: float(value)
                   for name, value in re.findall(r'^pixelmill_(\w+)\{stream="door"\} (\S+)$', page, re.M)}
        self.assertEqual((samples["stream_up"], samples["readers"], samples["reconnects_total"]), (1, 1, 0))
        self.assertGreaterEqual(samples["frames_in_total"], 5)
        self.assertGreater(samples["latency_seconds"], 0)
        self.assertRegex(page, r'stage_seconds_total\{stream="door",stage="kernels"\} \d\.\d')


class WithoutConfig(Case):
    def test_it_serves_a_pattern_and_prints_a_link_that_works(self) -> None:
        port = free_port()
        environment = {**os.environ, "XDG_RUNTIME_DIR": str(self.folder), "XDG_STATE_HOME": str(self.folder / "state")}
        daemon = self.enterContext(running([PROGRAM, "-q", "serve", "--http", f":{port}"], env=environment,
                                           stdout=subprocess.PIPE, text=False))
        assert daemon.stdout
        directions = b"".join(daemon.stdout.readline() for _ in range(6)).decode()
        token, = re.findall(rf"http://127.0.0.1:{port}/#token=(\w+)", directions)
        self.assertEqual(request(port, "GET", "/api/status", headers={"Authorization": f"Bearer {token}"}).status, 200)
        self.assertEqual(len(decode(re.findall(r"ffplay (\S+)", directions)[0])), 1280 * 720 * 3)
        self.assertIn(b"live", subprocess.run([PROGRAM, "ctl", "status"], env=environment, capture_output=True).stdout)
