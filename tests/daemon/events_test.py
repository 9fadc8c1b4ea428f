"""Events: their recordings, the stored list, and who may see them."""

import json
import os
import subprocess
import time
from pathlib import Path

from case import Case, stream
from eventing import MASK_BOTTOM, SEES_LAMP, EventStream, LampCase, shown_in, stored
from serving import Daemon, Response, free_port, request, wait_for

RECORD = '{ record = "door/%H%M%S.mp4", when = "lit", before = 1.5, after = 0.5 }'


def first_clip(daemon: Daemon) -> Path:
    """Of the newest event."""
    return Path(wait_for(lambda: list(stored(daemon)[0]["clips"]))[0]["file"])


def shows_lamp_go_out(clip: Path) -> bool:
    try:
        frames = shown_in(clip)
    except subprocess.CalledProcessError:  # It has no frame yet.
        return False
    return any(frame.lit for frame in frames) and not frames[-1].lit


class Recordings(LampCase):
    def test_an_event_is_recorded_from_before_to_after_and_goes_with_its_recording(self) -> None:
        daemon = self.serve(self.door(RECORD))
        events = self.enterContext(EventStream(daemon.control))
        self.assertIn("text/event-stream", events.header)
        self.let_pass(daemon, 2.5)
        self.assertFalse((self.folder / "door").exists())

        self.camera.lit = True
        start = events.next()
        start_id = events.last_id
        self.assertEqual((start["stream"], start["result"], start["end"], start["results"]["lit"]),
                         ("door", "lit", None, 2))
        picture = wait_for(lambda: (got := daemon.api("GET", start["picture"])).status == 200 and got.body or None)
        self.assertTrue(shown_in(picture)[0].lit)
        self.camera.lit = False
        end = events.next()
        self.assertEqual((end["id"], end["active"], end["peak"]), (start["id"], False, 2))
        with EventStream(daemon.control, headers=f"Last-Event-ID: {start_id}\r\n") as resumed:
            self.assertEqual(resumed.next(), end)

        self.let_pass(daemon, 2)
        clip = first_clip(daemon)
        self.assertEqual(daemon.stop(), 0)
        frames = shown_in(clip)
        lit = [frame.time for frame in frames if frame.lit]
        self.assertGreaterEqual(lit[0] - frames[0].time, 1.5)
        self.assertLess(lit[0] - frames[0].time, 4.5)
        self.assertAlmostEqual(frames[-1].time - lit[-1], 1, delta=0.5)

        daemon.start()
        [event] = stored(daemon)
        self.assertEqual([event[key] for key in ("id", "start", "end")], [end[key] for key in ("id", "start", "end")])
        self.assertEqual(daemon.must("GET", event["picture"]).body, picture)
        self.assertEqual(stored(daemon, "?stream=yard") + stored(daemon, f"?before={event['id']}"), [])
        self.assertIn(str(clip), daemon.ctl("events", "door").stdout)
        self.assertEqual(json.loads(daemon.ctl("events", "--json").stdout)[0]["id"], event["id"])
        clip.write_bytes(clip.read_bytes() + os.urandom(300_000))  # So that it is sent in several pieces.
        self.assert_serves_ranges(daemon, event["clips"][0]["url"], clip.read_bytes())

        clip.parent.rename(self.folder / "unmounted")
        self.assertEqual(len(stored(daemon)), 1)
        (self.folder / "unmounted").rename(clip.parent)
        clip.unlink()
        self.assertEqual(stored(daemon), [])
        wait_for(lambda: not list((self.folder / "state/events").iterdir()))

    def assert_serves_ranges(self, daemon: Daemon, url: str, whole: bytes) -> None:
        size = len(whole)
        for wanted, status, body, content_range in [
                ("", 200, whole, None), ("bytes=0-", 206, whole, f"bytes 0-{size - 1}/{size}"),
                ("bytes=10-19", 206, whole[10:20], f"bytes 10-19/{size}"),
                ("bytes=-5", 206, whole[-5:], f"bytes {size - 5}-{size - 1}/{size}"),
                (f"bytes=9-{2 ** 64 - 1}", 206, whole[9:], f"bytes 9-{size - 1}/{size}"),
                ("bytes=9-3", 200, whole, None), ("bytes=0-1,5-6", 200, whole, None)]:
            response = request(daemon.control, "GET", url, headers={"Range": wanted})
            self.assertEqual((response.status, response.headers["Content-Type"], response.headers["Content-Range"]),
                             (status, "video/mp4", content_range), wanted)
            self.assertEqual(response.body, body, wanted)
        self.assertEqual(request(daemon.control, "GET", url, headers={"Range": f"bytes={size}-"}).status, 416)

    def test_an_event_survives_kill_9_and_expires_with_keep_hours(self) -> None:
        daemon = self.serve(self.door(RECORD.replace("after", "keep_hours = 1, after")))
        self.let_pass(daemon, 2.5)
        self.camera.lit = True
        wait_for(lambda: stored(daemon))
        clip = first_clip(daemon)
        self.let_pass(daemon, 1.5)
        wait_for(lambda: any(clip.name in file.read_text() for file in self.folder.glob("state/events/*.json")))
        daemon.kill()
        self.camera.lit = False
        frames = shown_in(clip)
        self.assertGreaterEqual(next(frame.time for frame in frames if frame.lit) - frames[0].time, 1.5)

        daemon.start()
        [event] = stored(daemon)
        self.assertGreater(event["end"], event["start"])
        self.assertEqual((event["active"], event["clips"][0]["file"]), (False, str(clip)))

        self.assertEqual(daemon.stop(), 0)
        os.utime(clip, (time.time() - 7200,) * 2)
        daemon.start()
        wait_for(lambda: not clip.exists() and not stored(daemon))

    def test_nothing_from_before_a_mask_is_recorded_or_shown_to_a_viewer(self) -> None:
        port = free_port()
        self.write("token", "secret")
        self.write("view", "look")
        http = f"[http]\nlisten = ':{port}'\ntoken_file = 'token'\nview_token_file = 'view'\n"
        daemon = self.serve(http + self.door(RECORD.replace("1.5", "30")))

        def get(target: str, token: str = "") -> Response:
            return request(port, "GET", target, headers={"Authorization": f"Bearer {token}"} if token else {})

        events = self.enterContext(EventStream(port, headers="Authorization: Bearer look\r\n"))
        self.let_pass(daemon, 1)
        self.flash(events)
        first_clip(daemon)
        [old] = get("/api/stored-events", "look").json()
        url = old["clips"][0]["url"]
        self.assertEqual([get(target).status for target in (url, url.split("?")[0], url + "0")], [200, 401, 401])
        self.assertEqual(get("/api/status?" + url.split("?")[1]).status, 401)

        daemon.must("POST", "/api/streams/door/filters", {"filter": MASK_BOTTOM})
        self.let_pass(daemon, 0.5)
        self.flash(events)
        clip = first_clip(daemon)
        wait_for(lambda: shows_lamp_go_out(clip))
        self.assertTrue(all(frame.masked for frame in shown_in(clip)))

        new, redacted = get("/api/stored-events", "look").json()
        self.assertTrue(shown_in(wait_for(lambda: get(new["picture"]).status == 200 and get(new["picture"]).body
                                          or None))[0].masked)
        self.assertEqual((redacted["id"], redacted["picture"], redacted["clips"]), (old["id"], None, []))
        self.assertEqual([get(url).status, get(old["picture"]).status], [403, 403])
        self.assertEqual(get(url.split("?")[0], "secret").status, 200)
        other_ticket = new["picture"].split("?")[1]
        self.assertEqual(get(url.split("?")[0] + "?" + other_ticket).status, 401)

        daemon.must("PATCH", "/api/streams/door", {"hidden": True})
        self.assertEqual((get("/api/stored-events", "look").json(), get(new["picture"]).status), ([], 404))
        with EventStream(daemon.control) as all_events:
            self.flash(all_events)
        daemon.must("PUT", "/api/streams/yard", {"input": "stream:door", "filters": ["./lamp.cl"], "outputs": [
            {"record": "yard/%H%M%S.mp4", "when": "lit"}]})
        self.camera.lit = True
        self.assertEqual(events.next()["stream"], "yard")


class Mistakes(Case):
    def test_when_must_name_a_result(self) -> None:
        self.write("lamp.cl", SEES_LAMP)
        wrong = stream("door", filters=["./lamp.cl"], outputs=RECORD.replace('"lit"', '"lid"'))
        refusal = self.pixelmill("serve", "--config", self.write("wrong.toml", wrong))
        self.assertEqual(refusal.returncode, 2)
        self.assertRegex(refusal.stderr, r"wrong.toml:4: streams.door.outputs\[0\]: .*did you mean 'lit'")

        daemon = self.serve(stream("door", filters=["./lamp.cl"], outputs=RECORD))
        response = daemon.api("DELETE", "/api/streams/door/filters/0")
        self.assertEqual(response.status, 400)
        self.assertIn("needs a filter that gives this result", response.json()["error"])
