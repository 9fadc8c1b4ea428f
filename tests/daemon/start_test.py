"""Under --start, filters give the frames of a run over the whole input."""

import json
import unittest

from masking import HOLDS_BACK
from timing import TimingCase

STAMP = """Pixel stamp(Pixel p, int index, float time) { return rgba(index / 255.0f, time / 4, 0.0f, 1.0f); }"""


class Start(TimingCase):
    def test_times_numbers_and_earlier_frames(self) -> None:
        self.write("stamp.cl", STAMP)
        for text in "./stamp.cl", "text text='%T.{ms} {frame}'", "motion", HOLDS_BACK, "tdenoise":
            with self.subTest(text):
                self.assert_frames(self.frames(text, more="--start 1.5"), self.frames(text)[30:])

    def test_frames_are_counted_where_the_rate_varies(self) -> None:
        self.write("stamp.cl", STAMP)
        self.clip("gaps.mp4", 12, "-vf", "select='lt(n,5)+gte(n,40)'", "-fps_mode", "vfr", "-bf", "0", "-g", "5")
        for text in "./stamp.cl", "motion":
            with self.subTest(text):
                self.assert_frames(self.frames(text, source="gaps.mp4", more="--start 2"),
                                   self.frames(text, source="gaps.mp4")[5:])

    def test_results_and_boxes_are_on_the_inputs_clock(self) -> None:
        whole, part = (self.pixelmill("run", "in.mkv", "-f", "stats", "--results", "-", *more).stdout.splitlines()
                       for more in ((), ("--start", "1.5")))
        self.assertEqual(part, whole[30:])
        self.write("boxes.jsonl", "\n".join(json.dumps({"time": number / 20, "boxes": [[number / 50, 0, 0.1, 1]]})
                                            for number in range(40)))
        self.assert_frames(self.frames("mask boxes=boxes.jsonl", more="--start 1.5"),
                           self.frames("mask boxes=boxes.jsonl")[30:])


if __name__ == "__main__":
    unittest.main()
