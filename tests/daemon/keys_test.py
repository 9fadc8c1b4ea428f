"""Keys for one stream, and streams that are hidden from the viewing token."""

from case import PATTERN, decode, stream
from masking import LEFT, door, hidden
from serving import Daemon, request
from watching import VIEW, WatchCase, read_boxes

DOOR = "/api/streams/door"


def add_key(daemon: Daemon, name: str, *options: str) -> str:
    result = daemon.ctl("add-key", "door", name, *options)
    result.check_returncode()
    return result.stdout.strip()


class Keys(WatchCase):
    def test_a_key_opens_the_pictures_of_its_stream_and_nothing_else(self) -> None:
        daemon = self.start(door(LEFT, more="hidden = true") + stream("yard"))
        daemon.wait_state("door", "live")
        key, boxes_key = add_key(daemon, "kitchen"), add_key(daemon, "detector", "--scope", "boxes")
        foreign_page = {"Sec-Fetch-Site": "cross-site", "Origin": "http://other.example"}
        self.assertEqual(self.get(f"{DOOR}/snapshot.jpg?width=160&key={key}", foreign_page).status, 200)
        self.assertEqual(self.get(f"{DOOR}/snapshot.jpg", {"Authorization": f"Bearer {key}"}).status, 200)
        self.assertEqual(self.get(f"{DOOR}/snapshot.jpg?filters=1&key={key}").status, 403)
        self.assertEqual(self.get(f"/api/streams/yard/snapshot.jpg?key={key}").status, 403)
        for wrong in ("", key[:-1], key + "0", "control", "view"):
            self.assertEqual(self.get(f"{DOOR}/snapshot.jpg?key={wrong}").status, 401)

        for path, item in daemon.must("GET", "/openapi.json").json()["paths"].items():
            target = path.format(name="door", index=0, id=1, key="kitchen")
            for method in item.keys() - {"parameters"}:
                schemes = {name for scheme in item[method].get("security", [{"control": []}]) for name in scheme}
                for scheme, secret in (("picturesKey", key), ("boxesKey", boxes_key)):
                    if schemes and scheme not in schemes:
                        self.assertEqual(request(self.port, method.upper(), f"{target}?key={secret}").status, 403, path)

    def test_a_key_outlasts_a_restart_is_never_written_down_and_can_be_revoked(self) -> None:
        daemon = self.start(door())
        key, other = add_key(daemon, "kitchen"), add_key(daemon, "hall")
        daemon.kill()
        daemon.command.append("--verbose")
        daemon.start()
        self.assertRegex(daemon.ctl("keys", "door").stdout, r"hall +pictures +2.*\nkitchen +pictures +2")
        with self.watching(f"{DOOR}/live.mp4?key={key}") as video, \
                self.watching(f"{DOOR}/live.mjpeg?key={key}") as stills:
            read_boxes(video, 1)
            daemon.ctl("revoke-key", "door", "kitchen").check_returncode()
            video.read()
            stills.read()
        self.assertEqual(self.get(f"{DOOR}/snapshot.jpg?key={other}").status, 200)
        written = [file.read_text() for file in self.folder.glob("state/**/*") if file.is_file()]
        for text in (*written, daemon.log(), daemon.ctl("keys", "door", "--json").stdout):
            self.assertNotIn(key, text)
            self.assertNotIn(other, text)
        daemon.kill()
        daemon.start()
        self.assertEqual(self.get(f"{DOOR}/snapshot.jpg?key={key}").status, 401)

    def test_a_new_stream_of_the_same_name_does_not_inherit_keys(self) -> None:
        daemon = self.start(door())
        key = add_key(daemon, "kitchen")
        self.assertEqual(daemon.reload(self.http).status, 200)
        self.assertEqual([entry["name"] for entry in daemon.must("GET", f"{DOOR}/keys").json()], ["kitchen"])
        daemon.must("PUT", DOOR, {"input": PATTERN})
        self.assertEqual(self.get(f"{DOOR}/snapshot.jpg?key={key}").status, 401)
        add_key(daemon, "kitchen")
        daemon.must("DELETE", DOOR)
        self.assertEqual(list(self.folder.glob("state/keys/*")), [])

    def test_wrong_requests_for_keys_are_refused(self) -> None:
        daemon = self.start(door())
        for body in ({}, {"name": "../up"}, {"name": "a", "scope": "control"}, {"name": "a", "key": "mine"}):
            self.assertEqual(daemon.api("POST", f"{DOOR}/keys", body).status, 400, body)
        self.assertEqual(daemon.api("POST", "/api/streams/absent/keys", {"name": "a"}).status, 404)
        self.assertEqual(daemon.api("DELETE", f"{DOOR}/keys/absent").status, 404)
        self.assertEqual(self.get(f"{DOOR}/keys", VIEW).status, 403)
        statuses = [daemon.api("POST", f"{DOOR}/keys", {"name": f"k{i}"}).status for i in (0, *range(33))]
        self.assertEqual(statuses, [201, 409, *[201] * 31, 409])


class Hidden(WatchCase):
    def test_to_the_viewing_token_a_hidden_stream_does_not_exist(self) -> None:
        daemon = self.start(door(more="hidden = true") + stream("yard"))
        daemon.wait_state("door", "live")
        for route in ("", "/snapshot.jpg", "/snapshot.png", "/live.mjpeg", "/live.mp4", "/results"):
            answer, absent = self.get(DOOR + route, VIEW), self.get(f"{DOOR}z{route}", VIEW)
            self.assertEqual((answer.status, answer.body), (404, absent.body.replace(b"doorz", b"door")))
        for target in ("/api/status", "/api/streams", "/metrics"):
            self.assertIn(b"yard", self.get(target, VIEW).body)
            self.assertNotIn(b"door", self.get(target, VIEW).body)
            self.assertIn(b"door", self.get(target, {"Authorization": "Bearer control"}).body)
        daemon.must("PATCH", DOOR, {"hidden": None})
        self.assertEqual(self.get(DOOR, VIEW).status, 200)

    def test_viewers_get_nothing_of_a_change_that_hides_a_stream_and_removes_its_mask(self) -> None:
        daemon = self.start(door(LEFT))
        daemon.wait_state("door", "live")
        with self.watching(f"{DOOR}/live.mp4", VIEW) as video, self.watching(f"{DOOR}/live.mjpeg", VIEW) as stills:
            seen = read_boxes(video, 2), stills.readline()
            daemon.must("PATCH", DOOR, {"hidden": True, "filters": []})
            pictures = decode(seen[0] + video.read(), 1000) + decode(seen[1] + stills.read(), 1000, ["-f", "mpjpeg"])
        size = 160 * 120 * 3
        self.assertGreater(len(pictures), 2 * size)
        for start in range(0, len(pictures), size):
            self.assertIn(LEFT, hidden(pictures[start:start + size], 3))
