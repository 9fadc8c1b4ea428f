"""The console in Chromium, against the real daemon."""

import json
import signal
import unittest

from case import PATTERN, paint, stream
from console_case import BLACK, CYAN, MASK, RED, VIEW, YELLOW, Console, browser
from selenium.webdriver.common.keys import Keys

MARKUP = "<img src=x onerror=document.title=1><b>"

# It has a parameter of each kind that a kernel can have.
KINDS = """//! param level float 0.2 [0, 1]
//! param wide float 1 [-1000, 1000]
//! param count int 2
//! param pair float2 0.5 [0, 1]
//! param flag bool false
//! param mode soft|hard soft
//! param ink colour green
//! param weights float[] 1,2
Pixel kinds(Pixel p, float level, float wide, int count, float2 pair, bool flag, int mode, float4 ink,
            __global const float *weights)
{
    return rgba(level, 0.0f, 0.0f, 1.0f);
}
"""


def setUpModule() -> None:
    unittest.enterModuleContext(browser)


class Chain(Console):
    def test_a_slider_changes_the_pixels_and_each_control_its_value(self) -> None:
        self.write("kinds.cl", KINDS)
        self.door("./kinds.cl")
        browser.see((51, 0, 0))
        browser.drag(browser.find("input", "level"), (0.2, 0.5), (0.6, 0.5), (1.1, 0.5))
        browser.see(RED)
        browser.press("Reset level")
        browser.see((51, 0, 0))

        self.assertEqual(browser.find("input", "ink").get_property("value"), "#00ff00")
        browser.find("input", "wide").send_keys(Keys.ARROW_RIGHT)
        browser.find("input", "pair 2").send_keys(Keys.END)
        browser.type("count, as a number", "7", Keys.ENTER)
        browser.find("input", "flag").click()
        browser.choose("mode", "hard")
        browser.type("ink, as text", "#10203040", Keys.ENTER)
        browser.type("weights", "3,4,5", Keys.ENTER)
        self.eventually(lambda: self.daemon.stream("door")["chain"][0]["values"],
                        {"level": "0.2", "wide": "1.03", "pair": "0.5,1", "count": "7", "flag": "true", "mode": "hard",
                         "ink": "#10203040", "weights": "3,4,5"})
        browser.type("level, as a number", "9", Keys.ENTER)
        browser.read("outside the range", ".parameter")

    def test_streams_and_filters_are_added_moved_and_removed(self) -> None:
        self.start("")
        browser.read("No streams yet")
        browser.press("Add stream")
        browser.type("Name", "door")
        browser.type("Input", PATTERN, Keys.ENTER)
        browser.find(".stage .showing")
        for name in ("copy", "invert"):
            browser.press("Add filter")
            browser.type("Search the filters", name, Keys.ENTER)
            browser.read(name, ".steps")
        browser.press("Move invert up")
        self.expect_chain("invert", "copy")
        self.eventually(lambda: browser.text(".step h3"), "invert\ncopy")
        browser.press("Remove invert")
        self.expect_chain("copy")
        self.assertEqual(browser.all("button", "Revert"), [])

        browser.press("TOML")
        self.assertIn("[streams.door]", str(browser.find("textarea", "TOML").get_property("value")))
        browser.press("Close")
        browser.press("Remove")
        browser.press("Remove")
        browser.read("No streams yet")


class Masks(Console):
    def test_a_mask_lands_where_it_is_drawn_and_outlives_a_restart(self) -> None:
        # The pattern's bars are red, green, yellow, blue, magenta and cyan. These filters show its left half.
        self.door("crop x=0 width=80", "flip")
        browser.see(RED, (0.9, 0.55))
        canvas = self.draw()
        browser.see(CYAN, (0.95, 0.2))
        browser.drag(canvas, (0.05, 0.3), (0.1, 0.5), (0.25, 0.8))
        self.expect_areas([0.05, 0.3, 0.25, 0.3, 0.25, 0.8, 0.05, 0.8])
        browser.see(BLACK, (0.15, 0.55))
        browser.press("Done")
        browser.see(BLACK, (0.7, 0.55))

        self.daemon.kill()
        browser.read("does not answer", ".banner")
        self.eventually(browser.pixel, [])
        self.daemon.start()
        browser.see(BLACK, (0.7, 0.55))
        browser.see(YELLOW, (0.15, 0.9))
        self.eventually(lambda: browser.text(".banner"), "")
        browser.driver.refresh()
        browser.find(".step")
        self.draw()
        self.assertEqual(len(browser.all(".handle.corner")), 4)

    def test_areas_are_edited_ahead_of_any_geometry_and_never_on_a_bare_picture(self) -> None:
        self.door(MASK, "rotate", "scale width=60", "dewarp")
        browser.run("performance.clearResourceTimings()")
        canvas = self.draw()
        browser.see(BLACK, (0.25, 0.5))
        browser.see(CYAN, (0.95, 0.2))
        browser.drag(canvas, (0.5, 0), (0.4, 0.1))  # A corner.
        browser.drag(canvas, (0.2, 0.5), (0.3, 0.7))  # The area, which cannot leave the picture.
        browser.drag(canvas, (0.35, 1), (0.35, 0.9))  # The middle of an edge.
        first = [0.1, 0, 0.5, 0.1, 0.6, 1, 0.35, 0.9, 0.1, 1]
        self.expect_areas(first)
        for corner in [(0.7, 0.1), (0.9, 0.1), (0.8, 0.4), (0.7, 0.1)]:
            browser.drag(canvas, corner)
        browser.keys(Keys.SHIFT, Keys.ARROW_DOWN)
        self.expect_areas(first, [0.7, 0.15, 0.9, 0.15, 0.8, 0.45])
        browser.see(BLACK, (0.8, 0.25))
        browser.keys(Keys.DELETE)
        browser.press("Uncover")
        self.expect_areas(first)
        asked = browser.run("return performance.getEntriesByType('resource').map(entry => entry.name)")
        self.assertEqual({url.split("filters=")[1] for url in asked if "filters=" in url}, {"1"})

    def test_geometry_ahead_of_a_mask_asks_first(self) -> None:
        self.door("flip", MASK)
        for button, question in [("Move flip down", "ahead of a mask"), ("Remove mask", "Uncover")]:
            browser.press(button)
            browser.read(question, "dialog")
            browser.press("Cancel")
        browser.choose("direction", "vertical")
        browser.press("Cancel")
        self.eventually(lambda: browser.find("select", "direction").get_property("value"), "horizontal")
        self.expect_chain("flip", MASK)
        browser.choose("direction", "vertical")
        browser.press("Change it")
        self.expect_chain("flip direction=vertical", MASK)

    def test_a_mask_in_a_stream_that_reads_this_one_counts_too(self) -> None:
        self.door("flip", more=stream("yard", "stream:door", [MASK]))
        browser.press("Remove flip")
        browser.read("ahead of a mask", "dialog")

    def test_a_finger_draws_on_a_phone_and_no_area_is_lost_to_a_slow_daemon(self) -> None:
        self.door(MASK)
        browser.screen(360, 740, "dark", phone=True)
        canvas = self.draw()
        self.daemon.process.send_signal(signal.SIGSTOP)  # So that Done comes while both areas are on their way.
        try:
            browser.drag(canvas, (0.7, 0.1), (0.8, 0.2), (0.9, 0.3), finger=True)
            browser.drag(canvas, (0.7, 0.7), (0.8, 0.8), (0.9, 0.9), finger=True)
            browser.press("Done")
        finally:
            self.daemon.process.send_signal(signal.SIGCONT)
        self.expect_areas([0, 0, 0.5, 0, 0.5, 1, 0, 1], [0.7, 0.1, 0.9, 0.1, 0.9, 0.3, 0.7, 0.3],
                          [0.7, 0.7, 0.9, 0.7, 0.9, 0.9, 0.7, 0.9])
        for page, mark in [("#/streams/door", ".step"), ("#/", ".tile"), ("#/new-kernel", ".preview .step")]:
            browser.go(page)
            browser.find(mark)
            self.assertEqual(browser.run("return document.documentElement.scrollWidth"), 360, page)


class Kernels(Console):
    def test_a_broken_kernel_names_its_line_while_the_last_good_one_runs_on(self) -> None:
        self.start(stream("door"), "#/new-kernel")
        browser.find("button", "Apply to door")
        browser.choose("Start from", "invert")
        browser.read("Makes a negative", ".code")
        browser.type("Name", "paint")
        browser.paste("Kernel source", paint())
        browser.press("Apply to door")
        browser.see((51, 0, 0))

        browser.paste("Kernel source", "\n" + paint().replace("(level", "(levle"))
        browser.keys(Keys.CONTROL, Keys.ENTER)
        browser.read("Line 3", ".problems")
        browser.read("undeclared identifier 'levle'", ".line.wrong:nth-child(3)")
        browser.driver.refresh()
        browser.read("levle", ".code")
        browser.see((51, 0, 0))
        self.assertEqual((self.folder / "state/kernels/paint.cl").read_text(), paint())

        browser.paste("Kernel source", paint(green=1))
        browser.press("Apply to door")
        browser.see((51, 255, 0))
        browser.press("All kernels")
        browser.read("Runs on door")


class Visitors(Console):
    def test_markup_stays_text(self) -> None:
        self.write(f"{MARKUP}.cl", f"//! {MARKUP}\n" + paint().replace("How red.", MARKUP))
        self.start(stream("door", filters=[json.dumps(f"./{MARKUP}.cl")]) + stream("lost", f"{MARKUP}.mp4"))
        for page, places in [("#/", [".tile .trouble"]), ("#/streams/lost", [".source", ".error"]),
                             ("#/streams/door", [".step h3", ".step p", ".parameter small"])]:
            browser.go(page)
            for place in places:
                browser.read(MARKUP, place)
            self.assertEqual(browser.run("return document.querySelectorAll('main img, main b').length"), 0)
        browser.go("#/new-kernel")
        browser.read("Tints", ".code")
        browser.paste("Kernel source", f"#error {MARKUP}\n{paint()}")
        browser.press("Save")
        browser.read(MARKUP, ".problems")
        self.assertEqual(browser.run("return document.querySelectorAll('main img').length"), 0)

    def test_a_wrong_token_is_refused_and_the_viewing_token_only_looks(self) -> None:
        self.start(stream("door", filters=[MASK]), token="wrong")
        browser.read("does not accept this token")
        self.assertNotIn("token", browser.driver.current_url)
        browser.type("Token", VIEW, Keys.ENTER)
        browser.see(BLACK, (0.25, 0.5))
        browser.find(".tile").send_keys(Keys.ENTER)
        browser.find(".step")
        browser.see(CYAN, (0.95, 0.2))
        self.assertEqual([control.text for control in browser.all("main :is(button, input, select):enabled")],
                         ["Video"])
        browser.go("#/kernels")
        browser.read("can only look")
        browser.press("Sign out")
        browser.find("input", "Token")
        self.assertEqual(browser.run("return sessionStorage.length + localStorage.length"), 0)

    def test_32_streams_all_show_and_leave_connections_free(self) -> None:
        (self.folder / "in").mkdir()
        streams = [stream(f"camera{number}", "test:size=160x120,rate=2") for number in range(32)]
        self.start("".join(streams) + '[folders.inbox]\nwatch = "in"\noutput = "out"\n')
        browser.read("Watching for files")
        browser.find(".showing")
        self.assertLess(len(browser.all(".showing")), 32)  # Those out of sight cost nothing.
        browser.run("""const plainFetch = fetch;
                       window.travelling = window.most = 0;
                       window.fetch = (...request) => {
                           most = Math.max(most, ++travelling);
                           return plainFetch(...request).finally(() => travelling--);
                       };""")
        browser.screen(1600, 2000)
        self.eventually(lambda: len(browser.all(".showing")), 32)
        self.assertIn(browser.run("return most"), range(1, 6))
