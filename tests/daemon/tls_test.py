"""Certificates are verified, on inputs and outputs, against real TLS servers."""

import contextlib
import functools
import http.server
import select
import socketserver
import ssl
import subprocess
import threading
from typing import Any, Callable

from cameras import MediaServer
from case import PATTERN, Case, stream
from serving import connect, wait_for


class Files(http.server.SimpleHTTPRequestHandler):
    """Also redirects /to/URL, and takes uploads."""

    def do_GET(self) -> None:
        if not self.path.startswith("/to/"):
            return super().do_GET()
        self.send_response(302)
        self.send_header("Location", self.path.removeprefix("/to/"))
        self.end_headers()

    def do_POST(self) -> None:
        while size := int(self.rfile.readline().strip() or b"0", 16):
            self.rfile.read(size + 2)
        self.rfile.readline()
        self.send_response(200)
        self.end_headers()

    def handle(self) -> None:
        with contextlib.suppress(ConnectionError):  # FFmpeg does not wait for the answer to an upload.
            super().handle()

    def log_message(self, *_: object) -> None:
        pass


class TlsFront(socketserver.ThreadingTCPServer):
    """Puts TLS in front of a port, and counts the bytes that clients entrust to it."""

    daemon_threads = True

    def __init__(self, context: ssl.SSLContext, port: int) -> None:
        super().__init__(("127.0.0.1", 0), socketserver.BaseRequestHandler)
        self.context, self.port, self.received = context, port, 0
        self.address = f"127.0.0.1:{self.server_address[1]}"

    def finish_request(self, request: Any, client_address: Any) -> None:
        with contextlib.suppress(OSError), self.context.wrap_socket(request, server_side=True) as client, \
                connect(self.port) as server:
            while True:
                ready = [client] if client.pending() else select.select([client, server], [], [])[0]
                if not (data := ready[0].recv(65536)):
                    return
                self.received += len(data) if ready[0] is client else 0
                (server if ready[0] is client else client).sendall(data)


class Tls(Case):
    def setUp(self) -> None:
        super().setUp()
        for name, owner in (("right", "IP:127.0.0.1"), ("other", "DNS:camera.invalid")):
            subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
                            "-subj", f"/CN={name}", "-addext", f"subjectAltName={owner}", "-keyout", f"{name}.key",
                            "-out", f"{name}.pem"], cwd=self.folder, check=True, capture_output=True)

    def run_server(self, server: socketserver.BaseServer) -> None:
        self.enterContext(server)
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        self.addCleanup(server.shutdown)

    def web_server(self) -> int:
        server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Files, directory=str(self.folder)))
        self.run_server(server)
        return server.server_port

    def front(self, port: int, certificate: str = "right") -> TlsFront:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.folder / f"{certificate}.pem", self.folder / f"{certificate}.key")
        self.run_server(front := TlsFront(context, port))
        return front

    def read(self, url: str, options: list[str]) -> subprocess.CompletedProcess[str]:
        return self.pixelmill("run", url, "--duration", "0.6", "-o", "null",
                              *(f"--input-option={option}" for option in options))

    def send(self, url: str, options: list[str]) -> subprocess.CompletedProcess[str]:
        return self.pixelmill("run", PATTERN, "--duration", "0.2", "-o", url, *(f"-x{option}" for option in options))

    def assert_verified(self, use: Callable[[str, list[str]], subprocess.CompletedProcess[str]], port: int,
                        url_at: Callable[[str], str]) -> None:
        """`url_at` makes a URL that leads to a TLS address."""
        right, other = self.front(port), self.front(port, "other")
        refused: list[tuple[TlsFront, list[str]]] = [(right, []), (right, ["ca_file=other.pem"]),
                                                     (other, ["ca_file=other.pem"])]
        for front, options in refused:
            with self.subTest("refused", url=url_at("HOST"), options=options):
                result = use(url_at(front.address), options)
                self.assertEqual(result.returncode, 1, result.stderr)
                self.assertRegex(result.stderr, "certificate is not trusted.*set ca_file")
                self.assertEqual(front.received, 0)
        for front, options in ((right, ["ca_file=right.pem"]), (other, ["tls_verify=0"]),
                               (other, ["ca_file=other.pem", "verifyhost=camera.invalid"])):
            with self.subTest("trusted", url=url_at("HOST"), options=options):
                before = front.received
                result = use(url_at(front.address), options)
                self.assertEqual(result.returncode, 0, result.stderr)
                self.assertGreater(front.received, before)

    def test_https_and_what_a_server_refers_to(self) -> None:
        self.clip("clip.ts")
        port = self.web_server()

        def playlist(address: str) -> str:
            self.write("list.m3u8", f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:0.5,\nhttps://{address}/clip.ts\n"
                                    "#EXT-X-ENDLIST\n")
            return f"http://127.0.0.1:{port}/list.m3u8"

        self.assert_verified(self.read, port, lambda address: f"https://{address}/clip.ts")
        self.assert_verified(self.read, port, lambda address: f"http://127.0.0.1:{port}/to/https://{address}/clip.ts")
        self.assert_verified(self.read, port, playlist)

    def test_a_later_segment_that_is_not_trusted_is_an_error(self) -> None:
        self.clip("clip.ts", 200)
        front = self.front(port := self.web_server())
        self.write("list.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:10\n#EXTINF:10,\nclip.ts\n"
                                f"#EXTINF:10,\nhttps://{front.address}/clip.ts\n#EXT-X-ENDLIST\n")
        result = self.pixelmill("run", f"http://127.0.0.1:{port}/list.m3u8", "-o", "null")
        self.assertEqual((result.returncode, front.received), (1, 0))
        self.assertIn("ca_file", result.stderr)

    def test_https_outputs(self) -> None:
        for name in ("out.ts", "out.m3u8"):
            self.assert_verified(self.send, self.web_server(), lambda address: f"https://{address}/{name}")

    def test_rtsps_and_rtmps(self) -> None:
        server = self.enterContext(MediaServer(self.folder)).start()
        server.camera()
        wait_for(lambda: "is publishing" in server.log.read_text())
        for scheme, port in (("rtsps", server.rtsp), ("rtmps", server.rtmp)):
            self.assert_verified(self.read, port, lambda address: f"{scheme}://{address}/camera")
            self.assert_verified(self.send, port, lambda address: f"{scheme}://{address}/{scheme}")

    def test_no_rtsp_option_turns_verification_off(self) -> None:
        front = self.front(self.web_server())
        for scheme, option in (("rtsps", "protocol_whitelist=tcp,tls,rtp"), ("rtsp", "rtsp_transport=https")):
            result = self.read(f"{scheme}://admin:password@{front.address}/camera", [option])
            self.assertIn("certificate", result.stderr)
            self.assertEqual(front.received, 0)

    def test_the_daemon_names_the_key_and_finds_the_file_beside_its_config(self) -> None:
        server = self.enterContext(MediaServer(self.folder)).start()
        server.camera()
        good, bad, web = self.front(server.rtsp), self.front(server.rtsp), self.front(self.web_server())
        trust = '{ ca_file = "right.pem" }'
        pushes = (f'{{ push = "rtsps://{bad.address}/a" }}, {{ push = "rtsps://{good.address}/b", options = {trust} }}')
        daemon = self.serve(stream("unknown", f"rtsps://{bad.address}/camera") +
                            stream("playlist", f"https://{web.address}/live.m3u8") +
                            stream("known", f"rtsps://{good.address}/camera", more=f"input_options = {trust}") +
                            stream("pushed", outputs=pushes))
        added = daemon.ctl("add", "added", f"rtsps://{good.address}/camera", "--input-option", "ca_file=right.pem")
        self.assertEqual(added.returncode, 0, added.stderr)
        for name in ("unknown", "playlist"):
            self.assertRegex(daemon.wait_until(name, lambda status: status["error"])["error"], "ca_file.*input_options")
        for name in ("known", "added"):
            daemon.wait_state(name, "live")
        refused, _ = daemon.wait_until(
            "pushed", lambda status: status["outputs"][0]["error"] and status["outputs"][1]["working"])["outputs"]
        self.assertRegex(refused["error"], "ca_file.*output's options")
        wait_for(lambda: "is publishing to path 'b'" in server.log.read_text())
        self.assertEqual((bad.received, web.received), (0, 0))
