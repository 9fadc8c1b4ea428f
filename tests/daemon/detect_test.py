"""The built-in `detect`, on scenes that are drawn and encoded here."""

import json
from typing import Any

import numpy

from case import Case, decode
from scenes import CLOCK_AREA, DISTURBANCES, Disturbance, Walker, backdrop, write_scene
from serving import REPOSITORY

WIDTH, HEIGHT, FPS = 256, 144, 10
WALKER = Walker(start=1)


class DetectTest(Case):
    def results_of(self, name: str, *arguments: str) -> list[Any]:
        result = self.pixelmill("run", name, *arguments, "--results", "-")
        self.assertEqual(result.returncode, 0, result.stderr)
        return [json.loads(line) for line in result.stdout.splitlines()]

    def walk(self, width: int = WIDTH, height: int = HEIGHT) -> None:
        write_scene(self.folder / "walk.mp4", backdrop(width, height, 4), Disturbance(), 2, FPS, WALKER)

    def test_no_disturbance_counts_and_a_walker_among_it_does_within_half_a_second(self) -> None:
        (self.folder / "in").mkdir()
        walker = Walker(start=6.6)
        for seed, (name, disturbance) in enumerate(DISTURBANCES.items(), 10):
            write_scene(self.folder / f"in/{name}.mp4", backdrop(WIDTH, HEIGHT, seed), disturbance, 7.2, FPS, walker)
        result = self.pixelmill("run", "in", "-f", f"detect ignore={CLOCK_AREA}", "--results", "out/")
        self.assertEqual(result.returncode, 0, result.stderr)
        for name in DISTURBANCES:
            with self.subTest(name):
                lines = map(json.loads, (self.folder / f"out/{name}.jsonl").read_text().splitlines())
                times = [line["time"] for line in lines if line["motion"] or line["boxes"]]
                self.assertTrue(times and times[0] >= walker.start, times)
        self.assertTrue(any(line["motion"] for line in self.results_of("in/clock.mp4", "-f", "detect")[:50]))

    def test_the_box_and_the_share_fit_the_walker_at_any_size_and_on_either_path(self) -> None:
        for width, height, storage in ((WIDTH, HEIGHT, "buffer"), (1202, 676, "buffer"), (1202, 676, "image")):
            with self.subTest(width=width, storage=storage):
                self.walk(width, height)
                last = self.results_of("walk.mp4", "-f", "detect", "--storage", storage)[-1]
                expected = numpy.divide(WALKER.box(last["time"], width, height), [width, height] * 2)
                numpy.testing.assert_allclose(last["boxes"], [expected], atol=0.02)
                self.assertAlmostEqual(last["motion"], WALKER.share, delta=0.0015)

    def test_zones_size_sensitivity_and_masks_each_keep_the_walker_from_counting(self) -> None:
        self.walk()
        left, right = "0,0,0.5,0,0.5,1,0,1", "0.5,0,1,0,1,1,0.5,1"
        chain = [f"detect zone={right} zone={left}", f"detect zone={right}", f"detect ignore={left}",
                 "detect least_size=0.01", "detect sensitivity=0", f"mask polygon={left}", "detect"]
        lines = self.results_of("walk.mp4", *(word for text in chain for word in ("-f", text)))
        names = ["motion", *(f"motion_{number}" for number in range(2, 7))]
        self.assertEqual([name for name in names if any(line[name] for line in lines)], ["motion"])

    def test_what_stops_or_leaves_becomes_background(self) -> None:
        still = backdrop(WIDTH, HEIGHT, 4)
        parked = Walker(start=0, share=0.05).drawn_on(still, 0)
        write_scene(self.folder / "park.mp4", still,
                    Disturbance(lambda levels, time, x, y: parked if 1 <= time < 4 else levels), 7, FPS)
        lines = self.results_of("park.mp4", "-f", "detect settle=1")
        moving = [line["time"] for line in lines if line["motion"]]
        self.assertEqual(moving[0], 1)
        self.assertEqual([time for time in moving if 2.5 < time < 4 or time > 5.5], [])

    def test_show_draws_the_mask_or_the_boxes(self) -> None:
        self.walk()
        x, y, across, down = WALKER.box(1.9, WIDTH, HEIGHT)
        pictures = {}
        for show in ("mask", "boxes"):
            self.results_of("walk.mp4", "-f", f"detect show={show}", "-o", f"{show}.mkv", "--codec", "ffv1")
            frames = numpy.frombuffer(decode(self.folder / f"{show}.mkv", 20), numpy.uint8)
            pictures[show] = frames.reshape(-1, HEIGHT, WIDTH, 3)[-1].astype(int)
        for marked in (pictures["mask"][..., 0] > 128, pictures["boxes"][..., 0] > pictures["boxes"][..., 1] + 60):
            rows, columns = marked.nonzero()
            numpy.testing.assert_allclose([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1],
                                          [x, y, x + across, y + down], atol=3)

    def test_it_stays_within_its_buffers_at_awkward_sizes(self) -> None:
        """As a user's file, it gets a trial between guard areas."""
        source = (REPOSITORY / "kernels/filters/detect.cl").read_text()
        result = self.pixelmill("run", "test:size=2x2", "--duration", "0.3", "--results", "-",
                                "-f", str(self.write("copy_of_detect.cl", source)))
        self.assertEqual((result.returncode, "warning" in result.stderr), (0, False), result.stderr)
