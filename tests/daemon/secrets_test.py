"""No part of a URL but its scheme, host and port, and no secret option, is ever shown."""

import base64
import http.server
import json
import socket
import threading
import tomllib

from cameras import MediaServer
from case import PATTERN, Case
from serving import Daemon, free_port

SECRET = "s3cr3t"


def table(name: str, source: str, more: str = "") -> str:
    return f"[streams.{name}]\ninput = {json.dumps(source)}\n{more}\n"


# A password in these is cut in two by libav's rules, or they lack the form of a URL.
MALFORMED = [f"rtsp:/admin:{SECRET}@127.0.0.1/main", f"rtsp//admin:{SECRET}@127.0.0.1/main",
             f"rtsp;//127.0.0.1/{SECRET}", f"admin:{SECRET}@127.0.0.1/main", f"127.0.0.1/video?pwd={SECRET}",
             f"rtmp:127.0.0.1/live/{SECRET}", f"cache:http://127.0.0.1/{SECRET}",
             f"rtsp://127.0.0.1:{SECRET}#x@127.0.0.1/main", f"rtsp://127.0.0.1:{SECRET}/x@127.0.0.1/main",
             f"rtsp://admin:p@{SECRET}!#x@127.0.0.1/main", f"rtsp://127.0.0.1&password={SECRET}"]


class TellingServer(http.server.BaseHTTPRequestHandler):
    """Gives out URLs and cookies with secrets of its own, and repeats the path in its errors."""

    def do_GET(self) -> None:
        here = f"http://{self.headers['Host']}"
        playlist = (f'#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXT-X-SESSION-DATA:URI="about?id={SECRET}"\n'
                    f'#EXT-X-KEY:METHOD=AES-128,URI="{SECRET}.key"\n#EXTINF:1,\n{SECRET}/a b.ts?token={SECRET}\n'
                    "#EXT-X-ENDLIST\n")
        if self.path == "/moved":
            self.send_response(302)
            self.send_header("Location", f"{here}/{SECRET}/list.m3u8?token={SECRET}")
            self.end_headers()
        elif ".m3u8" in self.path:
            self.send_response(200)
            self.send_header("Set-Cookie", f"session={SECRET}; expires=never")
            self.end_headers()
            self.wfile.write(playlist.encode())
        else:
            self.send_error(404, f"There is no {self.path.removeprefix('/')}")

    def log_message(self, *_: object) -> None:
        pass


class Secrets(Case):
    def closed_urls(self) -> list[str]:
        """Their port is held, and nothing listens on it."""
        (holder := self.enterContext(socket.socket())).bind(("127.0.0.1", 0))
        host = f"127.0.0.1:{holder.getsockname()[1]}"
        return [f"http://{host}/video?user=me@example.com&pwd={SECRET}", f"http://{host}/video?pwd=P@{SECRET}",
                f"http://{host}/video?name=a b&pwd={SECRET}", f"http://{host}/video?name='a\"&pwd={SECRET}",
                f"rtsp://{host}/user=admin&password={SECRET}", f"RTSP://admin:a@b {SECRET}@{host}/{SECRET}",
                f"rtmp://{host}/live/{SECRET}", f"rtmp://{host}/{SECRET}", f"tcp://{host}?key={SECRET}",
                f"srt://127.0.0.1:{free_port(socket.SOCK_DGRAM)}?connect_timeout=100&passphrase=P@{SECRET}{SECRET}"]

    def web_server(self, handler: type[http.server.BaseHTTPRequestHandler]) -> str:
        server = self.enterContext(http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler))
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        self.addCleanup(server.shutdown)
        return f"127.0.0.1:{server.server_port}"

    def assert_fails_without_secret(self, *arguments: str) -> str:
        result = self.pixelmill("--verbose", *arguments)
        self.assertIn(result.returncode, (1, 2), result.stderr)
        self.assertNotIn(SECRET, result.stdout + result.stderr)
        return result.stderr

    def assert_nothing_shown(self, daemon: Daemon) -> None:
        names = [stream["name"] for stream in daemon.must("GET", "/api/streams").json()]
        for target in ["/metrics", "/api/status", *(f"/api/streams/{name}{part}" for name in names
                                                    for part in ("", "/config.toml"))]:
            self.assertNotIn(SECRET, daemon.must("GET", target).body.decode(), target)
        for arguments in (["status"], ["status", "--json"]):
            self.assertNotIn(SECRET, daemon.ctl(*arguments).stdout)
        self.assertNotIn(SECRET, daemon.log())

    def test_the_daemon_shows_only_scheme_host_and_port(self) -> None:
        urls, server = self.closed_urls(), self.web_server(TellingServer)
        inputs = [*urls, *MALFORMED, f"http://{server}/moved", f"http://{server}/{SECRET}"]
        pushes = ", ".join(f"{{ push = {json.dumps(url)} }}" for url in [*urls, *MALFORMED[-4:]])
        pushes += f", {{ device = {json.dumps(urls[8])} }}"
        keys = ("passphrase streamid headers cookies referer http_proxy post_data key iv decryption_key rtmp_playpath "
                "rtmp_conn srtp_in_params secret ftp-password pasword")
        options = "input_options = { " + ", ".join(f'{key} = "{SECRET}"' for key in keys.split()) + " }"
        daemon = self.serve("".join(table(f"in{i}", url) for i, url in enumerate(inputs)) +
                            table("options", urls[6], options) + table("out", PATTERN, f"outputs = [{pushes}]"), "-v")
        for i in range(len(inputs)):
            daemon.wait_until(f"in{i}", lambda status: status["error"])
        daemon.wait_until("out", lambda status: all(output["error"] for output in status["outputs"]))
        self.assert_nothing_shown(daemon)

        origin = urls[0].removesuffix(f"/video?user=me@example.com&pwd={SECRET}")
        self.assertEqual(daemon.stream("in0")["input"], origin)
        self.assertIn(f"cannot read {origin}: Connection refused", daemon.stream("in0")["error"])
        self.assertEqual(daemon.stream("out")["outputs"][0]["target"], origin)

    def test_run_shows_no_secret_of_an_input(self) -> None:
        server = self.web_server(TellingServer)
        for url in [*self.closed_urls(), *MALFORMED, f"http://{server}/moved", f"http://{server}/{SECRET}"]:
            with self.subTest(url):
                self.assert_fails_without_secret("run", url, "-o", "null")

    def test_run_shows_no_secret_of_an_output(self) -> None:
        urls = self.closed_urls()
        for url in [urls[2], urls[4], urls[6], urls[9], MALFORMED[0], MALFORMED[5], MALFORMED[7]]:
            with self.subTest(url):
                self.assert_fails_without_secret("run", PATTERN, "--duration", "0.1", "-o", url)
        self.assert_fails_without_secret("run", PATTERN, "--format", "frames", "-o", urls[8])
        self.assert_fails_without_secret("run", PATTERN, "--format", "mpegts", "-o", MALFORMED[0])
        self.assert_fails_without_secret("run", PATTERN, "-o", f"http://127.0.0.1:{free_port()}/{SECRET}/%d.png")

    def test_a_url_in_the_wrong_place_is_not_repeated(self) -> None:
        url = self.closed_urls()[4]
        self.write("listen.toml", table("a", PATTERN, f"outputs = [{{ listen = {json.dumps(url)} }}]"))
        for arguments in ([url], ["run", url, url, "-o", "out/"], ["run", PATTERN, f"--listen={url}"],
                          ["run", PATTERN, "-o", "null", "--input-option", url], ["ctl", "add", "a", url, url],
                          ["run", url, "-o", "null", "--report", url],
                          ["run", url, "--input-format", "frames", "-o", "null"],
                          ["run", PATTERN, "-o", "null", "-f", f"overlay file={url}"],
                          ["run", PATTERN, "-o", "null", "-f", f"{url}.cl"],
                          ["serve", "--check", "--config", "listen.toml"]):
            with self.subTest(arguments):
                self.assert_fails_without_secret(*arguments)

    def test_a_piece_of_a_password_is_never_taken_for_the_host(self) -> None:
        # "127.1" is loopback too, so nothing would leave this machine if it were taken for the host.
        for account in ("admin:p@127.1#x", "admin:p@127.1/x", "admin:p@127.1?x", "127.1:123#x", "127.1:123/x"):
            with self.subTest(account):
                message = self.assert_fails_without_secret("run", f"rtsp://{account}@127.0.0.1/main", "-o", "null")
                self.assertIn("%2F %3F %23", message)
                self.assertNotIn("127.1", message)

    def test_unescaped_passwords_and_paths_reach_the_server_and_no_output(self) -> None:
        password, clip = f"{SECRET} @:'\"é!$&", self.clip("clip.ts").read_bytes()
        account = "Basic " + base64.b64encode(f"me@home:{password}".encode()).decode()

        class Guarded(TellingServer):
            def do_GET(self) -> None:
                known = self.headers["Authorization"] == account
                self.send_response(200 if known and self.path == f"/a@b/{SECRET}?user=me@example.com" else 401)
                self.send_header("WWW-Authenticate", 'Basic realm="camera"')
                self.send_header("Content-Length", str(len(clip)))
                self.end_headers()
                self.wfile.write(clip)

        url = f"http://me@home:{password}@{self.web_server(Guarded)}/a@b/{SECRET}?user=me@example.com"
        result = self.pixelmill("-v", "run", url, "-o", "out.mkv", "--report", "report.json")
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertEqual(json.loads((self.folder / "report.json").read_text())["frames"], 10)
        self.assertNotIn(SECRET, result.stderr)
        for name in ("out.mkv", "report.json"):
            self.assertNotIn(SECRET.encode(), (self.folder / name).read_bytes())

    def test_a_server_that_repeats_a_stream_key_does_not_get_it_into_the_log(self) -> None:
        server = self.enterContext(MediaServer(self.folder)).start()
        for url in (f"rtmp://127.0.0.1:{server.rtmp}/live/{SECRET}", server.url(SECRET)):
            self.assert_fails_without_secret("run", url, "-o", "null")

    def test_a_file_with_a_name_like_a_url_is_still_a_file(self) -> None:
        self.clip("clip.mkv").rename(self.folder / "10:30@home?take=2.mkv")
        result = self.pixelmill("run", "10:30@home?take=2.mkv", "-o", "10:31@home.mkv")
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertTrue((self.folder / "10:31@home.mkv").exists())

    def test_offered_settings_are_refused_until_each_gap_is_filled(self) -> None:
        host = f"127.0.0.1:{free_port()}"
        # Each has one gap: what is offered, and what was left out.
        gaps = {"query": (table("query", f"rtsp://{host}/cam?channel=2"), "cam?channel=2"),
                "account": (table("account", f"rtsp://admin:{SECRET}@{host}"), f"admin:{SECRET}"),
                "password": (table("password", f"rtsp://{host}", f'username = "a"\npassword = "{SECRET}"'), SECRET),
                "typo": (table("typo", MALFORMED[0]), MALFORMED[0]),
                "option": (table("option", f"http://{host}", 'input_options = { headers = "A: b", seekable = "0" }'),
                           "A: b"),
                "push": (table("push", PATTERN, f'outputs = [{{ push = "rtmp://{host}/live/{SECRET}" }}]'),
                         f"live/{SECRET}")}
        daemon = self.serve("".join(config for config, _ in gaps.values()))
        for name, (config, left_out) in gaps.items():
            with self.subTest(name):
                offered = daemon.must("GET", f"/api/streams/{name}/config.toml").body.decode()
                refused = self.pixelmill("serve", "--check", "--config", self.write("pasted.toml", offered))
                self.assertEqual(refused.returncode, 2)
                self.assertRegex(refused.stderr, rf"pasted.toml:\d+: streams.{name}\..*\*\*\* marks a secret")
                filled = tomllib.loads(offered.replace("***", left_out))["streams"][name]
                self.assertEqual({key: value for key, value in filled.items() if value},
                                 tomllib.loads(config)["streams"][name])

                response = daemon.api("PUT", "/api/streams/copy", daemon.stream(name)["settings"])
                self.assertEqual(response.status, 400)
                self.assertIn("*** marks a secret", response.json()["error"])

    def test_offered_settings_without_secrets_are_the_same_stream(self) -> None:
        daemon = self.serve("")
        settings = {"input": "test:", "input_options": {"size": "160x120", "rate": "20"}, "fps": 0.1 + 0.2,
                    "timeout_seconds": 7.0, "loop": True, "filters": ["text text='a \"b\" \\ é\x7f\t\U0001f600'"],
                    "outputs": [{"listen": "it's.sock", "format": "mpegts",
                                 "options": {"x264-params": "ref=1", "crf": "30"}},
                                {"record": "r/%H%M%S.mkv", "keep_megabytes": 1e12, "keep_hours": 0.0001}]}
        daemon.must("PUT", "/api/streams/a-1", settings)
        self.assertEqual(daemon.stream("a-1")["settings"], settings)
        offered = daemon.must("GET", "/api/streams/a-1/config.toml").body.decode()
        self.assertEqual(tomllib.loads(offered), {"streams": {"a-1": settings}})
        result = self.pixelmill("serve", "--check", "--config", self.write("pasted.toml", offered))
        self.assertEqual(result.returncode, 0, result.stderr)
