"""Watching a stream in Chromium: its video, its results, its zones and its events."""

import unittest

from case import stream
from console_case import CONTROL, MASK, VIEW, Console, browser
from serving import wait_for

MEASURE = """//! result level float
//! result boxes box[1]
//! param value float 0 [0, 1]
__kernel void measure(__read_only image2d_t source, __global float *level, __global float4 *boxes, float value)
{
    if (get_global_id(0) == 0 && get_global_id(1) == 0) {
        *level = value;
        boxes[0] = (float4)(0.25f, 0.5f, 0.5f, 0.25f);
    }
}
"""

VIDEO = """
const video = document.querySelector(arguments[0]);
if (!video || video.getVideoPlaybackQuality().totalVideoFrames < 5) return null;
const context = new OffscreenCanvas(10, 10).getContext("2d");
context.drawImage(video, 0, 0, 10, 10);
return [...context.getImageData(0, 5, 1, 1).data];
"""


def setUpModule() -> None:
    unittest.enterModuleContext(browser)


def left_red_of(video: str) -> int:
    """The pattern's first bar is red."""
    pixel: list[int] = wait_for(lambda: list(browser.run(VIDEO, video) or []), "the video to play")
    return pixel[0]


class Watching(Console):
    def test_the_video_plays_and_shows_a_new_mask(self) -> None:
        self.start(stream("door"), "#/streams/door", VIEW)
        browser.press("Video")
        self.assertGreater(left_red_of(".stage video"), 150)
        self.daemon.must("PUT", "/api/streams/door/filters", [MASK])
        self.eventually(lambda: left_red_of(".stage video") < 30, True)
        browser.press("Pictures")
        self.eventually(lambda: browser.all(".stage video"), [])
        browser.find(".stage .showing")

    def test_results_are_plotted_and_an_event_has_its_clip(self) -> None:
        self.write("measure.cl", MEASURE)
        outputs = '{ record = "%H%M%S.mp4", when = "level", before = 0, after = 1 }'
        self.start(stream("door", filters=["./measure.cl value=0.5"], outputs=outputs), "#/streams/door", CONTROL)
        browser.read("0.5", ".plot .value")
        self.assertEqual(browser.run("return document.querySelector('.boxes rect').getAttribute('y')"), "0.5")
        browser.read("going on", ".event")
        self.daemon.must("PATCH", "/api/streams/door/filters/0", {"value": 0})
        self.eventually(lambda: browser.text(".plot .value"), "0")
        self.eventually(lambda: "going on" in browser.text(".event"), False)
        self.eventually(lambda: browser.run("return document.querySelector('.event img')?.naturalWidth"), 160)
        browser.press("Clip")
        self.assertGreater(left_red_of("dialog video"), 150)

    def test_zones_are_drawn_and_deleted_without_removing_the_filter(self) -> None:
        self.door("detect")
        browser.press("Draw ignore")
        browser.find(".stage .showing")
        browser.drag(browser.find(".outlines"), (0.1, 0.1), (0.2, 0.2), (0.4, 0.3))

        def ignored() -> list[float]:
            text = self.daemon.stream("door")["chain"][0]["values"].get("ignore", "")
            return [round(float(number), 1) for number in text.split(",") if number]

        self.eventually(ignored, [0.1, 0.1, 0.4, 0.1, 0.4, 0.3, 0.1, 0.3])
        browser.press("Delete")
        self.eventually(ignored, [])
        self.assertEqual([step["name"] for step in self.daemon.stream("door")["chain"]], ["detect"])
