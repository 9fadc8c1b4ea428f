"""pixelmill.connect, pixelmill.Client, and the manual's examples."""

import itertools
import re
from typing import Any

import numpy as np

import pixelmill
from array_case import ArrayCase
from case import PATTERN, stream
from serving import PATIENCE, REPOSITORY, free_port, wait_for

MANUAL = (REPOSITORY / "docs/python.md").read_text()
CONFIG: str = re.findall(r"```toml\n(.*?)```", MANUAL, re.S)[0].replace("rtsp://camera.example/main", PATTERN)
SHARED = '{ listen = "door.sock", format = "shared", pixels = "BGR3" }'


class Daemons(ArrayCase):
    def connect(self, name: str) -> pixelmill.Connection:
        return self.enterContext(pixelmill.connect(self.folder / name, timeout=PATIENCE))

    def test_shared_frames_are_read_only_and_last(self) -> None:
        daemon = self.serve(stream("door", filters=["stats"], outputs=SHARED + ', { listen = "plain.sock" }'))
        frames, witness = self.connect("door.sock"), self.connect("door.sock")
        first: Any = next(frames)
        self.assertEqual((first.array.shape, first.width, "mean" in first.results), ((120, 160, 3), 160, True))
        self.assertTrue(memoryview(first).readonly)
        self.assertEqual(np.from_dlpack(first).ctypes.data, first.array.ctypes.data)
        with self.assertRaises(ValueError):
            first.array[0] = 0
        np.testing.assert_array_equal(pixelmill.Chain([], pixels="rgb")(first), first.array[..., ::-1])

        # More than the daemon lends, and then past the end of the connection.
        held = [(frame.array[10:], frame.array[10:].copy()) for frame in itertools.islice(frames, 12)]
        self.assertFalse(np.array_equal(held[0][1], held[-1][1]))
        frames.close()
        self.assertEqual(len(list(itertools.islice(witness, 12))), 12)
        self.assert_same(*zip(*held))

        with self.assertRaisesRegex(pixelmill.Error, 'format = "shared"'):
            next(self.connect("plain.sock"))
        with self.assertRaisesRegex(pixelmill.Error, "cannot connect"):
            self.connect("absent.sock")
        daemon.stop()
        self.assertLessEqual(len(list(witness)), 4)

    def test_posted_boxes_steer_a_mask(self) -> None:
        port = free_port()
        self.write("token", "a-token-that-is-long-enough")
        daemon = self.serve(f'{CONFIG}\n[http]\nlisten = "127.0.0.1:{port}"\ntoken_file = "token"\n')
        key = daemon.ctl("add-key", "door", "detector", "--scope", "boxes").stdout
        unmasked, door = self.connect("unmasked.sock"), self.connect("door.sock")
        client = self.enterContext(pixelmill.Client(f"http://127.0.0.1:{port}", key))

        def uncovered() -> list[pixelmill.Frame]:
            client.post_boxes("door", next(unmasked), np.array([[0, 0, 0.5, 1]]))
            return [frame] if (frame := next(door)).array.any() else []

        frame = wait_for(uncovered)[0]
        self.assertEqual((frame.array[:, :78].max(), frame.array[:, 80:].max() > 200), (0, True))
        with self.assertRaisesRegex(pixelmill.UsageError, "fractions"):
            client.post_boxes("door", frame, [[100, 100, 50, 50]])
        with self.assertRaises(pixelmill.Error) as refused:
            client.post_boxes("unmasked", frame, [])
        self.assertNotIn(key.strip(), str(refused.exception))
        daemon.stop()
        with self.assertRaisesRegex(pixelmill.Error, "cannot reach"):
            client.post_boxes("door", frame, [])

    def test_the_manuals_examples_run(self) -> None:
        self.clip("in.mp4", 20)
        self.serve(CONFIG)
        done = self.python("\n".join(re.findall(r"```python\n(.*?)```", MANUAL, re.S)))
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        self.assertIn("19 0.95 (3, 640, 640)", done.stdout)
        self.assertEqual([len(pixelmill.open(self.folder / name)) for name in ("out.mp4", "fade.webm")], [20, 5])
