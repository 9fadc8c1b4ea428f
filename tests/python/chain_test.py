"""pixelmill.Chain and pixelmill.Writer."""

from typing import Any

import numpy as np

import pixelmill
from array_case import Array, ArrayCase, noise
from case import probe

GAIN = "Pixel gain(Pixel p, float red) { p.r *= red; return p; }"
NEXT = """__kernel void ahead(__global const uchar4 *in, __global const uchar4 *next, __global uchar4 *out)
{ out[get_global_id(0)] = next[get_global_id(0)]; }"""


class Chains(ArrayCase):
    def test_a_result_has_the_type_and_shape_of_its_input(self) -> None:
        invert = pixelmill.Chain("invert")
        picture = noise()
        for given in (picture, picture[..., 0], picture[..., :1], picture.astype(">u2") * 257, picture / 255,
                      (picture[..., 0] / 255).astype(np.float32), picture[:1, :1]):
            with self.subTest(shape=given.shape, type=given.dtype):
                result, top = invert(given), 1 if given.dtype.kind == "f" else np.iinfo(given.dtype).max
                self.assertEqual((result.shape, result.dtype), (given.shape, given.dtype))
                np.testing.assert_allclose(result, top - given, atol=1e-6)

    def test_any_strides_will_do(self) -> None:
        invert, picture = pixelmill.Chain("invert"), noise()
        for view in (picture[3:30:2, 5:40], picture[::-1], picture[:, ::-2, ::-1], picture.transpose(1, 0, 2),
                     np.broadcast_to(picture[0], picture.shape), noise(36, 50, 4)[..., :3]):
            np.testing.assert_array_equal(invert(view), 255 - view)

    def test_a_kernels_source_takes_values_for_each_call(self) -> None:
        picture = (noise() / 255).astype(np.float32)
        gain = pixelmill.Chain([(GAIN, {"red": 0.5})])
        calls: list[dict[str, Any]] = [{}, {"red": 0.25}, {"red": np.float32(0)}, {}]
        for values in calls:
            np.testing.assert_allclose(gain(picture, **values), picture * [values.get("red", 0.5), 1, 1], atol=1e-6)
        with self.assertRaisesRegex(pixelmill.UsageError, "no filter of the chain has a parameter 'blue'"):
            gain(picture, blue=1)

        planes = np.ascontiguousarray(picture.transpose(2, 0, 1))[:, 2:20]
        np.testing.assert_allclose(pixelmill.Chain(GAIN, layout="planar")(planes, red=0.5)[0], planes[0] / 2, atol=1e-6)
        np.testing.assert_array_equal(pixelmill.Chain(GAIN, layout="bgr")(noise(), red=0), noise() * [1, 1, 0])

    def test_a_faulty_kernel_raises(self) -> None:
        with self.assertRaisesRegex(pixelmill.UsageError, "kernel:1:.*levle"):
            pixelmill.Chain("Pixel f(Pixel p) { p.r = levle; return p; }")(noise())
        reach = pixelmill.Chain("""__kernel void f(__global const uchar4 *in, __global uchar4 *out, int beyond)
                                   { out[get_global_id(0) + (size_t)beyond] = in[get_global_id(0)]; }""")
        np.testing.assert_array_equal(reach(noise(), beyond=0), noise())
        with self.assertRaises(pixelmill.UsageError):
            reach(noise(), beyond=3)
        np.testing.assert_array_equal(reach(noise(), beyond=0), noise())

    def test_wrong_arrays_are_refused(self) -> None:
        invert = pixelmill.Chain("invert")
        wrong: Any
        for wrong in (noise(4, 4, 2), noise(0, 4, 3), noise(4), noise(1, 20000), noise().astype(np.int32), "text"):
            with self.assertRaises(pixelmill.Error):
                invert(wrong)

    def test_results_come_for_floats_too(self) -> None:
        stats = pixelmill.Chain("stats")
        for level in (np.uint8(51), np.float32(0.2)):
            picture: Array = np.full((36, 50), level)
            self.assertAlmostEqual(stats.process(picture).results["mean"], 0.2, 3)

    def test_a_mask_must_get_its_boxes(self) -> None:
        white = np.full((36, 50, 3), 255, np.uint8)
        wanted = white.copy()
        wanted[:18, :25] = 0
        mask = pixelmill.Chain("mask boxes=posted hold=0.05")
        self.assert_same([mask(white, boxes=[[0, 0, 0.5, 0.5]]), mask(white, boxes=[]), mask(white, boxes=[])],
                         [wanted, wanted, white])
        wrong: Any
        for wrong in (None, [[10, 10, 20, 20]], [[0, 0, np.nan, 1]], [0, 0, 1, 1]):
            with self.subTest(wrong), self.assertRaises(pixelmill.UsageError):
                mask(white, boxes=wrong)
        with self.assertRaisesRegex(pixelmill.UsageError, "no filter takes the boxes"):
            pixelmill.Chain("invert")(white, boxes=[])

    def test_calls_follow_one_another_in_time(self) -> None:
        invert, picture = pixelmill.Chain("invert from=0.1", fps=10), noise()
        self.assert_same([invert(picture), invert(picture), invert(picture, time=0)], [picture, 255 - picture, picture])

    def test_map_lets_a_filter_look_ahead(self) -> None:
        pictures = noise(3, 36, 50, 3)
        self.assert_same(pixelmill.Chain(NEXT).map(pictures), pictures[[1, 2, 2]])
        with self.assertRaisesRegex(pixelmill.UsageError, "Chain.map"):
            pixelmill.Chain(NEXT)(pictures[0])


class Writers(ArrayCase):
    def with_audio(self) -> pixelmill.Reader:
        uneven = "select='not(between(n,5,9))'"
        return pixelmill.open(self.video("in.mp4", 2, "-f", "lavfi", "-i", "sine", "-vf", uneven, "-fps_mode", "vfr"))

    def tracks(self, name: str) -> list[Any]:
        return list(probe(self.folder / name, "-count_packets")["streams"])

    def test_the_defaults_are_those_of_run(self) -> None:
        colour = np.full((35, 49, 3), (32, 192, 64), np.uint8)
        for name, picture in (("bytes.mp4", colour), ("floats.mp4", colour / 255)):
            with pixelmill.Writer(self.folder / name, fps=30000 / 1001) as out:
                for _ in range(3):
                    out.write(picture)
            video, = self.tracks(name)
            self.assertEqual([video[key] for key in ("codec_name", "pix_fmt", "width", "r_frame_rate", "nb_frames")],
                             ["h264", "yuv420p", 50, "30000/1001", "3"])
            self.assert_colour(pixelmill.open(self.folder / name)[2].array[9, 9].tolist(), (32, 192, 64), 2)
        with self.assertRaisesRegex(pixelmill.Error, "exists"):
            pixelmill.Writer(self.folder / "bytes.mp4")

    def test_an_array_may_change_once_it_is_written(self) -> None:
        pictures, reused = noise(8, 36, 50, 3), noise()
        with pixelmill.Writer(self.folder / "out.mkv", codec="ffv1") as out:
            for picture in pictures:
                reused[...] = picture
                out.write(reused)
        self.assert_same(pixelmill.open(self.folder / "out.mkv"), pictures)

    def test_a_source_gives_its_times_and_audio(self) -> None:
        video = self.with_audio()
        times = [frame.pts for frame in video]
        for name in ("frames.mp4", "arrays.mp4", "batches.mp4"):
            video.seek(0)
            pictures: Any = {"frames.mp4": video, "arrays.mp4": (frame.array.copy() for frame in video),
                             "batches.mp4": (array for batch in video.batches(4) for array in batch.array)}[name]
            with self.subTest(name):
                with pixelmill.Writer(self.folder / name, source=video) as out:
                    for picture in pictures:
                        out.write(picture)
                self.assertEqual([frame.pts for frame in pixelmill.open(self.folder / name)], times)
                self.assertEqual(self.tracks(name)[1]["nb_read_packets"], self.tracks("in.mp4")[1]["nb_read_packets"])

    def test_the_audio_ends_with_the_last_frame(self) -> None:
        video = self.with_audio()
        with pixelmill.Writer(self.folder / "out.mp4", source=video) as out:
            for _ in range(10):
                out.write(picture := next(video).array)
            with self.assertRaisesRegex(pixelmill.UsageError, "no new frame"):
                out.write(picture)
            with self.assertRaisesRegex(pixelmill.UsageError, "must rise"):
                out.write(picture, time=0.1)
        self.assertAlmostEqual(float(self.tracks("out.mp4")[1]["duration"]), 0.75, delta=0.06)

    def test_cover_art_is_left_out(self) -> None:
        cover = self.video("cover.png", 0.05)
        video = pixelmill.open(self.video("in.mp4", 0.2, "-i", str(cover), "-map", "0", "-map", "1", "-c:v:1", "copy",
                                          "-disposition:v:1", "attached_pic"))
        with pixelmill.Writer(self.folder / "out.mp4", source=video) as out:
            for frame in video:
                out.write(frame)
        self.assertEqual((len(self.tracks("in.mp4")), len(self.tracks("out.mp4"))), (2, 1))

    def test_a_failure_leaves_no_file(self) -> None:
        picture: Array = noise()
        with self.assertRaisesRegex(pixelmill.UsageError, "give each frame its boxes"):
            with pixelmill.Writer(self.folder / "out.mp4", "mask boxes=posted") as out:
                out.write(picture, boxes=[])
                out.write(picture)
        self.assertEqual(list(self.folder.iterdir()), [])
