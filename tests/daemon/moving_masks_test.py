"""`mask boxes=`, with boxes from a file and from the API."""

import json
import os
import re
import subprocess
import sys
import threading
import time
from collections import deque
from typing import Any

import numpy as np

from cameras import FFMPEG
from case import decode, stream
from serving import REPOSITORY, Frame, Reader, free_port, request, running
from watching import VIEW, WatchCase

WIDTH, HEIGHT, SIDE = 160, 120, 16
BOXES = "/api/streams/door/boxes"


def moving_target(count: int) -> Any:
    """A white square that jumps across a grey picture."""
    frames = np.full((count, HEIGHT, WIDTH), 90, np.uint8)
    for index, frame in enumerate(frames):
        x, y = index * 37 % (WIDTH - SIDE), index * 23 % (HEIGHT - SIDE)
        frame[y:y + SIDE, x:x + SIDE] = 255
    return frames


def box_of_target(picture: Any) -> list[float]:
    rows, columns = np.nonzero(picture > 200)
    return [columns.min() / WIDTH, rows.min() / HEIGHT, SIDE / WIDTH, SIDE / HEIGHT]


def grey_of(frame: Frame) -> Any:
    return np.frombuffer(frame.pixels, np.uint8).reshape(frame.height, frame.width, 4)[..., 1]


def drawn_face() -> Any:
    y, x = np.mgrid[:HEIGHT, :WIDTH]

    def blob(across: float, down: float, wide: float, high: float) -> Any:
        return np.asarray(np.exp(-((x - 80 - across) / wide) ** 2 - ((y - 60 - down) / high) ** 2))

    dark = sum(blob(side * 12, -9, 7, 4) + 0.5 * blob(side * 13, -16, 9, 2) for side in (-1, 1))
    dark = dark + 0.8 * blob(0, 20, 11, 3) + 0.5 * blob(0, 10, 6, 2)
    return np.where(blob(0, 0, 30, 40) > 0.37, 200 - 160 * dark, 70).clip(0, 255).astype(np.uint8)


class MovingMasks(WatchCase):
    def encode(self, frames: Any, *options: str) -> None:
        subprocess.run([*FFMPEG, "-f", "rawvideo", "-pix_fmt", "gray", "-s", f"{WIDTH}x{HEIGHT}", "-r", "20", "-i", "-",
                        "-pix_fmt", "yuv420p", "-qp", "0", "-g", "20", *options, self.folder / "in.mkv"],
                       input=frames.tobytes(), check=True)

    def masked(self, lines: list[dict[str, object]], values: str = "", *options: str) -> Any:
        self.write("boxes.jsonl", "".join(json.dumps(line) + "\r\n" for line in lines))
        result = self.pixelmill("run", "in.mkv", "-f", f"mask boxes=boxes.jsonl {values}", "-o", "out.mkv", "--codec",
                                "ffv1", "--overwrite", *options)
        if result.returncode != 0:
            raise ValueError(result.stderr)
        return np.frombuffer(decode(self.folder / "out.mkv", 1000), np.uint8).reshape(-1, HEIGHT, WIDTH, 3)[..., 1]

    def test_a_file_hides_each_frames_own_box_in_every_style_and_in_segments(self) -> None:
        self.encode(frames := moving_target(260))
        boxes = [[box_of_target(frame)] for frame in frames]
        by_index: list[dict[str, object]] = [{"index": i, "boxes": own} for i, own in enumerate(boxes)]
        by_time: list[dict[str, object]] = [{"time": i / 20, "boxes": own} for i, own in enumerate(boxes)]
        solid = self.masked(by_index, "", "--jobs", "2")
        self.assertEqual((len(solid), solid[frames > 200].max()), (260, 0))
        self.assertLessEqual(np.count_nonzero(solid[7] < 80), (SIDE + 2) ** 2)
        np.testing.assert_array_equal(self.masked(by_time[::-1]), solid)
        for style in ("pixelate", "blur"):  # The square fills a ninth of its one cell.
            pictures = self.masked(by_time, f"style={style} cells=1 margin=1")
            self.assertLess(pictures.max(), 200)
            self.assertLess(abs(float(np.median(pictures)) - 90), 3)

    def test_hold_edges_and_lists_that_end_early_or_are_wrong(self) -> None:
        self.encode(np.full((6, HEIGHT, WIDTH), 90, np.uint8))
        lines: list[dict[str, object]] = [{"index": i, "boxes": []} for i in range(6)]
        lines[1]["boxes"] = [[0.9, -0.5, 0.5, 0.6], [1.5, 0, 1, 1]]
        hidden = [np.count_nonzero(picture == 0) for picture in self.masked(lines, "hold=0.1")]
        self.assertEqual(hidden, [0, 16 * 12, 16 * 12, 16 * 12, 0, 0])
        (self.folder / "out.mkv").unlink()
        mistakes: dict[str, Any] = {"no line for frame 4": lines[:4], "no line for frame 0": [],
                                    "line 1: .* not in pixels": [{"index": 0, "boxes": [[40, 30, 16, 16]]}],
                                    "line 1: expected JSON": [{"index": 0}]}
        for cause, wrong in mistakes.items():
            with self.assertRaisesRegex(ValueError, cause):
                self.masked(wrong)
            self.assertFalse((self.folder / "out.mkv").exists())
        self.assertIn("daemon", self.pixelmill("run", "in.mkv", "-f", "mask boxes=posted", "-o", "null").stderr)

    def test_a_target_never_shows_with_late_boxes_or_after_the_sender_has_died(self) -> None:
        self.encode(moving_target(100))
        daemon = self.start(stream("unmasked", "in.mkv", more="loop = true")
                            + stream("door", "stream:unmasked", ["mask boxes=posted wait=1"]))
        secret = daemon.ctl("add-key", "door", "detector", "--scope", "boxes").stdout.strip()
        key = {"Authorization": f"Bearer {secret}"}
        alive, statuses = threading.Event(), set()

        def detect() -> None:
            late: deque[Frame] = deque()
            with Reader(self.folder / "unmasked.sock") as unmasked:
                while alive.is_set():
                    late.append(unmasked.live())
                    if len(late) > 2:  # 100 ms.
                        frame = late.popleft()
                        body = {"pts": frame.time_ns, "boxes": [box_of_target(grey_of(frame))]}
                        statuses.add(request(self.port, "POST", BOXES, body, key).status)

        door = self.reader("door")
        seen = [door.live()]
        self.assertEqual(grey_of(seen[0]).max(), 0)
        alive.set()
        (detector := threading.Thread(target=detect)).start()
        try:
            for _ in range(30):
                seen += door.until(lambda frame: 80 < float(np.median(grey_of(frame))) < 100)
        finally:
            alive.clear()
            detector.join()
        died = time.time_ns()
        seen += door.until(lambda frame: frame.decoded_ns > died)
        after = door.take(10)
        self.assertEqual(statuses, {204})
        self.assertLess(max(grey_of(frame).max() for frame in seen if not frame.placeholder), 200)
        self.assertEqual(max(grey_of(frame).max() for frame in after), 0)
        self.assertEqual(max(decode(self.get("/api/streams/door/snapshot.png", VIEW).body)), 0)

        empty = {"pts": 0, "boxes": []}
        self.assertEqual(request(self.port, "POST", BOXES, empty, VIEW).status, 403)
        self.assertEqual(request(self.port, "POST", BOXES, {"index": 0, "boxes": []}, key).status, 400)
        self.assertEqual(daemon.api("POST", "/api/streams/unmasked/boxes", empty).status, 409)

    def test_no_signal_shows_unless_another_video_shows_in_it(self) -> None:
        self.encode(moving_target(40))
        absent, mask = f"tcp://127.0.0.1:{free_port()}", "mask boxes=posted"
        self.start(stream("alone", absent, [mask]) + stream("inset", absent, ["overlay file=in.mkv loop=true", mask]))
        self.assertGreater(max(grey_of(frame).max() for frame in self.reader("alone").take(3)), 0)
        self.reader("inset").until(lambda frame: int(grey_of(frame).max()) == 0)

    def test_the_manuals_program_blurs_a_face(self) -> None:
        self.encode(np.stack([face := drawn_face()] * 40))
        manual = (REPOSITORY / "docs/moving-masks.md").read_text()
        protocol = (REPOSITORY / "docs/protocol.md").read_text().partition("## The `shared` format")[2]
        self.write("reader.py", re.findall(r"```python\n(.*?)```", protocol, re.S)[0])
        script = self.write("faces.py", re.findall(r"```python\n(.*?)```", manual, re.S)[0])
        config = re.findall(r"```toml\n(.*?)```", manual, re.S)[0]
        daemon = self.start(config.replace('"rtsp://camera.example/main"', '"in.mkv"\nloop = true'))
        key = daemon.ctl("add-key", "door", "faces", "--scope", "boxes").stdout.strip()
        url = f"http://127.0.0.1:{self.port}/api/streams/door"
        with running([sys.executable, script, self.folder / "unmasked.sock", url],
                     env={**os.environ, "KEY": key, "no_proxy": "*"}) as program:
            door = self.reader("door")
            frame = door.until(lambda frame: not frame.placeholder and int(grey_of(frame)[0, 0]) > 60)[-1]
            self.assertIsNone(program.poll())
        eye, cheek = (51, 68), (64, 66)
        self.assertGreater(int(face[cheek]) - int(face[eye]), 140)
        self.assertLess(abs(int(grey_of(frame)[cheek]) - int(grey_of(frame)[eye])), 40)
