"""Presets, in commands and in the daemon."""

import os
import unittest

from case import paint, stream
from job_case import folder_table
from masking import LEFT, RIGHT, MaskCase, door, hidden_in_snapshot
from serving import wait_for
from timing import TimingCase


class Commands(TimingCase):
    def test_a_preset_stands_for_its_lines_with_paths_from_its_own_folder(self) -> None:
        (self.folder / "my looks").mkdir()
        self.write("my looks/paint.cl", paint())
        self.write("my looks/inner.chain", "\ufeff./paint.cl level=0.5 to=1\r\n")
        self.write("my looks/look.chain", "# It's a look.\n\n@inner.chain\n  fill color=#0000ff80 # Don't overdo it.\n")
        self.assert_frames(self.frames("@'my looks/look.chain'", "invert"),
                           self.frames("'my looks/paint.cl' level=0.5 to=1", "fill color=#0000ff80", "invert"))
        self.assertIn("fill", self.pixelmill("check", "@'my looks/look.chain'", "in.mkv").stdout)

    def test_finished_work_follows_the_filters_of_a_preset(self) -> None:
        def run(preset: str) -> str:
            self.write("look.chain", preset)
            return self.pixelmill("run", "in.mkv", "-o", "out/", "-f", "@look.chain").stderr
        self.assertIn("1 filtered", run("invert"))
        self.assertIn("1 done before", run("invert # The same."))
        self.assertIn("made with other settings", run("invert from=1"))

    def test_mistakes_are_refused_with_their_line(self) -> None:
        os.mkfifo(self.folder / "pipe.chain")
        self.write("secret.txt", "hunter2")
        for lines, message in (
            ("invert\n\nblur sigma=x", "look.chain:3: blur: sigma: 'x' is not a number"),
            ("# Nothing.", "look.chain holds no filter"),
            ("@look.chain", "in a circle"),
            ("@pipe.chain", "there is no file pipe.chain"),
            ("@secret.txt", "write a preset as @FILE.chain"),
            ("@other.chain from=1", "with no values after it"),
            ("invert\n" * 65, "can hold 64 filters"),
            ("overlay file=stream:yard", "a preset cannot read stream:yard"),
        ):
            with self.subTest(lines):
                self.write("look.chain", lines)
                self.assert_refused(message, "run", "in.mkv", "-o", "null", "-f", "@look.chain")

    def test_a_kernels_default_cannot_name_a_stream_either(self) -> None:
        self.write("beside.cl", '//! param other colour/picture "stream:door"\n'
                                "Pixel beside(Pixel p, Place at, Picture other) { return load(other, at.x, at.y); }")
        self.write("config.toml", stream("door", filters=["./beside.cl"]))
        self.assert_refused("a default cannot be stream:door", "serve", "--check", "--config", "config.toml")

    def test_the_check_of_a_config_reads_its_presets(self) -> None:
        self.write("look.chain", "invert\nmask polygon=0,0,1,1")
        for table in stream("door", filters=["@look.chain"]), folder_table(more='filters = ["@look.chain"]'):
            self.write("config.toml", table)
            self.assert_refused("mask: polygon", "serve", "--check", "--config", "config.toml")


class Daemon(MaskCase):
    def test_a_preset_is_watched_and_its_masks_count(self) -> None:
        self.write("look.chain", f"copy\n{LEFT}")
        daemon = self.serve(door("copy", "@look.chain", "adjust"))
        status = daemon.wait_state("door", "live")
        self.assertEqual(status["masks"], [1])
        self.assertEqual([entry["name"] for entry in status["chain"]], ["copy", "@look.chain", "adjust"])
        self.assertEqual(status["chain"][1]["filters"], ["copy", LEFT])
        self.assertEqual(daemon.api("GET", "/api/streams/door/snapshot.png?filters=1").status, 409)
        self.assertEqual(hidden_in_snapshot(daemon, "door", "?filters=2"), {LEFT})

        self.assertEqual(daemon.api("PATCH", "/api/streams/door/filters/1", {"style": "blur"}).status, 400)
        changed = daemon.must("PATCH", "/api/streams/door/filters/2", {"gamma": 1.1}).json()
        self.assertEqual(changed["chain"][2]["values"], {"gamma": "1.1"})

        self.write("look.chain", RIGHT)
        wait_for(lambda: hidden_in_snapshot(daemon, "door") == {RIGHT})
        self.write("look.chain", "")
        daemon.wait_until("door", lambda status: "holds no filter" in status["error"])
        self.assertEqual(hidden_in_snapshot(daemon, "door"), {RIGHT})

    def test_a_config_cannot_drop_a_mask_that_the_api_added_in_a_preset(self) -> None:
        self.write("look.chain", LEFT)
        self.write("many.chain", "copy\n" * 64)
        daemon = self.serve(door("copy"))
        self.assertIn(b"limit of 64", daemon.api("POST", "/api/streams/door/filters", {"filter": "@many.chain"}).body)
        daemon.must("POST", "/api/streams/door/filters", {"filter": "@look.chain"})
        self.assertIn(b"would drop a mask", daemon.reload(door("invert")).body)

    def test_a_saved_kernel_reaches_the_presets_that_use_it(self) -> None:
        daemon = self.serve(door())
        daemon.must("PUT", "/api/kernels/paint", paint().encode())
        self.write("look.chain", "copy\nstate/kernels/paint.cl level=1")
        daemon.must("PUT", "/api/streams/door/filters", ["copy", "@look.chain"])
        self.assertEqual(daemon.must("GET", "/api/kernels").json()[0]["streams"], {"door": [1]})
        self.assertEqual(daemon.api("DELETE", "/api/kernels/paint").status, 409)
        daemon.must("PUT", "/api/kernels/paint", paint(1).encode())
        self.assert_colour(self.reader("door").live().rgb(), (255, 255, 0))


if __name__ == "__main__":
    unittest.main()
