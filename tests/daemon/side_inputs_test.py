"""Videos, URLs and other streams as the arguments of a live stream's filters."""

import json
import signal
import subprocess
import time
import unittest
from typing import Callable

from cameras import FFMPEG, MediaServer
from case import decode, stream
from masking import HOLDS_BACK, LEFT, RIGHT, MaskCase, door, hidden, hidden_from_new_reader, hidden_in_snapshot
from serving import Daemon, Frame, free_port, request, wait_for

SECRET = "hunter2"
RED, BLUE, WHITE, NO_SIGNAL = (255, 0, 0), (0, 0, 255), (255, 255, 255), (28, 28, 28)


def shows(*cells: tuple[int, int, int]) -> Callable[[Frame], bool]:
    """Whether the cells of a grid of two by two have these colours, above where "no signal" is written."""
    def colour(frame: Frame, cell: int) -> tuple[int, ...]:
        return frame.rgb(frame.width * (1 + cell % 2 * 2) // 4, frame.height * (1 + cell // 2 * 4) // 8)
    return lambda frame: all(abs(a - b) < 16 for cell, wanted in enumerate(cells)
                             for a, b in zip(colour(frame, cell), wanted))


class SideInputsTest(MaskCase):
    @staticmethod
    def camera(server: MediaServer, colour: str) -> subprocess.Popen[bytes]:
        return server.camera([*FFMPEG, "-re", "-f", "lavfi", "-i", f"color={colour}:size=160x120:rate=20"], colour)

    def test_a_grid_goes_on_while_any_camera_is_late_or_down(self) -> None:
        server = self.enterContext(MediaServer(self.folder))
        config = json.loads((self.folder / "mediamtx.yml").read_text())
        self.write("mediamtx.yml", json.dumps(config | {"readTimeout": "300s"}))  # It keeps a camera that is late.
        server.start()
        grid = f"grid with={server.url('blue')} with=stream:door width=160 height=120"
        daemon = self.serve(door() + stream("wall", server.url("red"), [grid], more="timeout_seconds = 300"))
        reader = self.reader("wall")
        # Neither camera has ever been there.
        self.assertFalse(reader.until(shows(NO_SIGNAL, NO_SIGNAL, WHITE))[-1].placeholder)

        first, second = self.camera(server, "red"), self.camera(server, "blue")
        reader.until(shows(RED, BLUE, WHITE))
        reconnects = daemon.stream("wall")["reconnects"]
        second.send_signal(signal.SIGSTOP)
        frames = reader.until(shows(RED, NO_SIGNAL, WHITE))
        self.assertGreater(len(frames), 10)
        second.kill()
        self.camera(server, "blue")
        reader.until(shows(RED, BLUE, WHITE))

        first.send_signal(signal.SIGSTOP)
        frames = reader.until(shows(NO_SIGNAL, BLUE, WHITE))
        first.send_signal(signal.SIGCONT)
        self.assert_in_order(frames + reader.until(shows(RED, BLUE, WHITE)))
        self.assertEqual(daemon.stream("wall")["reconnects"], reconnects)

        first.kill()
        daemon.wait_state("wall", "down")
        reader.fresh()
        reader.until(shows(NO_SIGNAL, BLUE, WHITE))
        frames = reader.take(30)
        self.assert_in_order(frames)
        # At the rate of the cameras, and not at the five a second of "no signal" alone.
        self.assertLess(min(b.time_ns - a.time_ns for a, b in zip(frames, frames[1:])), 150e6)

    def test_a_mask_behind_a_grid_shows_no_camera_until_the_size_is_known(self) -> None:
        absent = f"rtsp://127.0.0.1:{free_port()}/camera"
        self.serve(door() + stream("wall", absent, ["grid with=stream:door with=stream:door width=160", LEFT]))
        self.reader("door").live()
        self.assertTrue(all(frame.placeholder and not shows((0, 0, 0), WHITE)(frame)
                            for frame in self.reader("wall").take(10)))

    def test_a_side_input_gets_nothing_from_before_a_new_mask(self) -> None:
        daemon = self.serve(door(LEFT) + stream("copy", filters=["overlay file=stream:door", HOLDS_BACK]))
        reader = self.reader("copy")
        reader.until(lambda frame: min(frame.rgb(120, 20)) > 240 and hidden(frame.pixels, 4) == {LEFT})

        def covers(mask: str, masks: set[str], frame: Frame) -> bool:
            return mask in masks or max(frame.rgb(120 if mask == RIGHT else 40, 20)) < 50  # Or "no signal".

        for mask in [RIGHT, LEFT] * 3:
            daemon.must("PUT", "/api/streams/door/filters", [mask])
            first = self.reader("copy").next()
            self.assertTrue(covers(mask, hidden(first.pixels, 4), first))
            # A reader that was there before gets the frames that were on their way, and no more.
            reader.fresh()
            time.sleep(0.15)
            for frame in [reader.fresh(), *reader.take(2)]:
                self.assertTrue(covers(mask, hidden(frame.pixels, 4), frame))
            wait_for(lambda: hidden_from_new_reader(self.folder / "copy.sock") == {mask})
            wait_for(lambda: hidden_in_snapshot(daemon, "copy", "?filters=1") == {mask})

    def test_streams_must_exist_and_not_read_each_other_in_a_circle(self) -> None:
        daemon = self.serve(door() + stream("a", filters=["overlay file=stream:door"]) + stream("b", "stream:a"))
        for name, error in (("b", "circle"), ("door", "circle"), ("dor", "there is no such stream")):
            response = daemon.api("POST", "/api/streams/door/filters", {"filter": f"grid with=stream:{name}"})
            self.assertEqual(response.status, 400)
            self.assertIn(error, response.json()["error"])
        on_two_lines = ["grid with='white.mkv\nstream:b'"]
        self.assertIn("circle", daemon.api("PUT", "/api/streams/door/filters", on_two_lines).json()["error"])
        daemon.must("PUT", "/api/streams/b/filters", ["grid with=stream:a"])
        self.assertEqual(daemon.ctl("set", "b", "grid", "with=stream:door", "with=white.mkv").returncode, 0)
        self.assertEqual(daemon.stream("b")["filters"], ["grid with=stream:door with=white.mkv"])
        self.assertEqual(daemon.stream("b")["reads"], ["a", "door"])
        self.assertIn("stream a reads door", daemon.api("DELETE", "/api/streams/door").json()["error"])
        folder = '[folders.in]\nwatch = "in"\noutput = "out"\nfilters = ["overlay file=stream:door"]\n'
        self.assertIn("cannot read a stream", daemon.reload(door() + folder).json()["error"])

    def all_that_is_shown(self, daemon: Daemon) -> str:
        routes = ("/api/status", "/api/streams/wall", "/api/streams/wall/config.toml", "/metrics")
        return ("".join(daemon.must("GET", route).body.decode() for route in routes) + daemon.log()
                + daemon.ctl("status", "wall").stdout)

    def test_a_url_among_the_values_is_never_shown(self) -> None:
        server = self.enterContext(MediaServer(self.folder, SECRET)).start()
        self.camera(server, "blue")
        url = server.url("blue").replace("://", f"://viewer:{SECRET}@")
        grid = f"grid with={url} with=http://127.0.0.1:{free_port()}/?key={SECRET}"
        daemon = self.serve(stream("wall", "white.mkv", [grid, "copy"], more="loop = true"), "--verbose")
        reader = self.reader("wall")
        reader.until(shows(WHITE, BLUE, NO_SIGNAL))
        shown = daemon.stream("wall")["filters"]
        self.assertIn(f"with=rtsp://***@127.0.0.1:{server.rtsp}/***", shown[0])

        # The console sends the filters back as it got them, and changes one value at a time.
        daemon.must("PUT", "/api/streams/wall/filters", shown[::-1])
        daemon.must("PATCH", "/api/streams/wall/filters/1", {"columns": 2})
        self.assertTrue(all(map(shows(WHITE, BLUE), [reader.fresh(), *reader.take(5)])))
        errors = ""
        for method, route, body in (
                ("POST", "/filters", {"filter": shown[0] + " columns=3"}),
                ("PATCH", "/filters/1", {"with": "rtsp://***@127.0.0.1:1/***"}),
                ("PATCH", "", {"filters": shown}),
                ("POST", "/filters", {"filter": f"overlay {url}"}),
                ("POST", "/filters", {"filter": f"overlay file={url.replace('//', '/')}"}),
                ("POST", "/filters", {"filter": f"lut file={url}"})):
            response = daemon.api(method, "/api/streams/wall" + route, body)
            self.assertEqual(response.status, 400, body)
            errors += response.body.decode()
        self.assertNotIn(SECRET, errors + self.all_that_is_shown(daemon))

    def test_only_the_control_token_may_name_a_file_or_url(self) -> None:
        self.write("token", "c" * 32)
        self.write("view", "v" * 32)
        port = free_port()
        daemon = self.serve(f'[http]\nlisten = ":{port}"\ntoken_file = "token"\nview_token_file = "view"\n'
                            + door("overlay file=white.mkv"))
        for method, route, body in (("POST", "/filters", {"filter": "overlay file=white.mkv"}),
                                    ("PATCH", "/filters/0", {"file": f"http://127.0.0.1:{port}/"})):
            response = request(port, method, "/api/streams/door" + route, body, {"Authorization": "Bearer " + "v" * 32})
            self.assertEqual(response.status, 403)
        for value in ("absent.mkv", "-", "token", "."):
            self.assertEqual(daemon.api("PATCH", "/api/streams/door/filters/0", {"file": value}).status, 400, value)
        self.assertEqual(daemon.stream("door")["filters"], ["overlay file=white.mkv"])

    def test_a_video_plays_on_through_changes_and_is_read_again_when_replaced(self) -> None:
        def video(graph: str) -> None:
            subprocess.run([*FFMPEG, "-f", "lavfi", "-i", graph, self.folder / "new.mkv"], check=True)
            (self.folder / "new.mkv").rename(self.folder / "side.mkv")

        video("color=red:size=160x120:rate=20:duration=1,drawbox=color=blue:t=fill:enable='gt(t,0.5)'")
        daemon = self.serve(door("overlay file=side.mkv"))
        reader = self.reader("door")
        reader.until(shows(BLUE))
        daemon.must("PATCH", "/api/streams/door/filters/0", {"x": 2})
        self.assertTrue(all(map(shows(BLUE), reader.take(30))))
        daemon.must("PATCH", "/api/streams/door/filters/0", {"loop": True})
        for colour in (RED, BLUE, RED):
            reader.until(shows(colour))
        video("color=black:size=160x120:rate=20:duration=1")
        reader.until(shows((0, 0, 0)))

    def test_a_watched_folder_and_run_take_videos_and_urls(self) -> None:
        subprocess.run([*FFMPEG, "-f", "lavfi", "-i", "color=red:size=160x120:rate=20:duration=0.5,"
                        "drawbox=color=blue:t=fill:enable='gt(n,4)'", self.folder / "side.mkv"], check=True)
        (self.folder / "in").mkdir()
        self.clip("in/a.mkv")
        filters = [f"overlay file=http://127.0.0.1:{self.serve_folder()}/side.mkv"]
        self.serve('[folders.in]\nwatch = "in"\noutput = "out"\nsettle_seconds = 0.1\n'
                   f"filters = {json.dumps(filters)}\n")
        wait_for((self.folder / "out/a.mkv").exists)
        pixels = decode(self.folder / "out/a.mkv", 10)
        for frame in range(10):
            self.assert_colour(pixels[frame * 160 * 120 * 3:][:3], RED if frame <= 4 else BLUE, 16)

        server = self.enterContext(MediaServer(self.folder)).start()
        self.camera(server, "red")
        self.camera(server, "blue")
        wait_for(lambda: server.log.read_text().count("is publishing") == 2)
        for source in ("white.mkv", server.url("red")):
            result = self.pixelmill("run", source, "--duration", "3", "-o", "run.mkv", "--overwrite",
                                    "-f", f"overlay file={server.url('blue')}")
            self.assertEqual(result.returncode, 0, result.stderr)
            self.assert_colour(decode(self.folder / "run.mkv", 55)[-3:], BLUE, 16)


if __name__ == "__main__":
    unittest.main()
