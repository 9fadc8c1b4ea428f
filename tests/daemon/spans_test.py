"""from=, to= and keyframes."""

import json
import os
import subprocess
import time
import unittest
from unittest import mock

from cameras import FFMPEG
from case import stream
from masking import HOLDS_BACK, LEFT, MaskCase, door, hidden, hidden_in_snapshot
from serving import wait_for
from timing import DOUBLES, GAIN, HEIGHT, WIDTH, TimingCase

SHADER = """//!PARAM gain
//!TYPE float
0.5

//!PARAM steps
//!TYPE DEFINE
2

//!HOOK MAIN
//!BIND HOOKED
vec4 hook() { return vec4(HOOKED_tex(HOOKED_pos).rgb * gain, 1.0); }
"""


class Spans(TimingCase):
    def test_a_filter_acts_within_its_span_and_other_frames_keep_their_bytes(self) -> None:
        self.write("gain.cl", GAIN)
        self.write("gain.glsl", SHADER)
        self.clip("other.mkv", 40, "-vf", "hflip,scale=80:60", "-preset", "ultrafast")
        plain = self.frames()
        for text in "invert", "./gain.cl gain=0.5 shift=1", "./gain.glsl", "overlay file=other.mkv", HOLDS_BACK:
            with self.subTest(text):
                always = self.frames(text)
                self.assertNotEqual(always[15], plain[15])
                actual = self.frames(f"{text} from=0.5 to=0:01")
                self.assert_frames(actual[:10] + actual[20:], plain[:10] + plain[20:])
                inner = slice(11, 19) if text == HOLDS_BACK else slice(10, 20)  # It sees nothing beyond its span.
                self.assert_frames(actual[inner], always[inner])

    def test_a_span_after_a_filter_that_looks_ahead_is_exact_and_leaves_that_one_alone(self) -> None:
        without, always = self.frames(HOLDS_BACK), self.frames(HOLDS_BACK, "invert")
        self.assert_frames(self.frames(HOLDS_BACK, "invert from=0.5 to=1"), without[:10] + always[10:20] + without[20:])

    def test_a_span_after_a_filter_that_doubles_the_rate_goes_by_the_new_frames(self) -> None:
        without, always = self.frames(DOUBLES), self.frames(DOUBLES, "invert")
        self.assert_frames(self.frames(DOUBLES, "invert from=0.525 to=1"), without[:21] + always[21:40] + without[40:])
        self.assert_refused("changes the frame rate", "run", "in.mkv", "-o", "null", "-f", f"{DOUBLES} from=1")

    def test_spans_count_from_the_first_frame_whatever_the_start_and_the_segments(self) -> None:
        subprocess.run([*FFMPEG, "-f", "lavfi", "-i", "anullsrc=d=25", "-itsoffset", "0.4", "-f", "lavfi", "-i",
                        "testsrc2=size=160x120:rate=5:d=24", "-preset", "ultrafast", "-g", "10", "-c:a", "pcm_u8",
                        "-fps_mode", "passthrough", self.folder / "long.mkv"], check=True)
        chain = (HOLDS_BACK, "invert from=9.8 to=20.2")
        without, always = (self.frames(*filters, source="long.mkv") for filters in (chain[:1], (chain[0], "invert")))
        wanted = without[:49] + always[49:101] + without[101:]
        self.assert_frames(self.frames(*chain, source="long.mkv"), wanted)
        done = self.pixelmill("run", "long.mkv", "-o", "out.mkv", "--codec", "ffv1", "--no-audio", "--jobs", "2",
                              "--start", "2.4", "--report", "report.json", "-f", chain[0], "-f", chain[1])
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertGreater(json.loads((self.folder / "report.json").read_text())["segments"], 1)
        self.assert_frames(self.frames(source="out.mkv"), wanted[10:])

    def test_no_picture_leaves_the_span_of_a_mask(self) -> None:
        """Two inputs differ only in what the mask hides, so the outputs must be the same."""
        for name, colour in ("a.mkv", "0x808080"), ("b.mkv", "0x848484"):
            self.clip(name, 40, "-vf", f"drawbox=0:0:80:120:0x808080:fill,drawbox=0:0:60:120:{colour}:fill:"
                      "enable='between(n,10,19)'", "-c:v", "ffv1")
        mask = f"{LEFT} from=0.5 to=1"
        self.assertNotEqual(self.frames(source="a.mkv")[10], self.frames(source="b.mkv")[10])
        for chain in (HOLDS_BACK, mask), ("motion threshold=0", mask), ("tdenoise strength=20", mask):
            with self.subTest(chain):
                self.assert_frames(self.frames(*chain, source="a.mkv"), self.frames(*chain, source="b.mkv"))

    def test_results_are_zero_outside_the_span(self) -> None:
        lines = self.pixelmill("run", "in.mkv", "-f", "stats from=1 to=1.1", "--results", "-").stdout.splitlines()
        self.assertEqual([number for number, line in enumerate(lines) if '"mean": 0.' in line], [20, 21])
        self.assertEqual(len(lines), 40)

    def test_an_output_has_colour_if_any_frame_does(self) -> None:
        self.clip("grey.mkv", 4, "-pix_fmt", "gray", "-c:v", "ffv1")
        done = self.pixelmill("run", "grey.mkv", "-o", "out.mkv", "--codec", "ffv1", "-f", "fill color=red from=0.1")
        self.assertEqual(done.returncode, 0, done.stderr)
        frames = self.frames(source="out.mkv", rgba=True)
        self.assert_frames(frames[:2], self.frames(source="grey.mkv", rgba=True)[:2])
        self.assert_colour(frames[2], (255, 0, 0))


class Keyframes(TimingCase):
    def test_each_frame_gets_the_picture_of_its_value(self) -> None:
        self.write("gain.cl", GAIN)
        self.write("gain.glsl", SHADER)
        for text, fixed in (
            ("blur sigma='1@0.5;5@0:01.5'", ("blur sigma=1", "blur sigma=3", "blur sigma=5")),
            ("./gain.cl gain='0@0.5;1@1.5' shift='0@0.5;width/20@1.5'",
             ("./gain.cl gain=0 shift=0", "./gain.cl gain=0.5 shift=4", "./gain.cl gain=1 shift=8")),
            ("./gain.glsl gain='0@0.5;1@1.5'", ("./gain.glsl gain=0", "./gain.glsl gain=0.5", "./gain.glsl gain=1")),
            ("fill color='0,0,0,0@0.5;0,0,100,200@1.5'",
             ("fill color=0,0,0,0", "fill color=0,0,50,100", "fill color=0,0,100,200")),
            ("mask polygon='0,0,0.5,0,0,0.5@0.5;0,0,1,0,0,1@1.5'",
             tuple(f"mask polygon=0,0,{side},0,0,{side}" for side in (0.5, 0.75, 1))),
        ):
            with self.subTest(text):
                actual = self.frames(text)
                first, middle, last = (self.frames(value) for value in fixed)
                self.assert_frames(actual[:11] + [actual[20]] + actual[30:], first[:11] + [middle[20]] + last[30:])

    def test_values_follow_the_frame_that_a_filter_has_held_back(self) -> None:
        actual = self.frames(HOLDS_BACK, "adjust brightness='0@0;0.5@1'")
        self.assertEqual(actual[10], self.frames(HOLDS_BACK, "adjust brightness=0.25")[10])

    def test_a_picture_spins_through_right_angles_and_keeps_its_size(self) -> None:
        frames = self.frames("rotate angle='0@0;360@1'")
        self.assertEqual([len(frame) for frame in frames], [WIDTH * HEIGHT * 3 // 2] * 40)
        self.assert_frames(frames[20:], self.frames()[20:])

    def test_other_values_build_no_program(self) -> None:
        self.write("gain.cl", GAIN)
        self.enterContext(mock.patch.dict(os.environ, XDG_CACHE_HOME=str(self.folder / "cache")))
        self.frames("./gain.cl gain=0.3 shift=2")
        before = len(list((self.folder / "cache/pixelmill").iterdir()))
        self.frames("./gain.cl gain='0@0;1@2' shift='0@0;39@2'")
        self.assertEqual(len(list((self.folder / "cache/pixelmill").iterdir())), before + 1)  # The trial's findings.

    def test_a_kernel_is_tried_with_its_extreme_values(self) -> None:
        self.write("far.cl", "__kernel void far(__global const uchar4 *src, __global uchar4 *dst, int width, int by)"
                   "{ const int i = get_global_id(1) * width + get_global_id(0); dst[i + by] = src[i]; }")
        self.assert_refused("with by=1, the kernel writes out of bounds", "check", "./far.cl by='0@99;1@99' from=9")

    def test_mistakes_are_refused(self) -> None:
        self.write("gain.glsl", SHADER)
        self.write("named.cl", GAIN.replace("dst", "to"))
        for text, message in (
            ("scale width='160@0;80@1'", "keyframes would change the picture's size"),
            ("scale width=80 from=1", "for filters that keep the picture's size"),
            ("invert from=2 to=1", "to=1 is not later than from=2"),
            ("invert from=soon", "'soon' is not a time"),
            ("blur sigma='1@2;3@1'", "earlier than the one before it"),
            ("blur sigma='1@0;300@1'", "300 is outside the range"),
            ("blur sigma='1@0;3'", "'3' has no time"),
            ("denoise patch='3@0;5@1'", "patch cannot have keyframes"),
            ("./gain.glsl steps='1@0;5@1'", "compiled for each of its values"),
            ("./named.cl gain=1 shift=0 to=1", "nothing to write its picture to"),
            ("mask polygon='0,0,1,0,1,1@0;0,0,1,0,1,1,0,1@1'", "as many numbers as the first"),
            ("mask polygon=0,0,1,0,1,1@0 polygon=0,0,1,0,0,1@1", "give it only once"),
        ):
            with self.subTest(text):
                self.assert_refused(message, "run", "in.mkv", "-o", "null", "-f", text)


class Live(MaskCase):
    def test_a_span_counts_from_the_streams_first_frame_and_a_mask_stays_a_mask(self) -> None:
        daemon = self.serve(stream("other"))
        time.sleep(1)  # Frames' times count from the daemon's start, so the new stream's first is past 1 s.
        self.assertEqual(daemon.reload(stream("other") + door(f"{LEFT} from=1 to=1:00:00")).status, 200)
        frames = self.reader("door").until(lambda frame: not frame.placeholder and bool(hidden(frame.pixels, 4)))
        self.assertGreater(frames[-1].time_ns, 2e9)
        self.assertEqual(daemon.stream("door")["masks"], [0])
        self.assertEqual(daemon.api("GET", "/api/streams/door/snapshot.png?filters=0").status, 409)
        self.assertEqual(hidden_in_snapshot(daemon, "door", "?filters=1"), {LEFT})
        daemon.must("PATCH", "/api/streams/door/filters/0", {"from": 0, "to": 0.5})
        wait_for(lambda: not hidden_in_snapshot(daemon, "door"))


if __name__ == "__main__":
    unittest.main()
