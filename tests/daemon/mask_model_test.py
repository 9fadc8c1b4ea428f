"""Random reloads, API changes, restarts and kills, against a model of which masks must be in place.

PIXELMILL_MODEL_STEPS and PIXELMILL_MODEL_SEED make it longer, or another.
"""

import os
import random

from case import stream
from masking import HOLDS_BACK, LEFT, RIGHT, MaskCase, door, hidden
from serving import Reader

VIEW = stream("view", "stream:door", [HOLDS_BACK], more="fps = 10")


class Model(MaskCase):
    """The API sets and removes LEFT, and the config RIGHT. `required` holds those that were acknowledged."""

    def setUp(self) -> None:
        super().setUp()
        self.random = random.Random(os.environ.get("PIXELMILL_MODEL_SEED", "1"))
        self.required: set[str] = set()
        self.history: list[str] = []
        self.filters: list[str] = []  # Of the config that runs.
        self.daemon = self.serve(door() + VIEW + stream("yard"))

    def config(self, filters: list[str]) -> str:
        return door(*filters, more=f"timeout_seconds = {self.random.randint(5, 7)}") + VIEW + stream("yard")

    def other_filters(self) -> list[str]:
        return self.random.choice([self.filters, self.filters, [], [HOLDS_BACK], [RIGHT], [RIGHT, HOLDS_BACK]])

    def config_holds(self, filters: list[str]) -> None:
        self.filters = filters
        self.required = self.required - {RIGHT} | {RIGHT} & set(filters)

    def set_filters(self, masks: set[str]) -> None:
        others = [text for text in self.daemon.stream("door")["filters"] if text != LEFT]
        if self.daemon.api("PUT", "/api/streams/door/filters", [*masks, *others]).status == 200:
            self.required = self.required - {LEFT} | masks

    def add_mask(self) -> None:
        self.set_filters({LEFT})

    def remove_mask(self) -> None:
        self.set_filters(set())

    def revert(self) -> None:
        self.daemon.must("POST", "/api/streams/door/revert")
        self.required.discard(LEFT)

    def reload(self) -> None:
        filters = self.other_filters()
        if self.daemon.reload(self.config(filters)).status == 200:
            self.config_holds(filters)

    def reload_a_mistake(self) -> None:
        mistake = stream("wrong", filters=["./absent.cl"])
        self.assertGreaterEqual(self.daemon.reload(self.config(self.other_filters()) + mistake).status, 400)

    def reload_an_empty_config(self) -> None:
        self.assertEqual(self.daemon.reload("").status, 200)
        if self.daemon.reload(self.config(self.filters)).status != 200:  # A conflict from the last start.
            self.restart()

    def restart(self) -> None:
        self.random.choice([self.daemon.kill, self.daemon.stop])()
        filters = self.other_filters()
        self.daemon.configure(self.config(filters))
        if self.random.random() < 0.3:
            self.daemon.command += ["--only", "yard"]
            self.daemon.start()
            self.daemon.kill()
            del self.daemon.command[-2:]
        self.daemon.start()
        self.config_holds(filters)

    def reconnect(self) -> None:
        self.daemon.must("POST", "/api/streams/door/restart")

    def check_readers(self) -> int:
        """Returns how many pictures of the camera it has seen."""
        with Reader(self.folder / "door.sock") as first, Reader(self.folder / "view.sock") as second:
            if self.daemon.stream("door")["state"] == "failed":
                self.assertIn(LEFT, self.required)  # Only a mask is a reason to stop the stream.
                frames = first.take(2)
            else:
                frames = [first.live(), first.next(), second.live(), second.next()]
        pictures = [frame for frame in frames if not frame.placeholder]
        for frame in pictures:
            self.assertLessEqual(self.required, hidden(frame.pixels, 4), self.history)
        return len(pictures)

    def test_no_reader_gets_a_picture_without_an_acknowledged_mask(self) -> None:
        steps = [self.add_mask, self.remove_mask, self.revert, self.reload, self.reload_a_mistake,
                 self.reload_an_empty_config, self.restart, self.reconnect]
        masked_pictures = 0
        for step in self.random.choices(steps, [5, 2, 1, 5, 1, 1, 2, 1],
                                        k=int(os.environ.get("PIXELMILL_MODEL_STEPS", 40))):
            self.history.append(step.__name__)
            step()
            masked_pictures += self.check_readers() * len(self.required)
        self.assertGreater(masked_pictures, 0)
