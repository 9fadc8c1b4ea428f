"""mpv's shaders as filters of `run`, `check` and the daemon."""

from case import Case, decode, probe, stream

CHAIN = "/api/streams/door/filters"

PAINT = """//!PARAM level
//!TYPE float
//!MINIMUM 0
//!MAXIMUM 1
0.2

//!HOOK MAIN
//!BIND HOOKED
//!DESC Paints
vec4 hook() { return vec4(level, GREEN, 0, 1); }
"""

GRAIN = """//!HOOK LUMA
//!BIND HOOKED
//!WIDTH HOOKED.w 2 *
//!HEIGHT HOOKED.h 2 *
//!WHEN OUTPUT.w HOOKED.w >
vec4 hook() { return HOOKED_texOff(0) * random + float(frame) / 255.0; }
"""


class Shaders(Case):
    def test_segments_give_the_frames_of_one_pass(self) -> None:
        self.write("grain.hook", GRAIN)
        self.clip("in.mp4", 80, "-g", "20")
        for jobs in ("1", "2"):
            result = self.pixelmill("run", "in.mp4", "-f", "./grain.hook", "-o", f"{jobs}.mkv", "--codec", "ffv1",
                                    "-j", jobs)
            self.assertEqual(result.returncode, 0, result.stderr)
        self.assertEqual(probe(self.folder / "1.mkv")["streams"][0]["width"], 320)
        self.assertTrue(decode(self.folder / "1.mkv", 80) == decode(self.folder / "2.mkv", 80))

    def test_check_describes_and_saves_each_pass(self) -> None:
        self.write("paint.glsl", PAINT.replace("GREEN", "0"))
        self.write("grain.hook", GRAIN)
        self.clip("in.png", 1)
        result = self.pixelmill("check", "./paint.glsl", "./grain.hook", "in.png", "--save-passes", "passes")
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertRegex(result.stdout, r"(?s)line_1.*HOOK LUMA.*size 320x240.*line_7.*Paints")
        self.assertEqual(sorted(path.name for path in (self.folder / "passes").iterdir()),
                         ["1-line_1.png", "2-line_7.png", "3-result.png"])

    def test_the_daemon_sets_parameters_follows_the_file_and_refuses_a_wrong_one(self) -> None:
        self.write("paint.glsl", PAINT.replace("GREEN", "0"))
        daemon = self.serve(stream("door", filters=["./paint.glsl"]))
        reader = self.reader("door")
        self.assert_colour(reader.live().rgb(), (51, 0, 0))
        daemon.must("PATCH", CHAIN + "/0", {"level": 0.8})
        self.assert_colour(reader.fresh().rgb(), (204, 0, 0))
        self.write("paint.glsl", PAINT.replace("GREEN", "1"))
        reader.until(lambda frame: frame.rgb()[1] > 240)

        self.write("wrong.glsl", PAINT)
        answer = daemon.api("PUT", CHAIN, ["./wrong.glsl"])
        self.assertEqual(answer.status, 400)
        self.assertIn("wrong.glsl:10: error: 'GREEN'", answer.json()["error"])

    def test_a_shader_that_never_ends_fails_its_trial(self) -> None:
        self.write("endless.glsl", "//!HOOK MAIN\n"
                   "vec4 hook() { float x = random; while (x < 2.0) x = fract(x + 0.3); return vec4(x); }")
        self.assertIn("time limit", self.pixelmill("check", "./endless.glsl").stderr)
