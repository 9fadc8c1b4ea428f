"""Each built-in filter on a live stream."""

import json

from case import Case, stream

TRIANGLE = [0, 0, 1, 0, 1, 1]

# A filter, and a change of its values that shows on a still picture.
CHANGES = {
    "adjust": {"saturation": 0.2},
    "blur": {"sigma": 1},
    "chromakey background=red": {"color": "blue"},
    "convolve weights=1": {"weights": [1] * 9},
    "crop width=100": {"x": 3},
    "denoise": {"strength": 40},
    "dewarp": {"yaw": 20},
    "edges": {"gain": 3},
    "fill": {"color": "red"},
    "flip": {"direction": "vertical"},
    "lut file=look.cube": {"strength": 0.5},
    "mask polygon=0,0,0.5,0,0,0.5": {"polygon": TRIANGLE},
    "median radius=2": {"radius": 3},
    "motion": {"show": "highlight"},
    "offset": {"subtract": True},
    "overlay file=still.png x=9": {"opacity": 0.3},
    "pad width=200": {"color": "red"},
    "rotate angle=5": {"angle": 9},
    "scale width=80": {"width": 120},
    "sharpen": {"amount": 3},
    "subtitles file=words.srt": {"color": "red"},
    "tdenoise strength=0": {"strength": 50},
    "text text=one": {"text": "two"},
    "threshold": {"level": 0.2},
    "vignette": {"angle": 70},
}
WITHOUT_VALUES = {"copy", "grayscale", "invert"}
IDLE_ON_A_STILL = {"deinterlace", "detect", "ivtc", "stats", "tonemap"}
TESTED_LIVE_ELSEWHERE = {"grid", "stabilize"}


class Filters(Case):
    def test_a_change_of_any_filter_shows_in_the_next_frame(self) -> None:
        built_in = {entry["name"] for entry in json.loads(self.pixelmill("filters", "--json").stdout)}
        left_out = WITHOUT_VALUES | IDLE_ON_A_STILL | TESTED_LIVE_ELSEWHERE
        self.assertEqual({text.split()[0] for text in CHANGES} | left_out, built_in)

        self.clip("still.png", 1)
        self.write("words.srt", "1\n00:00:00,000 --> 01:00:00,000\nWords\n")
        self.write("look.cube", "LUT_1D_SIZE 2\n1 1 1\n0 0 0\n")
        daemon = self.serve(stream("door", "still.png", more="loop = true"))
        for text, values in CHANGES.items():
            with self.subTest(text):
                daemon.must("PUT", "/api/streams/door/filters", [text])
                with self.reader("door") as reader:
                    reader.live()
                    before = reader.fresh()
                    self.assertTrue(reader.next().pixels == before.pixels)
                    daemon.must("PATCH", "/api/streams/door/filters/0", values)
                    after = reader.fresh()
                self.assertFalse(after.placeholder or after.after_break)
                self.assertTrue(after.pixels != before.pixels)
