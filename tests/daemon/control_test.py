"""Reloads, kernel files, `ctl`, and the changes that outlast the process."""

import json
import signal
import socket

from case import PATTERN, Case, decode, paint, stream
from serving import wait_for


class Control(Case):
    def setUp(self) -> None:
        super().setUp()
        self.write("paint.cl", paint())

    def test_a_reload_changes_one_stream_between_two_frames_and_leaves_the_others(self) -> None:
        daemon = self.serve(stream("door", filters=["./paint.cl"]) + stream("yard") + stream("gone"))
        door, yard, gone = self.reader("door"), self.reader("yard"), self.reader("gone")
        before = [door.live(), yard.live()]
        daemon.configure(stream("door", filters=["./paint.cl level=0.6"]) + stream("yard") + stream("new"))
        daemon.process.send_signal(signal.SIGHUP)
        frames = door.until(lambda frame: frame.rgb() == (153, 0, 0))
        self.assertLessEqual({frame.rgb() for frame in frames[:-1]}, {(51, 0, 0)})
        wait_for(lambda: "reloaded" in daemon.log())
        self.reader("new").live()
        self.assertRaises(EOFError, gone.until, lambda _: False)
        self.assertFalse((self.folder / "gone.sock").exists())
        for first, reader in zip(before, (door, yard)):
            last = reader.fresh()  # A stream that had been opened again would have skipped or lost time.
            self.assertAlmostEqual(last.time_ns - first.time_ns, (last.sequence - first.sequence) * 50e6, delta=1e6)

    def test_a_wrong_config_is_reported_and_the_old_one_runs_on(self) -> None:
        daemon = self.serve(stream("door", filters=["./paint.cl"]))
        reader = self.reader("door")
        reader.live()
        self.write("broken.cl", "Pixel broken(Pixel p) {\n  return q;\n}\n")
        taken = self.enterContext(socket.create_server(("127.0.0.1", 0))).getsockname()[1]
        for config, status, cause in [
                (stream("door", more="fsp = 5"), 2, "toml:7: streams.door.fsp: unknown key; did you mean 'fps'?"),
                (stream("door", filters=["./broken.cl"]), 2, "broken.cl:2"),
                (stream("door", outputs=f'{{ listen = ":{taken}" }}'), 1, "Address already in use")]:
            with self.subTest(cause):
                daemon.configure(config)
                result = daemon.ctl("reload")
                self.assertEqual(result.returncode, status)
                self.assertIn(cause, result.stderr)
                self.assertIn(cause, daemon.ctl("status").stdout)
                self.assertEqual(reader.fresh().rgb(), (51, 0, 0))

    def test_a_saved_kernel_applies_and_a_broken_one_does_not(self) -> None:
        daemon = self.serve(stream("door", filters=["./paint.cl"]))
        reader = self.reader("door")
        reader.live()
        self.write("paint.cl", paint().replace("level,", "levle,"))
        self.assertEqual(daemon.wait_until("door", lambda status: "paint.cl:2" in status["error"])["state"], "live")
        daemon.must("PATCH", "/api/streams/door/filters/0", {"level": 0.4})
        self.assertEqual(reader.fresh().rgb(), (102, 0, 0))
        self.assertIn("paint.cl:2", daemon.stream("door")["error"])
        self.write("paint.cl", paint(green=1))
        reader.until(lambda frame: frame.rgb() == (102, 255, 0))
        daemon.wait_until("door", lambda status: not status["error"])

    def test_a_stream_whose_filter_cannot_run_sends_no_camera_frames(self) -> None:
        self.write("look.cube", "LUT_3D_SIZE 2\n0 0 0\n")
        daemon = self.serve(stream("kernel", filters=["./later.cl"]) + stream("look", filters=["lut file=look.cube"]) +
                            stream("view", "stream:kernel") + stream("yard"))
        self.reader("yard").live()
        for name in ("kernel", "look", "view"):
            for frame in self.reader(name).take(3):
                self.assertTrue(frame.placeholder)
                self.assertLessEqual(max(frame.rgb()) - min(frame.rgb()), 1)
        self.assertIn("later.cl", daemon.wait_state("kernel", "failed")["error"])
        self.assertIn("look.cube", daemon.wait_state("look", "failed")["error"])
        self.write("later.cl", paint())
        self.assertEqual(self.reader("kernel").live().rgb(), (51, 0, 0))

    def test_a_change_survives_a_kill_and_holds_until_the_config_changes_its_key(self) -> None:
        config = stream("door", filters=["./paint.cl"]) + stream("yard")
        daemon = self.serve(config)
        for arguments in (["set", "door", "paint", "level=0.4"], ["remove", "yard"],
                          ["add", "new", PATTERN, "-f", "./paint.cl level=1", "--listen", "new.sock"]):
            self.assertEqual(daemon.ctl(*arguments).stderr, "")
        daemon.kill()
        daemon.configure("# The same tables.\n" + config)
        daemon.start()
        self.assertEqual(self.reader("new").live().rgb(), (255, 0, 0))
        streams = json.loads(daemon.ctl("status", "--json").stdout)["streams"]
        self.assertEqual({entry["name"]: entry["changed"] for entry in streams}, {"door": True, "new": True})
        reader = self.reader("door")
        self.assertEqual(reader.live().rgb(), (102, 0, 0))

        daemon.reload(stream("door", filters=["./paint.cl"], more="fps = 10") + stream("yard"))
        self.assertEqual(reader.fresh().rgb(), (102, 0, 0))
        daemon.reload(stream("door", filters=["./paint.cl level=0.2"], more="fps = 10") + stream("yard"))
        self.assertEqual(reader.fresh().rgb(), (51, 0, 0))
        self.assertFalse(daemon.stream("door")["changed"])
        self.assertEqual(daemon.ctl("revert", "yard").returncode, 0)
        self.reader("yard").live()

    def test_a_change_that_cannot_be_stored_is_not_made(self) -> None:
        daemon = self.serve(stream("door", filters=["./paint.cl"]))
        self.reader("door").live()
        (self.folder / "state/streams").rmdir()
        self.assertEqual(daemon.api("PATCH", "/api/streams/door/filters/0", {"level": 1}).status, 409)
        self.assertEqual(self.reader("door").fresh().rgb(), (51, 0, 0))

    def test_ctl_takes_snapshots_and_explains_mistakes(self) -> None:
        daemon = self.serve(stream("door", filters=["./paint.cl"]))
        self.reader("door").live()
        self.assertEqual(daemon.ctl("snapshot", "door", "still.png").returncode, 0)
        self.assertEqual(decode(self.folder / "still.png"), bytes([51, 0, 0]) * 160 * 120)
        self.assertRegex(daemon.ctl("status", "door").stdout, r"(?s)door +live +160x120.*filter 0 +\./paint\.cl")
        for arguments, status, cause in [(["set", "dor", "0", "level=1"], 1, "did you mean 'door'"),
                                         (["set", "door", "0", "level=7"], 2, "level"),
                                         (["set", "door", "blur", "sigma=1"], 2, "no filter 'blur'"),
                                         (["add", "door", PATTERN], 1, "--replace"),
                                         (["add", "twin", PATTERN, "--listen", "door.sock"], 2, "same target")]:
            result = daemon.ctl(*arguments)
            self.assertEqual(result.returncode, status)
            self.assertIn(cause, result.stderr)
        daemon.stop()
        self.assertIn("is `pixelmill serve` running", daemon.ctl("status").stderr)

    def test_check_names_the_line_and_key(self) -> None:
        self.write("broken.cl", "Pixel broken(Pixel p) { return q; }\n")
        for table, cause in [(stream("door", filters=["./paint.cl"]), ""),
                             (stream("door", filters=["blurr"]), "c.toml:3: streams.door.filters[0]: there is no"),
                             (stream("door", filters=["./broken.cl"]), "c.toml:3: streams.door.filters[0]"),
                             (stream("door", outputs='{ record = "%s.mp4", options = { preset = "quick" } }'),
                              "c.toml:4: streams.door.outputs[0]")]:
            result = self.pixelmill("serve", "--check", "--config", self.write("c.toml", table))
            self.assertEqual(result.returncode, 2 if cause else 0)
            self.assertIn(cause, result.stderr)

    def test_only_runs_a_part_of_a_config(self) -> None:
        config = stream("door") + stream("view", "stream:door") + stream("far", filters=["lut file=elsewhere.cube"])
        daemon = self.serve(config, "--only", "door,view")
        self.assertEqual([entry["name"] for entry in daemon.reload(config).json()["streams"]], ["door", "view"])
        for names, cause in (("view", "so name door too"), ("dor", "did you mean 'door'")):
            self.assertIn(cause, self.pixelmill("serve", "--config", daemon.config, "--only", names).stderr)
