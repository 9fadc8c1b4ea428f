"""`stabilize`, on scenes with a known shake."""

import subprocess
import time
from typing import Sequence

import numpy

from cameras import FFMPEG
from case import Case, stream
from footage import Pose, luma_of, poses_of, shake_in, shaky_poses, vidstab_graphs, view, write_luma
from masking import LEFT, MaskCase, door, hidden
from scenes import Levels, backdrop

WIDTH, HEIGHT, FRAMES = 320, 192, 60


class Stabilize(Case):
    def setUp(self) -> None:
        super().setUp()
        self.scene = numpy.clip(backdrop(2 * WIDTH, 2 * HEIGHT, 5), 40, 235)

    def shoot(self, poses: Sequence[Pose]) -> list[Levels]:
        return [view(self.scene, pose, WIDTH, HEIGHT) for pose in poses]

    def stabilized(self, frames: list[Levels], text: str = "stabilize", *arguments: str) -> Levels:
        write_luma(self.folder / "in.mkv", frames)
        result = self.pixelmill("run", "in.mkv", "-o", "out.y4m", "--overwrite", "-f", text, *arguments)
        self.assertEqual(result.returncode, 0, result.stderr)
        return luma_of(self.folder / "out.y4m")

    def poses_in(self, frames: Levels, start: complex = 0) -> list[Pose]:
        return poses_of(frames, [self.scene] * len(frames), (0.92, start))

    def test_less_shake_is_left_than_by_vidstab_on_both_paths(self) -> None:
        shaky = self.shoot(poses := shaky_poses(FRAMES, WIDTH))
        ours = self.stabilized(shaky)
        self.assertLess(abs(self.stabilized(shaky, "stabilize", "--storage", "image") - ours).mean(), 0.1)
        left = shake_in(self.poses_in(ours), WIDTH, HEIGHT)
        self.assertLess(left, shake_in(poses, WIDTH, HEIGHT) / 15)
        if b"vidstabdetect" not in subprocess.run([*FFMPEG, "-filters"], capture_output=True, check=True).stdout:
            self.skipTest("this ffmpeg has no vidstab")
        for graph in vidstab_graphs(self.folder / "transforms"):
            theirs = luma_of(self.folder / "in.mkv", graph)
        self.assertLess(left, shake_in(self.poses_in(theirs), WIDTH, HEIGHT))

    def test_a_pan_stays_a_pan_from_its_first_frame_to_its_last(self) -> None:
        pan = 3
        poses = self.poses_in(self.stabilized(self.shoot(shaky_poses(FRAMES, WIDTH, pan))), -pan * FRAMES / 2)
        self.assertLess(shake_in(poses, WIDTH, HEIGHT, pan), 0.3)

    def test_a_walker_does_not_drag_the_picture(self) -> None:
        coat = 2 * backdrop(70, 150, 6) - 110
        for speed in (0.5, 4):
            frames = self.shoot([(1, 0)] * FRAMES)
            for n, frame in enumerate(frames):  # A walker who stops, since an even drag would look like a pan.
                left = 100 + int(speed * min(n, FRAMES // 2))
                frame[20:170, left:left + 70] = coat
            self.assertLess(max(abs(shift) for _, shift in self.poses_in(self.stabilized(frames))), 0.1)

    def test_no_border_shows_unless_it_is_asked_for(self) -> None:
        # A stretched edge would make neighbouring rows or columns equal.
        self.scene = self.scene + numpy.random.default_rng(0).normal(0, 8, self.scene.shape)
        shaky = self.shoot([(factor, 4 * shift) for factor, shift in shaky_poses(30, WIDTH)])
        for text in ("stabilize", "stabilize most_zoom=1.05"):
            frames = self.stabilized(shaky, text)
            for sides in (frames, frames.transpose(0, 2, 1)):
                for outer, inner in ((0, 2), (-1, -3)):
                    self.assertGreater(abs(sides[:, outer] - sides[:, inner]).mean(axis=1).min(), 2.5)
        self.assertGreater((self.stabilized(shaky, "stabilize borders=true zoom=1") == 16).mean(), 0.02)

    def test_nothing_is_carried_over_a_cut_and_a_blank_picture_stays(self) -> None:
        frames = self.shoot([(1, -100)] * 10 + [(-1, 120)] * 10) + [numpy.full((HEIGHT, WIDTH), 90)] * 5
        self.assertLessEqual(abs(self.stabilized(frames, "stabilize zoom=1") - frames).max(), 1)

    def test_check_runs_it_on_a_tiny_picture(self) -> None:
        self.clip("tiny.png", 1, "-vf", "scale=3:2")
        for text in ("stabilize", "ivtc", "deinterlace order=top rate=field"):
            result = self.pixelmill("check", text, "tiny.png")
            self.assertEqual(result.returncode, 0, result.stderr)


class LookAheadAndMasks(MaskCase):
    def test_frames_that_are_held_do_not_leave_without_a_new_mask(self) -> None:
        ahead = "stabilize ahead=30"
        daemon = self.serve(door(ahead) + stream("parent", "white.mkv", more="loop = true") +
                            stream("child", "stream:parent", [ahead]))
        for changed, watched, filters in (("door", "door", [ahead, LEFT]), ("door", "door", [LEFT, ahead]),
                                          ("door", "door", [LEFT]), ("parent", "child", [LEFT])):
            with self.subTest(filters), self.reader(watched) as reader:
                daemon.must("PUT", "/api/streams/door/filters", [ahead])
                reader.live()
                reader.until(lambda frame: not frame.placeholder and not hidden(frame.pixels, 4))
                reader.fresh()
                daemon.must("PUT", f"/api/streams/{changed}/filters", filters)
                acknowledged = time.time_ns()
                frames = reader.until(lambda frame: frame.decoded_ns > acknowledged and not frame.placeholder)
                self.assert_in_order(frames)
                # When the mask was acknowledged, the 30 frames before that moment were being held.
                held = [frame for frame in frames if frame.decoded_ns > acknowledged - 600e6 and not frame.placeholder]
                self.assertTrue(all(LEFT in hidden(frame.pixels, 4) for frame in held))
