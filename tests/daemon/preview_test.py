"""`pixelmill preview` and `run --compare`."""

import unittest

from case import decode, probe
from masking import HOLDS_BACK, LEFT
from timing import DOUBLES, HEIGHT, WIDTH, TimingCase


def half(frame: bytes, side: int, pixel_bytes: int = 4) -> bytes:
    row = WIDTH * pixel_bytes
    return b"".join(frame[start:start + row] for start in range(side * row, len(frame), 2 * row))


class Compare(TimingCase):
    def test_the_original_stands_beside_the_result_of_the_same_frame(self) -> None:
        plain, woven = (self.frames(source=source, rgba=True) for source in ("in.mkv", self.marked_as_interlaced()))
        for chain, original in (("invert from=1",), plain), (("invert from=1", HOLDS_BACK), woven):
            with self.subTest(chain):
                both = self.frames(*chain, more="--compare", width=2 * WIDTH, rgba=True)
                self.assert_frames([half(frame, 0) for frame in both], original)
                for frame, alone in zip(both, self.frames(*chain, rgba=True), strict=True):
                    self.assertLessEqual(max(abs(a - b) for a, b in zip(half(frame, 1), alone)), 1)

    def test_the_original_waits_for_filters_that_retime(self) -> None:
        plain = self.frames(source=self.marked_as_interlaced(), rgba=True)
        both = self.frames(DOUBLES, "stabilize from=0.5", more="--compare", width=2 * WIDTH, rgba=True)
        self.assert_frames([half(frame, 0) for frame in both], [frame for frame in plain for _ in range(2)])

    def test_the_original_takes_the_height_of_the_result(self) -> None:
        done = self.pixelmill("run", "in.mkv", "-o", "out.mp4", "--compare", "-f", "crop width=60 height=60")
        self.assertEqual(done.returncode, 0, done.stderr)
        video = probe(self.folder / "out.mp4")["streams"][0]
        self.assertEqual((video["width"], video["height"]), (80 + 60, 60))

    def test_the_original_is_masked_too(self) -> None:
        both = self.frames(LEFT, "invert", more="--compare", width=2 * WIDTH, rgba=True)
        self.assert_frames([half(frame, 0) for frame in both], self.frames(LEFT, rgba=True))


class Preview(TimingCase):
    def rows(self, *arguments: str) -> list[bytes]:
        """The upper part of each, which is above its label."""
        done = self.pixelmill("preview", *arguments, "-o", "sheet.png", "--overwrite")
        self.assertEqual(done.returncode, 0, done.stderr)
        pixels, row = decode(self.folder / "sheet.png"), 2 * WIDTH * 3
        self.assertEqual(probe(self.folder / "sheet.png")["streams"][0]["width"], 2 * WIDTH)
        return [pixels[start:start + 80 * row] for start in range(0, len(pixels), HEIGHT * row)]

    def compared(self, *filters: str) -> list[bytes]:
        frames = self.frames(*filters, more="--compare", width=2 * WIDTH, rgba=True)
        return [bytes(byte for place, byte in enumerate(frame[:80 * 2 * WIDTH * 4]) if place % 4 < 3)
                for frame in frames]

    def test_rows_show_frames_from_across_the_file(self) -> None:
        frames = self.compared("invert from=1")
        self.assertEqual([frames.index(row) // 10 for row in self.rows("in.mkv", "-f", "invert from=1")], [0, 1, 2, 3])
        self.assertEqual([frames.index(row) for row in self.rows("in.mkv", "-f", "invert from=1", "--count", "2")],
                         [10, 30])

    def test_chosen_times_are_exact_with_the_frames_around_them_and_the_masks(self) -> None:
        frames = self.compared(LEFT, HOLDS_BACK)
        rows = self.rows("in.mkv", "-f", LEFT, "-f", HOLDS_BACK, "--at", "0,0:01.25", "--at", "0.5")
        self.assert_frames(rows, [frames[0], frames[25], frames[10]])
        self.assertEqual(set(rows[1][:3 * WIDTH // 2]), {0})

    def test_a_picture_gives_one_row_of_at_most_the_width(self) -> None:
        self.clip("in.png", 1)
        self.assertEqual(self.pixelmill("preview", "in.png", "-o", "sheet.jpg", "--width", "160").returncode, 0)
        sheet = probe(self.folder / "sheet.jpg")["streams"][0]
        self.assertEqual((sheet["width"], sheet["height"]), (160, 60))
        self.assertIn("--overwrite", self.pixelmill("preview", "in.png", "-o", "sheet.jpg").stderr)
        self.assert_refused("such as sheet.png", "preview", "in.png", "-o", "sheet.mp4")


if __name__ == "__main__":
    unittest.main()
