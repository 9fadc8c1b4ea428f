"""A mask that was acknowledged stays until someone removes it, and nothing gets around it."""

import base64
import json
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor

from cameras import FFMPEG
from case import decode, probe, stream
from masking import HOLDS_BACK, LEFT, RIGHT, MaskCase, door, hidden, hidden_from_new_reader, hidden_in_snapshot
from serving import Daemon, free_port, wait_for


class StoredMasks(MaskCase):
    def masked(self, config: str) -> Daemon:
        daemon = self.serve(config)
        daemon.must("POST", "/api/streams/door/filters", {"filter": LEFT})
        return daemon

    def assert_hidden(self, *masks: str) -> None:
        self.assertEqual(hidden_from_new_reader(self.folder / "door.sock"), set(masks))

    def test_a_mask_outlasts_other_keys_an_empty_config_and_a_start_without_its_stream(self) -> None:
        daemon = self.masked(door() + stream("yard"))
        config = door(more="timeout_seconds = 9") + stream("yard")
        self.assertEqual(daemon.reload(config).status, 200)
        self.assertEqual(daemon.stream("door")["settings"]["timeout_seconds"], 9)
        self.assert_hidden(LEFT)

        self.assertEqual(daemon.reload("").json()["streams"], [])
        self.assertEqual(daemon.reload(config).status, 200)
        self.assert_hidden(LEFT)

        daemon.stop()
        with Daemon(self.folder, config, ["--only", "yard"]) as part:
            self.assertEqual(part.api("GET", "/api/streams/door").status, 404)
        daemon.start()
        self.assert_hidden(LEFT)

    def test_revert_discards_the_change_of_a_stream_that_the_config_lacks(self) -> None:
        daemon = self.masked(door())
        daemon.reload("")
        self.assertEqual(daemon.ctl("revert", "door").returncode, 0)
        self.assertEqual(daemon.reload(door()).json()["streams"][0]["filters"], [])

    def test_a_new_stream_does_not_erase_the_mask_of_an_absent_one(self) -> None:
        daemon = self.masked(door())
        daemon.reload("")
        self.assertRegex(daemon.ctl("add", "door", "white.mkv").stderr, f"{LEFT}.*ctl revert door")
        daemon.reload(door())
        self.assert_hidden(LEFT)

    def test_a_config_that_cannot_start_leaves_the_stored_mask_alone(self) -> None:
        daemon = self.masked(door())
        daemon.stop()
        taken = self.enterContext(socket.create_server(("127.0.0.1", 0))).getsockname()[1]
        daemon.configure(door(LEFT) + stream("yard", outputs=f'{{ listen = ":{taken}" }}'))
        self.assertIn("yard", self.pixelmill("serve", "--config", daemon.config).stderr)
        daemon.configure(door())
        daemon.start()
        self.assert_hidden(LEFT)

    def test_new_filters_that_would_drop_a_mask_are_refused_until_they_hold_it(self) -> None:
        daemon = self.masked(door())
        refusal = daemon.reload(door(RIGHT))
        self.assertEqual(refusal.status, 409)
        self.assertRegex(refusal.json()["error"], f"door: .*{LEFT}.*ctl revert door")
        self.assert_hidden(LEFT)
        self.assertFalse(daemon.reload(door(RIGHT, LEFT.replace(" ", "  "))).json()["streams"][0]["changed"])
        self.assert_hidden(LEFT, RIGHT)

    def test_at_the_start_such_filters_give_no_signal_until_that_is_settled(self) -> None:
        daemon = self.masked(door())
        daemon.kill()
        daemon.configure(door(RIGHT))
        daemon.start()
        daemon.must("POST", "/api/streams/door/restart")
        self.assertEqual(daemon.api("POST", "/api/streams/door/filters", {"filter": "invert"}).status, 409)
        self.assertIn(LEFT, daemon.wait_state("door", "failed")["error"])
        self.assertTrue(all(frame.placeholder for frame in self.reader("door").take(3)))
        daemon.must("DELETE", "/api/streams/door/filters/0")
        self.assert_hidden(RIGHT)

    def test_a_refused_reload_changes_no_stream_no_folder_and_nothing_stored(self) -> None:
        (self.folder / "in").mkdir()
        folder = "[folders.inbox]\nwatch = 'in'\noutput = 'out'\nfilters = {}\n"
        daemon = self.masked(door() + stream("gone"))
        stored = (self.folder / "state/streams/door.json").read_text()
        taken = self.enterContext(socket.create_server(("127.0.0.1", 0))).getsockname()[1]
        for mistake in (stream("yard", outputs=f'{{ listen = ":{taken}" }}') + folder.format([]),
                        stream("yard", filters=["./absent.cl"]) + folder.format([]),
                        folder.format(["./absent.cl"])):
            with self.subTest(mistake):
                self.assertGreaterEqual(daemon.reload(door(more="fps = 5") + stream("new") + mistake).status, 400)
                status = daemon.must("GET", "/api/status").json()
                self.assertEqual([entry["name"] for entry in status["streams"]], ["door", "gone"])
                self.assertEqual(status["folders"], [])
                self.assertNotIn("fps", daemon.stream("door")["settings"])
                self.assertEqual((self.folder / "state/streams/door.json").read_text(), stored)

    def test_a_stream_that_has_failed_does_not_keep_a_mask_from_a_folder(self) -> None:
        (self.folder / "in").mkdir()
        config = stream("yard", filters=["./absent.cl"]) + \
            "[folders.inbox]\nwatch = 'in'\noutput = 'out'\nsettle_seconds = 0.1\n"
        daemon = self.serve(config)
        self.assertEqual(daemon.reload(f"{config}filters = ['{LEFT}']\n").status, 200)
        (self.folder / "white.mkv").rename(self.folder / "in/white.mkv")
        wait_for((self.folder / "out/white.mkv").exists)
        self.assertEqual(hidden(decode(self.folder / "out/white.mkv"), 3), {LEFT})

    def test_a_change_that_version_1_stored_is_merged_too(self) -> None:
        table = {"input": "white.mkv", "loop": True, "filters": [], "outputs": [{"listen": "door.sock"}]}
        (self.folder / "state/streams").mkdir(parents=True)
        self.write("state/streams/door.json",
                   json.dumps({"version": 1, "configured": table, "stream": {**table, "filters": [LEFT]}}))
        self.serve(door(more="fps = 10"))
        self.assert_hidden(LEFT)


class OldPictures(MaskCase):
    def test_no_new_reader_or_snapshot_gets_a_picture_from_before_the_mask(self) -> None:
        daemon = self.serve(door(HOLDS_BACK, more="fps = 4") +
                            stream("view", "stream:door", [HOLDS_BACK], more="fps = 2"))
        for name, query in (("door", None), ("door", ""), ("view", None), ("view", ""), ("view", "?filters=0")):
            with self.subTest(name=name, query=query):
                daemon.must("PUT", "/api/streams/door/filters", [HOLDS_BACK])
                self.reader(name).until(lambda frame: not frame.placeholder and not hidden(frame.pixels, 4))
                self.assertEqual(hidden_in_snapshot(daemon, name), set())
                daemon.must("PUT", "/api/streams/door/filters", [LEFT, HOLDS_BACK])
                self.assertEqual(hidden_from_new_reader(self.folder / f"{name}.sock") if query is None
                                 else hidden_in_snapshot(daemon, name, query), {LEFT})

    def test_a_filter_of_a_later_stream_forgets_the_pictures_from_before_the_mask(self) -> None:
        self.write("trail.cl", "Pixel trail(Picture source, Picture previous_output, Place at) {\n"
                   "    Pixel p = load(source, at.x, at.y), old = load(previous_output, at.x, at.y);\n"
                   "    p.r = greater(p.r, old.r);\n    return p;\n}\n")
        daemon = self.serve(door() + stream("view", "stream:door", ["./trail.cl"]))
        self.assertEqual(hidden_from_new_reader(self.folder / "view.sock"), set())
        daemon.must("PUT", "/api/streams/door/filters", [LEFT])
        self.assertEqual(hidden_from_new_reader(self.folder / "view.sock"), {LEFT})

    def test_a_new_output_gets_nothing_that_a_shared_encoder_was_holding_back(self) -> None:
        options = {"tune": "fastdecode", "rc-lookahead": 10, "g": 2}
        outputs = [{"record": "old/%s.mkv", "options": options}]
        settings = {"input": "white.mkv", "loop": True}
        daemon = self.serve("")
        daemon.must("PUT", "/api/streams/door", {**settings, "outputs": outputs})
        daemon.wait_until("door", lambda status: status["outputs"][0]["working"])
        outputs.append({"record": "new/%s.mkv", "options": options})
        daemon.must("PUT", "/api/streams/door", {**settings, "outputs": outputs, "filters": [LEFT]})
        daemon.wait_until("door", lambda status: status["outputs"][1]["working"])
        daemon.stop()
        self.assertEqual(hidden(decode(min(self.folder.glob("new/*"))), 3), {LEFT})

    def test_a_mask_can_move_between_a_stream_and_one_that_reads_it(self) -> None:
        configs = [door(LEFT, HOLDS_BACK) + stream("view", "stream:door"),
                   door(HOLDS_BACK) + stream("view", "stream:door", [LEFT])]
        daemon = self.serve(configs[0])
        reader = self.reader("view")
        reader.live()
        with ThreadPoolExecutor() as background:
            reloads = background.submit(lambda: [daemon.reload(config).status for config in configs * 6])
            while not reloads.done():
                self.assertEqual(hidden(reader.live().pixels, 4), {LEFT})
        self.assertEqual(set(reloads.result()), {200})

    def test_a_stream_can_leave_one_that_loses_its_mask_in_the_same_reload(self) -> None:
        middle = stream("middle", "white.mkv", [LEFT], more="loop = true")
        daemon = self.serve(door(LEFT) + middle + stream("view", "stream:door"))
        reader = self.reader("view")
        reader.live()
        # Streams change in the order of their names, so these start between `door` and `view`, which takes time.
        others = "".join(stream(f"other{i}", "stream:door", more="fps = 1") for i in range(40))
        with ThreadPoolExecutor() as background:
            reload = background.submit(daemon.reload, door() + middle + others + stream("view", "stream:middle"))
            while not reload.done():
                self.assertEqual(hidden(reader.live().pixels, 4), {LEFT})
        self.assertEqual(reload.result().status, 200)

    def test_a_recording_takes_no_thumbnail_from_the_tags_of_the_audio(self) -> None:
        thumbnail = base64.b64encode(self.clip("scene.jpg", 1).read_bytes())
        subprocess.run([*FFMPEG, "-i", "white.mkv", "-f", "lavfi", "-i", "sine=d=30", "-c:v", "copy", "-c:a", "aac",
                        "-metadata:s:a:0", f"METADATA_BLOCK_PICTURE={thumbnail.decode()}", "tagged.mkv"],
                       cwd=self.folder, check=True)
        daemon = self.serve(stream("door", "tagged.mkv", [LEFT], '{ record = "rec/%s.mkv" }', "loop = true"))
        daemon.wait_until("door", lambda status: status["outputs"][0]["working"])
        daemon.stop()
        recording = min(self.folder.glob("rec/*"))
        self.assertEqual([track["codec_type"] for track in probe(recording)["streams"]], ["video", "audio"])
        self.assertNotIn(thumbnail[:32], recording.read_bytes())

    def test_any_filter_that_hides_areas_keeps_earlier_pictures_from_the_api(self) -> None:
        self.write("cover.cl", "//! hides areas\nPixel cover(Pixel p) { return rgba(0.0f, 0.0f, 0.0f, 1.0f); }\n")
        daemon = self.serve(door("./cover.cl"))
        self.reader("door").live()
        refusal = daemon.api("GET", "/api/streams/door/snapshot.png?filters=0")
        self.assertEqual(refusal.status, 409)
        self.assertIn("before a mask", refusal.json()["error"])
        self.assertEqual(daemon.reload(door()).status, 200)
        daemon.must("PUT", "/api/streams/door/filters", ["./cover.cl"])
        self.assertIn("would drop a mask", daemon.reload(door("invert")).json()["error"])


class WithoutTheCamera(MaskCase):
    def test_what_is_wrong_for_any_camera_is_refused_at_once(self) -> None:
        self.write("short.cube", "LUT_3D_SIZE 2\n0 0 0\n")
        self.write("empty.png", "")
        daemon = self.serve("")
        for filters, cause in ((["mask polygon=0,0,1,1"], "three or more corners"),
                               (["convolve weights=1,2"], "odd square"),
                               (["lut file=short.cube"], "short.cube"),
                               (["overlay file=empty.png"], "empty.png"),
                               (["scale width=640", "crop width=1600"], "beyond the picture")):
            with self.subTest(cause):
                refusal = daemon.api("PUT", "/api/streams/door", {"input": "absent.mp4", "filters": filters})
                self.assertEqual(refusal.status, 400)
                self.assertIn(cause, refusal.json()["error"])
                config = self.write("c.toml", stream("door", filters=filters))
                result = self.pixelmill("serve", "--check", "--config", config)
                self.assertEqual(result.returncode, 2)
                self.assertIn(cause, result.stderr)

    def test_a_crop_that_is_too_wide_for_no_signal_waits_for_the_camera(self) -> None:
        daemon = self.serve(stream("door", f"tcp://127.0.0.1:{free_port()}", ["crop width=1600"]) +
                            stream("small", "later.mkv", ["crop width=1600"]))
        self.assertTrue(all(frame.placeholder for frame in self.reader("door").take(3)))
        self.assertEqual(daemon.stream("door")["state"], "down")
        (self.folder / "white.mkv").rename(self.folder / "later.mkv")
        self.assertIn("160x120", daemon.wait_state("small", "failed")["error"])
        self.assertTrue(all(frame.placeholder for frame in self.reader("small").take(3)))


class Snapshots(MaskCase):
    def test_a_snapshot_leaves_the_fields_of_the_sockets_alone(self) -> None:
        self.clip("fields.mkv", 40, "-vf", "format=gray,geq=lum=255*mod(Y+N\\,2),format=yuv420p,setfield=tff",
                  "-c:v", "ffv1", "-field_order", "tt", "-flags", "+ildct")
        daemon = self.serve(stream("door", "fields.mkv", more="loop = true"))
        reader = self.reader("door")
        reader.live()
        daemon.must("GET", "/api/streams/door/snapshot.jpg")
        self.assertIn("deinterlacing", daemon.log())
        for frame in [reader.fresh(), *reader.take(3)]:
            self.assertGreater(abs(frame.rgb(9, 60)[0] - frame.rgb(9, 61)[0]), 200)
