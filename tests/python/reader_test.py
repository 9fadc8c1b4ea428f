"""pixelmill.open."""

import gc
import json
import os
import subprocess
from pathlib import Path
from typing import Any

import numpy as np

import pixelmill
from array_case import SMALL, ArrayCase
from cameras import FFMPEG

GHOST = """__kernel void ghost(__global const uchar4 *in, __global const uchar4 *EARLIER, __global uchar4 *out)
{ size_t n = get_global_id(0); out[n] = hadd(in[n], EARLIER[n]); }"""


class Pixels(ArrayCase):
    def test_each_format_has_the_pixels_of_run(self) -> None:
        path = self.video("in.mp4", 0.3)
        formats: dict[Any, str] = {"rgb": "RGB3", "bgr": "BGR3", "rgba": "RGBA", "grey": "GREY"}
        for pixels, name in formats.items():
            with self.subTest(pixels):
                self.assert_same(pixelmill.open(path, pixels=pixels), self.from_run(path, name))

        self.pixelmill("run", path, "-o", "deep", "--format", "rawvideo", "-x", "pix_fmt=rgb48le")
        deep = np.fromfile(self.folder / "deep", np.uint16).reshape(6, 36, 50, 3)
        self.assert_same(pixelmill.open(path, pixels="rgb16"), deep)
        floats = np.stack([frame.array for frame in pixelmill.open(path, pixels="rgb_planar_f32")])
        self.assertEqual(floats.dtype, np.float32)
        np.testing.assert_allclose(floats, deep.transpose(0, 3, 1, 2) / 65535, atol=0.51 / 65535)

    def test_the_options_are_those_of_run(self) -> None:
        path = self.video("in.mp4", 2, "-g", "10")
        video = pixelmill.open(path, start="0:00.4", duration=1, fps=10, device="auto")
        wanted = self.from_run(path, "RGB3", "--start", "0.4", "--duration", "1", "--fps", "10")
        self.assertEqual((len(video), video.fps, video.size), (10, 10, (50, 36)))
        self.assert_same(video, wanted)
        self.assert_same([video[7]], [wanted[7]])

    def test_presets_spans_and_other_rates_are_as_in_run(self) -> None:
        path, preset = self.video("in.mp4", 1, "-flags", "ildct"), self.write("look.chain", "invert from=0.5\n")
        for text, count in ((f"@{preset}", 20), ("deinterlace rate=field", 40)):
            with self.subTest(text):
                self.assertEqual(len(wanted := self.from_run(path, "RGB3", "-f", text)), count)
                self.assert_same([pixelmill.open(path, text)[13]], [wanted[13]])

    def test_frames_lend_their_memory_for_as_long_as_it_is_held(self) -> None:
        path = self.video("in.mp4", 1.5)
        with pixelmill.open(path) as video:
            first: Any = next(video)
            views = [np.asarray(first), np.from_dlpack(first), np.asarray(memoryview(first))]
            self.assertEqual({view.ctypes.data for view in views}, {first.array.ctypes.data})
            kept, copy = views[1][::2], first.array[::2].copy()
            del first, views
            self.assertEqual([frame.index for frame in video], list(range(1, 30)))
        del video
        gc.collect()
        np.testing.assert_array_equal(kept, copy)

    def test_results_are_those_of_run(self) -> None:
        path = self.video("in.mp4", 0.2)
        lines = self.pixelmill("run", path, "-f", "stats", "--results", "-").stdout.splitlines()
        frames = pixelmill.open(path, "stats")
        self.assertEqual([{"index": frame.index, "time": frame.time, **frame.results} for frame in frames],
                         [json.loads(line) for line in lines])

    def test_a_batch_ends_where_the_size_changes(self) -> None:
        parts = [self.video("a.ts", 0.35), self.video("b.ts", 0.15, source=SMALL.replace("50x36", "64x48"))]
        (path := self.folder / "in.ts").write_bytes(b"".join(part.read_bytes() for part in parts))
        batches = list(pixelmill.open(path).batches(4))
        self.assertEqual([np.from_dlpack(batch).shape[1:] for batch in batches], [(36, 50, 3)] * 2 + [(48, 64, 3)])
        self.assertEqual(len(batches[0]), 4)
        self.assert_same([array for batch in batches for array in np.asarray(batch)], self.from_run(path, "RGB3"))
        self.assertEqual([frame.index for frame in batches[1].frames[:2]], [4, 5])

    def test_boxes_map_back_to_the_source(self) -> None:
        path = self.video("in.png", 0.05, "-vf", "drawbox=c=black:t=fill,drawbox=20:12:10:8:white:t=fill")
        for filters in (["scale width=100 height=100 fit=pad"], ["scale width=72 height=72 fit=crop", "flip"],
                        ["crop x=6 y=4 width=40", "pad width=61 height=50"]):
            with self.subTest(filters):
                frame = next(pixelmill.open(path, filters))
                rows, columns = np.nonzero(frame.array[..., 1] > 140)
                found = [columns.min(), rows.min(), np.ptp(columns) + 1, np.ptp(rows) + 1]
                np.testing.assert_allclose(frame.to_source([found], in_pixels=True), [[20, 12, 10, 8]], atol=0.01)
        with self.assertRaisesRegex(pixelmill.UsageError, "not known"):
            next(pixelmill.open(path, "rotate angle=90")).to_source([])


class Seeking(ArrayCase):
    def test_it_gives_the_frames_of_one_pass(self) -> None:
        indexed = self.video("in.mp4", 4, "-g", "12", "-x264-params", "open-gop=1")
        cases: list[tuple[Path, list[str]]] = [
            (indexed, []), (self.video("bare.h264", 4), []), (indexed, [GHOST.replace("EARLIER", "previous")]),
            (indexed, [GHOST.replace("EARLIER", "previous_output")])]
        for path, filters in cases:
            with self.subTest(path=path.name, filters=filters), pixelmill.open(path, filters) as video:
                frames = list(video)
                self.assertEqual(len(frames), 80)
                for index in (47, 48, 53, 0, 79, 23, 24, 60):
                    self.assert_same([frame := video[index]], [frames[index]])
                    self.assertEqual((frame.index, frame.pts, video.position), (index, frames[index].pts, index + 1))
                for index, late in ((70, 0.03), (11, 0), (0, -1), (79, 5)):
                    video.seek(time=frames[index].time + late)
                    self.assertEqual(video.position, index)
                    self.assert_same(video, frames[index:])
                with self.assertRaises(IndexError):
                    video[80]

    def test_the_length_is_given_where_it_is_known(self) -> None:
        self.assertEqual(len(pixelmill.open(self.video("in.mkv", 1))), 20)
        self.assertEqual(len(pixelmill.open(self.video("in.png", 0.05))), 1)
        with self.assertRaises(TypeError):
            len(pixelmill.open(self.video("bare.h264", 1)))

    def test_parallel_decoders_keep_the_order(self) -> None:
        path = self.video("long.mp4", 20, "-g", "25")
        for filters in ("copy", GHOST.replace("EARLIER", "previous_output")):
            with self.subTest(filters), self.assertLogs("pixelmill", "DEBUG") as log:
                frames = list(pixelmill.open(path, filters, jobs=3))
                self.assertIn("read by 3 decoders", "".join(log.output))
                self.assertEqual([frame.index for frame in frames], list(range(400)))
                self.assert_same(frames, pixelmill.open(path, filters, jobs=1))

    def test_a_removed_file_is_read_to_its_end(self) -> None:
        video = pixelmill.open(path := self.video("long.mp4", 15, "-g", "25"), jobs=3)
        path.unlink()
        self.assertEqual(sum(1 for _ in video), 300)
        with self.assertRaisesRegex(pixelmill.Error, "changed, replaced or removed"):
            video[0]

    def test_a_pipe_cannot_seek(self) -> None:
        os.mkfifo(pipe := self.folder / "pipe")
        with subprocess.Popen([*FFMPEG, "-y", "-i", self.video("in.mp4", 0.5), "-c", "copy", "-f", "nut", pipe]):
            video = pixelmill.open(pipe)
            self.assertEqual(sum(1 for _ in video), 10)
        with self.assertRaisesRegex(pixelmill.UsageError, "cannot seek"):
            video.seek(0)


class Failures(ArrayCase):
    def test_the_messages_are_the_programs(self) -> None:
        path = self.video("in.mp4", 0.2)
        for source, text, kind in ((self.folder / "absent\udcff.mp4", "invert", pixelmill.Error),
                                   (path, "blurr", pixelmill.UsageError),
                                   (path, "crop width=99", pixelmill.UsageError)):
            with self.subTest(text), self.assertRaises(kind) as raised:
                pixelmill.open(source, [text])
            if source == path:
                self.assertIn(str(raised.exception), self.pixelmill("run", source, "-f", text, "-o", "null").stderr)
        wrong: list[dict[str, Any]] = [{"start": "soon"}, {"fps": 0}, {"jobs": 1.5}, {"decoder": "x"},
                                       {"pixels": "yuv"}, {"filters": "mask boxes=posted"}, {"input_format": "a\0b"}]
        for options in wrong:
            with self.subTest(options), self.assertRaises(pixelmill.UsageError):
                pixelmill.open(path, **options)

    def test_a_file_that_breaks_off_gives_its_frames_first(self) -> None:
        path = self.video("in.mp4", 3, "-movflags", "faststart")
        path.write_bytes(path.read_bytes()[:path.stat().st_size * 3 // 4])
        frames = 0
        with self.assertRaisesRegex(pixelmill.BrokenInput, "breaks off"):
            for batch in pixelmill.open(path).batches(100):
                frames += len(batch)
        self.assertGreater(frames, 10)

    def test_a_closed_reader_says_so(self) -> None:
        with pixelmill.open("test:size=50x36") as video:
            next(video)
        with self.assertRaisesRegex(pixelmill.UsageError, "closed"):
            next(video)
