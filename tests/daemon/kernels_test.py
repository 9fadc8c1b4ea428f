"""Saved kernels: their trial, who uses them, and what a new text does to the chains that do."""

from case import Case, paint, stream
from serving import REPOSITORY

CHAIN = "/api/streams/door/filters"
KERNEL = "/api/kernels/paint"

STEPS = """//! param step int 4 [0, 8]
Pixel steps(Pixel p, int step)
{
    for (int i = 0; i < 16; i += step)
        p.r = p.r * 0.9f + 0.01f * i;
    return p;
}
"""

# It stays within its buffers only on a picture that holds the window.
WINDOW = """//! param top int 0
//! size 40, 30
__kernel void window(__global const uchar4 *in, __global uchar4 *out, int input_width, int top)
{
    const int x = get_global_id(0), y = get_global_id(1);
    out[y * 40 + x] = in[(y + top) * input_width + x];
}
"""


class Trial(Case):
    def test_a_value_that_hangs_a_kernel_is_refused(self) -> None:
        self.write("steps.cl", STEPS)
        daemon = self.serve(stream("door", filters=["./steps.cl"]))
        reader = self.reader("door")
        reader.live()
        answer = daemon.api("PATCH", CHAIN + "/0", {"step": 0})
        self.assertEqual(answer.status, 400)
        self.assertIn("time limit", answer.json()["error"])
        self.assertFalse(reader.fresh().placeholder)

        self.write("steps.cl", "Half of an edit")  # The text that runs is the one that is tried.
        self.assertEqual(daemon.must("PATCH", CHAIN + "/0", {"step": 2}).json()["filters"], ["./steps.cl step=2"])

    def test_values_that_suit_the_real_picture_pass_everywhere(self) -> None:
        self.write("cut.cl", (REPOSITORY / "kernels/filters/crop.cl").read_text())
        self.write("window.cl", WINDOW)
        filters = ["./cut.cl width=200 height=700", "./window.cl top=660"]
        config = stream("door", "tall.png", filters, more="loop = true")
        daemon = self.serve(config)
        self.assertEqual(self.pixelmill("serve", "--check", "--config", daemon.config).returncode, 0)
        daemon.wait_state("door", "down")
        self.clip("tall.png", 1, "-vf", "scale=240:720")
        daemon.must("POST", "/api/streams/door/restart")
        self.assertEqual(self.reader("door").live().width, 40)

        for values, index, cause in [({"width": 300}, 0, "reach beyond"), ({"top": 680}, 1, "out of bounds")]:
            self.assertIn(cause, daemon.api("PATCH", f"{CHAIN}/{index}", values).json()["error"])
        daemon.must("PATCH", CHAIN + "/0", {"width": 220})
        daemon.stop()
        daemon.start()
        self.assertEqual(self.reader("door").live().width, 40)

        self.clip("small.png", 1)
        for text in filters:
            for picture, status in [("tall.png", 0), ("small.png", 2)]:
                for command in (["check", text, picture], ["run", picture, "-f", text, "-o", "null"]):
                    result = self.pixelmill(*command)
                    self.assertEqual(result.returncode, status, (command, result.stderr))

    def test_a_kernel_that_is_wrong_at_any_size_is_refused_whatever_its_values(self) -> None:
        self.write("window.cl", WINDOW.replace("y * 40", "y * 41"))
        self.assertIn("writes out of bounds", self.pixelmill("check", "./window.cl top=200").stderr)
        daemon = self.serve(stream("door", "absent.png"))
        self.assertIn("writes out of bounds", daemon.api("PUT", CHAIN, ["./window.cl top=200"]).json()["error"])

    def test_text_that_does_not_compile_is_not_saved_and_its_line_is_named(self) -> None:
        daemon = self.serve("")
        crop = daemon.must("GET", "/api/filters/crop/source").body.decode()
        needs_a_value = paint().replace("0.2 ", "")
        for text, line, message in [
                (needs_a_value.replace("(level", "(levle"), 2, "levle"),
                (WINDOW.replace("top int 0", "top int").replace("+ x];", "+ z];"), 6, "'z'"),
                # With its defaults, it is left out of a plan.
                (crop.replace("corner.y", "korner.y"), crop[:crop.index("corner.y")].count("\n") + 1, "korner"),
                (STEPS.replace("step)\n        p", "step) {\n        p"), 3, "'}' is missing"),
                ("float half_of(float x) {\n    return x / 2;\n" + paint(), 1, "'}' is missing"),
                (WINDOW.replace("}", ""), 4, "'}' is missing")]:
            with self.subTest(text):
                answer = daemon.api("PUT", KERNEL, text.encode()).json()
                self.assertEqual([problem["line"] for problem in answer["problems"]], [line], answer)
                self.assertIn(message, answer["problems"][0]["message"])
                self.assertNotIn("prelude", answer["error"])
        self.assertEqual(daemon.must("GET", "/api/kernels").json(), [])
        self.assertEqual(daemon.must("PUT", KERNEL, needs_a_value.encode()).json()["warnings"], [])


class Users(Case):
    def setUp(self) -> None:
        super().setUp()
        (self.folder / "state/kernels").mkdir(parents=True)
        self.write("state/kernels/paint.cl", paint())

    def test_a_kernel_is_in_use_by_any_path_and_in_a_folder(self) -> None:
        (self.folder / "in").mkdir()
        (self.folder / "link").symlink_to("state/kernels")
        door = stream("door", filters=["copy", "link/paint.cl"])
        inbox = '[folders.inbox]\nwatch = "in"\noutput = "out"\nfilters = ["state/kernels/paint.cl level=1"]\n'
        daemon = self.serve(door)
        for config, streams, folders, user in [(door, {"door": [1]}, [], "stream door"),
                                               (inbox, {}, ["inbox"], "folder inbox")]:
            self.assertEqual(daemon.reload(config).status, 200)
            kernel, = daemon.must("GET", "/api/kernels").json()
            self.assertEqual((kernel["streams"], kernel["folders"]), (streams, folders))
            self.assertIn(user, daemon.api("DELETE", KERNEL).json()["error"])
        answer = daemon.api("PUT", KERNEL, paint().replace("level", "red").encode())
        self.assertRegex(answer.json()["error"], "folder inbox.*no parameter 'level'")

    def test_a_value_follows_a_renamed_parameter_and_goes_with_a_removed_one(self) -> None:
        daemon = self.serve(stream("door", filters=["state/kernels/paint.cl"]))
        daemon.must("PATCH", CHAIN + "/0", {"level": 1})
        renamed = paint().replace("level", "red")
        self.assertEqual(daemon.api("PUT", KERNEL, renamed.replace("rgba", "rbga").encode()).status, 400)
        self.assertEqual(daemon.stream("door")["filters"], ["state/kernels/paint.cl level=1"])
        self.assertEqual(daemon.must("PUT", KERNEL, renamed.encode()).json()["warnings"], [])
        daemon.stop()
        daemon.start()
        self.assertEqual(daemon.stream("door")["filters"], ["state/kernels/paint.cl red=1"])
        self.assertEqual(self.reader("door").live().rgb(), (255, 0, 0))

        bare = b"Pixel paint(Pixel p) { return p; }"
        self.assertIn("has gone", daemon.must("PUT", KERNEL, bare).json()["warnings"][0])
        self.assertEqual(daemon.stream("door")["filters"], ["state/kernels/paint.cl"])

    def test_a_mask_loses_no_value_to_a_new_text(self) -> None:
        self.write("state/kernels/paint.cl", "//! hides areas\n" + paint())
        daemon = self.serve(stream("door", filters=["state/kernels/paint.cl level=1"]))
        self.assertEqual(daemon.stream("door")["masks"], [0])
        answer = daemon.api("PUT", KERNEL, b"Pixel paint(Pixel p) { return p; }")
        self.assertIn("hides areas", answer.json()["error"])

    def test_a_chain_is_repaired_one_filter_at_a_time_and_shows_nothing_until_then(self) -> None:
        for name in ("look.cube", "gone.cube"):
            self.write(name, "LUT_1D_SIZE 2\n0 0 0\n1 1 1\n")
        daemon = self.serve(stream("door", filters=["./one.cl", "./two.cl", "state/kernels/three.cl"]))
        daemon.must("POST", CHAIN, {"filter": "lut file=gone.cube"})
        (self.folder / "gone.cube").unlink()
        reader = self.reader("door")
        self.assertEqual(daemon.api("PUT", CHAIN + "/0", {"filter": "./typo.cl"}).status, 400)
        for method, target, body, fault in [
                ("PUT", CHAIN + "/0", {"filter": "copy"}, "two.cl"), ("DELETE", CHAIN + "/1", None, "three.cl"),
                ("PUT", "/api/kernels/three", paint().encode(), "gone.cube")]:
            daemon.must(method, target, body)
            status = daemon.stream("door")
            self.assertEqual(status["state"], "failed")
            self.assertIn(fault, status["error"])
            self.assertTrue(all(frame.placeholder for frame in reader.take(2)))
        daemon.must("PATCH", CHAIN + "/2", {"file": "look.cube"})
        self.assertEqual(reader.live().rgb(), (51, 0, 0))
        self.assertEqual(daemon.api("POST", CHAIN, {"filter": "./one.cl"}).status, 400)
