"""The configs and the daemon's state of release 0.1.0 open whole.

That release wrote the files in daemon/state, while it ran every_key.toml. Only the port number has been
replaced since, by PORT. The state holds absolute paths, so it ran in /proc/self/cwd, which names the current
folder on any machine.
"""

import contextlib
import os
import re
import shutil
import socket
import tomllib
from pathlib import Path
from typing import Any

from case import paint, probe
from masking import LEFT, MaskCase, hidden_from_new_reader
from serving import Daemon, request, wait_for

STORED = Path(__file__).parent / "stored_by_0.1.0"


class Upgrade(MaskCase):
    def setUp(self) -> None:
        super().setUp()
        shutil.copytree(STORED / "daemon", self.folder, dirs_exist_ok=True)
        self.enterContext(contextlib.chdir(self.folder))
        offline_server = self.enterContext(socket.socket())
        offline_server.bind(("127.0.0.1", 0))
        for name in "every_key.toml", "state/streams/camera.json":
            self.write(name, Path(name).read_text().replace("PORT", str(offline_server.getsockname()[1])))
        for name in "token", "view-token", "password":
            self.write(name, name)
        Path("in").mkdir()
        self.config = Path("every_key.toml").read_text()

    def start(self) -> Daemon:
        return self.enterContext(Daemon(Path("/proc/self/cwd"), self.config))

    def test_the_shipped_config_is_valid(self) -> None:
        result = self.pixelmill("serve", "--check", "--config", STORED / "shipped.toml")
        self.assertEqual(result.returncode, 0, result.stderr)

    def test_every_key_of_the_config_is_taken(self) -> None:
        shutil.rmtree("state/streams")
        self.clip("in/a.mp4", 20)
        daemon = self.start()
        for name, table in tomllib.loads(self.config)["streams"].items():
            self.assert_settings(daemon, name, table)
        for token, access in ("token", "control"), ("view-token", "view"):
            status = request(Path("http.sock"), "GET", "/api/status", headers={"Authorization": f"Bearer {token}"})
            self.assertEqual(status.json()["access"], access)
        wait_for(Path("out/a.mkv").exists)
        self.assertEqual(probe("out/a.mkv", "-count_frames")["streams"][0]["nb_read_frames"], "10")
        self.assertIn(b"crf=20.0", Path("out/a.mkv").read_bytes())

    def test_changes_kernels_crashes_and_recording_lists_all_hold(self) -> None:
        stored = {file: file.read_bytes() for file in Path("state/streams").iterdir()}
        Path("rec").mkdir()
        listed = [Path(path) for path in next(Path("state/recordings").iterdir()).read_text().split("\0") if path]
        self.assertEqual(len(listed), 2)
        for recording in *listed, Path("rec/1.mkv"):
            recording.write_text("old")
            os.utime(recording, (0, 0))
        daemon = self.start()

        names = [stream["name"] for stream in daemon.must("GET", "/api/streams").json()]
        self.assertEqual(names, ["added", "camera", "crashed", "door", "porch"])
        camera = tomllib.loads(self.config)["streams"]["camera"]
        self.assert_settings(daemon, "camera", {**camera, "filters": ["invert", LEFT]})
        self.assertEqual(hidden_from_new_reader(Path("door.sock")), {LEFT})
        self.assertEqual({file: file.read_bytes() for file in Path("state/streams").iterdir()}, stored)

        self.assertEqual(daemon.must("GET", "/api/kernels/paint").body.decode(), paint())
        self.assert_colour(self.reader("added").live().rgb(), (153, 0, 0))
        self.assertEqual(daemon.stream("crashed")["state"], "disabled")

        wait_for(lambda: not any(recording.exists() for recording in listed), "the listed recordings to expire")
        self.assertTrue(Path("rec/1.mkv").exists())

    def assert_settings(self, daemon: Daemon, name: str, table: dict[str, Any]) -> None:
        """The API hides passwords and the paths of URLs, and gives the two lists even when they are empty."""
        wanted: dict[str, Any] = {"filters": [], "outputs": [], **table}
        if "password" in wanted:
            wanted["password"] = "***"
        wanted["input"] = re.sub(r"(?<=\d/)\w+$", "***", wanted["input"])
        self.assertEqual(daemon.stream(name)["settings"], wanted)
