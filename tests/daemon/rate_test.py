"""Filters that change the rate: `deinterlace rate=field` and `ivtc`."""

import subprocess
from fractions import Fraction
from typing import Any

import numpy

from cameras import FFMPEG
from case import probe, stream
from footage import luma_of, psnr, view, write_luma
from job_case import JobCase
from scenes import Levels, backdrop
from timing import TimingCase

WIDTH, HEIGHT = 160, 120
FIELDS = "deinterlace rate=field"
INTERLACE = "tinterlace=interleave_top,setfield=tff"
LOSSLESS = ("--encoder-option", "qp=0", "--overwrite")


def film(count: int, seed: int = 1, speed: complex = 1.3 + 0.2j) -> Levels:
    """A pan, with a patch that moves against it."""
    scene = backdrop(2 * WIDTH, 2 * HEIGHT, seed)
    for axis in (0, 1):  # As a lens would.
        scene = (numpy.roll(scene, 1, axis) + 2 * scene + numpy.roll(scene, -1, axis)) / 4
    frames = numpy.array([view(scene, (1, speed * (n - count / 2)), WIDTH, HEIGHT) for n in range(count)])
    for n, frame in enumerate(frames):
        frame[40:70, 2 * n % 130:2 * n % 130 + 30] = scene[:30, :30]
    return numpy.clip(frames, 16, 235).round()


def pulled_down(count: int) -> list[tuple[int, int]]:
    """For each frame of video, the frames of film in its first and second field."""
    fields = [n for n in range(count) for _ in range(2 + n % 2)]
    return list(zip(fields[::2], fields[1::2]))


def woven(frames: Levels, pairs: list[tuple[int, int]], first_parity: int = 0) -> list[Levels]:
    return [numpy.where(numpy.arange(HEIGHT)[:, None] % 2 == first_parity, frames[a], frames[b]) for a, b in pairs]


class RateCase(JobCase):
    def ffmpeg(self, *arguments: str) -> None:
        subprocess.run([*FFMPEG, "-y", *arguments], cwd=self.folder, check=True)

    def filtered(self, source: str, text: str, *arguments: str, to: str = "out.mov") -> Levels:
        self.report_of(source, "-o", to, "-f", text, *LOSSLESS, *arguments)
        return luma_of(self.folder / to)

    def assert_even(self, name: str, rate: Fraction, count: int) -> None:
        found: Any = probe(self.folder / name, "-select_streams", "v", "-show_packets")
        tick = Fraction(found["streams"][0]["time_base"])
        self.assertEqual([packet["pts"] * tick for packet in found["packets"]], [n / rate for n in range(count)])
        self.assertEqual(Fraction(found["streams"][0]["r_frame_rate"]), rate)


class FieldRate(RateCase):
    def interlaced(self, count: int, graph: str = INTERLACE, name: str = "in.mkv") -> Levels:
        frames = film(count)
        write_luma(self.folder / name, frames, "50", "-vf", graph)
        return frames

    def test_each_field_becomes_a_frame_that_is_nearer_the_truth_than_bwdifs(self) -> None:
        for graph in (INTERLACE, "tinterlace=interleave_bottom,setfield=bff"):
            truth = self.interlaced(24, graph)
            order = "top" if graph == INTERLACE else "bottom"
            ours = self.filtered("in.mkv", f"{FIELDS} order={order}")
            self.assert_even("out.mov", Fraction(50), 24)
            theirs = luma_of(self.folder / "in.mkv", f"bwdif=send_field:{order[0]}ff")
            self.assertGreater(psnr(ours[2:-2], truth[2:-2]), psnr(theirs[2:-2], truth[2:-2]) + 0.5)
            self.assertGreater(min(map(psnr, ours, truth)), min(map(psnr, theirs, truth)) - 0.5)

    def test_the_audio_keeps_its_length_and_a_coarse_time_base_is_made_finer(self) -> None:
        self.interlaced(20)
        self.ffmpeg("-i", "in.mkv", "-f", "lavfi", "-i", "sine=duration=0.4", "-c:v", "ffv1", "-c:a", "pcm_s16le",
                    "in.avi")
        self.filtered("in.avi", f"{FIELDS} order=top")
        self.assert_even("out.mov", Fraction(50), 20)
        self.assertEqual([(float(track["start_time"]), float(track["duration"]))
                          for track in probe(self.folder / "out.mov")["streams"]], [(0, 0.4)] * 2)

    def test_progressive_video_is_left_alone_and_fps_says_that_it_adds_nothing(self) -> None:
        self.clip("plain.mp4")
        result = self.pixelmill("run", "plain.mp4", "-o", "out.mov", "-f", FIELDS, "--fps", "60", *LOSSLESS)
        self.assertIn("--fps 60 adds no frames, so the rate stays at 20 a second", result.stderr)
        self.assert_even("out.mov", Fraction(20), 10)

    def test_fps_limits_the_doubled_rate(self) -> None:
        self.interlaced(20)
        every = self.filtered("in.mkv", FIELDS)
        self.assertTrue(numpy.array_equal(self.filtered("in.mkv", FIELDS, "--fps", "25"), every[::2]))
        self.assert_even("out.mov", Fraction(25), 10)
        self.assertNotIn("--fps", self.pixelmill("run", "in.mkv", "-o", "null", "-f", FIELDS, "--fps", "50").stderr)

    def test_it_runs_before_a_filter_that_needs_whole_frames(self) -> None:
        self.interlaced(8)
        result = self.pixelmill("run", "in.mkv", "-o", "out.mov", "-f", "flip direction=vertical", "-f", FIELDS,
                                *LOSSLESS)
        self.assertIn("deinterlace runs earlier, since flip", result.stderr)
        self.assert_even("out.mov", Fraction(50), 8)

    def test_segments_give_the_frames_and_results_of_one_pass(self) -> None:
        write_luma(self.folder / "in.mkv", film(130, speed=0.5), "4", "-vf", INTERLACE, "-g", "5")
        chain = ("-f", FIELDS, "-f", "stabilize ahead=8", "-f", "stats")
        report = self.report_of("in.mkv", "-o", "cut.mkv", *chain, "--results", "cut.jsonl", "--jobs", "2", *LOSSLESS)
        self.assertGreater(report["segments"], 1)
        self.assertEqual(report["frames"], 130)
        whole = self.pixelmill("run", "in.mkv", "-o", "whole.mkv", *chain, "--results", "-", *LOSSLESS).stdout
        self.assertEqual((self.folder / "cut.jsonl").read_text(), whole)
        self.assertTrue(numpy.array_equal(luma_of(self.folder / "cut.mkv"), luma_of(self.folder / "whole.mkv")))
        self.assertEqual(self.pixelmill("run", "in.mkv", *chain, "--results", "-").stdout, whole)

    def test_a_live_stream_gives_both_fields(self) -> None:
        self.serve(stream("door", filters=[f"{FIELDS} order=top"]))
        reader = self.reader("door")
        reader.live()
        self.assert_in_order(frames := reader.take(21))
        steps = sorted(later.time_ns - earlier.time_ns for earlier, later in zip(frames, frames[1:]))
        self.assertAlmostEqual(steps[len(steps) // 3], 25e6, delta=2e6)


class UnmarkedFields(TimingCase):
    def test_an_order_gives_the_frames_of_marked_video(self) -> None:
        for order, rate in ("top", "field"), ("bottom", "frame"):
            marked = self.marked_as_interlaced(order)
            for before in (), ("flip direction=vertical",):
                with self.subTest(order=order, before=before):
                    self.assert_frames(self.frames(*before, f"deinterlace order={order} rate={rate}", rgba=True),
                                       self.frames(*before, f"deinterlace rate={rate}", source=marked, rgba=True))

    def test_frames_outside_a_span_stay_progressive(self) -> None:
        flip = "flip direction=vertical"
        self.assert_frames(self.frames(flip, "deinterlace order=top from=1", rgba=True)[:20],
                           self.frames(flip, rgba=True)[:20])


class InverseTelecine(RateCase):
    def restored(self, video: list[Levels], text: str = "ivtc") -> Levels:
        write_luma(self.folder / "in.mkv", video, "30000/1001")
        frames = self.filtered("in.mkv", text)
        self.assert_even("out.mov", Fraction(24000, 1001), len(frames))
        self.assertLessEqual(abs(len(frames) - 0.8 * len(video)), 2)
        return frames

    def assert_undone(self, graph: str, *arguments: str, chain: str = "ivtc") -> None:
        """ffmpeg's `graph` telecines a film, and `chain` must give it back."""
        self.ffmpeg("-f", "lavfi", "-i", f"testsrc2=size={WIDTH}x{HEIGHT}:rate=24000/1001", "-frames:v", "24", "-c:v",
                    "ffv1", "film.mkv")
        self.ffmpeg("-i", "film.mkv", "-lavfi", graph, "-c:v", "ffv1", "-level", "3", "in.mkv")
        self.filtered("in.mkv", chain, *arguments)
        self.assert_even("out.mov", Fraction(24000, 1001), 24)
        self.ffmpeg("-i", "film.mkv", "-fps_mode", "passthrough", "film.yuv")
        self.ffmpeg("-i", "out.mov", "out.yuv")
        self.assertTrue((self.folder / "film.yuv").read_bytes() == (self.folder / "out.yuv").read_bytes())

    def test_ffmpegs_telecine_is_undone_in_all_planes_and_on_every_path(self) -> None:
        for storage in ("buffer", "image"):
            self.assert_undone("telecine", "--storage", storage)

    def test_the_cadence_goes_on_where_the_frames_begin_to_be_marked_as_interlaced(self) -> None:
        self.assert_undone("telecine,split[a][b];[a]trim=end_frame=7,setfield=prog[early];"
                           "[b]trim=start_frame=7,setfield=tff[late];[early][late]interleave")

    def test_unmarked_fields_are_put_together_before_a_filter_that_needs_whole_frames(self) -> None:
        flip = "flip direction=vertical"
        self.assert_undone("telecine,setfield=prog", "-f", "ivtc", "-f", flip, chain=flip)

    def test_every_whole_frame_comes_back_across_a_cut_at_any_place_in_the_cadence(self) -> None:
        frames = numpy.concatenate([film(20), film(20, seed=2, speed=-0.7)])
        for end in range(10, 15):
            for start in range(25, 30):
                pairs = pulled_down(40)[:end] + pulled_down(40)[start:start + 13]
                write_luma(self.folder / f"in/{end}-{start}.mkv", woven(frames, pairs), "30000/1001")
        result = self.pixelmill("run", "in", "-o", "out/", "--ext", "y4m", "-f", "ivtc")
        self.assertEqual(result.returncode, 0, result.stderr)
        for path in (self.folder / "out").glob("*.y4m"):
            end, start = map(int, path.stem.split("-"))
            fields = [n for pair in pulled_down(40)[:end] + pulled_down(40)[start:start + 13] for n in pair]
            whole = [n for n in range(40) if fields.count(n) > 1]
            found = [numpy.frombuffer(frame, numpy.uint8, WIDTH * HEIGHT).reshape(HEIGHT, WIDTH)
                     for frame in path.read_bytes().split(b"FRAME\n")[1:]]
            numbers = [next((n for n in range(40) if numpy.array_equal(frame, frames[n])), None) for frame in found]
            # The very last field may be half a frame that is needed to fill the time.
            self.assertEqual(numbers[:-1] if numbers[-1] is None else numbers, whole, path.name)
        self.assertEqual(len(list((self.folder / "out").glob("*.y4m"))), 25)

    def test_the_bottom_field_may_come_first(self) -> None:
        frames = film(16)
        video = woven(frames, pulled_down(16), first_parity=1)
        self.assertTrue(numpy.array_equal(self.restored(video, "ivtc order=bottom"), frames))

    def test_video_between_two_films_is_deinterlaced(self) -> None:
        frames, video = film(16), film(40, seed=3)
        pulled = woven(frames, pulled_down(16))
        found = self.restored(pulled + woven(video, [(n, n + 1) for n in range(0, 40, 2)]) + pulled)
        self.assertTrue(numpy.array_equal(found[:16], frames) and numpy.array_equal(found[32:], frames))
        combed = psnr(woven(video, [(20, 21)])[0], video[20])
        for n, frame in enumerate(found[16:32]):
            self.assertGreater(max(psnr(frame, video[int(2.5 * n) + late]) for late in (0, 1)), combed + 3)

    def test_many_cuts_do_not_take_the_picture_away_from_the_audio(self) -> None:
        frames = film(12)
        for start, end in ((4, 12), (3, 14), (4, 11)):
            self.restored(woven(frames, pulled_down(12)[start:end]) * 12)

    def test_compressed_film_keeps_its_cadence_and_a_long_file_says_why_it_takes_one_pass(self) -> None:
        frames = film(64, speed=0.4)
        write_luma(self.folder / "clean.mkv", woven(frames, pulled_down(64)), "2.5")
        self.ffmpeg("-i", "clean.mkv", "-vf", "setfield=tff", "-flags", "+ildct", "-crf", "20", "-g", "10", "in.mp4")
        result = self.pixelmill("run", "in.mp4", "-o", "out.mov", "-f", "ivtc", *LOSSLESS)
        self.assertRegex(result.stderr, "one pass: .*follows a cadence")
        nearest = [((frames - frame)**2).mean(axis=(1, 2)).argmin() for frame in luma_of(self.folder / "out.mov")]
        self.assertEqual(nearest, list(range(64)))
